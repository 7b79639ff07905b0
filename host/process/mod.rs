//! The one launcher.
//!
//! The caller's thread reads the child's output. A second thread owns the child from its start to
//! its reaping, so the bounds hold whatever the caller does with that output.

mod facts;
mod model;
mod supervisor;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod tally;

use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

pub use self::model::{Ending, Launch, Outcome, StartError, Step, Stream};
use self::supervisor::{GRACE, ReadEnd, Supervised, Supervisor};
use self::system::Pipes;
use self::tally::Tally;
use crate::cancel::Cancel;

/// How long a pipe that a descendant holds open may hide the child's end.
const TICK: Duration = Duration::from_millis(50);

/// What the caller chooses. All that the evaluator chooses is in the [`Launch`].
pub struct Options<'a> {
    /// The child is started even if this is already cancelled, so look at it first.
    pub cancel: &'a Cancel,
    /// Gets the output within the bound, both streams in the order that they were read.
    pub on_output: &'a mut dyn FnMut(&[u8]),
}

/// Starts the child, passes on its output as it comes, and ends it and its process group.
pub fn launch(launch: &Launch, mut options: Options<'_>) -> Outcome {
    let mut tally = Tally::new(launch.max_output_bytes);
    let started = Instant::now();
    let Supervised { ending, exit, group_ended, ended } =
        run(launch, started, &mut options, &mut tally).unwrap_or_else(Supervised::not_started);
    let ending = match ending {
        // A quick child can exit before its last byte is counted.
        Ending::Exited if tally.room() == 0 => Ending::OutputLimit,
        ending => ending,
    };
    let last_stream = tally.last_stream;
    let [out, err] = tally.finish();
    Outcome { ending, exit, group_ended, out, err, last_stream, started, ended }
}

fn run(
    launch: &Launch,
    started: Instant,
    options: &mut Options<'_>,
    tally: &mut Tally,
) -> Result<Supervised, StartError> {
    let (mut pipes, writers) = Pipes::new().map_err(|error| Step::Create.failed(error))?;
    let killed = &OnceLock::new();
    let supervised = thread::scope(|scope| {
        let (tell, read_end) = mpsc::channel();
        let supervisor = Supervisor { launch, started, cancel: options.cancel, read_end, killed };
        let supervisor = thread::Builder::new()
            .spawn_scoped(scope, || supervisor.run(writers))
            .map_err(|error| Step::Create.failed(error))?;
        drain(&mut pipes, killed, tally, options);
        let _ = tell.send(if tally.room() == 0 { ReadEnd::Overflow } else { ReadEnd::Drained });
        supervisor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    pipes.finished().for_each(|stream| tally.complete(stream));
    Ok(supervised)
}

/// Reads until both streams end, the output overflows, or the grace after the kill is over.
fn drain(
    pipes: &mut Pipes,
    killed: &OnceLock<Instant>,
    tally: &mut Tally,
    options: &mut Options<'_>,
) {
    while tally.room() > 0 && pipes.any_open() {
        let grace = killed.get().map(|killed| GRACE.saturating_sub(killed.elapsed()));
        if grace == Some(Duration::ZERO) {
            pipes.abandon_held();
        }
        if let Some((stream, bytes)) = pipes.read(grace.unwrap_or(TICK).min(TICK), tally.room()) {
            (options.on_output)(tally.count(stream, bytes));
        }
    }
}
