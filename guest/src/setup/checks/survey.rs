//! A project's files, and the folders in it that may hold a part of their own.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::base::error::{Error, Result};
use crate::base::path::join;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::project::Project;
use crate::setup::text;
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const MAX_DEPTH: usize = 4;
const MAX_NAMES: u32 = 10_000;
/// Installed or built, so no part of the project.
const FOREIGN: &str =
    "node_modules vendor third_party third-party venv site-packages __pycache__ target build dist";
/// A manifest below one of these is a sample, or belongs to the tests of the part above.
const SAMPLES: &str = "example examples sample samples demo demos template templates fixture fixtures \
    __fixtures__ testdata test tests __tests__ e2e doc docs bench benches benchmarks fuzz";
const MANIFESTS: &str = "Cargo.toml go.mod package.json pyproject.toml setup.py setup.cfg pytest.ini \
    tox.ini requirements.txt pom.xml build.gradle build.gradle.kts settings.gradle settings.gradle.kts \
    GNUmakefile Makefile makefile justfile Justfile .justfile";

pub fn is_in(words: &str, word: &str) -> bool {
    words.split(' ').any(|it| it == word)
}

/// Paths count from the top.
#[derive(Default, serde::Serialize, serde::Deserialize)]
pub struct Tree {
    /// Manifests, and Python's tests.
    files: BTreeSet<String>,
    /// Folders with the name of a build's output, in which git tracks something.
    pub tracked_output: BTreeSet<String>,
}

impl Tree {
    pub async fn of(session: &Session, project: &Project) -> Result<Self> {
        let mut tree = Self::default();
        if project.checkout.is_none() {
            return session.observe(|queries| Ok(Self::walk(queries, project))).await;
        }
        let arguments = ["ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard"];
        let listed = session.git(&project.checks_dir, &arguments).await;
        let listed = listed
            .map_err(|cause| Error::new("git ls-files", cause, "mend that, and try again"))?;
        let lines = listed.split(|byte| *byte == 0).filter_map(|it| str::from_utf8(it).ok());
        for (tag, path) in lines.filter_map(|line| line.split_once(' ')) {
            tree.add(path, tag != "?");
        }
        Ok(tree)
    }

    fn walk(queries: &Queries<'_>, project: &Project) -> Self {
        let (mut tree, mut pending) = (Self::default(), vec![String::new()]);
        while let Some(folder) = pending.pop() {
            for child in
                queries.list(&join(&project.checks_dir, &folder), MAX_NAMES).unwrap_or_default()
            {
                let path = below(&folder, &child.name);
                if child.kind != FileKind::Directory {
                    tree.add(&path, false);
                } else if !is_foreign(&child.name) && path.matches('/').count() < MAX_DEPTH {
                    pending.push(path);
                }
            }
        }
        tree
    }

    fn add(&mut self, path: &str, is_tracked: bool) {
        let (folder, name) = split(path);
        let mut folders =
            above(folder).filter(|it| !it.is_empty() && is_foreign(split(it).1)).peekable();
        if folders.peek().is_none() && (is_in(MANIFESTS, name) || is_python_test(name)) {
            self.files.insert(path.to_owned());
        } else if is_tracked {
            self.tracked_output.extend(folders.map(str::to_owned));
        }
    }

    /// Each comes after those above it. Their names need no escape in a glob.
    pub fn folders(&self) -> BTreeSet<&str> {
        let is_plain = |it: char| it.is_alphanumeric() || "-_./ @+".contains(it);
        let manifests = self.files.iter().map(|it| split(it)).filter(|it| is_in(MANIFESTS, it.1));
        let folders = manifests.map(|(folder, _)| folder).filter(|folder| {
            folder.chars().all(is_plain)
                && folder.split('/').count() <= MAX_DEPTH
                && !folder.split('/').any(|name| is_in(SAMPLES, name))
        });
        folders.collect()
    }
}

fn is_foreign(name: &str) -> bool {
    name.starts_with('.') || is_in(FOREIGN, name)
}

fn is_python_test(name: &str) -> bool {
    name.ends_with("_test.py") || name.starts_with("test_") && name.ends_with(".py")
}

/// A path's folder and its name.
pub fn split(path: &str) -> (&str, &str) {
    path.rsplit_once('/').unwrap_or(("", path))
}

pub fn below(folder: &str, name: &str) -> String {
    if folder.is_empty() { name.to_owned() } else { join(folder, name) }
}

/// The folder, and each above it up to the top.
fn above(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |it| (!it.is_empty()).then(|| split(it).0))
}

#[derive(Clone, Copy)]
pub struct Folder<'t, 'q> {
    /// Below the top, which is empty.
    pub name: &'t str,
    pub tree: &'t Tree,
    pub queries: &'t Queries<'q>,
    pub project: &'t Project,
    pub platform: Platform,
}

impl<'t, 'q> Folder<'t, 'q> {
    /// Whether it has one of these manifests, which are parted by spaces.
    pub fn has(&self, names: &str) -> bool {
        names.split(' ').any(|name| self.tree.files.contains(&below(self.name, name)))
    }

    /// Whether there is such a file or folder, ignored or not.
    pub fn holds(&self, name: &str) -> bool {
        self.queries.resolve(&self.path(name)).is_ok_and(|it| it.kind != FileKind::Missing)
    }

    pub fn read(&self, name: &str) -> Option<Cow<'q, str>> {
        text(self.queries, &self.path(name))
    }

    fn path(&self, name: &str) -> String {
        self.project.path(&below(self.name, name))
    }

    /// Itself, and then each folder up to the top.
    pub fn upwards(&self) -> impl Iterator<Item = Self> {
        above(self.name).map(|name| Self { name, ..*self })
    }

    /// The Python tests for which it is the nearest folder with one of `manifests`, counted from it.
    pub fn python_tests(&self, manifests: &str) -> Vec<&'t str> {
        let start = below(self.name, "");
        let files = self.tree.files.range(start.clone()..).take_while(|it| it.starts_with(&start));
        let is_own = |path: &&'t String| {
            let (name, file) = split(path);
            is_python_test(file)
                && Self { name, ..*self }
                    .upwards()
                    .find(|it| it.has(manifests))
                    .is_some_and(|it| it.name == self.name)
        };
        files.filter(is_own).filter_map(|path| path.strip_prefix(&start)).collect()
    }
}
