//! Judging one use of one path.

use super::find::Found;
use super::{Change, How, Place, Visit, zones};
use crate::base::path::{self, join};
use crate::commands::quote::quoted;
use crate::commands::shell::FRESH_TEMP_NAME;
use crate::commands::verdict::{Fix, JudgedPath, Use};
use crate::commands::word::{Source, Unknown, Word};
use crate::commands::{glob, windows};
use crate::protected;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::Need;
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const STREAMS: [&str; 6] =
    ["/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd/0", "/dev/fd/1", "/dev/fd/2"];

/// What an invocation does to a path.
#[derive(Clone, Copy)]
pub struct Touch {
    pub access: Use,
    pub recursive: bool,
    /// Afterwards the path may lead somewhere else.
    pub replaces: bool,
    /// An `allow` pattern writes this very word out, and so covers it wherever it lies.
    pub spelled_out: bool,
}

impl From<Use> for Touch {
    fn from(access: Use) -> Self {
        Self { access, recursive: false, replaces: false, spelled_out: false }
    }
}

/// A path that was judged.
pub type Target<'a> = Found<'a>;

/// Whether the word names a standard stream, which is the command's own and not the observer's.
pub fn is_stream(word: &Word<'_>) -> bool {
    word.text().is_some_and(|text| STREAMS.contains(&text))
}

/// Whether the word names more than a stream, a pipe or `/dev/null`.
pub fn is_file(word: &Word<'_>) -> bool {
    !is_stream(word) && *word != Word::Pipe && word.text() != Some("/dev/null")
}

