//! Whole folders: copying or moving one reads and writes everything below it.

use super::access::Target;
use super::find::MAX_LEVELS;
use super::{Touch, Visit};
use crate::base::path;
use crate::commands::quote::quoted;
use crate::commands::verdict::Use;
use crate::protected;
use crate::wit::queries::FileKind;

impl<'a> Visit<'a, '_, '_> {
    /// Judges everything below a folder that is copied, moved, compared or packed.
    pub fn touch_below(&mut self, top: &Target<'a>, access: Use) {
        for (_, place) in self.below(top) {
            if self.paths.is_secret(&place, access) {
                self.findings.ask(|| format!("{} is a secret", self.paths.shown(&place.path)));
            }
            if access != Use::Read {
                self.require_unprotected(&place);
            }
        }
    }

    /// Judges `destination`, and the paths that copying `source` writes below it.
    pub fn copy(&mut self, source: Option<&Target<'a>>, destination: &Target<'a>, touch: Touch) {
        self.touch(destination, touch);
        let Some(source) = source.filter(|_| touch.recursive) else { return };
        // The destination's own entries stand for them all.
        let (paths, changes) = (self.findings.paths.len(), self.changes.len());
        for (spelled, _) in self.below(source) {
            let inside = path::below(&source.0, &spelled).unwrap_or_default();
            if let Some(target) = self.find(Some(&destination.0), inside) {
                if target.1.links.len() > destination.1.links.len() {
                    self.findings
                        .defer(|| format!("it would write through the link {}", quoted(&target.0)));
                }
                self.touch(&target, Use::Write.into());
            }
        }
        self.findings.paths.truncate(paths);
        self.changes.truncate(changes);
    }

    /// Looks for protected paths in a folder that is removed. It looks one level down, since
    /// `node_modules` and `target` are too large to list.
    pub fn remove_below(&mut self, top: &Target<'a>) {
        if self.paths.holds_a_protected_path(&top.1.path) {
            self.findings
                .ask(|| format!("{} holds a protected path", self.paths.shown(&top.1.path)));
        }
        let may_be_protected = |name: &str| match name {
            "." | ".." => false,
            _ if name.starts_with('.') => true,
            _ => protected::is_protected(&protected::fold(&path::join(&top.1.path, name))),
        };
        for (_, place) in self.entries(top, may_be_protected, 64 + top.1.path.len()) {
            self.require_unprotected(&place);
        }
    }

    /// Everything below a folder. A link among it is noted: a copy may follow it.
    fn below(&mut self, top: &Target<'a>) -> Vec<Target<'a>> {
        if top.1.kind != FileKind::Missing
            && top.1.kind != FileKind::Directory
            && !self.prior_writes.may_have_touched(&top.1.path)
        {
            return Vec::new();
        }
        if self.prior_writes.may_have_linked_below(&top.1.path) {
            self.findings
                .defer(|| format!("another part may move something into {} first", quoted(&top.0)));
        }
        let (mut all, mut level) = (Vec::new(), vec![top.clone()]);
        for depth in 0..MAX_LEVELS {
            let mut next = Vec::new();
            for folder in &level {
                next.extend(self.entries(folder, |name| !matches!(name, "." | ".."), 256));
            }
            if let Some((link, _)) =
                next.iter().find(|(_, entry)| entry.links.len() > top.1.links.len())
            {
                self.findings
                    .defer(|| format!("{} is a link in a folder that is read whole", quoted(link)));
            }
            all.extend(level.into_iter().filter(|_| depth > 0));
            let is_folder = |(_, entry): &Target<'_>| {
                entry.links.len() == top.1.links.len()
                    && matches!(entry.kind, FileKind::Directory | FileKind::Missing)
            };
            let files: Vec<_>;
            (level, files) = next.into_iter().partition(is_folder);
            all.extend(files);
        }
        if !level.is_empty() {
            self.findings.defer(|| format!("{} is too deep to look at", quoted(&top.0)));
        }
        all
    }
}
