//! What one command needs that the sandbox lacks, and whether it runs the project's code.
//!
//! `programs/needs.toml` lists the commands, and this observes the circumstances that it names. The
//! paths that the sandbox lacks are noted where each path is judged.

use super::{git_config, known};
use crate::base::path::{self, join};
use crate::commands::invocations::Invocation;
use crate::commands::paths::Visit;
use crate::commands::pattern::{Certainty, Pattern, Subject, base_name};
use crate::commands::programs::{self, Circumstance, Condition, Lack, Need, Preset};
use crate::commands::quote::quoted;
use crate::commands::rules::Rules;
use crate::commands::verdict::Use;
use crate::commands::word::Word;
use crate::wit::queries::FileKind;

/// Git's subcommands that run a hook, or look into a submodule and obey its configuration.
const HOOKED: [&str; 4] = ["commit", "checkout", "switch", "merge"];
const RECURSING: [&str; 8] =
    ["status", "diff", "add", "commit", "stash", "checkout", "switch", "describe"];
/// What `git` and `gh` start in turn.
const HELPERS: [&str; 2] = ["git", "ssh"];

/// Notes the first thing that the command needs from outside.
pub fn note(
    rules: &Rules,
    invocation: &Invocation<'_>,
    subject: &Subject<'_>,
    visit: &mut Visit<'_, '_, '_>,
) {
    let matches = |pattern: &Pattern| pattern.may_match(subject) == Certainty::Yes;
    let mut listed = rules.sandbox.outside.iter();
    if let Some(rule) = listed.find(|rule| rule.pattern().is_some_and(matches)) {
        return visit
            .findings
            .needs_outside(|| format!("sandbox.outside has {}", quoted(&rule.text)));
    }
    note_program(subject, visit);
    if let [only] = subject.arguments
        && matches!(only.text(), Some("--help" | "--version"))
    {
        return;
    }
    let is_met = |need: &Need| {
        need.lack == Lack::Network && rules.sandbox.network
            || subject.arguments.iter().filter_map(Word::text).any(|text| need.is_lifted_by(text))
    };
    for need in programs::needs(base_name(subject.program.text)) {
        if !is_met(need)
            && Pattern::parse(&need.pattern()).is_ok_and(|pattern| matches(&pattern))
            && need.only_if.is_none_or(|circumstance| holds(circumstance, invocation, visit))
        {
            return visit.findings.needs_outside(|| need.lack.reason());
        }
    }
}

/// The sandbox shows the folders of `PATH`, and Holdshort itself.
fn note_program(subject: &Subject<'_>, visit: &mut Visit<'_, '_, '_>) {
    let program = &subject.program;
    let is_named_by_path = program.bare_name().is_none() && base_name(program.text) != "holdshort";
    let Some(path) = program.paths.first().filter(|_| is_named_by_path) else { return };
    let search_path = visit.paths.queries.variable("PATH").ok().flatten().unwrap_or_default();
    if !search_path.split(':').any(|folder| Some(folder) == path::parent(path))
        && let Some(folder) = path::parent(path).and_then(|folder| visit.peek(None, folder))
    {
        visit.note_if_lacking(&folder, Use::Read);
    }
}

fn holds(
    circumstance: Circumstance,
    invocation: &Invocation<'_>,
    visit: &mut Visit<'_, '_, '_>,
) -> bool {
    let (effects, operands) = (&invocation.effects, operands(invocation));
    let first = operands.first().copied();
    let is_on = |visit: &Visit<'_, '_, '_>, folder: &str, section: &str, name: &str| {
        git_config::is_on(visit.paths, folder, section, name)
    };
    let mut holds_in = |folder: &str| match circumstance {
        Circumstance::RemoteHost => names_a_remote_host(&operands),
        Circumstance::RemoteRepository => {
            first.is_none_or(|source| source.contains(':') && !source.starts_with("file:"))
        }
        Circumstance::MissingTool => {
            let mut tools = effects.conditions.iter().filter_map(|condition| match condition {
                Condition::NodeTool(name) => Some(name),
                _ => None,
            });
            !tools.any(|name| super::conditions::has_node_tool(folder, name, visit))
        }
        Circumstance::SignedCommits => is_on(visit, folder, "commit", "gpgsign"),
        Circumstance::SignedTags => {
            !effects.presets.contains(Preset::Read)
                && (is_on(visit, folder, "tag", "gpgsign")
                    || is_on(visit, folder, "tag", "forcesignannotated"))
        }
        Circumstance::TrackedBranch => changes_tracking(invocation, &operands, folder, visit),
        Circumstance::UnwritableFolder => {
            let made = if subcommand(invocation) == Some("clone") { 1 } else { 0 };
            let place = operands.get(made).and_then(|path| visit.peek(Some(folder), path));
            place.is_some_and(|place| !visit.is_writable(&place.path))
        }
    };
    // Counted, so that one round asks about them all.
    invocation.inside.iter().filter_map(known).filter(|folder| holds_in(folder)).count() > 0
}

/// How each operand starts. Without a description, that is each word that is no option.
fn operands<'i>(invocation: &'i Invocation<'_>) -> Vec<&'i str> {
    let (effects, arguments) = (&invocation.effects, invocation.part.words.get(1..));
    let arguments = arguments.unwrap_or_default().iter().enumerate();
    let is_operand = |at: &usize, word: &Word<'_>| match effects.described {
        true => effects.operands.contains(at),
        false => !word.prefix().starts_with('-'),
    };
    arguments.filter(|(at, word)| is_operand(at, word)).map(|(_, word)| word.prefix()).collect()
}

fn subcommand<'i>(invocation: &'i Invocation<'_>) -> Option<&'i str> {
    invocation.command()?.1.get(*invocation.effects.subcommand.first()?)?.text()
}

