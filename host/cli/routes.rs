//! The execution routes.

use std::process::ExitCode;

use clap::Subcommand;

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Routes {}

impl Routes {
    pub fn run(self) -> ExitCode {
        match self {}
    }
}
