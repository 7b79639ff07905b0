//! From a pattern's text to its words, and from a command's words to a pattern.

use std::borrow::Cow;
use std::iter::Peekable;
use std::mem;
use std::str::Chars;

use super::Pattern;
use super::word::{PatternWord, Piece};
use crate::base::escape::is_hidden;

/// A cause and its fix.
pub type Mistake = (&'static str, &'static str);

const MAX_BRACE_DEPTH: usize = 8;
const UNCLOSED_QUOTE: Mistake = ("unclosed quote in a pattern", "close it, or put `\\` before it");

impl Pattern {
    pub fn parse(text: &str) -> Result<Self, Mistake> {
        let (mut variables, mut words) = (Vec::new(), Vec::new());
        let mut rest = text.trim_start_matches(is_blank);
        while !rest.is_empty() {
            let variable =
                rest.split_once('=').filter(|split| words.is_empty() && is_name(split.0));
            let (word, after) = word(variable.map_or(rest, |(_, value)| value))?;
            match variable {
                Some((name, _)) => variables.push((name.to_owned(), word)),
                None => words.push(word),
            }
            rest = after.trim_start_matches(is_blank);
        }
        if words.is_empty() {
            return Err(("a pattern with no program", "write a command, such as \"make docs\""));
        }
        Ok(Self { variables, program: words.remove(0), arguments: words })
    }
}

/// The first two words of a pattern that is sure to parse, where they are plain text. Most patterns
/// are like that, and need not be parsed until their program is met.
pub fn plain_words(text: &str) -> Option<(&str, Option<&str>)> {
    let is_simple = |byte: u8| is_plain(byte) || matches!(byte, b' ' | b'*');
    if !text.bytes().all(is_simple) {
        return None;
    }
    let is_text = |word: &&str| !word.bytes().any(|byte| byte == b'*');
    let mut words = text.split_ascii_whitespace();
    let program = words.next().filter(|word| is_text(word) && !word.contains('='))?;
    Some((program, words.next().filter(is_text)))
}

/// The pattern word that matches this text alone.
pub fn spell(text: &str) -> Cow<'_, str> {
    if !text.is_empty() && text.bytes().all(is_plain) {
        return text.into();
    }
    format!("'{}'", text.replace('\'', r"'\''")).into()
}

fn is_plain(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'+'..=b':' | b'@'..=b'Z' | b'_' | b'=' | b'%')
}

fn is_blank(character: char) -> bool {
    matches!(character, ' ' | '\t')
}

fn is_name(text: &str) -> bool {
    text.starts_with(|first: char| !first.is_ascii_digit())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// The word that `text` starts with, and what follows it.
fn word(text: &str) -> Result<(PatternWord, &str), Mistake> {
    let ends_word = |rest: &str| rest.chars().next().is_none_or(is_blank);
    if let Some(rest) = text.strip_prefix('*').filter(|rest| ends_word(rest)) {
        return Ok((PatternWord::Any, rest));
    }
    let after_home = ["~", "$HOME", "${HOME}", "\"$HOME\""]
        .iter()
        .find_map(|home| text.strip_prefix(home))
        .filter(|rest| ends_word(rest) || rest.starts_with('/'));
    let mut pieces = Vec::from_iter(after_home.map(|_| Piece::Home));
    let text = after_home.unwrap_or(text);
    let mut characters = text.chars().peekable();
    // For each open brace: what came before it, and its finished choices.
    let mut open: Vec<(Vec<Piece>, Vec<Vec<Piece>>)> = Vec::new();
    let mut taken = 0;
    while let Some(character) = characters.next_if(|next| !is_blank(*next)) {
        taken += character.len_utf8();
        match (character, open.last_mut()) {
            ('\'' | '"' | '\\', _) => taken += quoted(character, &mut characters, &mut pieces)?,
            ('*', _) => pieces.push(Piece::Star),
            ('{', _) => open.push((mem::take(&mut pieces), Vec::new())),
            (',', Some((_, choices))) => choices.push(mem::take(&mut pieces)),
            ('}', Some(_)) => pieces = closed(open.pop().unwrap_or_default(), pieces),
            ('|' | '&' | ';' | '<' | '>' | '(' | ')' | '`' | '\n', _) => {
                let fix = "a pattern is one command's words: write one for each, or quote the mark";
                return Err(("a shell operator in a pattern", fix));
            }
            // It would switch a `deny` rule off unseen.
            _ if is_hidden(character) => {
                return Err((
                    "invisible character in a pattern",
                    "delete it, or type a plain space",
                ));
            }
            _ => push(&mut pieces, character),
        }
        if open.len() > MAX_BRACE_DEPTH {
            return Err(("more than 8 levels of braces", "write several patterns"));
        }
    }
    if !open.is_empty() {
        return Err(("unclosed `{` in a pattern", "close it before the next space, or quote it"));
    }
    let word = match pieces.as_mut_slice() {
        [] => PatternWord::Plain(String::new()),
        [Piece::Text(text)] => PatternWord::Plain(mem::take(text)),
        _ => PatternWord::Pieces(pieces),
    };
    Ok((word, text.get(taken..).unwrap_or_default()))
}

/// Takes what `mark` quotes, and tells how many bytes that was.
fn quoted(
    mark: char,
    characters: &mut Peekable<Chars<'_>>,
    pieces: &mut Vec<Piece>,
) -> Result<usize, Mistake> {
    if mark == '\\' {
        let character = characters.next().ok_or(("a pattern ends in `\\`", "double it"))?;
        push(pieces, character);
        return Ok(character.len_utf8());
    }
    let mut taken = 0;
    loop {
        let character = characters.next().ok_or(UNCLOSED_QUOTE)?;
        taken += character.len_utf8();
        if character == mark {
            return Ok(taken);
        }
        let escaped =
            characters.next_if(|next| (mark, character) == ('"', '\\') && "\"\\$`".contains(*next));
        taken += usize::from(escaped.is_some());
        push(pieces, escaped.unwrap_or(character));
    }
}

/// Braces without a comma are text, as in `find -exec wc {} +`.
fn closed(
    (mut before, mut choices): (Vec<Piece>, Vec<Vec<Piece>>),
    last: Vec<Piece>,
) -> Vec<Piece> {
    if choices.is_empty() {
        push(&mut before, '{');
        for piece in last {
            match piece {
                Piece::Text(text) => text.chars().for_each(|letter| push(&mut before, letter)),
                other => before.push(other),
            }
        }
        push(&mut before, '}');
    } else {
        choices.push(last);
        before.push(Piece::Either(choices));
    }
    before
}

fn push(pieces: &mut Vec<Piece>, character: char) {
    match pieces.last_mut() {
        Some(Piece::Text(text)) => text.push(character),
        _ => pieces.push(Piece::Text(character.into())),
    }
}
