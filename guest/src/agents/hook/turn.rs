//! A turn's two ends: noting the inputs as it begins, and asking for evidence when the agent would stop.

use serde::{Deserialize, Serialize};

use super::answer;
use super::event::{Event, Happening};
use crate::agents::guard::Guard;
use crate::checks::verify;
use crate::checks::verify::finding::State;
use crate::checks::verify::job::Job;
use crate::json::Word;
use crate::state::project::Project;
use crate::state::{name_for, records};
use crate::steps::{Flow, Steps, refusal_apart};
use crate::wit::steps::{Order, PruneOrder};
use crate::wit::types::{Document, Output, Style};
use crate::wit::verification::Question;

const FOLDER: &str = "turns";
const MAX_SESSIONS: u32 = 500;
const MAX_BLOCKS: u8 = 3;
const HOW: &str = "Mend the cause, and leave the checks as they are. `holdshort verify` runs them.";

/// What is kept of one session's turn.
#[derive(Default, Serialize, Deserialize)]
struct Turn {
    /// Stands for the project and all its checks' inputs, as the turn began.
    inputs: Option<String>,
    /// In a row. One more than the most means that the agent was let go.
    blocks: u8,
}

struct Session<'e> {
    event: &'e Event,
    /// Of the record. Nothing if none can be kept.
    path: Option<String>,
    turn: Turn,
}

pub fn turn(steps: &mut Steps<'_>, agent: &str, event: &Document) -> Flow<Output> {
    let event = &Event::read(agent, event, steps.platform())?;
    let project = Project::find(steps)?;
    let name = event.session.as_ref().map(|it| name_for(&[event.caller.word(), it]));
    let path = project.state.as_ref().zip(name);
    let path = path.map(|(state, name)| state.path(&format!("{FOLDER}/{name}")));
    let (has_checks, turn) = steps.observe(|queries| {
        Ok((project.has_checks(queries), path.as_ref().and_then(|it| records::read(queries, it))))
    })?;
    let mut session = Session { event, path, turn: turn.unwrap_or_default() };
    match &event.happening {
        Happening::TurnBegins { prompt } if !prompt.contains(answer::NOT_DONE) => {
            if has_checks {
                session.begin(steps, &project)?;
            }
            notes_on_the_rules(steps, event)
        }
        Happening::Stop { is_repeated } if has_checks => session.stop(steps, *is_repeated),
        _ => Ok(answer::nothing()),
    }
}

impl Session<'_> {
    fn begin(&mut self, steps: &mut Steps<'_>, project: &Project) -> Flow<()> {
        // The last turn's record must not outlast a crash in the snapshot.
        self.turn = Turn::default();
        self.save(steps)?;
        let inputs = Job::open_as_trusted(steps, &question()).and_then(|job| inputs(steps, &job));
        self.turn.inputs = refusal_apart(inputs)?.ok();
        self.save(steps)?;
        let Some(folder) = project.state.as_ref().map(|it| it.path(FOLDER)) else { return Ok(()) };
        let order = PruneOrder { folder, max_files: MAX_SESSIONS, max_bytes: u64::MAX };
        steps.carry_out(|| Order::Prune(order)).map(drop)
    }

    fn stop(&mut self, steps: &mut Steps<'_>, is_repeated: bool) -> Flow<Output> {
        let caller = self.event.caller;
        let unmet = match refusal_apart(self.unmet(steps))? {
            Ok(unmet) => unmet,
            Err(refusal) if refusal.is_for_the_user() => {
                let message = format!("Holdshort did not run the checks: {refusal}");
                return Ok(answer::tell_the_user(caller, &message));
            }
            Err(refusal) => {
                Some(Unmet { summary: refusal.to_string(), report: refusal.in_text().err })
            }
        };
        let before = self.turn.blocks;
        self.turn.blocks = match unmet {
            None => 0,
            Some(_) if before > MAX_BLOCKS && !is_repeated => 1,
            Some(_) => before.min(MAX_BLOCKS) + 1,
        };
        let is_counted = self.turn.blocks == before || self.save(steps)?;
        let Some(Unmet { summary, report }) = unmet else { return Ok(answer::nothing()) };
        if self.turn.blocks > MAX_BLOCKS || is_repeated && !is_counted {
            let message =
                format!("Holdshort let the agent stop, but the checks do not pass: {summary}");
            return Ok(answer::tell_the_user(caller, &message));
        }
        Ok(answer::not_done(caller, &(report + HOW)))
    }

    /// Nothing if the agent changed no input, or the checks pass.
    fn unmet(&self, steps: &mut Steps<'_>) -> Flow<Option<Unmet>> {
        let question = &question();
        let job = &Job::open_as_trusted(steps, question)?;
        if self.turn.inputs.is_some() && self.turn.inputs == Some(inputs(steps, job)?) {
            return Ok(None);
        }
        let verdict = verify::run(steps, job, question, false)?;
        let unmet = verdict.checks.iter().filter(|it| it.required && it.state != State::Passed);
        let unmet = Vec::from_iter(unmet.map(|it| format!("{} ({})", it.id, it.state.word())));
        Ok((verdict.state != State::Passed)
            .then(|| Unmet { summary: unmet.join(", "), report: verdict.output(Style::Text).out }))
    }

    /// Whether it was saved.
    fn save(&self, steps: &mut Steps<'_>) -> Flow<bool> {
        let Some(path) = &self.path else { return Ok(false) };
        Ok(steps.carry_out(|| records::write(path, &self.turn))?.is_ok())
    }
}

/// Why the agent is not done.
struct Unmet {
    /// For the user.
    summary: String,
    /// For the model.
    report: String,
}

fn question() -> Question {
    Question::about_all(Style::Text)
}

fn inputs(steps: &mut Steps<'_>, job: &Job) -> Flow<String> {
    let digests = steps.snapshot(|| job.snapshot_order())?.digests.iter();
    Ok(name_for(&Vec::from_iter(digests.chain([&job.project.top]).map(String::as_str))))
}

/// Once a turn is often enough to tell the user that the rules are not as they trusted them.
fn notes_on_the_rules(steps: &mut Steps<'_>, event: &Event) -> Flow<Output> {
    let (platform, folder) = (steps.platform(), &steps.session.folder);
    let notes = steps.observe(|it| Ok(Guard::around(it, platform, folder)?.rules.notes));
    let notes = refusal_apart(notes)?.unwrap_or_else(|refusal| refusal.to_string());
    Ok(match notes.trim_start_matches("note: ").trim_end() {
        "" => answer::nothing(),
        notes => answer::tell_the_user(event.caller, &format!("Holdshort: {notes}")),
    })
}
