//! Here-documents.

use std::mem;

use super::Parser;
use crate::commands::shell::syntax::{Piece, Token};

const UNCLOSED: &str = "a here-document is not closed";
const UNCLEAR_END: &str = "shells differ in where this here-document ends";

pub(super) struct Pending {
    index: usize,
    start: usize,
    delimiter: String,
    quoted: bool,
    strips_tabs: bool,
}

impl<'a> Parser<'a> {
    /// Reads a delimiter, and gives the place where the body will be.
    pub(super) fn open_document(&mut self, strips_tabs: bool) -> usize {
        self.blanks();
        let start = self.at;
        let token = self.required_token();
        let written = self.since(start);
        let delimiter: String =
            written.chars().filter(|letter| !matches!(letter, '\'' | '"' | '\\')).collect();
        let unquoted = token.pieces().iter().map(|piece| match piece {
            Piece::Bare(text) | Piece::Quoted(text) => text,
            _ => "$",
        });
        let is_plain =
            |letter: char| letter.is_ascii_alphanumeric() || "_-.+:@%/!= ".contains(letter);
        if !delimiter.chars().all(is_plain)
            || !delimiter.starts_with(|first: char| !"-= ".contains(first))
            || !unquoted.flat_map(str::bytes).eq(delimiter.bytes())
            || (matches!(self.peek(), Some(b'<' | b'>')) && delimiter.parse::<u64>().is_ok())
        {
            self.doubt(start, "the delimiter of a here-document must be a plain word");
        }
        let (index, quoted) = (self.documents.len(), written.len() != delimiter.len());
        self.documents.push(Token::new());
        self.pending.push(Pending { index, start, delimiter, quoted, strips_tabs });
        index
    }

    pub(super) fn refuse_pending(&mut self) {
        if let Some(pending) = self.pending.pop() {
            self.fail(pending.start, UNCLOSED);
        }
    }

    /// Reads the bodies that start at the cursor.
    pub(super) fn read_documents(&mut self) {
        for pending in mem::take(&mut self.pending) {
            let start = self.at;
            let end = self.pass_body(&pending);
            let after = mem::replace(&mut self.at, start);
            let body = self.up_to(end, |parser| parser.body(&pending));
            self.at = after;
            if let Some(place) = self.documents.get_mut(pending.index) {
                *place = body;
            }
        }
    }

    /// Moves past the closing line, and says where that line starts.
    fn pass_body(&mut self, pending: &Pending) -> usize {
        let mut joined = false;
        while self.peek().is_some() {
            let start = self.at;
            let line = self.rest().split('\n').next().unwrap_or_default();
            self.at += line.len();
            self.eat("\n");
            let line = if pending.strips_tabs { line.trim_start_matches('\t') } else { line };
            let after = line.strip_prefix(pending.delimiter.as_str());
            let continued = line.strip_suffix('\\').filter(|_| !pending.quoted);
            // bash also stops at `EOF)` in a substitution, and at a delimiter that joined lines spell.
            if (joined && (after.is_some() || pending.strips_tabs))
                || continued.is_some_and(|text| pending.delimiter.starts_with(text))
                || (self.in_substitution
                    && after.is_some_and(|after| after.contains(')') || continued.is_some()))
            {
                self.doubt(start, UNCLEAR_END);
            }
            if after == Some("") {
                return start;
            }
            joined = continued.is_some();
        }
        self.doubt(pending.start, UNCLOSED);
        self.at
    }

    fn body(&mut self, pending: &Pending) -> Token<'a> {
        let mut body = Token::new();
        while self.peek().is_some() {
            let mut end = self.text.len();
            if pending.strips_tabs {
                self.take_until(|byte| byte != b'\t');
                end = self.rest().find('\n').map_or(end, |length| self.at + length + 1);
            }
            self.up_to(end, |parser| {
                if pending.quoted {
                    body.push(Piece::Quoted(parser.rest()));
                } else {
                    parser.expanding_text(&mut body, None);
                }
            });
            self.at = end;
        }
        body
    }
}
