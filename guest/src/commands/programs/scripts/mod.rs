//! The programs that `sed`, `awk` and `jq` carry. Each scanner accepts plain forms and no others.

mod awk;
mod jq;
mod sed;

pub use awk::awk;
pub use jq::{jq, yq};
pub use sed::sed;

use super::Access;

/// The files that a script names, or why it is not plain: "it …".
pub type Scan<'s> = Result<Vec<(Access, &'s str)>, &'static str>;
