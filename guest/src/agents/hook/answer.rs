//! What a hook answers, and with which exit status. The caller's adapter gives it its form.

use super::event::{Event, EventKind, Stop};
use super::tool_decision::ToolDecision;
use crate::agents::adapters::Caller;
use crate::base::error::Error;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::Output;

/// The one status that blocks in every agent, given words on stderr and none on stdout.
const BLOCKS: u8 = 2;
/// One of these starts every block of a stop. Some agents send it back as a prompt, which begins no turn.
pub const NOT_DONE: &str = "Holdshort: the work is not done until the checks pass.";
pub const BEFORE_YOU_STOP: &str = "Holdshort: read this before you stop.";
const UNASKED: &str = " It would run outside the sandbox with no prompt, so ask the user to run it, to \
    allow it with `holdshort allow`, or to give it an \"ask\" rule in the agent's own permissions.";

pub fn nothing() -> Output {
    Output::success(String::new())
}

pub fn blocked(error: &Error) -> Output {
    Output { out: String::new(), err: format!("Holdshort: {error}\n"), status: BLOCKS }
}

/// For an event that was read, and cannot be answered.
pub fn failed(event: &Event, error: &Error) -> Output {
    let EventKind::Tool(_) = event.kind else {
        let crashed = crashed(event);
        return Output { err: crashed.err + &blocked(error).err, ..crashed };
    };
    blocked(error)
}

/// For a turn. A failure blocks, but never the user's prompt, nor a stop that has been blocked before.
pub fn crashed(event: &Event) -> Output {
    match event.kind {
        EventKind::TurnBegins { .. } => nothing(),
        EventKind::Stop(Stop { is_repeated: true, .. }) => tell_the_user(
            event.caller,
            "Holdshort could not run the checks; try `holdshort verify`",
        ),
        EventKind::Stop(_) if !event.caller.status_blocks_a_stop() => {
            let cause = "The checks could not be run. `holdshort verify` says why.";
            sent_back(event.caller, &format!("{NOT_DONE}\n\n{cause}"))
        }
        _ => Output { out: String::new(), err: format!("{NOT_DONE}\n"), status: BLOCKS },
    }
}

/// `notes` are about the rules files.
pub fn tool(
    event: &Event,
    ToolDecision { decision, reason, runs_unasked, .. }: &ToolDecision,
    notes: &str,
) -> Output {
    let (decision, advice) = match decision {
        Decision::Ask if !event.can_ask => {
            (Decision::Deny, " This needs the user's yes, so ask the user to run it or to do it.")
        }
        Decision::Defer if *runs_unasked => (Decision::Deny, UNASKED),
        _ => (*decision, ""),
    };
    let stop = if reason.ends_with(['.', '!', '?']) { "" } else { "." };
    let why = format!("Holdshort: {reason}{stop}{advice}\n{notes}");
    let out = match decision {
        Decision::Defer => String::new(),
        _ => event.caller.answer_tool(decision, why.trim_end()),
    };
    Output { out, err: notes.to_owned(), status: 0 }
}

/// The agent goes on, and the model reads `message`.
pub fn sent_back(caller: Caller, message: &str) -> Output {
    Output::success(caller.block_stop(message))
}

/// The model is told nothing.
pub fn tell_the_user(caller: Caller, message: &str) -> Output {
    match caller.tell_the_user(message) {
        Some(out) => Output::success(out),
        None => Output { err: format!("{message}\n"), ..nothing() },
    }
}
