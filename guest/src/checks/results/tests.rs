//! The readers, on what the real runners printed.

use super::{Counts, Results, beyond};
use crate::base::escape::without_colours;

fn recorded(name: &str) -> String {
    let path = format!("{}/../fixtures/test-output/{name}.txt", env!("CARGO_MANIFEST_DIR"));
    without_colours(&std::fs::read_to_string(path).unwrap())
}

fn read(name: &str) -> Results {
    Results::read(&recorded(name), false)
}

#[track_caller]
fn expect(name: &str, [passed, failed, skipped]: [u64; 3], failures: &[&str], first: &str) {
    let results = read(name);
    assert_eq!(results.counts, Some(Counts { passed, failed, skipped }), "{name}");
    let mut named = Vec::from_iter(results.failures());
    named.sort_unstable();
    assert_eq!(named, failures, "{name}");
    let described = results.first_failure.unwrap_or_default();
    assert!(described.contains(first), "{name}: {described}");
}

#[test]
fn pytest_and_unittest() {
    let failures = [
        "tests/test_cart.py::TestPrice::test_parse[a - b]",
        "tests/test_cart.py::test_save",
        "tests/test_cart.py::test_total",
    ];
    for name in ["pytest", "pytest-q", "pytest-v", "pytest-xdist"] {
        expect(name, [2, 3, 2], &failures, "RuntimeError: no database");
    }
    expect("pytest-x", [0, 1, 0], &failures[2..], "adding up");
    expect("pytest-pass", [1, 0, 1], &[], "");
    expect("pytest-collection", [0, 1, 0], &["tests/test_broken.py"], "named 'nowhere'");
    assert_eq!(read("pytest-v").skipped[0], "tests/test_cart.py::test_tax");
    let failures =
        ["test_save (test_cart.Cart.test_save)", "test_total (test_cart.Cart.test_total)"];
    for name in ["unittest", "unittest-v"] {
        expect(name, [1, 2, 1], &failures, "RuntimeError: no database");
    }
}

#[test]
fn cargo_and_nextest() {
    expect("cargo", [2, 1, 1], &["shop tests::total"], "right: 2");
    let example = "src/lib.rs - one";
    expect("cargo-all", [3, 3, 1], &["cart saves", "shop tests::total", example], "adding up");
    expect("cargo-q", [3, 3, 1], &["saves", example, "tests::total"], "adding up");
    expect("cargo-pass", [1, 0, 1], &[], "");
    expect("nextest", [3, 2, 1], &["shop tests::total", "shop::cart saves"], "right: 2");
    expect("nextest-fast", [2, 1, 1], &["shop tests::total"], "right: 2");
    assert_eq!(read("cargo").skipped, ["shop tests::tax"]);
    let broken = read("cargo-compile");
    assert_eq!((broken.counts, broken.errors.len()), (None, 2));
    assert!(broken.first_failure.unwrap().ends_with("not found in this scope"));
}

#[test]
fn go() {
    let cart = ["TestParse", "TestParse/a_b", "TestTotal"];
    let cart = cart.map(|test| format!("example.com/shop/cart.{test}"));
    let cart = Vec::from_iter(cart.iter().map(String::as_str));
    expect("go", [0, 3, 0], &cart, "got 2, want 3");
    expect("go-v", [3, 3, 1], &cart, "got 2, want 3");
    assert_eq!(read("go-panic").errors, ["example.com/shop/price [panic]"]);
    assert_eq!(
        read("go-compile").errors,
        ["example.com/shop/price [build failed]", "price/price_test.go: undefined: missing"]
    );
}

#[test]
fn jest_and_vitest() {
    for name in ["jest", "jest-verbose"] {
        let failures = ["j/cart.test.js › cart › total", "j/cart.test.js › saves"];
        expect(name, [2, 2, 2], &failures, "Expected value to be equal to");
    }
    for name in ["vitest", "vitest-verbose"] {
        let failures = ["v/cart.test.mjs > cart > total", "v/cart.test.mjs > saves"];
        expect(name, [2, 2, 2], &failures, "AssertionError: 2 == 3");
    }
}

#[test]
fn node_and_tap() {
    for name in ["node-tap", "node-spec"] {
        expect(name, [2, 2, 2], &["cart > total", "saves"], "2 == 3");
        assert_eq!(read(name).skipped, ["cart > tax", "cart > ship"]);
    }
    expect("tap", [1, 1, 2], &["total"], "expected: '3'");
}

#[test]
fn a_file_that_does_not_load_is_a_failure_beside_the_old_ones() {
    for name in ["jest", "vitest", "node-tap", "node-spec"] {
        let [old, new] = [read(name), read(&format!("{name}-broken"))];
        let added = beyond(new.failures(), old.failures());
        assert!(added.len() == 1 && added[0].contains("broken.test"), "{name}: {added:?}");
    }
}

#[test]
fn several_runners_in_one_check_add_up() {
    let names =
        ["pytest", "cargo-all", "nextest", "go-v", "jest", "vitest", "node-tap", "unittest"];
    let whole = Results::read(&names.map(recorded).concat(), false);
    let mut counts = Counts::default();
    let mut failures = Vec::new();
    for results in names.map(read) {
        counts.add(results.counts.unwrap());
        failures.extend(results.failures().map(str::to_owned));
    }
    assert_eq!((whole.counts, whole.failures().count()), (Some(counts), failures.len()));
    assert!(beyond(whole.failures(), failures.iter().map(String::as_str)).is_empty());
}

#[test]
fn the_mixed_lines_of_a_workspace_s_packages_are_read_apart() {
    let (jest, vitest) = (recorded("jest"), recorded("vitest"));
    let pairs = jest.lines().chain(std::iter::repeat("")).zip(vitest.lines());
    let mixed = String::from_iter(
        pairs.map(|(one, other)| format!("apps/api test: {one}\nweb:test: {other}\n")),
    );
    let results = Results::read(&mixed, false);
    assert_eq!(results.counts.unwrap().failed, 4);
    assert_eq!(results.failed[3], "web: v/cart.test.mjs > saves");
}

#[test]
fn a_run_that_ends_early_or_hides_names_has_an_error() {
    for (name, last) in [("pytest-v", "=== ERRORS"), ("node-tap", "# Subtest: saves")] {
        let whole = recorded(name);
        let start = whole.split(last).next().unwrap();
        assert!(!Results::read(start, false).errors.is_empty(), "{name}");
    }
    assert_eq!(Results::read("FF\n2 failed in 0.01s\n", false).errors.len(), 2);
    let unknown = Results::read("ok then\nerror: no\n3 apples in 2 boxes\n", false);
    assert!(unknown.counts.is_none() && unknown.failures().count() == 0);
}

#[test]
fn a_name_that_fails_more_often_is_a_new_failure() {
    assert_eq!(beyond(["a", "b", "a"], ["a", "b", "c"]), ["a"]);
}

#[test]
fn a_runner_that_stopped_at_a_failure_says_so() {
    for name in ["cargo", "nextest-fast", "pytest-x", "pytest-collection"] {
        assert!(read(name).has_stopped_early, "{name}");
    }
    for name in ["cargo-all", "nextest", "pytest"] {
        assert!(!read(name).has_stopped_early, "{name}");
    }
}
