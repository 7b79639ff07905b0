//! The route check's decisions, refusals and report.

use holdshort::{Cancel, Decision, Evaluator, Platform, Route};
use serde_json::{Value, json};

use super::sample::{ROUTE, SECRET, assert_reason, read_json, sample, set};
use crate::support::{policy, request};

#[test]
fn prints_one_line_with_its_keys_in_order() {
    let scratch = sample();
    let ran = scratch.run(ROUTE);
    let expected = concat!(
        r#"{"schemaVersion":1,"mode":"action-route-check","route":"direct","configuration":"valid","#,
        r#""policyDecision":"allow","reason":"policy-allow","runtime":"supported","#,
        r#""terminal":"not-required","terminalScope":"checking-process-only","#,
        r#""askBehavior":"not-started","control":"direct-child-only","#,
        r#""descendantControl":"unsupported","outsideRouteCoverage":"unknown","#,
        r#""connection":"not-checked","blockingVerification":"not-performed","#,
        r#""executionPerformed":false,"authorization":"none","#,
        r#""configurationObservation":"single-pass-not-retained","gaps":["other-agent-tools","#,
        r#""outside-route-filesystem-and-network","descendants","executable-content-binding","#,
        r#""continuous-configuration-watch","provider-installation-and-version"]}"#,
        "\n"
    );
    assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.as_str()), (0, expected, ""));
    assert_eq!(scratch.run(&[&["--action-route-check-json"], &ROUTE[1..]].concat()), ran);
}

#[test]
fn the_equal_rule_decides_or_else_the_default() {
    let scratch = sample();
    for decision in ["deny", "ask", "allow"] {
        set(&scratch, "policy.json", "/rules/0/decision", json!(decision));
        assert_reason(&scratch.run(ROUTE), &format!("policy-{decision}"), 0);
    }
    let other_cwd = json!(scratch.path("."));
    for (part, near_miss) in [
        ("args", json!([SECRET, "push"])),
        ("args", json!(["push"])),
        ("args", json!(["push", SECRET, ""])),
        ("args", json!(["Push", SECRET])),
        ("env", json!({})),
        ("env", json!({"TOKEN": SECRET, "A": ""})),
        ("cwd", other_cwd.clone()),
        ("executable", other_cwd),
    ] {
        let action = read_json(&scratch, "policy.json")["rules"][0]["action"].take();
        scratch.write_json("request.json", &request(&action));
        set(&scratch, "request.json", &format!("/action/{part}"), near_miss);
        for default in ["deny", "ask"] {
            set(&scratch, "policy.json", "/defaultDecision", json!(default));
            assert_reason(&scratch.run(ROUTE), &format!("policy-{default}"), 0);
        }
    }
}

