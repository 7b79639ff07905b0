//! Projects that an agent works in, though it was started elsewhere, as in a folder of repositories.
//!
//! Each such project judges the parts of a call that reach into it. Its `ask` and `deny` always
//! hold. Its `allow` holds only where the agent has no project of its own, and every command of the
//! call starts in a visited project. A call that may change one is noted, for the Stop gate.

use std::collections::{BTreeMap, BTreeSet};

use super::event::Event;
use super::reach::Reach;
use super::tool_decision::{self, ToolDecision};
use crate::agents::active_rules::ActiveRules;
use crate::agents::tool_call::Call;
use crate::base::path;
use crate::commands::shell_context::NotReady;
use crate::io::queries::Queries;
use crate::json;
use crate::project::Project;
use crate::project::store::State;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::{LogLine, Stake};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

/// The ending of the file whose presence says that the agent has called a tool since its turn ended.
pub const ACTIVE: &str = "active";
/// Of one call.
const MAX_PROJECTS: usize = 32;
const MAX_NOTES_BYTES: u32 = 16 << 20;

/// A project that is set up, as one call reaches it.
#[derive(Default)]
pub struct Visit {
    /// Each folder that it reaches, with the folder of the checks that hold there.
    folders: Vec<(String, String)>,
    /// The folders of the checks whose inputs it may change, by the project's own rules.
    pub changes: BTreeSet<String>,
    pub stakes: Vec<Stake>,
}

/// The project around the real path `folder`, if it is set up.
pub fn project_at(queries: &Queries<'_>, platform: Platform, folder: &str) -> Option<Project> {
    let project = Project::around(queries, platform, folder).ok()?;
    // Outside git, only its checks show where a project begins.
    let project = match project.checkout {
        None => Project::around(queries, platform, &project.checks_dir).ok()?,
        Some(_) => project,
    };
    project.is_set_up(queries).then_some(project)
}

/// Every project that `reach` enters besides the agent's own, by its root.
pub fn find(
    queries: &Queries<'_>,
    own: &ActiveRules<'_>,
    reach: &Reach,
) -> BTreeMap<String, Visit> {
    let mut visits = BTreeMap::<String, Visit>::new();
    for folder in reach.folders.keys() {
        let is_elsewhere = Project::root_around(queries, folder)
            .is_ok_and(|root| root != own.shell_context.project);
        let project = is_elsewhere.then(|| project_at(queries, own.shell_context.platform, folder));
        if let Some(project) =
            project.flatten().filter(|project| project.root.as_str() != own.shell_context.project)
        {
            let visit = visits.entry(project.root.to_string()).or_default();
            visit.folders.push((folder.clone(), project.checks_dir.to_string()));
        }
    }
    visits
}

/// The decision that counts, and the rules that gave it. Each visit learns what the call may change.
pub fn strictest<'a>(
    queries: &'a Queries<'a>,
    (own, mut decided): (ActiveRules<'a>, ToolDecision),
    visits: &mut BTreeMap<String, Visit>,
    call: &Call,
    cwd: &str,
) -> Result<(ActiveRules<'a>, ToolDecision), NotReady> {
    if visits.len() > MAX_PROJECTS && decided.decision < Decision::Ask {
        decided.decision = Decision::Ask;
        decided.reason = format!("it works in more than {MAX_PROJECTS} projects");
    }
    let platform = own.shell_context.platform;
    let mut strictest: Option<(ActiveRules<'a>, ToolDecision)> = None;
    for (root, visit) in visits.iter_mut().take(MAX_PROJECTS) {
        let mut active = ActiveRules::around(queries, platform, root)?;
        (active.is_visited, active.sandboxing) = (true, own.sandboxing);
        let theirs = tool_decision::of(queries, &active, call, cwd);
        let changed = visit
            .folders
            .iter()
            .filter(|(folder, _)| theirs.reach.folders.get(folder) != Some(&false));
        visit.changes = changed.map(|(_, checks)| checks.clone()).collect();
        visit.stakes.clone_from(&theirs.reach.stakes);
        if strictest.as_ref().is_none_or(|(_, other)| theirs.decision > other.decision) {
            strictest = Some((active, theirs));
        }
    }
    let Some((active, theirs)) = strictest else { return Ok((own, decided)) };
    let is_visited = |folder: &String| visits.keys().any(|root| path::contains(root, folder));
    let is_all_theirs = visits.len() <= MAX_PROJECTS
        && decided.reach.starts.iter().all(|start| start.as_ref().is_some_and(is_visited))
        && project_at(queries, platform, own.shell_context.project).is_none();
    let objects = theirs.decision >= Decision::Ask && theirs.decision > decided.decision;
    let counts = objects || is_all_theirs && decided.decision != Decision::Deny;
    Ok(if counts { (active, theirs) } else { (own, decided) })
}

/// The file that lists the checks' folders which this session may have changed.
pub fn notes_path(state: &State, event: &Event) -> Option<String> {
    Some(format!("{}.visits", event.record_path(state)?))
}

/// What makes the file that ends in [`ACTIVE`]. It is written without a look at it, which would cost every call a round.
pub fn sign_of_life(queries: &Queries<'_>, platform: Platform, event: &Event) -> Option<LogLine> {
    let path = format!("{}.{ACTIVE}", event.record_path(&State::find(queries, platform).ok()??)?);
    Some(LogLine { older_path: path.clone(), path, line: String::new(), max_bytes: u64::MAX })
}

/// Each folder in the file at `path`, once.
pub fn noted(queries: &Queries<'_>, path: &str) -> BTreeSet<String> {
    let bytes = queries.read(path, MAX_NOTES_BYTES).ok().and_then(|file| file.bytes().ok());
    let lines = bytes.unwrap_or_default().split(|byte| *byte == b'\n');
    lines.filter_map(|line| serde_json::from_slice(line).ok()).collect()
}

/// The folders that a command works in though they are not there yet, if it may make a checkout of them.
pub fn about_to_be_made(queries: &Queries<'_>, call: &Call, reach: &Reach) -> BTreeSet<String> {
    let checks_out = |text: &str| text.contains("worktree") || text.contains("clone");
    if !matches!(call, Call::Shell(shell) if checks_out(&shell.text)) {
        return BTreeSet::new();
    }
    let is_missing = |folder: &&String| {
        queries.resolve(folder).is_ok_and(|found| found.kind == FileKind::Missing)
    };
    reach.folders.keys().filter(is_missing).take(MAX_PROJECTS).cloned().collect()
}

/// What to add to that file for the folders that a call may change, and which of them are new.
/// Calls that come at once each append their own lines.
pub fn note(
    queries: &Queries<'_>,
    platform: Platform,
    event: &Event,
    changed: BTreeSet<String>,
) -> Option<(LogLine, Vec<String>)> {
    changed.first()?;
    let path = notes_path(&State::find(queries, platform).ok()??, event)?;
    let new = Vec::from_iter(&changed - &noted(queries, &path));
    let line = String::from_iter(new.iter().map(|folder| format!("\n{}", json::compact(folder))));
    let line = LogLine { older_path: path.clone(), path, line, max_bytes: u64::MAX };
    (!new.is_empty()).then_some((line, new))
}
