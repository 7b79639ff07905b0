//! Simple commands and redirections.

use super::{Parser, SYNTAX, ends_word};
use crate::commands::shell::syntax::{
    Body, Command, Piece, Redirect, Token, is_digits, name_length,
};

/// Longer ones come first.
const OPERATORS: [&str; 12] =
    ["&>>", "&>", "<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">"];
/// Linux opens the file behind `/dev/stdout` anew, for writing, however it was opened before.
const REOPENED: &str = "a file that is open for reading could be written through `/dev/stdout`";

impl<'a> Parser<'a> {
    pub(super) fn simple(&mut self, command: &mut Command<'a>) {
        let start = self.at;
        let (mut assignments, mut words) = (Vec::new(), Vec::new());
        loop {
            let here = self.at;
            if !self.redirect(command) {
                if words.is_empty()
                    && let Some(assignment) = self.assignment()
                {
                    assignments.push(assignment);
                } else if let Some(token) = self.token() {
                    self.check_word(here, words.is_empty());
                    words.push(token);
                } else {
                    break;
                }
                if command.cut_by_dash {
                    self.differs(here, "dash has no `&>`, and would run the words that follow it");
                }
            }
            command.span.end = self.at;
            self.blanks();
        }
        if self.sees("(") && words.len() == 1 {
            command.body = self.function(start);
            return;
        }
        if self.at == start {
            self.fail(start, SYNTAX);
        }
        command.body = Body::Simple { assignments, words };
    }

    fn check_word(&mut self, start: usize, is_name: bool) {
        let text = self.since(start);
        if is_name && text.starts_with('{') {
            self.differs(start, "zsh starts a group at this brace");
        }
        let redirects = matches!(self.peek(), Some(b'<' | b'>')) || self.sees("&>");
        if redirects && (is_digits(text) || text.starts_with('{')) {
            self.doubt(start, "shells differ in whether this word names a descriptor");
        }
    }

    fn assignment(&mut self) -> Option<(&'a str, Token<'a>)> {
        let start = self.at;
        let (name, after) = self.rest().split_at_checked(name_length(self.rest()))?;
        if name.is_empty() || !(after.starts_with('=') || after.starts_with("+=")) {
            return None;
        }
        self.at += name.len();
        let appends = self.eat("+");
        self.at += 1;
        let mut value = self.token().unwrap_or(Token::One(Piece::Quoted("")));
        if self.sees("(") {
            value.push(self.unseen(b'(', b')'));
            self.doubt(start, "arrays are not followed");
        } else if appends {
            self.doubt(start, "`+=` is not followed");
        }
        Some((name, value))
    }

    /// Reads a redirection into `command`, if one starts here.
    pub(super) fn redirect(&mut self, command: &mut Command<'a>) -> bool {
        let start = self.at;
        let descriptor = match (self.peek(), self.ahead(1), self.ahead(2)) {
            (Some(b'<' | b'>'), Some(b'('), _) | (_, Some(b'<' | b'>'), Some(b'(')) => {
                return false;
            }
            (Some(b'<' | b'>'), ..) | (Some(b'&'), Some(b'>'), _) => None,
            (Some(digit @ b'0'..=b'9'), Some(b'<' | b'>'), _) => Some(digit - b'0'),
            _ => return false,
        };
        self.at += usize::from(descriptor.is_some());
        let operator =
            OPERATORS.into_iter().find(|operator| self.eat(operator)).unwrap_or_default();
        let descriptor = descriptor.unwrap_or(u8::from(!operator.starts_with('<')));
        command.cut_by_dash |= operator.starts_with('&');
        if self.sees("!") {
            self.differs(start, "zsh reads `>!` as one operator");
        }
        if let "<<" | "<<-" = operator {
            let index = self.open_document(operator == "<<-");
            command.redirects.push(Redirect::Document { index, is_input: descriptor == 0 });
            return true;
        }
        let target = self.required_token();
        let is_numeric =
            |text: &str| text.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-');
        let may_be_descriptor = |text: &str| is_numeric(text) || text.starts_with('{');
        let touches = matches!(self.peek(), Some(b'<' | b'>')) || self.sees("&>");
        if touches
            && matches!(target.pieces().first(), Some(Piece::Bare(text)) if may_be_descriptor(text))
        {
            self.doubt(start, "shells differ in how they read a number between `<` and `>`");
        }
        command.redirects.push(match operator {
            "<" if matches!(descriptor, 1 | 2) => {
                self.doubt(start, REOPENED);
                Redirect::Read(target)
            }
            "<" => Redirect::Read(target),
            "<>" => Redirect::ReadWrite(target),
            "<<<" => Redirect::Text(target),
            "<&" | ">&" => self.copy(start, descriptor, target),
            ">>" | "&>>" => Redirect::Append(target),
            _ => Redirect::Write(target),
        });
        true
    }

    fn copy(&mut self, start: usize, descriptor: u8, target: Token<'a>) -> Redirect<'a> {
        let text = target.bare().unwrap_or_default();
        match text.as_bytes() {
            [b'-'] | [b'1' | b'2'] => return Redirect::Copy,
            [b'0'..=b'9'] => {
                if matches!(descriptor, 1 | 2) {
                    self.doubt(start, REOPENED);
                }
                return Redirect::Copy;
            }
            _ => {}
        }
        // bash expands the name of a file after `>&` twice, so quotes would not protect it.
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"/._-".contains(&byte);
        let is_path = text.starts_with(|first: char| !first.is_ascii_digit() && first != '-');
        if descriptor != 1
            || !is_path
            || !text.bytes().all(is_plain)
            || !self.peek().is_none_or(ends_word)
        {
            self.doubt(start, "only a digit, `-` or a plain path is read after `>&` and `<&`");
        }
        Redirect::Write(target)
    }
}
