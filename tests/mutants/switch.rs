//! The switch that turns one mutant on. It is compiled only into a scratch copy of the evaluator.
//!
//! Its memory is a file that the runner shares. Natively it is mapped here. In WebAssembly the
//! copy's host maps it over the far end of the stack.
#![allow(unsafe_code)]

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicU64, Ordering::Relaxed};

const BYTES: usize = 0x8000;
const REACHED: u8 = 1;
const CHANGED: u8 = 2;

#[repr(C)]
struct Switch {
    steps: AtomicU64,
    /// It ends a mutant that loops much sooner than a timeout would.
    step_limit: AtomicU64,
    active: AtomicU32,
    marks: [AtomicU8; BYTES - 20],
}

#[cfg(target_arch = "wasm32")]
fn switch() -> &'static Switch {
    unsafe { &*(BYTES as *const Switch) }
}

#[cfg(not(target_arch = "wasm32"))]
fn switch() -> &'static Switch {
    use std::os::fd::AsRawFd;
    unsafe extern "C" {
        fn mmap(at: usize, bytes: usize, rights: i32, flags: i32, fd: i32, offset: i64) -> usize;
    }
    static ADDRESS: std::sync::LazyLock<usize> = std::sync::LazyLock::new(|| {
        let file = std::fs::File::options().read(true).write(true).open("/tmp/switch").unwrap();
        let (read_write, shared) = (3, 1);
        unsafe { mmap(0, BYTES, read_write, shared, file.as_raw_fd(), 0) }
    });
    unsafe { &*(*ADDRESS as *const Switch) }
}

#[inline(never)]
fn mark(id: u32, mark: u8) -> bool {
    let switch = switch();
    let steps = switch.steps.load(Relaxed) + 1;
    switch.steps.store(steps, Relaxed);
    let limit = switch.step_limit.load(Relaxed);
    if limit != 0 && steps > limit {
        std::process::abort();
    }
    if switch.marks[id as usize].load(Relaxed) < mark {
        switch.marks[id as usize].store(mark, Relaxed);
    }
    switch.active.load(Relaxed) == id
}

/// For a mutant that may change something here.
pub fn on(id: u32) -> bool {
    mark(id, REACHED)
}

/// For a mutant that does.
pub fn changes(id: u32) -> bool {
    mark(id, CHANGED)
}

pub fn flip(id: u32, original: bool) -> bool {
    original != changes(id)
}

#[inline(never)]
pub fn pick(id: u32, original: bool, mutant: bool) -> bool {
    if original != mutant && changes(id) { mutant } else { original }
}

/// Whether `&&` or `||`, which stops at `stop`, needs no right side. Its value is then `stopped`.
#[inline(never)]
pub fn stops(id: u32, stop: bool, left: bool) -> bool {
    (left == stop) != mark(id, if left == stop { REACHED } else { 0 })
}

pub fn stopped(id: u32, stop: bool) -> bool {
    stop != mark(id, 0)
}

/// Passes on a value. Unless the mutant would give the same, this test is a good one to try.
pub fn seen<T>(id: u32, value: T, is_same: fn(&T) -> bool) -> T {
    mark(id, if is_same(&value) { 0 } else { CHANGED });
    value
}
