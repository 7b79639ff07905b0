//! The one launcher.
//!
//! The caller's thread reads the child's output. A second thread owns the child from its start to
//! its reaping, so the bounds hold whatever the caller does with that output.

pub mod confine;
mod facts;
#[cfg(target_os = "linux")]
pub mod holder;
mod model;
mod supervisor;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod tail;
mod tally;

use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

pub use self::model::{Ending, Launch, Outcome, StartError, Step, Stream};
use self::supervisor::{GRACE, ReadEnd, Supervised, Supervisor};
use self::system::Pipes;
pub use self::tail::Tail;
use self::tally::Tally;
use crate::cancel::Cancel;
use crate::console;

/// How long a pipe that a descendant holds open may hide the child's end.
const TICK: Duration = Duration::from_millis(50);

/// What the caller chooses. All that the evaluator chooses is in the [`Launch`].
pub struct Options<'a> {
    /// The child is started even if this is already cancelled, so look at it first.
    pub cancel: &'a Cancel,
    /// Relay the output to stderr.
    pub show_output: bool,
    /// Gets the output within the bound, both streams in the order that they were read. It must not
    /// wait for anyone, or the child would wait too.
    pub on_output: &'a mut dyn FnMut(Stream, &[u8]),
}

impl Options<'_> {
    fn pass_on(&mut self, stream: Stream, bytes: &[u8]) {
        if self.show_output {
            console::send(bytes);
        }
        (self.on_output)(stream, bytes);
    }
}

/// Starts the child, passes on its output as it comes, and ends it and its process group.
pub fn launch(launch: &Launch, mut options: Options<'_>) -> Outcome {
    let mut tally = Tally::new(launch.max_output_bytes);
    let started = Instant::now();
    let (supervised, outlived) = run(launch, started, &mut options, &mut tally)
        .unwrap_or_else(|error| (Supervised::not_started(error), false));
    Outcome::of(supervised, outlived, tally, started)
}

impl Outcome {
    fn not_started(error: StartError) -> Self {
        Self::of(Supervised::not_started(error), false, Tally::new(0), Instant::now())
    }

    fn of(supervised: Supervised, outlived: bool, tally: Tally, started: Instant) -> Self {
        let Supervised { ending, exit, group_ended, ended } = supervised;
        let ending = match ending {
            // A quick child can exit before its last byte is counted.
            Ending::Exited if tally.room() == 0 => Ending::OutputLimit,
            ending => ending,
        };
        let last_stream = tally.last_stream;
        let [out, err] = tally.finish();
        Self { ending, exit, group_ended, outlived, out, err, last_stream, started, ended }
    }
}

/// Also says whether a process outlived the child.
fn run(
    launch: &Launch,
    started: Instant,
    options: &mut Options<'_>,
    tally: &mut Tally,
) -> Result<(Supervised, bool), StartError> {
    let (mut pipes, writers) = Pipes::new().map_err(|error| Step::Create.failed(error))?;
    let killed = &OnceLock::new();
    let supervised = thread::scope(|scope| {
        let (tell, read_end) = mpsc::channel();
        let supervisor = Supervisor { launch, started, cancel: options.cancel, read_end, killed };
        let supervisor = thread::Builder::new()
            .spawn_scoped(scope, || supervisor.run(writers))
            .map_err(|error| Step::Create.failed(error))?;
        while tally.room() > 0 && pipes.any_open() {
            if let Some((stream, bytes)) = read(&mut pipes, killed, tally.room()) {
                options.pass_on(stream, tally.count(stream, bytes));
            }
        }
        let _ = tell.send(if tally.room() == 0 { ReadEnd::Overflow } else { ReadEnd::Drained });
        supervisor.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    })?;
    pipes.finished().for_each(|stream| tally.complete(stream));
    // After an overflow, only the pipes' ends can show that nothing holds them.
    while pipes.any_open() {
        read(&mut pipes, killed, usize::MAX);
    }
    Ok((supervised, pipes.finished().count() < 2))
}

/// One read. Once the grace after the kill is over, a pipe that is still held is given up.
fn read<'a>(
    pipes: &'a mut Pipes,
    killed: &OnceLock<Instant>,
    most: usize,
) -> Option<(Stream, &'a [u8])> {
    let grace = killed.get().map(|killed| GRACE.saturating_sub(killed.elapsed()));
    if grace == Some(Duration::ZERO) {
        pipes.abandon_held();
    }
    pipes.read(grace.unwrap_or(TICK).min(TICK), most)
}
