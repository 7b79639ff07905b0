//! Landlock: which files a program may open, and which processes and sockets it may reach.

use std::path::Path;
use std::{fs, io};

use landlock::{
    ABI, Access as _, AccessFs, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetStatus, Scope,
};
use rustix::io::Errno;

use super::mounts::find;
use super::report::{Attempt, Fault};
use crate::engine::wit::confinement::{Access, Bounds, Level, Place};

/// The rights that we ask for, as far as the kernel has them.
const KNOWN: ABI = ABI::V9;

type Rights = BitFlags<AccessFs>;

/// Before version 2 no file can move between folders. Before 3 any can be truncated, unless its
/// mount is read-only.
pub fn require(level: Level) -> Result<(), Fault> {
    let (right, version) = match level {
        Level::Isolated => (AccessFs::Refer, "2 (Linux 5.19)"),
        Level::Restricted => (AccessFs::Truncate, "3 (Linux 6.2)"),
    };
    let reason = || Fault::Unavailable(format!("Landlock {version} is missing or turned off"));
    is_enforced(right).then_some(()).ok_or_else(reason)
}

/// Whether it can tell a program's own Unix sockets from everyone else's.
pub fn guards_sockets() -> bool {
    is_enforced(AccessFs::ResolveUnix)
}

fn is_enforced(right: AccessFs) -> bool {
    Ruleset::default().set_compatibility(CompatLevel::HardRequirement).handle_access(right).is_ok()
}

pub fn restrict(bounds: &Bounds) -> Result<(), Fault> {
    let apply = || -> io::Result<()> {
        let mut rules = Rules::handling(AccessFs::from_all(KNOWN))?;
        match bounds.level {
            Level::Isolated => rules.open_writes(&bounds.places)?,
            Level::Restricted => {
                rules.divide("/".as_ref(), Access::ReadOnly, &Vec::from_iter(&bounds.places))?;
            }
        }
        rules.enforce()
    };
    apply().step("applying Landlock")
}

/// For a holder, whose commands all inherit this one domain. They can then reach each other's sockets
/// and processes, and nobody else's, and can change no mount. Each one's own mounts guard the files.
pub fn restrict_holder() -> Result<(), Fault> {
    let apply = || -> io::Result<()> {
        let mut rules = Rules::handling(never_granted() | AccessFs::Refer)?;
        rules.grant("/".as_ref(), AccessFs::Refer.into())?;
        rules.enforce()
    };
    apply().step("applying Landlock")
}

/// No place grants `ResolveUnix`, which only sockets from outside need.
fn never_granted() -> Rights {
    AccessFs::MakeChar | AccessFs::MakeBlock | AccessFs::ResolveUnix
}

fn rights(access: Access) -> Rights {
    let never = never_granted();
    match access {
        Access::Hidden => Rights::empty(),
        Access::ReadOnly => AccessFs::from_read(KNOWN),
        Access::Writable | Access::Overlaid | Access::Private => AccessFs::from_all(KNOWN) & !never,
    }
}

struct Rules(RulesetCreated);

impl Rules {
    fn handling(rights: Rights) -> io::Result<Self> {
        let ruleset = Ruleset::default().handle_access(rights);
        let ruleset = ruleset.and_then(|ruleset| ruleset.scope(Scope::from_all(KNOWN))?.create());
        ruleset.map(Self).map_err(io::Error::other)
    }

    fn enforce(self) -> io::Result<()> {
        match self.0.restrict_self().map_err(io::Error::other)?.ruleset {
            RulesetStatus::NotEnforced => Err(io::ErrorKind::Unsupported.into()),
            _ => Ok(()),
        }
    }

    /// The mounts do the rest. What they leave open is a FIFO on a read-only one.
    fn open_writes(&mut self, places: &[Place]) -> io::Result<()> {
        self.grant("/".as_ref(), rights(Access::ReadOnly))?;
        self.grant("/dev/pts".as_ref(), rights(Access::Writable))?;
        let mut open = places.iter().filter(|it| rights(it.access).contains(AccessFs::WriteFile));
        open.try_for_each(|place| self.grant(place.path.as_ref(), rights(place.access)))
    }

    /// Landlock only grants, and a grant covers all below it. So a folder gets what every place in
    /// it may have, and what that leaves out goes to each of its other entries.
    fn divide(&mut self, path: &Path, outer: Access, places: &[&Place]) -> io::Result<()> {
        let here = places.iter().find(|place| Path::new(&place.path) == path);
        let access = here.map_or(outer, |place| place.access);
        let shared = places.iter().fold(rights(access), |all, place| all & rights(place.access));
        // Tools must be able to list a project, though that shows the names in what it hides.
        let listing = if access == Access::Writable { AccessFs::ReadDir.into() } else { shared };
        self.grant(path, shared | listing)?;
        let depth = path.iter().count();
        let next = |place: &&Place| Some(path.join(Path::new(&place.path).iter().nth(depth)?));
        let mut entries: Vec<_> = places.iter().filter_map(next).collect();
        if shared != rights(access) {
            entries.extend(fs::read_dir(path).into_iter().flatten().flatten().map(|it| it.path()));
        }
        entries.sort_unstable();
        entries.dedup();
        entries.iter().try_for_each(|entry| {
            let within = places.iter().filter(|place| Path::new(&place.path).starts_with(entry));
            self.divide(entry, access, &Vec::from_iter(within.copied()))
        })
    }

    /// A grant to a link opens nothing, and neither does one that is left out.
    fn grant(&mut self, path: &Path, rights: Rights) -> io::Result<()> {
        if rights.is_empty() {
            return Ok(());
        }
        match find(path) {
            Ok(found) => {
                (&mut self.0)
                    .add_rule(PathBeneath::new(found, rights))
                    .map_err(io::Error::other)?;
                Ok(())
            }
            Err(Errno::NOENT | Errno::NOTDIR | Errno::LOOP | Errno::ACCESS) => Ok(()),
            Err(error) => Err(error.into()),
        }
    }
}
