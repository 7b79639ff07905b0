//! A bound on the work for one string.
//!
//! Parts, patterns and paths are each bounded, but their product is not. Counting steps gives the
//! same answer on every machine, where running out of fuel would give none.

use std::cell::Cell;

/// A step is about one byte compared.
const MAX_STEPS: usize = 50_000_000;

#[derive(Default)]
pub struct Work(Cell<usize>);

impl Work {
    /// Whether the steps may be taken. After one error, nothing that was found may allow.
    pub fn spend(&self, steps: usize) -> bool {
        self.0.set(self.0.get().saturating_add(steps));
        !self.is_spent()
    }

    pub fn spent(&self) -> usize {
        self.0.get()
    }

    pub fn is_spent(&self) -> bool {
        self.0.get() > MAX_STEPS
    }
}
