//! Reads a shell string into the parts that it may run, without running it or touching a file.
//!
//! `parse` makes a tree, `interpret` walks it as a shell would run it, and `expand` makes the words.

mod arithmetic;
mod escapes;
mod expand;
mod interpret;
mod parse;
mod part;
mod syntax;

use std::rc::Rc;

pub use part::{Assignment, Directories, Directory, Kind, Part, Redirection, Span};

/// The longest string that is read, in bytes.
pub const MAX_BYTES: usize = 256 * 1024;
/// How deep constructs may nest, counting the scripts of `sh -c`.
pub const MAX_DEPTH: usize = 32;

const TOO_LONG: &str = "the string is longer than 256 KiB";
const TOO_DEEP: &str = "the string nests more than 32 levels deep";
const TOO_MUCH: &str = "the string's loops, braces and variables expand to too much to follow";

pub const TOO_NESTED: &str = "commands are nested more than 32 levels deep";

/// The name that stands for the file or folder which `mktemp` will make.
pub const FRESH_TEMP_NAME: &str = "tmp.XXXXXXXXXX";

/// Whether this reason for an opaque part means that some of the string was never looked at.
pub fn is_limit(reason: &str) -> bool {
    [TOO_LONG, TOO_DEEP, TOO_MUCH, TOO_NESTED].contains(&reason)
}

/// Which shell reads the string.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dialect {
    /// Any of the three below: an agent's string, or the script of `sh -c`.
    Any,
    /// `bash -c`.
    Bash,
    /// `dash -c`.
    Dash,
    /// `zsh -c`.
    Zsh,
}

/// What is known about the shell before it reads the string.
#[derive(Clone, Debug)]
pub struct Context<'a> {
    /// Which shell it is.
    pub dialect: Dialect,
    /// `$HOME`, if it is known.
    pub home: Option<&'a str>,
    /// Where it may start.
    pub directories: Directories,
    /// Whether `CDPATH` is set, so that `cd name` could lead anywhere.
    pub cd_path: bool,
    /// Whether this is Git Bash, where a path may start with a drive.
    pub has_drives: bool,
    /// The path that stands for the output of `mktemp`: [`FRESH_TEMP_NAME`] in the temp folder.
    pub fresh_temp: Option<&'a str>,
    /// How many levels lie around the string.
    pub depth: usize,
}

impl<'a> Context<'a> {
    /// The context of an agent's string. `directory` is absolute.
    pub fn new(home: Option<&'a str>, directory: &str) -> Self {
        let directories: Directories = Rc::new([Directory::Known(directory.into())]);
        Self {
            dialect: Dialect::Any,
            home,
            directories,
            cd_path: false,
            has_drives: false,
            fresh_temp: None,
            depth: 0,
        }
    }

    /// The context of a script that `part` hands to a shell. The spans of its parts count from the
    /// script's start, and `part`'s assignments are not repeated in them.
    #[must_use]
    pub fn inside(&self, part: &Part<'_>, dialect: Dialect) -> Self {
        let sets = |name: &str| part.assignments.iter().any(|assignment| assignment.name == name);
        Self {
            dialect,
            home: self.home.filter(|_| !sets("HOME")),
            directories: Rc::clone(&part.directories),
            cd_path: self.cd_path || sets("CDPATH"),
            has_drives: self.has_drives,
            fresh_temp: self.fresh_temp.filter(|_| !sets("TMPDIR")),
            depth: self.depth + 1,
        }
    }
}

/// Every part that `text` may run, in the order of running: a substitution comes before its command.
///
/// What cannot be seen through is a part of [`Kind::Opaque`], beside the parts that can be seen.
/// A string of blanks and comments has no parts.
pub fn read<'a>(text: &'a str, context: &Context<'a>) -> Vec<Part<'a>> {
    let whole = Span { start: 0, end: text.len() };
    if text.len() > MAX_BYTES || context.depth > MAX_DEPTH {
        let reason = if text.len() > MAX_BYTES { TOO_LONG } else { TOO_DEEP };
        return vec![Part::new(whole, Kind::Opaque(reason), Rc::clone(&context.directories))];
    }
    interpret::interpret(&parse::parse(text, context), whole, context)
}
