//! The string as it is written. Text is borrowed from it.

use super::Span;

/// Commands in a row. Each says how it is joined to the next.
pub type List<'a> = Vec<Command<'a>>;

pub struct Script<'a> {
    pub list: List<'a>,
    /// The bodies of here-documents, which are written after the commands that use them.
    pub documents: Vec<Token<'a>>,
    /// Why the string is opaque, if it is.
    pub doubts: Vec<(Span, &'static str)>,
}

pub struct Command<'a> {
    pub span: Span,
    pub body: Body<'a>,
    pub redirects: Vec<Redirect<'a>>,
    pub link: Link,
    /// It starts a pipeline that has `!`.
    pub negated: bool,
    /// It starts a pipeline that has `time`.
    pub timed: bool,
    /// dash sees an `&`, `&&` or `||` inside it: in `&>`, or in `[[ … ]]`.
    pub cut_by_dash: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Pipe,
    And,
    Or,
    Then,
    Background,
}

pub enum Body<'a> {
    Simple { assignments: Vec<(&'a str, Token<'a>)>, words: Vec<Token<'a>> },
    Group(List<'a>),
    Subshell(List<'a>),
    If { branches: Vec<(List<'a>, List<'a>)>, otherwise: List<'a> },
    While { until: bool, condition: List<'a>, body: List<'a> },
    For { header: Span, name: &'a str, items: Vec<Token<'a>>, body: List<'a> },
    Case { header: Span, subject: Token<'a>, arms: Vec<Arm<'a>> },
    Condition(Vec<Term<'a>>),
}

pub struct Arm<'a> {
    pub patterns: Vec<Token<'a>>,
    pub body: List<'a>,
    pub falls_through: bool,
}

/// One test in `[[ … ]]`.
pub struct Term<'a> {
    pub left: Option<Token<'a>>,
    pub operator: &'a str,
    pub right: Token<'a>,
}

pub enum Redirect<'a> {
    Read(Token<'a>),
    Write(Token<'a>),
    Append(Token<'a>),
    ReadWrite(Token<'a>),
    Text(Token<'a>),
    /// A here-document, by its place in [`Script::documents`], and whether it is standard input.
    Document {
        index: usize,
        is_input: bool,
    },
    /// A descriptor is copied or closed.
    Copy,
}

impl Command<'_> {
    pub fn only_appends(&self) -> bool {
        !self
            .redirects
            .iter()
            .any(|redirect| matches!(redirect, Redirect::Write(_) | Redirect::ReadWrite(_)))
    }
}

/// A word before expansion. Most have one piece, and need no allocation.
pub enum Token<'a> {
    One(Piece<'a>),
    Many(Vec<Piece<'a>>),
}

pub enum Piece<'a> {
    /// Text outside quotes.
    Bare(&'a str),
    Quoted(&'a str),
    /// What stands between the quotes of `$'…'`.
    Escapes(&'a str),
    Variable {
        name: &'a str,
        quoted: bool,
        braced: bool,
    },
    /// `${name:-operand}` and its like.
    Operation(Box<Operation<'a>>),
    /// `${#name}` or `${PIPESTATUS[0]}`.
    Number {
        quoted: bool,
    },
    /// What stands in `$((…))`, if it has the form of plain arithmetic.
    Arithmetic(&'a str),
    Output {
        list: List<'a>,
        quoted: bool,
    },
    Pipe(List<'a>),
    /// Something opaque, with the substitutions that can be seen in it.
    Unseen(Box<Token<'a>>),
}

pub struct Operation<'a> {
    pub name: &'a str,
    pub operator: &'a str,
    pub operand: Token<'a>,
    pub quoted: bool,
}

impl<'a> Token<'a> {
    pub const fn new() -> Self {
        Self::Many(Vec::new())
    }

    pub fn push(&mut self, piece: Piece<'a>) {
        *self = match std::mem::replace(self, Self::new()) {
            Self::One(first) => Self::Many(vec![first, piece]),
            Self::Many(pieces) if pieces.is_empty() => Self::One(piece),
            Self::Many(mut pieces) => {
                pieces.push(piece);
                Self::Many(pieces)
            }
        };
    }

    pub fn pieces(&self) -> &[Piece<'a>] {
        match self {
            Self::One(piece) => std::slice::from_ref(piece),
            Self::Many(pieces) => pieces,
        }
    }

    /// The text, if it has neither quotes nor substitutions.
    pub fn bare(&self) -> Option<&'a str> {
        match self {
            Self::One(Piece::Bare(text)) => Some(text),
            _ => None,
        }
    }

    /// The text, if no shell would expand anything in it.
    pub fn literal(&self) -> Option<&'a str> {
        if let Self::One(Piece::Quoted(text)) = self {
            return Some(text);
        }
        // zsh expands `=name` at the start of a word, and after `:` in an assignment.
        let step = |before: u8, byte: u8| match (before, byte) {
            (_, b'*' | b'?' | b'[' | b'{' | b'~') | (b':', b'=') => None,
            _ => Some(byte),
        };
        self.bare().filter(|text| text.bytes().try_fold(b':', step).is_some())
    }
}

/// How many bytes at the start of `text` make a variable's name.
pub fn name_length(text: &str) -> usize {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return 0;
    }
    text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
}

pub fn is_name(text: &str) -> bool {
    !text.is_empty() && name_length(text) == text.len()
}

pub fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// A small number that no shell takes for octal.
pub fn decimal(text: &str) -> Option<u16> {
    text.parse().ok().filter(|_| is_digits(text) && (text == "0" || !text.starts_with('0')))
}
