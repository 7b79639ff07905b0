//! Which real paths are readable, and which writable.

use super::Paths;
use crate::base::path::{self, below};
use crate::commands::shell::FRESH_TEMP_NAME;
use crate::io::folders;
use crate::protected::fold;
use crate::sandbox::home;
use crate::wit::queries::FileKind;

/// Where systems keep their users' home folders, folded.
const HOME_PARENTS: [&str; 8] = [
    "/home",
    "/users",
    "/var/home",
    "/usr/home",
    "/export/home",
    "/system/volumes/data/users",
    "/mnt/c/users",
    "c:/users",
];
const ROOT_HOMES: [&str; 2] = ["/root", "/private/var/root"];

/// Below HOME: the sources of installed packages, which hold nothing of the user's.
const PACKAGE_SOURCES: [&str; 14] = [
    ".cargo/registry",
    ".cargo/git/checkouts",
    ".rustup/toolchains",
    "go/pkg/mod",
    ".m2/repository",
    ".gradle/caches/modules-2",
    ".nuget/packages",
    ".gem/ruby",
    ".rbenv/versions",
    ".pyenv/versions",
    ".nvm/versions",
    ".bun/install/cache",
    ".local/share/uv/python",
    ".local/share/pnpm/store",
];

/// The devices that give nothing away.
const OPEN_DEVICES: [&str; 5] = ["/dev", "/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"];
/// What may be read of a process. The rest are its memory, or links that differ for each reader.
const OPEN_PROCESS_FILES: [&str; 8] =
    ["cgroup", "comm", "limits", "mountinfo", "mounts", "net", "stat", "status"];

