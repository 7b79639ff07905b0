//! The project's repositories: its own, and each that is nested in it or that an index points to.

use std::collections::{BTreeMap, BTreeSet};
use std::iter;

use super::harmless;
use super::record::{Index, Record};
use super::sandbox::Sandbox;
use super::secrets::Secret;
use super::survey::{Cause, MAX_NAMES, Protected, Survey, not_text, search_for};
use crate::base::error::{Error, Result};
use crate::base::path::{below, contains, join, parent};
use crate::io::queries::{NoFact, Queries};
use crate::io::session::Attempt;
use crate::project::checkout::{Checkout, pointer};
use crate::project::repository::ID;
use crate::project::store::name_for;
use crate::protected::GUARDED_IN_GIT_FOLDER;
use crate::sandbox::{LINUX, found, git};
use crate::wit::queries::FileKind;
use crate::wit::sandbox::FoundKind;
use crate::wit::types::ReadFailure;

const MAX_REPOSITORIES: usize = 1_000;
/// Of the folders that lead to a submodule's git folder.
const MAX_DEPTH: usize = 24;
const GITLINK: &[u8] = b"160000 ";
const EXECUTABLE: &[u8] = b"100755 ";
/// `git rebase --continue` runs what these say.
const REBASE_FILES: [&str; 2] = ["rebase-merge/git-rebase-todo", "rebase-merge/strategy"];

/// Every path is real.
pub struct Repository {
    pub top: String,
    /// Its git folder, and the one that it shares with other worktrees.
    pub own: String,
    pub common: String,
}

impl Repository {
    fn at(queries: &Queries<'_>, top: &str) -> Option<Self> {
        let dot_git = found(queries, &join(top, ".git"))
            .filter(|real| real.links.first().is_none_or(|link| *link == join(top, ".git")))?;
        let common = Checkout::at(queries, LINUX, top).ok()?.common.to_string();
        let pointed = (dot_git.kind != FileKind::Directory)
            .then(|| pointer(queries, LINUX, top, ".git", "gitdir: "));
        let own = pointed.and_then(|own| own.ok()?).map_or(common.clone(), str::to_owned);
        Some(Self { top: top.to_owned(), own, common })
    }

    /// From the project's top, so that no program of the project is taken for git.
    pub async fn git(&self, sandbox: &Sandbox<'_>, args: &[&str]) -> Attempt<Vec<u8>> {
        let place = ["-C", &self.top, "--git-dir", &self.own, "--work-tree", &self.top];
        sandbox.session.git(&sandbox.project.root, &[&place, args].concat()).await
    }

    async fn index(
        &self,
        sandbox: &Sandbox<'_>,
        before: Option<&Index>,
        secrets: &[&Secret],
    ) -> Result<Index> {
        let files = sandbox.search(search_for(&self.own, 1, &["index", "sharedindex"])).await?;
        let stamps =
            files.iter().map(|file| file.stamp).chain(secrets.iter().map(|secret| secret.stamp));
        let paths = Vec::from_iter(secrets.iter().map(|secret| secret.path.as_str()));
        let stamp = name_for(&[&format!("{:?}", Vec::from_iter(stamps)), &paths.join("\0")]);
        if let Some(before) = before.filter(|before| before.stamp == stamp) {
            return Ok(before.clone());
        }
        let Ok(listing) = self.git(sandbox, &["ls-files", "-z", "--stage"]).await else {
            // Every secret is then masked, and the gitlinks are still looked at.
            return Ok(Index {
                gitlinks: before.map(|before| before.gitlinks.clone()).unwrap_or_default(),
                ..Index::default()
            });
        };
        let wanted = BTreeSet::from_iter(
            paths.iter().filter_map(|path| below(&self.top, path)).map(str::as_bytes),
        );
        let (mut gitlinks, mut tracked) = (BTreeSet::new(), BTreeMap::new());
        let mut executables = BTreeSet::new();
        for line in listing
            .split(|byte| *byte == 0)
            .filter(|line| !wanted.is_empty() || line.starts_with(GITLINK))
        {
            let Some(tab) = line.iter().position(|byte| *byte == b'\t') else { continue };
            let (entry, name) =
                (line.get(..tab).unwrap_or_default(), line.get(tab + 1..).unwrap_or_default());
            let path = || join(&self.top, &String::from_utf8_lossy(name));
            if entry.starts_with(GITLINK) {
                if str::from_utf8(name).is_err() {
                    return Err(not_text(name));
                }
                gitlinks.insert(path());
            } else if wanted.contains(name) {
                executables.extend(entry.starts_with(EXECUTABLE).then(path));
                tracked.insert(
                    path(),
                    String::from_utf8_lossy(entry).split(' ').nth(1).unwrap_or_default().to_owned(),
                );
            }
        }
        let mut blobs = Vec::new();
        if !tracked.is_empty() {
            let args = ["hash-object", "--no-filters", "--"]
                .into_iter()
                .chain(tracked.keys().map(String::as_str));
            blobs = self.git(sandbox, &Vec::from_iter(args)).await.unwrap_or_default();
        }
        let present = blobs.split(|byte| *byte == b'\n').chain(iter::repeat(&[][..]));
        let differing = tracked.into_iter().zip(present).map(|((path, blob), present)| {
            (path, Some(blob).filter(|blob| blob.as_bytes() != present))
        });
        Ok(Index { stamp, gitlinks, secrets: differing.collect(), executables })
    }
}

