//! Tickets: how a hook tells the shell prefix where a command is to run.
//!
//! The prefix is given no id of the call, so a ticket goes by the command's text. Each session has one
//! file in the state folder, to which the hook and the prefix append. Nothing needs a lock, since every
//! doubt ends in the sandbox.

use serde::{Deserialize, Serialize};

use crate::io::queries::Queries;
use crate::json;
use crate::project::store::{State, name_for};
use crate::wit::effects::{Effect, PruneEffect, StoredFile};
use crate::wit::hooks::LogLine;

const FOLDER: &str = "tickets";
pub const SESSION_VARIABLE: &str = "CLAUDE_CODE_SESSION_ID";
/// A session that was resumed twice is two.
pub const PROCESS_VARIABLE: &str = "CLAUDE_PID";
/// A longer file is moved aside, and counts as lost.
const MAX_BYTES: u32 = 4 << 20;
const MAX_FILES: u32 = 500;

#[derive(Clone, Serialize, Deserialize)]
pub struct Ticket {
    /// From [`name_of`], since the text may hold a credential.
    pub command: String,
    pub session: Option<String>,
    pub place: Place,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Place {
    Sandbox {
        project: String,
        reads_only: bool,
    },
    /// It was judged for the real path `cwd`. Unless it was allowed, the user may have refused it.
    Outside {
        cwd: String,
        is_allowed: bool,
    },
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Line {
    /// No call was under way when the file was begun.
    Idle,
    Issued(Ticket),
    Used(String),
}

/// A line is `[VERSION, LINE]`.
const VERSION: u8 = 1;

pub fn name_of(command: &str) -> String {
    name_for(&[command])
}

/// One session's file.
pub struct TicketFile {
    pub path: String,
    /// The agent named no session, so several may share the file.
    is_shared: bool,
}

impl TicketFile {
    pub fn of(state: &State, session: Option<&str>, process: Option<&str>) -> Self {
        let name = session.map(|session| name_for(&[session, process.unwrap_or_default()]));
        let path = state.path(&format!("{FOLDER}/{}", name.as_deref().unwrap_or("unnamed")));
        Self { path, is_shared: session.is_none() }
    }

    /// That of the session which started this process.
    pub fn own(queries: &Queries<'_>, state: &State) -> Self {
        let [session, process] =
            [SESSION_VARIABLE, PROCESS_VARIABLE].map(|name| queries.variable(name).ok().flatten());
        Self::of(state, session, process)
    }

    pub fn issue(&self, ticket: Ticket) -> LogLine {
        self.append(&Line::Issued(ticket))
    }

    pub fn spend(&self, command: &str) -> LogLine {
        self.append(&Line::Used(command.to_owned()))
    }

    /// For when no call of the session can be under way.
    pub fn start_afresh(&self, state: &State) -> Vec<Effect> {
        let content = self.append(&Line::Idle).line.into_bytes();
        let store = (!self.is_shared)
            .then(|| Effect::Store(StoredFile { path: self.path.clone(), content }));
        let max_bytes = 16 * u64::from(MAX_BYTES);
        let prune = PruneEffect { folder: state.path(FOLDER), max_files: MAX_FILES, max_bytes };
        store.into_iter().chain([Effect::Prune(prune)]).collect()
    }

    /// The newline comes first, so that a line which a full disk cut short spoils no other.
    fn append(&self, line: &Line) -> LogLine {
        LogLine {
            path: self.path.clone(),
            line: format!("\n{}", json::compact(&(VERSION, line))),
            max_bytes: MAX_BYTES.into(),
            older_path: format!("{}.old", self.path),
        }
    }

    /// Nothing if there is no such file to read.
    pub fn read(&self, queries: &Queries<'_>, session: Option<&str>) -> Option<Tickets> {
        let bytes = queries.read(&self.path, 2 * MAX_BYTES).ok()?.bytes().ok()?;
        let mut tickets = Tickets::default();
        let lines = bytes.split(|byte| *byte == b'\n').filter(|line| !line.is_empty());
        for (index, line) in lines.enumerate() {
            match serde_json::from_slice(line) {
                Ok((VERSION, Line::Idle)) => tickets.is_whole = index == 0,
                Ok((VERSION, Line::Issued(ticket))) => {
                    let is_anothers =
                        self.is_shared && session.is_some() && ticket.session.as_deref() != session;
                    if ticket.is_for_sandbox() || !is_anothers {
                        tickets.add(ticket);
                    }
                }
                Ok((VERSION, Line::Used(command))) => tickets.spend(&command),
                // It may have been a ticket for the sandbox, with any text.
                _ => {
                    tickets.is_whole = false;
                    tickets.open.retain(Ticket::is_for_sandbox);
                }
            }
        }
        Some(tickets)
    }
}

impl Ticket {
    fn is_for_sandbox(&self) -> bool {
        matches!(self.place, Place::Sandbox { .. })
    }
}

#[derive(Default)]
pub struct Tickets {
    /// The file is known to hold every ticket of a call that may still start.
    is_whole: bool,
    /// Those that are not used yet, oldest first.
    open: Vec<Ticket>,
    /// Every one for the sandbox, used or not.
    confined: Vec<Ticket>,
}

impl Tickets {
    /// Two open calls with one text cannot be told apart, so neither may leave if one must not.
    fn add(&mut self, ticket: Ticket) {
        let is_twin = |other: &Ticket| other.command == ticket.command;
        if ticket.is_for_sandbox() {
            self.open.retain(|other| other.is_for_sandbox() || !is_twin(other));
            self.confined.push(ticket.clone());
        } else if self.open.iter().any(|other| other.is_for_sandbox() && is_twin(other)) {
            return;
        }
        self.open.push(ticket);
    }

    fn spend(&mut self, command: &str) {
        if let Some(index) = self.open.iter().position(|ticket| ticket.command == command) {
            self.open.remove(index);
        }
    }

    /// Whether the hook placed this command outside, for this directory.
    pub fn lets_out(&self, command: &str, directory: &str) -> bool {
        self.open.iter().enumerate().any(|(index, ticket)| match &ticket.place {
            Place::Outside { cwd, is_allowed } if ticket.command == command && cwd == directory => {
                // The user may have refused it, and another hook may have given a later call its text.
                *is_allowed || !self.open.iter().skip(index).any(Ticket::is_for_sandbox)
            }
            _ => false,
        })
    }

    /// The project and `reads_only` of this command's latest ticket for the sandbox.
    pub fn confining(&self, command: &str) -> Option<(&str, bool)> {
        self.confined.iter().rev().find_map(|ticket| match &ticket.place {
            Place::Sandbox { project, reads_only } if ticket.command == command => {
                Some((&**project, *reads_only))
            }
            _ => None,
        })
    }

    /// The project of the latest call that was placed in the sandbox, and has not been seen to start.
    pub fn awaited(&self) -> Option<&str> {
        self.open.iter().rev().find_map(|ticket| match &ticket.place {
            Place::Sandbox { project, .. } => Some(&**project),
            Place::Outside { .. } => None,
        })
    }

    /// Whether a call with this text was placed in the sandbox, and has not been seen to start.
    pub fn awaits(&self, command: &str) -> bool {
        self.open.iter().any(|ticket| ticket.is_for_sandbox() && ticket.command == command)
    }

    pub fn is_whole(&self) -> bool {
        self.is_whole
    }
}
