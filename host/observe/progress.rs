//! One line on stderr that shows how far a long snapshot is.

use std::io::{self, IsTerminal};
use std::sync::Mutex;
use std::time::{Duration, Instant};

const QUIET_START: Duration = Duration::from_millis(300);
const REDRAW: Duration = Duration::from_millis(100);
const CLEAR_LINE: &str = "\r\x1b[K";

pub struct Progress(Option<Mutex<Line>>);

struct Line {
    due: Instant,
    drawn: bool,
}

impl Progress {
    pub const HIDDEN: Self = Self(None);

    /// Shown if stderr is a terminal.
    pub fn on_terminal() -> Self {
        let line = Line { due: Instant::now() + QUIET_START, drawn: false };
        Self(io::stderr().is_terminal().then(|| Mutex::new(line)))
    }

    /// Draws the line, if that is due.
    pub fn show(&self, text: impl FnOnce() -> String) {
        let Some(Ok(mut line)) = self.0.as_ref().map(Mutex::try_lock) else { return };
        let now = Instant::now();
        if now >= line.due {
            *line = Line { due: now + REDRAW, drawn: true };
            draw(&text());
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.0.as_mut().is_some_and(|line| line.get_mut().is_ok_and(|line| line.drawn)) {
            draw("");
        }
    }
}

fn draw(text: &str) {
    crate::console::send(format!("{CLEAR_LINE}{text}").as_bytes());
}
