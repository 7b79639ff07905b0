//! `holdshort mcp`.

use serde_json::{Value, json};

use crate::execution::client::Client;
use crate::support::BINARY;
use crate::verify::rig::{PAUSE, Rig};

/// With no sandbox, so that the rules alone decide.
fn guarded() -> Rig {
    let rig = super::guarded();
    let rules = json!({"format_version": 1, "kind": "command-rules", "sandbox": false});
    rig.write("../home/.config/holdshort/rules.json", rules.to_string());
    rig
}

fn serve(rig: &Rig) -> Client {
    Client::ready(rig.program(BINARY, &["mcp"]))
}

fn params(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

/// The result, which must fit the tool's own schema.
fn call(client: &mut Client, name: &str, arguments: Value) -> Value {
    let tools = client.request("tools/list", json!({}))["result"]["tools"].clone();
    let tool = tools.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
    let result = client.request("tools/call", params(name, arguments))["result"].clone();
    match result.get("structuredContent") {
        Some(content) => assert!(jsonschema::is_valid(&tool["outputSchema"], content), "{result}"),
        None => assert_eq!(result["isError"], true, "{result}"),
    }
    result
}

fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

#[test]
fn run_launches_what_is_allowed_with_no_shell() {
    let rig = guarded();
    let client = &mut serve(&rig);
    let result = call(client, "run", json!({"argv": ["echo", "$HOME; *", "> x"]}));
    assert_eq!(result["structuredContent"]["output"], "$HOME; * > x\n");
    assert_eq!(
        (text(&result), &result["isError"]),
        ("Exit code 0.\n$HOME; * > x\n", &json!(false))
    );
    let result = call(client, "run", json!({"argv": ["cat", "a", "missing"], "cwd": "src"}));
    assert!(
        text(&result).starts_with("Exit code 1.\n") && text(&result).contains("good"),
        "{result}"
    );
    assert_eq!(result["isError"], true);
    rig.says(0, &["log"], "mcp     allow  echo '$HOME; *' '> x'");
}

#[test]
fn run_launches_nothing_else() {
    let rig = guarded();
    rig.script("ls", "#!/bin/sh\ntouch ran\n");
    let mut command = rig.program(BINARY, &["mcp"]);
    command.env("PATH", ".::/usr/bin:/bin");
    let client = &mut Client::ready(command);
    for (arguments, words) in [
        (json!({"argv": ["./ls"]}), "(defer)"),
        (json!({"argv": ["sh", "-c", "touch ran; git push"]}), "(ask)"),
        (json!({"argv": ["env", "shred", "src/a"]}), "Use rm."),
        (json!({"argv": ["touch", "ran"], "cwd": ".agentic"}), "(ask)"),
        (json!({"argv": ["touch", "app/ran"], "cwd": ".."}), "not a folder of the project"),
        (json!({"argv": "touch ran"}), "expected an array"),
        (json!({"argv": []}), "argv"),
        (json!({"argv": ["touch", "ran\u{0}"]}), "NUL"),
        (json!({"argv": ["touch", "ran"], "env": {}}), "unknown key"),
    ] {
        let result = call(client, "run", arguments);
        assert!(result["isError"] == true && text(&result).contains(words), "{words}: {result}");
    }
    assert_eq!(call(client, "run", json!({"argv": ["ls"]}))["isError"], false);
    assert!(!rig.path("ran").exists() && !rig.path(".agentic/ran").exists());
    assert_eq!(client.call("trust")["error"]["code"], -32602);
}

#[test]
fn run_uses_the_sandbox_where_there_is_one() {
    let rig = super::guarded();
    if rig.run(&["sandbox", "run", "--", "true"]).status != 0 {
        return eprintln!("skipped: this machine has no sandbox");
    }
    rig.write("../home/diary", "").script("look", "#!/bin/sh\nls ~/diary || touch ran; exit 3\n");
    let client = &mut serve(&rig);
    assert_eq!(
        call(client, "run", json!({"argv": ["./look"]}))["structuredContent"]["exit_code"],
        3
    );
    assert!(rig.path("ran").exists());
    assert!(text(&call(client, "run", json!({"argv": ["npm", "install"]}))).contains("(defer)"));
    rig.expect(0, &["sandbox", "stop"]);
}

#[test]
fn verify_and_status_are_the_commands() {
    let rig = guarded();
    let client = &mut serve(&rig);
    let mut state = |name, arguments| {
        let result = call(client, name, arguments);
        assert_eq!(result["isError"], result["structuredContent"]["state"] != "passed");
        result["structuredContent"].clone()
    };
    assert_eq!(state("status", json!({}))["state"], "stale");
    assert_eq!(state("verify", Value::Null)["state"], "passed");
    assert_eq!(state("verify", json!({"ids": ["test"], "force": true}))["checks"][0]["ran"], true);
    rig.write("src/a", "bad\n");
    assert_eq!(state("verify", json!({}))["checks"][0]["output"], "looking\nbad\n");
    assert_eq!(state("status", json!({"commit": "HEAD"}))["state"], "passed");
    assert!(text(&call(client, "verify", json!({"unconfined": true}))).contains("unknown key"));
    rig.expect(0, &["trust", "--revoke"]);
    assert!(text(&call(client, "verify", json!({}))).contains("holdshort trust"));
}

/// With a call that stands at [`PAUSE`], and its id.
fn busy(rig: &Rig) -> (Client, u64) {
    rig.script("pause", &format!("#!/bin/sh\necho $$ > out/pid; {PAUSE}\n"))
        .expect(0, &["allow", "./pause"]);
    let mut client = serve(rig);
    let mut params = params("run", json!({"argv": ["./pause"]}));
    params["_meta"] = json!({"progressToken": "p"});
    let id = client.send("tools/call", params);
    rig.wait_for("out/started");
    (client, id)
}

fn next_answer(client: &mut Client) -> Value {
    std::iter::repeat_with(|| client.receive()).find(|it| it.get("id").is_some()).unwrap()
}

#[test]
fn calls_wait_in_a_short_queue_and_a_long_one_reports_progress() {
    let rig = guarded();
    let (mut client, first) = busy(&rig);
    let progress = client.receive()["params"].clone();
    assert_eq!(
        (&progress["progressToken"], &progress["message"]),
        (&json!("p"), &json!("running ./pause"))
    );
    let ids = Vec::from_iter(
        (0..9).map(|_| client.send("tools/call", params("run", json!({"argv": ["ls"]})))),
    );
    let refused = next_answer(&mut client);
    assert!(
        refused["id"] == ids[8] && refused["error"]["message"].as_str().unwrap().contains("busy")
    );
    rig.write("out/go", "");
    let mut answered = Vec::from_iter((0..9).map(|_| {
        let answer = next_answer(&mut client);
        assert_eq!(answer["result"]["isError"], false, "{answer}");
        answer["id"].as_u64().unwrap()
    }));
    answered.sort_unstable();
    assert_eq!(answered, [&[first], &ids[..8]].concat());
}

#[test]
fn a_cancellation_or_a_disconnect_ends_the_program() {
    const IS_GONE: &str = "! kill -0 $(cat out/pid) 2> /dev/null";
    let rig = guarded();
    let (mut client, id) = busy(&rig);
    let waiting = client.send("tools/call", params("run", json!({"argv": ["touch", "ran"]})));
    for id in [waiting, id] {
        client.notify("notifications/cancelled", json!({"requestId": id}));
    }
    let next = client.send("tools/call", params("run", json!({"argv": ["ls"]})));
    assert_eq!(next_answer(&mut client)["id"], next);
    rig.sh(IS_GONE).sh("test ! -e ran; rm out/started");
    assert_eq!(busy(&rig).0.disconnect().status, 0);
    rig.sh(IS_GONE);
}
