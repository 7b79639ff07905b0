//! Bad arguments, and help.

use super::rig::{MARK, runs, scripted};

const ROUTES: [(&str, &str, &[&str]); 7] = [
    ("exec", "--action-exec-json", &["p.json", "r.json"]),
    ("confirm", "--action-exec-confirm", &["p.json", "r.json"]),
    ("mcp-stdio", "--action-mcp-stdio", &["p.json", "r.json"]),
    ("mcp-catalog-stdio", "--action-mcp-catalog-stdio", &["c.json"]),
    ("mcp-review", "--action-mcp-review", &["p.json", "r.json", "e.json"]),
    ("mcp-catalog-review", "--action-mcp-catalog-review", &["c.json", "e.json"]),
    ("mcp-connect", "--action-mcp-connect", &["e.json"]),
];

#[test]
fn bad_arguments_are_refused_in_each_routes_form_and_never_echoed() {
    let scratch = scripted(MARK, "allow");
    for (name, flag, paths) in ROUTES {
        let expected = match name {
            "exec" | "confirm" => (1, "{\"error\":\"expected-action-exec-arguments\"}\n"),
            _ => (2, ""),
        };
        let rest = &paths[1..];
        for words in [
            rest.to_vec(),
            [paths, &["CANARY"]].concat(),
            [paths, &["--help"]].concat(),
            [paths, &["--CANARY"]].concat(),
            [&["--CANARY"], rest].concat(),
            [&[""], rest].concat(),
            [paths, &["--timeout", "CANARY"]].concat(),
            [paths, &["--show-output=CANARY"]].concat(),
        ] {
            for command in [name, flag] {
                let ran = scratch.run(&[&[command], &words[..]].concat());
                assert_eq!((ran.status, ran.stdout.as_str()), expected, "{command} {words:?}");
                assert!(ran.stderr.ends_with(&format!("see `holdshort {name} --help`\n")));
                assert!(!ran.stderr.contains("CANARY"), "{}", ran.stderr);
            }
        }
    }
    assert_eq!(runs(&scratch), 0);
}

#[test]
fn a_bad_value_is_refused_with_its_cause() {
    let scratch = scripted(MARK, "allow");
    for (option, value, cause) in [
        ("--timeout", "90", "a unit"),
        ("--timeout", "1.5s", "a whole number"),
        ("--timeout", "test=1s", "a whole number"),
        ("--timeout", "0s", "more than zero"),
        ("--timeout", "9999999999999999h", "too large"),
        ("--max-output", "1k", "plain digits"),
        ("--max-output", "99999999999999999999", "too large"),
        ("--max-calls", "0", "more than zero"),
        ("--max-lifetime", "8", "a unit"),
    ] {
        let ran = scratch.run(&["mcp-stdio", "p.json", "r.json", option, value]);
        assert_eq!(ran.status, 2);
        assert!(ran.stderr.starts_with(option) && ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn the_largest_values_work() {
    let (most, longest) = (u64::MAX.to_string(), format!("{}ms", u64::MAX));
    let scratch = scripted("echo hello", "allow");
    let bounds =
        ["p.json", "r.json", "--show-output", "--timeout", &longest, "--max-output", &most];
    let ran = scratch.run(&[&["exec"], &bounds[..]].concat());
    assert_eq!((ran.status, ran.stderr.as_str()), (0, "hello\n"));
    let ran = scratch.run(&[&["mcp-stdio", "--max-lifetime", &longest], &bounds[..]].concat());
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
}

#[test]
fn each_route_has_help_with_an_example() {
    let scratch = scripted(MARK, "allow");
    for (name, flag, _) in ROUTES {
        let ran = scratch.run(&[flag, "--help"]);
        assert_eq!(ran.status, 0);
        assert!(ran.stdout.contains(&format!("Example:\n  holdshort {name} ")), "{}", ran.stdout);
    }
}