/// Those at `tops` and at their gitlinks, which may lie where no walk goes. Their indexes go into the record.
pub async fn read(
    sandbox: &Sandbox<'_>,
    record: &mut Record,
    tops: Vec<String>,
    secrets: &[Secret],
) -> Result<Vec<Repository>> {
    let root = sandbox.project.root.as_str();
    let (mut repositories, mut indexes) = (Vec::new(), BTreeMap::new());
    let (mut seen, mut level) = (BTreeSet::from_iter(tops.clone()), tops);
    while !level.is_empty() {
        let at = |queries: &Queries<'_>| {
            Ok(Vec::from_iter(level.iter().filter_map(|top| Repository::at(queries, top))))
        };
        let mut next = Vec::new();
        for repository in sandbox.session.observe(at).await? {
            let is_nearer =
                |top: &String, path: &str| top.len() > repository.top.len() && contains(top, path);
            let own = secrets.iter().filter(|secret| {
                secret.kind == FoundKind::File
                    && contains(&repository.top, &secret.path)
                    && !seen.iter().any(|top| is_nearer(top, &secret.path))
            });
            let before = record.indexes.get(&repository.top);
            let index = repository.index(sandbox, before, &Vec::from_iter(own)).await?;
            let added = before
                .filter(|_| record.is_watching)
                .into_iter()
                .flat_map(|before| index.gitlinks.difference(&before.gitlinks));
            for gitlink in Vec::from_iter(added.cloned()) {
                let name = below(root, &gitlink).unwrap_or(&gitlink);
                record.note(&format!(
                    "{name} is a repository of its own, and git's index now points to it."
                ));
            }
            next.extend(index.gitlinks.iter().filter(|top| seen.insert((*top).clone())).cloned());
            indexes.insert(repository.top.clone(), index);
            repositories.push(repository);
        }
        if repositories.len() > MAX_REPOSITORIES {
            let cause = format!("it holds more than {MAX_REPOSITORIES} repositories");
            return Err(Error::new(root, cause, "work in one of them"));
        }
        level = next;
    }
    record.indexes = indexes;
    Ok(repositories)
}

/// The configuration of each repository at `tops` and of its submodules, where that is a file of its own.
pub fn configurations(
    queries: &Queries<'_>,
    sandbox: &Sandbox<'_>,
    tops: &[String],
) -> Vec<String> {
    let mut survey = Survey::default();
    let repositories = tops.iter().filter_map(|top| Repository::at(queries, top));
    for Repository { common, .. } in repositories.filter(|found| sandbox.holds(&found.common)) {
        Walk { survey: &mut survey, queries, bare_head: None }
            .container(&join(&common, "modules"), 1);
        survey.git_folders.insert(common);
    }
    let files = survey.git_folders.iter().map(|folder| join(folder, "config"));
    files.filter(|file| found(queries, file).is_some_and(|real| real.links.is_empty())).collect()
}

