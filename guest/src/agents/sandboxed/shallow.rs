//! The folders of which a survey lists only the first levels.
//!
//! Installed packages hold test keys and other projects' settings, which are nobody's. A build may copy
//! a secret to the top of its output.

use std::collections::BTreeMap;

use super::record::Record;
use crate::base::path::{below, join};
use crate::ecosystems::{self, Name};
use crate::left_out;

const IN_DEPENDENCIES: u32 = 1;
const IN_OUTPUT: u32 = 2;
const UNLISTED: [&str; 2] = [".git", "site-packages"];

/// Those that their name alone tells. A `vendor` or a `target` may hold the user's own files.
pub fn by_name() -> Vec<(String, u32)> {
    let names = left_out::disposable_anywhere().names;
    let listed = names.iter().map(|name| (name.to_ascii_lowercase(), levels(name)));
    let all = listed.chain(UNLISTED.map(|name| (name.to_owned(), 0)));
    BTreeMap::from_iter(all).into_iter().collect()
}

/// Those, and what the latest checkpoint skipped. A command can have git ignore a folder, so one with a
/// known secret or protected path further down is still listed whole.
pub fn in_project(record: &Record) -> Vec<(String, u32)> {
    let mut all = BTreeMap::from_iter(by_name());
    for folder in &record.skipped {
        let name = folder.rsplit('/').next().unwrap_or_default();
        if all.contains_key(name) {
            continue;
        }
        let levels = levels(name);
        let is_deep = [&record.secrets, &record.known].into_iter().any(|paths| {
            let mut inner = paths.range(join(folder, "")..).map_while(|path| below(folder, path));
            inner.any(|rest| rest.split('/').count() > levels as usize)
        });
        all.extend((!is_deep).then(|| (folder.clone(), levels)));
    }
    all.into_iter().collect()
}

/// By the names in a path from the project's top, since the folder may be newer than the checkpoint.
pub fn is_in_a_build_folder(path: &str) -> bool {
    let names = left_out::disposable_if_ignored().names;
    path.rsplit('/').skip(1).any(|folder| names.iter().any(|name| name == folder))
}

fn levels(name: &str) -> u32 {
    let mut dependencies = ecosystems::all(|ecosystem| ecosystem.dependencies);
    let is_installed =
        dependencies.any(|rule| matches!(rule, Name::Folder(names) if names.contains(&name)));
    if is_installed { IN_DEPENDENCIES } else { IN_OUTPUT }
}
