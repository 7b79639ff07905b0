//! `holdshort mcp-stdio`: calls, bindings, and the end of a connection.

use std::fs;

use rustix::process::Signal;
use serde_json::json;

use super::client::{Client, SELECTED, report};
use super::rig::*;
use crate::support::{Ran, Scratch};

fn serve(scratch: &Scratch, more: &[&str]) -> Client {
    Client::ready(route(scratch, "mcp-stdio", more))
}

#[test]
fn the_one_tool_reveals_nothing_and_gives_the_report_of_exec() {
    let scratch = scripted("echo CANARY", "allow");
    let mut client = serve(&scratch, &[]);
    let tools = client.request("tools/list", json!({}))["result"]["tools"].take();
    let expected = json!([{
        "name": SELECTED,
        "description": "Runs one exact command that the operator selected, if the operator's \
            policy permits it, and reports how it ended. Takes no arguments.",
        "inputSchema": {"type": "object", "properties": {}, "additionalProperties": false},
        "annotations": {"readOnlyHint": false, "destructiveHint": true, "idempotentHint": false,
            "openWorldHint": true},
    }]);
    assert_eq!(tools, expected);
    let answer = client.call(SELECTED);
    assert_eq!(report(&answer), exec(&scratch, &[]).json());
    assert!(!answer.to_string().contains("CANARY"));
    assert_eq!(
        client.disconnect(),
        Ran { status: 0, stdout: String::new(), stderr: String::new() }
    );
}

#[test]
fn ask_and_deny_launch_nothing() {
    for decision in ["ask", "deny"] {
        let scratch = scripted(MARK, decision);
        assert_not_started(&serve(&scratch, &[]).run(SELECTED), &format!("policy-{decision}"));
        assert_eq!(runs(&scratch), 0);
    }
}

#[test]
fn arguments_and_unknown_tools_are_refused() {
    let scratch = scripted(MARK, "allow");
    let mut client = serve(&scratch, &[]);
    for params in [
        json!({"name": SELECTED, "arguments": {"args": ["x"]}}),
        json!({"name": SELECTED, "arguments": ["x"]}),
        json!({"name": SELECTED, "arguments": "x"}),
        json!({"name": "aegis_route_status"}),
        json!({}),
    ] {
        let answer = client.request("tools/call", params);
        assert_eq!(answer["error"]["code"], -32602, "{answer}");
    }
    assert_eq!(runs(&scratch), 0);
}

#[test]
fn null_is_as_good_as_left_out() {
    let scratch = scripted(MARK, "allow");
    let mut client = serve(&scratch, &[]);
    for key in ["arguments", "_meta", "inputResponses", "requestState"] {
        let answer = client.request("tools/call", json!({"name": SELECTED, key: null}));
        assert_eq!(report(&answer)["reason"], "child-exited");
    }
    let given = json!({"name": SELECTED, "arguments": {"args": null}, "requestState": null});
    assert_eq!(client.request("tools/call", given)["error"]["code"], -32602);
    assert_eq!(runs(&scratch), 4);
}

#[test]
fn shown_output_is_in_the_structured_content_too() {
    let scratch = scripted("echo NEEDLE; exit 3", "allow");
    let answer = serve(&scratch, &["--show-output"]).call(SELECTED);
    assert_eq!(report(&answer), exec(&scratch, &[]).json());
    let structured = &answer["result"]["structuredContent"];
    assert_eq!(structured["output"], "NEEDLE\n");
    let schema = scratch.run(&["schema", "exec-report"]).json();
    jsonschema::validate(&schema, structured).unwrap();
}

#[test]
fn a_policy_cut_short_stays_refused_after_it_is_restored() {
    let scratch = scripted(MARK, "allow");
    let whole = fs::read(scratch.path("p.json")).unwrap();
    let mut client = serve(&scratch, &[]);
    assert_eq!(client.run(SELECTED)["reason"], "child-exited");
    scratch.write("p.json", &whole[..whole.len() / 2]);
    assert_not_started(&client.run(SELECTED), "configuration-changed");
    scratch.write("p.json", &whole);
    assert_not_started(&client.run(SELECTED), "configuration-changed");
    assert_eq!(runs(&scratch), 1);
    let stderr = client.disconnect().stderr;
    assert!(stderr.starts_with("policy: line ") && stderr.ends_with("until it restarts\n"));
    assert_eq!(serve(&scratch, &[]).run(SELECTED)["reason"], "child-exited");
}

#[test]
fn the_files_are_bound_before_the_first_message() {
    let scratch = scripted(MARK, "deny");
    let mut client = serve(&scratch, &[]);
    select(&scratch, &shell(&scratch, MARK), "allow");
    assert_not_started(&client.run(SELECTED), "configuration-changed");
}

