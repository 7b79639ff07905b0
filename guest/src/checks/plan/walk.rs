//! The rules for each entry that a walk finds. They guide the walk, and judge its result again.

use std::borrow::Cow;

use crate::base::error::Error;
use crate::base::escape::{is_hidden, visible_bytes};
use crate::checks::exclude::Matcher;
use crate::checks::format::{self, Format};
use crate::checks::paths;
use crate::checks::scope::Scope;
use crate::wit::tree::{self, Entry, Node, Selection, Step, Tally};
use crate::wit::types::ReadFailure;

const NARROW: &str = "declare narrower inputs, or leave generated files out";

pub fn select(scope: tree::Scope, so_far: Tally, level: &[Entry]) -> Option<Selection> {
    let scope = Scope::from(scope);
    let mut walk = Walk { tally: so_far, ..Walk::new(&scope) };
    let steps = level.iter().map(|entry| walk.admit(entry).ok()).collect::<Option<_>>()?;
    Some(Selection { steps, tally: walk.tally })
}

pub fn no_tally() -> Tally {
    Tally { entries: 0, excluded: 0, file_bytes: 0, path_bytes: 0, matching_work: 0 }
}

impl Entry {
    /// With the name of a child that is not UTF-8.
    pub(crate) fn full_path(&self) -> Cow<'_, [u8]> {
        match &self.node {
            Node::ForeignName(name) if self.path == paths::ROOT => name.into(),
            Node::ForeignName(name) => [self.path.as_bytes(), b"/", name].concat().into(),
            _ => self.path.as_bytes().into(),
        }
    }
}

pub struct Walk<'a> {
    scope: &'a Scope,
    matcher: Matcher<'a>,
    tally: Tally,
}

impl<'a> Walk<'a> {
    pub fn new(scope: &'a Scope) -> Self {
        Self { scope, matcher: Matcher::new(&scope.exclude), tally: no_tally() }
    }

    pub fn admit(&mut self, entry: &Entry) -> Result<Step, Error> {
        let path = entry.full_path();
        if self.matcher.find(&path, &mut self.tally.matching_work)?.is_none() {
            return self.count(entry, |format| check_name(format, entry));
        }
        let (size, step) = match entry.node {
            // Skipping would lose the name, and leave only the parent's path.
            Node::ForeignName(_) => (saved_size(visible_bytes(&path).as_bytes()), Step::Keep),
            _ => (saved_size(&path), Step::Skip),
        };
        self.tally.path_bytes = self.tally.path_bytes.saturating_add(size);
        self.tally.excluded = self.tally.excluded.saturating_add(1);
        format::apply(self.scope.format, |format| check_totals(format, &self.tally))?;
        Ok(step)
    }

    /// For an entry whose path was judged when git listed it.
    pub fn admit_listed(&mut self, entry: &Entry) -> Result<Step, Error> {
        self.count(entry, |_| Ok(()))
    }

    fn count(
        &mut self,
        entry: &Entry,
        check_path: impl Fn(Format) -> Result<(), Error>,
    ) -> Result<Step, Error> {
        let tally = &mut self.tally;
        tally.path_bytes = tally.path_bytes.saturating_add(saved_size(entry.path.as_bytes()));
        tally.entries = tally.entries.saturating_add(1);
        if let Node::File(file) = &entry.node {
            tally.file_bytes = tally.file_bytes.saturating_add(file.size);
        }
        if let Node::Link(target) = &entry.node {
            tally.path_bytes = tally.path_bytes.saturating_add(saved_size(target));
        }
        let step = format::apply(self.scope.format, |format| {
            check_path(format).and_then(|()| self.step(format, entry))
        })?;
        format::apply(self.scope.format, |format| check_totals(format, &self.tally))?;
        Ok(step)
    }

