//! The rules of an MCP server: when it starts, what it offers, which calls it takes, how it ends.

use crate::actions::judge::{RejectedFile, bindable, judge};
use crate::actions::{catalog, guard};
use crate::document::kind::Kind;
use crate::wit::actions::{CatalogRoute, Interruption};
use crate::wit::execution::{
    Bounds, CallError, CallFacts, Closure, Selection, ServerFacts, Service, Setting, Tool,
};
use crate::wit::types::Output;

const SELECTED_TOOL: &str = "aegis_execute_selected";
const MAX_FRAME_BYTES: u32 = 16 << 10;
const TAIL_BYTES: u32 = 32 << 10;
const DESCRIPTION: &str = "Runs one exact command that the operator selected, if the operator's \
    policy permits it, and reports how it ended. Takes no arguments.";
const REVIEWED: &str = " Each call waits for the operator to confirm it at a terminal.";
const INVALID_PARAMS: i32 = -32_602;
const SERVER_ERROR: i32 = -32_000;

pub fn open_server(facts: &ServerFacts) -> Result<Service, Output> {
    let platform = facts.runtime.platform;
    let is_reviewed = facts.route == CatalogRoute::McpReview;
    guard(facts.runtime).ok_or_else(|| interrupted(Interruption::Guarded))?;
    if is_reviewed && !facts.terminal.is_available() {
        return Err(stop(
            "terminal-required: a review broker needs a terminal as stdin and stderr",
        ));
    }
    // Each tool's catalog id, and its name.
    let (names, bound): (Vec<_>, &[_]) = match &facts.selection {
        Selection::Interrupted(interruption) => return Err(interrupted(*interruption)),
        Selection::Action(files) => {
            (vec![(None, SELECTED_TOOL.to_owned())], std::slice::from_ref(files))
        }
        Selection::Catalog(selection) => {
            let entries = catalog::admit(platform, &selection.manifest).map_err(|rejection| {
                stop(&RejectedFile { kind: Kind::Catalog, rejection }.line(None))
            })?;
            (
                entries.into_iter().map(|entry| (Some(entry.id), entry.name)).collect(),
                &selection.entries,
            )
        }
    };
    if names.len() != bound.len() {
        return Err(stop("catalog: not every entry was read"));
    }
    let ids: Vec<_> = names.iter().filter_map(|(id, _)| id.as_deref()).collect();
    check_settings("--timeout", &facts.timeouts_ms, &ids)?;
    check_settings("--max-output", &facts.max_output_bytes, &ids)?;
    let description = format!("{DESCRIPTION}{}", if is_reviewed { REVIEWED } else { "" });
    let (mut tools, mut warnings) = (Vec::new(), String::new());
    for (index, ((id, name), files)) in names.into_iter().zip(bound).enumerate() {
        let entry = id.is_some().then_some(index);
        bindable(files).map_err(|rejected| stop(&rejected.line(entry)))?;
        warnings.extend(judge(platform, files).err().map(|rejected| rejected.line(entry)));
        let bounds = Bounds {
            timeout_ms: value_for(id.as_deref(), &facts.timeouts_ms),
            max_output_bytes: value_for(id.as_deref(), &facts.max_output_bytes),
        };
        tools.push(Tool { name, description: description.clone(), bounds });
    }
    Ok(Service { tools, warnings, max_frame_bytes: MAX_FRAME_BYTES, tail_bytes: TAIL_BYTES })
}

/// A misspelt id would silently leave its entry on the default.
fn check_settings(option: &str, settings: &[Setting], ids: &[&str]) -> Result<(), Output> {
    for (index, setting) in settings.iter().enumerate() {
        if setting.id.as_deref().is_some_and(|id| !ids.contains(&id)) {
            return Err(stop(&format!("{option}: unknown id; the catalog has {}", ids.join(", "))));
        }
        if settings.iter().take(index).any(|earlier| earlier.id == setting.id) {
            return Err(stop(&format!("{option}: given twice for the same action")));
        }
    }
    Ok(())
}

fn value_for(id: Option<&str>, settings: &[Setting]) -> Option<u64> {
    let find = |id| settings.iter().find(|setting| setting.id.as_deref() == id);
    find(id).or_else(|| find(None)).map(|setting| setting.value)
}

pub fn admit_call(facts: CallFacts) -> Result<(), CallError> {
    let (code, message) = if !facts.known_tool {
        (INVALID_PARAMS, "unknown tool")
    } else if facts.has_arguments {
        (INVALID_PARAMS, "this tool takes no arguments")
    } else if facts.busy {
        (SERVER_ERROR, "busy: an earlier call is still running; call again when it has ended")
    } else if facts.max_calls.is_some_and(|most| facts.calls >= most) {
        (SERVER_ERROR, "the operator's limit on calls is reached")
    } else {
        return Ok(());
    };
    Err(CallError { code, message: message.to_owned() })
}

pub fn close(why: Closure) -> Output {
    stop(match why {
        Closure::Disconnected => return Output::success(String::new()),
        Closure::Cancelled => "stopped by a signal",
        Closure::LifetimeOver => "stopped: --max-lifetime is over",
        Closure::TransportFailed => "stopped: the connection failed or could not be set up",
        Closure::EndpointExists => {
            "endpoint: already exists; remove it if its broker is gone, or name another file"
        }
        Closure::EndpointUnwritable => {
            "endpoint: could not be created; name a new file in a folder that you can write to"
        }
        Closure::AttemptsSpent => "stopped: too many connections came without the token",
        Closure::BrokerUnreachable => {
            "endpoint: no broker listens there; a broker serves one connection, so start it again"
        }
        Closure::BrokerLeft => "the broker ended the connection, or refused the token",
    })
}

pub(super) fn interrupted(interruption: Interruption) -> Output {
    match interruption {
        Interruption::Guarded => {
            stop("runtime-unsupported: the process is traced or set-id, or the platform is unknown")
        }
        Interruption::TimedOut => stop("preparation-unavailable: reading took too long"),
        Interruption::Cancelled => close(Closure::Cancelled),
    }
}

/// Stdout belongs to the protocol, so it stays empty.
pub(super) fn stop(line: &str) -> Output {
    Output { out: String::new(), err: format!("{}\n", line.trim_end()), status: 2 }
}
