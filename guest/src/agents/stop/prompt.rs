//! Where a session's work begins: at a prompt, and at its first call that may change another project.
//!
//! The user waits for this, so it takes a checkpoint and reads the policy, and neither hashes the
//! inputs nor starts a tool.

use super::base::Base;
use super::record::{Gate, Phase, Standing};
use crate::agents::active_rules::ActiveRules;
use crate::agents::adapters::Prompter;
use crate::agents::hook::answer;
use crate::agents::hook::event::TURNS;
use crate::base::error::Result;
use crate::base::path;
use crate::checkpoints::Why;
use crate::checks::verify::check_set::{CheckSet, HeldPolicy};
use crate::checks::verify::installed;
use crate::project::{CHECKS, Project, TO_TURN_OFF, binding};
use crate::wit::effects::{Effect, PruneEffect};
use crate::wit::queries::FileKind;
use crate::wit::types::Output;

const MAX_RECORDS: u32 = 2_000;

pub async fn begin(gate: &Gate<'_>, prompter: Prompter) -> Result<Output> {
    let mut record = gate.record().await?;
    let projects = gate.projects(&record).await?;
    let phase = std::mem::take(&mut record.phase);
    // The user may well paste one of our messages, but we send none once the turn has ended.
    let is_users =
        prompter == Prompter::User || prompter == Prompter::Gate && phase != Phase::Working;
    let known = std::mem::take(&mut record.projects);
    let is_first = record.began_at_ms.is_none();
    if !projects.is_empty() {
        if is_users || phase != Phase::Working {
            record.history.begin_turn();
        }
        record.began_at_ms = record.began_at_ms.or(is_users.then(|| gate.session.now_ms()));
        record.projects = projects.iter().map(|project| project.checks_dir.to_string()).collect();
        // First, so that a crash in a checkpoint leaves every base where it was.
        gate.save_record(&record).await;
    }
    if !is_users {
        return Ok(answer::nothing());
    }
    for project in &projects {
        let standing = match gate.standing(&project.checks_dir).await? {
            Some(standing) if standing.base.is_some() || !is_first => {
                next_turn(gate, project, standing, phase).await
            }
            // Its record was lost, or the hook was killed before it was written.
            None if !is_first && known.contains(project.checks_dir.as_str()) => {
                // It is no base, but `undo` needs it.
                gate.checkpoint(project, Why::Turn).await;
                Standing { policy: inherited(gate, project).await?, ..Standing::default() }
            }
            _ => first_sight(gate, project).await?,
        };
        gate.save_standing(project, &standing).await;
        if project.checks_dir == gate.project.checks_dir && standing.policy.is_some() {
            // Trust that names no repository gets tied to this one while the dates still tell.
            let _ = binding::bind_if_own(gate.session, project).await;
        }
    }
    if let Some(state) = gate.project.state.as_ref().filter(|_| !projects.is_empty()) {
        let (folder, max_files) = (state.path(TURNS), MAX_RECORDS);
        let effect = Effect::Prune(PruneEffect { folder, max_files, max_bytes: u64::MAX });
        let _ = gate.session.perform(effect).await;
    }
    if let Some(cause) = gate.checkpoint_failure.get() {
        let line =
            format!("Holdshort: no checkpoint was taken, so this turn cannot be undone: {cause}");
        return Ok(answer::tell_the_user(gate.event.caller, &line));
    }
    notes_on_the_rules(gate).await
}

/// Gives the project that a tool call is about to change a base, unless it has one.
pub async fn enter(gate: &Gate<'_>) -> Result<()> {
    let project = &gate.project;
    if !gate.session.observe(|queries| Ok(project.is_set_up(queries))).await? {
        return Ok(());
    }
    gate.lock_entry().await;
    if gate.standing(&project.checks_dir).await?.is_none() {
        gate.save_standing(project, &first_sight(gate, project).await?).await;
    }
    Ok(())
}

async fn first_sight(gate: &Gate<'_>, project: &Project) -> Result<Standing> {
    let visited = gate.session.observe(|queries| Ok(gate.visited(queries))).await?;
    // An earlier call has worked here already, as one that made this worktree may have.
    let is_late = visited.iter().any(|folder| path::contains(&project.checks_dir, folder));
    let (policy, installed) = surroundings(gate, project, inherited(gate, project).await?).await;
    let mark = gate.mark(project, Why::Turn).await.filter(|_| !is_late);
    Ok(Standing { base: mark.map(|mark| Base::at(mark, installed)), policy, ..Standing::default() })
}

/// A new worktree has the committed policy, which may be older than the one that the session is held to.
pub async fn inherited(gate: &Gate<'_>, project: &Project) -> Result<Option<HeldPolicy>> {
    let main = project.checkout.as_ref().and_then(|checkout| checkout.in_main(&project.checks_dir));
    let Some(main) = main else { return Ok(None) };
    Ok(gate.standing(&main).await?.and_then(|standing| standing.policy))
}

async fn next_turn(
    gate: &Gate<'_>,
    project: &Project,
    mut standing: Standing,
    phase: Phase,
) -> Standing {
    (standing.first_block, standing.sent_back) = (None, None);
    let mark = gate.mark(project, Why::Turn).await;
    if let (Phase::Idle, Some(base), Some(mark)) = (phase, &mut standing.base, mark) {
        base.mark = mark;
        (standing.policy, base.installed) = surroundings(gate, project, standing.policy).await;
    }
    standing
}

/// The policy that holds, and the stamp of the installed packages.
async fn surroundings(
    gate: &Gate<'_>,
    project: &Project,
    held: Option<HeldPolicy>,
) -> (Option<HeldPolicy>, String) {
    let session = &gate.session.in_folder(&project.checks_dir);
    match CheckSet::open_as_trusted(session, held.as_ref()).await {
        Ok(set) => (set.held.clone(), installed::stamp(session, &set).await.unwrap_or_default()),
        Err(_) => (held, String::new()),
    }
}

/// Once a turn is often enough to tell the user that the rules or checks are not as they trusted them.
async fn notes_on_the_rules(Gate { session, event, project, .. }: &Gate<'_>) -> Result<Output> {
    let platform = session.platform();
    let folder = &session.folder;
    let notes = session
        .observe(|queries| {
            let notes = ActiveRules::around(queries, platform, folder)?.rules.notes;
            let file = queries.resolve(&project.path(CHECKS));
            let is_deleted = file.is_ok_and(|file| file.kind == FileKind::Missing)
                && project.has_checks(queries);
            Ok(match is_deleted && notes.is_empty() {
                true => format!(
                    "{CHECKS} was deleted, but its trusted copy still counts; {TO_TURN_OFF}"
                ),
                false => notes,
            })
        })
        .await;
    let notes = notes.unwrap_or_else(|error| error.to_string());
    Ok(match notes.trim_start_matches("note: ").trim_end() {
        "" => answer::nothing(),
        notes => answer::tell_the_user(event.caller, &format!("Holdshort: {notes}")),
    })
}
