//! Enough of Starlark to find the calls in a rules file whose arguments are all written out.

use std::iter::Peekable;
use std::slice;

const MAX_DEPTH: usize = 4;

#[derive(PartialEq, Eq)]
enum Token<'a> {
    Name(&'a str),
    /// Nothing if it has an escape that is not simple.
    Text(Option<String>),
    Mark(char),
}

pub enum Literal {
    Text(String),
    List(Vec<Literal>),
}

/// One use of a function's name.
pub struct Call<'a> {
    pub line: usize,
    /// Nothing unless the call is a statement of its own at the top, with only named literals.
    pub arguments: Option<Vec<(&'a str, Literal)>>,
}

pub fn calls<'a>(text: &'a str, function: &str) -> Vec<Call<'a>> {
    let mut calls = Vec::new();
    for Statement { line, is_at_top, tokens } in statements(text) {
        if tokens.contains(&Token::Name(function)) {
            let arguments = match tokens.as_slice() {
                [Token::Name(name), Token::Mark('('), inner @ .., Token::Mark(')')]
                    if is_at_top && *name == function =>
                {
                    arguments(&mut inner.iter().peekable())
                }
                _ => None,
            };
            calls.push(Call { line, arguments });
        }
    }
    calls
}

struct Statement<'a> {
    line: usize,
    is_at_top: bool,
    tokens: Vec<Token<'a>>,
}

fn statements(text: &str) -> Vec<Statement<'_>> {
    let mut statements: Vec<Statement<'_>> = Vec::new();
    let (mut rest, mut line, mut depth) = (text, 1, 0_usize);
    let (mut is_open, mut at_margin) = (false, true);
    while let Some(first) = rest.chars().next() {
        let is_in_name = |letter: char| letter.is_alphanumeric() || letter == '_';
        let (length, token) = match first {
            '#' => (rest.find('\n').unwrap_or(rest.len()), None),
            '\\' => (rest.find('\n').map_or(rest.len(), |at| at + 1), Some(Token::Mark(first))),
            '"' | '\'' => string(rest, first),
            _ if first.is_whitespace() => (first.len_utf8(), None),
            _ if is_in_name(first) => {
                let length = rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len());
                (length, rest.get(..length).map(Token::Name))
            }
            _ => (first.len_utf8(), Some(Token::Mark(first))),
        };
        match first {
            '(' | '[' | '{' => depth += 1,
            ')' | ']' | '}' => depth = depth.saturating_sub(1),
            '\n' if depth == 0 => is_open = false,
            _ => {}
        }
        match (token, statements.last_mut()) {
            (Some(token), Some(last)) if is_open => last.tokens.push(token),
            (Some(token), _) => {
                statements.push(Statement { line, is_at_top: at_margin, tokens: vec![token] });
                is_open = true;
            }
            (None, _) => {}
        }
        let (taken, after) = rest.split_at_checked(length).unwrap_or((rest, ""));
        (rest, line, at_margin) = (after, line + taken.matches('\n').count(), first == '\n');
    }
    statements
}

/// The string that `text` starts with, and its length.
fn string(text: &str, quote: char) -> (usize, Option<Token<'_>>) {
    let triple = quote.to_string().repeat(3);
    let fence = if text.starts_with(&triple) { triple } else { quote.to_string() };
    let (mut value, mut is_simple) = (String::new(), true);
    let mut characters = text.char_indices().skip(fence.len());
    while let Some((at, character)) = characters.next() {
        if text.get(at..).is_some_and(|rest| rest.starts_with(&fence)) {
            return (at + fence.len(), Some(Token::Text(is_simple.then_some(value))));
        }
        let escaped = (character == '\\').then(|| characters.next()).flatten().map(|next| next.1);
        is_simple &= escaped.is_none_or(|letter| "\\'\"".contains(letter));
        value.push(escaped.unwrap_or(character));
    }
    (text.len(), Some(Token::Text(None)))
}

type Tokens<'t, 'a> = Peekable<slice::Iter<'t, Token<'a>>>;

fn arguments<'a>(tokens: &mut Tokens<'_, 'a>) -> Option<Vec<(&'a str, Literal)>> {
    let mut arguments = Vec::new();
    while let Some(token) = tokens.next() {
        let (Token::Name(name), Token::Mark('=')) = (token, tokens.next()?) else { return None };
        let value = literal(tokens, 0)?;
        if arguments.iter().any(|(known, _)| known == name)
            || tokens.next().is_some_and(|token| *token != Token::Mark(','))
        {
            return None;
        }
        arguments.push((*name, value));
    }
    Some(arguments)
}

fn literal(tokens: &mut Tokens<'_, '_>, depth: usize) -> Option<Literal> {
    match tokens.next()? {
        Token::Text(text) => text.clone().map(Literal::Text),
        Token::Mark('[') if depth < MAX_DEPTH => {
            let mut items = Vec::new();
            while tokens.next_if_eq(&&Token::Mark(']')).is_none() {
                items.push(literal(tokens, depth + 1)?);
                if tokens.peek() != Some(&&Token::Mark(']')) {
                    tokens.next_if_eq(&&Token::Mark(','))?;
                }
            }
            Some(Literal::List(items))
        }
        _ => None,
    }
}
