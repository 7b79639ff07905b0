//! Words and their quoting.

use super::{CONTINUATION, Parser, SYNTAX, ends_word};
use crate::commands::shell::syntax::{Piece, Token};

const UNCLOSED: &str = "a quote is not closed";

impl<'a> Parser<'a> {
    pub(super) fn next_token(&mut self) -> Option<Token<'a>> {
        self.blanks();
        self.token()
    }

    pub(super) fn required_token(&mut self) -> Token<'a> {
        self.next_token().unwrap_or_else(|| {
            self.fail(self.at, SYNTAX);
            Token::new()
        })
    }

    /// The word that starts at the cursor, if one does.
    pub(super) fn token(&mut self) -> Option<Token<'a>> {
        let start = self.at;
        let mut token = Token::new();
        while let Some(byte) = self.peek() {
            match byte {
                b'\'' => token.push(Piece::Quoted(self.single_quoted())),
                b'"' => self.double_quoted(&mut token),
                b'$' => token.push(self.dollar(false)),
                b'`' => token.push(self.backquoted(false)),
                b'\\' if self.ahead(1) == Some(b'\n') => {
                    if matches!(self.ahead(2), None | Some(b' ' | b'\t' | b'\n')) {
                        break;
                    }
                    self.at += 2;
                    self.doubt(start, CONTINUATION);
                }
                b'\\' => {
                    self.at += 1;
                    if self.peek().is_none() {
                        self.doubt(start, "shells differ in how they read a backslash at the end");
                    }
                    token.push(Piece::Quoted(self.take_char()));
                }
                b'<' | b'>' if self.ahead(1) == Some(b'(') => {
                    let is_first = self.at == start;
                    self.at += 1;
                    let list = self.substitution();
                    if list.is_empty() {
                        self.doubt(start, "shells differ on an empty process substitution");
                    }
                    token.push(Piece::Pipe(list));
                    if !is_first || !self.peek().is_none_or(ends_word) {
                        self.doubt(start, "a process substitution is part of a longer word");
                    }
                }
                b'(' if self.at > start && self.ahead(1) != Some(b')') => {
                    token.push(self.unseen(b'(', b')'));
                    self.doubt(
                        start,
                        "a parenthesis in a word is a syntax error, or a zsh glob qualifier",
                    );
                }
                _ if ends_word(byte) => break,
                _ => token.push(Piece::Bare(self.take_until(|byte| {
                    ends_word(byte) || matches!(byte, b'\'' | b'"' | b'$' | b'`' | b'\\')
                }))),
            }
        }
        if self.since(start).ends_with('}') && closes_group(&token) {
            self.differs(start, "zsh ends a group at this brace");
        }
        (self.at > start).then_some(token)
    }

    pub(super) fn single_quoted(&mut self) -> &'a str {
        let start = self.at;
        self.at += 1;
        let text = self.take_until(|byte| byte == b'\'');
        if !self.eat("'") {
            self.fail(start, UNCLOSED);
        }
        text
    }

    fn double_quoted(&mut self, token: &mut Token<'a>) {
        let start = self.at;
        self.at += 1;
        if self.sees("\"") {
            token.push(Piece::Quoted(""));
        }
        self.expanding_text(token, Some(b'"'));
        if !self.eat("\"") {
            self.fail(start, UNCLOSED);
        }
    }

    /// The inside of double quotes, or without `quote`, the body of a here-document.
    pub(super) fn expanding_text(&mut self, token: &mut Token<'a>, quote: Option<u8>) {
        let is_special = |byte: u8| matches!(byte, b'$' | b'`' | b'\\') || Some(byte) == quote;
        while let Some(byte) = self.peek().filter(|byte| Some(*byte) != quote) {
            let start = self.at;
            let piece = match (byte, self.ahead(1)) {
                (b'$', _) => self.dollar(true),
                (b'`', _) => self.backquoted(true),
                (b'\\', Some(b'\n')) => {
                    self.at += 2;
                    Piece::Quoted("")
                }
                (b'\\', Some(next)) if is_special(next) => {
                    self.at += 1;
                    Piece::Quoted(self.take_char())
                }
                _ => {
                    self.take_char();
                    self.take_until(is_special);
                    Piece::Quoted(self.since(start))
                }
            };
            if quote.is_none()
                && !matches!(piece, Piece::Quoted(_))
                && self.since(start).contains('\n')
            {
                self.doubt(
                    start,
                    "shells differ on a substitution of several lines in a here-document",
                );
            }
            token.push(piece);
        }
    }

    /// Passes over an opaque stretch in brackets, and keeps the substitutions in it.
    pub(super) fn unseen(&mut self, open: u8, close: u8) -> Piece<'a> {
        let mut inner = Token::new();
        let mut level = 0_usize;
        self.nested(|parser| {
            while let Some(byte) = parser.peek() {
                match byte {
                    b'$' => inner.push(parser.dollar(true)),
                    b'`' => inner.push(parser.backquoted(true)),
                    b'"' => parser.double_quoted(&mut inner),
                    b'\'' => drop(parser.single_quoted()),
                    _ => {
                        parser.eat("\\");
                        parser.take_char();
                        level = (level + usize::from(byte == open))
                            .saturating_sub(usize::from(byte == close));
                        if level == 0 {
                            break;
                        }
                    }
                }
            }
        });
        Piece::Unseen(Box::new(inner))
    }
}

/// Whether the word's last character is a bare `}` that nothing in it opened.
fn closes_group(token: &Token<'_>) -> bool {
    let (mut open, mut unmatched) = (0_usize, false);
    for piece in token.pieces() {
        unmatched = false;
        let Piece::Bare(text) = piece else { continue };
        for byte in text.bytes() {
            unmatched = byte == b'}' && open == 0;
            open = (open + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
        }
    }
    unmatched
}
