//! Running a project's new checks once, so that the agent's first stop is no surprise.

use super::tools::missing_tools;
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::summary::duration;
use crate::checks::format::Format;
use crate::checks::policy::{self, Policy};
use crate::checks::verify;
use crate::checks::verify::check_state::State;
use crate::checks::verify::report::Verdict;
use crate::document::draft::Draft;
use crate::document::kind::Kind;
use crate::io::session::Session;
use crate::project::{CHECKS, Project};
use crate::setup::policy_among;
use crate::setup::trust::{self, Candidate};
use crate::wit::authoring::Source;
use crate::wit::effects::{EditedFile, Effect};
use crate::wit::session::VerifyOptions;
use crate::wit::types::{Document, Output, Style};

/// An agent waits this long at each stop that follows an edit.
const SLOW_MS: u64 = 120_000;
const OFFER: &str =
    "\nAn agent's first stop will run the checks. Ctrl-C ends a run, and keeps the set-up.\n";
const LAST: &str =
    "A policy needs one required check. `holdshort checks add ID -- COMMAND` changes this one.\n";

/// What the user wants for a check that has a problem.
enum Choice {
    Keep,
    RunAgain,
    MakeOptional,
    Drop,
}

/// Returns the closing words. `files` are trusted, and stay so through each change that the user picks.
pub async fn offer_a_trial(
    session: &Session,
    project: &Project,
    files: &mut [Candidate],
) -> Result<String> {
    if !trust::ask(session, "holdshort init", OFFER, "Run them once now?").await? {
        return Ok(String::new());
    }
    let session = &session.in_folder(&project.checks_dir);
    let (mut kept, mut changes) = (Vec::new(), String::new());
    'run: loop {
        let verdict = match verify::verify(
            session,
            &VerifyOptions::about_all(Style::Text),
            verify::Pace::default(),
        )
        .await
        {
            Ok(verdict) => verdict,
            Err(error) => return Ok(format!("{changes}The checks did not run: {error}\n")),
        };
        // No other run may have to wait for the user's answers, nor the next one here for this one.
        let _ = session.perform(Effect::Unlock).await;
        let Output { out, err, .. } = verdict.output(Style::Text);
        session.say(out + &err).await;
        for (id, problem) in problems(session, project, files, &verdict).await {
            let Some(policy) = policy_among(files).filter(|_| !kept.contains(&id)) else {
                continue;
            };
            let done = match choose(session, &policy, &id, &problem).await {
                Choice::Keep => {
                    kept.push(id);
                    continue;
                }
                Choice::RunAgain => continue 'run,
                choice => change(session, project, files, &id, &choice).await?,
            };
            changes += &done;
        }
        return Ok(changes);
    }
}

/// Each required check that would trouble an agent, and how.
async fn problems(
    session: &Session,
    project: &Project,
    files: &[Candidate],
    verdict: &Verdict,
) -> Vec<(String, String)> {
    let Some(policy) = policy_among(files) else { return Vec::new() };
    let missing = missing_tools(session, project, &policy).await.unwrap_or_default();
    let unmet = verdict.unmet().map(|line| {
        let problem = match (missing.iter().find(|(id, _)| *id == line.id), line.state) {
            (Some((_, error)), _) => format!("cannot run: {error}"),
            (None, State::CannotRun) => {
                "cannot run, so it holds no agent until that is fixed".into()
            }
            (None, State::Stale) => {
                "gave no result that counts, and an agent would be held for that".into()
            }
            (None, _) => "fails already, before any agent has changed a file".to_owned(),
        };
        (line.id.clone(), problem)
    });
    let is_required = |id: &str| policy.checks.iter().any(|check| check.id == id && check.required);
    let passes = verdict.passes().filter(|(id, _)| is_required(id));
    let slow =
        passes.filter_map(|(id, evidence)| Some((id.to_owned(), slowness(evidence.duration_ms)?)));
    unmet.chain(slow).collect()
}

fn slowness(duration_ms: u64) -> Option<String> {
    let problem =
        || format!("took {}, and an agent would wait for it at each stop", duration(duration_ms));
    (duration_ms >= SLOW_MS).then(problem)
}

/// Anything but a choice's letter keeps the check.
async fn choose(session: &Session, policy: &Policy, id: &str, problem: &str) -> Choice {
    let has_others = policy.checks.iter().any(|check| check.required && check.id != id);
    let can_change = has_others && !policy.needs_settings();
    let shown = format!("\n{id} {}.\n{}", visible(problem), if has_others { "" } else { LAST });
    let question = match can_change {
        true => "Keep it, run it again, make it optional, or drop it? [K/r/o/d] ",
        false => "Keep it, or run it again? [K/r] ",
    };
    match trust::answer(session, &shown, question).await.as_str() {
        "r" | "run" => Choice::RunAgain,
        "o" | "optional" if can_change => Choice::MakeOptional,
        "d" | "drop" if can_change => Choice::Drop,
        _ => Choice::Keep,
    }
}

/// Edits the trusted text, and not what the file may hold by now, so nothing unseen becomes trusted.
async fn change(
    session: &Session,
    project: &Project,
    files: &mut [Candidate],
    id: &str,
    choice: &Choice,
) -> Result<String> {
    let index = policy_among(files)
        .and_then(|policy| policy.checks.iter().position(|check| check.id == id));
    let file = files.iter_mut().find(|file| file.path == CHECKS);
    let (Some(index), Some(Candidate { now: Some(document), .. })) = (index, file) else {
        return Ok(String::new());
    };
    let source = Source { path: CHECKS.to_owned(), document: document.clone(), real_path: None };
    let mut draft = Draft::new(&source, Kind::CheckPolicy, "checks");
    let done = if let Choice::Drop = choice {
        draft.remove(index);
        format!("removed {id}")
    } else {
        draft.set_or_add_json(index, "required", "false", "argv");
        format!("made {id} optional; `holdshort verify {id}` runs it")
    };
    let edit = draft.finish(|root| policy::policy(root, Format::Three), &done)?;
    let content = edit.content.unwrap_or_default();
    let edited = EditedFile {
        path: project.path(CHECKS),
        before: source.document,
        content: content.clone(),
    };
    let refuse =
        |cause| Error::new(CHECKS, cause, "it was not changed; edit it, and run `holdshort trust`");
    session.perform(Effect::Edit(edited)).await.map_err(refuse)?;
    *document = Document::Bytes(content);
    trust::accept(session, project, files, false).await?;
    Ok(edit.output.out)
}

#[cfg(test)]
mod tests {
    use super::slowness;

    #[test]
    fn a_check_is_slow_from_two_minutes_on() {
        assert_eq!(slowness(119_999), None);
        assert!(slowness(180_000).unwrap().starts_with("took 3 min"));
    }
}
