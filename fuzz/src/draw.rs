//! Seeded choices.

use fastrand::Rng;

/// Draws that are the same on every word size.
pub trait Draw {
    fn below(&mut self, bound: usize) -> usize;

    fn one_in(&mut self, odds: usize) -> bool {
        self.below(odds) == 0
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn mix<T>(&mut self, items: &mut [T]) {
        (1..items.len()).for_each(|index| items.swap(index, self.below(index + 1)));
    }
}

impl Draw for Rng {
    fn below(&mut self, bound: usize) -> usize {
        self.u32(..bound as u32) as usize
    }
}
