//! The decision on a tool call.

use super::reach::Reach;
use crate::agents::active_rules::ActiveRules;
use crate::agents::adapters::{CONFINE, WRAP};
use crate::agents::tool_call::{Call, Search, Shell, patch};
use crate::agents::wrapper;
use crate::base::escape::visible;
use crate::base::path::{self, join};
use crate::commands::judge::{Arena, Judge, Sandboxing};
use crate::commands::pattern::base_name;
use crate::commands::quote::quoted;
use crate::commands::shell::Directory;
use crate::commands::verdict::{Judged, Site, Use, Verdict};
use crate::io::queries::Queries;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::queries::FileKind;

/// More paths in one call are not judged one by one.
const MAX_PATHS: usize = 2_000;
/// Of an allowed string, in its reason.
const SHOWN_PARTS: usize = 4;
const LEAVES: &str = "it asks to run outside the sandbox, with all your rights";
const TYPED_WRAPPER: &str = "send the command by itself; the hook puts it in the sandbox";

pub struct ToolDecision {
    pub decision: Decision,
    /// One line that is safe to show.
    pub reason: String,
    /// A file tool that gets no opinion was not decided on.
    pub is_worth_a_line: bool,
    pub reach: Reach,
    /// Nothing unless it is a command that must run in the sandbox.
    pub confined: Option<Confined>,
    /// It is deferred to an agent that would run it bare, with no prompt and no rule of the user's.
    pub runs_unasked: bool,
}

pub struct Confined {
    pub project: String,
    pub reads_only: bool,
}

pub fn of(queries: &Queries<'_>, active: &ActiveRules<'_>, call: &Call, cwd: &str) -> ToolDecision {
    let judge = &active.judge();
    let platform = active.shell_context.platform;
    let is_astray = |path: &str| {
        let found = queries.resolve(&path::absolute(platform, cwd, path));
        !path::is_absolute(platform, &path::with_slashes(platform, path))
            && !found.is_ok_and(|found| found.kind != FileKind::Missing)
    };
    let (access, paths) = match call {
        Call::Shell(shell) => return string(queries, active, shell, cwd),
        Call::Files(access, paths) => (*access, paths.as_slice()),
        Call::Replace(paths) => (Use::Write, paths.as_slice()),
        Call::Search(search) => (Use::Read, search.named.as_slice()),
    };
    let mut reach = Reach::default();
    if let Call::Replace(paths) = call
        && let Some(path) = paths.first().filter(|path| is_astray(path))
    {
        let reason = format!("{} does not exist; give the file's full path", quoted(path));
        let reason = visible(&reason).into_owned();
        return ToolDecision {
            decision: Decision::Deny,
            reason,
            is_worth_a_line: true,
            reach,
            confined: None,
            runs_unasked: false,
        };
    }
    let objection =
        objection(active, judge, access, paths.iter().map(String::as_str), cwd, &mut reach);
    let objection = objection.or_else(|| match call {
        Call::Search(search) => secret_among(active, judge, search, cwd),
        _ => None,
    });
    ToolDecision {
        decision: if objection.is_some() { Decision::Ask } else { Decision::Defer },
        is_worth_a_line: objection.is_some(),
        reason: objection.unwrap_or_default(),
        reach,
        confined: None,
        runs_unasked: false,
    }
}

fn string(
    queries: &Queries<'_>,
    active: &ActiveRules<'_>,
    shell: &Shell,
    cwd: &str,
) -> ToolDecision {
    let folder = shell.folder.as_deref().unwrap_or(cwd);
    let folder = path::absolute(active.shell_context.platform, cwd, folder);
    let start =
        path::absolute(active.shell_context.platform, active.shell_context.directory, &folder);
    // An agent whose folder is gone runs the command somewhere else.
    let real = queries.resolve(&start).ok().filter(|found| found.kind == FileKind::Directory);
    let (is_gone, project) = (real.is_none(), active.shell_context.project);
    let is_within =
        || real.is_some_and(|real| wrapper::may_confine_to(queries, project, &real.path));
    let sandboxing = match active.sandboxing {
        Sandboxing::InForce if shell.is_foreign => Sandboxing::Absent,
        Sandboxing::InForce if !is_within() => Sandboxing::Elsewhere,
        sandboxing => sandboxing,
    };
    // The user will be asked, and should learn of whatever would be objected to outside.
    let leaves =
        shell.asks_to_leave && sandboxing == Sandboxing::InForce && !active.rules.sandbox.is_off;
    let judge = &active.judge().with(if leaves { Sandboxing::Ignored } else { sandboxing });
    let doubt = shell.doubt.or(is_gone.then_some("its working directory is gone"));
    let texts = Arena::new();
    let mut verdict = judge.string(&shell.text, Some(&start), &texts);
    let mut reach = Reach::default();
    verdict.parts.iter().for_each(|part| reach.add_part(queries, part));
    let patching = patching(active, judge, &verdict, &mut reach);
    if active.is_visited {
        verdict
            .parts
            .retain(|part| Reach::part_enters(queries, part, active.shell_context.project));
    }
    reach.stakes = verdict.stakes();
    let open_shell =
        verdict.parts.iter().find(|part| shell.takes_unseen_input && part.awaits_commands);
    let objection = patching.or_else(|| {
        let text = quoted(verdict.text_of(open_shell?));
        Some(
            visible(&format!("{text}: no rule would see the commands typed into this shell"))
                .into_owned(),
        )
    });
    let (decision, reason) = match (verdict.decision(), objection, doubt) {
        _ if verdict.parts.iter().any(calls_the_wrapper) => {
            (Decision::Deny, TYPED_WRAPPER.to_owned())
        }
        (Decision::Allow | Decision::Defer, None, _) if leaves => {
            (Decision::Ask, LEAVES.to_owned())
        }
        (Decision::Ask, ..) if leaves => {
            (Decision::Ask, format!("{LEAVES}, and {}", verdict.reason()))
        }
        (Decision::Allow | Decision::Defer, Some(reason), _) => (Decision::Ask, reason),
        (Decision::Allow, None, Some(doubt)) => {
            (active.rules.otherwise.unwrap_or(Decision::Defer), doubt.to_owned())
        }
        (Decision::Allow, None, None) => (Decision::Allow, why_allowed(&verdict)),
        (decision, ..) => (decision, verdict.reason()),
    };
    let runs_unasked = decision == Decision::Defer
        && verdict.site() != Some(Site::Sandbox)
        && shell.permissions.as_ref().is_some_and(|permissions| !permissions.cover(&verdict));
    let placement = verdict.placement.filter(|placement| placement.site == Site::Sandbox);
    let confined = placement.map(|placement| Confined {
        project: project.to_owned(),
        reads_only: placement.only_reads,
    });
    ToolDecision { decision, reason, is_worth_a_line: true, reach, confined, runs_unasked }
}

