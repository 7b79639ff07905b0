//! The places that a launch may read, write or not see, at a level.

use super::Confine;
use crate::base::error::Error;
use crate::base::path::{self, contains, join};
use crate::checks::paths::is_within;
use crate::io::folders;
use crate::io::process::Launch;
use crate::io::queries::Queries;
use crate::io::session::needed;
use crate::project::checkout::Checkout;
use crate::project::store::State;
use crate::sandbox::hidden::{self, unless};
use crate::sandbox::{self, LINUX, Occupant, Places, caches, found, home, system};
use crate::wit::confinement::{Access, Bounds, Level, Place};
use crate::wit::queries::FileKind;
use crate::wit::types::ReadFailure;

/// Each input is a mount of its own, so that a write fails at once. With more, that would take
/// longer than many a check. Then a write lands in the overlay, where it is seen and voids the run.
pub const MAX_MOUNTED_FILES: usize = 500;
const MAX_WORKTREES: u32 = 10_000;

/// A launch, and the project that it is for.
pub struct Subject<'a> {
    pub confine: &'a Confine,
    /// A real path.
    pub top: &'a str,
    pub checkout: Option<&'a Checkout>,
    pub launch: &'a Launch,
    /// The inputs that are files, below the top.
    pub files: &'a [&'a str],
    /// The real paths of `keep`.
    pub kept: &'a [String],
    /// Paths below the top that it must not find, each ended by a NUL.
    pub absent: &'a [u8],
}

impl Subject<'_> {
    /// Whether the real path `folder` lies in the project, and has an input in it.
    fn has_inputs_in(&self, folder: &str) -> bool {
        path::below(self.top, folder)
            .is_some_and(|folder| self.files.iter().any(|file| is_within(file, folder)))
    }
}

pub fn bounds(queries: &Queries<'_>, subject: &Subject<'_>, level: Level) -> Result<Bounds, Error> {
    let (top, isolated) = (subject.top, level == Level::Isolated);
    let Subject { checkout, launch, confine, .. } = *subject;
    let occupant = Occupant { top, checkout, launch, network: confine.network };
    let mut places = system::places(queries, &occupant, level);
    home::hide(&mut places, queries);
    caches::add(&mut places, queries, &occupant, level);
    show_needed(&mut places, queries, &occupant, &confine.show);
    let root = checkout.map_or(top, |checkout| &checkout.top);
    let sandbox = State::find(queries, LINUX).ok().flatten().filter(|_| isolated);
    let sandbox = sandbox.map(|state| sandbox::folder_of(&state, root));
    let caches = sandbox.map(|folder| caches::stack(&mut places, queries, &occupant, &folder));
    let others = if isolated { checkouts(queries, subject) } else { Ok(Vec::new()) };
    let secrets = hidden::secrets(queries, top, &subject.confine.hide);
    let (others, secrets) = (others?, secrets?);

    let hidden = Vec::from_iter(secrets.iter().chain(&others));
    places.retain(|path, _| {
        !contains(top, path) && !hidden.iter().any(|folder| contains(folder, path))
    });
    // Git needs these, and either may lie in another checkout.
    let shared =
        subject.checkout.into_iter().flat_map(|checkout| [&checkout.top, &checkout.common]);
    for path in shared.filter(|path| !contains(top, path)) {
        if others.iter().any(|other| contains(other, path))
            && !secrets.iter().any(|secret| contains(secret, path))
        {
            places.insert(path.to_string(), Access::ReadOnly);
        }
    }
    places.extend(hidden.iter().map(|path| ((*path).clone(), Access::Hidden)));
    places.insert(top.to_owned(), if isolated { Access::Overlaid } else { Access::Writable });

    let inside = Vec::from_iter(hidden.into_iter().filter(|path| contains(top, path)));
    for path in subject.kept {
        if let Some(hidden) =
            inside.iter().find(|hidden| contains(hidden, path) || contains(path, hidden))
        {
            let cause = format!("it overlaps {hidden}, which is hidden");
            return Err(Error::new(format_args!("keep: {path}"), cause, "keep another folder"));
        }
        places.insert(path.clone(), Access::Writable);
    }
    let mounted = Some(subject.files).filter(|files| isolated && files.len() <= MAX_MOUNTED_FILES);
    let mounted = mounted.unwrap_or_default().iter().map(|input| join(top, input));
    let mounted = mounted.filter(|path| !inside.iter().any(|hidden| contains(hidden, path)));
    places.extend(mounted.map(|path| (path, Access::ReadOnly)));

    Ok(Bounds {
        level,
        network: subject.confine.network,
        places: places.into_iter().map(|(path, access)| Place { path, access }).collect(),
        caches: caches.unwrap_or_default(),
        temp_parent: (!isolated).then(|| system::temp_parent(queries)),
        absent: (subject.absent.split_inclusive(|byte| *byte == 0))
            .flat_map(|below| [top.as_bytes(), b"/", below].concat())
            .collect(),
        layer: None,
    })
}

/// Of all that is not the system's, a check has the toolchains and what its trusted policy names.
fn show_needed(
    places: &mut Places,
    queries: &Queries<'_>,
    occupant: &Occupant<'_>,
    shown: &[String],
) {
    let Occupant { top, checkout, launch, network } = *occupant;
    home::show_tools(places, queries, occupant);
    home::show_program(places, queries, top, &launch.executable);
    let variables =
        launch.env.iter().filter(|(name, _)| !name.starts_with("XDG_") && name != "TMPDIR");
    let named = (variables.flat_map(|(_, value)| value.split(':')))
        .chain(launch.args.iter().map(String::as_str))
        .chain(checkout.into_iter().flat_map(|checkout| [checkout.top.as_str(), &checkout.common]))
        .chain(network.then_some(system::RESOLVER));
    named.for_each(|path| home::show(places, queries, top, path));
    for entry in shown {
        home::open(places, queries, top, entry, Access::ReadOnly);
    }
}

/// The repository's other working trees.
fn checkouts(queries: &Queries<'_>, subject: &Subject<'_>) -> Result<Vec<String>, Error> {
    let Some(ours) = subject.checkout else { return Ok(Vec::new()) };
    let folder = join(&ours.common, "worktrees");
    let names = unless(ReadFailure::NotFound, queries.list(&folder, MAX_WORKTREES));
    let names = needed(&folder, names)?.unwrap_or_default();
    let linked = names.iter().filter(|child| child.kind == FileKind::Directory);
    let linked = linked
        .filter_map(|child| Checkout::linked(queries, LINUX, &join(&folder, &child.name)).ok()?);
    let home = folders::home(queries, LINUX).ok().flatten().and_then(|home| found(queries, &home));
    // Anyone who can write `.git` can list a folder there. It must not take inputs out of sight.
    let is_other = |top: &&str| {
        *top != ours.top.as_str()
            && *top != subject.top
            && !subject.has_inputs_in(top)
            && !home.is_some_and(|home| contains(top, &home.path))
    };
    Ok(linked.chain(ours.main.as_deref()).filter(is_other).map(str::to_owned).collect())
}
