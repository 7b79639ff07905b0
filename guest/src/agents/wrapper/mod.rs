//! The wrapper, which puts an agent's command in the sandbox.
//!
//! **A command that was allowed for the sandbox never runs outside it.** A hook gives that `allow`
//! only when it sees that the wrapper will get the command, and the wrapper confines whatever it gets
//! unless it has proof that it need not. If the sandbox cannot start, the command does not run.
//!
//! `--confine PROJECT COMMAND` is what a hook rewrites a command to. It always confines, and takes no
//! project but one that a hook could have named. If another hook's rewrite wins, the agent judges that
//! command by its own rules, since nothing was granted.
//!
//! `--wrap SCRIPT` is Claude Code's shell prefix, which gets everything that Claude Code starts. Before
//! the hook answers, it writes one of the [`tickets`], and it withdraws an `allow` whose ticket cannot
//! be written. The sandbox hides the state folder, so a command can neither read nor forge one. A
//! script runs bare on one of four proofs:
//!
//! 1. *It is a hook or an MCP server.* The script lacks the marks of a command, and the environment
//!    says so too. Neither alone is enough: a project's settings can set variables, and a later Claude
//!    Code may write its scripts differently.
//! 2. *Its own ticket says outside.* That is one of this session's, for this text and directory, and
//!    not used yet. It is void if an open ticket for the sandbox has the same text, as after a refused
//!    prompt or beside a parallel call.
//! 3. *No call is waiting for the sandbox.* The session's file was begun at a stop, and each ticket for
//!    the sandbox since then has been used. So this is the user's `!` command, and not a call that
//!    another hook has rewritten. A file that was lost and begun again proves nothing.
//! 4. *No hook would have used the sandbox here.* A hook does so only while the shell stands in the
//!    project. So a directory with no rules around it is proof, as long as the state folder is there
//!    to show that no ticket or trust went missing with it.
//!
//! No proof rests on judging the command again, so it does not matter what became of the rules since
//! the hook, and the ticket names the project, so it does not matter where the shell has moved.

pub mod tickets;

use std::iter::successors;

use self::tickets::{SESSION_VARIABLE, TicketFile, Tickets};
use super::active_rules::ActiveRules;
use super::adapters::{CONFINE, READ_ONLY, Script, WRAP, own_program, shell_word};
use super::sandboxed::{self, Request, Streams};
use crate::base::error::{Error, Result};
use crate::base::path::{self, join};
use crate::io::folders;
use crate::io::queries::Queries;
use crate::io::session::{Session, needed};
use crate::project::store::State;
use crate::project::{Project, RULES};
use crate::sandbox::{LINUX, availability};
use crate::wit::hooks::{ConfinedCommand, Wrapped, WrapperAction, WrapperFacts, WrapperStep};
use crate::wit::queries::FileKind;
use crate::wit::types::Output;

const UNSEEN: &str = "No hook of Holdshort's saw this command. The user can run it in a terminal, or try `holdshort doctor`.";
const ASK_TO_LEAVE: &str =
    "To run it outside, send it again with dangerouslyDisableSandbox, which asks the user.";
pub const ASK_THE_USER: &str =
    "To run it outside, ask the user to run it, or to list it in sandbox.outside.";

pub fn step(facts: &WrapperFacts) -> WrapperStep {
    let queries = Queries::new(&facts.observations);
    let arguments = Vec::from_iter(facts.arguments.iter().map(String::as_str));
    let wrapped = match arguments[..] {
        [WRAP, script] => prefixed(&queries, facts, &Script(script)),
        [CONFINE, project, command] => rewritten(&queries, facts, project, command, false),
        [CONFINE, READ_ONLY, project, command] => {
            rewritten(&queries, facts, project, command, true)
        }
        _ => {
            Err(Error::new("holdshort", "only an agent calls it so", "use `holdshort sandbox run`"))
        }
    };
    let wanted = queries.wanted();
    match wrapped {
        _ if !wanted.is_empty() => WrapperStep::Observe(wanted),
        Ok(wrapped) => WrapperStep::Run(wrapped),
        Err(error) => WrapperStep::Refuse(error.in_text()),
    }
}

