//! The user at a terminal, for the commands that the evaluator leads.

use std::path::Path;

use crate::cancel::Cancel;
use crate::engine::wit::effects::{SignEffect, Signed};
use crate::engine::wit::execution::{Answer, Prompt};
use crate::engine::wit::session::{Command, Consent};
use crate::observe::Progress;
use crate::report::Report;
use crate::session::{self, User};
use crate::{console, prompt, signals};

/// Leads a command for the user at this terminal, in their working directory.
pub fn drive(command: &Command) -> Report {
    let cancel = signals::catch_endings().unwrap_or_default();
    session::drive(command, Path::new("."), &mut Terminal { cancel: &cancel }, &cancel)
}

impl Consent {
    pub(super) fn from_flags(dry_run: bool, yes: bool) -> Self {
        match (dry_run, yes) {
            (true, _) => Self::DryRun,
            (false, true) => Self::Given,
            (false, false) => Self::Ask,
        }
    }
}

struct Terminal<'a> {
    cancel: &'a Cancel,
}

impl User for Terminal<'_> {
    fn tell(&mut self, bytes: &[u8]) {
        console::send(bytes);
    }

    fn ask(&mut self, prompt: &Prompt) -> Answer {
        prompt::ask(prompt, self.cancel)
    }

    fn sign(&mut self, effect: &SignEffect) -> anyhow::Result<Signed> {
        session::sign::sign(effect)
    }

    fn progress(&self) -> Progress {
        Progress::on_terminal()
    }
}
