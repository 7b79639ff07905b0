//! The structure that a string is spelled from, and that the model runs.
//!
//! An `Unmodelled` case is only text. Near misses use those, and the model declines them.

pub type Text = &'static str;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shell {
    Bash,
    Dash,
    Zsh,
}

impl Shell {
    pub const ALL: [Self; 3] = [Self::Bash, Self::Dash, Self::Zsh];

    pub fn name(self) -> Text {
        ["bash", "dash", "zsh"][self as usize]
    }
}

/// The variables that a string sets. A stand-in records whether it got `v`.
pub const VARIABLES: [Text; 5] = ["x", "y", "e", "p", "v"];

pub struct Script {
    pub shell: Shell,
    /// Its first command, and the value that this gives to each of the variables.
    pub start: Option<(Text, [Text; 5])>,
    pub list: List,
}

pub type List = Vec<Pipeline>;

pub struct Pipeline {
    pub is_negated: bool,
    pub commands: Vec<Command>,
    /// It is joined by `|&`, which is not modelled.
    pub pipes_errors: bool,
    /// To the next pipeline. A list's last one has [`Link::Then`], which is not written.
    pub link: Link,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    Then,
    Newline,
    Comment,
    And,
    Or,
    Background,
}

pub struct Command {
    pub body: Body,
    pub redirections: Vec<Redirection>,
}

pub enum Body {
    /// With a value for `v` before it.
    Program {
        leading: Option<Word>,
        wrapper: Option<Wrapper>,
        words: Vec<Word>,
    },
    Assignment {
        exports: bool,
        name: Text,
        value: Word,
    },
    Move {
        is_physical: bool,
        target: Option<Word>,
    },
    Builtin(Builtin),
    Subshell(List),
    Group(List),
    If {
        condition: List,
        then: List,
        otherwise: Option<List>,
    },
    /// `for x in`
    For(Vec<Word>, List),
    /// `while read -r y`
    While(List),
    /// With an arm for `a`, and one for anything else.
    Case(Word, [List; 2]),
    /// `SHELL -c`
    Inner(Box<Script>, Enclosure),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Wrapper {
    /// It only starts the program.
    Plain(Text),
    Exec,
    /// `env v=1`
    Exporting,
    /// `env -C sub`
    Moving,
    Xargs,
}

#[derive(Clone, Copy)]
pub enum Builtin {
    Status(bool),
    Exit(bool),
    Break,
    Continue,
    UnsetX,
    ReadX,
    ExportV,
}

/// How a script is made one word.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Enclosure {
    Single,
    Double,
    /// In double quotes with no escapes, so that the outer shell expands it.
    Unmodelled,
}

pub enum Redirection {
    /// `<lines`
    Lines,
    HereString(Word),
    /// Its delimiter is `E`.
    Document {
        opener: Text,
        body: Vec<Piece>,
    },
    Write {
        operator: Text,
        target: Word,
    },
    Unmodelled(Text),
}

pub type Word = Vec<Piece>;

pub enum Piece {
    Literal(Text, Quoting),
    /// A source, and the plain text that it stands for.
    Spelled(Text, Text),
    /// A whole word with braces, and the words that it becomes.
    Braces(Text, &'static [Text]),
    Glob(Text),
    /// A whole word that starts with `~`.
    Home(Text),
    Variable(Text, Form),
    /// `${NAME:-PIECE}`
    Default(Text, Box<Piece>),
    Output(List, Substitution),
    Quoted(Vec<Piece>),
    Unmodelled(Text),
}

#[derive(Clone, Copy)]
pub enum Quoting {
    None,
    /// With a backslash and a newline after its first character.
    Continued,
    Backslashes,
    Single,
    /// `$'…'`
    Escapes,
    /// It stands in a [`Piece::Quoted`].
    InDouble,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Plain,
    Braced,
    Length,
    /// `%.rs`
    Stem,
    /// `:+b`
    Alternative,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Substitution {
    Dollar,
    Backticks,
    /// `<(…)`
    Unmodelled,
}
