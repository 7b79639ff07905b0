//! The costliest inputs, measured against the budgets. `--nocapture` prints bench/README.md's figures.

mod actions;
mod commands;
mod gate;
mod trees;

use std::cell::Cell;

use super::wit::types::{Platform, Runtime};
use super::{Budget, Engine};

const RUNTIME: Runtime =
    Runtime { platform: Platform::Linux, permission_runtime: false, child_logging: false };

thread_local!(static MEMORY_BYTES: Cell<usize> = const { Cell::new(0) });

struct Meter;

impl wasmtime::ResourceLimiter for Meter {
    fn memory_growing(&mut self, _: usize, to: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        MEMORY_BYTES.set(to);
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

/// Makes one call on a new instance, and asserts that it needs at most half of `budget`.
fn measured<T>(
    name: &str,
    budget: Budget,
    call: impl FnOnce(&mut Engine) -> anyhow::Result<T>,
) -> T {
    let mut engine = Engine::new(budget).unwrap();
    MEMORY_BYTES.set(0);
    engine.store.limiter(|_| Box::leak(Box::new(Meter)));
    let answer = call(&mut engine).unwrap();
    let (fuel, memory) = (budget.fuel - engine.store.get_fuel().unwrap(), MEMORY_BYTES.get());
    println!("{name}: {} million fuel, {} MiB", fuel / 1_000_000, memory.div_ceil(1 << 20));
    assert!(fuel <= budget.fuel / 2 && memory <= budget.memory_bytes / 2, "{name}");
    answer
}