/// `heads` are the other folders that have a `HEAD`.
pub fn add_git_paths(
    survey: &mut Survey,
    queries: &Queries<'_>,
    sandbox: &Sandbox<'_>,
    repositories: &[Repository],
    heads: &[String],
) {
    let mut walk = Walk { survey, queries, bare_head: None };
    for Repository { top, .. } in repositories {
        let dot_git = join(top, ".git");
        match found(queries, &dot_git) {
            Some(real) if real.kind == FileKind::Directory && real.links.is_empty() => {
                walk.git_folder(&dot_git, 0)
            }
            Some(real) => walk.add(dot_git, !real.links.is_empty(), Cause::Pointer),
            None => {}
        }
    }
    if let Some(folder) = &sandbox.git_folder {
        walk.git_folder(folder, 0);
    }
    for folder in heads {
        let [objects, refs, common] = ["objects", "refs", "commondir"]
            .map(|name| found(queries, &join(folder, name)).is_some());
        if objects && refs || common {
            walk.bare_head = Some(join(folder, "HEAD"));
            walk.git_folder(folder, 0);
        }
    }
}

struct Walk<'w, 'q> {
    survey: &'w mut Survey,
    queries: &'w Queries<'q>,
    bare_head: Option<String>,
}

impl Walk<'_, '_> {
    fn add(&mut self, path: String, is_link: bool, by: Cause) {
        self.survey.protected.insert(path, Protected { is_link, by });
    }

    fn add_named(&mut self, path: String, is_link: bool, name: &'static str) {
        self.add(path, is_link, Cause::Git { name, bare_head: self.bare_head.clone() });
    }

    /// With those of its worktrees and submodules.
    fn git_folder(&mut self, folder: &str, depth: usize) {
        if !self.survey.git_folders.insert(folder.to_owned()) {
            return;
        }
        for name in GUARDED_IN_GIT_FOLDER.into_iter().chain([ID]).chain(REBASE_FILES) {
            let path = join(folder, name);
            match self.queries.resolve(&path) {
                Ok(real) if !real.links.is_empty() => real
                    .links
                    .iter()
                    .take(1)
                    .for_each(|link| self.add_named(link.clone(), true, "")),
                Ok(real) if real.kind == FileKind::Missing => {
                    self.survey.missing.insert(path);
                }
                Ok(_)
                    if REBASE_FILES.contains(&name)
                        && git::text(self.queries, &path)
                            .is_some_and(harmless::is_a_plain_rebase) => {}
                Ok(_) => self.add_named(path, false, name),
                Err(NoFact::Failed(ReadFailure::PermissionDenied)) => {
                    self.survey.closed.extend(parent(&path).map(str::to_owned))
                }
                // A loop of links.
                Err(NoFact::Failed(_)) => self.add_named(path, true, ""),
                Err(NoFact::Pending) => {}
            }
        }
        for name in ["modules", "worktrees"] {
            self.container(&join(folder, name), depth + 1);
        }
    }

    /// What cannot be looked through is protected as a whole.
    fn container(&mut self, folder: &str, depth: usize) {
        let Ok(real) = self.queries.resolve(folder) else { return };
        if !real.links.is_empty() {
            return self.add_named(folder.to_owned(), true, "");
        } else if real.kind != FileKind::Directory {
            return;
        }
        match self.queries.list(folder, MAX_NAMES) {
            Ok(names)
                if names
                    .iter()
                    .any(|entry| entry.name == "HEAD" && entry.kind != FileKind::Directory)
                    && !folder.ends_with("/modules")
                    && !folder.ends_with("/worktrees") =>
            {
                self.git_folder(folder, depth);
            }
            Ok(names) if depth < MAX_DEPTH => {
                names.iter().for_each(|entry| self.container(&join(folder, &entry.name), depth + 1))
            }
            Err(NoFact::Pending) => {}
            Err(NoFact::Failed(ReadFailure::PermissionDenied)) => {
                self.survey.closed.insert(folder.to_owned());
            }
            _ => self.add_named(folder.to_owned(), false, ""),
        }
    }
}
