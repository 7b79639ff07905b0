//! Talking to the operator. No wait here outlasts its deadline or a cancellation.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use super::keyboard::{self, Keys};
use crate::cancel::Cancel;
use crate::engine::wit::actions::Interruption;
use crate::engine::wit::execution::{Answer, Prompt};
use crate::watch::Watch;

const NOTE_TIME: Duration = Duration::from_secs(2);
/// How long a cancellation may go unnoticed at a prompt.
const TICK: Duration = Duration::from_millis(20);

/// Writes to stderr. Nothing means that the watch ended first.
pub fn write(bytes: &[u8], watch: &Watch<'_>) -> Option<io::Result<()>> {
    let copy = bytes.to_vec();
    match watch.run(move || io::stderr().write_all(&copy)) {
        Ok(written) => written.ok(),
        // With no thread to be had, the risk of waiting is better than silence.
        Err(_) => Some(io::stderr().write_all(bytes)),
    }
}

/// Writes something that nothing depends on.
pub fn note(text: &str) {
    if !text.is_empty() {
        let watch = Watch { deadline: Instant::now() + NOTE_TIME, cancel: &Cancel::new() };
        write(text.as_bytes(), &watch);
    }
}

pub fn ask(prompt: &Prompt, cancel: &Cancel) -> Answer {
    let deadline = Instant::now() + Duration::from_millis(prompt.timeout_ms.into());
    let watch = Watch { deadline, cancel };
    let show = |text: &str| matches!(write(text.as_bytes(), &watch), Some(Ok(())));
    if !(show(&prompt.preview) && keyboard::discard().is_ok() && show(&prompt.question)) {
        return if cancel.is_cancelled() { Answer::Cancelled } else { Answer::Failed };
    }
    let answer = read_line(prompt.max_answer_bytes as usize, &watch);
    // What is left would go to the operator's shell.
    let _ = keyboard::discard();
    if !matches!(answer, Answer::Typed(_)) {
        note("\n");
    }
    answer
}

fn read_line(max_bytes: usize, watch: &Watch<'_>) -> Answer {
    let mut line = Vec::new();
    loop {
        let keys = keyboard::read(TICK);
        match (watch.interruption(), keys) {
            (Some(Interruption::Cancelled), _) => return Answer::Cancelled,
            (Some(_), _) | (None, Keys::Ended) => return Answer::Silence,
            (None, Keys::Typed(bytes)) => line.extend(bytes),
        }
        if line.len() > max_bytes || line.contains(&b'\n') || line.contains(&b'\r') {
            return Answer::Typed(line);
        }
    }
}
