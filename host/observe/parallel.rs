//! Spreading jobs over all cores.

use std::num::NonZero;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

/// Small, so that many cores still fit under `ulimit -v`.
const STACK_BYTES: usize = 256 << 10;

static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, NonZero::get));

/// Runs every job. Each thread has a state of its own, and this thread works too, so a thread that
/// cannot start only costs time.
pub fn for_each<Job, State>(
    jobs: impl ExactSizeIterator<Item = Job> + Send,
    state: impl Fn() -> State + Sync,
    run: impl Fn(&mut State, Job) + Sync,
) {
    let threads = if jobs.len() > 1 { jobs.len().min(*CORES) } else { 1 };
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || {
        let mut state = state();
        while let Some(job) = next() {
            run(&mut state, job);
        }
    };
    thread::scope(|scope| {
        for _ in 1..threads {
            let _ = thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, work);
        }
        work();
    });
}
