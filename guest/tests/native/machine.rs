//! A machine in memory, for other platforms' rules and for folders that no test may touch.

use std::collections::BTreeMap;

use holdshort_evaluator::base::path::{join, parent};
use holdshort_evaluator::io::queries::Queries;
use holdshort_evaluator::wit::queries::{
    Answer, FileKind, ListedName, Observation, Query, Resolution,
};
use holdshort_evaluator::wit::types::{Document, ReadFailure};

#[derive(Default)]
pub struct Machine {
    pub variables: BTreeMap<&'static str, &'static str>,
    pub listings: BTreeMap<String, Vec<ListedName>>,
    /// By the path that is asked about.
    pub failures: BTreeMap<&'static str, ReadFailure>,
    /// Each with a file's text, or a link's real target.
    entries: BTreeMap<String, (FileKind, String)>,
}

impl Machine {
    pub fn linux() -> Self {
        let mut machine = Self::default();
        machine.variables.insert("HOME", "/home/me");
        machine.folder("/home/me/app").folder("/tmp");
        machine
    }

    pub fn windows() -> Self {
        let mut machine = Self::default();
        machine.variables.insert("USERPROFILE", "C:/Users/me");
        machine.folder("C:/Users/me/app");
        machine
    }

    pub fn folder(&mut self, path: &str) -> &mut Self {
        self.add(path, FileKind::Directory, "")
    }

    pub fn file(&mut self, path: &str, text: &str) -> &mut Self {
        self.add(path, FileKind::File, text)
    }

    pub fn link(&mut self, path: &str, target: &str) -> &mut Self {
        self.add(path, FileKind::Link, target)
    }

    fn add(&mut self, path: &str, kind: FileKind, text: &str) -> &mut Self {
        let is_new = self.entries.insert(path.into(), (kind, text.into())).is_none();
        if let Some(folder) = parent(path).filter(|_| is_new) {
            let name = path.rsplit('/').next().unwrap().to_owned();
            self.listings.entry(folder.into()).or_default().push(ListedName { name, kind });
            self.folder(folder);
        }
        self
    }

    /// What `look` gives once it lacks no fact.
    pub fn observe<T>(&self, look: impl Fn(&Queries<'_>) -> T) -> T {
        let mut observations = Vec::new();
        loop {
            let queries = Queries::new(&observations);
            let (seen, wanted) = (look(&queries), queries.wanted());
            if wanted.is_empty() {
                return seen;
            }
            observations.extend(self.answers(wanted));
        }
    }

    pub fn answers(&self, queries: Vec<Query>) -> Vec<Observation> {
        queries
            .into_iter()
            .map(|query| Observation { answer: self.answer(&query), query })
            .collect()
    }

    fn answer(&self, query: &Query) -> Answer {
        let text = |text: &str| Answer::Document(Document::Text(text.into()));
        let answer = match query {
            Query::Variable(name) => self.variables.get(name.as_str()).copied().map(text),
            Query::Read(file) => self.entries.get(&file.path).map(|(_, content)| text(content)),
            Query::Resolve(path) => Some(match self.failures.get(path.as_str()) {
                Some(failure) => Answer::Failed(*failure),
                None => Answer::Resolved(self.resolve(path)),
            }),
            Query::ListFolder(folder) => (self.entries.contains_key(&folder.path)).then(|| {
                Answer::Listed(self.listings.get(&folder.path).cloned().unwrap_or_default())
            }),
            Query::Modified(_) => None,
        };
        answer.unwrap_or(Answer::Failed(ReadFailure::NotFound))
    }

    pub fn resolve(&self, spelled: &str) -> Resolution {
        let (drive, names) = spelled.split_once('/').unwrap();
        let (mut path, mut links) = (format!("{drive}/"), Vec::new());
        for name in names.split('/') {
            path = match name {
                "" | "." => continue,
                ".." => parent(&path).unwrap_or(&path).to_owned(),
                _ => join(&path, name),
            };
            if let Some((FileKind::Link, target)) = self.entries.get(&path) {
                links.push(std::mem::replace(&mut path, target.clone()));
            }
        }
        let kind = self.entries.get(&path).map_or(FileKind::Missing, |(kind, _)| *kind);
        Resolution { path, kind, links }
    }
}
