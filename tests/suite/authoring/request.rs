//! `request`.

use std::ffi::OsStr;
use std::fs::{self, Permissions};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;

use crate::support::{Ran, Scratch};

/// `tool` is a folder in `a`, not executable in `b`, and a link in `bin`.
fn machine() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("a/tool/file", "").write("b/tool", "").write("bin/other", "");
    scratch.write("real/deep/tool", "#!/bin/sh\n: > launched\n");
    fs::set_permissions(scratch.path("real/deep/tool"), Permissions::from_mode(0o755)).unwrap();
    symlink("../real/deep/tool", scratch.path("bin/tool")).unwrap();
    symlink("real/deep", scratch.path("link")).unwrap();
    scratch
}

fn request(scratch: &Scratch, arguments: &[&str]) -> Ran {
    let mut command = scratch.command(&[&["request"], arguments].concat());
    command.env_clear().env("PATH", "missing::a:b:./bin").env("MINE", "a=b");
    command.output().unwrap().into()
}

#[test]
fn the_program_is_found_and_its_link_is_kept() {
    let scratch = machine();
    let words = ["--help", "", "a \"b\" $HOME", "\u{202e}\n"];
    let ran =
        request(&scratch, &[&["--env", "MINE", "--env", "A=", "--", "tool"], &words[..]].concat());
    let action = json!({
        "executable": scratch.path("bin/tool"), "cwd": scratch.root(), "args": words,
        "env": {"A": "", "MINE": "a=b"}
    });
    assert_eq!(ran.json(), crate::support::request(&action));
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    assert!(!ran.stdout.contains('\u{202e}') && !scratch.path("launched").exists());
}

#[test]
fn paths_are_tidied_and_count_from_the_actions_directory() {
    let scratch = machine();
    for (cwd, program, expected_cwd, executable) in [
        ("./link/", "./tool", "link", "link/tool"),
        ("link/..", "deep/tool", "real", "real/deep/tool"),
        ("a", "../bin/tool", "a", "bin/tool"),
    ] {
        let action = &request(&scratch, &["--cwd", cwd, "--", program]).json()["action"];
        assert_eq!(action["cwd"], json!(scratch.path(expected_cwd)));
        assert_eq!(action["executable"], json!(scratch.path(executable)));
    }
}

#[test]
fn what_could_not_start_is_a_warning() {
    let ran = request(&machine(), &["--cwd", "b/tool", "--", "../tool"]);
    assert_eq!(ran.status, 0);
    assert!(ran.stderr.contains("is not an executable file"), "{ran:?}");
    assert!(ran.stderr.contains("is not a directory"), "{ran:?}");
}

#[test]
fn a_refusal_prints_no_request() {
    let scratch = machine();
    let (long, many) = ("x".repeat(70_000), [&["--", "tool"][..], &["x"; 129]].concat());
    for (arguments, words) in [
        (&["--", "absent\x1b"][..], "\"absent\\u{1b}\" was not found on PATH"),
        (&["--", "tool status"], "separate words"),
        (&["--env", "UNSET", "--", "tool"], "\"UNSET\" is not set"),
        (&["--env", "lower=1", "--", "tool"], "invalid variable name (at action.env.lower)"),
        (&["--env", "A=1", "--env", "A=2", "--", "tool"], "duplicate key (at A)"),
        (&["--", "tool", &long], "more than 65536 bytes"),
        (&many, "0 to 128 items"),
    ] {
        let ran = request(&scratch, arguments);
        assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
        assert!(ran.stderr.contains(words), "{ran:?}");
    }
    let mut command = scratch.command(&["request", "--", "bin/tool"]);
    let ran = Ran::from(command.arg(OsStr::from_bytes(b"\xff")).output().unwrap());
    assert!(ran.status == 2 && ran.stderr.contains("not UTF-8"), "{ran:?}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_path_entry_that_is_not_utf8_is_named_when_it_matters() {
    let scratch = machine();
    symlink("bin", scratch.root().join(OsStr::from_bytes(b"caf\xe9"))).unwrap();
    for (path, arguments, refused) in [
        (&b"caf\xe9:bin"[..], &["request", "tool"][..], true),
        (b"bin:caf\xe9", &["request", "--env", "PATH", "tool"], true),
        (b"bin:caf\xe9", &["request", "tool"], false),
    ] {
        let output = scratch.command(arguments).env("PATH", OsStr::from_bytes(path)).output();
        let ran = Ran::from(output.unwrap());
        let named = ran.stderr.contains(r#"the PATH entry "caf\xE9" is not UTF-8"#);
        assert_eq!((ran.status != 0, named), (refused, refused), "{ran:?}");
    }
}
