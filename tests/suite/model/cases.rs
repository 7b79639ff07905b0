//! Running a property on seeded cases.

use std::collections::BTreeMap;
use std::env;
use std::panic::{self, AssertUnwindSafe};

use fastrand::Rng;
pub use holdshort_fuzz::draw::Draw;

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
