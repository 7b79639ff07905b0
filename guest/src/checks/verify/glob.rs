//! CheckState what a glob names on disk.

use std::collections::BTreeSet;

use crate::base::error::Error;
use crate::base::path::join;
use crate::io::queries::{NoFact, Queries};
use crate::wit::queries::{FileKind, ListedName};
use crate::wit::types::ReadFailure;

const MAX_NAMES: u32 = 100_000;
/// Folders to list and paths to find, for one glob.
const MAX_PATHS: usize = 50_000;
const ANY_DEPTH: &str = "**";

/// The paths below `base` that fit `glob`. One whose last name is plain text may not exist.
pub fn expand(queries: &Queries<'_>, base: &str, glob: &str) -> Result<BTreeSet<String>, Error> {
    let parts = Vec::from_iter(glob.split('/'));
    if parts.iter().any(|part| fast_glob::validate(part).is_err()) {
        return Err(Error::new(glob, "a `/` inside `{}` or `[]`", "write a glob for each folder"));
    }
    let mut seen = BTreeSet::new();
    let mut pending = vec![(base.to_owned(), 0)];
    while let Some((path, index)) = pending.pop() {
        if !seen.insert((index, path.clone())) {
            continue;
        }
        if seen.len() > MAX_PATHS {
            let cause = format!("it leads to more than {MAX_PATHS} paths");
            return Err(Error::new(glob, cause, "name the few files that a package manager keeps"));
        }
        let Some(&part) = parts.get(index) else { continue };
        if let Some(names) = plain_names(part) {
            pending.extend(names.into_iter().map(|name| (join(&path, name), index + 1)));
            continue;
        }
        for child in names(queries, &path)? {
            let below = || join(&path, &child.name);
            if part != ANY_DEPTH {
                let fits = fast_glob::glob_match(part, &child.name);
                pending.extend(fits.then(|| (below(), index + 1)));
            } else if child.kind == FileKind::Directory {
                pending.push((below(), index));
            } else if index + 1 == parts.len() {
                pending.push((below(), index + 1));
            }
        }
        if part == ANY_DEPTH && index + 1 < parts.len() {
            pending.push((path, index + 1));
        }
    }
    Ok(seen.into_iter().filter(|(index, _)| *index == parts.len()).map(|(_, path)| path).collect())
}

/// The names that `a` or `{a,b}` stands for. They need no listing, which one odd name would spoil.
fn plain_names(part: &str) -> Option<Vec<&str>> {
    let choices = part.strip_prefix('{').and_then(|rest| rest.strip_suffix('}'));
    let names = choices.map_or_else(|| vec![part], |choices| choices.split(',').collect());
    let is_plain = |name: &&str| {
        !matches!(*name, "" | "." | "..") && !name.contains(['*', '?', '[', '{', '}', '\\'])
    };
    names.iter().all(is_plain).then_some(names)
}

fn names<'a>(queries: &Queries<'a>, folder: &str) -> Result<&'a [ListedName], Error> {
    match queries.list(folder, MAX_NAMES) {
        Ok(names) => Ok(names),
        Err(NoFact::Pending | NoFact::Failed(ReadFailure::NotFound)) => Ok(&[]),
        Err(NoFact::Failed(ReadFailure::Other)) => Err(Error::new(
            folder,
            "it cannot be listed, as when a name in it is not UTF-8",
            "rename that file, or watch the files here by their whole names",
        )),
        Err(NoFact::Failed(failure)) => Err(Error::unread(folder, failure)),
    }
}