    fn step(&self, format: Format, entry: &Entry) -> Result<Step, Error> {
        let (path, bounds) = (entry.path.as_str(), format.bounds());
        // Each level takes at least a slash and a name, so short paths need no counting.
        if path.len() >= 2 * bounds.depth && self.depth(path) > bounds.depth {
            let cause = format!("more than {} levels below its input", bounds.depth);
            return Err(Error::new(path, cause, "flatten the folders"));
        }
        match &entry.node {
            Node::Directory => Ok(Step::Enter),
            Node::File(file) if file.size > bounds.file_bytes => Err(Error::new(
                path,
                format!("more than {} bytes in a file", bounds.file_bytes),
                NARROW,
            )),
            Node::File(_) => Ok(Step::Read),
            Node::Link(_) if format.features().links => Ok(Step::Keep),
            Node::Link(_) => {
                Err(Error::new(path, ReadFailure::Link.cause(), "move it out of the inputs"))
            }
            Node::Special if is_stub(entry) => Ok(Step::Keep),
            Node::Special => Err(Error::new(
                path,
                ReadFailure::Special.cause(),
                or_exclude(format, "move it out of the inputs"),
            )),
            Node::Failed(failure) => Err(Error::unread(path, *failure)),
            Node::Skipped | Node::ForeignName(_) => {
                Err(inconsistent(path, "skipped, but not excluded"))
            }
        }
    }

    /// Levels below the outermost input.
    fn depth(&self, path: &str) -> usize {
        let parts = |path: &str| if path == paths::ROOT { 0 } else { path.split('/').count() };
        let root = self.scope.roots.iter().find(|root| paths::is_within(path, root));
        parts(path) - root.map_or(0, |root| parts(root))
    }
}

/// An agent's sandbox mounts `/dev/null` on the start-up files and settings that a project lacks, so
/// that none can be made. Such a path counts as absent.
pub fn is_stub(entry: &Entry) -> bool {
    let is_dotted = entry.path.split('/').any(|name| name.starts_with('.'));
    matches!(entry.node, Node::Special) && is_dotted
}

fn check_name(format: Format, entry: &Entry) -> Result<(), Error> {
    if let Node::ForeignName(_) = entry.node {
        let subject = visible_bytes(&entry.full_path());
        return Err(Error::new(subject, "the name is not UTF-8", or_exclude(format, "rename it")));
    }
    paths::check_or_root(format, &entry.path).map_err(|fault| fault.error(&entry.path))
}

fn or_exclude(format: Format, fix: &str) -> String {
    let exclude = if format.features().exclude { "list it under \"exclude\", or " } else { "" };
    format!("{exclude}{fix}")
}

/// No less than these bytes take in a plan or a capture, where an escape takes up to 6 a unit.
pub fn saved_size(bytes: &[u8]) -> u64 {
    let plain = |byte: &u8| matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\');
    let size = |character: char| match character {
        '"' | '\\' => 2,
        _ if is_hidden(character) => 6 * character.len_utf16(),
        _ => character.len_utf8(),
    };
    if bytes.iter().all(plain) {
        return bytes.len() as u64;
    }
    str::from_utf8(bytes).map_or(2 * bytes.len(), |text| text.chars().map(size).sum()) as u64
}

pub fn check_totals(format: Format, tally: &Tally) -> Result<(), Error> {
    let bounds = format.bounds();
    let (limit, unit) = if tally.entries > bounds.entries {
        (bounds.entries.into(), "entries")
    } else if tally.excluded > bounds.excluded {
        (bounds.excluded.into(), "excluded paths")
    } else if tally.file_bytes > bounds.total_bytes {
        (bounds.total_bytes, "bytes in all")
    } else if tally.path_bytes > bounds.all_path_bytes {
        (bounds.all_path_bytes, "bytes of paths and link targets in all")
    } else {
        return Ok(());
    };
    Err(too_many(limit, unit))
}

pub fn too_many(limit: u64, unit: &str) -> Error {
    Error::new("inputs", format!("more than {limit} {unit}"), NARROW)
}

/// Facts that no correct host would give.
pub fn inconsistent(path: &str, cause: &str) -> Error {
    Error::new(
        path,
        format!("inconsistent facts: {cause}"),
        "observe the tree again, as the WIT describes",
    )
}
