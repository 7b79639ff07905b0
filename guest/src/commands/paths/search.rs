//! Looking for the secret that a recursive search would read, or that `git add` would stage.
//!
//! The walk goes a level at a time, so that each level costs one round of queries, and it leaves out
//! what the program itself would. Installed packages and build output are left out too: they are
//! large, and a certificate in them is not the user's secret.

use std::borrow::Cow;
use std::cell::RefCell;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::access::Target;
use super::ignore::{self, Ignores};
use super::{Place, Visit};
use crate::base::path::{self, join};
use crate::commands::glob::choices;
use crate::commands::selection::{Entries, Filter, Selection};
use crate::commands::verdict::{Site, Use};
use crate::io::queries::{Fact, NoFact};
use crate::protected::fold;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::queries::FileKind;
use crate::wit::types::ReadFailure;

const MAX_FOLDERS: usize = 10_000;
const MAX_NAMES: usize = 100_000;
/// Past this much of a string's work the walk gives up, so that a large tree never costs a prompt.
const MAX_STEPS: usize = 40_000_000;
const PACKAGE_FOLDERS: [&str; 3] = ["node_modules", "site-packages", "__pycache__"];
/// A folder that holds one of these is a cache, or a Python environment.
const CACHE_MARKERS: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// What matters of each folder's listing, kept for all the strings of a batch.
#[derive(Default)]
pub struct Listings(RefCell<FxHashMap<String, Rc<Listing>>>);

#[derive(Default)]
struct Listing {
    size: usize,
    folders: Vec<String>,
    links: Vec<String>,
    secrets: Vec<String>,
    /// `.git`, and the ignore files.
    markers: Vec<String>,
}

struct Walk<'w> {
    selection: &'w Selection,
    /// The folders that a filter with a `/` may count from. The first is certain to.
    bases: [&'w str; 2],
    /// A tracked file is staged only if it has changed, which cannot be told without reading it.
    tracked_secret: Option<String>,
    /// The sandbox hides every secret but those that the rules show.
    is_confined: bool,
}

impl<'a> Visit<'a, '_, '_> {
    /// Judges the files below `start` that `selection` takes. `directory` is where the program runs.
    pub fn search(&mut self, directory: &str, start: &Target<'a>, selection: &Selection) {
        // A folder's names are not asked for if it is secret, or may be, since a capture would keep them.
        let is_secret = self.paths.queries.settled(|| self.paths.is_secret(&start.1, Use::Read));
        let is_secret =
            is_secret.is_none_or(|known| known && self.findings.decision >= Decision::Ask);
        let (start, is_folder) = (&*start.1.path, start.1.kind == FileKind::Directory);
        // Git also reads its own copies of the files, and would stage what stands in for a hidden one.
        let is_confined = self.paths.site == Some(Site::Sandbox)
            && selection.git.is_none()
            && self.paths.is_in_project(start);
        if !is_folder
            || is_secret
            || is_confined && self.paths.shown_secrets.is_empty()
            || self.paths.is_package_source(start)
            || start.split('/').any(is_package_folder)
        {
            return;
        }
        let mut walk =
            Walk { selection, bases: [directory, start], tracked_secret: None, is_confined };
        let mut level = vec![(start.to_owned(), self.ignores_above(start, selection.ignore_files))];
        let (mut folders, mut names) = (0, 0);
        while !level.is_empty() {
            folders += level.len();
            let mut next = Vec::new();
            for (folder, ignores) in level {
                if folders > MAX_FOLDERS || names > MAX_NAMES || self.paths.work.spent() > MAX_STEPS
                {
                    let shown = self.paths.shown(start);
                    return self
                        .findings
                        .defer(|| format!("{shown} is too large to look for secrets in"));
                }
                let Some(listing) = self.listing(&folder) else { continue };
                names += listing.size;
                let queries = self.paths.queries;
                let looked =
                    queries.settled(|| self.look_in(&folder, &listing, ignores, &mut walk));
                match looked {
                    Some(Ok(inner)) => next.extend(inner),
                    Some(Err(secret)) => return self.ask_about(&secret, selection),
                    None => {}
                }
            }
            level = next;
        }
        if let Some(secret) = walk.tracked_secret {
            let shown = self.paths.shown(&secret);
            self.findings.defer(|| format!("it would stage any change to the secret {shown}"));
        }
    }