pub async fn confine(session: &Session, command: &ConfinedCommand) -> Result<Output> {
    let request = Request {
        argv: &command.argv,
        cwd: &command.cwd,
        reads_only: command.reads_only,
        streams: Streams::Own,
        how_to_leave: &command.how_to_leave,
        writable_files: &command.writable_files,
    };
    Ok(sandboxed::run(&session.in_folder(&command.project), &request).await?.output())
}

/// Finds out whether the sandbox can start, if this project would use it, so that a hook need only read that.
pub async fn probe_if_unknown(session: &Session) -> Result<()> {
    let platform = session.platform();
    let unprobed = session
        .observe(|queries| {
            let root = Project::root_around(queries, &session.folder);
            let is_due = availability::recorded(queries, platform) == Ok(None)
                && root.is_ok_and(|root| may_confine_to(queries, root, root));
            Ok(is_due.then(|| own_program(queries)).flatten().map(str::to_owned))
        })
        .await?;
    if let Some(executable) = unprobed {
        // A failure is an answer too.
        let _ = sandboxed::probe(session, &executable).await;
    }
    Ok(())
}

/// What a hook puts in place of `command`. `wrapper` is its first words.
pub fn rewrite(wrapper: &str, project: &str, command: &str, reads_only: bool) -> String {
    let option = if reads_only { [" ", READ_ONLY].concat() } else { String::new() };
    format!("{wrapper}{option} {} {}", shell_word(project), shell_word(command))
}

/// Whether a command that starts in the real path `cwd` may be confined to `project`: it has trusted
/// rules, or the user's own apply and it is the nearest working tree.
pub fn may_confine_to(queries: &Queries<'_>, project: &str, cwd: &str) -> bool {
    let is_trusted = || {
        let found = Project::around(queries, LINUX, project).ok();
        found
            .is_some_and(|found| found.root.as_str() == project && found.has_trusted_rules(queries))
    };
    let is_the_users = || {
        let rules = folders::user_rules(queries, LINUX).ok().flatten();
        rules.is_some_and(|rules| may_exist(queries, &rules))
            && Project::root_around(queries, cwd) == Ok(project)
    };
    path::contains(project, cwd) && (is_trusted() || is_the_users())
}

fn rewritten(
    queries: &Queries<'_>,
    facts: &WrapperFacts,
    project: &str,
    command: &str,
    reads_only: bool,
) -> Result<Wrapped> {
    let cwd = directory(queries, facts)?;
    if !may_confine_to(queries, project, cwd) {
        let cause = "it is no trusted project around the working directory, so nothing was run";
        return Err(Error::new(project, cause, "send the command again"));
    }
    let action = WrapperAction::Confine(ConfinedCommand {
        project: project.to_owned(),
        argv: ["bash", "-c", command].map(str::to_owned).into(),
        cwd: cwd.to_owned(),
        reads_only,
        how_to_leave: ASK_THE_USER.to_owned(),
        writable_files: Vec::new(),
    });
    Ok(Wrapped { action, used: None })
}

