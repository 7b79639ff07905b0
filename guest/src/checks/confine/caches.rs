//! The folders outside a project that build tools must write.

use super::bounds::{LINUX, Places, Subject, found};
use crate::base::path::{contains, join};
use crate::document::variables::PATH;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::wit::confinement::{Access, Level};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const XDG: &str = "XDG_CACHE_HOME";
const WHOLE: &[&str] = &[];

/// The variable that moves it, where it is in HOME otherwise, and its parts that hold no
/// configuration or program. Where writes last, only those parts are open.
const CACHES: [(Option<&str>, Option<&str>, &[&str]); 15] = [
    (Some(XDG), Some(".cache"), WHOLE),
    (Some("CARGO_HOME"), Some(".cargo"), &["registry", "git"]),
    (Some("CARGO_TARGET_DIR"), None, WHOLE),
    (Some("GOPATH"), Some("go"), &["pkg"]),
    (Some("GOCACHE"), None, WHOLE),
    (Some("GOMODCACHE"), None, WHOLE),
    (Some("npm_config_cache"), Some(".npm"), WHOLE),
    (Some("PNPM_HOME"), Some(".local/share/pnpm"), &["store"]),
    (None, Some(".yarn/berry"), &["cache"]),
    (Some("BUN_INSTALL"), Some(".bun"), &["install/cache"]),
    (Some("UV_CACHE_DIR"), None, WHOLE),
    (Some("PIP_CACHE_DIR"), None, WHOLE),
    (Some("GRADLE_USER_HOME"), Some(".gradle"), &["caches", "daemon", "native", ".tmp"]),
    (None, Some(".m2"), &["repository"]),
    (Some("NUGET_PACKAGES"), Some(".nuget/packages"), WHOLE),
];

pub fn add(places: &mut Places, queries: &Queries<'_>, subject: &Subject<'_>, level: Level) {
    let home = folders::home(queries, LINUX).ok().flatten();
    let home = home.and_then(|home| Some(found(queries, &home)?.path.as_str()));
    let mut caches = Vec::new();
    for (variable, in_home, parts) in CACHES {
        let moved = variable.and_then(|name| moved(queries, subject, name));
        // Go, for one, fails where it cannot make its cache.
        let is_made = parts.is_empty() && (moved.is_some() || variable == Some(XDG));
        let Some(folder) = moved.or_else(|| Some(join(home?, in_home?))) else { continue };
        let paths = match level {
            Level::Restricted if !parts.is_empty() => {
                parts.iter().map(|it| join(&folder, it)).collect()
            }
            _ => vec![folder],
        };
        let real = paths.iter().filter_map(|path| queries.resolve(path).ok());
        caches.extend(real.filter(|it| {
            it.kind == FileKind::Directory || is_made && it.kind == FileKind::Missing
        }));
    }
    let (guarded, access) = match level {
        Level::Isolated => (Vec::new(), Access::Overlaid),
        Level::Restricted => (guarded(queries, subject), Access::Writable),
    };
    // An earlier check could have made a link there, to anywhere.
    let is_open = |path: &str| {
        contains(subject.top, path) || caches.iter().any(|it| contains(&it.path, path))
    };
    let sound = caches.iter().filter(|cache| {
        !cache.links.iter().any(|link| is_open(link))
            && !home.is_some_and(|it| contains(&cache.path, it))
    });
    let sound = Vec::from_iter(sound.map(|cache| cache.path.as_str()));
    for cache in
        sound.iter().filter(|it| !sound.iter().any(|outer| outer != *it && contains(outer, it)))
    {
        if places.get(*cache).is_none_or(|it| *it == Access::ReadOnly) {
            places.insert((*cache).to_owned(), access);
            let within = guarded.iter().filter(|path| contains(cache, path));
            places.extend(within.map(|path| ((*path).to_owned(), Access::ReadOnly)));
        }
    }
}

/// Whether a real path lies where a check's writes may last, and a tool may clean up.
pub fn is_in_a_cache(queries: &Queries<'_>, platform: Platform, path: &str) -> bool {
    let home = folders::home(queries, platform).ok().flatten();
    let mut folders = Vec::new();
    for (variable, in_home, parts) in CACHES {
        let moved = variable.and_then(|it| folders::folder_variable(queries, platform, it).ok()?);
        let usual = home.as_deref().zip(in_home).map(|(home, it)| join(home, it));
        for folder in moved.into_iter().chain(usual) {
            folders.extend(parts.iter().map(|it| join(&folder, it)));
            folders.extend(parts.is_empty().then_some(folder));
        }
    }
    let real = folders.iter().filter_map(|it| queries.resolve(it).ok());
    // Counted, so that one round asks about them all.
    real.filter(|it| contains(&it.path, path)).count() > 0
}

/// Only the user's own variable moves a cache. A policy's `env` opens nothing.
fn moved(queries: &Queries<'_>, subject: &Subject<'_>, name: &str) -> Option<String> {
    let given = subject.variable(name)?;
    let own = folders::folder_variable(queries, LINUX, name).ok()??;
    (own == given).then(|| given.split(':').next().unwrap_or(given).to_owned())
}

/// The folders whose programs and configuration the user's later commands take, there yet or not.
fn guarded<'a>(queries: &Queries<'a>, subject: &Subject<'_>) -> Vec<&'a str> {
    let own = queries.variable(PATH).ok().flatten();
    let config = folders::folder_variable(queries, LINUX, "XDG_CONFIG_HOME").ok().flatten();
    let folders = own.into_iter().chain(subject.variable(PATH)).flat_map(|it| it.split(':'));
    let folders = folders.chain(config.as_deref()).filter(|it| it.starts_with('/'));
    let real = folders.filter_map(|folder| queries.resolve(folder).ok());
    real.flat_map(|it| it.links.iter().chain([&it.path])).map(String::as_str).collect()
}
