//! Secret and protected paths: by name, by the rules file, and by where a link with such a name leads.

use std::cell::OnceCell;

use super::search::Listings;
use super::{Paths, Place};
use crate::base::path::{self, below, join};
use crate::commands::glob::choices;
use crate::commands::verdict::Use;
use crate::io::folders;
use crate::protected::{self, fold};
use crate::protected::{
    PROTECTED_IN_HOME, PROTECTED_IN_PROJECT, SECRET_IN_HOME, SECRET_IN_PROJECT, SYSTEM_SECRETS,
};
use crate::wit::queries::FileKind;

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// Folded real paths, each kept once every fact for it is in.
#[derive(Default)]
pub struct Targets {
    secret: OnceCell<Vec<String>>,
    protected: OnceCell<Vec<String>>,
    pub(super) listings: Listings,
}

impl Targets {
    /// What holds under any rules.
    pub fn without_listings(&self) -> Self {
        Self { secret: self.secret.clone(), protected: self.protected.clone(), ..Self::default() }
    }
}

impl Place<'_> {
    /// A missing one counts, or its folder could be removed and made anew.
    fn may_be_holdshort(&self) -> bool {
        self.kind != FileKind::Directory
            && protected::folder_of_holdshort(&fold(&self.path)).is_some()
    }
}

