//! The route check, the catalog check and the plan, on real files and under real faults.

mod catalog_check;
#[cfg(target_os = "linux")]
mod changes;
mod encodings;
#[cfg(target_os = "linux")]
pub mod intercept;
#[cfg(target_os = "linux")]
mod interruptions;
#[cfg(target_os = "linux")]
mod limits;
mod plan;
#[cfg(unix)]
mod plan_format_2;
#[cfg(target_os = "linux")]
mod resources;
mod route_check;
#[cfg(target_os = "linux")]
mod runtime;
mod sample;
#[cfg(target_os = "linux")]
mod storms;
