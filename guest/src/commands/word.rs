//! A word as the program would get it, after the shell has expanded it.

use std::borrow::Cow;

/// One argument, or a stretch of arguments whose number is not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Word<'a> {
    /// Exactly one argument, with this text.
    Known(Cow<'a, str>),
    /// One or more of the paths that match. If none does, the pattern's own text.
    Glob(Glob),
    /// The path of a pipe from `<(…)`, which may be read. The command inside is a part of its own.
    Pipe,
    /// Text that cannot be told before the string runs.
    Unknown(Unknown<'a>),
}

/// A pattern of paths, counted from the part's working directory unless it starts with `/`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Glob {
    /// `*`, `?` and `[…]` are special, and `\` makes the next character plain. Braces and `~` are
    /// already expanded. No wildcard matches `/` or a name's leading dot, but a name that starts
    /// with a plain dot can match `.` and `..`, and in zsh `**/` matches any number of folders.
    pub pattern: String,
}

/// What is still certain about a word of unknown value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unknown<'a> {
    /// The text that it starts with. If it splits, this holds for the first argument only.
    pub prefix: Cow<'a, str>,
    /// Whether it may become no argument, or many. Those after the first may be anything that
    /// `source` allows, and may have been expanded as globs.
    pub splits: bool,
    /// The least harmless of the things that it is made from.
    pub source: Source,
}

/// Where unknown text comes from, from the most harmless to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// The prefix is followed by digits and nothing else, as with `$?` and `$$`.
    Number,
    /// The same, perhaps with a minus sign before the digits: the result of arithmetic.
    Integer,
    /// Any text, but nothing that the string may not print: the output of a part that is judged
    /// too, the name of a file, or one of several literals.
    Output,
    /// A variable that the string did not set. It may be a secret.
    Inherited,
}

impl<'a> Word<'a> {
    /// A word of which only the source is known.
    pub fn unknown(source: Source, splits: bool) -> Self {
        Self::Unknown(Unknown { prefix: Cow::Borrowed(""), splits, source })
    }

    /// The text, if it is known.
    pub fn text(&self) -> Option<&str> {
        match self {
            Self::Known(text) => Some(text),
            _ => None,
        }
    }

    /// The text that the first argument is certain to start with.
    pub fn prefix(&self) -> &str {
        match self {
            Self::Known(text) => text,
            Self::Glob(glob) => glob.prefix(),
            Self::Pipe => "/",
            Self::Unknown(unknown) => &unknown.prefix,
        }
    }

    /// Whether it is certain to be exactly one argument.
    pub fn is_single(&self) -> bool {
        match self {
            Self::Known(_) | Self::Pipe => true,
            Self::Glob(_) => false,
            Self::Unknown(unknown) => !unknown.splits,
        }
    }

    /// Whether any argument that it becomes may start with `-`. For a glob, a listing can tell more.
    pub fn may_be_option(&self) -> bool {
        match self {
            Self::Known(text) => text.starts_with('-'),
            Self::Glob(glob) => {
                glob.pattern.starts_with(['-', '*', '?', '[']) || glob.pattern.starts_with("\\-")
            }
            Self::Pipe => false,
            Self::Unknown(Unknown { prefix, source: Source::Number, .. }) => {
                prefix.starts_with('-')
            }
            Self::Unknown(Unknown { prefix, splits, .. }) => {
                *splits || prefix.is_empty() || prefix.starts_with('-')
            }
        }
    }

    /// Whether it may hold the value of an inherited variable.
    pub fn may_be_secret(&self) -> bool {
        matches!(self, Self::Unknown(Unknown { source: Source::Inherited, .. }))
    }
}

impl<'a> From<&'a str> for Word<'a> {
    fn from(text: &'a str) -> Self {
        Self::Known(Cow::Borrowed(text))
    }
}

impl Glob {
    /// The text before the first special character.
    pub fn prefix(&self) -> &str {
        self.pattern.split(['*', '?', '[', '\\']).next().unwrap_or_default()
    }
}
