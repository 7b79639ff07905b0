//! Reports, exit statuses, batches, captures and the library.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use holdshort::{CommandDecision, CommandRules, Place};
use serde_json::{Value, json};

use super::{Machine, all_presets};

#[test]
fn a_part_has_its_span_rule_words_and_paths() {
    let machine = Machine::new();
    let rules = json!({"presets": ["read"], "deny": [{"pattern": "wipe *", "reason": "No."}]});
    let report = machine.reports(&rules, &["cat inner/*.rs; sh -c 'wipe é'"], |_| {}).remove(0);
    let project = machine.0.path("me/app");
    let read = json!({"path": project.join("src/a.rs"), "access": "read", "recursive": false});
    let first = json!({
        "span": {"start": 0, "end": 14}, "decision": "allow", "reason": "covered by the read preset",
        "rule": null, "presets": ["read"], "suggestion": null, "argv": ["cat", {"glob": "inner/*.rs"}],
        "directories": [project], "paths": [read]
    });
    assert_eq!(report["parts"][0], first);
    assert_eq!(report["parts"][2]["span"], json!({"start": 23, "end": 30}));
    assert_eq!(report["parts"][2]["rule"], json!({"pattern": "wipe *", "origin": "given"}));
    assert_eq!(report["reason"], "`wipe é`: the deny rule `wipe *` matches: No.");
}

#[test]
fn only_allow_exits_0_however_the_options_are_written() {
    let machine = Machine::new();
    let rules = machine.save("rules.json", &all_presets());
    let joined = format!("--rules={rules}");
    for (string, status) in [("ls", 0), ("mytool", 1), ("cat .env", 1), ("-x", 1)] {
        let plain = machine.run(&["decide", "--rules", &rules, "--", string]);
        assert_eq!(plain.status, status, "{plain:?}");
        assert_eq!(machine.run(&["decide", &joined, "--", string]), plain);
    }
    assert_eq!(machine.run(&["decide", "touch x", &joined, "--cwd", "../elsewhere"]).status, 1);
    for wrong in [&["decide"][..], &["decide", "a", "b"], &["decide", "--batch", "ls"]] {
        assert_eq!(machine.run(wrong).status, 2);
    }
    assert_eq!(machine.run(&["decide", "--project", "missing", "ls"]).status, 2);
}

#[test]
fn no_report_can_act_on_a_terminal() {
    let machine = Machine::new();
    for format in ["text", "json"] {
        let ran =
            machine.run(&["decide", "--format", format, "a\x1b[2J\u{202e} '\x07\r' > /\u{9b}"]);
        assert!(ran.status == 1 && ran.stdout.is_ascii(), "{ran:?}");
        assert!(!ran.stdout.contains(|it: char| it.is_control() && it != '\n'), "{ran:?}");
    }
}

