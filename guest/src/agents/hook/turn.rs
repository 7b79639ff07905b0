//! A turn's two ends: noting the inputs as it begins, and asking for evidence when the agent would stop.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::event::{Event, EventKind, TURNS};
use super::{answer, visits};
use crate::agents::active_rules::ActiveRules;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::escape::visible;
use crate::base::path;
use crate::checkpoints::{Checkpoints, Extent, Label, Why};
use crate::checks::verify;
use crate::checks::verify::check_set::CheckSet;
use crate::checks::verify::check_state::State;

use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::json::Keyword;
use crate::project::Project;
use crate::project::binding;
use crate::project::records;
use crate::project::store::name_for;
use crate::wit::effects::{Effect, PruneEffect};
use crate::wit::session::VerifyOptions;
use crate::wit::types::{Document, Output, Platform, Style};

const MAX_SESSIONS: u32 = 500;
const MAX_BLOCKS: u8 = 3;
const HOW: &str = "Fix the cause, and leave the checks as they are. `holdshort verify` runs them.";

/// What is kept of one session's turn.
#[derive(Default, Serialize, Deserialize)]
struct Turn {
    /// Stands for the project and all its checks' inputs, as the turn began.
    inputs: Option<String>,
    /// The same for another project that the agent then stood in.
    #[serde(default)]
    visited_inputs: Option<String>,
    /// In a row. One more than the most means that the agent was let go.
    blocks: u8,
}

struct Gate<'e> {
    event: &'e Event,
    /// Of the record. Nothing if none can be kept.
    path: Option<String>,
    turn: Turn,
    /// The folder of the agent's own checks, if it has any.
    own: Option<String>,
    /// The same for each other project that the turn may have changed.
    visited: BTreeSet<String>,
}

pub async fn turn(session: &Session, agent: &str, event: &Document) -> Result<Output> {
    let event = &Event::read(agent, event, session.platform())?;
    let project = Project::find(session).await?;
    let platform = session.platform();
    let path = project.state.as_ref().and_then(|state| event.record_path(state));
    let notes = project.state.as_ref().and_then(|state| visits::notes_path(state, event));
    let is_stop = matches!(event.kind, EventKind::Stop { .. });
    let (mut gate, noted) = session
        .observe(|queries| {
            let turn = path.as_ref().and_then(|path| records::read(queries, path));
            let own = project.has_checks(queries).then(|| project.checks_dir.to_string());
            let noted = notes.as_ref().map(|path| visits::noted(queries, path)).unwrap_or_default();
            // An agent with no checks of its own is held to those of the project that it stands in.
            let cwd = event.cwd.as_ref().filter(|_| own.is_none());
            let folders = noted.iter().filter(|_| is_stop).chain(cwd);
            let visited = folders.filter_map(|folder| checks_around(queries, platform, folder));
            let visited = visited.filter(|folder| own.as_ref() != Some(folder)).collect();
            let turn = turn.unwrap_or_default();
            Ok((Gate { event, path: path.clone(), turn, own, visited }, noted))
        })
        .await?;
    take_checkpoint(session, event, &project).await;
    let has_checks = gate.own.is_some() || !gate.visited.is_empty();
    match &event.kind {
        EventKind::TurnBegins { prompt } if !prompt.contains(answer::NOT_DONE) => {
            if !noted.is_empty() {
                let _ = session.perform(Effect::Remove(Vec::from_iter(notes))).await;
            }
            if has_checks || !noted.is_empty() {
                gate.begin(session, &project).await?;
            }
            notes_on_the_rules(session, event).await
        }
        EventKind::Stop { is_repeated } if has_checks => gate.stop(session, *is_repeated).await,
        _ => Ok(answer::nothing()),
    }
}

/// For `undo`. A failure holds neither a prompt nor a stop.
async fn take_checkpoint(session: &Session, event: &Event, project: &Project) {
    let why = match &event.kind {
        EventKind::TurnBegins { prompt } if prompt.contains(answer::NOT_DONE) => return,
        EventKind::TurnBegins { .. } => Why::Turn,
        _ => Why::Stop,
    };
    let is_set_up = session.observe(|queries| Ok(project.is_set_up(queries))).await;
    if let (Ok(true), Ok(store)) = (is_set_up, Checkpoints::of(project)) {
        let agent = event.caller.name().to_owned();
        let label = Label { why, agent, session: event.session.clone().unwrap_or_default() };
        let _ = store.take(session, label, Extent::Files).await;
    }
}

/// The folder of the checks that hold in `folder`, if there are any.
fn checks_around(queries: &Queries<'_>, platform: Platform, folder: &str) -> Option<String> {
    let folder = path::with_slashes(platform, folder);
    let folder = Some(&folder).filter(|folder| path::is_absolute(platform, folder))?;
    let project = Project::around(queries, platform, folder).ok()?;
    project.has_checks(queries).then(|| project.checks_dir.to_string())
}

