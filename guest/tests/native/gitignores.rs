//! Whether a `.gitignore`'s `!` line can keep what another line ignores.

use holdshort_evaluator::checks::approval::init::overlap::overlap;

#[test]
fn a_wildcard_stands_for_one_byte() {
    assert!(overlap("**/??", "**/\u{e9}"));
    assert!(!overlap("**/?", "**/\u{e9}"));
}

#[test]
fn a_slash_in_a_class_does_not_end_a_part() {
    assert!(overlap("**/a", "[a/b]"));
    assert!(!overlap("**/a", "[b"));
}
