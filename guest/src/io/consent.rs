//! Asking the user for a yes.

use super::session::Session;
use crate::base::error::{Error, Result};
use crate::wit::execution::{Answer, Prompt};

const ANSWER_MS: u32 = 3_600_000;
const MAX_ANSWER_BYTES: u32 = 128;

pub async fn ask(session: &Session, command: &str, shown: &str, question: &str) -> Result<bool> {
    if !session.context.terminal.is_available() {
        let fix = "run it in a terminal, or pass --yes once you have read what it would do";
        return Err(Error::new(command, "there is no terminal to ask at", fix));
    }
    let answer = answer(session, shown, &format!("{question} [y/N] ")).await;
    Ok(matches!(answer.as_str(), "y" | "yes"))
}

/// What the user types, in lower case. Empty if nothing was.
pub async fn answer(session: &Session, shown: &str, question: &str) -> String {
    let answer = session
        .ask(Prompt {
            preview: shown.to_owned(),
            question: question.to_owned(),
            max_answer_bytes: MAX_ANSWER_BYTES,
            timeout_ms: ANSWER_MS,
        })
        .await;
    let Answer::Typed(line) = answer else { return String::new() };
    String::from_utf8_lossy(line.trim_ascii()).to_lowercase()
}