#[test]
fn an_unavailable_file_stops_the_start_and_an_invalid_one_denies() {
    let scratch = scripted(MARK, "allow");
    let ran = scratch.run(&["mcp-stdio", "gone.json", "r.json"]);
    assert_eq!(ran, Ran { status: 2, stdout: String::new(), stderr: "policy: not found\n".into() });
    scratch.write("p.json", "{}");
    let mut client = serve(&scratch, &[]);
    for _ in 0..5 {
        assert_not_started(&client.run(SELECTED), "policy-deny");
    }
    let line = scratch.run(&["route-check", "direct", "p.json", "r.json"]).stderr;
    assert_eq!(client.disconnect().stderr, line.repeat(2));
}

#[test]
fn a_second_call_is_refused_and_a_cancelled_one_makes_room() {
    let scratch = scripted(&format!("test -e pids && exit; {FAMILY}"), "allow");
    let mut client = serve(&scratch, &[]);
    let first = client.begin(SELECTED);
    let pids = family(&scratch);
    assert!(client.call(SELECTED)["error"]["message"].as_str().unwrap().starts_with("busy"));
    assert_eq!(client.request("ping", json!({}))["result"], json!({}));
    assert!(pids.iter().copied().all(is_running));
    client.notify("notifications/cancelled", json!({"requestId": first}));
    assert_eq!(client.run(SELECTED)["execution"]["exitCode"], 0);
    assert_gone(&pids);
}

#[test]
fn a_disconnect_ends_the_group_before_the_server_exits() {
    let scratch = scripted(FAMILY, "allow");
    let mut client = serve(&scratch, &[]);
    client.begin(SELECTED);
    let pids = family(&scratch);
    let ran = client.disconnect();
    assert!(ran.status == 0 && !is_running(pids[0]));
    assert_interrupted(&report(&ran.json()), "action-cancelled");
    assert_gone(&pids);
}

#[test]
fn a_signal_or_the_end_of_the_lifetime_ends_the_group() {
    for (lifetime, words) in [("1h", "a signal"), ("4s", "--max-lifetime")] {
        let scratch = scripted(FAMILY, "allow");
        let mut client = serve(&scratch, &["--max-lifetime", lifetime]);
        client.begin(SELECTED);
        let pids = family(&scratch);
        if lifetime == "1h" {
            signal(&client.server, Signal::TERM);
        }
        let ran = client.wait();
        assert!(ran.status == 2 && ran.stderr.contains(words), "{ran:?}");
        assert_gone(&pids);
    }
}

#[test]
fn calls_past_the_budget_are_refused() {
    let scratch = scripted(MARK, "allow");
    let mut client = serve(&scratch, &["--max-calls", "2"]);
    let refused = [0; 4].map(|_| client.call(SELECTED)["error"].is_object());
    assert_eq!((refused, runs(&scratch)), ([false, false, true, true], 2));
}

#[test]
fn shown_output_is_a_second_block_that_is_marked_if_cut() {
    let scratch = scripted("cat text", "allow");
    let mut client = serve(&scratch, &["--show-output"]);
    let mut shown = |text: &[u8]| {
        scratch.write("text", text);
        client.call(SELECTED)["result"]["content"][1]["text"].clone()
    };
    assert_eq!(shown(b""), json!(null));
    assert_eq!(shown(b"a\xff\n"), "a\u{fffd}\n");
    assert_eq!(shown(&[b'x'; 32_768]), "x".repeat(32_768));
    let cut = format!("[output truncated: the first 7234 bytes are cut]\n{}!", "é".repeat(16_383));
    assert_eq!(shown(format!("{}!", "é".repeat(20_000)).as_bytes()), cut);
}

#[test]
#[cfg(target_os = "linux")]
fn a_thousand_calls_leave_memory_and_descriptors_flat() {
    let scratch = scripted("echo hello", "allow");
    let mut client = serve(&scratch, &["--show-output"]);
    let folder = format!("/proc/{}", client.server.id());
    let mut after = |calls| {
        for _ in 0..calls {
            assert_eq!(client.run(SELECTED)["execution"]["stdoutBytes"], 6);
        }
        let status = fs::read_to_string(format!("{folder}/status")).unwrap();
        let resident = status.split("RssAnon:").nth(1).unwrap().split_whitespace().next().unwrap();
        (resident.parse::<u64>().unwrap(), fs::read_dir(format!("{folder}/fd")).unwrap().count())
    };
    let (warm, end) = (after(100), after(1000));
    println!("KiB and descriptors: {warm:?}, then {end:?}");
    assert!(end.0 < warm.0 + 1024 && end.1 == warm.1, "{warm:?}, then {end:?}");
}
