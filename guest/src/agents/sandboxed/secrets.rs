//! The project's secrets, and how each is masked so that git neither minds nor commits the mask.
//!
//! | The file is | A command finds |
//! |---|---|
//! | not tracked | an empty file, which git ignores and refuses to add |
//! | tracked, and changed | what the index has, so git sees no change |
//! | tracked, and unchanged | the file, since `git show` would print it anyway |

use std::collections::{BTreeMap, BTreeSet};

use super::record::Record;
use super::repositories::Repository;
use super::sandbox::Sandbox;
use super::shallow;
use super::survey::{MAX_FOUND, MAX_NAMES, search_for};
use crate::base::error::{Error, Result};
use crate::base::path::{self, below, contains, join};
use crate::io::queries::Queries;
use crate::protected::{self, fold};
use crate::sandbox::{LINUX, found, home};
use crate::wit::queries::FileKind;
use crate::wit::sandbox::{Found, FoundKind, Search};

const WILDCARDS: [char; 7] = ['*', '?', '[', ']', '{', '}', '\\'];
/// Each is a mount.
const MAX_MASKS: usize = 5_000;
/// Of a folder outside the project that the rules open.
pub const OUTSIDE_DEPTH: u32 = 3;
/// Of an agent's skills or plugins. Claude Code keeps a plugin by its marketplace, name and version.
const AGENTS_DEPTH: u32 = 5;

/// A file or a folder, by its real path.
pub struct Secret {
    pub path: String,
    pub kind: FoundKind,
    pub stamp: u64,
}

/// What the rules add to the built-in names, and take from them. All paths are absolute.
pub struct SecretNames {
    /// Folded. One with no `/` is a name at any depth.
    globs: Vec<String>,
    pub shown: Vec<String>,
    opened: Vec<String>,
}

#[derive(Default)]
pub struct Masks {
    pub secrets: BTreeSet<String>,
    /// Of those that are not to be empty.
    pub contents: BTreeMap<String, Vec<u8>>,
    /// Those of them that git has as executable.
    pub executables: BTreeSet<String>,
    /// By git folder, a pattern for each secret, and whether git tracks that.
    pub patterns: BTreeMap<String, Vec<(String, bool)>>,
    /// A file can be secret only by the name of a link to it, so those must stay.
    pub links: Vec<String>,
}

impl SecretNames {
    pub fn of(sandbox: &Sandbox<'_>) -> Self {
        let (root, rules) = (sandbox.project.root.as_str(), &sandbox.rules);
        let absolute = |entry: &String| match below("~", entry) {
            Some(rest) => Some(path::normal(sandbox.home.as_ref()?, rest)),
            None => Some(path::normal(root, &path::absolute(LINUX, root, entry))),
        };
        let globs = rules.paths.secret.iter().filter_map(|glob| {
            let name = glob.trim_end_matches('/');
            let glob = if name.contains('/') || matches!(name, "~" | "." | "..") {
                absolute(glob)?
            } else {
                name.to_owned()
            };
            Some(glob.trim_end_matches("/**").to_owned())
        });
        let opened =
            Vec::from_iter(rules.paths.read.iter().chain(&rules.paths.write).filter_map(absolute));
        // As in the rules, a path that is opened by its own name is no secret.
        let named = opened.iter().filter(|path| protected::is_secret(&fold(path), false)).cloned();
        let shown = rules.sandbox.show.iter().filter_map(absolute).chain(named).collect();
        Self { globs: globs.collect(), shown, opened }
    }

    /// It finds the protected paths too.
    pub fn search(&self, root: &str, depth: u32, shallow: Vec<(String, u32)>) -> Search {
        let (mut starts, mut endings) = protected::name_patterns();
        endings.push("head");
        for name in self.globs.iter().filter_map(|glob| glob.rsplit('/').next()) {
            match name
                .rsplit(WILDCARDS)
                .next()
                .filter(|ending| !ending.is_empty() && ending.is_ascii())
            {
                Some(ending) => endings.push(ending),
                None => starts.extend(
                    name.split(|letter: char| WILDCARDS.contains(&letter) || !letter.is_ascii())
                        .next(),
                ),
            }
        }
        let [starts, endings] =
            [starts, endings].map(|all| all.into_iter().map(str::to_ascii_lowercase).collect());
        Search { root: root.to_owned(), depth, starts, endings, shallow, max_found: MAX_FOUND }
    }

