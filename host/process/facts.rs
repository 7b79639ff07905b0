//! Launches and outcomes as they cross the boundary.

use std::time::Duration;

use super::model::{Ending, Launch, Outcome, StreamSummary};
use crate::engine::wit::process as wit;

impl From<wit::Launch> for Launch {
    fn from(launch: wit::Launch) -> Self {
        let wit::Launch { executable, args, cwd, env, timeout_ms, max_output_bytes } = launch;
        let timeout = Duration::from_millis(timeout_ms);
        Self { executable, args, cwd, env, timeout, max_output_bytes }
    }
}

impl Outcome {
    pub fn fact(&self) -> wit::Outcome {
        wit::Outcome {
            ending: match self.ending {
                Ending::NotStarted(_) => wit::Ending::SpawnFailed,
                Ending::Exited => wit::Ending::Exited,
                Ending::TimedOut => wit::Ending::TimedOut,
                Ending::OutputLimit => wit::Ending::OutputLimit,
                Ending::Cancelled => wit::Ending::Cancelled,
            },
            exit_code: self.exit.and_then(|exit| exit.code),
            signal: self.exit.and_then(|exit| exit.signal),
            reaped: self.exit.is_some(),
            group_ended: self.group_ended,
            out: stream(&self.out),
            err: stream(&self.err),
        }
    }
}

fn stream(StreamSummary { bytes, digest, complete }: &StreamSummary) -> wit::ObservedStream {
    wit::ObservedStream { bytes: *bytes, digest: digest.clone(), complete: *complete }
}
