//! The execution routes: what may be launched, what the operator is asked, and what is reported.

mod confirmation;
pub mod endpoint;
mod prepare;
mod report;
mod server;

pub use endpoint::{open_broker, read_endpoint};
pub use prepare::prepare;
pub use report::conclude;
pub use server::{admit_call, close, open_server};
