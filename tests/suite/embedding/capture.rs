//! What a capture holds, and that it replays to what the live command printed.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch, action, check_policy, policy, request};

const ROUTE: [&str; 4] = ["route-check", "direct", "p.json", "r.json"];
const CATALOG: [&str; 3] = ["catalog-check", "mcp-stdio", "c.json"];
const PLAN: [&str; 2] = ["checks", "plan"];

fn actions() -> Scratch {
    let scratch = Scratch::new();
    let action = action(scratch.path("tool"), scratch.root(), &["é\u{202e}"]);
    let entry = json!({
        "id": "a", "policyPath": scratch.path("p.json"), "requestPath": scratch.path("r.json"),
    });
    scratch
        .write_json("p.json", &policy(&action, "ask"))
        .write_json("r.json", &request(&action))
        .write_json("c.json", &json!({"schemaVersion": 1, "actions": [entry]}));
    scratch
}

fn project(policy: &Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("src/a.js", "CONTENT").write_json(".agentic/checks.json", policy);
    scratch
}

#[track_caller]
fn capture(scratch: &Scratch, command: &[&str]) -> Ran {
    let captured = scratch.run(&[&["capture"], command].concat());
    assert_eq!((captured.status, captured.stderr.as_str()), (0, ""));
    captured
}

/// Replays in a folder that has none of the files. `words` shows which outcome was compared.
#[track_caller]
fn assert_replays(scratch: &Scratch, command: &[&str], words: &str) {
    let live = scratch.run(command);
    assert!(live.stdout.contains(words) || live.stderr.contains(words), "{words}: {live:?}");
    let text = capture(scratch, command).stdout;
    let elsewhere = Scratch::new();
    assert_eq!(elsewhere.write("saved", &text).run(&["replay", "saved"]), live);
    let report = holdshort::replay(text.as_bytes());
    assert_eq!(
        Ran { status: report.status.into(), stdout: report.stdout, stderr: report.stderr },
        live
    );
}

#[test]
fn action_checks_replay_whatever_the_policy_holds() {
    let scratch = actions();
    let valid = fs::read_to_string(scratch.path("p.json")).unwrap();
    let utf16 = format!("\u{feff}{valid}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, words) in [
        (valid.clone().into_bytes(), "policy-ask"),
        (format!("\u{feff}{valid}").into_bytes(), "policy-ask"),
        (utf16, "policy-ask"),
        (b"{}".to_vec(), "policy-invalid"),
        (b"[1,\r\n]".to_vec(), "trailing comma"),
        (b"[\"\xff\"]".to_vec(), "not valid UTF-8"),
        (vec![1; 65_536], "invisible character"),
        (vec![b' '; 65_537], "more than 65536 bytes"),
    ] {
        scratch.write("p.json", content);
        assert_replays(&scratch, &ROUTE, words);
        assert_replays(&scratch, &CATALOG, words);
    }
    fs::remove_file(scratch.path("p.json")).unwrap();
    assert_replays(&scratch, &ROUTE, "not found");
    assert_replays(&scratch, &CATALOG, "not found");
}

#[test]
fn a_route_capture_holds_exactly_the_facts() {
    let scratch = actions();
    scratch.write("p.json", b"\xff");
    let mut saved = capture(&scratch, &["route-check", "terminal", "p.json", "gone"]).json();
    saved["evaluator"]["digest"].take();
    let expected = json!({
        "format_version": 1,
        "kind": "capture",
        "evaluator": {"version": env!("CARGO_PKG_VERSION"), "digest": null},
        "command": "route-check",
        "facts": {
            "route": "terminal",
            "runtime": {
                "platform": std::env::consts::OS, "permission_runtime": false, "child_logging": false,
            },
            "terminal": {"stdin": false, "stderr": false},
            "observation": {"policy": {"base64": "/w=="}, "request": {"failure": "not-found"}},
        },
    });
    assert_eq!(saved, expected);
}

#[cfg(unix)]
#[test]
fn the_terminal_is_a_captured_fact() {
    let (scratch, terminal) = (actions(), crate::execution::pty::Pty::new());
    let on_terminal = |arguments: &[&str]| -> Ran {
        let mut command = scratch.command(arguments);
        command.stdin(terminal.stream()).stderr(terminal.stream()).output().unwrap().into()
    };
    let live = on_terminal(&["route-check", "terminal", "p.json", "r.json"]);
    assert_eq!(live.json()["terminal"], "available");
    let saved = on_terminal(&["capture", "route-check", "terminal", "p.json", "r.json"]);
    assert_eq!(scratch.write("saved", saved.stdout).run(&["replay", "saved"]), live);
}

#[test]
fn plans_and_their_refusals_replay() {
    for format in [1, 2] {
        let scratch = project(&check_policy(format, &["src"]));
        assert_replays(&scratch, &PLAN, "review_digest");
        assert_replays(&scratch, &["checks", "plan", ".", "--format", "text"], "Nothing was run");
        assert_replays(&scratch, &["checks", "plan", "gone"], "no such directory");
        assert_replays(&scratch, &["checks", "plan", "--config", "src/a.js"], "expected a value");
        assert_replays(&scratch, &["checks", "plan", "--config", "../x"], "`..` in a path");
        assert_replays(scratch.write("src/.env", ""), &PLAN, "never read");
    }
}

#[test]
fn a_plan_capture_holds_digests_and_no_content() {
    let mut policy = check_policy(2, &["."]);
    policy["exclude"] = json!([".agentic", "**/.env"]);
    let scratch = project(&policy);
    scratch.write("src/.env", "CONTENT").write("src/[é].js", "");
    assert_replays(&scratch, &PLAN, "[é].js");
    let saved = capture(&scratch, &PLAN);
    assert!(!saved.stdout.contains("CONTENT"));
    let entries = &saved.json()["facts"]["entries"];
    assert_eq!(entries[3], json!({"path": "src/.env", "kind": "skipped"}));
    let of_nothing = "sha256:e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855";
    assert_eq!(
        entries[4],
        json!({"path": "src/[é].js", "kind": "file", "size": 0, "executable": false, "digest": of_nothing})
    );
}

#[cfg(target_os = "linux")]
#[test]
fn links_modes_and_foreign_names_replay() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let scratch = project(&check_policy(2, &["src"]));
    let foreign = OsStr::from_bytes(b"caf\xe9");
    fs::set_permissions(scratch.path("src/a.js"), fs::Permissions::from_mode(0o755)).unwrap();
    assert_replays(&scratch, &PLAN, "\"executable\"");
    symlink(foreign, scratch.path("src/link")).unwrap();
    assert_replays(&scratch, &PLAN, "\"symlink\"");
    fs::write(scratch.path("src").join(foreign), "").unwrap();
    assert_replays(&scratch, &PLAN, "not UTF-8");
}

#[test]
fn every_help_says_that_a_capture_is_private() {
    for command in [&[][..], &["route-check"], &["catalog-check"], &PLAN] {
        let help = Scratch::new().run(&[&["capture"], command, &["--help"]].concat());
        assert!(help.stdout.contains("holds private input"), "{help:?}");
    }
}