impl Gate<'_> {
    async fn begin(&mut self, session: &Session, project: &Project) -> Result<()> {
        // The last turn's record must not outlast a crash in the snapshot.
        self.turn = Turn::default();
        self.save(session).await;
        self.turn.inputs = inputs_in(session, self.own.as_ref()).await;
        self.turn.visited_inputs = inputs_in(session, self.visited.first()).await;
        self.save(session).await;
        if self.turn.inputs.is_some() {
            // Trust that names no repository gets tied to this one while the dates still tell.
            let _ = binding::bind_if_own(session, project).await;
        }
        let Some(folder) = project.state.as_ref().map(|state| state.path(TURNS)) else {
            return Ok(());
        };
        let effect = PruneEffect { folder, max_files: MAX_SESSIONS, max_bytes: u64::MAX };
        let _ = session.perform(Effect::Prune(effect)).await;
        Ok(())
    }

    async fn stop(&mut self, session: &Session, is_repeated: bool) -> Result<Output> {
        let caller = self.event.caller;
        let mut unmet: Option<Unmet> = None;
        let mut for_the_user = Vec::new();
        for folder in self.own.iter().chain(&self.visited) {
            let is_own = self.own.as_ref() == Some(folder);
            let place = if is_own { String::new() } else { format!("in {}: ", visible(folder)) };
            let Unmet { summary, report } = match self.unmet(&session.in_folder(folder)).await {
                Ok(None) => continue,
                Ok(Some(unmet)) => unmet,
                Err(error) if !holds_the_agent(&error) => {
                    for_the_user.push(format!("{place}{error}"));
                    continue;
                }
                Err(error) => Unmet { summary: error.to_string(), report: error.in_text().err },
            };
            let all = unmet.get_or_insert_default();
            let separator = if all.summary.is_empty() { "" } else { "; " };
            all.summary.extend([separator, &place, &summary]);
            all.report.extend([place.as_str(), if is_own { "" } else { "\n" }, &report]);
        }
        if unmet.is_none() && !for_the_user.is_empty() {
            let message =
                format!("Holdshort could not run every check: {}", for_the_user.join("; "));
            return Ok(answer::tell_the_user(caller, &message));
        }
        let before = self.turn.blocks;
        self.turn.blocks = match unmet {
            None => 0,
            Some(_) if before > MAX_BLOCKS && !is_repeated => 1,
            Some(_) => before.min(MAX_BLOCKS) + 1,
        };
        let is_counted = self.turn.blocks == before || self.save(session).await;
        let Some(Unmet { summary, report }) = unmet else { return Ok(answer::nothing()) };
        // Where the agent forgets a block, only the count would end a loop.
        let may_be_repeated = is_repeated || caller.forgets_blocks();
        if self.turn.blocks > MAX_BLOCKS || may_be_repeated && !is_counted {
            let message =
                format!("Holdshort let the agent stop, but the checks do not pass: {summary}");
            return Ok(answer::tell_the_user(caller, &message));
        }
        Ok(answer::not_done(caller, &(report + HOW)))
    }

    /// Nothing if the agent changed no input, or the checks pass. A check that failed or is stale
    /// always holds the agent. Where the only fault is that checks cannot run, this gives their error.
    async fn unmet(&self, session: &Session) -> Result<Option<Unmet>> {
        let options = &options();
        let set = &CheckSet::open_as_trusted(session, options).await?;
        let at_first = [&self.turn.inputs, &self.turn.visited_inputs];
        if at_first != [&None; 2] && at_first.contains(&&Some(inputs(session, set).await?)) {
            return Ok(None);
        }
        let verdict = verify::run(session, set, options, false, None).await?;
        if verdict.state == State::Passed {
            return Ok(None);
        }
        if let Some(error) = verdict.error()
            && verdict.unmet().all(|line| line.state == State::CannotRun)
        {
            return Err(error);
        }
        let unmet = verdict.unmet().map(|line| format!("{} ({})", line.id, line.state.word()));
        let Output { out, err, .. } = verdict.output(Style::Text);
        Ok(Some(Unmet { summary: Vec::from_iter(unmet).join(", "), report: out + &err }))
    }

    /// Whether it was saved.
    async fn save(&self, session: &Session) -> bool {
        let Some(path) = &self.path else { return false };
        session.perform(records::write(path, &self.turn)).await.is_ok()
    }
}

/// The agent is held for what it can fix in the project. The rest goes to the user.
fn holds_the_agent(error: &Error) -> bool {
    error.kinds().any(|kind| match kind {
        // A fault of Holdshort's own must not pass for success either.
        ErrorKind::Invalid | ErrorKind::Protocol | ErrorKind::Cancelled => true,
        ErrorKind::Untrusted | ErrorKind::MissingTool | ErrorKind::Environment => false,
    })
}

/// Why the agent is not done.
#[derive(Default)]
struct Unmet {
    /// For the user.
    summary: String,
    /// For the model.
    report: String,
}

fn options() -> VerifyOptions {
    VerifyOptions::about_all(Style::Text)
}

/// Nothing if they cannot be told.
async fn inputs_in(session: &Session, folder: Option<&String>) -> Option<String> {
    let session = &session.in_folder(folder?);
    let set = CheckSet::open_as_trusted(session, &options()).await.ok()?;
    inputs(session, &set).await.ok()
}

async fn inputs(session: &Session, set: &CheckSet) -> Result<String> {
    let digests = set.snapshot(session).await?.digests;
    Ok(name_for(&Vec::from_iter(
        digests.iter().map(String::as_str).chain([set.project.checks_dir.as_str()]),
    )))
}

/// Once a turn is often enough to tell the user that the rules are not as they trusted them.
async fn notes_on_the_rules(session: &Session, event: &Event) -> Result<Output> {
    let platform = session.platform();
    let folder = &session.folder;
    let notes = session
        .observe(|queries| Ok(ActiveRules::around(queries, platform, folder)?.rules.notes))
        .await;
    let notes = notes.unwrap_or_else(|error| error.to_string());
    Ok(match notes.trim_start_matches("note: ").trim_end() {
        "" => answer::nothing(),
        notes => answer::tell_the_user(event.caller, &format!("Holdshort: {notes}")),
    })
}
