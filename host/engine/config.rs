//! The engine's settings. The build script and the host must agree on them.

use wasmtime::{Config, Result};

/// Address space for the evaluator's memory, which moves if it outgrows this. wasmtime's default
/// of 4 GiB fails under `ulimit -v`.
pub const RESERVATION: u64 = 64 << 20;

pub fn config(target: &str) -> Result<Config> {
    let mut config = Config::new();
    // Naming the target keeps the build machine's CPU features out of the code.
    config.target(target)?;
    config.consume_fuel(true);
    config.memory_reservation(RESERVATION).memory_reservation_for_growth(RESERVATION);
    config.memory_guard_size(0).guard_before_linear_memory(false);
    // Explicit checks instead of signal handlers, which belong to the embedding program.
    config.signals_based_traps(false);
    // The rest only saves time at start-up.
    config.memory_init_cow(false).generate_address_map(false).wasm_backtrace_max_frames(None);
    if !target.contains("windows") {
        config.native_unwind_info(false);
    }
    Ok(config)
}
