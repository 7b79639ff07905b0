//! The diagnostic of the `checks` commands and of `replay`.

use std::fmt::{self, Display};

use serde::Serialize;

use crate::escape::visible;
use crate::json;
use crate::wit::types::{Output, ReadFailure};

/// A message that names the path or key, the cause and the fix.
pub struct Refusal(String);

impl Refusal {
    pub fn new(subject: impl Display, cause: impl Display, fix: impl Display) -> Self {
        Self(format!("{subject}: {cause}; {fix}"))
    }

    pub fn unread(path: &str, failure: ReadFailure) -> Self {
        Self::new(path, failure.cause(), failure.fix())
    }

    /// The first fault of the document at `path`.
    pub fn rejected(path: &str, rejection: &json::Rejection) -> Self {
        let fault = rejection.first();
        let key = if fault.key.is_empty() { String::new() } else { format!(" (at {})", fault.key) };
        Self::new(path, format_args!("{fault}{key}"), &fault.help)
    }

    #[must_use]
    pub fn and(self, advice: &str) -> Self {
        let joint = if self.0.ends_with('?') { "" } else { ";" };
        Self(format!("{}{joint} {advice}", self.0))
    }
}

impl Display for Refusal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&visible(&self.0))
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
