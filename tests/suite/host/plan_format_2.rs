//! Format 2's names, excludes, links and executable bit.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use super::sample::{CHECKS, PLAN, digest, planned, project, set};

fn input<'a>(plan: &'a Value, path: &str) -> &'a Value {
    plan["inputs"].as_array().unwrap().iter().find(|it| it["path"] == path).expect(path)
}

#[test]
fn names_are_taken_byte_for_byte() {
    let scratch = project(2);
    let names = ["+page.svelte", "$param.tsx", "a@b.snap", "*", "\"", " a.", "日本", "\u{202e}a"];
    for name in names {
        scratch.write(&format!("src/{name}"), name);
    }
    let plan = planned(&scratch);
    for name in names {
        assert_eq!(input(&plan, &format!("src/{name}"))["digest"], digest(name));
    }
    assert!(!scratch.run(PLAN).stdout.contains('\u{202e}'));
}

#[test]
fn other_names_are_refused_and_shown_escaped() {
    project(2).write("src/a\x1b[2J", "").run(PLAN).assert_refused(r"src/a\u{1b}[2J: control");
    project(2).write("src/a\\b", "").run(PLAN).assert_refused("backslash");
    #[cfg(target_os = "linux")]
    {
        use std::os::unix::ffi::OsStrExt;
        let scratch = project(2);
        fs::write(scratch.path("src").join(std::ffi::OsStr::from_bytes(b"caf\xe9")), "").unwrap();
        scratch.run(PLAN).assert_refused(r"src/caf\xe9: the name is not UTF-8");
    }
}

#[test]
fn what_is_excluded_is_listed_but_neither_entered_nor_digested() {
    let scratch = project(2);
    set(&scratch, CHECKS, "/exclude", json!(["**/node_modules", "**/*.pyc", "src/.env", "sub"]));
    scratch.write("src/.gitignore", "a.txt");
    let before = planned(&scratch);
    assert_eq!(input(&before, "src/a.txt")["kind"], "file");
    assert_eq!(input(&before, "src/sub")["kind"], "directory");
    for name in ["src/sub/node_modules/.git/a", "src/a.pyc", "src/.env"] {
        scratch.write(name, "");
    }
    let after = planned(&scratch);
    assert_eq!(after["excluded"], json!(["src/.env", "src/a.pyc", "src/sub/node_modules"]));
    assert_eq!(after["review_digest"], before["review_digest"]);
}

#[test]
fn a_pattern_that_cannot_be_meant_is_refused() {
    let scratch = project(2);
    set(&scratch, CHECKS, "/inputs", json!(["src/sub"]));
    for (pattern, cause) in [
        ("src", "a declared input is excluded"),
        ("**/sub", "a declared input is excluded"),
        ("!keep", "negated"),
        ("target/", "empty"),
        ("./target", "empty"),
        ("a\\b", "backslash"),
        ("[a", "malformed"),
    ] {
        set(&scratch, CHECKS, "/exclude", json!([pattern]));
        scratch.run(PLAN).assert_refused(cause);
    }
}

#[test]
fn a_link_is_its_targets_text_and_is_never_followed() {
    let scratch = project(2);
    scratch.write("outside/.env", "");
    let links = [("src/out", "../outside"), ("src/loop", "loop"), ("src/gone", "/missing")];
    for (path, target) in links {
        symlink(target, scratch.path(path)).unwrap();
    }
    let plan = planned(&scratch);
    for (path, target) in links {
        let expected = json!({"path": path, "kind": "symlink", "digest": digest(target)});
        assert_eq!(*input(&plan, path), expected);
    }
    assert!(plan["not_checked"].to_string().contains("what symbolic links point to"));
    symlink("sub", scratch.path("src/alias")).unwrap();
    set(&scratch, CHECKS, "/inputs", json!(["src/alias/b.txt"]));
    scratch.run(PLAN).assert_refused("symbolic link");
}

#[test]
fn the_executable_bit_counts_and_no_other_does() {
    for format in [1, 2] {
        let scratch = project(format);
        let [plain, shared, executable] = [0o644, 0o664, 0o755].map(|mode| {
            fs::set_permissions(scratch.path("src/a.txt"), Permissions::from_mode(mode)).unwrap();
            planned(&scratch)["source_digest"].take()
        });
        assert_eq!(plain, shared);
        assert_eq!(plain == executable, format == 1);
    }
}

#[test]
fn a_fifo_is_refused_without_blocking() {
    let scratch = project(2);
    let made = std::process::Command::new("mkfifo").arg(scratch.path("src/pipe")).status();
    assert!(made.unwrap().success());
    scratch.run(PLAN).assert_refused("src/pipe: a FIFO");
}
