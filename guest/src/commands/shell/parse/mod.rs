//! A strict parser of bash's grammar.
//!
//! It never gives up a tree. A form that it will not vouch for is noted as a doubt, and parsing goes
//! on. A syntax error is a doubt that also moves the cursor to the end, so every loop stops and what
//! was read so far is kept.

mod compound;
mod condition;
mod document;
mod dollar;
mod list;
mod simple;
mod token;

use super::syntax::{Script, Token};
use super::{Context, Dialect, MAX_DEPTH, Span};

/// One doubt makes a string opaque. A few more help whoever fixes it.
const MAX_DOUBTS: usize = 8;
const SYNTAX: &str = "the string has a syntax error here";
const CONTINUATION: &str = "a backslash joins two lines in the middle of a word or operator";

struct Parser<'a> {
    /// The string, up to the end of the backquotes or here-document that is being read.
    text: &'a str,
    at: usize,
    depth: usize,
    only_bash: bool,
    /// The string may use `$!` or `nproc`, which give a number or nothing at all.
    may_lack_a_number: bool,
    failed: bool,
    in_substitution: bool,
    /// Here-documents whose bodies start after the next newline.
    pending: Vec<document::Pending>,
    documents: Vec<Token<'a>>,
    doubts: Vec<(Span, &'static str)>,
}

pub fn parse<'a>(text: &'a str, context: &Context<'_>) -> Script<'a> {
    let mut parser = Parser {
        text,
        at: 0,
        depth: context.depth,
        only_bash: context.dialect == Dialect::Bash,
        may_lack_a_number: text.contains("$((")
            && ["$!", "${!", "nproc"].iter().any(|source| text.contains(source)),
        failed: false,
        in_substitution: false,
        pending: Vec::new(),
        documents: Vec::new(),
        doubts: Vec::new(),
    };
    // A NUL ends the string early, and bash marks its own quoting with the other two.
    if let Some(start) = text.bytes().position(|byte| matches!(byte, 0 | 1 | 0x7f)) {
        let reason = "the string holds a control character that shells treat specially";
        parser.doubts.push((Span { start, end: start + 1 }, reason));
    }
    let list = parser.whole_list();
    Script { list, documents: parser.documents, doubts: parser.doubts }
}

/// Whether the byte ends a word when it is not quoted.
const fn ends_word(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b';' | b'&' | b'|' | b'<' | b'>' | b'(' | b')')
}

impl<'a> Parser<'a> {
    fn peek(&self) -> Option<u8> {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> Option<u8> {
        self.text.as_bytes().get(self.at + distance).copied()
    }

    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn since(&self, start: usize) -> &'a str {
        self.text.get(start..self.at).unwrap_or_default()
    }

    fn span(&self, start: usize) -> Span {
        Span { start, end: self.at }
    }

    fn sees(&self, text: &str) -> bool {
        self.text.as_bytes().get(self.at..self.at + text.len()) == Some(text.as_bytes())
    }

    fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        self.at += if seen { text.len() } else { 0 };
        seen
    }

    /// Takes bytes up to the first that `stops`, which must treat all that are not ASCII alike.
    fn take_until(&mut self, stops: impl Fn(u8) -> bool) -> &'a str {
        let (start, rest) = (self.at, self.rest());
        self.at += rest.bytes().position(stops).unwrap_or(rest.len());
        self.since(start)
    }

    fn take_char(&mut self) -> &'a str {
        let start = self.at;
        self.at += self.rest().chars().next().map_or(0, char::len_utf8);
        self.since(start)
    }

    /// Skips blanks, joined lines and a comment.
    fn blanks(&mut self) {
        let start = self.at;
        loop {
            match self.peek() {
                Some(b' ' | b'\t') => self.at += 1,
                Some(b'\\') if self.ahead(1) == Some(b'\n') => {
                    let touches = self.at == start && start > 0;
                    self.at += 2;
                    if touches && self.peek().is_some_and(|next| b"<>()&|;-!\\".contains(&next)) {
                        self.doubt(start, CONTINUATION);
                    }
                }
                Some(b'#') => drop(self.take_until(|byte| byte == b'\n')),
                _ => return,
            }
        }
    }

    /// Skips blanks and newlines, and reads the here-documents that start among them.
    fn blank_lines(&mut self) {
        self.blanks();
        while self.eat("\n") {
            self.read_documents();
            self.blanks();
        }
    }

    /// The next word, if it is short enough to be a reserved one.
    fn keyword(&self) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().take(10).take_while(|byte| !ends_word(*byte)).count();
        rest.get(..length).unwrap_or_default()
    }

    fn eat_keyword(&mut self, keyword: &str) -> bool {
        let start = self.at;
        let seen = self.sees(keyword) && self.ahead(keyword.len()).is_none_or(ends_word);
        if seen {
            self.at += keyword.len();
            if self.sees("(") {
                self.doubt(start, "a parenthesis that touches a reserved word may be a pattern");
            }
        }
        seen
    }

    fn expect_keyword(&mut self, keyword: &str) {
        if !self.eat_keyword(keyword) {
            self.fail(self.at, SYNTAX);
        }
    }

    /// Notes that the text from `start` to the cursor is opaque.
    fn doubt(&mut self, start: usize, reason: &'static str) {
        if !self.failed && self.doubts.len() < MAX_DOUBTS {
            self.doubts.push((self.span(start), reason));
        }
    }

    /// Notes a form that bash reads plainly, but dash or zsh in another way.
    fn differs(&mut self, start: usize, reason: &'static str) {
        if !self.only_bash {
            self.doubt(start, reason);
        }
    }

    fn fail(&mut self, start: usize, reason: &'static str) {
        self.at = self.text.len();
        self.doubt(if start < self.at { start } else { 0 }, reason);
        self.failed = true;
    }

    /// Reads one level deeper. All recursion passes through here.
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            self.fail(self.at, super::TOO_DEEP);
        }
        self.depth += 1;
        let found = read(self);
        self.depth -= 1;
        found
    }

    /// Reads from the cursor as if the string stopped at `end`.
    fn up_to<T>(&mut self, end: usize, read: impl FnOnce(&mut Self) -> T) -> T {
        let whole = self.text;
        self.text = whole.get(..end).unwrap_or(whole);
        let found = read(self);
        self.text = whole;
        found
    }
}
