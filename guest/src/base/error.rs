//! Why a command does nothing, for the owner of the files, and the one place where that is rendered.
//! Action reports never hold an error of this type, since it names paths.

use std::fmt::{self, Display};

use serde::Serialize;

use super::escape::visible;
pub use crate::wit::errors::{ErrorKind, Problem};
use crate::wit::types::{Output, ReadFailure, Style};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// One or more problems, each with its kind, the path or key at fault, the cause and the fix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Vec<Problem>);

impl Error {
    /// Of the kind [`ErrorKind::Invalid`], unless [`Self::of_kind`] gives another.
    pub fn new(subject: impl Display, cause: impl Display, fix: impl Display) -> Self {
        let (cause, fix) = (cause.to_string(), fix.to_string());
        Self(vec![Problem { kind: ErrorKind::Invalid, subject: subject.to_string(), cause, fix }])
    }

    /// For a cause that is a sentence of its own.
    pub fn saying(cause: impl Display, fix: impl Display) -> Self {
        Self::new("", cause, fix)
    }

    pub fn unread(path: &str, failure: ReadFailure) -> Self {
        Self::new(path, failure.cause(), failure.fix())
    }

    pub fn protocol() -> Self {
        let error = Self::new("the host", "a reply does not answer its request", "follow the WIT");
        error.of_kind(ErrorKind::Protocol)
    }

    #[must_use]
    pub fn of_kind(mut self, kind: ErrorKind) -> Self {
        self.0.iter_mut().for_each(|problem| problem.kind = kind);
        self
    }

    pub fn kinds(&self) -> impl Iterator<Item = ErrorKind> {
        self.0.iter().map(|problem| problem.kind)
    }

    /// Adds to the last fix.
    #[must_use]
    pub fn and(mut self, advice: &str) -> Self {
        if let Some(Problem { fix, .. }) = self.0.last_mut() {
            let joint = if fix.ends_with('?') { "" } else { ";" };
            *fix = format!("{fix}{joint} {advice}");
        }
        self
    }

    /// The subjects and causes on one line, for a place where the fixes stand elsewhere.
    pub fn without_fixes(&self) -> String {
        visible(&Vec::from_iter(self.0.iter().map(Problem::message)).join(". ")).to_string()
    }

    pub fn in_style(self, style: Style) -> Output {
        match style {
            Style::Json => self.into(),
            Style::Text => self.in_text(),
        }
    }

    /// Lines of `error:` and `help:`.
    pub fn in_text(self) -> Output {
        let lines = self.0.iter().map(|problem| {
            format!("error: {}\n  help: {}\n", visible(&problem.message()), visible(&problem.fix))
        });
        Output { out: String::new(), err: lines.collect(), status: 2 }
    }
}

impl Problem {
    fn message(&self) -> String {
        match self.subject.as_str() {
            "" => self.cause.clone(),
            subject => format!("{subject}: {}", self.cause),
        }
    }
}

pub fn at_key(key: &str) -> String {
    if key.is_empty() { String::new() } else { format!(" (at {key})") }
}

impl FromIterator<Self> for Error {
    fn from_iter<I: IntoIterator<Item = Self>>(errors: I) -> Self {
        Self(errors.into_iter().flat_map(|error| error.0).collect())
    }
}

/// These two take an error across the boundary and back, with its kinds.
impl From<Error> for Vec<Problem> {
    fn from(error: Error) -> Self {
        error.0
    }
}

impl From<Vec<Problem>> for Error {
    fn from(problems: Vec<Problem>) -> Self {
        Self(problems)
    }
}

/// On one line, which is safe to show.
impl Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let each: Vec<_> = self
            .0
            .iter()
            .map(|problem| format!("{}; {}", problem.message(), problem.fix))
            .collect();
        formatter.write_str(&visible(&each.join(". ")))
    }
}

/// As a JSON diagnostic.
impl From<Error> for Output {
    fn from(error: Error) -> Self {
        #[derive(Serialize)]
        struct Diagnostic<'a> {
            format_version: u8,
            kind: &'a str,
            code: &'a str,
            message: &'a str,
        }
        let message = &error.to_string();
        let diagnostic =
            Diagnostic { format_version: 1, kind: "diagnostic", code: "invalid-input", message };
        let line = serde_json::to_string(&diagnostic).unwrap_or_default();
        Self { out: String::new(), err: line + "\n", status: 2 }
    }
}

impl Output {
    pub(crate) fn success(out: String) -> Self {
        Self { out, err: String::new(), status: 0 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_crosses_the_boundary_whole_whatever_its_words_hold() {
        let error = Error::new("a; b", "missing", "install it").of_kind(ErrorKind::MissingTool);
        assert_eq!(Error::from(Vec::from(error.clone())), error);
        assert_eq!(error.in_text().err, "error: a; b: missing\n  help: install it\n");
    }

    #[test]
    fn no_rendering_holds_a_control_character() {
        let error = Error::new("a\u{1b}[2J", "b\u{202e}", "c\u{9b}");
        for text in [error.to_string(), error.clone().in_text().err, Output::from(error).err] {
            assert!(!text.contains(['\u{1b}', '\u{202e}', '\u{9b}']), "{text:?}");
        }
    }
}
