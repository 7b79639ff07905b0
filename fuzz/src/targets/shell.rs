//! The shell reader: any string gives parts that keep the promises of their types.

use holdshort_evaluator::commands::shell::{self, Context, Dialect, Directory, Kind, Part};
use holdshort_evaluator::commands::word::Word;

use crate::quoting::single_quoted;

pub fn check(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let [any, bash, _, _] =
        [Dialect::Any, Dialect::Bash, Dialect::Dash, Dialect::Zsh].map(|dialect| {
            let parts = read(text, dialect);
            for (index, part) in parts.iter().enumerate() {
                assert!((index..=parts.len()).contains(&part.follows));
                check_part(text, part);
            }
            parts
        });
    // Reading for three shells leaves out nothing that reading for one finds.
    let is_read = !any.iter().any(is_opaque);
    if is_read {
        let spans: std::collections::HashSet<_> =
            any.iter().map(|it| (it.span.start, it.span.end)).collect();
        let mut programs = bash.iter().filter(|part| part.kind == Kind::Program);
        assert!(programs.all(|part| spans.contains(&(part.span.start, part.span.end))));
    }
    quoted(text);
    is_read
}

fn read(text: &str, dialect: Dialect) -> Vec<Part<'_>> {
    shell::read(text, &Context { dialect, ..Context::new(Some("/home/me"), "/app") })
}

fn is_opaque(part: &Part<'_>) -> bool {
    matches!(part.kind, Kind::Opaque(_))
}

fn check_part(text: &str, part: &Part<'_>) {
    assert!(text.get(part.span.start..part.span.end).is_some());
    assert!(part.kind != Kind::Program || matches!(part.words.first(), Some(Word::Known(_))));
    assert!(part.assignments.iter().all(|assignment| !matches!(assignment.value, Word::Glob(_))));
    assert!(!part.directories.is_empty());
    for directory in part.directories.iter() {
        assert!(!matches!(directory, Directory::Known(path) if !path.starts_with('/')));
    }
}

/// Any text in single quotes is that one word.
fn quoted(text: &str) {
    let command = format!("p {}", single_quoted(text));
    let parts = read(&command, Dialect::Any);
    if !text.contains(['\0', '\x01', '\x7f']) && command.len() <= shell::MAX_BYTES {
        assert!(matches!(&parts[..], [part] if part.words == ["p".into(), text.into()]));
    }
}
