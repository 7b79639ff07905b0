//! `holdshort mcp-catalog-stdio`.

use std::fs;

use serde_json::json;

use super::client::Client;
use super::rig::*;
use crate::support::{Ran, Scratch};

fn serve(scratch: &Scratch, options: &[&str]) -> Client {
    Client::ready(scratch.command(&[&["mcp-catalog-stdio", "c.json"], options].concat()))
}

#[test]
fn each_entry_is_a_tool_with_its_own_decision() {
    let scratch = cataloged(&[("z", MARK, "allow"), ("a", MARK, "ask"), ("d", MARK, "deny")]);
    let mut client = serve(&scratch, &[]);
    scratch.write("c.json", "the manifest is admitted once");
    let listed = client.request("tools/list", json!({}));
    let tools = listed["result"]["tools"].as_array().unwrap();
    let seen: Vec<_> = tools
        .iter()
        .map(|tool| json!([tool["name"], client.run(tool["name"].as_str().unwrap())["reason"]]))
        .collect();
    let expected = json!([
        ["aegis_action_z", "child-exited"],
        ["aegis_action_a", "policy-ask"],
        ["aegis_action_d", "policy-deny"]
    ]);
    assert_eq!((json!(seen), runs(&scratch)), (expected, 1));
}

#[test]
fn one_revoked_entry_revokes_the_catalog() {
    let scratch = cataloged(&[("a", MARK, "allow"), ("b", MARK, "allow")]);
    let mut client = serve(&scratch, &[]);
    fs::rename(scratch.path("a.r.json"), scratch.path("aside")).unwrap();
    assert_not_started(&client.run("aegis_action_a"), "configuration-unavailable");
    fs::rename(scratch.path("aside"), scratch.path("a.r.json")).unwrap();
    assert_not_started(&client.run("aegis_action_a"), "configuration-changed");
    assert_not_started(&client.run("aegis_action_b"), "configuration-changed");
    assert_eq!(runs(&scratch), 0);
}

#[test]
fn an_entrys_own_bound_wins_over_the_general_one() {
    let scratch =
        cataloged(&[("a", "yes", "allow"), ("b", "yes", "allow"), ("c", "sleep 600", "allow")]);
    let options = "--max-output a=10 --max-output 20 --timeout 10m --timeout c=50ms";
    let mut client = serve(&scratch, &Vec::from_iter(options.split(' ')));
    assert_eq!(client.run("aegis_action_a")["execution"]["stdoutBytes"], 10);
    assert_eq!(client.run("aegis_action_b")["execution"]["stdoutBytes"], 20);
    assert_interrupted(&client.run("aegis_action_c"), "runtime-timeout");
}

#[test]
fn a_server_that_cannot_start_says_why() {
    let scratch = cataloged(&[("a", MARK, "allow"), ("b", MARK, "allow")]);
    let refused = |arguments: &[&str], line: &str| {
        let ran = scratch.run(&[&["mcp-catalog-stdio"], arguments].concat());
        assert_eq!(ran, Ran { status: 2, stdout: String::new(), stderr: format!("{line}\n") });
    };
    refused(&["gone.json"], "catalog: not found");
    refused(&["c.json", "--timeout", "x=1s"], "--timeout: unknown id; the catalog has a, b");
    refused(
        &["c.json", "--max-output", "a=1", "--max-output", "a=2"],
        "--max-output: given twice for the same action",
    );
    fs::remove_file(scratch.path("b.p.json")).unwrap();
    refused(&["c.json"], "policy of entry 2: not found");
}
