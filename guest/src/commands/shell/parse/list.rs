//! Lists and pipelines.

use super::{Parser, SYNTAX};
use crate::commands::shell::syntax::{Body, Command, Link, List};

impl<'a> Parser<'a> {
    /// A list that must reach the end of the text.
    pub(super) fn whole_list(&mut self) -> List<'a> {
        let list = self.list();
        if self.peek().is_some() {
            self.fail(self.at, SYNTAX);
        }
        self.refuse_pending();
        list
    }

    /// The commands inside a compound one, of which there must be at least one.
    pub(super) fn inner_list(&mut self) -> List<'a> {
        let list = self.nested(Self::list);
        if list.is_empty() {
            self.fail(self.at, SYNTAX);
        }
        list
    }

    /// Reads commands up to a word or operator that closes something.
    pub(super) fn list(&mut self) -> List<'a> {
        let mut list = List::new();
        let mut link = Link::Then;
        loop {
            self.blank_lines();
            if self.closes() {
                if !matches!(link, Link::Then | Link::Background) {
                    self.fail(self.at, SYNTAX);
                }
                // A chain that a syntax error cut short ends here.
                if let Some(last) = list.last_mut().filter(|last| last.link != Link::Background) {
                    last.link = Link::Then;
                }
                return list;
            }
            let mut command =
                if link == Link::Pipe { self.command() } else { self.first_command() };
            let next = self.link();
            link = next.unwrap_or(Link::Then);
            command.link = link;
            list.push(command);
            if next.is_none() {
                return list;
            }
        }
    }

    fn closes(&self) -> bool {
        match self.peek() {
            None | Some(b')' | b';') => true,
            Some(b'}' | b'd' | b'e' | b'f' | b't') => matches!(
                self.keyword(),
                "}" | "do" | "done" | "elif" | "else" | "esac" | "fi" | "then"
            ),
            Some(_) => false,
        }
    }

    fn link(&mut self) -> Option<Link> {
        self.blanks();
        let start = self.at;
        let (length, link) = match (self.peek()?, self.ahead(1)) {
            (b'&', Some(b'&')) => (2, Link::And),
            (b'|', Some(b'|')) => (2, Link::Or),
            (b'|', Some(b'&')) => (2, Link::Pipe),
            (b'|', _) => (1, Link::Pipe),
            (b'&', _) => (1, Link::Background),
            (b';', Some(b';' | b'&')) => return None,
            (b';', _) => (1, Link::Then),
            (b'\n', _) => (0, Link::Then),
            _ => return None,
        };
        self.at += length;
        if link == Link::Background && self.sees("!") {
            self.differs(start, "zsh reads `&!` as one operator");
        }
        Some(link)
    }

    /// The command that starts a pipeline, with its `!` and `time`.
    fn first_command(&mut self) -> Command<'a> {
        let (mut negated, mut timed) = (false, false);
        loop {
            let start = self.at;
            if !negated && self.eat_keyword("!") {
                negated = true;
            } else if !timed && self.eat_keyword("time") {
                timed = true;
                self.blanks();
                self.eat_keyword("-p");
            } else {
                break;
            }
            self.blanks();
            if self.closes() {
                self.fail(start, SYNTAX);
            }
        }
        let command = self.command();
        // In dash `time` is a program, which takes options and gets no reserved words.
        if let (true, Body::Simple { assignments, words }) = (timed, &command.body) {
            let name = words.first().and_then(|name| name.literal());
            if !assignments.is_empty() || name.is_none_or(|name| name.starts_with('-')) {
                self.doubt(command.span.start, "shells differ in what may follow `time`");
            }
        } else if timed && !matches!(command.body, Body::Subshell(_)) {
            self.differs(command.span.start, "shells differ in what may follow `time`");
        }
        Command { negated, timed, ..command }
    }
}
