//! The shell reader: any string gives parts that keep the promises of their types.
#![no_main]

use holdshort_evaluator::commands::shell::{self, Context, Dialect, Directory, Kind, Part};
use holdshort_evaluator::commands::word::Word;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let [any, bash, _, _] =
        [Dialect::Any, Dialect::Bash, Dialect::Dash, Dialect::Zsh].map(|dialect| {
            let parts = read(text, dialect);
            for (index, part) in parts.iter().enumerate() {
                assert!((index..=parts.len()).contains(&part.follows));
                check(text, part);
            }
            parts
        });
    // Reading for three shells leaves out nothing that reading for one finds.
    if !any.iter().any(is_opaque) {
        let spans: std::collections::HashSet<_> =
            any.iter().map(|it| (it.span.start, it.span.end)).collect();
        let mut programs = bash.iter().filter(|part| part.kind == Kind::Program);
        assert!(programs.all(|part| spans.contains(&(part.span.start, part.span.end))));
    }
    quoted(text);
});

fn read(text: &str, dialect: Dialect) -> Vec<Part<'_>> {
    shell::read(text, &Context { dialect, ..Context::new(Some("/home/me"), "/app") })
}

fn is_opaque(part: &Part<'_>) -> bool {
    matches!(part.kind, Kind::Opaque(_))
}

fn check(text: &str, part: &Part<'_>) {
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
    let command = format!("p '{}'", text.replace('\'', r"'\''"));
    let parts = read(&command, Dialect::Any);
    if !text.contains(['\0', '\x01', '\x7f']) && command.len() <= shell::MAX_BYTES {
        assert!(matches!(&parts[..], [part] if part.words == ["p".into(), text.into()]));
    }
}
