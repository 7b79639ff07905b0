//! What the operator is shown, and which answer is a yes.

use std::collections::BTreeMap;

use serde::Serialize;

use super::report::{NotStarted, Reason};
use crate::base::escape;
use crate::io::process::Launch;
use crate::json::{self, Keyword};
use crate::wit::actions::Decision;
use crate::wit::execution::{Answer, Prompt, Review};

const MAX_PREVIEW_BYTES: usize = 16 << 10;
const MAX_ANSWER_BYTES: u32 = 128;
const ANSWER_MS: u32 = 60_000;
const GRANT_MS: u64 = 5_000;

/// The only form in which an action is ever written out by a route.
#[derive(Serialize)]
struct Shown<'a> {
    executable: &'a str,
    cwd: &'a str,
    args: &'a [String],
    env: BTreeMap<&'a str, &'a str>,
}

pub fn prompt(launch: &Launch, decision: Decision, challenge: u32) -> Result<Prompt, NotStarted> {
    let Launch { executable, cwd, args, env, timeout_ms, max_output_bytes } = launch;
    let env = env.iter().map(|(name, value)| (name.as_str(), value.as_str())).collect();
    let action = escape::in_json(json::pretty(&Shown { executable, cwd, args, env }), |_| true);
    if action.trim_end().len() > MAX_PREVIEW_BYTES {
        return Err(Reason::ConfirmationUnavailable.because(format!(
            "request: its preview is more than {MAX_PREVIEW_BYTES} bytes, too long to review\n"
        )));
    }
    Ok(Prompt {
        preview: format!(
            "\nThe policy says {} for this action:\n{action}It runs with your rights, and is \
             killed after {} s or {max_output_bytes} bytes of output.\n",
            decision.word(),
            *timeout_ms as f64 / 1000.0,
        ),
        question: format!(
            "To run it once, type {} within {} s: ",
            yes(challenge),
            ANSWER_MS / 1000
        ),
        max_answer_bytes: MAX_ANSWER_BYTES,
        timeout_ms: ANSWER_MS,
    })
}

/// Whether the review holds a yes that is still fresh.
pub fn accept(review: &Review, challenge: u32) -> Result<(), Reason> {
    let ending = match &review.answer {
        Answer::Typed(line) => line.strip_prefix(yes(challenge).as_bytes()),
        Answer::Silence => None,
        Answer::Cancelled => return Err(Reason::ActionCancelled),
        Answer::Failed => return Err(Reason::ConfirmationUnavailable),
    };
    match ending {
        Some(b"\n" | b"\r\n" | b"\r") if review.age_ms < GRANT_MS => Ok(()),
        Some(b"\n" | b"\r\n" | b"\r") => Err(Reason::ApprovalUnavailable),
        _ => Err(Reason::ConfirmationDenied),
    }
}

fn yes(challenge: u32) -> String {
    format!("RUN {challenge:08x}")
}
