//! What a command prints.

use serde::Serialize;

use crate::engine::wit::types::Output;
use crate::watch::NoThread;

/// Exactly what the command prints, and its exit status.
#[derive(Clone, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Report {
    /// The result, which is empty after some refusals.
    pub stdout: String,
    /// The cause of a refusal, or a note.
    pub stderr: String,
    /// The exit status. An action check exits 0 for a `deny` too.
    pub status: u8,
}

impl Report {
    pub(crate) fn new(output: Output) -> Self {
        Self { stdout: output.out, stderr: output.err, status: output.status }
    }

    pub(crate) fn success(stdout: String) -> Self {
        Self { stdout, stderr: String::new(), status: 0 }
    }

    /// A refusal of the host's own, in the shape of the evaluator's.
    pub(crate) fn diagnostic(code: &str, message: &str) -> Self {
        #[derive(Serialize)]
        struct Diagnostic<'a> {
            format_version: u8,
            kind: &'a str,
            code: &'a str,
            message: &'a str,
        }
        let diagnostic = Diagnostic { format_version: 1, kind: "diagnostic", code, message };
        let stderr = serde_json::to_string(&diagnostic).unwrap_or_default() + "\n";
        Self { stdout: String::new(), stderr, status: 2 }
    }

    /// The report, or the diagnostic that says the evaluator gave none.
    pub(crate) fn or_unavailable(answer: anyhow::Result<Self>) -> Self {
        answer.unwrap_or_else(|error| Self::diagnostic("evaluator-unavailable", &no_answer(&error)))
    }

    /// A report that says only that the evaluator gave no answer, with the cause for stderr.
    pub(crate) fn because(self, error: &anyhow::Error) -> Self {
        Self { stderr: no_answer(error) + "\n", ..self }
    }
}

fn no_answer(error: &anyhow::Error) -> String {
    let limit = if error.is::<NoThread>() {
        "limits on processes (`ulimit -u`) and memory"
    } else {
        "memory limit"
    };
    format!("the evaluator gave no answer: {}; check the {limit}", error.root_cause())
}
