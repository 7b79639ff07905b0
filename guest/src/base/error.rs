//! Why a command does nothing, for the owner of the files. Action reports never hold one.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::base::escape::visible;
use crate::json;
use crate::wit::types::{Output, ReadFailure, Style};

/// One or more causes, each with its path or key and its fix. As an [`Output`] it is a JSON
/// diagnostic, and [`Refusal::in_text`] is the form for a person.
pub struct Refusal(Vec<Item>);

struct Item {
    message: String,
    fix: String,
    /// No change to the project's files would mend it.
    is_for_the_user: bool,
}

impl Refusal {
    pub fn new(subject: impl Display, cause: impl Display, fix: impl Display) -> Self {
        Self::saying(format_args!("{subject}: {cause}"), fix)
    }

    /// For a message that is a sentence of its own.
    pub fn saying(message: impl Display, fix: impl Display) -> Self {
        let (message, fix) = (message.to_string(), fix.to_string());
        Self(vec![Item { message, fix, is_for_the_user: false }])
    }

    /// Marks one that an agent cannot mend, and so is not held for.
    #[must_use]
    pub fn for_the_user(mut self) -> Self {
        self.0.iter_mut().for_each(|item| item.is_for_the_user = true);
        self
    }

    pub fn is_for_the_user(&self) -> bool {
        self.0.iter().all(|item| item.is_for_the_user)
    }

    /// One that was displayed, to cross the boundary.
    pub fn worded(displayed: &str) -> Self {
        let (message, fix) = displayed.split_once("; ").unwrap_or((displayed, "try again"));
        Self::saying(message, fix)
    }

    pub fn unread(path: &str, failure: ReadFailure) -> Self {
        Self::new(path, failure.cause(), failure.fix())
    }

    /// Adds to the last fix.
    #[must_use]
    pub fn and(mut self, advice: &str) -> Self {
        if let Some(Item { fix, .. }) = self.0.last_mut() {
            let joint = if fix.ends_with('?') { "" } else { ";" };
            *fix = format!("{fix}{joint} {advice}");
        }
        self
    }

    /// Plain text, unless JSON was asked for.
    pub fn in_style(self, style: Style) -> Output {
        match style {
            Style::Json => self.into(),
            Style::Text => self.in_text(),
        }
    }

    /// Lines of `error:` and `help:`.
    pub fn in_text(self) -> Output {
        let lines = self.0.iter().map(|Item { message, fix, .. }| {
            format!("error: {}\n  help: {}\n", visible(message), visible(fix))
        });
        Output { out: String::new(), err: lines.collect(), status: 2 }
    }
}

pub fn at_key(key: &str) -> String {
    if key.is_empty() { String::new() } else { format!(" (at {key})") }
}

impl FromIterator<Self> for Refusal {
    fn from_iter<I: IntoIterator<Item = Self>>(refusals: I) -> Self {
        Self(refusals.into_iter().flat_map(|refusal| refusal.0).collect())
    }
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each = self.0.iter().map(|Item { message, fix, .. }| format!("{message}; {fix}"));
        formatter.write_str(&visible(&Vec::from_iter(each).join(". ")))
    }
}

impl From<Refusal> for Output {
    fn from(refusal: Refusal) -> Self {
        #[derive(Serialize)]
        struct Diagnostic<'a> {
            format_version: u8,
            kind: &'a str,
            code: &'a str,
            message: &'a str,
        }
        let message = &refusal.to_string();
        let diagnostic =
            Diagnostic { format_version: 1, kind: "diagnostic", code: "invalid-input", message };
        Self { out: String::new(), err: json::line(&diagnostic), status: 2 }
    }
}

impl Output {
    pub(crate) fn success(out: String) -> Self {
        Self { out, err: String::new(), status: 0 }
    }
}