impl Paths<'_> {
    /// Asks for the facts that such a use of any path may need.
    pub fn prefetch(&self, access: Use) {
        self.with_secret_targets(|_| true);
        if access == Use::Write {
            self.with_protected_targets(|_| true);
            self.temp_folders();
        }
    }

    pub(super) fn is_secret(&self, place: &Place<'_>, access: Use) -> bool {
        let is_folder = place.kind == FileKind::Directory;
        let lifting: &[&[String]] = match access {
            Use::Write | Use::Remove => &[&self.rules.write],
            _ => &[&self.rules.read, &self.rules.write],
        };
        let is_secret = |path: &str| {
            let path = fold(path);
            protected::is_secret(&path, is_folder)
                && !self.is_lifted(lifting, &path, |path| protected::is_secret(path, is_folder))
                || self.rules.secret.iter().filter(|glob| self.glob_names(glob, &path)).count() > 0
        };
        is_secret(&place.path)
            || place.links.iter().any(|link| is_secret(link))
            || self.with_secret_targets(|targets| is_below_any(targets, &place.path))
    }

    /// Whether `sandbox.show` names this path, or a folder above it.
    pub(super) fn is_shown_secret(&self, path: &str) -> bool {
        let entries = self.shown_secrets.iter().filter_map(|entry| self.entry_path(entry));
        let real = |path: &str| self.queries.resolve(path).ok().map(|found| found.path.as_str());
        let holds = |entry: &String| match (real(entry), real(path)) {
            (Some(entry), Some(path)) => path::contains(entry, path),
            _ => true,
        };
        entries.filter(holds).count() > 0
    }

    pub(super) fn is_protected(&self, place: &Place<'_>) -> bool {
        self.has_a_protected_name(place)
            || place.may_be_holdshort()
            || self.with_protected_targets(|targets| is_below_any(targets, &place.path))
    }

    pub fn has_a_protected_name(&self, place: &Place<'_>) -> bool {
        let is_protected = |path: &str| {
            // No shell reads a start-up file from the temp folder.
            let is_scratch = || protected::is_a_start_up_file(path) && self.is_temp(path);
            let path = fold(path);
            protected::is_protected(&path)
                && !is_scratch()
                && (protected::enforces_the_rules(&path)
                    || !self.is_lifted(&[&self.rules.write], &path, protected::is_protected))
        };
        is_protected(&place.path)
            || place.links.iter().any(|link| is_protected(link))
            || place.kind == FileKind::Executable && place.may_be_holdshort()
    }

    /// Whether an entry of `paths` names the very file or folder that makes a folded path guarded.
    ///
    /// So `.claude/skills` lifts what lies in it, but not a `.env` there, and `.` lifts nothing. Entries
    /// are taken as they are spelled: one that is a link must not lift the secret that it leads to.
    fn is_lifted(
        &self,
        lists: &[&[String]],
        path: &str,
        is_guarded: impl Fn(&str) -> bool,
    ) -> bool {
        let entries =
            lists.iter().copied().flatten().take_while(|entry| self.work.spend(128 + entry.len()));
        entries.filter_map(|entry| self.entry_path(entry)).any(|entry| {
            let entry = fold(&path::normal("/", &entry)).into_owned();
            below(&entry, path).is_some_and(|rest| {
                is_guarded(&entry) && (rest.is_empty() || !is_guarded(&join("/", rest)))
            })
        })
    }

    /// Whether a secret is known to lie below this folder. The project's own do not count.
    pub(super) fn holds_a_secret(&self, folder: &str) -> bool {
        if self.is_in_project(folder) {
            return false;
        }
        let folder = fold(folder);
        let holds = |path: &str| below(&folder, path).is_some();
        let holds_glob = |glob: &String| {
            self.split_glob(glob).is_some_and(|(start, _)| {
                start.iter().any(|start| holds(start) || below(start, &folder).is_some())
            })
        };
        let in_home = self.folded_home.as_deref().and_then(|home| below(home, &folder));
        SYSTEM_SECRETS.into_iter().chain(["/proc", "/dev"]).any(holds)
            || below("/proc", &folder).is_some()
            || in_home.is_some_and(protected::holds_a_store)
            || self.rules.secret.iter().any(holds_glob)
            || self.with_secret_targets(|targets| targets.iter().any(|target| holds(target)))
    }

    /// Whether an entry of `paths` neither is nor holds a home folder, a secret or a protected path.
    pub fn is_modest(&self, entry: &str) -> bool {
        let Some(path) = self.entry_path(entry) else { return false };
        let Ok(found) = self.queries.resolve(&path) else { return false };
        let (path, links) = (found.path.as_str().into(), found.links.as_slice().into());
        let place = Place { path, kind: found.kind, links, climbs: false };
        !(path::parent(&place.path).is_none()
            || self.holds_a_home(&place.path)
            || self.is_secret(&place, Use::Write)
            || self.holds_a_secret(&place.path)
            || self.is_protected(&place)
            || self.holds_a_protected_path(&place.path))
    }

    /// Whether a protected path is known to lie below this folder.
    pub(super) fn holds_a_protected_path(&self, folder: &str) -> bool {
        let folder = fold(folder);
        self.with_protected_targets(|targets| {
            targets.iter().any(|target| below(&folder, target).is_some())
        })
    }

    /// Whether a glob of `paths.secret` matches a folded path, or a folder above it.
    fn glob_names(&self, glob: &str, path: &str) -> bool {
        let cost = (64 + glob.len() * path.len() / 8).saturating_mul(choices(glob));
        if !self.work.spend(cost) {
            return false;
        }
        let matches = |glob: &str, path: &str| {
            fast_glob::glob_match(glob, path) || fast_glob::glob_match([glob, "/**"].concat(), path)
        };
        let Some((starts, rest)) = self.split_glob(glob) else {
            let glob = fold(glob.trim_end_matches('/'));
            return path.split('/').any(|name| fast_glob::glob_match(&*glob, name));
        };
        let mut inside = starts.iter().filter_map(|start| below(start, path));
        inside.any(|inside| rest.is_empty() || matches(&fold(rest), inside))
    }

    /// Where a glob starts, as spelled and really, and its rest from the first wildcard's name on.
    /// Nothing for a bare name, which counts at any depth.
    fn split_glob<'g>(&self, glob: &'g str) -> Option<(Vec<String>, &'g str)> {
        let glob = glob.trim_end_matches('/');
        if !glob.contains('/') && !matches!(glob, "" | "~" | "." | "..") {
            return None;
        }
        let plain = glob.find(WILDCARDS).map_or(glob.len(), |at| {
            glob.get(..at).and_then(|plain| plain.rfind('/')).map_or(0, |slash| slash + 1)
        });
        let (start, rest) = glob.split_at_checked(plain)?;
        let Some(start) = self.entry_path(start) else { return Some((Vec::new(), rest)) };
        let real = self.queries.resolve(&start).ok().map(|found| found.path.clone());
        let starts = real.into_iter().chain([path::normal("/", &start)]);
        Some((starts.map(|start| fold(&start).into_owned()).collect(), rest))
    }

    fn with_secret_targets(&self, test: impl FnOnce(&[String]) -> bool) -> bool {
        self.with_targets(&self.targets.secret, test, || {
            let mut targets =
                self.linked(&SECRET_IN_HOME, &SECRET_IN_PROJECT, |kind| kind != FileKind::Missing);
            // It holds the commands and the checks' output of every project.
            let state =
                folders::state_folder(self.queries, self.shell_context.platform).ok().flatten();
            let state = state.and_then(|folder| self.queries.resolve(&folder).ok());
            targets.extend(
                state
                    .filter(|folder| folder.kind != FileKind::Missing)
                    .map(|folder| fold(&folder.path).into_owned()),
            );
            targets
        })
    }

    fn with_protected_targets(&self, test: impl FnOnce(&[String]) -> bool) -> bool {
        self.with_targets(&self.targets.protected, test, || {
            let (queries, platform) = (self.queries, self.shell_context.platform);
            let own = [
                folders::user_rules(queries, platform),
                folders::config_folder(queries, platform),
                folders::state_folder(queries, platform),
            ];
            let own = own.into_iter().flatten().flatten().chain(self.rules_files.iter().cloned());
            let real =
                |path: String| queries.resolve(&path).map_or(path, |found| found.path.clone());
            let mut targets = self.linked(&PROTECTED_IN_HOME, &PROTECTED_IN_PROJECT, |_| true);
            targets.extend(own.map(|path| fold(&real(path)).into_owned()));
            targets
        })
    }

    /// Where those of these paths lead that pass through a link.
    fn linked(
        &self,
        in_home: &[&str],
        in_project: &[&str],
        counts: fn(FileKind) -> bool,
    ) -> Vec<String> {
        let in_home =
            in_home.iter().filter_map(|name| Some(join(self.shell_context.real_home()?, name)));
        let paths =
            in_home.chain(in_project.iter().map(|name| join(self.shell_context.project, name)));
        let found = paths.filter_map(|path| self.queries.resolve(&path).ok());
        let found = found.filter(|found| {
            !found.links.is_empty() && counts(found.kind) && found.path != "/dev/null"
        });
        found.map(|found| fold(&found.path).into_owned()).collect()
    }

    fn with_targets(
        &self,
        kept: &OnceCell<Vec<String>>,
        test: impl FnOnce(&[String]) -> bool,
        find: impl FnOnce() -> Vec<String>,
    ) -> bool {
        if let Some(targets) = kept.get() {
            return test(targets);
        }
        self.queries.settled(find).is_some_and(|targets| test(kept.get_or_init(|| targets)))
    }
}

fn is_below_any(targets: &[String], path: &str) -> bool {
    !targets.is_empty() && {
        let path = fold(path);
        targets.iter().any(|target| below(target, &path).is_some())
    }
}
