//! Guessing which paths a string names, so that a batch need not judge it once only to learn that.
//!
//! A wrong guess costs a fact that nobody reads, or a round. It never changes a verdict.

use super::shell_context::ShellContext;
use crate::base::path;
use crate::io::queries::Queries;
use crate::wit::commands::CommandString;

/// A longer string mostly goes on as a script or a message.
const MAX_BYTES: usize = 1_024;

pub fn paths(queries: &Queries<'_>, shell_context: &ShellContext<'_>, string: &CommandString) {
    let cwd = string
        .cwd
        .as_ref()
        .map(|cwd| path::absolute(shell_context.platform, shell_context.directory, cwd));
    let mut directory = cwd.unwrap_or_else(|| shell_context.directory.to_owned());
    if directory.len() > MAX_BYTES {
        return;
    }
    let text = string.text.as_bytes();
    let text = text.get(..MAX_BYTES).unwrap_or(text);
    let (mut before, mut quote): (&[u8], Option<u8>) = (b"&&", None);
    let ends_word = |byte: &u8| {
        match quote {
            None if matches!(byte, b'"' | b'\'') => quote = Some(*byte),
            Some(open) if open == *byte => quote = None,
            _ => {}
        }
        quote.is_none() && matches!(byte, b' ' | b'\n' | b';')
    };
    for word in text.split(ends_word).take_while(|word| !word.starts_with(b"<<")) {
        let is_program = matches!(before, b"" | b"&&" | b"||" | b"|");
        if let Some(path) = as_path(word).filter(|_| !is_program) {
            queries.prefetch(|| {
                queries.resolve(&path::absolute(shell_context.platform, &directory, path))
            });
            if matches!(before, b"cd" | b"-C") {
                directory = path::normal(&directory, path);
            }
        }
        before = word;
    }
}

fn as_path(word: &[u8]) -> Option<&str> {
    let word = match word {
        [b'"', inside @ .., b'"'] => inside,
        // Go's packages below a folder.
        [folder @ .., b'.', b'.', b'.'] => folder,
        [] | [b'-', ..] => return None,
        bare => bare,
    };
    let is_plain = |byte: &u8| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'/' | b'.' | b'-' | b'_' | b'@')
    };
    str::from_utf8(word).ok().filter(|_| word.iter().all(is_plain))
}
