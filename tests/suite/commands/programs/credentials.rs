//! Commands that print git's configuration, which may hold a token.

use std::fs;

use serde_json::json;

use super::project::Project;

const COMMANDS: [&str; 8] = [
    "git remote -v",
    "git -C src remote get-url origin",
    "git config --get remote.origin.url",
    "git config --list",
    "git config --get-regexp .",
    "cat .git/config",
    "git config user.name",
    "git remote",
];

/// Which of the commands are asked about, once each text is added to its file in the home folder.
fn asked(files: &[(&str, &str)]) -> Vec<&'static str> {
    let project = Project::new();
    for (name, text) in files {
        let old = fs::read_to_string(project.home().join(name)).unwrap_or_default();
        project.scratch.write(&format!("me/{name}"), old + text);
    }
    let answers =
        project.decide(json!({"presets": ["read"], "allow": ["git config *"]}), &COMMANDS);
    assert!(answers.iter().all(|it| it["decision"] == "allow" || it["decision"] == "ask"));
    let answers = COMMANDS.into_iter().zip(answers);
    answers.filter(|(_, answer)| answer["decision"] == "ask").map(|(command, _)| command).collect()
}

#[test]
fn a_url_with_a_credential_is_not_printed_unasked() {
    let remote = "[remote \"a\"]\n\turl = https://me:word@example.com/a\n";
    let rewrite =
        "[url \"https://0123456789abcdef0123456789@example.com/\"]\r\n\tinsteadOf = ../\r\n";
    let include = "[include]\n\tpath = ~/more # mine\n";
    assert_eq!(asked(&[("app/.git/config", remote)]), COMMANDS[..6]);
    assert_eq!(asked(&[(".gitconfig", rewrite)]), COMMANDS[..6]);
    assert_eq!(asked(&[(".config/git/config", include), ("more", remote)]), COMMANDS[..6]);
}

#[test]
fn another_secret_setting_matters_only_where_all_are_printed() {
    let header = "[http]\n\textraHeader = Authorization: basic abc\n";
    assert_eq!(asked(&[("app/.git/config", header)]), COMMANDS[3..6]);
}

#[test]
fn a_user_name_is_no_credential() {
    let remotes = "[remote \"a\"]\n\turl = ssh://git@example.com:22/a\n\tpushurl = https://me@example.com/a\n";
    assert_eq!(asked(&[("app/.git/config", remotes)]), [""; 0]);
}
