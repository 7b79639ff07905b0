//! What programs expand themselves, after the shell has left a word alone.
//!
//! Too many do for each description to be trusted to say so, so this holds for them all.

use super::reader::Reader;
use super::vocabulary::Role;
use super::{Access, Condition, GapKind, Preset};
use crate::commands::word::Word;

impl Reader<'_, '_> {
    pub fn own_expansions(&mut self) {
        let builds = self.effects.presets.contains(Preset::Build);
        self.expanded_paths(builds);
        if builds || self.has_role(Role::Object) {
            self.option_files();
        }
    }

    /// The `~` of `--prefix=~/a` reaches the program. Build tools also fill in `$HOME`,
    /// `%TEMP%` and `<rootDir>`.
    fn expanded_paths(&mut self, builds: bool) {
        let may_expand = |word: &Word<'_>| {
            let text = match word {
                Word::Glob(glob) => glob.pattern.trim_start_matches('\\'),
                word => word.prefix(),
            };
            text.starts_with('~')
                || builds && (text.contains(['$', '<']) || text.matches('%').count() > 1)
        };
        let folders = self.effects.folders.iter().map(|folder| (folder, None));
        let mut paths = self.effects.paths.iter().map(|path| (&path.path, path.at)).chain(folders);
        if let Some((path, at)) = paths.find(|(path, _)| may_expand(path)) {
            let path = crate::commands::quote::quoted(path.prefix());
            self.gap(GapKind::Unknown, at, |reader| {
                format!("`{}` may expand {path} to another path", reader.title())
            });
        }
    }

    /// `@FILE` is replaced by the options in that file before any is parsed, so even as a value.
    /// A word such as `@scope/package` names no file.
    fn option_files(&mut self) {
        let own = self.effects.inner.iter().map(|inner| inner.at).min().unwrap_or(usize::MAX);
        for (at, word) in self.words.iter().enumerate().take(own) {
            match word.text().map(|text| text.strip_prefix('@')) {
                Some(Some(path)) if !path.is_empty() => {
                    self.effects.conditions.push(Condition::NoOptionFile(path.to_owned()));
                    self.touch(Word::Known(path.to_owned().into()), Some(at), Access::Read);
                }
                None if word.prefix().starts_with('@') => {
                    self.fault(GapKind::Unknown, Some(at), "could name a file of options for");
                }
                _ => {}
            }
        }
    }
}