#[test]
fn a_broken_schema_is_invalid_and_names_its_cause() {
    let variables = Value::from_iter((0..65).map(|index| (format!("V{index}"), "")));
    for (role, pointer, value, cause) in [
        ("request", "/schemaVersion", json!("1"), "schemaVersion 1"),
        ("request", "/s3cret", json!(1), "unknown key"),
        ("request", "/action", json!([]), "expected an object"),
        ("request", "/action/executable", json!(SECRET), "absolute path"),
        ("request", "/action/cwd", json!("//s3cret"), "absolute path"),
        ("request", "/action/args", json!([1]), "expected a string"),
        ("request", "/action/args", json!(["\0"]), "NUL"),
        ("request", "/action/args", json!(vec![""; 129]), "128"),
        ("request", "/action/env", variables, "64"),
        ("request", "/action/env", json!({SECRET: ""}), "variable name"),
        ("request", "/action/env", json!({"NODE_V8_COVERAGE": SECRET}), "only be empty"),
        ("policy", "/schemaVersion", json!(1), "schemaVersion 2"),
        ("policy", "/defaultDecision", json!("allow"), "cannot be allow"),
        ("policy", "/rules/0/decision", json!("Allow"), "allow"),
    ] {
        let scratch = sample();
        set(&scratch, &format!("{role}.json"), pointer, value);
        let ran = scratch.run(ROUTE);
        assert_reason(&ran, &format!("{role}-invalid"), 2);
        assert!(ran.stderr.starts_with(&format!("{role}: line 1, column ")), "{ran:?}");
        assert!(ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn a_policy_has_up_to_32_distinct_rules() {
    let scratch = sample();
    let rule = read_json(&scratch, "policy.json")["rules"][0].take();
    let numbered = |count| {
        Value::from_iter((0..count).map(|index: u8| {
            let mut rule = rule.clone();
            rule["action"]["args"] = json!([index.to_string()]);
            rule
        }))
    };
    for (rules, reason, status) in [
        (numbered(0), "policy-deny", 0),
        (numbered(32), "policy-deny", 0),
        (numbered(33), "policy-invalid", 2),
        (json!([rule, rule]), "policy-invalid", 2),
    ] {
        set(&scratch, "policy.json", "/rules", rules);
        assert_reason(&scratch.run(ROUTE), reason, status);
    }
}

#[test]
fn the_bounds_on_json_are_inclusive() {
    let scratch = sample();
    let nested = |depth| "[".repeat(depth) + "0" + &"]".repeat(depth);
    let values = |count: usize| json!(vec![0; count - 1]).to_string();
    let bytes = |count: usize| " ".repeat(count - 1) + "0";
    for (within, past, cause) in [
        (nested(8), nested(9), "8 levels"),
        (values(2_048), values(2_049), "2048 values"),
        (bytes(65_536), bytes(65_537), "65536 bytes"),
        ("1e308".into(), "1e309".into(), "number too large"),
        (r#""\ud83d\ude00""#.into(), r#""\ud83d""#.into(), "lone surrogate"),
        (r#"{"a":0,"b":0}"#.into(), r#"{"a":0,"\u0061":0}"#.into(), "duplicate"),
    ] {
        assert_reason(&scratch.write("policy.json", within).run(ROUTE), "policy-invalid", 2);
        let ran = scratch.write("policy.json", past).run(ROUTE);
        assert_reason(&ran, "input-unavailable", 2);
        assert!(ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn the_request_is_judged_first() {
    let scratch = sample();
    scratch.write("policy.json", "{").write("request.json", "{}");
    assert_reason(&scratch.run(ROUTE), "request-invalid", 2);
}

#[cfg(unix)]
#[test]
fn reads_only_regular_files_but_follows_links_among_their_parents() {
    let scratch = sample();
    std::os::unix::fs::symlink("policy.json", scratch.path("link")).unwrap();
    std::os::unix::fs::symlink(".", scratch.path("here")).unwrap();
    let made = std::process::Command::new("mkfifo").arg(scratch.path("fifo")).status();
    assert!(made.unwrap().success());
    let with = |policy| scratch.run(&["route-check", "direct", policy, "request.json"]);
    assert_reason(&with("here/policy.json"), "policy-allow", 0);
    for (path, cause) in [
        ("missing", "not found"),
        ("link", "symbolic link"),
        ("fifo", "FIFO"),
        ("/dev/zero", "device"),
        ("src", "directory"),
    ] {
        let ran = with(path);
        assert_reason(&ran, "input-unavailable", 2);
        assert!(ran.stderr.starts_with("policy: ") && ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn bad_arguments_exit_1_and_are_not_echoed() {
    let scratch = sample();
    for (command, words) in [
        ("route-check", &["direct", SECRET][..]),
        ("route-check", &["direct", SECRET, SECRET, SECRET]),
        ("route-check", &["Direct", SECRET, SECRET]),
        ("route-check", &["direct", "", SECRET]),
        ("route-check", &["direct", SECRET, "--help"]),
        ("catalog-check", &["direct", SECRET]),
        ("catalog-check", &[]),
    ] {
        let ran = scratch.run(&[&[command], words].concat());
        assert_eq!(ran.json(), json!({"error": format!("expected-action-{command}-arguments")}));
        assert!(ran.status == 1 && !ran.stderr.contains(SECRET), "{ran:?}");
        let usage = match command {
            "route-check" => "POLICY REQUEST, where ROUTE is one of direct, terminal, mcp-stdio,",
            _ => "CATALOG, where ROUTE is one of mcp-stdio, mcp-review;",
        };
        assert!(ran.stderr.starts_with(&format!("expected ROUTE {usage}")), "{ran:?}");
    }
}

#[test]
fn either_platforms_path_rules_apply_anywhere() {
    let mut evaluator = Evaluator::new();
    for (path, on_windows, elsewhere) in [
        (r"C:\Tools\git.exe", true, false),
        ("z:/git", true, false),
        ("/usr/bin/git", false, true),
        ("/a:b", false, true),
        (r"C:\git.exe:stream", false, false),
        ("C:git", false, false),
        (r"1:\git", false, false),
        (r"\git", false, false),
        (r"\\host\share\git", false, false),
        (r"\\?\C:\git", false, false),
        (r"/\host/git", false, false),
    ] {
        let action = json!({"executable": path, "cwd": path, "args": [], "env": {}});
        let [policy, request] =
            [policy(&action, "allow"), request(&action)].map(|it| it.to_string());
        for (platform, valid) in [
            (Platform::Windows, on_windows),
            (Platform::Linux, elsewhere),
            (Platform::Macos, elsewhere),
        ] {
            let decided = evaluator.decide(platform, policy.as_bytes(), request.as_bytes());
            assert_eq!(decided.ok(), valid.then_some(Decision::Allow), "{path} on {platform:?}");
        }
    }
}

#[test]
fn the_library_prints_what_the_command_does_until_it_is_cancelled() {
    let (scratch, cancel) = (sample(), Cancel::new());
    let [policy, request] = ["policy.json", "request.json"].map(|name| scratch.path(name));
    let check = || holdshort::check_route(Route::Direct, &policy, &request, &cancel);
    assert_eq!(check().stdout, scratch.run(ROUTE).stdout);
    cancel.cancel();
    assert!(check().stdout.contains(r#""reason":"check-cancelled""#));
}
