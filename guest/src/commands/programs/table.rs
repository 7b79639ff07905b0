//! The descriptions, as `compile/` lays them out.
//!
//! They are copied into memory at every start, so rows hold small offsets in place of pointers.

use std::marker::PhantomData;
use std::ops::Range;

use super::Preset;
use super::vocabulary::{Circumstance, Count, Lack, Role, Standing, Syntax, Takes};

include!(concat!(env!("OUT_DIR"), "/programs.rs"));

pub struct Program {
    pub name: Text,
    pub about: Text,
    /// Arguments such as `--version`, which `read` covers when they stand alone.
    pub info: Text,
    /// The variables that are inert for this program, beside those that always are.
    pub inert: Text,
    command: List<Command>,
}

/// A program's own words, or those of a subcommand.
pub struct Command {
    /// The subcommand's names, which `|` separates.
    pub names: Text,
    pub cover: Cover,
    /// Why no preset covers it.
    pub outside: Text,
    pub syntax: Syntax,
    sets: List<List<Flag>>,
    pub slots: List<Slot>,
    /// With no operand for the last slot, it takes `.`.
    pub implied: bool,
    /// What it always does to the working directory.
    pub here: Option<Role>,
    pub replaces_tree: bool,
    /// The words after its first operand go to the subcommand `--`, with or without a `--`.
    pub hands_on: bool,
    /// The subcommand is a tool of that name in `node_modules/.bin`, as in `yarn tsc`.
    pub node_tool: bool,
    pub whens: List<When>,
    pub subcommands: List<Command>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Cover {
    By(Preset),
    /// It grants nothing.
    Wrapper,
    Outside,
    /// It starts what cannot be seen, so only a pattern that spells the subcommand covers it.
    Launching,
    /// It prints a secret or writes a protected file, without naming it.
    Asks,
    Denied,
}

/// What changes about a command if one of these options is given.
pub struct When {
    /// If there are none, it applies when the command has no operand.
    pub any: Text,
    pub cover: Option<Cover>,
    pub outside: Text,
    pub slots: Option<List<Slot>>,
    pub recursive: bool,
    pub implied: bool,
    /// The option stands in for the first operand.
    pub skip_first: bool,
}

/// One name of an option.
pub struct Flag {
    pub name: Text,
    kind: u16,
}

#[derive(PartialEq, Eq)]
pub struct Kind {
    pub standing: Standing,
    pub takes: Takes,
    pub value: Value,
    pub second: Option<Role>,
}

/// A place for operands.
pub struct Slot {
    pub value: Value,
    pub count: Count,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Value {
    pub role: Role,
    /// If not empty, the only values that are covered, which `|` separates.
    pub choices: Text,
}

/// A command that needs what the sandbox lacks.
pub struct Need {
    program: Text,
    arguments: Text,
    unless: Text,
    pub lack: Lack,
    pub only_if: Option<Circumstance>,
}

/// Those of the program with this base name.
pub fn needs(name: &str) -> impl Iterator<Item = &'static Need> {
    let first = NEEDS.partition_point(|need| need.program.get() < name);
    NEEDS.iter().skip(first).take_while(move |need| need.program.get() == name)
}

impl Need {
    pub fn pattern(&self) -> String {
        [self.program.get(), self.arguments.get()].join(" ")
    }

    pub fn is_lifted_by(&self, argument: &str) -> bool {
        !argument.is_empty() && self.unless.holds(b' ', argument)
    }
}

impl Lack {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Network => "it needs the network",
            Self::Credentials => "it needs the user's credentials",
            Self::GitSettings => "it writes git's configuration or hooks",
            Self::Folder => "it writes a folder that the sandbox lacks",
            Self::Machine => "it uses the machine's services, or installs a program",
            Self::State => "it needs Holdshort's own files",
        }
    }
}

impl Program {
    pub fn all() -> &'static [Self] {
        &PROGRAMS
    }

    pub fn named(name: &str) -> Option<&'static Self> {
        PROGRAMS.get(
            PROGRAMS
                .binary_search_by(|program| program.name.bytes().iter().cmp(name.as_bytes()))
                .ok()?,
        )
    }

    pub fn command(&self) -> Option<&'static Command> {
        self.command.get().first()
    }
}

impl Command {
    pub fn subcommand(&self, name: &str) -> Option<&'static Self> {
        let is_named = |command: &&Self| command.names.holds(b'|', name);
        self.subcommands.get().iter().find(is_named)
    }

    pub fn option(&self, name: &str) -> Option<(&'static str, &'static Kind)> {
        self.sets.get().iter().find_map(|set| {
            let flags = set.get();
            flags
                .get(
                    flags
                        .binary_search_by(|flag| flag.name.bytes().iter().cmp(name.as_bytes()))
                        .ok()?,
                )?
                .entry()
        })
    }

    /// The options whose names start with `start`.
    pub fn options(&self, start: &str) -> impl Iterator<Item = (&'static str, &'static Kind)> {
        self.sets.get().iter().flat_map(move |set| {
            let flags = set.get();
            let rest = flags.iter().skip(flags.partition_point(|flag| flag.name.get() < start));
            rest.take_while(move |flag| flag.name.get().starts_with(start)).filter_map(Flag::entry)
        })
    }
}

impl Flag {
    fn entry(&self) -> Option<(&'static str, &'static Kind)> {
        Some((self.name.get(), KINDS.get(usize::from(self.kind))?))
    }
}

impl From<Role> for Value {
    fn from(role: Role) -> Self {
        Self { role, choices: Text::new(0, 0) }
    }
}

/// A stretch of `TEXT`: twenty bits for its start and twelve for its length, in two halves so that
/// rows need no padding.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Text(u16, u16);

impl Text {
    const fn new(start: u32, length: u16) -> Self {
        Self(start as u16, ((start >> 16) as u16) << 12 | length)
    }

    pub fn get(self) -> &'static str {
        TEXT.get(self.range()).unwrap_or_default()
    }

    /// Whether `item` is one of the items between its separators.
    pub fn holds(self, separator: u8, item: &str) -> bool {
        self.bytes().split(|byte| *byte == separator).any(|listed| listed == item.as_bytes())
    }

    fn bytes(self) -> &'static [u8] {
        TEXT.as_bytes().get(self.range()).unwrap_or_default()
    }

    fn range(self) -> Range<usize> {
        let start = usize::from(self.1 >> 12) << 16 | usize::from(self.0);
        start..start + usize::from(self.1 & 0xfff)
    }
}

/// A run of the table that holds `T`.
pub struct List<T> {
    start: u16,
    length: u16,
    row: PhantomData<fn() -> T>,
}

impl<T: Row> List<T> {
    const fn new(start: u16, length: u16) -> Self {
        Self { start, length, row: PhantomData }
    }

    pub fn get(&self) -> &'static [T] {
        let start = usize::from(self.start);
        T::TABLE.get(start..start + usize::from(self.length)).unwrap_or_default()
    }
}

pub trait Row: Sized + 'static {
    const TABLE: &'static [Self];
}

impl Row for Command {
    const TABLE: &'static [Self] = &COMMANDS;
}

impl Row for List<Flag> {
    const TABLE: &'static [Self] = &SETS;
}

impl Row for Flag {
    const TABLE: &'static [Self] = &FLAGS;
}

impl Row for Slot {
    const TABLE: &'static [Self] = &SLOTS;
}

impl Row for When {
    const TABLE: &'static [Self] = &WHENS;
}
