//! Looking a fact up in what the host has observed, or noting that it is wanted.
//!
//! Ask for everything that you can before you give up on the first `Pending`: each round costs a call.

use std::cell::{Cell, RefCell};

use rustc_hash::{FxHashMap, FxHashSet};

use crate::wit::queries::{Answer, BoundedPath, ListedName, Observation, Query, Resolution};
use crate::wit::types::{Document, ReadFailure};

/// Why there is no fact. Neither case may ever count in a command's or a check's favour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NoFact {
    /// It has been asked for.
    Pending,
    Failed(ReadFailure),
}

pub type Fact<T> = Result<T, NoFact>;

/// An answer of the wrong sort, or one that breaks its query's terms.
const UNFIT: NoFact = NoFact::Failed(ReadFailure::Other);

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Sort {
    Variable,
    Read(u32),
    Resolve,
    List(u32),
    Modified,
}

pub struct Queries<'a> {
    answers: FxHashMap<(Sort, &'a str), usize>,
    observations: &'a [Observation],
    wanted: RefCell<Vec<(Sort, String)>>,
    misses: Cell<usize>,
}

impl<'a> Queries<'a> {
    pub fn new(observations: &'a [Observation]) -> Self {
        let keys = observations.iter().map(|observation| match &observation.query {
            Query::Variable(name) => (Sort::Variable, name.as_str()),
            Query::Read(file) => (Sort::Read(file.limit), file.path.as_str()),
            Query::Resolve(path) => (Sort::Resolve, path.as_str()),
            Query::ListFolder(folder) => (Sort::List(folder.limit), folder.path.as_str()),
            Query::Modified(path) => (Sort::Modified, path.as_str()),
        });
        let answers = keys.zip(0..).collect();
        Self { answers, observations, wanted: RefCell::default(), misses: Cell::default() }
    }

    /// Nothing when it is not set.
    pub fn variable(&self, name: &str) -> Fact<Option<&'a str>> {
        self.text(Sort::Variable, name)
    }

    fn text(&self, sort: Sort, subject: &str) -> Fact<Option<&'a str>> {
        match self.document(sort, subject).and_then(|it| it.bytes().map_err(NoFact::Failed)) {
            Ok(bytes) => str::from_utf8(bytes).map(Some).map_err(|_| UNFIT),
            Err(NoFact::Failed(ReadFailure::NotFound)) => Ok(None),
            Err(other) => Err(other),
        }
    }

    /// When a file or folder was last changed, since 1970. Nothing if it is missing.
    pub fn modified_ns(&self, path: &str) -> Fact<Option<u128>> {
        let digits = self.text(Sort::Modified, path)?;
        digits.map(|digits| digits.parse().map_err(|_| UNFIT)).transpose()
    }

    /// A file that was read. The document is never `Failed`.
    pub fn read(&self, path: &str, max_bytes: u32) -> Fact<&'a Document> {
        let document = self.document(Sort::Read(max_bytes), path)?;
        let fits = document.bytes().map_err(NoFact::Failed)?.len() <= max_bytes as usize;
        fits.then_some(document).ok_or(NoFact::Failed(ReadFailure::TooLarge))
    }

    /// As [`Self::read`], for a file that an edit may create. Only a missing one is `Failed`.
    pub fn read_or_missing(&self, path: &str, max_bytes: u32) -> Fact<Document> {
        match self.read(path, max_bytes) {
            Err(NoFact::Failed(ReadFailure::NotFound)) => {
                Ok(Document::Failed(ReadFailure::NotFound))
            }
            read => read.cloned(),
        }
    }

    pub fn resolve(&self, path: &str) -> Fact<&'a Resolution> {
        match self.answer(Sort::Resolve, path)? {
            Answer::Resolved(found) if is_plain(&found.path) => Ok(found),
            _ => Err(UNFIT),
        }
    }

    /// In the host's order.
    pub fn list(&self, path: &str, max_names: u32) -> Fact<&'a [ListedName]> {
        match self.answer(Sort::List(max_names), path)? {
            Answer::Listed(names) if names.len() <= max_names as usize => Ok(names),
            Answer::Listed(_) => Err(NoFact::Failed(ReadFailure::TooLarge)),
            _ => Err(UNFIT),
        }
    }

    /// Runs `ask` only for the queries that it makes, so that they join this round and save a later one.
    pub fn prefetch<T>(&self, ask: impl FnOnce() -> T) {
        ask();
    }

    /// What `work` gives, unless a fact that it looked for is pending.
    pub fn settled<T>(&self, work: impl FnOnce() -> T) -> Option<T> {
        let before = self.misses.get();
        let result = work();
        (self.misses.get() == before).then_some(result)
    }

    /// Each pending query once, in the order asked.
    pub fn wanted(&self) -> Vec<Query> {
        let wanted = self.wanted.borrow();
        let mut seen = FxHashSet::default();
        let query = |(sort, path): &(Sort, String)| match (*sort, path.clone()) {
            (Sort::Variable, name) => Query::Variable(name),
            (Sort::Read(limit), path) => Query::Read(BoundedPath { path, limit }),
            (Sort::Resolve, path) => Query::Resolve(path),
            (Sort::List(limit), path) => Query::ListFolder(BoundedPath { path, limit }),
            (Sort::Modified, path) => Query::Modified(path),
        };
        wanted.iter().filter(|it| seen.insert(*it)).map(query).collect()
    }

    fn document(&self, sort: Sort, subject: &str) -> Fact<&'a Document> {
        match self.answer(sort, subject)? {
            Answer::Document(document) => Ok(document),
            _ => Err(UNFIT),
        }
    }

    fn answer(&self, sort: Sort, subject: &str) -> Fact<&'a Answer> {
        let index = self.answers.get(&(sort, subject));
        match index.and_then(|index| self.observations.get(*index)).map(|it| &it.answer) {
            Some(Answer::Failed(failure)) => Err(NoFact::Failed(*failure)),
            Some(answer) => Ok(answer),
            None => {
                self.misses.set(self.misses.get() + 1);
                self.wanted.borrow_mut().push((sort, subject.to_owned()));
                Err(NoFact::Pending)
            }
        }
    }
}

/// Whether a path is absolute, with no empty name, `.` or `..`.
fn is_plain(path: &str) -> bool {
    let is_name = |name: &[u8]| !matches!(name, [] | [b'.'] | [b'.', b'.']);
    crate::base::path::below_root(path).is_some_and(|names| {
        names.is_empty() || names.as_bytes().split(|byte| *byte == b'/').all(is_name)
    })
}