    /// `inside` is the path as if what was searched were the root.
    pub fn has(&self, path: &str, inside: &str, kind: FoundKind) -> bool {
        let matches = |glob: &String| {
            let (glob, path) = (fold(glob), fold(path));
            let subject = if glob.contains('/') {
                &path
            } else {
                path.rsplit('/').next().unwrap_or_default()
            };
            *glob == *subject || fast_glob::glob_match(&*glob, subject)
        };
        (protected::is_secret(&fold(inside), kind == FoundKind::Folder)
            || self.globs.iter().any(matches))
            && !self.is_shown(path)
    }

    fn is_shown(&self, path: &str) -> bool {
        self.shown.iter().any(|shown| contains(shown, path))
    }
}

fn as_secret(Found { path, kind, stamp }: Found) -> Option<Secret> {
    Some(Secret { path: String::from_utf8(path).ok()?, kind, stamp })
}

/// The secrets in a folder outside the project.
pub async fn within(
    sandbox: &Sandbox<'_>,
    names: &SecretNames,
    folder: &str,
    depth: u32,
) -> Result<Vec<Secret>> {
    let found = sandbox.search(names.search(folder, depth, shallow::by_name())).await?;
    let is_secret = |secret: &Secret| {
        secret.kind != FoundKind::Closed && names.has(&secret.path, &secret.path, secret.kind)
    };
    Ok(found.into_iter().filter_map(as_secret).filter(is_secret).collect())
}

/// The real folders of the agents' skills and plugins. A skill is often a link to a checkout of its own.
fn agents_folders(queries: &Queries<'_>) -> Vec<String> {
    let mut folders = home::agents_folders(queries);
    let skills = folders.iter().filter(|folder| folder.ends_with("/skills"));
    let links = skills.filter_map(|folder| found(queries, folder)).flat_map(|real| {
        let entries = queries.list(&real.path, MAX_NAMES).unwrap_or_default().iter();
        entries
            .filter(|entry| entry.kind == FileKind::Link)
            .map(|link| join(&real.path, &link.name))
    });
    let links = Vec::from_iter(links);
    folders.extend(links);
    let real = folders.iter().filter_map(|folder| found(queries, folder));
    real.filter(|real| real.kind == FileKind::Directory).map(|real| real.path.clone()).collect()
}

/// Drops the files in build folders that commands wrote, such as a test's key. A mask would hide nothing
/// there, and keep the folder from being removed. With `is_theirs`, each new one is such a file.
pub fn spare_built(record: &mut Record, root: &str, secrets: &mut Vec<Secret>, is_theirs: bool) {
    let before = std::mem::take(&mut record.built);
    secrets.retain(|Secret { path, kind, stamp }| {
        let is_built = before.get(path) == Some(stamp)
            || is_theirs
                && *kind == FoundKind::File
                && !record.secrets.contains(path)
                && below(root, path).is_some_and(shallow::is_in_a_build_folder);
        record.built.extend(is_built.then(|| (path.clone(), *stamp)));
        !is_built
    });
}

