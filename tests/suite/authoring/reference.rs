//! The overview, completions and the man page.

use crate::support::Scratch;

const POLICY: &str = r#"{"format_version": 3, "kind": "check-policy", "scope": "files",
    "checks": [{"id": "test", "argv": ["true"]}]}"#;

fn printed(arguments: &[&str]) -> String {
    let ran = Scratch::new().run(arguments);
    assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
    ran.stdout
}

/// The top-level commands, as clap's own completion script lists them.
fn commands() -> Vec<String> {
    let script = printed(&["completions", "fish"]);
    let offers = script.lines().filter(|line| line.contains("\"__fish_holdshort_needs_command\""));
    let names = offers.filter_map(|line| line.split(" -a \"").nth(1)?.split('"').next());
    let names: Vec<_> = names.filter(|name| *name != "help").map(str::to_owned).collect();
    assert!(names.len() > 10, "{script}");
    names
}

#[test]
fn help_all_lists_every_command_once() {
    let help = printed(&["--help-all"]);
    let checks =
        ["add", "remove", "init", "plan", "prepare", "run", "evidence", "complete", "diff"];
    let top = commands().into_iter().filter(|name| name != "checks");
    for name in top.chain(checks.map(|name| format!("checks {name}"))) {
        let lines = Vec::from_iter(
            help.lines().filter_map(|line| line.strip_prefix(&format!("  {name}  "))),
        );
        assert!(matches!(lines[..], [about] if !about.trim().is_empty()), "{name} in:\n{help}");
    }
    assert!(help.lines().all(|line| line.len() <= 100), "{help}");
}

#[test]
fn help_lists_only_the_daily_commands() {
    let help = printed(&["--help"]);
    let checks = printed(&["checks", "--help"]);
    assert!(help.contains("\n  verify ") && help.contains("\n  checks add "), "{help}");
    assert!(checks.contains("\n  add "), "{checks}");
    for text in [&help, &checks] {
        assert!(text.contains("--help-all"), "{text}");
        for word in ["prepare", "approv", "action", "route", "catalog"] {
            assert!(!text.contains(word), "{word} in:\n{text}");
        }
    }
    assert_eq!(printed(&["-h"]), help);
    assert_eq!(printed(&["help"]), help);
    assert_eq!(Scratch::new().run(&[]).stderr, help);
}

#[test]
fn the_first_screen_is_enough_to_start() {
    let help = printed(&["--help"]);
    let start = help.lines().take(24).filter(|line| line.starts_with("  holdshort "));
    let script = Vec::from_iter(start).join(" &&\n").replace("git status", "echo started");
    let scratch = Scratch::new();
    scratch.write("app/a", "").write("app/.agentic/checks.json", POLICY);
    let init = "init --yes --agent claude && holdshort trust --yes --unconfined";
    let ran =
        super::examples::shell(&scratch, &format!("cd app && {}", script.replace("init", init)));
    assert!(ran.status == 0 && ran.stdout.contains("started\n"), "{ran:?}");
}

#[test]
fn completions_reach_nested_options() {
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script = printed(&["completions", shell]);
        assert!(script.contains("decision") && script.contains("show-env"), "{shell}");
    }
}

#[test]
fn the_man_page_covers_every_command() {
    let page = printed(&["man"]).replace("\\-", "-");
    assert!(page.is_ascii());
    assert!(page.contains("\n.TH holdshort 1") && page.contains("--decision"), "{page}");
    for name in commands() {
        assert!(page.contains(&format!("\n.SS \"holdshort {name}")), "{name}");
    }
    assert!(page.contains("\n.SS \"holdshort hook\"\n"), "it runs without a subcommand too");
}
