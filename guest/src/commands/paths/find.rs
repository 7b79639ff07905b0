//! From a word to the places that it may name.

use std::borrow::Cow;

use super::{Place, Visit};
use crate::base::path::{self, join};
use crate::commands::glob::{self, NamePattern};
use crate::commands::quote::quoted;
use crate::commands::verdict::Use;
use crate::commands::windows;
use crate::io::folders;
use crate::io::queries::{Fact, NoFact};
use crate::wit::queries::FileKind;
use crate::wit::types::{Platform, ReadFailure};

const MAX_PATH_BYTES: usize = 4_096;
/// In one folder that a glob or a copy looks into.
const MAX_NAMES: u32 = 10_000;
/// How many folders deep `**` and a copy are followed.
pub const MAX_LEVELS: usize = 32;

/// A path as the command would spell it, and where it leads.
pub type Found<'a> = (String, Place<'a>);

impl<'a> Visit<'a, '_, '_> {
    /// The absolute spelling of `path`, if it can be told.
    pub fn spelled(&mut self, directory: Option<&str>, path: &str) -> Option<String> {
        let platform = self.paths.shell_context.platform;
        let is_windows = platform == Platform::Windows;
        let mut whole = match directory {
            _ if path.starts_with('/') || is_windows && windows::with_drive(path).is_some() => {
                path.to_owned()
            }
            Some(directory) if matches!(path, "" | ".") => directory.to_owned(),
            Some(directory) => join(directory, path),
            None => {
                self.findings.defer(|| format!("{} counts from an unknown folder", quoted(path)));
                return None;
            }
        };
        if is_windows
            && let Some(native) = windows::with_drive(&whole)
            && !self.has_a_second_meaning(&whole)
        {
            whole = native;
        }
        let is_plain = path::is_absolute(platform, &whole)
            && whole.len() < MAX_PATH_BYTES
            && !whole.contains('\0')
            && (!is_windows || windows::is_plain(&whole));
        if !is_plain {
            self.findings.defer(|| format!("{} is not a plain path", quoted(path)));
        }
        is_plain.then_some(whole)
    }

    /// A program that gets Git Bash's `/d/app` unconverted looks in a folder `d` of the current drive.
    fn has_a_second_meaning(&mut self, path: &str) -> bool {
        let drive = self.paths.shell_context.directory.get(..2).unwrap_or_default();
        let folder = path.get(..2).filter(|start| start.starts_with('/'));
        let found = folder.and_then(|start| self.place(&[drive, start].concat()));
        found.is_some_and(|found| found.kind != FileKind::Missing)
    }

