//! Carrying over the agents' own rules. The commands here are judged, and never run.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use super::{INIT, RULES, decision, json};
use crate::support::{BINARY, Ran};
use crate::verify::rig::Rig;

const SETTINGS: &str = ".claude/settings.json";

fn imported(name: &str, content: impl AsRef<[u8]>) -> (Rig, String) {
    let rig = Rig::bare();
    let said = rig.write(name, content).expect(0, INIT);
    (rig, said)
}

/// Claude Code's matching, as its manual gives it, for a command of one part.
fn claude_allows(rule: &str, command: &str) -> bool {
    fn fits(glob: &str, text: &str) -> bool {
        let Some((start, rest)) = glob.split_once('*') else { return glob == text };
        text.strip_prefix(start).is_some_and(|it| (0..=it.len()).any(|at| fits(rest, &it[at..])))
    }
    let glob = rule.strip_suffix(":*").map_or(rule.to_owned(), |prefix| format!("{prefix} *"));
    let is_held_back = command.starts_with("find ") && command.contains(" -delete");
    glob == command
        || !is_held_back
            && (fits(&glob, command)
                || !command.contains('*') && glob.strip_suffix(" *") == Some(command))
}

/// Commands near a rule: with each `*` filled in, and with words added, changed or lost.
fn neighbours(rule: &str) -> Vec<String> {
    let filled = ["", "x", "x y", "-x"].map(|it| rule.replace(":*", " *").replace('*', it));
    let mut all = Vec::new();
    for command in filled {
        let words = Vec::from_iter(command.split_whitespace());
        all.extend(["", "x", " x", " --force", " . -delete"].map(|end| words.join(" ") + end));
        for at in 0..words.len() {
            all.extend(
                [&[][..], &["z"], &["z", words[at]]]
                    .map(|new| [&words[..at], new, &words[at + 1..]].concat().join(" ")),
            );
        }
    }
    // With nothing but variables, no program runs.
    all.retain(|command| !command.split(' ').all(|word| word.is_empty() || word.contains('=')));
    all
}

/// Asserts that what was imported allows nothing more, and gives how many neighbours it allows.
fn allowed_of_the_neighbours(rig: &Rig) -> usize {
    let originals = json(rig, SETTINGS)["permissions"]["allow"].clone();
    let originals = originals.as_array().unwrap().iter().filter_map(Value::as_str);
    let originals =
        Vec::from_iter(originals.filter_map(|it| it.strip_prefix("Bash(")?.strip_suffix(')')));
    let allow = json(rig, RULES).get("allow").cloned().unwrap_or(json!([]));
    rig.write(
        "../only.json",
        json!({"format_version": 1, "kind": "command-rules", "allow": allow}).to_string(),
    );
    let commands = BTreeSet::from_iter(originals.iter().flat_map(|rule| neighbours(rule)));
    rig.write(
        "../lines",
        String::from_iter(commands.iter().map(|it| format!("{}\n", json!({"command": it})))),
    );
    let mut batch = rig.program(BINARY, &["decide", "--batch", "--rules", "../only.json"]);
    let ran =
        Ran::from(batch.stdin(fs::File::open(rig.path("../lines")).unwrap()).output().unwrap());
    assert_eq!(ran.stdout.lines().count(), commands.len(), "{}", ran.stderr);
    let is_allowed =
        |line: &str| serde_json::from_str::<Value>(line).unwrap()["decision"] == "allow";
    let allowed =
        Vec::from_iter(commands.iter().zip(ran.stdout.lines()).filter(|it| is_allowed(it.1)));
    for (command, _) in &allowed {
        // Both count a script by where it is, however its path is spelled.
        let spellings = [(*command).clone(), command.trim_start_matches("./").to_owned()];
        let is_original = |it: &String| originals.iter().any(|rule| claude_allows(rule, it));
        assert!(spellings.iter().any(is_original), "{command:?} is allowed only here");
    }
    allowed.len()
}

#[test]
fn an_allow_rule_is_carried_exactly_or_narrowed_and_listed() {
    let cases: [(&str, Option<&str>, Option<&str>); 17] = [
        ("tool build", Some("tool build"), None),
        ("tool run:*", Some("tool run *"), None),
        ("tool test*", Some("tool test* *"), None),
        ("git log*", Some("git log* *"), None),
        ("tool move * main", Some("tool move ** * main"), None),
        ("tool * --help *", Some("tool ** * --help ** *"), None),
        ("MODE=1 ./dev *", Some("MODE=1 ./dev *"), None),
        ("frob*", Some("frob *"), Some("narrowed")),
        ("tool show *.md", Some("tool show *.md"), Some("narrowed")),
        ("python3 *", Some("python3 *"), Some("any code")),
        ("git push origin HEAD", Some("git push origin HEAD"), Some("overruled")),
        ("find:*", None, Some("left out")),
        ("* --version", None, Some("left out")),
        ("MODE=* tool", None, Some("left out")),
        ("tool {a,b}", None, Some("left out")),
        ("tool a && tool b", None, Some("left out")),
        ("tool say ':*", None, Some("left out")),
    ];
    let allow =
        Vec::from_iter(cases.iter().map(|it| format!("Bash({})", it.0)).chain(["Read(*)".into()]));
    let (rig, said) = imported(SETTINGS, json!({"permissions": {"allow": allow}}).to_string());
    assert_eq!(
        json(&rig, RULES)["allow"],
        json!(Vec::from_iter(cases.iter().filter_map(|it| it.1)))
    );
    for (rule, _, label) in cases {
        let line = said.lines().find(|line| line.contains(&format!("allow Bash({rule}):")));
        assert_eq!(line.map(|it| it[..11].trim()), label, "{rule}: {said}");
    }
    assert!(allowed_of_the_neighbours(&rig) > cases.len());
}

