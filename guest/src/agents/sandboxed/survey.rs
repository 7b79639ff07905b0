//! One look at the project: its secrets, and each path that makes git or an agent run something.

use std::collections::{BTreeMap, BTreeSet};

use super::record::Record;
use super::repositories::{self, Repository};
use super::sandbox::Sandbox;
use super::secrets::{self, Masks, Secret, SecretNames};
use super::shallow;
use crate::base::error::{Error, Result};
use crate::base::escape::visible_bytes;
use crate::base::path::{self, below, contains, join};
use crate::io::queries::Queries;
use crate::protected::{self, GUARDED_IN_PROJECT, PROTECTED_IN_PROJECT, fold};
use crate::sandbox::{LINUX, found, git, home};
use crate::wit::confinement::{Access, Place};
use crate::wit::queries::FileKind;
use crate::wit::sandbox::{Found, FoundKind, Renewal, Search};

pub const MAX_FOUND: u32 = 200_000;
pub const MAX_NAMES: u32 = 10_000;
/// Protected only by their whole path, so a link in the place of their folder would hide them from a walk.
const NESTED: [&str; 5] =
    [".github/hooks", ".github/copilot", ".config/git", ".config/opencode", ".config/holdshort"];

#[derive(Default)]
pub struct Survey {
    /// Only the outermost of each.
    pub protected: BTreeMap<String, Protected>,
    /// What would be protected if it were there, as far as that can be listed.
    pub missing: BTreeSet<String>,
    pub closed: BTreeSet<String>,
    pub repositories: Vec<Repository>,
    pub git_folders: BTreeSet<String>,
    pub masks: Masks,
    /// Of the working trees that the walk came upon.
    pub tops: Vec<String>,
    /// Secret or protected paths that are not UTF-8, and so can take no mount. Only a sweep can do with those.
    pub unspelled: Vec<Vec<u8>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Scope {
    Secrets,
    Whole,
    /// Whole, and what is new in build folders is the work of a command that has just ended.
    Afterwards,
}

#[derive(Clone)]
pub struct Protected {
    pub is_link: bool,
    pub by: Cause,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Cause {
    Name,
    /// A link or git's configuration leads to it.
    Reference,
    /// It is a `.git` that is no folder.
    Pointer,
    /// It has this name in a git folder. One that is not called `.git` is one only by its `HEAD`.
    Git {
        name: &'static str,
        bare_head: Option<String>,
    },
}

impl Survey {
    pub async fn take(sandbox: &Sandbox<'_>, record: &mut Record, scope: Scope) -> Result<Self> {
        let whole = scope != Scope::Secrets;
        let (session, root) = (sandbox.session, sandbox.project.root.as_str());
        let names = SecretNames::of(sandbox);
        let mut survey = Self::default();
        let (mut secrets, mut tops, mut heads) = (Vec::new(), vec![root.to_owned()], Vec::new());
        for Found { path, kind, stamp } in
            sandbox.search(names.search(root, u32::MAX, shallow::in_project(record))).await?
        {
            let text = String::from_utf8_lossy(&path).into_owned();
            let inside = join("/", below(root, &text).unwrap_or_default());
            let is_secret = kind != FoundKind::Closed && names.has(&text, &inside, kind);
            let is_protected = protected::is_protected(&fold(&inside));
            let (folder, name) = text.rsplit_once('/').unwrap_or_default();
            if !(is_secret || is_protected || name == "HEAD" || kind == FoundKind::Closed) {
                continue;
            }
            if text.as_bytes() != path {
                if !whole || !record.is_watching {
                    return Err(not_text(&path));
                }
                survey.unspelled.push(path);
                continue;
            }
            secrets.extend(is_secret.then(|| Secret { path: text.clone(), kind, stamp }));
            match (kind, name) {
                (FoundKind::Closed, _) => survey.closed.extend([text]),
                (_, ".git") => tops.extend((folder != root).then(|| folder.to_owned())),
                _ if is_protected => survey.add_outermost(text, kind == FoundKind::Link),
                (_, "HEAD") => heads.push(folder.to_owned()),
                _ => {}
            }
        }
        let links = secrets.iter().filter(|secret| secret.kind == FoundKind::Link);
        let links = Vec::from_iter(links.map(|link| link.path.clone()));
        let mut secrets = secrets::complete(sandbox, &names, secrets).await?;
        secrets::spare_built(record, root, &mut secrets, scope == Scope::Afterwards);
        if whole {
            record.secrets = secrets.iter().map(|secret| secret.path.clone()).collect();
        }
        survey.tops.clone_from(&tops);
        if whole || !secrets.is_empty() {
            survey.repositories = repositories::read(sandbox, record, tops, &secrets).await?;
        }
        survey.masks =
            Masks { links, ..Masks::of(sandbox, record, &survey.repositories, &secrets).await };
        if !whole {
            survey.protected.clear();
            return Ok(survey);
        }
        let more = session.observe(|queries| {
            let mut more = Self { protected: survey.protected.clone(), ..Self::default() };
            repositories::add_git_paths(&mut more, queries, sandbox, &survey.repositories, &heads);
            more.add_references(queries, sandbox, &survey.repositories);
            Ok(more)
        });
        let mut more = more.await?;
        more.closed.append(&mut survey.closed);
        let Self { repositories, masks, tops, unspelled, .. } = survey;
        Ok(Self { repositories, masks, tops, unspelled, ..more })
    }

    /// A worktree in an agent's folder is open again, and has protected paths of its own.
    fn add_outermost(&mut self, path: String, is_link: bool) {
        let mut above = std::iter::successors(path::parent(&path), |path| path::parent(path));
        let outer = above.find(|folder| self.protected.contains_key(*folder));
        if outer
            .and_then(|outer| below(outer, &path))
            .is_none_or(|rest| rest.starts_with("worktrees/") && rest.matches('/').count() > 1)
        {
            self.protected.insert(path, Protected { is_link, by: Cause::Name });
        }
    }

