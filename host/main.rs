//! The `holdshort` command.

fn main() -> std::process::ExitCode {
    share_one_heap();
    holdshort::main()
}

/// glibc reserves 64 MiB for each thread that allocates. That slows a check's start, and on many
/// cores it would use up a `ulimit -v`.
fn share_one_heap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "the allocator's settings have no safe interface")]
    // SAFETY: this only sets a number, and no other thread exists yet.
    unsafe {
        libc::mallopt(libc::M_ARENA_MAX, 1);
    }
}
