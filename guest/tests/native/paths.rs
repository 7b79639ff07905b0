//! The path rules of action documents and of check policies.

use holdshort_evaluator::actions::documents::request;
use holdshort_evaluator::base::platform::{is_absolute, may_open};
use holdshort_evaluator::checks::format::Format;
use holdshort_evaluator::checks::paths::{self, check, check_or_root, is_within, parent, selected};
use holdshort_evaluator::document::kind::Kind;
use holdshort_evaluator::wit::types::Platform;

use crate::actions::{self, document};

#[test]
fn each_platform_has_its_own_absolute_paths() {
    for (path, on_unix, on_windows) in [
        ("/", true, false),
        ("/a:b", true, false),
        ("C:\\a", false, true),
        ("z:/", false, true),
        ("", false, false),
        ("a/b", false, false),
        ("//a", false, false),
        ("/\\a", false, false),
        ("\\\\?\\C:\\a", false, false),
        ("C:a", false, false),
        ("1:\\a", false, false),
        ("C:\\a:b", false, false),
    ] {
        let found =
            [Platform::Linux, Platform::Macos, Platform::Windows].map(|it| is_absolute(it, path));
        assert_eq!(found, [on_unix, on_unix, on_windows], "{path}");
    }
}

#[test]
fn only_windows_refuses_network_paths_and_streams() {
    for path in ["a", "\\a", "C:a", "C:\\a"] {
        assert!(may_open(Platform::Windows, path), "{path}");
    }
    for path in ["\\\\host\\a", "//a", "\\/a", "ab:c", "C:\\a:b", "1:a"] {
        assert!(!may_open(Platform::Windows, path) && may_open(Platform::Linux, path), "{path}");
    }
}

#[test]
fn the_advice_fits_the_mistake() {
    for (platform, path, advice) in [
        (Platform::Linux, "~/a", "`~` and variables are not expanded"),
        (Platform::Linux, "//a", "a path may not start with two separators"),
        (Platform::Linux, "C:\\a", "this is a Windows path"),
        (Platform::Linux, "git", "write the full path"),
        (Platform::Windows, "/a", "start with a drive"),
    ] {
        let action = serde_json::json!({"executable": path, "cwd": path, "args": [], "env": {}});
        let read =
            Kind::Request.read(&document(&actions::request(action)), |it| request(it, platform));
        assert!(read.err().unwrap().first().help.starts_with(advice), "{path}");
    }
}

/// The cause of the refusal in each format, or nothing.
fn causes(path: &str) -> [String; 2] {
    [Format::One, Format::Two]
        .map(|format| check(format, path).err().map_or(String::new(), |it| it.cause.to_string()))
}

#[test]
fn both_formats_admit_plain_names() {
    for path in
        ["a", "Az09_.- a/b", ".gitignore", "a.git", ".envrc", "a.env", "..a", &"a".repeat(512)]
    {
        assert_eq!(causes(path), ["", ""], "{path}");
    }
}

#[test]
fn both_formats_refuse_escapes_and_secrets() {
    let private = "`.git`, `.env` and `.env.*` are never read";
    for (path, cause) in [
        ("/a", "absolute path"),
        ("", "empty part in a path"),
        ("a//b", "empty part in a path"),
        ("a/", "empty part in a path"),
        (".", "`.` in a path"),
        ("a/../b", "`..` in a path"),
        ("a\\b", "backslash in a path"),
        ("a\n", "control character in a name"),
        ("a\u{85}", "control character in a name"),
        ("a/.Git/b", private),
        (".ENV", private),
        (".Env.local", private),
        (".env.example.old", private),
    ] {
        assert_eq!(causes(path), [cause; 2], "{path}");
    }
}

#[test]
fn only_format_2_admits_other_names() {
    let (odd, edge) = ("a name may only hold", "a name starts with a space, or ends with");
    for (path, cause) in [
        ("[id].tsx", odd),
        ("\u{e9}", odd),
        (" a", edge),
        ("a ", edge),
        ("a./b", edge),
        (".env.example", "`.git`"),
        (".env.sample", "`.git`"),
        (".env.template", "`.git`"),
        (&"a".repeat(513), "more than 512 bytes in a path"),
        (&"a".repeat(4096), "more than 512 bytes in a path"),
    ] {
        let [one, two] = causes(path);
        assert!(one.starts_with(cause) && two.is_empty(), "{path}: {one}, {two}");
    }
    assert_eq!(causes(&"a".repeat(4097))[1], "more than 4096 bytes in a path");
}

#[test]
fn a_dot_is_the_target_or_a_prefix_that_is_dropped() {
    assert!(check_or_root(Format::One, ".").is_ok() && check_or_root(Format::One, "..").is_err());
    assert_eq!(selected(Format::One, "./a/b").ok(), Some("a/b"));
    assert_eq!(selected(Format::One, "./../b").ok(), None);
}

#[test]
fn a_folder_holds_whole_names_only() {
    assert!(is_within("a", "a") && is_within("a/b", "a") && is_within("a", "."));
    assert!(!is_within("ab", "a") && !is_within("a", "a/b"));
    assert_eq!([parent("a/b/c"), parent("a")], ["a/b", "."]);
}

#[test]
fn a_tracked_path_may_be_an_env_file_but_never_leaves_the_tree() {
    let is_admitted = |path| paths::check_tracked(Format::Two, path).is_ok();
    assert_eq!(["a/.env", "a/.git/b", "../a"].map(is_admitted), [true, false, false]);
}

#[test]
fn paths_are_joined_split_and_escaped_by_whole_names() {
    assert_eq!(["../b", "../../b"].map(|path| paths::joined("a", path)), [Some("b".into()), None]);
    let above = Vec::from_iter(paths::with_folders_above(b"ab/c"));
    assert_eq!(above, ["ab", "ab/c"].map(str::as_bytes));
    assert_eq!(paths::escaped(b"a\\b\n\xff"), r"a\x5cb\x0a\xff");
    let has_below = |folder| paths::any_below(&["a", "b/c", "d"], folder, |path| *path);
    assert_eq!(["a", "b", "c"].map(has_below), [false, true, false]);
}