    fn add_references(
        &mut self,
        queries: &Queries<'_>,
        sandbox: &Sandbox<'_>,
        repositories: &[Repository],
    ) {
        let (root, home) = (sandbox.project.root.as_str(), sandbox.home.as_deref());
        let usual = GUARDED_IN_PROJECT.iter().chain(&PROTECTED_IN_PROJECT).chain(&NESTED);
        let mut named = Vec::from_iter(
            usual.filter(|name| !name.starts_with(".git/")).map(|name| join(root, name)),
        );
        let links = self
            .protected
            .iter()
            .filter(|(_, protected)| protected.is_link && protected.by != Cause::Pointer);
        named.extend(links.map(|(path, _)| path.clone()));
        let mut hooks = Vec::from_iter(self.git_folders.iter().map(|folder| join(folder, "hooks")));
        for Repository { top, own, common } in repositories {
            let mut files = git::own_files(queries, LINUX, home);
            files.extend([join(common, "config"), join(own, "config.worktree")]);
            let of_git = git::named(queries, files, home, top);
            // Husky's hooks, in `_`, run the scripts in the folder above.
            let above = of_git
                .hooks
                .iter()
                .filter_map(|folder| folder.strip_suffix("/_").map(str::to_owned));
            named.extend(above.chain(of_git.files).chain(of_git.hooks.iter().cloned()));
            hooks.extend(of_git.hooks);
        }
        for folder in &hooks {
            let entries = queries.list(folder, MAX_NAMES).unwrap_or_default().iter();
            named.extend(
                entries
                    .filter(|entry| entry.kind == FileKind::Link)
                    .map(|entry| join(folder, &entry.name)),
            );
        }
        // The hooks run this program outside.
        named.extend(found(queries, "/proc/self/exe").map(|real| real.path.clone()));
        named.sort_unstable();
        for real in named.iter().filter_map(|path| queries.resolve(path).ok()) {
            for link in real.links.iter().filter(|link| sandbox.holds(link)) {
                let is_usual =
                    NESTED.iter().any(|name| path::parent(&join(root, name)) == Some(link));
                self.add_unless_covered(
                    link,
                    true,
                    if is_usual { Cause::Name } else { Cause::Reference },
                );
            }
            if real.kind == FileKind::Missing {
                self.missing.extend(sandbox.holds(&real.path).then(|| real.path.clone()));
            } else if sandbox.holds(&real.path)
                && !contains(&real.path, root)
                && !self.git_folders.contains(&real.path)
            {
                self.add_unless_covered(&real.path, false, Cause::Reference);
            }
        }
        // As in the rules: `paths.write` opens a protected path that it names, unless that enforces them.
        for entry in &sandbox.rules.paths.write {
            let path = home::expanded(queries, root, entry).map(|path| path::normal("/", &path));
            self.protected.retain(|protected, _| {
                Some(protected) != path.as_ref() || !may_be_opened(root, protected)
            });
        }
    }

    fn add_unless_covered(&mut self, path: &str, is_link: bool, by: Cause) {
        let mut above = std::iter::successors(Some(path), |path| path::parent(path));
        if !above.any(|folder| self.protected.contains_key(folder)) {
            self.protected.insert(path.to_owned(), Protected { is_link, by });
        }
    }

    /// Those that mounts hold, each with whether it is a link.
    pub fn mounted<'a>(&'a self, record: &'a Record) -> impl Iterator<Item = (&'a String, bool)> {
        let held = self.protected.iter().filter(|(path, _)| !record.made.contains(*path));
        held.map(|(path, protected)| (path, protected.is_link))
    }

    pub fn renewal(&self, root: &str, record: &Record) -> Renewal {
        let kept = self
            .mounted(record)
            .filter(|(_, is_link)| !is_link)
            .map(|(path, _)| (path, Access::ReadOnly));
        let hidden = self.masks.secrets.iter().map(|path| (path, Access::Hidden));
        let unsaved = record.unsaved.iter().map(|path| (path, Access::ReadOnly));
        let places = Vec::from_iter(
            hidden
                .chain(kept)
                .chain(unsaved)
                .map(|(path, access)| Place { path: path.clone(), access }),
        );
        let all = self
            .mounted(record)
            .map(|(path, _)| path)
            .chain(&self.masks.secrets)
            .chain(&record.unsaved);
        let above = all
            .flat_map(|path| std::iter::successors(Some(path.as_str()), |path| path::parent(path)))
            // A pin above the project would cover the writable mount that a command works in.
            .filter(|folder| path::contains(root, folder));
        Renewal {
            places,
            pinned: BTreeSet::from_iter(above).into_iter().map(str::to_owned).collect(),
        }
    }
}

pub fn not_text(path: &[u8]) -> Error {
    let cause = "it is secret or protected, and its path is not UTF-8";
    Error::new(visible_bytes(path), cause, "rename it, or its folder")
}

/// Whether `paths.write` opens this protected path by naming it.
pub fn may_be_opened(root: &str, path: &str) -> bool {
    let inside = join("/", below(root, path).unwrap_or(path));
    !protected::enforces_the_rules(&fold(&inside))
}

/// A search for every name, or for those with these starts.
pub fn search_for(root: &str, depth: u32, starts: &[&str]) -> Search {
    let starts = starts.iter().map(|start| (*start).to_owned()).collect();
    Search {
        root: root.to_owned(),
        depth,
        starts,
        endings: Vec::new(),
        shallow: Vec::new(),
        max_found: MAX_FOUND,
    }
}