fn prefixed(queries: &Queries<'_>, facts: &WrapperFacts, script: &Script<'_>) -> Result<Wrapped> {
    let in_shell = |shell: String| vec![shell, "-c".to_owned(), script.0.to_owned()];
    let bare =
        |shell: String, used| Ok(Wrapped { action: WrapperAction::Bare(in_shell(shell)), used });
    // Claude Code runs a hook with `sh`. A server it starts directly, and dash drops odd variables.
    let helpers_shell =
        || if facts.has_odd_variables { script.shell(queries) } else { "/bin/sh".to_owned() };
    let caller = queries.variable("AI_AGENT").ok().flatten().unwrap_or_default();
    let is_marked = script.is_a_command() || caller.ends_with("_agent");
    if !is_marked && caller.ends_with("_harness") {
        return bare(helpers_shell(), None);
    }
    // Here and below: what follows costs queries, which most scripts will turn out not to need.
    if !is_marked && !queries.wanted().is_empty() {
        return Err(Error::protocol());
    }
    let (command, shell) = (tickets::name_of(&script.command()), script.shell(queries));
    let session = queries.variable(SESSION_VARIABLE).ok().flatten();
    let state = State::find(queries, facts.platform).ok().flatten();
    let files = state
        .iter()
        .flat_map(|state| [TicketFile::own(queries, state), TicketFile::of(state, None, None)]);
    let mut read = files.filter_map(|file| Some((file.read(queries, session)?, file)));
    let (tickets, file) = read.next().unzip();
    let tickets: Tickets = tickets.unwrap_or_default();
    let (cwd, confining) = (directory(queries, facts), tickets.confining(&command));
    let used = file.map(|file| file.spend(&command));
    // Claude Code keeps an `AI_AGENT` that it inherited, except for commands, which lack this variable.
    let has_project = queries.variable("CLAUDE_PROJECT_DIR").is_ok_and(|folder| folder.is_some());
    if !is_marked && has_project && confining.is_none() {
        return bare(helpers_shell(), None);
    }
    if cwd.as_ref().is_ok_and(|cwd| tickets.lets_out(&command, cwd)) {
        return bare(shell, used);
    }
    if !queries.wanted().is_empty() {
        return Err(Error::protocol());
    }
    let is_unawaited = confining.is_none() && tickets.awaited().is_none();
    if is_unawaited && tickets.is_whole() {
        return bare(shell, None);
    }
    let cwd = cwd?;
    if is_unawaited && state.is_some_and(|state| is_unguarded(queries, &state, cwd)) {
        return bare(shell, None);
    }
    let named = confining.map(|(project, _)| project).or(tickets.awaited());
    let report = script.report().filter(|file| {
        queries
            .resolve(file)
            .is_ok_and(|found| found.kind == FileKind::Missing && !found.links.contains(file))
    });
    let action = WrapperAction::Confine(ConfinedCommand {
        project: named.map_or_else(|| project_around(queries, cwd), Ok)?.to_owned(),
        argv: in_shell(shell),
        cwd: cwd.to_owned(),
        reads_only: confining.is_some_and(|(_, reads_only)| reads_only),
        how_to_leave: if used.is_some() { ASK_TO_LEAVE } else { UNSEEN }.to_owned(),
        writable_files: Vec::from_iter(report),
    });
    Ok(Wrapped { action, used: used.filter(|_| confining.is_some()) })
}

fn directory<'a>(queries: &Queries<'a>, facts: &WrapperFacts) -> Result<&'a str> {
    if facts.directory.is_empty() {
        let cause = "it is gone, or its path is not UTF-8";
        return Err(Error::new("the working directory", cause, "change to another"));
    }
    Ok(&needed(&facts.directory, queries.resolve(&facts.directory))?.path)
}

/// For a command that has no ticket.
fn project_around<'c>(queries: &Queries<'_>, cwd: &'c str) -> Result<&'c str> {
    let trusted = folders_from(cwd).find(|folder| may_confine_to(queries, folder, cwd));
    trusted.map_or_else(|| needed(cwd, Project::root_around(queries, cwd)), Ok)
}

/// Whether a hook would place no command in the sandbox while the shell is in `cwd`.
fn is_unguarded(queries: &Queries<'_>, state: &State, cwd: &str) -> bool {
    let is_kept =
        queries.resolve(&state.path("")).is_ok_and(|found| found.kind == FileKind::Directory);
    let is_unavailable = availability::recorded(queries, LINUX) == Ok(Some(false));
    let with_rules =
        Vec::from_iter(folders_from(cwd).filter(|folder| may_exist(queries, &join(folder, RULES))));
    let is_ruled_out = |active: ActiveRules<'_>| {
        let (project, home) = (active.shell_context.project, active.shell_context.real_home());
        let is_off = active.sources.is_empty() || active.rules.sandbox.is_off;
        is_off && with_rules.iter().all(|folder| *folder == project)
            || home.is_some_and(|home| path::contains(cwd, home))
    };
    let active = ActiveRules::around(queries, LINUX, cwd);
    is_kept && (is_unavailable || active.is_ok_and(is_ruled_out))
}

fn may_exist(queries: &Queries<'_>, path: &str) -> bool {
    !queries.resolve(path).is_ok_and(|found| found.kind == FileKind::Missing)
}

fn folders_from(folder: &str) -> impl Iterator<Item = &str> {
    successors(Some(folder), |folder| path::parent(folder))
}
