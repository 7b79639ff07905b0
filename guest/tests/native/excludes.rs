//! Exclude patterns.

use holdshort_evaluator::checks::exclude::{Matcher, check, literal};

fn matches(pattern: &str, path: &str) -> bool {
    Matcher::new(&[pattern.to_owned()]).find(path, &mut 0).ok().unwrap().is_some()
}

#[test]
fn a_pattern_that_could_mislead_is_refused() {
    for (pattern, cause) in [
        ("!a", "negated pattern"),
        ("/a", "a pattern has an empty, `.` or `..` part"),
        ("a/", "a pattern has an empty, `.` or `..` part"),
        ("../a", "a pattern has an empty, `.` or `..` part"),
        ("a\\b", "backslash in a pattern"),
        ("a\\", "backslash in a pattern"),
        ("[a", "malformed pattern"),
        ("{a", "malformed pattern"),
    ] {
        assert_eq!(check(pattern).map_err(|(cause, _)| cause), Err(cause), "{pattern}");
    }
    assert_eq!([check("**/*.{a,b}"), check("\\!a")], [Ok(()); 2]);
}

#[test]
fn a_pattern_matches_the_whole_path() {
    for (pattern, matched, missed) in [
        ("target", "target", "a/target"),
        ("**/target", "target", "my-target"),
        ("**/target", "a/b/target", "target/a"),
        ("*.pyc", "a.pyc", "a/b.pyc"),
        ("a/**/b", "a/b", "ab"),
        ("a.{b,c}", "a.c", "a.d"),
        ("*", ".a", "."),
    ] {
        assert!(matches(pattern, matched) && !matches(pattern, missed), "{pattern}");
    }
}

#[test]
fn a_literal_matches_only_its_path() {
    assert_eq!(literal("!a/[b]{c}*?"), r"\!a/\[b\]\{c\}\*\?");
    assert_eq!(literal("a\\b\n"), "a?b?");
    assert!(matches(&literal("[a]*"), "[a]*") && !matches(&literal("[a]*"), "a"));
}

#[test]
fn the_first_pattern_on_the_outermost_folder_covers_a_path() {
    let patterns = ["a/b/c", "a/*", "a/b"].map(String::from);
    let covering = |path| Matcher::new(&patterns).covering(path, &mut 0).ok().unwrap();
    assert_eq!(
        [covering("a/b/c"), covering("a/b"), covering("a")],
        [Some("a/*"), Some("a/*"), None]
    );
}

#[test]
fn only_candidates_cost_work_and_the_work_is_bounded() {
    let patterns = ["a*{b,c}yz".to_owned()];
    let work_after =
        |path, mut work| Matcher::new(&patterns).find(path, &mut work).ok().map(|_| work);
    // Nine bytes, two branches and a path of four.
    assert_eq!(work_after("abyz", 1), Some(73));
    assert_eq!(["xbyz", "abxz", "abyx"].map(|path| work_after(path, 0)), [Some(0); 3]);
    assert_eq!(work_after("abyz", (1 << 34) - 72), Some(1 << 34));
    assert_eq!(work_after("abyz", (1 << 34) - 71), None);
}