    fn ask_about(&mut self, secret: &str, selection: &Selection) {
        let shown = self.paths.shown(secret);
        self.findings.ask(|| match selection.git {
            Some(git) if git.stages => {
                format!("it would stage the secret {shown}; name the files, or have git ignore it")
            }
            _ => {
                format!("it would read the secret {shown}; search a narrower folder, or exclude it")
            }
        });
    }

    /// The folders to go on with, or a secret that is taken.
    fn look_in(
        &mut self,
        folder: &str,
        listing: &Listing,
        mut ignores: Ignores,
        walk: &mut Walk<'_>,
    ) -> Result<Vec<(String, Ignores)>, String> {
        let selection = walk.selection;
        let holds = |name: &str| listing.markers.iter().any(|marker| marker == name);
        if selection.git.is_some_and(|git| git.stages) && holds(".git") {
            // Once it is staged, git looks into that repository, and obeys its configuration.
            self.findings.runs_project_code |= folder != self.paths.shell_context.project;
            if ignores.top.is_some() {
                return Ok(Vec::new());
            }
        }
        self.enter(&mut ignores, folder, selection.ignore_files, holds);
        let mut inner = Vec::new();
        let mut secrets: Vec<String> =
            listing.secrets.iter().map(|name| join(folder, name)).collect();
        for link in listing.links.iter().filter(|_| selection.follows_links) {
            let Some(place) = self.place(&join(folder, link)) else { continue };
            if self.paths.is_secret(&place, Use::Read) {
                secrets.push(join(folder, link));
            } else if place.kind == FileKind::Directory && !path::contains(&place.path, folder) {
                inner.push((place.path.into_owned(), ignores.clone()));
            }
        }
        secrets.retain(|secret| !walk.is_confined || self.paths.is_shown_secret(secret));
        for secret in secrets {
            let is_taken = self.selects(walk, &ignores, &secret, false);
            let Some(git) = selection.git else {
                if is_taken {
                    return Err(secret);
                }
                continue;
            };
            if git.stages && self.is_a_placeholder(&secret) {
                continue;
            }
            let top = ignores.top.clone().or_else(|| self.working_tree_top(folder).map(Rc::from));
            let is_tracked = self.selects(walk, &Ignores::default(), &secret, false)
                && top.is_some_and(|top| self.may_be_tracked(&top, &secret));
            match (is_tracked, git.stages) {
                (true, true) => walk.tracked_secret = Some(secret),
                (true, false) => return Err(secret),
                (false, _) if is_taken && git.untracked => return Err(secret),
                (false, _) => {}
            }
        }
        for name in &listing.folders {
            let path = join(folder, name);
            // Git takes a tracked file in an ignored folder too.
            let may_hold_tracked = |visit: &mut Self| {
                selection.git.is_some()
                    && visit.selects(walk, &Ignores::default(), &path, true)
                    && ignores
                        .top
                        .as_ref()
                        .is_some_and(|top| visit.may_be_tracked(top, &join(&path, "")))
            };
            if self.selects(walk, &ignores, &path, true) {
                inner.push((path, ignores.clone()));
            } else if may_hold_tracked(self) {
                inner.push((path.clone(), ignores.with_all_ignored(&path)));
            }
        }
        Ok(inner)
    }

    /// Whether the file is too short to hold a name and a credential, as an empty `.env` is. The host
    /// hands over nothing of a longer one.
    fn is_a_placeholder(&self, path: &str) -> bool {
        const MAX_BYTES: u32 = 7;
        self.paths.queries.read(path, MAX_BYTES).is_ok()
            && !self.prior_writes.may_have_touched(path)
    }

