//! Whatever a client opens with, it gets a proper answer and the server stays up.

use serde_json::json;

use super::client::{Client, SELECTED, frame, hello, inline, report};
use super::rig::{MARK, route, runs, scripted};
use crate::support::Scratch;

fn fresh() -> (Scratch, Client) {
    let scratch = scripted(MARK, "allow");
    let client = Client::start(route(&scratch, "mcp-stdio", &[]));
    (scratch, client)
}

#[test]
fn each_handshake_version_is_served_and_an_unknown_one_is_offered_the_newest() {
    for offered in ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "1999-01-01", "next"] {
        let (_scratch, mut client) = fresh();
        let expected = if offered.starts_with("202") { offered } else { "2025-11-25" };
        assert_eq!(client.initialize(offered)["protocolVersion"], expected);
        assert_eq!(client.run(SELECTED)["reason"], "child-exited");
    }
}

#[test]
fn discovery_may_come_before_either_protocol() {
    for shakes_hands in [false, true] {
        let (_scratch, mut client) = fresh();
        let found = client.request("server/discover", inline("2026-07-28"));
        let versions = found["result"]["supportedVersions"].as_array().unwrap();
        assert!(versions.contains(&json!("2026-07-28")) && versions.contains(&json!("2025-11-25")));
        let mut params = if shakes_hands {
            client.initialize("2025-11-25");
            json!({})
        } else {
            inline("2026-07-28")
        };
        params["name"] = json!(SELECTED);
        assert_eq!(report(&client.request("tools/call", params))["reason"], "child-exited");
        assert_eq!(client.disconnect().status, 0);
    }
}

#[test]
fn a_bad_opening_is_answered_and_launches_nothing() {
    let (scratch, mut client) = fresh();
    client.write("\nnot json\n{\"jsonrpc\":\"2.0\",\"id\":99,\"result\":{}}\n");
    assert!(client.request("server/discover", json!({}))["error"].is_object());
    assert!(client.call(SELECTED)["error"].is_object());
    for method in ["server/discover", "tools/list"] {
        let refused = client.request(method, inline("2099-01-01"));
        assert!(refused["error"]["data"]["supported"].is_array(), "{refused}");
    }
    assert_eq!(runs(&scratch), 0);
    client.initialize("2025-11-25");
    assert_eq!(client.request("no/such", json!({}))["error"]["code"], -32601);
    assert_eq!(client.run(SELECTED)["reason"], "child-exited");
}

#[test]
fn frames_may_end_in_crlf() {
    let (_scratch, mut client) = fresh();
    client.write(&format!("{}\r\n", frame(1, "initialize", hello("2025-06-18"))));
    assert_eq!(client.receive()["result"]["protocolVersion"], "2025-06-18");
    client.write(&format!("{}\r\n", frame(2, "tools/call", json!({"name": SELECTED}))));
    assert_eq!(report(&client.receive())["reason"], "child-exited");
}

#[test]
fn a_frame_holds_at_most_16_kib() {
    let (scratch, mut client) = fresh();
    client.initialize("2025-11-25");
    let call = frame(7, "tools/call", json!({"name": SELECTED})).to_string();
    for (bytes, is_refused) in [(16_385, true), (1 << 20, true), (16_384, false)] {
        client.write(&format!("{call}{}\n", " ".repeat(bytes - call.len())));
        assert_eq!(client.receive()["error"]["code"] == -32600, is_refused);
    }
    assert_eq!(runs(&scratch), 1);
}
