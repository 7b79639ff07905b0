//! Variables and substitutions.

use std::mem;

use super::{CONTINUATION, Parser};
use crate::commands::shell::arithmetic::NOT_PLAIN as ARITHMETIC;
use crate::commands::shell::syntax::{
    Body, Link, List, Operation, Piece, Token, decimal, name_length,
};
use crate::commands::shell::{arithmetic, escapes};

const UNKNOWN_FORM: &str = "this form of `${…}` can evaluate text, or differs between shells";
/// Longer ones come first. None of these assigns or evaluates.
const OPERATORS: [&str; 10] = [":-", ":+", "-", "+", "##", "#", "%%", "%", "/", ":"];

impl<'a> Parser<'a> {
    pub(super) fn dollar(&mut self, quoted: bool) -> Piece<'a> {
        let start = self.at;
        self.at += 1;
        let (piece, reason) = match (self.peek(), self.ahead(1)) {
            (Some(b'('), Some(b'(')) => match self.plain_arithmetic() {
                Some(expression) => return Piece::Arithmetic(expression),
                None => (self.unseen(b'(', b')'), ARITHMETIC),
            },
            (Some(b'['), _) => (self.unseen(b'[', b']'), ARITHMETIC),
            (Some(b'('), _) => return Piece::Output { list: self.substitution(), quoted },
            (Some(b'{'), _) => return self.braced(start, quoted),
            (Some(b'\''), _) if !quoted => return self.escapes(start),
            (Some(b'"'), _) if !quoted => {
                (Piece::Quoted(""), "bash translates the text of `$\"…\"`")
            }
            _ => return self.variable(start, quoted),
        };
        self.doubt(start, reason);
        piece
    }

    /// Takes `((…))` if it is plain, whatever numbers its variables hold.
    fn plain_arithmetic(&mut self) -> Option<&'a str> {
        /// Plain arithmetic is short, and looking further for each `$((` would cost the string's square.
        const LONGEST: usize = 256;
        let inside = self.rest().strip_prefix("((")?;
        let mut depth = 0_usize;
        let end = inside.bytes().take(LONGEST).position(|byte| {
            depth += usize::from(byte == b'(');
            byte == b')' && depth.checked_sub(1).map(|outer| depth = outer).is_none()
        })?;
        let (expression, after) = inside.split_at_checked(end)?;
        let is_plain = after.starts_with("))")
            && !(self.may_lack_a_number && expression.contains('$'))
            && arithmetic::is_well_formed(expression);
        is_plain.then(|| self.at += expression.len() + 4).map(|()| expression)
    }

    fn name(&mut self) -> &'a str {
        let start = self.at;
        self.at += match self.peek() {
            Some(b'0'..=b'9' | b'?' | b'$' | b'#' | b'!' | b'@' | b'*' | b'-') => 1,
            _ => name_length(self.rest()),
        };
        self.since(start)
    }

    fn variable(&mut self, start: usize, quoted: bool) -> Piece<'a> {
        let name = self.name();
        let (next, after) = (self.peek().unwrap_or(b' '), self.ahead(1).unwrap_or(b' '));
        if next == b'\\' && after == b'\n' && self.ahead(2) != Some(b' ') {
            self.doubt(start, CONTINUATION);
        }
        let zsh_reads_on = match name {
            "" => b"=~^+".contains(&next),
            "#" if next.is_ascii_alphanumeric() || b"_{(?$#!@*-=~^+".contains(&next) => true,
            _ => {
                next == b'['
                    || (next == b':' && (after.is_ascii_alphabetic() || b"&\"'\\".contains(&after)))
            }
        };
        if zsh_reads_on || !next.is_ascii() {
            self.differs(
                start,
                "zsh reads on after this `$`: write the name in braces, or quote the `$`",
            );
        }
        match (name, quoted) {
            ("", true) => Piece::Quoted("$"),
            ("", false) => Piece::Bare("$"),
            _ => Piece::Variable { name, quoted, braced: false },
        }
    }

    fn braced(&mut self, start: usize, quoted: bool) -> Piece<'a> {
        let brace = self.at;
        self.at += 1;
        let measures = self.ahead(1) != Some(b'}') && self.eat("#");
        let name = self.name();
        if name == "PIPESTATUS"
            && matches!(self.rest().as_bytes(), [b'[', b'0'..=b'9', b']', b'}', ..])
        {
            self.at += 4;
            return Piece::Number { quoted };
        }
        if !name.is_empty() && self.eat("}") {
            return if measures {
                Piece::Number { quoted }
            } else {
                Piece::Variable { name, quoted, braced: true }
            };
        }
        if !measures
            && name_length(name) > 0
            && let Some(operator) = OPERATORS.into_iter().find(|operator| self.eat(operator))
        {
            let operand = self.nested(|parser| parser.operand(start, quoted));
            let is_range = |text: &str| text.splitn(2, ':').all(|number| decimal(number).is_some());
            if operator == ":" && !operand.bare().is_some_and(is_range) {
                self.doubt(start, UNKNOWN_FORM);
            }
            return Piece::Operation(Box::new(Operation { name, operator, operand, quoted }));
        }
        self.at = brace;
        let piece = self.unseen(b'{', b'}');
        self.doubt(start, UNKNOWN_FORM);
        piece
    }

    /// Shells disagree about quotes and brackets in here, so only plain text and `$` are vouched for.
    fn operand(&mut self, start: usize, quoted: bool) -> Token<'a> {
        let is_special = |byte: u8| b"$`}{'\"\\()<>\n".contains(&byte);
        let mut operand = Token::new();
        loop {
            match self.peek() {
                Some(b'}') => {
                    self.at += 1;
                    return operand;
                }
                Some(b'$') => operand.push(self.dollar(quoted)),
                Some(b'`') => operand.push(self.backquoted(quoted)),
                Some(byte) if is_special(byte) => {
                    self.at += 1;
                    self.doubt(start, UNKNOWN_FORM);
                }
                Some(_) => operand.push(Piece::Bare(self.take_until(is_special))),
                None => {
                    self.fail(start, UNKNOWN_FORM);
                    return operand;
                }
            }
        }
    }

    fn escapes(&mut self, start: usize) -> Piece<'a> {
        let text = self.until_unescaped(start, b'\'');
        if text.contains("\\'") {
            self.differs(start, "dash has no `$'…'`, and ends the quote at `\\'`");
        }
        if escapes::decode(text).is_none() {
            self.doubt(start, "shells differ in how they read an escape in this `$'…'`");
        }
        Piece::Escapes(text)
    }

    /// Passes the quote at the cursor and the one that closes it, and gives what lies between.
    fn until_unescaped(&mut self, start: usize, quote: u8) -> &'a str {
        self.at += 1;
        let first = self.at;
        loop {
            self.take_until(|byte| byte == quote || byte == b'\\');
            if !self.eat("\\") {
                break;
            }
            self.take_char();
        }
        let text = self.since(first);
        if self.take_char().is_empty() {
            self.fail(start, "a quote is not closed");
        }
        text
    }

    pub(super) fn backquoted(&mut self, quoted: bool) -> Piece<'a> {
        let start = self.at;
        let text = self.until_unescaped(start, b'`');
        if text.contains('\\') {
            self.doubt(start, "a backslash between backquotes is read twice: use `$(…)`");
        }
        // bash takes such a quote for the end of the outer one when it looks for braces.
        if quoted && text.contains('"') {
            self.doubt(start, "shells differ on `\"` between quoted backquotes: use `$(…)`");
        }
        let after = mem::replace(&mut self.at, start + 1);
        let list = self.up_to(start + 1 + text.len(), |parser| parser.apart(Self::whole_list));
        self.at = after;
        Piece::Output { list, quoted }
    }

    /// The commands of `$(…)` or `<(…)`, from the parenthesis on.
    pub(super) fn substitution(&mut self) -> List<'a> {
        self.at += 1;
        if self.sees("(") {
            self.doubt(self.at - 1, ARITHMETIC);
        }
        self.apart(|parser| {
            let list = parser.list();
            parser.refuse_pending();
            parser.close_parenthesis();
            list
        })
    }

    /// Reads a substitution, whose here-documents are apart from those of the line around it.
    fn apart(&mut self, read: impl FnOnce(&mut Self) -> List<'a>) -> List<'a> {
        let (start, documents) = (self.at, self.documents.len());
        let outer = (mem::take(&mut self.pending), mem::replace(&mut self.in_substitution, true));
        let list = self.nested(read);
        (self.pending, self.in_substitution) = outer;
        // bash prints a substitution and reads it again, and can lose separators after a here-document.
        let is_pipeline = || {
            list.iter().all(|command| matches!(command.body, Body::Simple { .. }))
                && list.iter().rev().skip(1).all(|command| command.link == Link::Pipe)
        };
        if (self.documents.len() > documents && !is_pipeline())
            || (!self.pending.is_empty() && self.since(start).contains('\n'))
        {
            self.doubt(start, "shells differ on this mix of a here-document and a substitution");
        }
        list
    }
}
