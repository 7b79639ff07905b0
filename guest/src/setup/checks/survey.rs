//! A project's files, and the folders in it that may hold a part of their own.

use std::collections::BTreeSet;

use crate::base::error::{Error, Result};
use crate::base::path::join;
use crate::ecosystems::proposal::{Folder, above, below, is_in, split};
use crate::ecosystems::{self, is_manifest};
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::project::Project;
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const MAX_DEPTH: usize = 4;
const MAX_NAMES: u32 = 10_000;
/// Installed or built, so no part of the project.
const FOREIGN: &str =
    "node_modules vendor third_party third-party venv site-packages __pycache__ target build dist";
/// A manifest below one of these is a sample, or belongs to the tests of the part above.
const SAMPLES: &str = "example examples sample samples demo demos template templates fixture fixtures \
    testdata test tests e2e doc docs bench benches benchmark benchmarks fuzz playground playgrounds";

/// Paths count from the top.
#[derive(Default)]
pub struct Tree {
    /// Manifests, and the other files that an ecosystem asks for.
    pub files: BTreeSet<String>,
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
        let listed =
            listed.map_err(|cause| Error::new("git ls-files", cause, "fix that, and try again"))?;
        let lines = listed.split(|byte| *byte == 0).filter_map(|line| str::from_utf8(line).ok());
        for (tag, path) in lines.filter_map(|line| line.split_once(' ')) {
            tree.add(path, tag != "?");
        }
        Ok(tree)
    }

    /// Its top, or a folder below that.
    pub fn folder<'t, 'q>(
        &'t self,
        name: &'t str,
        queries: &'t Queries<'q>,
        project: &'t Project,
        platform: Platform,
    ) -> Folder<'t, 'q> {
        Folder { name, files: &self.files, queries, project, platform }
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
            above(folder).filter(|path| !path.is_empty() && is_foreign(split(path).1)).peekable();
        if folders.peek().is_none() && is_surveyed(name) {
            self.files.insert(path.to_owned());
        } else if is_tracked {
            self.tracked_output.extend(folders.map(str::to_owned));
        }
    }

    /// The top, and those with a manifest. Each comes after those above it.
    /// Their names need no escape in a glob.
    pub fn folders(&self) -> BTreeSet<&str> {
        let is_plain = |letter: char| letter.is_alphanumeric() || "-_./ @+".contains(letter);
        let manifests =
            self.files.iter().map(|path| split(path)).filter(|(_, name)| is_manifest(name));
        let folders = manifests.map(|(folder, _)| folder).filter(|folder| {
            folder.chars().all(is_plain)
                && folder.split('/').count() <= MAX_DEPTH
                && !folder.split('/').any(is_sample)
        });
        folders.chain([""]).collect()
    }
}

/// A leading `_` is how Go, and many others, set a folder aside.
fn is_sample(name: &str) -> bool {
    let name = name.to_lowercase();
    name.starts_with('_')
        || is_in(SAMPLES, &name)
        || name.split(['-', '_']).any(|word| is_in("example examples", word))
}

fn is_foreign(name: &str) -> bool {
    name.starts_with('.') || is_in(FOREIGN, name)
}

fn is_surveyed(name: &str) -> bool {
    is_manifest(name) || ecosystems::ALL.iter().any(|ecosystem| (ecosystem.is_surveyed)(name))
}
