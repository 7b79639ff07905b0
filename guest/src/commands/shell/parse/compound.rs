//! Groups, subshells, branches and loops.

use super::{Parser, SYNTAX, ends_word};
use crate::commands::shell::arithmetic;
use crate::commands::shell::syntax::{Arm, Body, Command, Link, List, Piece, Token, is_name};

impl<'a> Parser<'a> {
    pub(super) fn command(&mut self) -> Command<'a> {
        let start = self.at;
        let mut command = Command {
            span: self.span(start),
            body: Body::Group(List::new()),
            redirects: Vec::new(),
            link: Link::Then,
            negated: false,
            timed: false,
            cut_by_dash: false,
        };
        let Some(body) = self.compound() else {
            self.simple(&mut command);
            return command;
        };
        command.cut_by_dash = matches!(&body, Body::Condition(terms) if terms.len() > 1);
        command.body = body;
        loop {
            command.span.end = self.at;
            self.blanks();
            if !self.redirect(&mut command) {
                break;
            }
        }
        if !command.redirects.is_empty() && !self.peek().is_none_or(ends_word) {
            self.fail(self.at, SYNTAX);
        }
        command
    }

    fn compound(&mut self) -> Option<Body<'a>> {
        if self.sees("((") {
            return Some(Body::Case {
                header: self.span(self.at),
                subject: self.arithmetic(),
                arms: Vec::new(),
            });
        }
        if self.eat("(") {
            let list = self.inner_list();
            self.close_parenthesis();
            return Some(Body::Subshell(list));
        }
        let (start, keyword) = (self.at, self.keyword());
        let read: fn(&mut Self, usize) -> Body<'a> = match keyword {
            "{" => |parser, _| Body::Group(parser.list_until("}")),
            "[[" => Self::condition,
            "if" => |parser, _| parser.branches(),
            "while" => |parser, _| parser.repetition(false),
            "until" => |parser, _| parser.repetition(true),
            "for" => Self::iteration,
            "case" => Self::cases,
            "function" => |parser, start| {
                parser.required_token();
                parser.function(start)
            },
            _ => return None,
        };
        self.eat_keyword(keyword);
        Some(read(self, start))
    }

    pub(super) fn close_parenthesis(&mut self) {
        if !self.eat(")") {
            self.fail(self.at, SYNTAX);
        }
    }

    fn list_until(&mut self, keyword: &str) -> List<'a> {
        let list = self.inner_list();
        self.expect_keyword(keyword);
        list
    }

    /// What follows a function's name. Its body is read as if it ran, so that `deny` rules see it.
    pub(super) fn function(&mut self, start: usize) -> Body<'a> {
        self.blanks();
        if self.eat("(") {
            self.blanks();
            self.close_parenthesis();
        }
        self.doubt(start, "a function can change what any later command means");
        self.blank_lines();
        Body::Subshell(vec![self.nested(Self::command)])
    }

    fn arithmetic(&mut self) -> Token<'a> {
        let start = self.at;
        let token = Token::One(self.unseen(b'(', b')'));
        self.doubt(start, arithmetic::NOT_PLAIN);
        token
    }

    fn branches(&mut self) -> Body<'a> {
        let mut branches = Vec::new();
        loop {
            branches.push((self.list_until("then"), self.inner_list()));
            if !self.eat_keyword("elif") {
                break;
            }
        }
        let otherwise = if self.eat_keyword("else") { self.inner_list() } else { List::new() };
        self.expect_keyword("fi");
        Body::If { branches, otherwise }
    }

    fn repetition(&mut self, until: bool) -> Body<'a> {
        Body::While { until, condition: self.list_until("do"), body: self.list_until("done") }
    }

    fn iteration(&mut self, start: usize) -> Body<'a> {
        self.blanks();
        let (name, mut items) = if self.sees("((") {
            ("i", vec![self.arithmetic()])
        } else {
            (self.take_until(ends_word), Vec::new())
        };
        if !is_name(name) {
            self.fail(start, SYNTAX);
        }
        let mut header = self.span(start);
        self.blanks();
        let listed = !self.sees(";") && {
            self.blank_lines();
            self.eat_keyword("in")
        };
        if listed {
            while let Some(item) = self.next_token() {
                items.push(item);
                header.end = self.at;
            }
        } else {
            items.push(Token::One(Piece::Variable { name: "@", quoted: true, braced: false }));
        }
        self.eat(";");
        self.blank_lines();
        self.expect_keyword("do");
        Body::For { header, name, items, body: self.list_until("done") }
    }

    fn cases(&mut self, start: usize) -> Body<'a> {
        let subject = self.required_token();
        let header = self.span(start);
        self.blank_lines();
        self.expect_keyword("in");
        let mut arms = Vec::new();
        loop {
            self.blank_lines();
            if self.peek().is_none() || self.keyword() == "esac" {
                break;
            }
            let (patterns, body) = (self.patterns(), self.nested(Self::list));
            let falls_through = self.eat(";;&") || self.eat(";&");
            arms.push(Arm { patterns, body, falls_through });
            if !falls_through && !self.eat(";;") {
                break;
            }
        }
        self.expect_keyword("esac");
        Body::Case { header, subject, arms }
    }

    fn patterns(&mut self) -> Vec<Token<'a>> {
        self.eat("(");
        let mut patterns = Vec::new();
        loop {
            patterns.push(self.required_token());
            self.blanks();
            if !self.eat("|") {
                self.close_parenthesis();
                return patterns;
            }
        }
    }
}