    fn selects(&self, walk: &Walk<'_>, ignores: &Ignores, path: &str, is_folder: bool) -> bool {
        let selection = walk.selection;
        let name = path.rsplit('/').next().unwrap_or(path);
        let other = if is_folder { Entries::Files } else { Entries::Folders };
        let mut filters =
            selection.filters.iter().rev().filter(|filter| filter.applies_to != other);
        match filters.find(|filter| self.matches_filter(walk, filter, path, name)) {
            Some(filter) if !filter.includes => return false,
            Some(_) if selection.filters_override => return true,
            None if selection.needs_a_filter && !is_folder => return false,
            _ => {}
        }
        let extension = name.rsplit('.').next().unwrap_or_default();
        let has_type = selection.extensions.is_empty() || selection.extensions.contains(&extension);
        let is_skipped = ignores.ignores(path, is_folder, self.paths.work);
        (is_folder || has_type)
            && !is_skipped.unwrap_or(selection.skips_hidden && name.starts_with('.'))
    }

    /// In doubt, a filter that includes matches, and one that excludes does not.
    fn matches_filter(&self, walk: &Walk<'_>, filter: &Filter, path: &str, name: &str) -> bool {
        let glob = filter.glob.as_str();
        let cost = (16 + glob.len()).saturating_mul(choices(glob));
        if glob.contains("[:")
            || glob.starts_with('!')
            || fast_glob::validate(glob).is_err()
            || !self.paths.work.spend(cost)
        {
            return filter.includes;
        }
        let matches = |glob: &str, text: &str| {
            fast_glob::glob_match(glob, text)
                || filter.includes && fast_glob::glob_match(&*fold(glob), &*fold(text))
        };
        let Some((_, last)) = glob.rsplit_once('/') else { return matches(glob, name) };
        let [certain, possible] = walk.bases.map(|base| path::below(base, path));
        let from = |below: Option<&str>| {
            below.is_some_and(|below| matches(glob.trim_start_matches('/'), below))
        };
        from(certain)
            || filter.includes && (from(possible) || certain.is_none() && matches(last, name))
    }

    fn listing(&mut self, folder: &str) -> Option<Rc<Listing>> {
        self.paths.work.spend(256);
        let kept = &self.paths.targets.listings.0;
        if let Some(listing) = kept.borrow().get(folder) {
            return Some(Rc::clone(listing));
        }
        match self.paths.queries.settled(|| self.list(folder))? {
            // Listing it took a share of this string's work, which may have cut it short.
            Ok(listing) if self.paths.work.is_spent() => Some(Rc::new(listing)),
            Ok(listing) => {
                Some(Rc::clone(kept.borrow_mut().entry(folder.into()).or_insert(listing.into())))
            }
            // The program can read nothing there either.
            Err(NoFact::Failed(ReadFailure::PermissionDenied | ReadFailure::NotFound)) => None,
            Err(missing) => self.fact(Err(missing), folder),
        }
    }

    fn list(&self, folder: &str) -> Fact<Listing> {
        let entries = self.paths.queries.list(folder, MAX_NAMES as u32)?;
        let mut listing = Listing { size: entries.len(), ..Listing::default() };
        if entries.iter().any(|entry| CACHE_MARKERS.contains(&&*entry.name))
            && !self.paths.is_a_top(folder)
        {
            return Ok(listing);
        }
        for entry in entries {
            let name = entry.name.as_str();
            if name == ".git" || ignore::NAMES.iter().any(|(known, _)| name == *known) {
                listing.markers.push(name.to_owned());
                continue;
            }
            let list = match entry.kind {
                FileKind::Directory if is_package_folder(name) => continue,
                FileKind::Directory => &mut listing.folders,
                FileKind::Link => &mut listing.links,
                kind => {
                    let path = Cow::Owned(join(folder, name));
                    let place = Place { path, kind, links: Cow::Borrowed(&[]), climbs: false };
                    if !self.paths.is_secret(&place, Use::Read) {
                        continue;
                    }
                    &mut listing.secrets
                }
            };
            list.push(name.to_owned());
        }
        // A host lists in any order, and the verdict must not depend on it.
        for list in [&mut listing.folders, &mut listing.links, &mut listing.secrets] {
            list.sort_unstable();
        }
        Ok(listing)
    }
}

fn is_package_folder(name: &str) -> bool {
    PACKAGE_FOLDERS.contains(&name)
}
