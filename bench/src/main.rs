//! Measures Holdshort side by side with its peers. docs/performance.md gives the method.
//!
//! Usage: `bench BINARY STATIC_BINARY`. Peers are found on PATH, and left out if they are absent.

mod commands;
#[cfg(target_os = "linux")]
mod confinement;
mod decisions;
mod plans;
mod race;
mod status;

use std::path::{self, PathBuf};

use anyhow::{Result, bail};

fn main() -> Result<()> {
    let arguments: Vec<PathBuf> =
        std::env::args_os().skip(1).map(path::absolute).collect::<Result<_, _>>()?;
    let [binary, static_binary] = arguments.as_slice() else {
        bail!("usage: bench BINARY STATIC_BINARY")
    };
    commands::measure(binary)?;
    decisions::measure(binary, static_binary)?;
    #[cfg(target_os = "linux")]
    confinement::measure(binary)?;
    plans::measure(binary)?;
    status::measure(binary)
}
