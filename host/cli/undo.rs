//! `undo`.

use std::ffi::OsString;

use clap::Args;

use super::print::Format;
use super::terminal::drive;
use crate::engine::wit::session::{Command, Consent, UndoCommand};
use crate::report::Report;

pub const HELP: &str = "\
It shows what it will change, and asks. It saves the present state first, so an undo can be undone.
Exit 0: done. 1: you said no, or a file could not be put back. 2: an error.

Examples:
  holdshort undo
  holdshort undo --list
  holdshort undo 3f9a1c22e0 -- dev.sqlite3";

#[derive(Args)]
pub struct Undo {
    /// The checkpoint to go back to, in place of the latest turn that changed a file
    id: Option<String>,
    /// Only these files and folders
    #[arg(last = true, value_name = "PATH")]
    paths: Vec<OsString>,
    /// List the checkpoints, the newest first
    #[arg(long, conflicts_with_all = ["id", "paths", "dry_run", "yes"])]
    list: bool,
    /// How to print the list
    #[arg(long, value_enum, requires = "list")]
    format: Option<Format>,
    /// Show what would change, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Go ahead without being asked
    #[arg(long)]
    yes: bool,
}

impl Undo {
    pub fn run(self) -> Report {
        if self.list {
            return drive(&Command::ListCheckpoints(self.format.unwrap_or(Format::Text).into()));
        }
        let paths = self.paths.into_iter().map(OsString::into_encoded_bytes).collect();
        let consent = Consent::from_flags(self.dry_run, self.yes);
        drive(&Command::Undo(UndoCommand { id: self.id, paths, consent }))
    }
}
