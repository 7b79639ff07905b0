//! A strict RFC 8259 parser that names the ordinary mistakes.

use std::borrow::Cow;

use super::{Cause, Fault, Kind, Limits, Member, Rejection, Span, Value};
use crate::base::escape::is_hidden;

type Parsed<T> = Result<T, Box<Fault>>;

pub fn parse(text: &str, limits: Limits) -> Result<Value<'_>, Rejection> {
    Parser { text, at: 0, values: 0, limits, takes_comments: false }.parse()
}

/// For other programs' settings, which may hold `//` and `/* */` comments.
pub fn parse_with_comments(text: &str, limits: Limits) -> Result<Value<'_>, Rejection> {
    Parser { text, at: 0, values: 0, limits, takes_comments: true }.parse()
}

/// How many bytes of white space and whole comments `text` starts with.
pub(super) fn blank_length(text: &str) -> usize {
    let mut rest = text;
    loop {
        rest = rest.trim_start_matches([' ', '\t', '\n', '\r']);
        if rest.starts_with("//") {
            rest = rest.trim_start_matches(|character| character != '\n');
        } else if let Some((_, after)) =
            rest.strip_prefix("/*").and_then(|comment| comment.split_once("*/"))
        {
            rest = after;
        } else {
            return text.len() - rest.len();
        }
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    values: u32,
    limits: Limits,
    takes_comments: bool,
}

impl<'a> Parser<'a> {
    fn parse(mut self) -> Result<Value<'a>, Rejection> {
        self.root().map_err(|fault| Rejection::unavailable(*fault))
    }

    fn root(&mut self) -> Parsed<Value<'a>> {
        if self.skip_space().is_none() {
            return Err(Fault::whole("empty file", "write the document's JSON into it").into());
        }
        let value = self.value(0)?;
        match self.skip_space() {
            None => Ok(value),
            Some(_) => Err(self.unexpected("text after the JSON value", "remove it")),
        }
    }

    fn value(&mut self, depth: u32) -> Parsed<Value<'a>> {
        let first = self.skip_space();
        let start = self.at;
        self.values += 1;
        if depth > self.limits.depth {
            let cause = Cause::MoreThan(self.limits.depth.into(), "levels of nesting");
            return Err(self.fault(start, 1, cause, "flatten the document"));
        }
        if self.values > self.limits.values {
            let cause = Cause::MoreThan(self.limits.values.into(), "values");
            return Err(self.fault(start, 1, cause, "split the document, or shorten its lists"));
        }
        let kind = match first {
            Some(b'"') => Kind::String(self.string()?),
            Some(b'{') => Kind::Object(self.object(depth)?),
            Some(b'[') => Kind::Array(self.sequence(b']', |parser| parser.value(depth + 1))?),
            Some(b'-' | b'0'..=b'9') => Kind::Number(self.number()?),
            _ if self.eat("true") => Kind::Bool(true),
            _ if self.eat("false") => Kind::Bool(false),
            _ if self.eat("null") => Kind::Null,
            _ if depth == 0 => {
                return Err(
                    self.unexpected("expected a value", "the file must hold JSON, not other text")
                );
            }
            _ => {
                let help =
                    "put text in double quotes, and write true, false and null in lower case";
                return Err(self.unexpected("expected a value", help));
            }
        };
        Ok(Value { span: Span { start, end: self.at }, kind })
    }

    fn object(&mut self, depth: u32) -> Parsed<Vec<Member<'a>>> {
        let members = self.sequence(b'}', |parser| parser.member(depth))?;
        let Some((earlier, later)) = duplicate(&members) else { return Ok(members) };
        let Span { start, end } = later.key_span;
        let mut fault = self.fault(start, end - start, "duplicate key", "keep only one of the two");
        fault.earlier = Some(earlier.key_span);
        fault.key = later.key.chars().take(128).collect();
        Err(fault)
    }

    fn member(&mut self, depth: u32) -> Parsed<Member<'a>> {
        if self.skip_space() != Some(b'"') {
            return Err(self.unexpected("expected a key", "put the key in double quotes"));
        }
        let start = self.at;
        let key = self.string()?;
        let key_span = Span { start, end: self.at };
        if self.skip_space() != Some(b':') {
            return Err(
                self.unexpected("expected a colon", "put `:` between the key and its value")
            );
        }
        self.at += 1;
        Ok(Member { key, key_span, value: self.value(depth + 1)? })
    }

    /// The comma-separated items from an opening bracket to `close`.
    fn sequence<T>(&mut self, close: u8, item: impl Fn(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = Vec::new();
        self.at += 1;
        let mut next = self.skip_space();
        while next != Some(close) {
            if !items.is_empty() {
                if next != Some(b',') {
                    let help =
                        "put a comma between items, and close each bracket with its own kind";
                    return Err(self.unexpected("expected a comma or a closing bracket", help));
                }
                let comma = self.at;
                self.at += 1;
                if self.skip_space() == Some(close) {
                    return Err(self.fault(comma, 1, "trailing comma", "remove the comma"));
                }
            }
            items.push(item(self)?);
            next = self.skip_space();
        }
        self.at += 1;
        Ok(items)
    }

    fn string(&mut self) -> Parsed<Cow<'a, str>> {
        let start = self.at;
        self.at += 1;
        let mut unescaped = String::new();
        loop {
            let plain = self.take_while(|byte| byte >= 0x20 && byte != b'"' && byte != b'\\');
            match self.peek() {
                Some(b'"') => {
                    self.at += 1;
                    return Ok(if unescaped.is_empty() {
                        plain.into()
                    } else {
                        (unescaped + plain).into()
                    });
                }
                Some(b'\\') => {
                    unescaped.push_str(plain);
                    unescaped.push(self.escape()?);
                }
                None | Some(b'\n' | b'\r') => {
                    let help = "close it with a straight `\"` on the same line; a backslash before \
                                the quote must be doubled";
                    return Err(self.fault(start, self.at - start, "unterminated string", help));
                }
                Some(_) => {
                    let help = "write it as an escape, such as `\\t`";
                    return Err(self.fault(self.at, 1, "control character in a string", help));
                }
            }
        }
    }

    fn escape(&mut self) -> Parsed<char> {
        let start = self.at;
        if let Some(unit) = self.code_unit() {
            let low = if (0xd800..0xdc00).contains(&unit) { self.code_unit() } else { None };
            let decoded = char::decode_utf16([unit].into_iter().chain(low)).next();
            return decoded.and_then(Result::ok).ok_or_else(|| {
                self.fault(start, 6, "lone surrogate", "write the character itself, or both halves")
            });
        }
        self.at += 1;
        let character = match self.peek() {
            Some(byte @ (b'"' | b'\\' | b'/')) => char::from(byte),
            Some(b'b') => '\x08',
            Some(b'f') => '\x0c',
            Some(b'n') => '\n',
            Some(b'r') => '\r',
            Some(b't') => '\t',
            _ => {
                let help = "double each backslash, as in \"C:\\\\Tools\", or use `/` in a path";
                return Err(self.fault(start, 1, "unescaped backslash", help));
            }
        };
        self.at += 1;
        Ok(character)
    }

    /// Takes a `\uXXXX`, if one is next.
    fn code_unit(&mut self) -> Option<u16> {
        let digits = self.rest().strip_prefix("\\u")?.get(..4)?;
        let unit = u16::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))?;
        self.at += 6;
        Some(unit)
    }

    fn number(&mut self) -> Parsed<&'a str> {
        let start = self.at;
        let digits = |parser: &mut Self| parser.take_while(|byte| byte.is_ascii_digit());
        self.eat("-");
        let whole = digits(self);
        let mut well_formed = whole == "0" || !(whole.is_empty() || whole.starts_with('0'));
        if self.eat(".") {
            well_formed &= !digits(self).is_empty();
        }
        if self.eat("e") || self.eat("E") {
            let _sign = self.eat("+") || self.eat("-");
            well_formed &= !digits(self).is_empty();
        }
        let text = self.text.get(start..self.at).unwrap_or_default();
        if !well_formed {
            let help = "write plain digits, with no leading zero";
            return Err(self.fault(start, text.len(), "malformed number", help));
        }
        if text.parse::<u64>().is_err() && !text.parse().is_ok_and(f64::is_finite) {
            return Err(self.fault(start, text.len(), "number too large", "use a smaller one"));
        }
        Ok(text)
    }

    fn rest(&self) -> &'a str {
        self.text.get(self.at..).unwrap_or_default()
    }

    fn peek(&self) -> Option<u8> {
        self.text.as_bytes().get(self.at).copied()
    }

    fn eat(&mut self, word: &str) -> bool {
        let found = self.rest().starts_with(word);
        self.at += if found { word.len() } else { 0 };
        found
    }

    fn take_while(&mut self, wanted: impl Fn(u8) -> bool) -> &'a str {
        let rest = self.rest();
        let length = rest.bytes().position(|byte| !wanted(byte)).unwrap_or(rest.len());
        self.at += length;
        rest.get(..length).unwrap_or_default()
    }

    /// Moves to the next byte that is not white space, and returns it.
    fn skip_space(&mut self) -> Option<u8> {
        while let Some(b' ' | b'\t' | b'\n' | b'\r') = self.peek() {
            self.at += 1;
        }
        if self.takes_comments {
            self.at += blank_length(self.rest());
        }
        self.peek()
    }

    /// Names what stands here if it is a familiar mistake, else what was expected.
    #[cold]
    fn unexpected(&self, expected: &'static str, help: &'static str) -> Box<Fault> {
        let rest = self.rest();
        let Some(found) = rest.chars().next() else {
            return self.fault(
                self.at,
                0,
                "unexpected end of file",
                "it was cut short; restore the rest",
            );
        };
        let (cause, help) = match found {
            '/' | '#' if self.takes_comments => {
                ("malformed comment", "start it with `//`, or close it with `*/`")
            }
            _ if ["//", "/*", "#"].iter().any(|mark| rest.starts_with(mark)) => {
                let length = rest.find(['\n', '\r']).unwrap_or(rest.len());
                return self.fault(self.at, length, "comment", "JSON has no comments; remove it");
            }
            '“' | '”' | '„' | '‘' | '’' => {
                ("curly quote", "use straight double quotes: `\"`")
            }
            '\'' => ("single quote", "use double quotes: `\"`"),
            '`' => ("backtick", "remove the Markdown fence around the JSON"),
            _ if is_hidden(found) => ("invisible character", "delete it, or type a plain space"),
            _ => (expected, help),
        };
        self.fault(self.at, found.len_utf8(), cause, help)
    }

    #[cold]
    fn fault(
        &self,
        start: usize,
        length: usize,
        cause: impl Into<Cause>,
        help: &str,
    ) -> Box<Fault> {
        let end = self.text.ceil_char_boundary(start + length);
        Box::new(Fault::whole(cause, help).at(self.text, Span { start, end }))
    }
}

/// The first key that repeats an earlier one, after that earlier one.
fn duplicate<'m, 'a>(members: &'m [Member<'a>]) -> Option<(&'m Member<'a>, &'m Member<'a>)> {
    const FEW: usize = 8;
    if members.len() <= FEW {
        return members.iter().enumerate().find_map(|(index, later)| {
            Some((members.iter().take(index).find(|earlier| earlier.key == later.key)?, later))
        });
    }
    let mut seen = std::collections::BTreeMap::new();
    members.iter().find_map(|later| Some((seen.insert(&*later.key, later)?, later)))
}
