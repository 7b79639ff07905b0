//! Which rules count, and what makes a file invalid.

use serde_json::{Value, json};

use super::Machine;

const USER: &str = "me/.config/holdshort/rules.json";
const PROJECT: &str = "me/app/.agentic/rules.json";

fn decision(machine: &Machine, string: &str) -> Value {
    machine.run(&["decide", "--format", "json", string]).json()["decision"].take()
}

#[test]
fn an_untrusted_project_can_only_restrict() {
    let machine = Machine::new();
    machine.save("me/dotfiles/rules.json", &json!({"presets": ["read"]}));
    machine.link(USER, "../../dotfiles/rules.json");
    let paths = json!({"read": ["~"], "secret": ["notes.txt"]});
    machine.save(
        PROJECT,
        &json!({"presets": ["edit"], "allow": ["mytool"], "deny": ["wc *"], "paths": paths}),
    );
    for (string, expected) in [
        ("ls", "allow"),
        ("mytool", "defer"),
        ("touch new", "defer"),
        ("cat out/diary.txt", "defer"),
        ("cat notes.txt", "ask"),
        ("wc", "deny"),
    ] {
        assert_eq!(decision(&machine, string), expected, "{string}");
    }
    assert!(machine.run(&["decide", "ls"]).stderr.contains("is not trusted"));
    let alone = machine.run(&["decide", "--rules", "../.config/holdshort/rules.json", "wc"]);
    assert_eq!((alone.status, alone.stderr.as_str()), (0, ""));
    assert_eq!(machine.run(&["validate", "../.config/holdshort/rules.json"]).status, 0);
}

#[test]
fn a_note_asks_for_trust_only_while_that_would_allow_more() {
    let machine = Machine::new();
    let note = |keys: &Value| {
        machine.save(PROJECT, keys);
        machine.run(&["decide", "ls"]).stderr
    };
    for keys in [
        json!({"presets": ["read"]}),
        json!({"allow": ["a"]}),
        json!({"paths": {"read": ["a"]}}),
        json!({"sandbox": false}),
        json!({"sandbox": {"outside": ["a"]}}),
        json!({"sandbox": {"ports": [80]}}),
        json!({"sandbox": {"show": ["a"]}}),
    ] {
        assert!(note(&keys).contains("is not trusted"), "{keys}");
    }
    let restricting = json!({"deny": ["a"]});
    assert_eq!(note(&restricting), "");
    assert_eq!(machine.run(&["trust", "--yes"]).status, 0);
    assert_eq!(note(&restricting), "");
}

#[test]
fn an_invalid_file_allows_nothing() {
    let machine = Machine::new();
    machine.save(USER, &json!({"presets": ["read"], "deny": ["wipe"]}));
    machine.0.write(PROJECT, "{");
    assert_eq!(
        (decision(&machine, "ls"), decision(&machine, "wipe")),
        (json!("ask"), json!("deny"))
    );
    machine.0.write(USER, "{");
    machine.run(&["decide", "--format", "json", "ls"]).assert_refused("holdshort/rules.json");
    machine.run(&["decide", "--batch", "--rules", "missing.json"]).assert_refused("not found");
}

#[test]
fn a_dead_link_to_the_users_rules_is_not_taken_for_no_rules() {
    for link in [USER, "me/.config/holdshort"] {
        let machine = Machine::new();
        machine.link(link, "moved");
        machine.run(&["decide", "--format", "json", "ls"]).assert_refused("leads nowhere");
    }
    let machine = Machine::new();
    machine.link("me/.config/holdshort", "../elsewhere");
    assert_eq!(decision(&machine, "ls"), "defer");
}

#[test]
fn each_fault_is_named() {
    let machine = Machine::new();
    for (keys, fault) in [
        (json!({"alow": []}), "did you mean \"allow\"?"),
        (json!({"presets": ["reed"]}), "did you mean \"read\"?"),
        (json!({"otherwise": "allow"}), "only a rule or a preset can allow"),
        (json!({"allow": [" "]}), "no program"),
        (json!({"allow": ["A=1"]}), "no program"),
        (json!({"allow": ["a 'b"]}), "unclosed quote"),
        (json!({"allow": ["a {b, c}"]}), "unclosed `{`"),
        (json!({"deny": ["git\u{a0}push"]}), "invisible character"),
        (json!({"deny": ["curl * | sh"]}), "shell operator"),
        (json!({"deny": [{"pattern": "a *", "matches": ["b"]}]}), "misses this example"),
        (json!({"deny": [{"pattern": "a *", "misses": ["nice a b"]}]}), "matches this example"),
        (json!({"allow": [{"pattern": "a *", "matches": ["./a"]}]}), "misses this example"),
        (json!({"paths": {"write": ["$HOME/a"]}}), "only `~/` is expanded"),
        (json!({"paths": {"write": ["~other/a"]}}), "only `~/` is expanded"),
        (json!({"paths": {"write": [""]}}), "not a path"),
        (json!({"paths": {"read": ["a/*"]}}), "wildcard"),
        (json!({"paths": {"secret": ["a/[b"]}}), "malformed glob"),
    ] {
        let path = machine.save("rules.json", &keys);
        machine.run(&["decide", "--format", "json", "--rules", &path, "ls"]).assert_refused(fault);
        let validated = machine.run(&["validate", &path]);
        assert!(validated.status == 2 && validated.stdout.contains(fault), "{validated:?}");
    }
}