impl<'a> Visit<'a, '_, '_> {
    /// Every path that a word may name. `/dev/null`, a stream and a pipe name none.
    pub fn targets(
        &mut self,
        directory: Option<&str>,
        word: &Word<'_>,
        touch: Touch,
    ) -> Vec<Target<'a>> {
        if is_write(touch.access) {
            self.require_safe_without_mktemp(directory, word);
        }
        let stays = !touch.replaces && !matches!(touch.access, Use::Remove | Use::Run);
        let (glob, unmatched) = match word {
            _ if stays && !is_file(word) => return Vec::new(),
            Word::Known(path) => return Vec::from_iter(self.find(directory, path)),
            Word::Glob(glob) => (glob.pattern.clone(), glob::unmatched(&glob.pattern)),
            Word::Unknown(Unknown { prefix, source: Source::Number, .. }) => {
                // Which file that is cannot be told, so nothing may be built on it.
                if stays && !prefix.is_empty() {
                    (glob::escaped(prefix) + "[0-9]", [prefix, "0"].concat())
                } else {
                    return self.unknown_path();
                }
            }
            Word::Unknown(_) | Word::Pipe => return self.unknown_path(),
        };
        let mut found = self.matches(directory, &glob);
        // An earlier part may also have removed every match.
        let literal = match self.paths.shell_context.platform {
            Platform::Windows => self.find(directory, &windows::as_stored(&unmatched)),
            _ => self.find(directory, &unmatched),
        };
        match literal {
            Some((_, place)) if place.kind == FileKind::Missing && !is_write(touch.access) => {
                self.require_readable(&place, Use::List, false);
            }
            Some((_, place))
                if touch.access == Use::Remove
                    && !found.is_empty()
                    && place.kind == FileKind::Missing => {}
            literal => found.extend(literal),
        }
        found
    }

    /// If `mktemp` fails, its output is empty, and `"$dir"/*` becomes `/*`. That must name nothing.
    fn require_safe_without_mktemp(&mut self, directory: Option<&str>, word: &Word<'_>) {
        let text = if let Word::Glob(glob) = word { &glob.pattern } else { word.prefix() };
        let Some((_, rest)) = text.split_once(FRESH_TEMP_NAME).filter(|(_, rest)| !rest.is_empty())
        else {
            return;
        };
        let names_nothing = match word {
            Word::Glob(_) => self.matches(directory, rest).is_empty(),
            _ => self.peek(directory, rest).is_some_and(|place| place.kind == FileKind::Missing),
        };
        if !names_nothing {
            self.findings.defer(|| format!("if `mktemp` fails, it would change {}", quoted(rest)));
        }
    }

    /// Judges a word of an opaque string, which could be used as a path in any way.
    pub fn mention(&mut self, directory: &str, word: &str) {
        let Some(place) = self.peek(Some(directory), word) else { return };
        if word.contains('/') && place.kind != FileKind::Missing {
            self.note_if_lacking(&place, Use::Read);
        }
        // Agents work in the worktrees there, and a worktree's top is protected only from removal.
        let is_a_worktree =
            path::parent(&place.path).is_some_and(|folder| folder.ends_with("/worktrees"));
        if self.paths.is_secret(&place, Use::Read) && !self.is_only_a_name(&place, Use::Named) {
            self.findings
                .ask(|| format!("its text names the secret {}", self.paths.shown(&place.path)));
        } else if !is_a_worktree && word.contains(['.', '/']) && self.paths.is_protected(&place) {
            self.findings.ask(|| {
                format!("its text names the protected path {}", self.paths.shown(&place.path))
            });
        }
    }

    /// Whether nothing is there to give away, and the word may be no path or names a new scratch file.
    fn is_only_a_name(&self, place: &Place<'_>, access: Use) -> bool {
        place.kind == FileKind::Missing
            && protected::looks_like_a_property(&place.path)
            && (access == Use::Named || access == Use::Write && self.is_temp(place))
            && !self.prior_writes.may_have_touched(&place.path)
    }

    /// For a use of guarded paths that can do them no harm by itself: it is not allowed, but costs no prompt.
    pub fn without_a_prompt(&mut self, judge: impl FnOnce(&mut Self)) {
        let was_stopped = self.findings.decision >= Decision::Ask;
        judge(self);
        if !was_stopped && self.findings.decision >= Decision::Ask {
            (self.findings.decision, self.findings.is_spared_a_prompt) = (Decision::Defer, true);
        }
    }

    /// Whether removing `folder` with all below it takes the project, or a home folder.
    pub fn is_irreplaceable(&mut self, directory: Option<&str>, folder: &str) -> bool {
        let Some(place) = self.peek(directory, folder) else { return false };
        let name = folder.rsplit('/').next().unwrap_or_default();
        let is_a_link = !name.is_empty()
            && place.links.iter().any(|link| link.rsplit('/').next() == Some(name));
        !is_a_link
            && (path::contains(&place.path, self.paths.shell_context.project)
                || self.paths.holds_a_home(&place.path))
    }

    fn unknown_path(&mut self) -> Vec<Target<'a>> {
        self.findings.defer(|| "a word of unknown value is used as a path");
        Vec::new()
    }

    pub fn touch_word(&mut self, directory: Option<&str>, word: &Word<'_>, touch: Touch) {
        for target in self.targets(directory, word, touch) {
            self.touch(&target, touch);
        }
    }

    pub fn touch(&mut self, target: &Target<'a>, touch: Touch) {
        let (spelled, place) = target;
        let Touch { access, recursive, .. } = touch;
        if !self.paths.work.spend(256 + 4 * place.path.len() * (1 + place.links.len())) {
            return;
        }
        let exists = place.kind != FileKind::Missing;
        if access != Use::Named || exists {
            self.findings.paths.push(JudgedPath {
                path: place.path.to_string(),
                access,
                recursive,
            });
        }
        if access != Use::List
            && self.paths.is_secret(place, access)
            && !self.is_only_a_name(place, access)
        {
            self.findings.ask(|| format!("{} is a secret", self.paths.shown(&place.path)));
        }
        // A build writes in the folder that it runs in.
        let builds_there = access == Use::Run && place.kind == FileKind::Directory;
        self.note_if_lacking(place, if builds_there { Use::Write } else { access });
        let is_covered = touch.spelled_out && place.links.is_empty();
        match access {
            Use::Write | Use::Remove => self.write(target, touch, is_covered),
            Use::Run if !self.paths.is_own(&place.path) && !is_covered => {
                let reason = || {
                    format!(
                        "it runs code from {}, outside the project",
                        self.paths.shown(&place.path)
                    )
                };
                self.findings.lacks(|| Fix::Write(self.paths.entry_for(&place.path)), reason);
            }
            _ if is_covered && !recursive => self.require_no_alias(place),
            _ => self.require_readable(place, access, recursive),
        }
        if touch.replaces && !is_write(access) {
            self.note_change(How::Replaced, spelled, place);
        }
    }

    /// Notes a use of a path that would fail in the sandbox, or have no lasting effect.
    pub fn note_if_lacking(&mut self, place: &Place<'_>, access: Use) {
        let (paths, path) = (self.paths, &*place.path);
        if paths.site.is_none() || path::contains("/dev", path) || path::contains("/proc", path) {
            return;
        }
        // Such as the `/api/users` that a script is given.
        let is_no_path = || place.kind == FileKind::Missing && paths.is_readable(path);
        if is_write(access) && !paths.is_writable(path) {
            self.findings
                .needs_outside(|| format!("the sandbox cannot write {}", paths.shown(path)));
        } else if !paths.is_shown(path) && !is_no_path() {
            self.findings.needs_outside(|| format!("the sandbox lacks {}", paths.shown(path)));
        }
    }

    /// Notes a path that may be written with no prompt of ours, which the sandbox must not allow.
    pub fn note_if_protected(&mut self, place: &Place<'_>) {
        let paths = self.paths;
        if paths.site.is_some() && paths.has_a_protected_name(place) {
            self.findings.needs_outside(|| format!("{} is protected", paths.shown(&place.path)));
        }
    }

    pub(super) fn require_unprotected(&mut self, place: &Place<'_>) {
        if self.paths.is_protected(place) {
            self.findings.ask(|| format!("{} is protected", self.paths.shown(&place.path)));
        }
    }

    pub fn is_in_project(&self, path: &str) -> bool {
        self.paths.is_in_project(path)
    }

    pub fn is_writable(&self, path: &str) -> bool {
        self.paths.is_writable(path)
    }

    pub fn is_temp(&self, place: &Place<'_>) -> bool {
        self.paths.is_temp(&place.path)
    }

    pub(super) fn require_readable(&mut self, place: &Place<'_>, access: Use, recursive: bool) {
        let (paths, path) = (self.paths, &*place.path);
        self.require_no_alias(place);
        self.note_if_lacking(place, Use::Read);
        if !paths.is_readable(path) {
            let reason =
                || format!("{} is in a home folder, outside the project", paths.shown(path));
            self.findings.lacks(|| Fix::Read(paths.entry_for(path)), reason);
        }
        if !recursive || place.kind != FileKind::Directory {
            return;
        }
        if paths.holds_a_home(path) {
            self.findings.defer(|| format!("{} holds a home folder", paths.shown(path)));
        } else if access != Use::List && paths.holds_a_secret(path) {
            self.findings.defer(|| format!("{} may hold secrets", paths.shown(path)));
        }
    }

    fn require_no_alias(&mut self, place: &Place<'_>) {
        if zones::is_alias(&place.path, &place.links) {
            self.findings.defer(|| "it names a device, or a path that differs for each process");
        }
    }

    fn write(&mut self, (spelled, place): &Target<'a>, touch: Touch, is_covered: bool) {
        let paths = self.paths;
        let goes = touch.replaces || touch.access == Use::Remove;
        if place.path == "/dev/null" && !goes && place.links.is_empty() {
            return;
        }
        self.require_unprotected(place);
        self.require_no_alias(place);
        if place.kind == FileKind::Special {
            self.findings
                .defer(|| format!("{} is a device, FIFO or socket", paths.shown(&place.path)));
        }
        let how = match touch.access {
            Use::Remove => How::Removed,
            _ if touch.replaces => How::Replaced,
            _ => How::Written,
        };
        // `sed -i` and `rm` act on a link itself, and a redirection on where it leads.
        let link = self.note_change(how, spelled, place);
        let is_spared = touch.access == Use::Remove && link.is_some() && !spelled.ends_with('/');
        match place.kind {
            _ if is_spared => {}
            FileKind::Missing | FileKind::Special => {}
            // A formatter, say, rewrites some of a folder's files, and which is not known.
            FileKind::Directory if !goes => self.note_stake(&place.path, Need::BestEffort),
            _ => self.note_stake(&place.path, Need::All),
        }
        link.iter().for_each(|link| self.note_stake(link, Need::All));
        for path in [Some(&*place.path), link.as_deref()].into_iter().flatten() {
            if !is_covered && !paths.is_writable(path) {
                let reason =
                    || format!("{} is not writable: it is outside the project", paths.shown(path));
                self.findings.lacks(|| Fix::Write(paths.entry_for(path)), reason);
            }
            let takes_all = goes && (touch.recursive || touch.access == Use::Remove);
            if (takes_all || touch.recursive) && paths.holds_a_home(path)
                || takes_all && paths.is_a_top(path)
            {
                self.findings.defer(|| {
                    format!(
                        "{} is or holds the project, a home or the temp folder",
                        paths.shown(path)
                    )
                });
            }
        }
    }

    /// Notes a change to a path. If its last name is a link, this also gives where that lies.
    fn note_change(&mut self, how: How, spelled: &str, place: &Place<'_>) -> Option<String> {
        let invocation = self.prior_writes.invocation;
        self.changes.push(Change::new(invocation, how, &place.path));
        let (folder, name) =
            spelled.trim_end_matches('/').rsplit_once('/').filter(|_| !place.links.is_empty())?;
        let link = join(&self.place(&[folder, "/"].concat())?.path, name);
        place.links.contains(&link).then(|| {
            // Writing through a link may also put a plain file in its place.
            self.changes.push(Change::new(
                invocation,
                if how == How::Written { How::Removed } else { how },
                &link,
            ));
            link
        })
    }
}

fn is_write(access: Use) -> bool {
    matches!(access, Use::Write | Use::Remove)
}

impl super::Paths<'_> {
    /// A real path, as short as a reason can give it.
    pub(super) fn shown(&self, path: &str) -> String {
        match path::below(self.shell_context.project, path)
            .filter(|rest| !rest.is_empty() && self.is_in_project(path))
        {
            Some(inside) => quoted(inside),
            None => quoted(&self.as_entry(path)),
        }
    }
}
