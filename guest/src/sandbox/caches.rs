//! The folders outside a project that build tools must write.

use super::{LINUX, Occupant, Places, found, home};
use crate::base::path::{contains, join};
use crate::document::variables::PATH;
use crate::ecosystems::{self, UserCache};
use crate::io::folders;
use crate::io::queries::Queries;
use crate::project::store::name_for;
use crate::wit::confinement::{Access, Cache, Level};
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const XDG: &str = "XDG_CACHE_HOME";

pub fn user_caches() -> impl Iterator<Item = UserCache> {
    let shared = UserCache::in_home(".cache").moved_by(XDG);
    [shared].into_iter().chain(ecosystems::all(|ecosystem| ecosystem.user_caches))
}

/// Each cache with its folder, which may be missing.
pub fn folders(queries: &Queries<'_>, occupant: &Occupant<'_>) -> Vec<(UserCache, String)> {
    let home = home::real(queries);
    let located = user_caches().filter_map(|cache| {
        let moved = cache.variable.and_then(|name| moved(queries, occupant, name));
        Some((cache, moved.or_else(|| Some(join(home?, cache.in_home?)))?))
    });
    located.collect()
}

/// The folder of the cache that any tool may use.
pub fn shared(queries: &Queries<'_>, occupant: &Occupant<'_>) -> Option<String> {
    moved(queries, occupant, XDG).or_else(|| Some(join(home::real(queries)?, ".cache")))
}

/// For a command. Writes to each overlaid place last in the folder `sandbox`, but programs and
/// configuration stay the user's.
pub fn make_lasting(
    places: &mut Places,
    queries: &Queries<'_>,
    occupant: &Occupant<'_>,
    sandbox: &str,
) -> Vec<Cache> {
    let overlaid = places.iter().filter(|(_, access)| **access == Access::Overlaid);
    let lasting = Vec::from_iter(
        overlaid.map(|(path, _)| Cache { path: path.clone(), folder: layer(sandbox, path) }),
    );
    keep_programs(places, queries, occupant, &lasting);
    lasting
}

/// For an isolated check, which must find what commands put in the caches, and nothing else of theirs.
pub fn stack(
    places: &mut Places,
    queries: &Queries<'_>,
    occupant: &Occupant<'_>,
    sandbox: &str,
) -> Vec<Cache> {
    let Some(sandbox) = found(queries, sandbox) else { return Vec::new() };
    let mut stacked = Vec::new();
    for (cache, folder) in folders(queries, occupant) {
        let Some(real) = found(queries, &folder) else { continue };
        if places.get(&real.path) != Some(&Access::Overlaid) || contains(occupant.top, &real.path) {
            continue;
        }
        let written = layer(&sandbox.path, &real.path);
        let parts = cache.parts.iter().map(|part| (join(&real.path, part), join(&written, part)));
        let whole = cache.parts.is_empty().then(|| (real.path.clone(), written.clone()));
        for (path, folder) in parts.chain(whole) {
            let is_folder = |path: &str| {
                found(queries, path)
                    .is_some_and(|real| real.kind == FileKind::Directory && real.links.is_empty())
            };
            if [&path, &folder].map(|path| is_folder(path)) == [true; 2] {
                stacked.push(Cache { path, folder });
            }
        }
    }
    places.extend(stacked.iter().map(|cache| (cache.path.clone(), Access::Overlaid)));
    keep_programs(places, queries, occupant, &stacked);
    stacked
}

fn layer(sandbox: &str, cache: &str) -> String {
    join(sandbox, &format!("caches/{}/upper", name_for(&[cache])))
}

fn keep_programs(
    places: &mut Places,
    queries: &Queries<'_>,
    occupant: &Occupant<'_>,
    caches: &[Cache],
) {
    let is_in_one =
        |path: &&str| caches.iter().any(|cache| contains(&cache.path, path) && cache.path != *path);
    for path in guarded(queries, occupant).into_iter().filter(is_in_one) {
        places.entry(path.to_owned()).or_insert(Access::ReadOnly);
    }
}

pub fn add(places: &mut Places, queries: &Queries<'_>, occupant: &Occupant<'_>, level: Level) {
    let home = home::real(queries);
    let mut caches = Vec::new();
    for (UserCache { variable, parts, .. }, folder) in folders(queries, occupant) {
        let moved = variable.and_then(|name| moved(queries, occupant, name));
        // Go, for one, fails where it cannot make its cache.
        let is_made = parts.is_empty() && (moved.is_some() || variable == Some(XDG));
        let paths = match level {
            Level::Restricted if !parts.is_empty() => {
                parts.iter().map(|part| join(&folder, part)).collect()
            }
            _ => vec![folder],
        };
        let real = paths.iter().filter_map(|path| queries.resolve(path).ok());
        caches.extend(real.filter(|found| {
            found.kind == FileKind::Directory || is_made && found.kind == FileKind::Missing
        }));
    }
    let (guarded, access) = match level {
        Level::Isolated => (Vec::new(), Access::Overlaid),
        Level::Restricted => (guarded(queries, occupant), Access::Writable),
    };
    // An earlier check could have made a link there, to anywhere.
    let is_open = |path: &str| {
        contains(occupant.top, path) || caches.iter().any(|cache| contains(&cache.path, path))
    };
    let sound = caches.iter().filter(|cache| {
        !cache.links.iter().any(|link| is_open(link))
            && !home.is_some_and(|home| contains(&cache.path, home))
    });
    let sound = Vec::from_iter(sound.map(|cache| cache.path.as_str()));
    for cache in sound
        .iter()
        .filter(|inner| !sound.iter().any(|outer| outer != *inner && contains(outer, inner)))
    {
        if places.get(*cache).is_none_or(|access| *access == Access::ReadOnly) {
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
    for UserCache { variable, in_home, parts } in user_caches() {
        let moved =
            variable.and_then(|name| folders::folder_variable(queries, platform, name).ok()?);
        let usual = home.as_deref().zip(in_home).map(|(home, path)| join(home, path));
        for folder in moved.into_iter().chain(usual) {
            folders.extend(parts.iter().map(|part| join(&folder, part)));
            folders.extend(parts.is_empty().then_some(folder));
        }
    }
    let real = folders.iter().filter_map(|folder| queries.resolve(folder).ok());
    // Counted, so that one round asks about them all.
    real.filter(|cache| contains(&cache.path, path)).count() > 0
}

/// Only the user's own variable moves a cache. A policy's `env` opens nothing.
fn moved(queries: &Queries<'_>, occupant: &Occupant<'_>, name: &str) -> Option<String> {
    let given = occupant.variable(name)?;
    let own = folders::folder_variable(queries, LINUX, name).ok()??;
    (own == given).then(|| given.split(':').next().unwrap_or(given).to_owned())
}

/// The folders whose programs and configuration the user's later commands take, there yet or not.
fn guarded<'a>(queries: &Queries<'a>, occupant: &Occupant<'_>) -> Vec<&'a str> {
    let own = queries.variable(PATH).ok().flatten();
    let config = folders::folder_variable(queries, LINUX, "XDG_CONFIG_HOME").ok().flatten();
    let folders = own.into_iter().chain(occupant.variable(PATH)).flat_map(|list| list.split(':'));
    let folders = folders.chain(config.as_deref()).filter(|folder| folder.starts_with('/'));
    let real = folders.filter_map(|folder| queries.resolve(folder).ok());
    real.flat_map(|found| found.links.iter().chain([&found.path])).map(String::as_str).collect()
}
