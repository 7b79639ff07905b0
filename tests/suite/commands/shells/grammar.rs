//! The reader's grammar, against `bash -n` and the `rable` parser.

use std::collections::BTreeSet;
use std::process::{Command, Stdio};

use holdshort_evaluator::commands::shell::{self, Context, Dialect, Kind, Part};

use super::{installed, near_misses, seeds};

fn read(text: &str) -> Vec<Part<'_>> {
    shell::read(text, &Context { dialect: Dialect::Bash, ..Context::new(Some("/home/me"), "/app") })
}

fn is_read(parts: &[Part<'_>]) -> bool {
    parts.iter().all(|part| !matches!(part.kind, Kind::Opaque(_)))
}

#[test]
fn what_bash_cannot_parse_is_opaque() {
    let Some((_, bash)) = installed(&["bash"]).pop() else { return };
    let strings = near_misses(&seeds());
    let plain: Vec<_> = strings.iter().filter(|text| is_read(&read(text))).collect();
    assert!(plain.len() > strings.len() / 3);
    for text in plain {
        let mut command = Command::new(&bash);
        let output = command
            .args(["-n", "-c", "--", text])
            .env_clear()
            .stdin(Stdio::null())
            .output()
            .unwrap();
        assert!(output.status.success(), "{text:?}: {}", String::from_utf8_lossy(&output.stderr));
    }
}

#[test]
fn every_command_that_rable_finds_is_a_part() {
    let (strings, mut compared) = (near_misses(&seeds()), 0);
    // rable ends a here-document at its delimiter with a blank after it, which no shell does.
    for text in strings.iter().filter(|text| !text.contains("E \n")) {
        let parts = read(text);
        let Some(nodes) = is_read(&parts).then(|| rable::parse(text, false).ok()).flatten() else {
            continue;
        };
        let found = format!("{nodes:?}").matches("kind: Command {").count();
        let places: BTreeSet<_> =
            parts.iter().map(|part| (part.span.start, part.span.end)).collect();
        assert!(places.len() >= found, "{text:?}: rable finds {found} commands");
        compared += 1;
    }
    assert!(compared > strings.len() / 3);
}
