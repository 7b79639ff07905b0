//! What one command does, as far as its program's description tells.

use super::Presets;
use crate::commands::shell::Dialect;
use crate::commands::word::{Glob, Word};

/// What a program does with its arguments. Each `at` is an index into those arguments.
///
/// Presets cover the command when `gaps` is empty, all of `presets` are on, and every condition
/// holds. Its paths and inner commands are judged besides, whatever covers it.
#[derive(Debug, Default)]
pub struct Effects<'a> {
    /// Whether the program has a description. If not, nothing is known of its paths.
    pub described: bool,
    /// The presets that must all be on. With none, and no gap, it grants nothing and needs no rule.
    pub presets: Presets,
    /// Why no preset covers it, in the order of the words.
    pub gaps: Vec<Gap>,
    /// What must also be true for presets to cover it.
    pub conditions: Vec<Condition>,
    /// Globs, such as `*.rs`, that were taken for operands. Nothing covers the command unless a
    /// listing of the part's own directory shows that none of their matches starts with `-`.
    pub operand_globs: Vec<Glob>,
    /// The folders that it enters first, each counted from the one before, as with `git -C`.
    /// Its paths, conditions and inner commands count from the last.
    pub folders: Vec<Word<'a>>,
    pub paths: Vec<PathUse<'a>>,
    pub inner: Vec<Inner<'a>>,
    /// Where the subcommand's words are: `[2, 3]` for `git -C x stash push`. Options lie between.
    pub subcommand: Vec<usize>,
    /// It is a shell with no script, and so runs whatever its input holds.
    pub runs_its_input: bool,
    /// It may replace any path of the working tree, perhaps by a link, as `git switch` may.
    pub replaces_tree: bool,
    /// The options that the description knows, as the program parses them: `-fu` gives two.
    pub options: Vec<OptionUse<'a>>,
    /// Where the operands are.
    pub operands: Vec<usize>,
    /// It is a `find` that removes its starting points, with no test to narrow that.
    pub removes_all_it_finds: bool,
}

impl Effects<'_> {
    /// Whether one of these options is given. Spaces separate their names.
    pub fn has_option(&self, names: &str) -> bool {
        self.options.iter().any(|option| option.is_among(names))
    }
}

#[derive(Debug)]
pub struct OptionUse<'a> {
    /// In full, even where the command abbreviates it.
    pub name: &'static str,
    pub at: usize,
    pub value: Option<Word<'a>>,
}

impl OptionUse<'_> {
    pub fn is_among(&self, names: &str) -> bool {
        names.split(' ').any(|name| name == self.name)
    }
}

/// One reason why no preset covers a command.
#[derive(Debug)]
pub struct Gap {
    pub kind: GapKind,
    /// The argument at fault, if one is.
    pub at: Option<usize>,
    /// In plain words, such as "`--force` is not a known option of `git add`". Not yet escaped.
    pub reason: String,
}

/// What it takes to cover a command in spite of a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    /// An unknown program, subcommand or option, or one outside the presets. Any pattern covers it.
    Unlisted,
    /// The argument launches something or loads code. Only a pattern that spells it covers it.
    Launches,
    /// A word of unknown value could be an option that matters, or a secret. Nothing covers it.
    Unknown,
    /// What runs cannot be seen, as with a shell that reads its script from a pipe.
    Opaque,
    /// It prints a secret or writes a protected file, without naming it.
    Guarded,
    /// It changes what Holdshort enforces, which is the user's to do.
    Denied,
}

/// A fact that the host must observe.
#[derive(Debug, PartialEq, Eq)]
pub enum Condition {
    /// The repository has a remote of this name. Otherwise git would take the word for a path.
    GitRemote(String),
    /// `node_modules/.bin` holds this program, here or in a folder above, within the project.
    /// Otherwise `npx` would download it.
    NodeTool(String),
    /// Nothing is at this path. Otherwise `git checkout NAME` could discard changes to it.
    Absent(String),
    /// Nothing is at this path. Otherwise `@PATH` could stand for the options in it.
    NoOptionFile(String),
    /// The directory holds this module. Otherwise Python would import one from elsewhere.
    PythonModule(String),
    /// No line of git's configuration that has this text holds a credential, which would be
    /// printed. This one must hold under a pattern too.
    NoGitCredential(String),
}

/// A path that a command names or implies.
#[derive(Debug)]
pub struct PathUse<'a> {
    /// The path alone, without the `--output=` before it. It may be a glob, or unknown.
    pub path: Word<'a>,
    /// The argument that holds it. An implied path, such as `.` for `rg`, has none.
    pub at: Option<usize>,
    pub access: Access,
    /// Everything below it is touched in the same way.
    pub recursive: bool,
    /// Whether the files below it are shown or packed whole, where a search would show lines.
    pub whole: Whole,
    /// Afterwards it may lead somewhere else: it is moved, removed, or may have become a link.
    pub replaces: bool,
    /// If `path` is a folder, then what is touched is its entry with this word's last name:
    /// `cp a dir` writes `dir/a`.
    pub entry_named_after: Option<Word<'a>>,
    /// It counts from the working tree's top, as in `git show HEAD:.env`.
    pub from_top: bool,
}

/// When every file below a folder is judged, as for a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Whole {
    Never,
    /// Unless all such paths lie in the working tree: `git diff` then compares the files on disk.
    OutsideGit,
    Always,
}

/// What is done to a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    /// Only names and metadata are seen, as by `ls`. That gives no secret away.
    List,
    Read,
    /// It must be writable. The preset that this takes is already in [`Effects::presets`].
    Write,
    /// As `Write`. Presets cover a recursive removal only in the temp folder.
    Remove,
    /// Code or configuration there is run, so it must be the project's own.
    Run,
}

/// A command that this one starts. It is a part of its own.
#[derive(Debug)]
pub struct Inner<'a> {
    /// The argument where it starts.
    pub at: usize,
    pub runs: Runs<'a>,
    /// The variables that are set for it, as by `env A=1`. Judge them as leading variables.
    pub variables: Vec<(String, Word<'a>)>,
    /// It runs in a folder that is not known, as under `find -execdir`.
    pub elsewhere: bool,
}

#[derive(Debug)]
pub enum Runs<'a> {
    /// A program and its arguments; never empty. What `xargs` or `find` fills in is unknown.
    Command(Vec<Word<'a>>),
    /// The text that a shell is given with `-c`. Its positional parameters are unknown.
    Script(String, Dialect),
}
