//! The folders that a string runs in, as the model and the judge see them.

use holdshort_evaluator::commands::judge::Arena;
use holdshort_evaluator::commands::verdict::Verdict;
use holdshort_evaluator::io::queries::Queries;
use holdshort_evaluator::wit::queries::{
    Answer, FileKind, ListedName, Observation, Query, Resolution,
};
use holdshort_evaluator::wit::types::{Document, ReadFailure};

use crate::judging::with_judge;

/// `other` is the one stand-in that no rule covers.
pub const RULES: &str = r#"{
  "format_version": 1,
  "kind": "command-rules",
  "presets": ["read", "edit"],
  "allow": ["ok *", "no *", "say *"],
  "deny": ["wipe *"]
}"#;
/// The value of `$TOKEN`.
pub const SECRET: &str = "hunter2";
/// Of each file.
pub const CONTENT: &str = "a\nwipe b\n";
/// What `say` prints.
pub const SAID: &str = "wipe -f *";
/// Below the top, in the order of a glob.
pub const ENTRIES: [(&str, FileKind); 9] = [
    ("app", FileKind::Directory),
    ("app/a.rs", FileKind::File),
    ("app/b.rs", FileKind::File),
    ("app/lines", FileKind::File),
    ("app/link", FileKind::Link),
    ("app/sub", FileKind::Directory),
    ("app/sub/deep", FileKind::Directory),
    ("app/sub/sub", FileKind::Directory),
    ("home", FileKind::Directory),
];
/// Where the link leads, from its folder.
pub const LINKED: &str = "sub/deep";
/// Past this, looking facts up takes longer than asking for them again.
const MAX_OBSERVATIONS: usize = 20_000;

/// All paths are real.
pub struct World {
    pub top: String,
    pub home: String,
    pub project: String,
    /// The rules let a string write to the temp folder, though not to a home in it.
    is_in_temp: bool,
}

/// The rest of `path`, if it is `folder` or lies in it.
pub fn below<'p>(folder: &str, path: &'p str) -> Option<&'p str> {
    let rest = path.strip_prefix(folder)?;
    rest.strip_prefix('/').or(rest.is_empty().then_some(""))
}

pub fn join(folder: &str, path: &str) -> String {
    if path.starts_with('/') { path.to_owned() } else { [folder, "/", path].concat() }
}

impl World {
    pub fn new(top: &str, is_in_temp: bool) -> Self {
        Self { top: top.to_owned(), home: join(top, "home"), project: join(top, "app"), is_in_temp }
    }

    pub fn may_write(&self, path: &str) -> bool {
        let is_temporary = self.is_in_temp && below(&self.home, path).is_none();
        (below(&self.project, path).is_some() || is_temporary) && !path.ends_with("/.envrc")
    }

    pub fn kind(&self, path: &str) -> FileKind {
        match below(&self.top, path) {
            _ if path == "/" || below(path, &self.top).is_some() => FileKind::Directory,
            Some(rest) => ENTRIES
                .iter()
                .find(|entry| entry.0 == rest)
                .map_or(FileKind::Missing, |entry| entry.1),
            None if path == "/dev/null" => FileKind::Special,
            None => FileKind::Missing,
        }
    }

    pub fn names(&self, folder: &str) -> impl Iterator<Item = (&'static str, FileKind)> {
        let folder = below(&self.top, folder);
        ENTRIES.into_iter().filter_map(move |(path, kind)| {
            let (parent, name) = path.rsplit_once('/').unwrap_or(("", path));
            (Some(parent) == folder).then_some((name, kind))
        })
    }

    /// Where an absolute path leads. It goes on past a name that is no folder.
    pub fn resolve(&self, spelled: &str) -> Resolution {
        let (mut path, mut links) =
            (String::with_capacity(spelled.len() + LINKED.len()), Vec::new());
        for name in spelled.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." {
                path.truncate(path.rfind('/').unwrap_or(0));
            } else if name == "link" && path == self.project {
                links.push(join(&path, name));
                path.extend(["/", LINKED]);
            } else {
                path.extend(["/", name]);
            }
        }
        path.extend(path.is_empty().then_some('/'));
        Resolution { kind: self.kind(&path), path, links }
    }

    /// The folder that the system would reach, which stops at a name that is none.
    pub fn folder(&self, spelled: &str) -> Option<String> {
        let is_folder = |path: &str| self.resolve(path).kind == FileKind::Directory;
        let can_climb = spelled.match_indices("/..").all(|(end, _)| is_folder(&spelled[..end]));
        let found = self.resolve(spelled);
        (can_climb && found.kind == FileKind::Directory).then_some(found.path)
    }

    fn answer(&self, query: &Query) -> Answer {
        let text = |text: &str| Answer::Document(Document::Text(text.to_owned()));
        match query {
            Query::Variable(name) if name == "HOME" => text(&self.home),
            Query::Read(file) if self.resolve(&file.path).kind == FileKind::File => text(CONTENT),
            Query::Resolve(path) => Answer::Resolved(self.resolve(path)),
            Query::ListFolder(folder) if let Some(real) = self.folder(&folder.path) => {
                let listed = |(name, kind): (&str, _)| ListedName { name: name.to_owned(), kind };
                Answer::Listed(self.names(&real).map(listed).collect())
            }
            _ => Answer::Failed(ReadFailure::NotFound),
        }
    }

    /// Gives `look` the index and the verdict of each text, in any order. The world never changes, so
    /// `known` may keep its facts from one call to the next.
    pub fn judge(
        &self,
        texts: &[String],
        known: &mut Vec<Observation>,
        mut look: impl FnMut(usize, &Verdict<'_>),
    ) {
        // The oldest facts are those that most strings need.
        known.truncate(MAX_OBSERVATIONS);
        let mut pending = Vec::from_iter(0..texts.len());
        while !pending.is_empty() {
            let queries = Queries::new(known);
            with_judge(&queries, &self.project, RULES, |judge| {
                pending.retain(|&index| {
                    let arena = Arena::new();
                    let verdict = queries.settled(|| judge.string(&texts[index], None, &arena));
                    verdict.inspect(|verdict| look(index, verdict)).is_none()
                });
            });
            let wanted = queries.wanted();
            known.extend(
                wanted.into_iter().map(|query| Observation { answer: self.answer(&query), query }),
            );
        }
    }
}
