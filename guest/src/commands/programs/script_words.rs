//! Reading the words of a command that hold a `sed`, `awk`, `jq` or `yq` program.

use super::names::is_made_of;
use super::reader::Reader;
use super::scripts::{Scan, sed, yq};
use super::vocabulary::Role;
use super::{Access, GapKind};
use crate::commands::word::Word;

impl<'a> Reader<'a, '_> {
    pub fn script(&mut self, scan: fn(&str) -> Scan<'_>, word: &Word<'a>, at: Option<usize>) {
        let Some(text) = word.text() else {
            return self.fault(GapKind::Unknown, at, "is the script of");
        };
        let (kind, why) = match scan(text) {
            Ok(files) if files.is_empty() => return,
            Ok(files) => {
                self.script_files(files, at);
                (GapKind::Unlisted, "it names a file")
            }
            Err(why) => (GapKind::Launches, why),
        };
        self.gap(kind, at, |reader| {
            format!("the script of `{}` is not a plain one: {why}", reader.title())
        });
    }

    fn script_files(&mut self, files: Vec<(Access, &str)>, at: Option<usize>) {
        for (access, path) in files {
            self.touch(Word::Known(path.to_owned().into()), at, access);
        }
    }

    /// The filter of `yq eval FILTER` is its second operand.
    pub fn skip_yq_subcommand(&mut self) {
        let first = self.operands.first().and_then(|at| self.words.get(*at)?.text());
        if matches!(first, Some("e" | "eval" | "ea" | "eval-all")) {
            self.operands.remove(0);
        }
    }

    /// yq takes its first operand for a file, if there is one of that name.
    pub fn yq_filter(&mut self, word: Word<'a>, at: Option<usize>) {
        self.script(yq, &word, at);
        // `.env` is far likelier to be a field, so it is no cause to ask.
        let is_field =
            word.text().is_some_and(|text| text.starts_with(".env") && is_made_of(text, "._"));
        if is_field {
            self.fault(GapKind::Unknown, at, "could be taken for a file by");
        }
        self.touch(word, at, if is_field { Access::List } else { Access::Read });
    }

    /// BSD's `sed -i` takes the next word as a suffix, and GNU's does not. This adds what the
    /// reading that is not followed would touch.
    pub fn sed_in_place(&mut self) {
        let words = self.words;
        let text = |at: usize| words.get(at).and_then(Word::text);
        let ends_in_i =
            |text: &str| text.starts_with('-') && !text.starts_with("--") && text.ends_with('i');
        let Some(&first) = self.operands.first() else { return };
        if !first.checked_sub(1).and_then(text).is_some_and(ends_in_i) || !self.has_role(Role::Edit)
        {
            return;
        }
        let second = self.operands.get(1).copied().filter(|_| self.has_role(Role::Sed));
        if text(first) == Some("") {
            // To GNU the script is empty and the next word a file, which only `-n` would change.
            self.operands.remove(0);
            let next = self.operands.first().copied().unwrap_or(usize::MAX);
            self.late_options.retain(|at| *at > next);
            let is_quiet = |text: &str| {
                text.starts_with('-') && text.contains(['n', 'q']) || text.starts_with("--s")
            };
            if let Some((at, word)) = second.and_then(|at| Some((at, words.get(at)?)))
                && words.iter().filter_map(Word::text).any(is_quiet)
            {
                self.touch(word.clone(), Some(at), Access::Write);
            }
        } else if let Some(Ok(files)) = second.and_then(text).map(sed) {
            // To BSD the first file is the script. Most fail as one, but `web/a` writes `eb/a`.
            self.script_files(files, second);
        }
    }
}