/// Adds the secrets outside the project, those that links lead to, and the files in secret folders.
pub async fn complete(
    sandbox: &Sandbox<'_>,
    names: &SecretNames,
    mut secrets: Vec<Secret>,
) -> Result<Vec<Secret>> {
    let root = sandbox.project.root.as_str();
    let mut outside = BTreeSet::from_iter(names.opened.iter().map(String::as_str));
    for glob in names.globs.iter().filter(|glob| glob.starts_with('/')) {
        match glob.split_once(WILDCARDS) {
            Some((start, _)) => outside.extend(
                start
                    .rsplit_once('/')
                    .map(|(folder, _)| folder)
                    .filter(|folder| !folder.is_empty()),
            ),
            None => secrets.extend((!names.is_shown(glob)).then(|| Secret {
                path: glob.clone(),
                kind: FoundKind::Link,
                stamp: 0,
            })),
        }
    }
    let of_agents = sandbox.session.observe(|queries| Ok(agents_folders(queries))).await?;
    let of_agents = of_agents.iter().filter(|folder| !contains(folder, root));
    let outside = outside.into_iter().map(|folder| (folder, OUTSIDE_DEPTH));
    let outside = outside.chain(of_agents.map(|folder| (folder.as_str(), AGENTS_DEPTH)));
    for (folder, depth) in outside.filter(|(folder, _)| !contains(root, folder)) {
        secrets.extend(within(sandbox, names, folder, depth).await?);
    }
    let (links, mut secrets): (Vec<_>, Vec<_>) =
        secrets.into_iter().partition(|secret| secret.kind == FoundKind::Link);
    let targets = |queries: &Queries<'_>| {
        let targets = links.iter().filter_map(|link| Some((link, found(queries, &link.path)?)));
        Ok(Vec::from_iter(targets.filter_map(|(link, real)| {
            let kind = match real.kind {
                FileKind::File => FoundKind::File,
                // A link called `.env` may lead to a Python environment.
                FileKind::Directory
                    if names.has(&link.path, &link.path, FoundKind::Folder)
                        && !contains(&real.path, root) =>
                {
                    FoundKind::Folder
                }
                FileKind::Executable if real.links.is_empty() || contains(root, &real.path) => {
                    FoundKind::File
                }
                _ => return None,
            };
            let stamp = queries.modified_ns(&real.path).ok().flatten().unwrap_or_default() as u64;
            Some(Secret { path: real.path.clone(), kind, stamp })
        })))
    };
    secrets.extend(sandbox.session.observe(targets).await?);
    let folders = secrets
        .iter()
        .filter(|secret| secret.kind == FoundKind::Folder && contains(root, &secret.path));
    for folder in Vec::from_iter(folders.map(|secret| secret.path.clone())) {
        secrets.extend(
            sandbox
                .search(search_for(&folder, u32::MAX, &[""]))
                .await?
                .into_iter()
                .filter_map(as_secret),
        );
    }
    // An empty file is left alone. A build copies a mask into its output, and must be able to remove that.
    secrets.retain(|secret| {
        matches!(secret.kind, FoundKind::File | FoundKind::Folder) && !names.is_shown(&secret.path)
    });
    secrets.sort_by(|one, other| one.path.cmp(&other.path));
    secrets.dedup_by(|one, other| one.path == other.path);
    // A folder with a file that is shown is masked file by file.
    secrets.retain(|secret| !names.shown.iter().any(|shown| contains(&secret.path, shown)));
    Ok(secrets)
}

impl Masks {
    /// `secrets` are sorted, so a folder comes before its files.
    pub async fn of(
        sandbox: &Sandbox<'_>,
        record: &Record,
        repositories: &[Repository],
        secrets: &[Secret],
    ) -> Self {
        let mut masks = Self::default();
        for Secret { path, kind, .. } in secrets {
            let mut above = std::iter::successors(path::parent(path), |path| path::parent(path));
            if above.any(|folder| masks.secrets.contains(folder)) {
                continue;
            }
            let around = repositories.iter().filter(|repository| contains(&repository.top, path));
            let repository = around.max_by_key(|repository| repository.top.len());
            let index = repository.and_then(|repository| record.indexes.get(&repository.top));
            let tracked = index.map(|index| &index.secrets);
            match (repository, tracked.and_then(|tracked| tracked.get(path))) {
                _ if *kind == FoundKind::Folder
                    && tracked
                        .is_some_and(|tracked| tracked.keys().any(|file| contains(path, file))) =>
                {
                    continue;
                }
                (_, Some(None)) => continue,
                (Some(repository), Some(Some(blob))) => {
                    let content = repository
                        .git(sandbox, &["cat-file", "blob", blob])
                        .await
                        .unwrap_or_default();
                    masks.contents.insert(path.clone(), content);
                    masks
                        .executables
                        .extend(index.and_then(|index| index.executables.get(path)).cloned());
                }
                _ => {}
            }
            if let Some(repository) = repository {
                let pattern = pattern(below(&repository.top, path).unwrap_or_default());
                let patterns = masks.patterns.entry(repository.common.clone()).or_default();
                patterns.push((pattern, masks.contents.contains_key(path)));
            }
            masks.secrets.insert(path.clone());
        }
        masks
    }

    pub fn require_few(&self, root: &str) -> Result<()> {
        let cause =
            format!("it holds more than {MAX_MASKS} secret files, and the sandbox must mask each");
        let fix = "name their folder in the rules' paths.secret or sandbox.show";
        if self.secrets.len() > MAX_MASKS { Err(Error::new(root, cause, fix)) } else { Ok(()) }
    }
}

/// For git's files of excludes and of attributes, which quote differently. A `?` needs neither.
fn pattern(below: &str) -> String {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"./_-".contains(&byte);
    join(
        "/",
        &String::from_iter(
            below.bytes().map(|byte| if is_plain(byte) { char::from(byte) } else { '?' }),
        ),
    )
}
