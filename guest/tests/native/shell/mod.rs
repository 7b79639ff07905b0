//! The shell reader, against literal values.
//!
//! A part is shown as its words. `‹…›` is an unknown word, with its prefix and a letter for its
//! source, and a `*` after it if it splits. `glob:` marks a pattern. Parts that only touch the
//! shell's state are left out unless they open a file or export a variable.

mod flow;
mod limits;
mod opaque;
mod words;

use holdshort_evaluator::commands::shell::{
    self, Context, Dialect, Directory, Kind, Part, Redirection,
};
use holdshort_evaluator::commands::word::{Source, Word};

fn context(dialect: Dialect) -> Context<'static> {
    Context { dialect, ..Context::new(Some("/home/me"), "/app") }
}

fn read_as(dialect: Dialect, text: &str) -> Vec<Part<'_>> {
    shell::read(text, &context(dialect))
}

fn read(text: &str) -> Vec<Part<'_>> {
    read_as(Dialect::Any, text)
}

fn reason(parts: &[Part<'_>]) -> Option<&'static str> {
    parts
        .iter()
        .find_map(|part| if let Kind::Opaque(reason) = part.kind { Some(reason) } else { None })
}

fn show_word(word: &Word<'_>) -> String {
    match word {
        Word::Known(text) if text.is_empty() || text.contains([' ', '\n']) => format!("'{text}'"),
        Word::Known(text) => text.to_string(),
        Word::Glob(glob) => format!("glob:{}", glob.pattern),
        Word::Pipe => "pipe".to_owned(),
        Word::Unknown(unknown) => {
            let source = match unknown.source {
                Source::Number | Source::Integer => 'N',
                Source::Output => 'O',
                Source::Inherited => 'I',
            };
            format!("‹{}{source}›{}", unknown.prefix, if unknown.splits { "*" } else { "" })
        }
    }
}

fn show_part(part: &Part<'_>) -> String {
    let assignments =
        part.assignments.iter().map(|it| format!("{}={}", it.name, show_word(&it.value)));
    let words = part.words.iter().filter(|_| part.kind != Kind::Shell).map(show_word);
    let redirections = part.redirections.iter().map(|redirection| match redirection {
        Redirection::Read(word) => format!("<{}", show_word(word)),
        Redirection::Write(word) => format!(">{}", show_word(word)),
        Redirection::Text(word) => format!("<<{}", show_word(word)),
    });
    assignments.chain(words).chain(redirections).collect::<Vec<_>>().join(" ")
}

fn show_directories(directories: &[Directory]) -> String {
    let mut paths: Vec<&str> = directories
        .iter()
        .map(|it| if let Directory::Known(path) = it { path } else { "?" })
        .collect();
    paths.sort_unstable();
    paths.join(" ")
}

#[track_caller]
fn assert_reads(cases: &[(&str, &str)]) {
    assert_reads_in(&context(Dialect::Any), cases);
}

#[track_caller]
fn assert_reads_in(context: &Context<'_>, cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        let parts = shell::read(text, context);
        assert_eq!(reason(&parts), None, "{text}");
        let shown: Vec<_> = parts.iter().map(show_part).filter(|it| !it.is_empty()).collect();
        assert_eq!(shown.join("; "), *expected, "{text}");
    }
}
