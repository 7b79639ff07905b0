//! Git's configuration: a setting is found however it is spelled, and a plain file has no other.

use holdshort_evaluator::agents::sandboxed::is_plain_config;
use holdshort_evaluator::io::memory_host::{HOME, MemoryHost, PROJECT};
use holdshort_evaluator::sandbox::git;
use holdshort_evaluator::wit::commands::CommandDecision as Decision;

use super::first_line;
use crate::judging::{decision, observed, rules_file};
use crate::quoting::escaped;

/// The first line is a value and the second a comment. All of the input is also a file.
pub fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).replace(['\0', '\r'], "");
    let (value, rest) = first_line(&text);
    let (value, (comment, _)) = (format!("/hooks/{value}"), first_line(rest));
    let spelled = |section: &str, name: &str, value: &str| {
        let quoted = escaped(value, |letter| "\\\"".contains(letter));
        match bytes.len() % 5 {
            0 => format!("[{section}]\n\t{name} = \"{quoted}\" # {comment}\n"),
            1 => format!("\u{feff}[{section}] {name}=\"{quoted}\";{comment}\r\n"),
            2 => format!("#{comment}\n  [{section}] {name} = \"{quoted}\""),
            3 => format!("[{section}]\r\n{name} = \\\r\n\"{quoted}\"\r\n"),
            _ => format!("[a \"]\"] [{section}]\n{name} = \"\"\"{quoted}\"\n"),
        }
    };
    assert_eq!(hooks(&spelled("core", "hooksPath", &value)), [value]);

    let remote = spelled("remote \"a\"", "url", "https://me:word@example.com/a");
    let host = MemoryHost::with(&[
        (".git/config", &spelled("include", "path", "more")),
        (".git/more", &remote),
    ]);
    let rules = rules_file(r#""presets": ["read"]"#);
    assert_eq!(decision(&host, &rules, "git remote -v"), Decision::Ask);

    let (named, is_plain) = (hooks(&text), is_plain_config(&text, || false));
    assert!(!is_plain || named.is_empty(), "{named:?}");
    assert!(!is_plain_config(&format!("{text}\n[core] fsmonitor = a\n"), || false));
    assert!(!is_plain_config(&format!("{text}\nfsmonitor = a\n"), || false));
    true
}

fn hooks(config: &str) -> Vec<String> {
    let path = format!("{HOME}/.gitconfig");
    let host = MemoryHost::with(&[(&path, config)]);
    observed(&host, |queries| git::named(queries, vec![path.clone()], Some(HOME), PROJECT).hooks)
}
