//! The log of decisions and stops: one line of JSON for each, in the state folder.

pub mod mask;
mod show;
mod suggest;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

pub use self::show::show;
pub use self::suggest::suggest;
use super::active_rules::ActiveRules;
use crate::base::error::{Error, Result};
use crate::commands::judge::Sandboxing;
use crate::commands::shell_context::ShellContext;
use crate::io::queries::{NoFact, Queries};
use crate::io::session::{Session, needed};
use crate::json;
use crate::project::store::State;
use crate::wit::hooks::LogLine;
use crate::wit::types::ReadFailure;

/// The older comes first.
const FILES: [&str; 2] = ["log/older.jsonl", "log/latest.jsonl"];
/// Of each file.
const MAX_BYTES: u32 = 1 << 20;
/// Of a command. A longer one is cut, and marked.
const MAX_SUBJECT_BYTES: usize = 4 << 10;
const CUT: &str = " […]";

#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Tool {
    Shell,
    /// MCP's `run`, whose arguments are written as a shell would need them.
    Run,
    Read,
    Write,
    /// No tool: the agent would stop.
    Stop,
}

#[derive(Serialize, Deserialize)]
pub struct Entry<'a> {
    pub at_ms: u64,
    pub agent: Cow<'a, str>,
    pub project: Cow<'a, str>,
    pub cwd: Cow<'a, str>,
    pub tool: Tool,
    /// The command, or the paths.
    pub subject: Cow<'a, str>,
    pub decision: Cow<'a, str>,
    pub reason: Cow<'a, str>,
}

/// An entry as it is stored.
#[derive(Serialize, Deserialize)]
struct Line<'a> {
    #[serde(flatten)]
    entry: Entry<'a>,
    /// Whether the agent's commands had the sandbox. Nothing if that made no difference to them.
    #[serde(skip_serializing_if = "Option::is_none")]
    sandbox: Option<bool>,
}

impl Line<'_> {
    fn sandboxing(&self) -> Sandboxing {
        match self.sandbox {
            Some(true) => Sandboxing::InForce,
            Some(false) => Sandboxing::Absent,
            None => Sandboxing::Ignored,
        }
    }
}

impl Entry<'_> {
    /// Nothing if the log is off, or has no place.
    pub fn line(mut self, queries: &Queries<'_>, active: &ActiveRules<'_>) -> Option<LogLine> {
        let state = State::find(queries, active.shell_context.platform).ok()?;
        let [older_path, path] = state.filter(|_| !active.rules.unlogged).map(paths)?;
        // Twice the room, so that a credential which the last cut would split is still told.
        cut(&mut self.subject, 2 * MAX_SUBJECT_BYTES);
        cut(&mut self.reason, 2 * MAX_SUBJECT_BYTES);
        self.mask();
        for text in [&mut self.subject, &mut self.cwd, &mut self.reason] {
            cut(text, MAX_SUBJECT_BYTES);
        }
        let sandbox = (active.sandboxing != Sandboxing::Ignored)
            .then_some(active.sandboxing == Sandboxing::InForce);
        // It starts on a new line even after a write that a full disk cut short.
        let line = ["\n", &json::compact(&Line { entry: self, sandbox })].concat();
        Some(LogLine { path, line, max_bytes: MAX_BYTES.into(), older_path })
    }

    /// Also call this on an entry that was read, which an older release may have written.
    fn mask(&mut self) {
        let (subject, reason) = mask::mask(&self.subject, &self.reason);
        (self.subject, self.reason) = (subject.into(), reason.into());
    }
}

fn cut(text: &mut Cow<'_, str>, max_bytes: usize) {
    if text.len() > max_bytes {
        let start = text.get(..text.floor_char_boundary(max_bytes)).unwrap_or_default();
        *text = [start, CUT].concat().into();
    }
}

fn paths(state: State) -> [String; 2] {
    FILES.map(|file| state.path(file))
}

/// The project that the user stands in, and every entry, the oldest first. Damaged lines are left out.
async fn read(session: &Session) -> Result<(String, Vec<Line<'static>>)> {
    let (platform, folder) = (session.platform(), &session.folder);
    let (project, state) = session
        .observe(|queries| {
            let state = State::find(queries, platform);
            let project =
                ShellContext::observe(queries, platform, folder, None)?.project.to_owned();
            Ok((project, needed("the state folder", state)?))
        })
        .await?;
    let entries = session
        .observe(|queries| {
            // Writers that come at once can overshoot the bound.
            let files = state.clone().map(paths).into_iter().flatten();
            let reads =
                Vec::from_iter(files.map(|path| (queries.read(&path, 8 * MAX_BYTES), path)));
            let mut entries = Vec::new();
            for (read, path) in reads {
                if read != Err(NoFact::Failed(ReadFailure::NotFound)) {
                    let read =
                        needed(&path, read).map_err(|error: Error| error.and("or delete it"))?;
                    let lines = read.bytes().unwrap_or_default().split(|byte| *byte == b'\n');
                    entries.extend(lines.filter_map(|line| serde_json::from_slice(line).ok()));
                }
            }
            Ok(entries)
        })
        .await?;
    Ok((project, entries))
}
