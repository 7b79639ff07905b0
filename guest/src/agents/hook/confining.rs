//! The hook's half of confining a command: whether it can, and telling the [`wrapper`] to.

use super::answer;
use super::event::{Event, EventKind};
use super::tool_decision::ToolDecision;
use crate::agents::adapters::Route;
use crate::agents::payload::EVENT_LIMITS;
use crate::agents::tool_call::Call;
use crate::agents::wrapper;
use crate::agents::wrapper::tickets::{self, Place, Ticket, TicketFile};
use crate::base::error::{Error, Result};
use crate::commands::judge::Sandboxing;
use crate::document::foreign::items;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::json;
use crate::project::store::State;
use crate::sandbox::{LINUX, availability};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::{HookAnswer, HookFacts, IssuedTicket};
use crate::wit::types::{Document, Output};

const AWAITED: &str = "Holdshort: a call with the same text may still start in the sandbox. Add a comment such as `# outside`, and send it again.";
const UNSAVED: &str = "Holdshort: the state folder cannot be written, so the sandbox cannot be used; see `holdshort doctor`\n";

/// `started` is the folder that the agent was started in.
pub fn route(
    queries: &Queries<'_>,
    facts: &HookFacts,
    event: &Event,
    call: &Call,
    started: &str,
) -> Route {
    match call {
        Call::Shell(shell) => {
            match event.caller.route(queries, facts.platform, started, &shell.text) {
                // A rule for every command would catch the wrapper too, and hide the user's exceptions.
                Route::Rewrite { wrapper }
                    if shell.permissions.as_ref().is_some_and(|own| own.object_to(&wrapper)) =>
                {
                    Route::Bare
                }
                route => route,
            }
        }
        _ => Route::Bare,
    }
}

pub fn sandboxing(queries: &Queries<'_>, route: &Route) -> Sandboxing {
    match route {
        Route::Own => Sandboxing::Ignored,
        Route::Prefix { confines: true } | Route::Rewrite { .. }
            if availability::can_start(queries, LINUX) == Ok(true) =>
        {
            Sandboxing::InForce
        }
        _ => Sandboxing::Absent,
    }
}

/// The answer to a tool call, with what sends its command to its place. `notes` are about the rules.
pub fn answer(
    queries: &Queries<'_>,
    facts: &HookFacts,
    (event, route): (&Event, &Route),
    decided: &ToolDecision,
    notes: &str,
) -> HookAnswer {
    let output = answer::tool(event, decided, notes);
    let mut answer = HookAnswer { output, ticket: None, lines: Vec::new(), entered: Vec::new() };
    let EventKind::Tool(Call::Shell(shell)) = &event.kind else { return answer };
    let is_refused =
        decided.decision == Decision::Deny || decided.decision == Decision::Ask && !event.can_ask;
    match (route, &decided.confined) {
        _ if is_refused => {}
        (Route::Rewrite { wrapper }, Some(confined)) => {
            let command =
                wrapper::rewrite(wrapper, &confined.project, &shell.text, confined.reads_only);
            answer.output = match event.caller.answer_rewritten(&facts.event, &command) {
                Some(out) => Output { out, ..answer.output },
                None => answer::blocked(&Error::saying(
                    "the command could not be confined",
                    "send it again",
                )),
            };
        }
        // The user's yes would come to nothing, since the two calls could not be told apart.
        (Route::Prefix { .. }, None) if shell.asks_to_leave && is_awaited(queries, &shell.text) => {
            answer.output.out = event.caller.answer_tool(Decision::Deny, AWAITED);
        }
        (Route::Prefix { .. }, confined) => {
            let is_allowed = decided.decision == Decision::Allow;
            let place = match confined {
                Some(confined) => Place::Sandbox {
                    project: confined.project.clone(),
                    reads_only: confined.reads_only,
                },
                None => {
                    let cwd = queries.resolve(event.cwd.as_deref().unwrap_or(&facts.directory));
                    Place::Outside {
                        cwd: cwd.map(|found| found.path.clone()).unwrap_or_default(),
                        is_allowed,
                    }
                }
            };
            let mut if_unsaved = if is_allowed && confined.is_some() {
                answer::nothing()
            } else {
                answer.output.clone()
            };
            if_unsaved.err += UNSAVED;
            let ticket = Ticket {
                command: tickets::name_of(&shell.text),
                session: event.session.clone(),
                place,
            };
            match State::find(queries, facts.platform).ok().flatten() {
                Some(state) => {
                    let line = TicketFile::own(queries, &state).issue(ticket);
                    answer.ticket = Some(IssuedTicket { line, if_unsaved });
                }
                None => answer.output = if_unsaved,
            }
        }
        _ => {}
    }
    answer
}

fn is_awaited(queries: &Queries<'_>, command: &str) -> bool {
    let state = State::find(queries, LINUX).ok().flatten();
    let issued = state.and_then(|state| TicketFile::own(queries, &state).read(queries, None));
    issued.is_some_and(|issued| issued.awaits(&tickets::name_of(command)))
}

/// As a turn begins, finds out whether the sandbox can start. At a stop, voids the session's tickets.
/// Neither is worth holding the agent for.
pub async fn at_turn(session: &Session, event: &Event, payload: &Document) -> Result<()> {
    let platform = session.platform();
    let is_stop = matches!(event.kind, EventKind::Stop { .. });
    let (effects, is_wanted) = session
        .observe(|queries| {
            let route = event.caller.route(queries, platform, &session.folder, "");
            let has_tickets = matches!(route, Route::Prefix { .. }) && is_stop && is_idle(payload);
            let state = State::find(queries, platform).ok().flatten().filter(|_| has_tickets);
            let effects = state.map(|state| TicketFile::own(queries, &state).start_afresh(&state));
            let is_wanted =
                matches!(route, Route::Prefix { confines: true } | Route::Rewrite { .. });
            Ok((effects.unwrap_or_default(), is_wanted))
        })
        .await?;
    for effect in effects {
        let _ = session.perform(effect).await;
    }
    if is_wanted && !is_stop {
        wrapper::probe_if_unknown(session).await?;
    }
    Ok(())
}

/// Whether a stop lists what goes on in the background, and that is only shells, which have started.
fn is_idle(payload: &Document) -> bool {
    let Ok(text) = json::decode(payload, EVENT_LIMITS) else { return false };
    let Ok(root) = json::parse(&text, EVENT_LIMITS) else { return false };
    let is_a_shell =
        |task: &json::Value<'_>| task.get("type").and_then(json::Value::as_str) == Some("shell");
    root.get("background_tasks").is_some_and(|tasks| items(Some(tasks)).iter().all(is_a_shell))
}
