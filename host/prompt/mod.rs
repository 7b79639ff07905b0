//! Asking the person at the terminal. No wait here outlasts its deadline or a cancellation.

mod keyboard;

use std::io;
use std::time::{Duration, Instant};

use self::keyboard::Keys;
use crate::cancel::Cancel;
use crate::console;
use crate::engine::wit::actions::Interruption;
use crate::engine::wit::execution::{Answer, Prompt};
use crate::watch::Watch;

/// How long a cancellation may go unnoticed at a prompt.
const TICK: Duration = Duration::from_millis(20);

/// Writes after all that is queued, and says whether all of `text` got out in time.
fn show(text: &str, watch: &Watch<'_>) -> bool {
    let bytes = text.as_bytes().to_vec();
    console::flush(|| watch.interruption().is_some())
        && matches!(watch.run(move || console::write_all(io::stderr(), &bytes)), Ok(Ok(Ok(()))))
}

pub fn ask(prompt: &Prompt, cancel: &Cancel) -> Answer {
    let deadline = Instant::now() + Duration::from_millis(prompt.timeout_ms.into());
    let watch = Watch { deadline, cancel };
    let show = |text: &str| show(text, &watch);
    if !(show(&prompt.preview) && keyboard::discard().is_ok() && show(&prompt.question)) {
        return if cancel.is_cancelled() { Answer::Cancelled } else { Answer::Failed };
    }
    let answer = read_line(prompt.max_answer_bytes as usize, &watch);
    // What is left would go to the operator's shell.
    let _ = keyboard::discard();
    if !matches!(answer, Answer::Typed(_)) {
        console::note("\n");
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