/// An agent's own rules may allow the wrapper, and would not see the command in it.
fn calls_the_wrapper(judged: &Judged<'_>) -> bool {
    let [program, option, ..] = judged.part.words.as_slice() else { return false };
    base_name(program.prefix()).starts_with("holdshort")
        && matches!(option.text(), Some(CONFINE | WRAP))
}

fn why_allowed(verdict: &Verdict<'_>) -> String {
    let mut parts = Vec::from_iter(
        verdict
            .parts
            .iter()
            .take(SHOWN_PARTS)
            .map(|part| [&quoted(verdict.text_of(part)), ": ", &part.findings.reason].concat()),
    );
    if parts.is_empty() || verdict.parts.len() > SHOWN_PARTS {
        parts.push(verdict.reason());
    }
    visible(&parts.join("; ")).into_owned()
}

/// Why the user must see a patch that is sent as a shell command.
fn patching(
    active: &ActiveRules<'_>,
    judge: &Judge<'_>,
    verdict: &Verdict<'_>,
    reach: &mut Reach,
) -> Option<String> {
    let unknown = || Some("the files that its patch changes cannot be told".to_owned());
    let parts =
        verdict.parts.iter().map(|judged| &judged.part).filter(|part| patch::is_applied_by(part));
    let mut places =
        parts.flat_map(|part| part.directories.iter().map(move |directory| (part, directory)));
    places.find_map(|(part, directory)| match (patch::given_to(part), directory) {
        (Some(patches), Directory::Known(cwd)) => objection(
            active,
            judge,
            Use::Write,
            patches.into_iter().flat_map(patch::paths),
            cwd,
            reach,
        ),
        _ => unknown(),
    })
}

/// Why the user must see this use of these paths.
fn objection<'p>(
    active: &ActiveRules<'_>,
    judge: &Judge<'_>,
    access: Use,
    mut paths: impl Iterator<Item = &'p str>,
    cwd: &str,
    reach: &mut Reach,
) -> Option<String> {
    // All are judged before any is picked, so that one round asks about them all.
    let found = paths.by_ref().take(MAX_PATHS).flat_map(|path| spellings(active, path));
    let found = Vec::from_iter(found.map(|path| judge.path(&path, Some(cwd), access)));
    found.iter().for_each(|findings| reach.add_paths(active.queries, &findings.paths));
    match found.iter().find(|findings| findings.decision >= Decision::Ask) {
        Some(findings) => Some(visible(&findings.reason).into_owned()),
        None => paths.next().map(|_| format!("it names more than {MAX_PATHS} files")),
    }
}

/// The secret that a search would come upon in its folders.
fn secret_among(
    active: &ActiveRules<'_>,
    judge: &Judge<'_>,
    search: &Search,
    cwd: &str,
) -> Option<String> {
    let starts = search.folders.iter().take(MAX_PATHS);
    let found = starts.flat_map(|(folder, selection)| {
        spellings(active, folder).map(move |start| {
            let path =
                path::normal(cwd, &path::with_slashes(active.shell_context.platform, &start));
            let is_file = || {
                active.queries.resolve(&path).is_ok_and(|found| found.kind != FileKind::Directory)
            };
            let folder = path::parent(&path).filter(|_| search.takes_a_files_folder && is_file());
            judge.search(folder.unwrap_or(&start), cwd, selection)
        })
    });
    let found: Vec<_> = found.filter(|findings| findings.decision >= Decision::Ask).collect();
    found.first().map(|findings| visible(&findings.reason).into_owned())
}

/// Some tools expand a tilde, and some do not.
fn spellings(active: &ActiveRules<'_>, path: &str) -> impl Iterator<Item = String> + use<> {
    let in_home = path.strip_prefix("~/").zip(active.shell_context.spelled_home());
    in_home.map(|(below, home)| join(home, below)).into_iter().chain([path.to_owned()])
}
