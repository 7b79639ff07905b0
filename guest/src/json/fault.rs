//! What is wrong with a document, and where.

use std::fmt;

use super::{Position, Positions, Span};
use crate::base::error::{Error, at_key};

/// A cause in fixed words. No case can hold input text, so a cause is safe in an action report.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    Fixed(&'static str),
    MissingKey(&'static str),
    OneOf(&'static [&'static str]),
    /// A limit and its unit.
    MoreThan(u64, &'static str),
    /// An inclusive range and its unit.
    Outside(u64, u64, &'static str),
}

impl From<&'static str> for Cause {
    fn from(words: &'static str) -> Self {
        Self::Fixed(words)
    }
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fixed(words) => formatter.write_str(words),
            Self::MissingKey(key) => write!(formatter, "missing key \"{key}\""),
            Self::OneOf(words) => write!(formatter, "expected \"{}\"", words.join("\" or \"")),
            Self::MoreThan(limit, unit) => write!(formatter, "more than {limit} {unit}"),
            Self::Outside(least, most, unit) if least == most => {
                write!(formatter, "expected {least}{unit}")
            }
            Self::Outside(least, most, unit) => {
                write!(formatter, "expected {least} to {most}{unit}")
            }
        }
    }
}

/// Displays as its position and cause alone. `key` and `help` may quote the document.
#[derive(Clone, Debug)]
pub struct Fault {
    pub cause: Cause,
    /// Nothing when the fault is the whole file's.
    pub place: Option<(Span, Position)>,
    /// The earlier of two things that clash.
    pub earlier: Option<Span>,
    /// The way to the faulty value, such as `rules[0].decision`, or empty.
    pub key: String,
    pub help: String,
}

impl Fault {
    pub(super) fn whole(cause: impl Into<Cause>, help: impl Into<String>) -> Self {
        Self {
            cause: cause.into(),
            place: None,
            earlier: None,
            key: String::new(),
            help: help.into(),
        }
    }

    pub(super) fn at(mut self, text: &str, span: Span) -> Self {
        self.place = Some((span, Position::of(text, span.start)));
        self
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some((_, Position { line, column })) = self.place {
            write!(formatter, "line {line}, column {column}: ")?;
        }
        self.cause.fmt(formatter)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// The file could not be read, decoded or parsed.
    Unavailable,
    /// It is JSON, and breaks its schema.
    Invalid,
}

/// One or more faults, in the order of the text.
#[derive(Clone, Debug)]
pub struct Rejection {
    pub stage: Stage,
    first: Box<Fault>,
    others: Vec<Fault>,
}

impl Rejection {
    pub(super) fn unavailable(fault: Fault) -> Self {
        Self { stage: Stage::Unavailable, first: Box::new(fault), others: Vec::new() }
    }

    pub(super) fn invalid(text: &str, mut faults: Vec<(Span, Fault)>) -> Self {
        faults.sort_by_key(|(span, _)| (span.end, span.start));
        let positions = Positions::of(text, faults.iter().map(|(span, _)| span.start));
        let mut faults = faults
            .into_iter()
            .map(|(span, fault)| Fault { place: Some((span, positions.at(span.start))), ..fault });
        let first = faults.next().unwrap_or_else(|| Fault::whole("invalid", "check its format"));
        Self { stage: Stage::Invalid, first: Box::new(first), others: faults.collect() }
    }

    pub fn first(&self) -> &Fault {
        &self.first
    }

    pub fn faults(&self) -> impl Iterator<Item = &Fault> {
        std::iter::once(self.first()).chain(&self.others)
    }

    pub fn faults_mut(&mut self) -> impl Iterator<Item = &mut Fault> {
        std::iter::once(&mut *self.first).chain(&mut self.others)
    }
}

impl Error {
    /// The first fault of the document at `path`.
    pub fn rejected(path: &str, rejection: &Rejection) -> Self {
        let fault = rejection.first();
        Self::new(path, format_args!("{fault}{}", at_key(&fault.key)), &fault.help)
    }
}