    /// Where an absolute path leads. If it may lead elsewhere by then, that is noted.
    pub fn place(&mut self, path: &str) -> Option<Place<'a>> {
        if !self.paths.work.spend(256 + 4 * path.len()) {
            return None;
        }
        let found = self.fact(self.paths.queries.resolve(path), path)?;
        let place = Place {
            path: Cow::Borrowed(&found.path),
            kind: found.kind,
            links: Cow::Borrowed(&found.links),
            climbs: path.contains("/.."),
        };
        if place.climbs
            && !place.links.is_empty()
            && self.paths.shell_context.platform == Platform::Windows
        {
            self.findings.defer(|| "Windows programs differ on where `..` leads after a link");
        }
        self.require_unmoved(&place, path);
        Some(place)
    }

    pub fn find(&mut self, directory: Option<&str>, path: &str) -> Option<Found<'a>> {
        let spelled = self.spelled(directory, path)?;
        let place = self.place(&spelled)?;
        Some((spelled, place))
    }

    /// Where a path leads now, for a question whose answer can only object. Nothing is noted.
    pub fn peek(&mut self, directory: Option<&str>, path: &str) -> Option<Place<'a>> {
        let findings = std::mem::take(&mut self.findings);
        let found = self.find(directory, path);
        self.findings = findings;
        found.map(|(_, place)| place)
    }

    /// Whether nothing is at a path, and nothing can be by then.
    pub fn is_absent(&mut self, directory: Option<&str>, path: &str) -> bool {
        self.find(directory, path).is_some_and(|(_, place)| {
            place.kind == FileKind::Missing
                && place.links.iter().all(|link| !link.ends_with(path))
                && !self.prior_writes.may_have_touched(&place.path)
        })
    }

    /// The top of the working tree that holds a real path.
    pub fn working_tree_top<'f>(&mut self, folder: &'f str) -> Option<&'f str> {
        let cost = (64 + folder.len()) * folder.matches('/').count();
        let top = self
            .paths
            .work
            .spend(cost)
            .then(|| folders::working_tree_top(self.paths.queries, folder))?;
        self.fact(top, folder)?
    }

    pub(super) fn fact<T>(&mut self, fact: Fact<T>, path: &str) -> Option<T> {
        match fact {
            Ok(_) => {}
            Err(NoFact::Pending) => self.findings.ask(|| "a path has not been observed"),
            Err(NoFact::Failed(failure)) => {
                self.findings
                    .defer(|| format!("{} cannot be looked at: {}", quoted(path), failure.cause()));
            }
        }
        fact.ok()
    }

    /// Every path that a glob could name, with the folders that it looks into judged as listed.
    pub fn matches(&mut self, directory: Option<&str>, glob: &str) -> Vec<Found<'a>> {
        // The plain folders that it starts with are found at once, which saves a round for each.
        let plain = glob.split(['*', '?', '[', '\\']).next().unwrap_or_default();
        let (start, rest) = glob.split_at(plain.rfind('/').map_or(0, |at| at + 1));
        let is_root = path::below_root(start) == Some("");
        let start = start.strip_suffix('/').filter(|_| !is_root).unwrap_or(start);
        let mut found = Vec::from_iter(self.find(directory, start));
        let mut names = rest.split('/').filter(|name| !name.is_empty()).peekable();
        while let Some(name) = names.next().filter(|_| !found.is_empty()) {
            let pattern = NamePattern::new(name);
            let mut next = Vec::new();
            for folder in found {
                if let Some(plain) = pattern.plain() {
                    next.extend(self.find(Some(&folder.0), plain));
                    continue;
                }
                next.extend(self.entries(&folder, |name| pattern.may_match(name), pattern.cost()));
                if name.starts_with("**") && (names.peek().is_some() || glob.ends_with('/')) {
                    next.extend(self.folders_from(folder, name));
                }
            }
            found = next;
        }
        // A name after the last wildcard matches only what is there.
        found.retain(|(_, place)| {
            place.kind != FileKind::Missing
                || !place.links.is_empty()
                || self.prior_writes.may_have_touched(&place.path)
        });
        found
    }

    /// Whether a glob could become a word that starts with `-`.
    pub fn may_be_option(&mut self, directory: Option<&str>, glob: &str) -> bool {
        let pattern = NamePattern::new(glob.split('/').next().unwrap_or_default());
        let is_option = |name: &str| name.starts_with('-') && pattern.may_match(name);
        let folder = self.find(directory, ".");
        glob::unmatched(glob).starts_with('-')
            || folder.is_none_or(|folder| !self.entries(&folder, is_option, pattern.cost()).is_empty())
            // In zsh, `**/` may stand for nothing.
            || glob.strip_prefix("**/").is_some_and(|rest| rest.starts_with("**/") || self.may_be_option(directory, rest))
    }

    /// zsh's `**/`: a folder, and every one below it that is neither hidden nor behind a link.
    fn folders_from(&mut self, top: Found<'a>, name: &str) -> Vec<Found<'a>> {
        let (mut all, mut level) = (Vec::new(), vec![top]);
        for _ in 0..MAX_LEVELS {
            let mut next = Vec::new();
            for folder in &level {
                let links = folder.1.links.len();
                let entries = self.entries(folder, |name| !name.starts_with('.'), 16).into_iter();
                next.extend(entries.filter(|(_, entry)| {
                    entry.links.len() == links
                        && matches!(entry.kind, FileKind::Directory | FileKind::Missing)
                }));
            }
            all.append(&mut level);
            level = next;
        }
        if !level.is_empty() || name.starts_with("***") {
            self.findings.defer(|| "a glob goes too deep to follow");
        }
        all
    }

    /// What a folder holds under the wanted names, with what earlier parts may have put there.
    pub(super) fn entries(
        &mut self,
        (spelled, folder): &Found<'a>,
        wanted: impl Fn(&str) -> bool,
        cost: usize,
    ) -> Vec<Found<'a>> {
        let mut unlisted = self.prior_writes.added_to(&folder.path);
        if self.prior_writes.may_have_refilled(&folder.path) {
            self.findings.defer(|| {
                format!("an earlier part may have changed what {} holds", quoted(spelled))
            });
        }
        let mut found = Vec::new();
        if folder.kind == FileKind::Directory && self.paths.work.spend(1_024) {
            self.require_readable(folder, Use::List, false);
            let listing = match self.paths.queries.list(&folder.path, MAX_NAMES) {
                Err(NoFact::Failed(ReadFailure::TooLarge)) => {
                    self.findings
                        .defer(|| format!("{} holds too many names to look at", quoted(spelled)));
                    None
                }
                listing => self.fact(listing, spelled),
            };
            let listing = listing
                .filter(|names| self.paths.work.spend(cost * names.len()))
                .unwrap_or_default();
            for entry in listing.iter().filter(|entry| wanted(&entry.name)) {
                if entry.kind == FileKind::Link {
                    unlisted.push(&entry.name);
                } else if self.paths.work.spend(128 + spelled.len() + folder.path.len()) {
                    let path = Cow::Owned(join(&folder.path, &entry.name));
                    let place =
                        Place { path, kind: entry.kind, links: folder.links.clone(), ..*folder };
                    self.require_unmoved(&place, &entry.name);
                    found.push((join(spelled, &entry.name), place));
                }
            }
            // Older shells match these too.
            unlisted.extend([".", ".."]);
        }
        let unlisted = unlisted.into_iter().filter(|name| wanted(name));
        found.extend(unlisted.filter_map(|name| self.find(Some(spelled), name)));
        // A host lists in any order, and the verdict must not depend on it.
        found.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        found.dedup_by(|a, b| a.0 == b.0);
        found
    }

    fn require_unmoved(&mut self, place: &Place<'_>, path: &str) {
        if self.prior_writes.may_have_moved(place) {
            self.findings.defer(|| format!("another part may replace {} first", quoted(path)));
        }
    }
}