impl Paths<'_> {
    /// A project that is `/` holds nothing, and one at or above a home folder nothing of that.
    pub fn is_in_project(&self, path: &str) -> bool {
        let project = self.shell_context.project;
        let is_in_a_home_below = || {
            let (path, project) = (fold(path), fold(project));
            self.homes_of(&path).any(|home| below(&project, home).is_some())
        };
        below(project, path).is_some() && path::parent(project).is_some() && !is_in_a_home_below()
    }

    pub(super) fn is_temp(&self, path: &str) -> bool {
        let folded = fold(path);
        let project = Some(self.shell_context.project).filter(|root| path::parent(root).is_some());
        self.homes_of(&folded).next().is_none()
            && project.is_none_or(|project| below(&fold(project), &folded).is_none())
            && self.temp_folders().iter().any(|temp| below(temp, path).is_some())
    }

    /// The project, and what the rules add to it.
    pub(super) fn is_own(&self, path: &str) -> bool {
        self.is_in_project(path) || self.is_below_any(&self.rules.write, path)
    }

    pub(super) fn is_writable(&self, path: &str) -> bool {
        self.is_in_project(path) || self.is_temp(path) || self.is_below_any(&self.rules.write, path)
    }

    pub(super) fn is_readable(&self, path: &str) -> bool {
        self.is_in_project(path)
            || self.homes_of(&fold(path)).next().is_none()
            || self.is_package_source(path)
            || self.is_below_any(&self.rules.read, path)
            || self.is_below_any(&self.rules.write, path)
    }

    /// Whether a command in the sandbox finds this path as it is on the machine.
    pub fn is_shown(&self, path: &str) -> bool {
        let is_a_service = ["/run", "/var/run"].iter().any(|folder| below(folder, path).is_some());
        let by_default = match self.shell_context.real_home().and_then(|home| below(home, path)) {
            Some(in_home) => home::is_shown(in_home) || self.is_package_source(path),
            None => home::is_of_the_system(path) && !is_a_service && self.is_readable(path),
        };
        self.is_in_project(path)
            || by_default
            || self.is_writable(path)
            || self.is_below_any(&self.rules.read, path)
    }

    pub(super) fn is_package_source(&self, path: &str) -> bool {
        let in_home = self.shell_context.real_home().and_then(|home| below(home, path));
        in_home
            .is_some_and(|path| PACKAGE_SOURCES.iter().any(|source| below(source, path).is_some()))
    }

    /// The path that stands for what `mktemp` makes, if the temp folder exists and that path does not.
    pub fn fresh_temp(&self) -> Option<String> {
        let named = self.queries.variable("TMPDIR").ok()?.filter(|folder| !folder.is_empty());
        let folder = Some(named.unwrap_or("/tmp"))
            .filter(|folder| path::is_absolute(self.shell_context.platform, folder))?;
        let path = path::join(folder, FRESH_TEMP_NAME);
        let (folder, fresh) = (self.queries.resolve(folder), self.queries.resolve(&path));
        let (folder, fresh) = (folder.ok()?, fresh.ok()?);
        (folder.kind == FileKind::Directory
            && fresh.kind == FileKind::Missing
            && fresh.links == folder.links)
            .then_some(path)
    }

    /// Whether a home folder lies at or below this path.
    pub(super) fn holds_a_home(&self, path: &str) -> bool {
        let path = fold(path);
        let known = HOME_PARENTS.iter().chain(&ROOT_HOMES).copied();
        known.chain(self.folded_home.as_deref()).any(|home| below(&path, home).is_some())
            || self.homes_of(&path).any(|home| home == path)
    }

    /// The home folders that a folded path lies in.
    fn homes_of<'p>(&self, path: &'p str) -> impl Iterator<Item = &'p str> + use<'p> {
        let up_to = |rest: &str| {
            path.get(..path.len() - rest.len()).map(|start| start.trim_end_matches('/'))
        };
        let own = self.folded_home.as_deref().filter(|home| below(home, path).is_some());
        let anyones = HOME_PARENTS.iter().find_map(|parent| below(parent, path));
        let anyones =
            anyones.and_then(|rest| up_to(rest.split_once('/').map_or("", |split| split.1)));
        let roots = ROOT_HOMES.iter().find_map(|home| below(home, path)).and_then(up_to);
        [own.and_then(|home| path.get(..home.len())), anyones, roots].into_iter().flatten()
    }

    pub(super) fn temp_folders(&self) -> Vec<&str> {
        let platform = self.shell_context.platform;
        let named = folders::folder_variable(self.queries, platform, "TMPDIR").ok().flatten();
        let usual = Some("/tmp").filter(|usual| path::is_absolute(platform, usual));
        let real = |path: &str| Some(self.queries.resolve(path).ok()?.path.as_str());
        let folders = [named.as_deref(), usual].into_iter().flatten().filter_map(real);
        folders.filter(|folder| path::parent(folder).is_some()).collect()
    }

    /// Whether this is the top of a writable place, which must itself stay where it is.
    pub(super) fn is_a_top(&self, path: &str) -> bool {
        below(&fold(path), &fold(self.shell_context.project)).is_some()
            || !self.is_in_project(path)
                && self.temp_folders().iter().any(|temp| below(path, temp).is_some())
    }

    fn is_below_any(&self, entries: &[String], path: &str) -> bool {
        let real =
            |entry: &String| Some(&self.queries.resolve(&self.entry_path(entry)?).ok()?.path);
        let holds =
            |entry: &&String| real(entry).is_some_and(|allowed| below(allowed, path).is_some());
        // Counted, so that one round asks about them all.
        entries.iter().take_while(|entry| self.work.spend(128 + entry.len())).filter(holds).count()
            > 0
    }

    /// Where a path of the rules file starts out. Nothing for `~` without a HOME.
    pub(super) fn entry_path(&self, entry: &str) -> Option<String> {
        Some(match entry.strip_prefix('~') {
            Some(rest) => path::join(self.shell_context.real_home()?, rest.trim_start_matches('/')),
            None => path::absolute(self.shell_context.platform, self.shell_context.project, entry),
        })
    }

    /// The entry of `paths` that covers a real path. One with a `*`, as an unmatched glob has, needs its folder.
    pub(super) fn entry_for(&self, path: &str) -> String {
        let mut folders = std::iter::successors(Some(path), |path| path::parent(path));
        self.as_entry(folders.find(|folder| !folder.contains('*')).unwrap_or(path))
    }

    /// A real path as a rules file would give it.
    pub(super) fn as_entry(&self, path: &str) -> String {
        match self.shell_context.real_home().and_then(|home| below(home, path)) {
            Some("") => "~".into(),
            Some(rest) => ["~/", rest].concat(),
            None => path.into(),
        }
    }
}

/// Whether the path is a device, or means something else to the command than to the observer.
pub fn is_alias(path: &str, links: &[String]) -> bool {
    let folded = fold(path);
    let is_closed = |process_file: &str| {
        let (process, rest) = process_file.split_once('/').unwrap_or((process_file, ""));
        let file = rest.split('/').next().unwrap_or_default();
        let is_process = process.ends_with("self")
            || process.starts_with(|letter: char| letter.is_ascii_digit());
        is_process && !OPEN_PROCESS_FILES.contains(&file)
    };
    let is_passed = |link: &String| match below("/proc", link) {
        Some(rest) => rest.contains('/') || below("/proc", path).is_none(),
        None => below("/dev", link).is_some(),
    };
    below("/dev", &folded).is_some() && !OPEN_DEVICES.contains(&path)
        || below("/proc", &folded).is_some_and(is_closed)
        || ["/.vol", "/.nofollow", "/.resolve"].iter().any(|alias| below(alias, &folded).is_some())
        || links.iter().any(is_passed)
}
