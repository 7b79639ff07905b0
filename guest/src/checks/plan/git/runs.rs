//! Asking git, so that nothing which a repository's configuration names can run.

use std::collections::BTreeMap;

use crate::base::error::{Error, ErrorKind};
use crate::checks::git::records;
use crate::checks::paths::{self, ROOT};
use crate::io::git::{self, MAX_OUTPUT_BYTES};
use crate::wit::sources::{GitAnswer, GitExit, GitOutcome, GitRun};
use crate::wit::types::ReadFailure;

const MAX_REPOSITORIES: usize = 1_024;
/// With these warnings git leaves something out, and still exits 0.
const GAPS: [(&str, &str); 2] = [
    ("could not open directory", "make it readable, or have git ignore it"),
    ("lazy fetching disabled", FETCH),
];
const OTHER_OWNER: &str = "fatal: detected dubious ownership";
pub const REPAIR: &str = "repair the repository";
pub const FETCH: &str = "fetch the commit, with all its objects";

/// Why there is no result yet.
pub enum Halt {
    Run(Vec<GitRun>),
    Refuse(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Refuse(error)
    }
}

impl From<Halt> for Error {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Refuse(error) => error,
            Halt::Run(_) => Self::new(
                "scope",
                "this host did not ask git which files there are",
                "upgrade it, or write \"scope\": \"files\"",
            ),
        }
    }
}

pub struct Git<'a> {
    answers: BTreeMap<(&'a str, &'a str), &'a GitAnswer>,
    wanted: Vec<GitRun>,
    repositories: usize,
}

impl<'a> Git<'a> {
    pub fn new(answers: &'a [GitAnswer]) -> Self {
        let answers = answers.iter().map(|it| ((&*it.folder, &*it.topic), it)).collect();
        Self { answers, wanted: Vec::new(), repositories: 0 }
    }

    /// The answer, or nothing until the host has made the run.
    pub fn ask(&mut self, folder: &str, topic: &str, args: &[&str]) -> Option<&'a GitAnswer> {
        self.ask_with(folder, topic, args, |_| {})
    }

    pub fn ask_with(
        &mut self,
        folder: &str,
        topic: &str,
        args: &[&str],
        adjust: impl FnOnce(&mut GitRun),
    ) -> Option<&'a GitAnswer> {
        let answers: &BTreeMap<(&str, &str), &'a GitAnswer> = &self.answers;
        let known = answers.get(&(folder, topic)).copied();
        if known.is_none() && !self.wanted.iter().any(|it| it.folder == folder && it.topic == topic)
        {
            let mut run = run(folder, topic, args);
            adjust(&mut run);
            self.wanted.push(run);
        }
        known
    }

    /// Whether `folder` is in a working tree, and where. [`GitAnswer::is_top`] reads the answer.
    pub fn place(&mut self, folder: &str) -> Option<&'a GitAnswer> {
        self.ask(folder, "place", &["rev-parse", "--is-inside-work-tree", "--show-prefix"])
    }

    /// Admits one more repository below the target.
    pub fn enter(&mut self, folder: &str) -> Result<(), Error> {
        self.repositories += 1;
        if self.repositories > MAX_REPOSITORIES {
            let cause = format!("more than {MAX_REPOSITORIES} submodules and nested repositories");
            return Err(Error::new(folder, cause, "declare narrower inputs"));
        }
        Ok(())
    }

    /// Halts unless all that was asked has its answer.
    pub fn settle(&mut self) -> Result<(), Halt> {
        if self.wanted.is_empty() {
            Ok(())
        } else {
            Err(Halt::Run(std::mem::take(&mut self.wanted)))
        }
    }
}

/// The paths in `args` are the project's own, and never patterns.
pub fn run(folder: &str, topic: &str, args: &[&str]) -> GitRun {
    let run = git::hardened(&[&["--literal-pathspecs"], args].concat());
    GitRun { folder: folder.to_owned(), topic: topic.to_owned(), ..run }
}

/// `args`, limited to the top-level names of `roots`. Git cannot be asked for a path that lies in a
/// submodule, so the rest is left to [`meets`].
pub fn limited<'a>(args: &[&'a str], folder: &str, roots: &'a [String]) -> Vec<&'a str> {
    let is_whole = folder != ROOT || roots.iter().any(|root| root == ROOT);
    let names = roots.iter().filter(|_| !is_whole).filter_map(|root| root.split('/').next());
    args.iter().copied().chain(["--"]).chain(names).collect()
}

/// Whether `path` is in one of `roots`, or on the way to one.
pub fn meets(roots: &[String], path: &str) -> bool {
    roots.iter().any(|root| paths::meet(root, path))
}

impl GitAnswer {
    /// What git printed, if it did all that it was asked. `fix` is for a failure of git's own.
    pub(in crate::checks) fn printed(&self, fix: &str) -> Result<&[u8], Error> {
        let GitExit { status, out, err } = match &self.outcome {
            GitOutcome::Exited(exit) => exit,
            GitOutcome::NoFolder(failure) => return Err(Error::unread(self.subject(), *failure)),
            GitOutcome::Failed(why) => {
                return Err(Error::new("git", why, "see that git 2.34 or later works here"));
            }
        };
        let said = |line: &str, fix| Error::new(self.subject(), format!("git says: {line}"), fix);
        let gap = GAPS.iter().find_map(|(warning, fix)| {
            err.lines().find(|line| line.contains(warning)).map(|line| said(line, *fix))
        });
        match (out.bytes(), gap) {
            (Err(_), _) => {
                let cause = format!("git lists more than {MAX_OUTPUT_BYTES} bytes");
                Err(Error::new(self.subject(), cause, "have git ignore generated files"))
            }
            (_, Some(gap)) => Err(gap),
            (Ok(bytes), None) if *status == 0 => Ok(bytes),
            _ => {
                let fatal = err.lines().find(|line| line.starts_with("fatal: "));
                let error = said(fatal.or(err.lines().next()).unwrap_or("nothing, and fails"), fix);
                // Only the user can tell git to accept a repository that someone else owns.
                let is_refused = self.folder == ROOT && err.starts_with(OTHER_OWNER);
                Err(if is_refused { error.of_kind(ErrorKind::Environment) } else { error })
            }
        }
    }

    /// The NUL-ended records of what git printed.
    pub(super) fn records(
        &self,
        fix: &str,
    ) -> Result<impl Iterator<Item = &[u8]> + use<'_>, Error> {
        records(self.printed(fix)?).ok_or_else(|| self.unreadable())
    }

    /// Of [`Git::place`]: whether a working tree starts in the folder. The target must be in one.
    pub(in crate::checks) fn is_top(&self) -> Result<bool, Error> {
        let is_target = self.folder == ROOT;
        let fix = if is_target {
            "use a git working tree of your own, or write \"scope\": \"files\""
        } else {
            "repair that repository, or leave it out of the inputs"
        };
        if let GitOutcome::NoFolder(ReadFailure::NotFound | ReadFailure::Link) = self.outcome
            && !is_target
        {
            return Ok(false);
        }
        match self.printed(fix)?.strip_prefix(b"true\n") {
            Some(prefix) => Ok(prefix == b"\n"),
            None => Err(Error::new(self.subject(), "not in its repository's working tree", fix)),
        }
    }

    pub(in crate::checks) fn unreadable(&self) -> Error {
        let fix = "see that git 2.34 or later is first on PATH";
        Error::new(self.subject(), "git's answer is not in the expected form", fix)
    }

    fn subject(&self) -> &str {
        if self.folder == ROOT { "TARGET" } else { &self.folder }
    }
}
