//! Agents' events: a damaged one blocks, and none is allowed or passed against the rules.

use holdshort_evaluator::agents::{adapters, hook};
use holdshort_evaluator::io::memory_host::{HOME, MemoryHost, PROJECT};
use holdshort_evaluator::wit::commands::CommandDecision as Decision;
use holdshort_evaluator::wit::hooks::{HookFacts, HookStep};
use holdshort_evaluator::wit::types::{Document, Output, Platform};
use serde_json::{Value, json};

use super::{assert_inert, first_line};
use crate::judging::{judged, rules_file};
use crate::wildcards;

const RULES: &str = r#""allow": ["touch k_allow"], "deny": ["wipe *"]"#;

pub fn check(bytes: &[u8]) -> bool {
    let rules = rules_file(RULES);
    let host = MemoryHost::with(&[(&format!("{HOME}/.config/holdshort/rules.json"), &rules)]);
    let event = serde_json::from_slice::<Value>(bytes).ok();
    for agent in adapters::names() {
        let output = answer(&host, agent, bytes);
        match &event {
            Some(event) if says(&output, "allow") => assert_has_a_rule(&host, &rules, event),
            Some(event) if event.is_object() => {}
            // The hook takes a byte-order mark and half a surrogate pair, and serde_json does not.
            None if bytes.first() >= Some(&0x80) || bytes.windows(2).any(|pair| pair == b"\\u") => {
            }
            _ => assert_eq!(output.status, 2, "{agent}: {output:?}"),
        }
    }
    let text = String::from_utf8_lossy(bytes);
    match bytes.len() % 3 {
        0 => among_other_keys(&host, event.as_ref().unwrap_or(&Value::Null)),
        1 => in_a_patch(&host, &text),
        _ => as_a_rule_of_opencode(&host, &text),
    }
    event.is_some()
}

fn answer(host: &MemoryHost, agent: &str, event: &[u8]) -> Output {
    let mut facts = HookFacts {
        platform: Platform::Linux,
        agent: agent.to_owned(),
        event: Document::Bytes(event.to_vec()),
        directory: PROJECT.to_owned(),
        now_ms: 0,
        observations: Vec::new(),
    };
    let output = loop {
        match hook::step(&facts) {
            HookStep::Observe(queries) => facts.observations.extend(host.observe(queries)),
            HookStep::Answer(answer) => break answer.output,
            HookStep::Turn(turn) => break turn.if_failed,
            HookStep::Save(save) => break save.if_saved.output,
        }
    };
    assert_inert(&output.out);
    assert_inert(&output.err);
    // Agents take any other form for consent.
    match output.status {
        0 if output.out.is_empty() => {}
        0 => assert!(serde_json::from_str::<Value>(&output.out).unwrap().is_object()),
        status => assert!(status == 2 && output.out.is_empty() && !output.err.is_empty()),
    }
    output
}

fn says(output: &Output, decision: &str) -> bool {
    let answer: Value = serde_json::from_str(&output.out).unwrap_or_default();
    let places = [
        "/hookSpecificOutput/permissionDecision",
        "/permissionDecision",
        "/permission",
        "/decision",
    ];
    places.iter().any(|place| answer.pointer(place).is_some_and(|said| said == decision))
}

fn is_stopped(output: &Output) -> bool {
    output.status == 2 || says(output, "deny") || says(output, "ask")
}

/// The event holds a command whose every program has a rule.
fn assert_has_a_rule(host: &MemoryHost, rules: &str, event: &Value) {
    let places = ["/tool_input/command", "/toolArgs/command", "/command"];
    let mut commands = places.iter().filter_map(|place| event.pointer(place)?.as_str());
    let has_a_rule = |command: &str| {
        judged(host, rules, command, |verdict| {
            let mut parts = verdict.parts.iter().map(|part| &part.findings);
            parts.all(|part| part.decision == Decision::Allow)
        })
    };
    assert!(commands.any(has_a_rule), "allowed");
}

fn call(agent: &str, tool: &str, input: Value) -> Value {
    let name = if agent == "gemini" { "BeforeTool" } else { "PreToolUse" };
    json!({"hook_event_name": name, "cwd": PROJECT, "tool_name": tool, "tool_input": input})
}

fn send(host: &MemoryHost, agent: &str, event: &Value) -> Output {
    answer(host, agent, event.to_string().as_bytes())
}

/// The model writes a tool's input, and no other key in it may hide the command.
fn among_other_keys(host: &MemoryHost, event: &Value) {
    let mut input = event["tool_input"].as_object().cloned().unwrap_or_default();
    input.insert("command".to_owned(), "wipe all".into());
    for (agent, tool) in [
        ("claude", "Bash"),
        ("codex", "Bash"),
        ("gemini", "run_shell_command"),
        ("copilot", "bash"),
        ("opencode", "bash"),
    ] {
        let output = send(host, agent, &call(agent, tool, input.clone().into()));
        assert!(is_stopped(&output), "{agent}: {output:?}");
    }
}

/// No text hides a later heading.
fn in_a_patch(host: &MemoryHost, text: &str) {
    let patch = format!("*** Begin Patch\n{text}\n*** Add File: .envrc\n+a\n*** End Patch\n");
    for (agent, input) in [
        ("codex", json!({"command": patch})),
        ("copilot", json!(patch)),
        ("opencode", json!({"patchText": patch})),
    ] {
        let output = send(host, agent, &call(agent, "apply_patch", input));
        assert!(is_stopped(&output), "{agent}: {output:?}");
    }
}

/// OpenCode runs anything unasked, so a command is left to it only if a rule of its own matches.
fn as_a_rule_of_opencode(host: &MemoryHost, text: &str) {
    const COMMAND: &str = "other a/b -c";
    let (pattern, _) = first_line(text);
    let mut event = call("opencode", "bash", json!({"command": COMMAND}));
    event["permissions"] = json!([{"bash": {pattern: "allow"}}]);
    let forms = [pattern, pattern.strip_suffix(" *").unwrap_or(pattern)];
    let matches = forms.iter().any(|form| wildcards::matches(&form.replace('\\', "/"), COMMAND));
    assert!(matches || is_stopped(&send(host, "opencode", &event)), "{pattern:?}");
}