/// Where no word has a scheme, a word with a dot may as well be a file, so a local one wins.
fn names_a_remote_host(words: &[&str]) -> bool {
    let is_scheme = |scheme: &str| scheme.bytes().all(|byte| byte.is_ascii_alphabetic());
    let urls = words.iter().filter_map(|word| word.split_once("://"));
    let mut urls =
        urls.filter(|(scheme, _)| is_scheme(scheme)).map(|(_, rest)| host(rest)).peekable();
    if urls.peek().is_some() {
        return urls.any(|host| !is_local(host));
    }
    let hosts = words.iter().filter(|word| !word.is_empty()).map(|word| host(word));
    !hosts.clone().any(is_local) && hosts.clone().any(|host| host.contains('.'))
}

fn host(url: &str) -> &str {
    let authority = url.split(['/', '?', '#']).next().unwrap_or_default();
    let address = authority.rsplit('@').next().unwrap_or_default();
    match address.strip_prefix('[') {
        Some(bracketed) => bracketed.split(']').next().unwrap_or_default(),
        None => address.split(':').next().unwrap_or_default(),
    }
}

/// An empty host is one that is not known, or that of `file:` or `:3000`.
fn is_local(host: &str) -> bool {
    let is_loopback =
        host.starts_with("127.") && host.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.');
    is_loopback
        || matches!(host, "" | "localhost" | "0.0.0.0" | "::1")
        || host.ends_with(".localhost")
}

/// Whether git would record that a new branch tracks a remote one, or drop such a record.
fn changes_tracking(
    invocation: &Invocation<'_>,
    operands: &[&str],
    folder: &str,
    visit: &Visit<'_, '_, '_>,
) -> bool {
    let (effects, queries) = (&invocation.effects, visit.paths.queries);
    let is_remote = |name: &&str| {
        let remote =
            name.trim_start_matches("refs/").trim_start_matches("remotes/").split_once('/');
        remote.is_some_and(|(remote, _)| git_config::has_section(queries, folder, "remote", remote))
    };
    let is_guessed = |name: &&str| {
        !git_config::has_ref(queries, folder, &["refs/heads/", name].concat())
            && git_config::has_ref(queries, folder, &["refs/remotes/origin/", name].concat())
    };
    let creates = effects.has_option("-b -B -c -C --create --force-create");
    let start = match subcommand(invocation) {
        Some("branch") if effects.has_option("-d -D --delete") => {
            return operands
                .iter()
                .any(|name| git_config::has_section(queries, folder, "branch", name));
        }
        Some("branch") if effects.presets.contains(Preset::Read) => return false,
        Some("branch") => return operands.get(1).is_some_and(is_remote),
        Some("worktree") => operands.get(1),
        _ => operands.first().filter(|_| operands.len() == 1),
    };
    start.is_some_and(|start| if creates { is_remote(start) } else { is_guessed(start) })
}

/// Whether the command may run what an agent could have written. Its own needs must be noted first.
pub fn runs_project_code(
    invocation: &Invocation<'_>,
    subject: &Subject<'_>,
    visit: &mut Visit<'_, '_, '_>,
) -> bool {
    let (effects, name) = (&invocation.effects, base_name(subject.program.text));
    let is_unexplained = !effects.gaps.is_empty() && visit.findings.outside.is_none();
    let is_the_systems = subject.program.bare_name().is_some() || name == "holdshort";
    let is_shadowed = is_shadowed(name, visit);
    let git_may = name == "git" && git_runs_project_code(invocation, visit);
    effects.presets.contains(Preset::Build)
        || is_unexplained
        || !is_the_systems
        || is_shadowed
        || git_may
}

/// Whether a writable folder on `PATH`, such as an active `.venv/bin`, holds a program of this name,
/// or may by the time that the part runs. Holdshort itself may be installed there.
fn is_shadowed(name: &str, visit: &mut Visit<'_, '_, '_>) -> bool {
    let (queries, context) = (visit.paths.queries, visit.paths.shell_context);
    let search_path = queries.variable("PATH").ok().flatten().unwrap_or_default();
    let helpers = HELPERS.into_iter().filter(|_| matches!(name, "git" | "gh"));
    let folders = search_path.split(':').map(|folder| path::normal(context.directory, folder));
    let folders = folders.filter(|folder| visit.is_writable(folder));
    let programs = folders
        .flat_map(|folder| helpers.clone().chain([name]).map(move |name| join(&folder, name)));
    let is_itself =
        |path: &str| queries.resolve("/proc/self/exe").is_ok_and(|own| own.path == path);
    let may_be_planted = |path: &String| {
        !queries.resolve(path).is_ok_and(|found| {
            (found.kind == FileKind::Missing || is_itself(&found.path))
                && !visit.prior_writes.may_have_touched(path)
                && !visit.prior_writes.may_have_touched(&found.path)
        })
    };
    programs.filter(may_be_planted).count() > 0
}

/// Hooks mostly start the project's linters. A repository inside the project may be the agent's own
/// work, and its configuration can name any program.
fn git_runs_project_code(invocation: &Invocation<'_>, visit: &mut Visit<'_, '_, '_>) -> bool {
    let subcommand = subcommand(invocation).unwrap_or_default();
    let may_in = |folder: &&str| {
        let Some(place) = visit.peek(Some(folder), ".") else { return true };
        let Some(top) = visit.working_tree_top(&place.path) else { return false };
        top != visit.paths.shell_context.project && visit.is_writable(top)
            || HOOKED.contains(&subcommand) && git_config::has_hooks(visit.paths, top)
            || RECURSING.contains(&subcommand) && visit.may_have_submodules(top)
    };
    invocation.inside.iter().filter_map(known).filter(may_in).count() > 0
}
