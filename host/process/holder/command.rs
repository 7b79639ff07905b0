//! A visitor's part while its command runs.

use std::io::{self, Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::sync::{Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::fs::Mode;
use rustix::process::{getrlimit, umask};

use super::calls::{self, Forwarding};
use super::init::{LIMITS, STEPS, Start};
use super::streams::{Input, Output, Streams, Terminal};
use super::supervisor::Call;
use super::{Namespaces, SUPERVISOR, Visit, connect, wire};
use crate::cancel::Cancel;
use crate::engine::wit::process::Launch;
use crate::engine::wit::sandbox::Entry;
use crate::process::model::{Ending, Exit, Outcome, StartError, Step};
use crate::process::supervisor::{CLEAN_UP_TIME, Supervised};
use crate::process::tally::Tally;
use crate::process::{TICK, Tail};

/// The lock is let go once the program has started. Gives the end of its output too.
pub fn run(
    visit: Visit,
    holder: Namespaces,
    view: OwnedFd,
    Entry { launch, own_streams, tail_bytes, .. }: Entry,
    cancel: &Cancel,
) -> io::Result<(Outcome, Vec<u8>)> {
    let Namespaces { channel, shared, .. } = holder;
    let Streams { theirs, input, outputs, terminal } =
        if own_streams { Streams::own(&shared) } else { Streams::captured() }?;
    let (started, timeout) = (Instant::now(), Duration::from_millis(launch.timeout_ms));
    let seen = Mutex::new((Tally::new(launch.max_output_bytes), Tail::new(tail_bytes)));
    let lock = || seen.lock().unwrap_or_else(PoisonError::into_inner);
    let no_input = matches!(input, Input::Nothing);
    if let Some(failure) = start(&channel, launch, &view, theirs, no_input, terminal.as_ref())? {
        return Ok((Outcome::not_started(failure), Vec::new()));
    }
    let forwarding = own_streams.then(|| Forwarding::to(&channel));
    let folder = visit.folder.clone();
    drop(visit);

    let (ended, end) = io::pipe()?;
    let count = |stream, bytes: &[u8]| {
        let (tally, tail) = &mut *lock();
        let within = bytes.get(..tally.room()).unwrap_or(bytes);
        tail.push(tally.count(stream, within));
    };
    let interruption = || {
        terminal.iter().for_each(Terminal::follow_size);
        match () {
            () if cancel.is_cancelled() => Some(Ending::Cancelled),
            () if started.elapsed() >= timeout => Some(Ending::TimedOut),
            () => (lock().0.room() == 0).then_some(Ending::OutputLimit),
        }
    };
    let (ending, status, held) = thread::scope(|scope| {
        // Dropped on every way out, so that the threads end.
        let (end, ended, count) = (end, &ended, &count);
        let pass_on = |output: Output| {
            thread::Builder::new().spawn_scoped(scope, move || output.pass_on(ended, count))
        };
        let passers = outputs.into_iter().map(pass_on).collect::<io::Result<Vec<_>>>()?;
        if let Some(terminal) = &terminal {
            thread::Builder::new().spawn_scoped(scope, || terminal.pass_keys(ended))?;
        }
        if let Input::File(file) = input {
            thread::Builder::new().spawn_scoped(scope, move || file.pass_on(ended))?;
        }
        let (ending, status) = wait(&channel, interruption);
        drop((end, forwarding));
        let held = passers.into_iter().filter_map(|passer| passer.join().ok().flatten());
        io::Result::Ok((ending, status, Vec::from_iter(held)))
    })?;
    for Output { source, destination, .. } in &held {
        let ends = Vec::from_iter(
            [source.as_fd()].into_iter().chain(destination.as_ref().map(AsFd::as_fd)),
        );
        // With no supervisor, nothing is left to write.
        let _ = connect(&folder, SUPERVISOR)
            .and_then(|supervisor| wire::send(&supervisor, &Call::Drain, &ends));
    }
    let exit = status.map(|status| Exit { code: status.code(), signal: status.signal() });
    exit.and_then(|exit| exit.signal)
        .filter(|_| own_streams)
        .into_iter()
        .for_each(calls::note_ending_signal);
    let (tally, tail) = seen.into_inner().unwrap_or_else(PoisonError::into_inner);
    let supervised = Supervised { ending, exit, group_ended: false, ended: Instant::now() };
    Ok((Outcome::of(supervised, !held.is_empty(), tally, started), tail.into_bytes()))
}

/// Returns once the program runs, or with why it does not.
fn start(
    channel: &UnixStream,
    Launch { executable, args, cwd, env, .. }: Launch,
    view: &OwnedFd,
    [input, out, err]: [OwnedFd; 3],
    no_input: bool,
    terminal: Option<&Terminal>,
) -> io::Result<Option<StartError>> {
    let mask = umask(Mode::RWXG | Mode::RWXO);
    umask(mask);
    let limits = LIMITS.map(getrlimit).map(|limit| (limit.current, limit.maximum)).into();
    let terminal = terminal.map(|terminal| terminal.index);
    let start =
        Start { executable, args, cwd, env, umask: mask.bits(), limits, no_input, terminal };
    let (mut failures, tell) = io::pipe()?;
    wire::send(
        channel,
        &start,
        &[view.as_fd(), input.as_fd(), out.as_fd(), err.as_fd(), tell.as_fd()],
    )?;
    drop(tell);
    let mut failure = Vec::new();
    if failures.read_to_end(&mut failure)? == 0 {
        return Ok(None);
    }
    let (step, number): (usize, i32) = serde_json::from_slice(&failure)?;
    Ok(Some(STEPS.get(step).unwrap_or(&Step::Detach).failed(io::Error::from_raw_os_error(number))))
}

/// There is no status if the sandbox itself has ended.
fn wait(
    mut channel: &UnixStream,
    interruption: impl Fn() -> Option<Ending>,
) -> (Ending, Option<ExitStatus>) {
    let answers = move |within: Duration| {
        let within = within.try_into().unwrap_or_default();
        poll(&mut [PollFd::new(channel, PollFlags::IN)], Some(&within)) == Ok(1)
    };
    let mut ending = Ending::Exited;
    while !answers(TICK) {
        let Some(interruption) = interruption() else { continue };
        ending = interruption;
        let _ = channel.write_all(&[libc::SIGTERM as u8]);
        if !answers(CLEAN_UP_TIME) {
            let _ = channel.write_all(&[libc::SIGKILL as u8]);
        }
        break;
    }
    (ending, wire::receive(channel).ok().map(|(status, _)| ExitStatus::from_raw(status)))
}