#[test]
fn a_batch_answers_each_line_at_once_and_on_fresh_facts() {
    let machine = Machine::new();
    let mut command = machine.command(&[
        "decide",
        "--batch",
        "--rules",
        &machine.save("rules.json", &all_presets()),
    ]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let (mut input, output) = (child.stdin.take().unwrap(), child.stdout.take().unwrap());
    let mut answers = BufReader::new(output).lines();
    let mut ask = |line: &[u8]| {
        input.write_all(&[line, b"\n"].concat()).unwrap();
        serde_json::from_str::<Value>(&answers.next().unwrap().unwrap()).unwrap()["decision"].take()
    };
    assert_eq!(ask(br#"{"command": "touch new", "id": 7}"#), "allow");
    machine.link("me/app/new", "../elsewhere/new");
    assert_eq!(ask(br#"{"command": "touch new"}"#), "defer");
    assert_eq!(ask(br#"{"command": "touch new", "cwd": "sub"}"#), "allow");
    assert_eq!(ask(br#"{"command": "touch new", "cwd": "out"}"#), "defer");
    let long = format!("{{\"command\": \"ls\"}}{}", " ".repeat(2 << 20));
    let twice = br#"{"command": "wipe", "command": "ls"}"#;
    for bad in
        [&b""[..], b"ls", b"{}", b"\xff", br#"{"command": "ls", "cwd": 1}"#, twice, long.as_bytes()]
    {
        assert_eq!(ask(bad), "ask");
    }
    assert_eq!(ask(br#"{"command": "ls"}"#), "allow");
    drop(input);
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_capture_replays_without_its_machine() {
    let strings = ["cat inner/*.rs > copy", "cp -r src out; cat .env", "cat .git/config"];
    for (string, format) in strings.into_iter().zip(["text", "json", "json"]) {
        let machine = Machine::new();
        machine.save("me/.config/holdshort/rules.json", &all_presets());
        machine.save("me/app/.agentic/rules.json", &json!({"allow": ["a"]}));
        let live = machine.run(&["decide", "--format", format, string]);
        let capture = machine.run(&["capture", "decide", "--format", format, string]);
        drop(machine);
        assert_eq!(holdshort::replay(capture.stdout.as_bytes()).stdout, live.stdout);
        let elsewhere = crate::support::Scratch::new();
        assert_eq!(elsewhere.write("c.json", capture.stdout).run(&["replay", "c.json"]), live);
    }
}

#[test]
fn the_library_decides_singly_and_in_a_batch() {
    let machine = Machine::new();
    let project = machine.0.path("me/app");
    let file = machine.save("rules.json", &all_presets());
    let mut rules = CommandRules::from_file(file).in_project(&project);
    assert_eq!(
        rules.decide("cat .env", &project).unwrap().reason,
        "`cat .env`: `.env` is a secret"
    );
    let strings = ["ls", "mytool", "cat .env"].into_iter().cycle().take(600);
    let verdicts = rules.decide_all(strings.map(|it| (it, &project))).unwrap();
    let expected =
        [CommandDecision::Allow, CommandDecision::Defer, CommandDecision::Ask].repeat(200);
    assert_eq!(Vec::from_iter(verdicts.iter().map(|it| it.decision)), expected);
    let error = CommandRules::from_bytes(b"{}").decide("ls", &project).unwrap_err();
    assert!(error.to_string().contains("missing key"), "{error}");
}

#[test]
fn the_library_keeps_rules_and_no_fact() {
    let machine = Machine::new();
    let project = machine.0.path("me/app");
    let file = machine.save("rules.json", &json!({"presets": ["read"], "deny": ["ls a"]}));
    let mut rules = CommandRules::from_file(file).in_project(&project);
    let mut decide = |string| rules.decide(string, &project).map(|verdict| verdict.decision).ok();
    assert_eq!(decide("cat notes.txt; ls b"), Some(CommandDecision::Allow));
    machine.link("me/app/.env.local", "notes.txt");
    assert_eq!(decide("cat notes.txt"), Some(CommandDecision::Ask));
    machine.save("rules.json", &json!({"presets": ["read"], "deny": ["ls b"]}));
    assert_eq!(decide("ls b"), Some(CommandDecision::Deny));
    machine.0.write("rules.json", "{");
    assert_eq!(decide("ls"), None);
}

#[test]
fn the_library_places_a_string_and_answers_a_hook() {
    let machine = Machine::new();
    let project = machine.0.path("me/app");
    let file = machine.save("rules.json", &all_presets());
    let mut rules = CommandRules::from_file(file).in_project(&project);
    assert_eq!(rules.decide("mytool", &project).unwrap().place, None);
    let mut rules = rules.with_sandbox();
    let verdicts = rules.decide_all([("mytool", &project), ("npm install", &project)]).unwrap();
    assert_eq!(
        Vec::from_iter(verdicts.iter().map(|verdict| (verdict.decision, verdict.place))),
        [
            (CommandDecision::Allow, Some(Place::Sandbox)),
            (CommandDecision::Defer, Some(Place::Outside))
        ]
    );

    let mut answer = |command: &str| {
        let event = json!({"hook_event_name": "PreToolUse", "cwd": project, "tool_name": "Bash",
            "tool_input": {"command": command}});
        let report = rules.answer_hook("claude", event.to_string().as_bytes());
        assert_eq!(report.status, 0, "{}", report.stderr);
        let answer = serde_json::from_str(&report.stdout).unwrap_or(json!({}));
        answer["hookSpecificOutput"]["permissionDecision"].clone()
    };
    let answers = ["ls", "mytool", "cat .env", "rm notes.txt"].map(&mut answer);
    assert_eq!(json!(answers), json!(["allow", null, "ask", "ask"]));
    assert_eq!(rules.answer_hook("claude", b"{").status, 2);
}

#[test]
fn a_large_batch_reports_what_each_string_does_alone() {
    let (machine, rules) = (Machine::new(), super::all_presets());
    let strings =
        ["cd sub && cat b.txt ../.env", "git -C out log x", "cat \"inner/a.rs\" ./src/*", "ls é"];
    let together = machine.reports(&rules, &strings.repeat(8), |_| {});
    for (string, report) in strings.into_iter().zip(together) {
        assert_eq!(machine.reports(&rules, &[string], |_| {}), [report]);
    }
}

#[test]
fn a_cwd_that_was_reached_through_a_link_counts_both_ways() {
    let machine = Machine::new();
    machine.link("me/elsewhere/way", "../app/sub");
    let rules = machine.save("rules.json", &all_presets());
    for (cwd, string, status) in [
        ("sub", "cd .. && touch new", 0),
        ("../elsewhere/way", "cd .. && touch new", 1),
        ("../elsewhere/way/..", "touch new", 0),
    ] {
        let ran =
            machine.run(&["decide", "--rules", &rules, "--project", ".", "--cwd", cwd, string]);
        assert_eq!(ran.status, status, "{cwd}: {ran:?}");
    }
}
