//! `decide` on Windows, and on trees too large to make for a test.

use holdshort_evaluator::commands::decide;
use holdshort_evaluator::commands::judge::Sandboxing;
use holdshort_evaluator::wit::commands::CommandDecision::{self, Allow, Ask, Defer};
use holdshort_evaluator::wit::commands::{CommandFacts, CommandInput, CommandString, RulesSource};
use holdshort_evaluator::wit::queries::{FileKind, ListedName};
use holdshort_evaluator::wit::types::{Platform, Style};
use serde_json::json;

use crate::actions::document;
use crate::machine::Machine;

#[track_caller]
fn expect(machine: &Machine, decision: CommandDecision, text: &str) {
    let (platform, directory) = match machine.variables.get("USERPROFILE") {
        Some(_) => (Platform::Windows, "C:/Users/me/app"),
        None => (Platform::Linux, "/home/me/app"),
    };
    let rules = json!({"format_version": 1, "kind": "command-rules", "presets": ["read"]});
    let mut facts = CommandFacts {
        platform,
        directory: directory.into(),
        project: Some(directory.into()),
        rules: RulesSource::Given(document(&rules)),
        style: Style::Text,
        inputs: vec![CommandInput::Command(CommandString { text: text.into(), cwd: None })],
        observations: Vec::new(),
    };
    loop {
        let mut step = decide(&facts, Sandboxing::Ignored).unwrap();
        if let Some(verdict) = step.verdicts.remove(0) {
            return assert_eq!(verdict.decision, decision, "{text}: {}", verdict.reason);
        }
        facts.observations.extend(machine.answers(step.queries));
    }
}

#[test]
fn a_windows_path_is_allowed_only_if_it_has_one_meaning() {
    let mut machine = Machine::windows();
    machine.file("C:/Users/me/app/src/a.txt", "");
    machine.link("C:/Users/me/app/inner", "C:/Users/me/app/src");
    for (decision, text) in [
        (Allow, "cat src/*.txt"),
        (Allow, "cd C:/Users/me/app/src && cat a.txt"),
        (Allow, "cat /c/Users/me/app/src/a.txt"),
        (Allow, "cat src/../src/a.txt inner/a.txt"),
        (Defer, "cat inner/../src/a.txt"),
        (Defer, "cat src/a.txt."),
        (Defer, "cat src/a.txt:stream"),
    ] {
        expect(&machine, decision, text);
    }
    expect(machine.folder("C:/c"), Defer, "cat /c/Users/me/app/src/a.txt");
}

#[test]
fn a_path_too_long_for_the_system_is_not_allowed() {
    for (bytes, decision) in [(4_095, Allow), (4_096, Defer)] {
        expect(&Machine::linux(), decision, &format!("cat /opt/{}", "a".repeat(bytes - 5)));
    }
}

#[test]
fn a_system_folder_that_usually_holds_secrets_is_not_searched() {
    let mut machine = Machine::linux();
    machine.file("/etc/hosts", "").file("/opt/a", "");
    expect(&machine, Defer, "grep -r x /etc");
    expect(&machine, Allow, "grep -r x /opt");
}

#[test]
fn gits_files_past_the_32nd_may_hold_a_credential() {
    // The system's, the user's two and the repository's own come first.
    for (included, decision) in [(28, Allow), (29, Ask)] {
        let mut machine = Machine::linux();
        let config = "[include]\n".to_owned() + &"path = more\n".repeat(included);
        machine.file("/home/me/app/.git/config", &config).file("/home/me/app/.git/more", "");
        expect(&machine, decision, "git remote -v");
    }
}

#[test]
fn a_search_of_more_than_10_000_folders_is_not_allowed() {
    let mut machine = Machine::linux();
    for number in 1..10_000 {
        machine.folder(&format!("/opt/{number}"));
    }
    expect(&machine, Allow, "grep -r x /opt");
    expect(machine.folder("/opt/last"), Defer, "grep -r x /opt");
}

#[test]
fn a_search_stops_once_it_has_seen_more_than_100_000_names() {
    let mut machine = Machine::linux();
    machine.file("/opt/a/CACHEDIR.TAG", "").folder("/opt/b");
    let names = (3..100_000).map(|number| format!("{number}"));
    let names = names.map(|name| ListedName { name, kind: FileKind::File });
    machine.listings.get_mut("/opt/a").unwrap().extend(names);
    expect(&machine, Allow, "grep -r x /opt");
    expect(machine.file("/opt/a/last", ""), Defer, "grep -r x /opt");
}
