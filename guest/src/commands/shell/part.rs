//! What the reader finds in a string.

use std::rc::Rc;

use crate::commands::word::Word;

/// A stretch of the string, in bytes. Both ends lie between characters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    /// The first byte.
    pub start: usize,
    /// One past the last byte.
    pub end: usize,
}

/// One thing that the string may do.
///
/// Several parts can share a span: one for each turn of a loop over literals, and one for each way
/// in which the shells read a command.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Part<'a> {
    /// Where it is written.
    pub span: Span,
    /// What kind of thing it is.
    pub kind: Kind,
    /// The variables that the string puts in the program's environment: the leading ones, and those
    /// that it exported earlier. A [`Kind::Shell`] has those that it exports or changes, unless the
    /// last program has them too: they outlast the string in a shell that the agent keeps open.
    pub assignments: Vec<Assignment<'a>>,
    /// The command's name and arguments. A [`Kind::Program`] has at least one.
    pub words: Vec<Word<'a>>,
    /// The files that the shell opens for it. Copies of a descriptor, such as `2>&1`, are left out.
    pub redirections: Vec<Redirection<'a>>,
    /// Every working directory that it may run in. Never empty.
    pub directories: Directories,
    /// Any other part with an index below this may run before it or beside it. That is more than
    /// the parts listed before it if it is in a loop, a pipeline or the background.
    pub follows: usize,
    /// Whether it may run more than once, and so after itself.
    pub repeats: bool,
    /// Whether its standard input is certain to be a pipe.
    pub is_piped: bool,
    /// Whether each file that the shell opens for it to write is opened by `>>`.
    pub only_appends: bool,
}

impl Part<'_> {
    /// Whether the string itself gives it a pipe, a file or a text to read.
    pub fn has_input(&self) -> bool {
        let is_input = |opened: &Redirection<'_>| !matches!(opened, Redirection::Write(_));
        self.is_piped || self.redirections.iter().any(is_input)
    }

    pub(super) fn new(span: Span, kind: Kind, directories: Directories) -> Self {
        let (assignments, words, redirections) = (Vec::new(), Vec::new(), Vec::new());
        Self {
            span,
            kind,
            assignments,
            words,
            redirections,
            directories,
            follows: 0,
            repeats: false,
            is_piped: false,
            only_appends: false,
        }
    }
}

/// What a part is. Redirections are to be judged whatever the kind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Starts the program that its first word names, or runs a builtin that acts like a program
    /// (`echo`, `printf`, `test`, `[`, `true`, `pwd`, `kill`). `[[ … ]]` is given as `test`, once
    /// for each test in it. `command`, `exec` and `time` are already taken off, but not `command -v`.
    Program,
    /// `cd`, `pushd` or `popd`, with every directory that it may lead to.
    Move(Directories),
    /// Touches only the shell's own state, in a way that the reader has followed: an assignment,
    /// `export`, `read`, `set -e`, `exit`, `wait`, `:`, or the redirections of a group or loop.
    /// It prints none of its words, and may have none. A glob among them is listed by the shell.
    Shell,
    /// Cannot be seen through, for this reason. It has whatever words could be told, for `deny` rules.
    Opaque(&'static str),
}

/// A variable and its value, which is never a glob and never splits.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assignment<'a> {
    /// The variable.
    pub name: &'a str,
    /// What it is set to.
    pub value: Word<'a>,
}

/// Something that the shell opens. A path under `/dev/tcp` or `/dev/udp` makes the part opaque.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Redirection<'a> {
    /// `<`. `<>` is given as a read and a write.
    Read(Word<'a>),
    /// `>`, `>>`, `>|`, `&>` and `>&FILE`. The target is a [`Word::Pipe`] for `> >(…)`.
    Write(Word<'a>),
    /// The text of a here-document or here-string, which may hold a secret.
    Text(Word<'a>),
}

/// The directories that a part may run in, without repeats.
pub type Directories = Rc<[Directory]>;

/// A working directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Directory {
    /// An absolute path, to be resolved as the system would: it may hold links and `..`.
    /// `cd link/..` gives both the path that the shell computes and the one that the system would.
    Known(Rc<str>),
    /// It could be anywhere.
    Unknown,
}
