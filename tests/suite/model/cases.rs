//! Running a property on seeded cases.

use std::collections::BTreeMap;
use std::env;
use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;

const CASES: u64 = 5_000;
/// Fewer cases than this may miss an outcome by chance.
const FEWEST: u64 = 25;

pub fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

/// Runs `share` thousandths of all cases. A case returns its outcome, and each of `outcomes` must
/// occur, so that a generator cannot drift into testing only the error paths.
pub fn check(
    property: &str,
    share: u64,
    outcomes: &[&str],
    mut case: impl FnMut(&mut Rng) -> &'static str,
) {
    let seed = setting("HOLDSHORT_MODEL_SEED", 1);
    let count = (setting("HOLDSHORT_MODEL_CASES", CASES) * share / 1000).max(FEWEST);
    let mut seeds = Rng::with_seed(property.bytes().fold(seed, |sum, byte| {
        sum.wrapping_mul(31).wrapping_add(byte.into()) // Each property gets its own cases.
    }));
    let mut seen = BTreeMap::<_, u64>::new();
    for number in 0..count {
        let mut rng = seeds.fork();
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| case(&mut rng)))
            .unwrap_or_else(|_| panic!("{property}: case {number} of seed {seed} failed"));
        *seen.entry(outcome).or_default() += 1;
    }
    println!("{property}: {count} cases, {seen:?}");
    for outcome in outcomes {
        assert!(seen.contains_key(outcome), "{property}: no case ended in {outcome}");
    }
}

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
