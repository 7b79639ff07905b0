//! The two reports that the host writes itself, because the evaluator gave no answer.

use crate::report::Report;

pub fn before_launch() -> Report {
    report("deny", "preparation-unavailable", "not-started", "not-requested", true)
}

pub fn after_launch() -> Report {
    report("unknown", "execution-unavailable", "unknown", "unconfirmed", false)
}

fn report(decision: &str, reason: &str, state: &str, termination: &str, complete: bool) -> Report {
    let stdout = format!(
        "{{\"schemaVersion\":1,\"mode\":\"action-exec\",\"decision\":\"{decision}\",\
         \"reason\":\"{reason}\",\"execution\":{{\"state\":\"{state}\",\"exitCode\":null,\
         \"termination\":\"{termination}\",\"stdoutBytes\":0,\"stderrBytes\":0,\
         \"outputComplete\":{complete}}},\"control\":\"direct-child-only\",\
         \"descendantControl\":\"unsupported\"}}\n"
    );
    Report { stdout, stderr: String::new(), status: 2 }
}
