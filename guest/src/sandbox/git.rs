//! What git's configuration names, read from its files so that no command waits for a launch.

use std::collections::BTreeSet;

use super::LINUX;
use super::git_settings::{Setting, settings};
use crate::base::path::{self, join};
use crate::io::folders;
use crate::io::queries::Queries;
use crate::wit::types::Platform;

/// Of git's configuration, and of the files that lead to it.
pub const MAX_BYTES: u32 = 1 << 20;
/// With those that they include, which may be in a circle.
pub const MAX_FILES: usize = 32;
const COUNT: &str = "GIT_CONFIG_COUNT";
/// Settings that name something which git only reads.
const READ: [&str; 5] =
    ["excludesfile", "attributesfile", "template", "templatedir", "allowedsignersfile"];

#[derive(Default)]
pub struct Named {
    /// The files themselves and all that they include, on any condition. Some may be missing.
    pub files: Vec<String>,
    pub hooks: Vec<String>,
    pub read: Vec<String>,
}

/// The user's and the system's. `home` is a real path.
pub fn own_files(queries: &Queries<'_>, platform: Platform, home: Option<&str>) -> Vec<String> {
    let named = |name: &str| folders::folder_variable(queries, platform, name).ok().flatten();
    let in_home = |path: &str| home.map(|home| join(home, path));
    let settings = named("XDG_CONFIG_HOME").or_else(|| in_home(".config"));
    let system = (platform != Platform::Windows).then(|| "/etc/gitconfig".to_owned());
    let files = [
        named("GIT_CONFIG_SYSTEM").or(system),
        named("GIT_CONFIG_GLOBAL").or_else(|| in_home(".gitconfig")),
        settings.map(|folder| join(&folder, "git/config")),
    ];
    files.into_iter().flatten().collect()
}

/// What these files name, for the working tree at `top`.
pub fn named(queries: &Queries<'_>, files: Vec<String>, home: Option<&str>, top: &str) -> Named {
    let mut named = Named { files, ..Named::default() };
    let mut seen = BTreeSet::new();
    while let Some(file) = named.files.iter().find(|file| !seen.contains(*file)).cloned() {
        seen.insert(file.clone());
        for Setting { name, value, .. } in settings(text(queries, &file).unwrap_or_default()) {
            let value = value.as_deref().unwrap_or_default();
            let from = |folder: &str| match value.strip_prefix("~/") {
                Some(rest) => home.map(|home| join(home, rest)),
                None => (!value.is_empty()).then(|| path::absolute(LINUX, folder, value)),
            };
            match name.as_str() {
                "path" if named.files.len() < MAX_FILES => {
                    named.files.extend(path::parent(&file).and_then(from))
                }
                "hookspath" => named.hooks.extend(from(top)),
                name if READ.contains(&name) => named.read.extend(from(top)),
                _ => {}
            }
        }
    }
    named
}

pub fn text<'a>(queries: &Queries<'a>, path: &str) -> Option<&'a str> {
    str::from_utf8(queries.read(path, MAX_BYTES).ok()?.bytes().ok()?).ok()
}

/// Gives a launch's git these settings, after any that its variables already give.
pub fn set(env: &mut Vec<(String, String)>, settings: &[(&str, &str)]) {
    let given = env.iter().find(|(name, _)| name == COUNT);
    let given: u16 = given.and_then(|(_, count)| count.parse().ok()).unwrap_or(0);
    let mut added = vec![(COUNT.to_owned(), (usize::from(given) + settings.len()).to_string())];
    for (index, (key, value)) in (usize::from(given)..).zip(settings) {
        added.push((format!("GIT_CONFIG_KEY_{index}"), (*key).to_owned()));
        added.push((format!("GIT_CONFIG_VALUE_{index}"), (*value).to_owned()));
    }
    env.retain(|(name, _)| added.iter().all(|(new, _)| new != name));
    env.extend(added);
}
