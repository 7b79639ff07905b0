//! The machine's own folders: devices, temp folders, and those where services listen.

use super::{LINUX, Occupant, Places, found, home};
use crate::base::path::{self, below, join};
use crate::io::folders;
use crate::io::queries::Queries;
use crate::wit::confinement::{Access, Level};
use crate::wit::queries::FileKind;

const TEMP: &str = "/tmp";
const TEMP_VARIABLES: [&str; 3] = ["TMPDIR", "TMP", "TEMP"];
const SHARED_MEMORY: &str = "/dev/shm";
const TEMP_FOLDERS: [&str; 3] = [TEMP, "/var/tmp", SHARED_MEMORY];
const SERVICE_FOLDERS: [&str; 2] = ["/run", "/var/run"];
/// Root could read a disk through another.
const DEVICES: [&str; 6] =
    ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"];
/// An isolated check has its own. Without them, no pseudo-terminal or named semaphore can be made.
const SHARED_DEVICES: [&str; 3] = ["/dev/ptmx", "/dev/pts", SHARED_MEMORY];
/// Often a link into `/run`.
pub const RESOLVER: &str = "/etc/resolv.conf";

/// For a check. What its launch names in a temp or service folder is there.
pub fn places(queries: &Queries<'_>, occupant: &Occupant<'_>, level: Level) -> Places {
    let mut places = closed(queries, level);
    let needed = needed(queries, occupant);
    let shown = Vec::from_iter(needed.into_iter().filter_map(|path| to_show(&places, path)));
    places.extend(shown.into_iter().map(|path| (path, Access::ReadOnly)));
    if level == Level::Restricted {
        places.insert("/dev".to_owned(), Access::Hidden);
    }
    places
}

/// For a command, with the real paths of the temp folders that it shares with the agent.
pub fn places_of_a_command<'a>(queries: &Queries<'a>) -> (Places, Vec<&'a str>) {
    let mut places = closed(queries, Level::Isolated);
    // The holder has one for all its commands.
    places.remove(SHARED_MEMORY);
    let variable = |name| folders::folder_variable(queries, LINUX, name).ok().flatten();
    let runtime = variable("XDG_RUNTIME_DIR").and_then(|folder| found(queries, &folder));
    places.extend(runtime.map(|real| (real.path.clone(), Access::Private)));
    let (named, home) = (variable("TMPDIR"), home::real(queries));
    let temp =
        named.iter().map(String::as_str).chain([TEMP]).filter_map(|path| found(queries, path));
    // A command could have put a link in the place of a folder in `/tmp`.
    let temp = temp
        .filter(|real| real.links.iter().all(|link| link == TEMP || !path::contains(TEMP, link)));
    let is_for_temp = |path: &&str| *path == TEMP || *path != "/" && Some(*path) != home;
    let mut temp = Vec::from_iter(temp.map(|real| real.path.as_str()).filter(is_for_temp));
    temp.dedup();
    places.extend(temp.iter().map(|path| ((*path).to_owned(), Access::Writable)));
    (places, temp)
}

fn closed(queries: &Queries<'_>, level: Level) -> Places {
    let mut places = Places::new();
    let mut add = |paths: &[&str], access: Access| {
        let real = paths.iter().filter_map(|path| found(queries, path));
        places.extend(real.map(|found| (found.path.clone(), access)));
    };
    let runtime = folders::folder_variable(queries, LINUX, "XDG_RUNTIME_DIR").ok().flatten();
    add(runtime.as_deref().as_slice(), Access::Hidden);
    add(&SERVICE_FOLDERS, Access::Hidden);
    add(&DEVICES, Access::Writable);
    match level {
        Level::Isolated => add(&TEMP_FOLDERS, Access::Private),
        Level::Restricted => add(&SHARED_DEVICES, Access::Writable),
    }
    places
}

/// An isolated check cannot write the user's temp folder, and git must look past the project's mount.
pub fn adapt_variables(env: &mut Vec<(String, String)>) {
    env.retain(|(name, _)| !TEMP_VARIABLES.contains(&name.as_str()));
    env.push(("TMPDIR".to_owned(), TEMP.to_owned()));
    env.push(("GIT_DISCOVERY_ACROSS_FILESYSTEM".to_owned(), "1".to_owned()));
}

pub fn temp_parent(queries: &Queries<'_>) -> String {
    let named = folders::folder_variable(queries, LINUX, "TMPDIR").ok().flatten();
    let real =
        named.iter().map(String::as_str).chain([TEMP]).filter_map(|path| found(queries, path));
    Vec::from_iter(real).first().map_or(TEMP, |found| &found.path).to_owned()
}

/// Each file and folder that the launch names, and each link on the way to one.
fn needed<'a>(queries: &Queries<'a>, occupant: &Occupant<'_>) -> Vec<&'a str> {
    let launch = occupant.launch;
    let variables = launch.env.iter().filter(|(name, _)| !TEMP_VARIABLES.contains(&name.as_str()));
    let named = (variables.flat_map(|(_, value)| value.split(':')))
        .chain(launch.args.iter().map(String::as_str))
        .chain([launch.executable.as_str(), occupant.top])
        .chain(
            occupant
                .checkout
                .into_iter()
                .flat_map(|checkout| [checkout.top.as_str(), &checkout.common]),
        )
        .chain(occupant.network.then_some(RESOLVER));
    let real = named.filter(|path| path.starts_with('/')).filter_map(|path| found(queries, path));
    let real = real.filter(|found| found.kind != FileKind::Special);
    real.flat_map(|found| found.links.iter().chain([&found.path])).map(String::as_str).collect()
}

/// What to put back so that `path` can be reached. A program in a temp folder needs its neighbours.
fn to_show(places: &Places, path: &str) -> Option<String> {
    let (rest, folder, access) = places
        .iter()
        .rev()
        .find_map(|(folder, access)| Some((below(folder, path)?, folder, access)))?;
    match access {
        _ if rest.is_empty() => None,
        Access::Private => Some(join(folder, rest.split('/').next()?)),
        Access::Hidden => Some(path.to_owned()),
        Access::ReadOnly | Access::Writable | Access::Overlaid => None,
    }
}