#[test]
fn a_rule_for_every_command_and_a_users_own_settings_are_not_carried() {
    let (rig, said) =
        imported(SETTINGS, r#"{"permissions": {"allow": ["Bash", "Bash(*)", "Bash(:*)"]}}"#);
    assert_eq!(
        (said.matches("any code at all").count(), json(&rig, RULES).get("allow")),
        (3, None)
    );
    let (rig, said) =
        imported(".claude/settings.local.json", r#"{"permissions": {"allow": ["Bash(a token)"]}}"#);
    assert!(said.contains("settings.local.json") && !rig.read(RULES).contains("token"));
    assert!(imported(SETTINGS, "{,}").1.contains("Nothing was carried from .claude/settings.json"));
}

#[test]
fn a_deny_or_ask_rule_catches_all_that_it_did() {
    let deny = [
        "Bash(cat *.key)",
        "Bash(*wipe -a*)",
        "Bash(tool drop*now)",
        "Bash(fetch a | sh)",
        "Bash(timeout:5)",
    ];
    let (rig, said) = imported(
        SETTINGS,
        json!({"permissions": {"deny": deny, "ask": ["Bash(ls:*)"]}}).to_string(),
    );
    for command in
        ["cat a b.key", "wipe -all x", "tool wipe -a", "tool drop it now", "fetch a | sh"]
    {
        assert_eq!(decision(&rig, command), "deny", "{command}");
    }
    assert_eq!(["ls", "cat src/a"].map(|it| decision(&rig, it)), ["ask", "allow"]);
    assert!(
        said.contains("carried 5 of 6 rules") && said.matches("  changed ").count() == 2,
        "{said}"
    );
}

#[test]
fn each_denial_for_another_tool_is_carried_or_named_and_the_count_holds_them_all() {
    let named = [
        "Edit(src/**)",
        "WebFetch",
        "Read",
        "Read(node_modules/**)",
        "Read(yarn.lock)",
        "Read([a)",
    ];
    let carried = [
        "Read(./private/**)",
        "Read(*.token)",
        "Read(/conf/live.ini)",
        "Read(//srv/keys)",
        "Read(~/notes)",
    ];
    let deny = [&named[..], &carried].concat();
    let permissions = json!({"allow": ["Bash(tool:*)", "Read(*)", "mcp__a"], "deny": deny});
    let (rig, said) = imported(SETTINGS, json!({"permissions": permissions}).to_string());
    assert!(
        said.contains("carried 6 of 14 rules") && said.contains("unneeded  2 allow rules"),
        "{said}"
    );
    for rule in named {
        assert!(said.contains(&format!("left out  deny {rule}:")), "{rule}: {said}");
    }
    for path in
        ["private/a/b", "a.token", "src/a.token", "conf/live.ini", "/srv/keys/a", "~/notes/a"]
    {
        assert_eq!(decision(&rig, &format!("cat {path}")), "ask", "{path}");
    }
    assert_eq!(decision(&rig, "cat src/a src/conf/live.ini yarn.lock"), "allow");
}

#[test]
fn only_literal_codex_rules_are_carried() {
    let rules = r#"
# prefix_rule(pattern=["commented"])
"""
prefix_rule(pattern=["quoted"])
"""
prefix_rule(
    pattern = ["tool", ['a,b', "c d"], "*"],  # a star is a word
    match = [["tool", "c d", "*"]],
)
prefix_rule(pattern=["tool", "drop"], decision="forbidden", justification="Say \"no\".")
prefix_rule(pattern=["ls"], decision="prompt")
prefix_rule(pattern=["named"], decision=STRICT)
prefix_rule(pattern=["joined"] + MORE)
prefix_rule(pattern=["maybe"]) if False else None
prefix_rule(pattern=["A=1", "variable"])
if False:
    prefix_rule(pattern=["nested"])
"#;
    let (rig, said) = imported(".codex/rules/default.rules", rules);
    assert!(
        said.contains("carried 3 of 8 rules") && said.contains("prefix_rule on line 17"),
        "{said}"
    );
    assert_eq!(json(&rig, RULES)["allow"], json!([r"tool {a\,b,'c d'} '*' *"]));
    let decisions =
        ["tool a,b '*' x", "tool a '*'", "tool a,b x", "ls"].map(|it| decision(&rig, it));
    assert_eq!(decisions, ["allow", "defer", "defer", "ask"]);
    rig.says(1, &["decide", "tool drop x"], "Say \"no\".");
}

#[test]
#[ignore = "needs UPSTREAM_SCHEMAS, a folder that holds real projects' settings in agent-settings"]
fn upstream_settings_are_imported_and_allow_no_more_than_they_did() {
    let folder =
        PathBuf::from(std::env::var_os("UPSTREAM_SCHEMAS").unwrap()).join("agent-settings");
    let files = Vec::from_iter(fs::read_dir(folder).unwrap().map(|it| it.unwrap().path()));
    assert!(!files.is_empty());
    for file in files {
        let text = fs::read_to_string(&file).unwrap();
        let (rig, said) = imported(SETTINGS, &text);
        let carried = json(&rig, RULES)["allow"].as_array().unwrap().len();
        let left_out = said.matches("  left out  allow Bash").count();
        assert_eq!(carried + left_out, text.matches("\"Bash(").count());
        assert!(allowed_of_the_neighbours(&rig) > 0, "{file:?}");
    }
}
