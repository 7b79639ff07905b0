//! The process supervisor.
//!
//! The caller's thread reads the child's output. A second thread owns the child from its start to
//! its reaping, so the bounds hold even while the caller is stuck writing that output somewhere.

mod keeper;
#[cfg_attr(unix, path = "unix/mod.rs")]
#[cfg_attr(windows, path = "windows/mod.rs")]
mod system;
mod tally;

use std::io;
use std::sync::{OnceLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use self::keeper::{GRACE, Keeper, News};
use self::system::Pipes;
pub use self::tally::Stream;
use self::tally::Tally;
use crate::cancel::Cancel;
use crate::engine::wit::process::{Ending, Launch, Outcome};

/// How long a pipe that a descendant holds open may hide the child's end.
const TICK: Duration = Duration::from_millis(50);

/// Starts the child, hands its output to `output` as it comes, and ends it and its process group.
///
/// `output` gets exactly the bytes that the outcome counts. The child is started even if `cancel`
/// is already cancelled, so look at that first.
pub fn supervise(
    launch: Launch,
    cancel: &Cancel,
    output: &mut dyn FnMut(Stream, &[u8]),
) -> Outcome {
    let mut tally = Tally::new(launch.max_output_bytes);
    let fate = run(&launch, cancel, &mut tally, output).unwrap_or(keeper::NOT_STARTED);
    // A quick child can exit before its last byte is counted.
    let overflowed = fate.ending == Ending::Exited && tally.room() == 0;
    let [out, err] = tally.finish();
    Outcome {
        ending: if overflowed { Ending::OutputLimit } else { fate.ending },
        exit_code: fate.exit_code,
        signal: fate.signal,
        reaped: fate.reaped,
        group_ended: fate.group_ended,
        out,
        err,
    }
}

/// An error means that nothing was started.
fn run(
    launch: &Launch,
    cancel: &Cancel,
    tally: &mut Tally,
    output: &mut dyn FnMut(Stream, &[u8]),
) -> io::Result<keeper::Fate> {
    let (mut pipes, writers) = Pipes::new()?;
    let ended = &OnceLock::new();
    let fate = thread::scope(|scope| {
        let (tell, news) = mpsc::channel();
        let keeper = Keeper { launch, cancel, news, ended };
        let keeper = thread::Builder::new().spawn_scoped(scope, || keeper.keep(writers))?;
        drain(&mut pipes, ended, tally, output);
        let _ = tell.send(if tally.room() == 0 { News::Overflow } else { News::Drained });
        keeper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    });
    if fate.is_ok() {
        pipes.finished().for_each(|stream| tally.complete(stream));
    }
    fate
}

/// Reads until both streams end, the output overflows, or the grace after the child's end is over.
fn drain(
    pipes: &mut Pipes,
    ended: &OnceLock<Instant>,
    tally: &mut Tally,
    output: &mut dyn FnMut(Stream, &[u8]),
) {
    while tally.room() > 0 && pipes.any_open() {
        let grace = ended.get().map(|ended| GRACE.saturating_sub(ended.elapsed()));
        if grace == Some(Duration::ZERO) {
            pipes.abandon_held();
        }
        if let Some((stream, bytes)) = pipes.read(grace.unwrap_or(TICK).min(TICK), tally.room()) {
            tally.count(stream, bytes);
            output(stream, bytes);
        }
    }
}
