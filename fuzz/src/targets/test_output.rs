//! The readers of test runners' output: no text hides a failure.

use holdshort_evaluator::base::escape::without_colours;
use holdshort_evaluator::checks::results::Results;
use holdshort_evaluator::json;

/// Real runs, each with the number of its failures.
const FAILING: [(&str, usize); 9] = [
    (include_str!("../../../fixtures/test-output/cargo.txt"), 1),
    (include_str!("../../../fixtures/test-output/go.txt"), 3),
    (include_str!("../../../fixtures/test-output/jest.txt"), 2),
    (include_str!("../../../fixtures/test-output/nextest-fast.txt"), 1),
    (include_str!("../../../fixtures/test-output/node-spec.txt"), 2),
    (include_str!("../../../fixtures/test-output/pytest-x.txt"), 1),
    (include_str!("../../../fixtures/test-output/tap.txt"), 1),
    (include_str!("../../../fixtures/test-output/unittest.txt"), 2),
    (include_str!("../../../fixtures/test-output/vitest.txt"), 2),
];

pub fn check(bytes: &[u8]) -> bool {
    let text = without_colours(&String::from_utf8_lossy(bytes));
    let results = Results::read(&text, false);
    let counted = results.counts.map_or(0, |counts| counts.failed);
    assert!(results.failures().count() as u64 >= counted.min(1_000), "a failure has no name");

    let from_windows = Results::read(&text.replace('\n', "\r\n"), false);
    assert_eq!(json::compact(&from_windows), json::compact(&results));

    let (run, failures) = FAILING[bytes.len() % FAILING.len()];
    let both = Results::read(&format!("{text}\n{}", without_colours(run)), false);
    assert!(both.failures().count() >= failures, "it hides a failure in {run}");
    results.counts.is_some()
}
