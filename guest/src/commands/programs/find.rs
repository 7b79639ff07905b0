//! `find`: options, then starting points, then an expression.

use super::files::own_pattern;
use super::inner::fill_in;
use super::reader::{Reader, is_single};
use super::{Access, GapKind, Inner, Runs};
use crate::commands::word::{Source, Word};

impl<'a> Reader<'a, '_> {
    pub fn find(&mut self) {
        let is_leading =
            |word: &Word<'a>| matches!(word.text(), Some("-P" | "-H" | "-L" | "-E" | "-s" | "-x"));
        let first = self.words.iter().take_while(|word| is_leading(word)).count();
        let is_operator = |word: &Word<'a>| matches!(word.text(), Some("(" | ")" | "!" | ","));
        let is_start = |word: &&Word<'a>| !word.prefix().starts_with('-') && !is_operator(word);
        let mut starts: Vec<(Word<'a>, Option<usize>)> = Vec::new();
        for (word, at) in self.words.iter().skip(first).take_while(is_start).zip(first..) {
            starts.push((word.clone(), Some(at)));
        }
        let named = first..first + starts.len();
        if starts.is_empty() {
            starts.push((Word::from("."), None));
        }
        let (mut at, mut deletes, mut strays) = (0, false, Vec::new());
        while let Some(word) = self.words.get(at) {
            deletes |= word.text() == Some("-delete");
            at = match word.text() {
                Some("-exec" | "-execdir" | "-ok" | "-okdir") => self.exec(at, &starts),
                _ if is_operator(word) => at + 1,
                _ => self.option(at).unwrap_or_else(|| {
                    if !named.contains(&at) {
                        self.unlisted(at, "is not understood in the expression of");
                        strays.push((word.clone(), Some(at)));
                    }
                    at + 1
                }),
            };
        }
        let is_test = |name: &str| {
            !matches!(
                name,
                "-delete"
                    | "-depth"
                    | "-xdev"
                    | "-mount"
                    | "-print"
                    | "-mindepth"
                    | "-maxdepth"
                    | "-type"
            )
        };
        let removes = deletes || self.effects.inner.iter().any(is_removal);
        self.effects.removes_all_it_finds = removes
            && self
                .effects
                .gaps
                .iter()
                .all(|gap| gap.at.and_then(|at| self.words.get(at)?.text()) == Some("-delete"))
            && !self.effects.options.iter().any(|option| {
                is_test(option.name)
                    || option.name == "-type"
                        && option.value.as_ref().and_then(Word::text) != Some("f")
            });
        // A name such as `.git` picks a guarded path as surely as naming it does.
        let names =
            self.effects.options.iter().filter(|option| removes && option.is_among("-name -iname"));
        let is_negated = |at: usize| {
            at.checked_sub(1)
                .and_then(|at| self.words.get(at)?.text())
                .is_some_and(|word| matches!(word, "!" | "-not"))
        };
        let prunes = self.effects.has_option("-prune") && self.effects.has_option("-o -or");
        let names = names.filter(|option| !prunes && !is_negated(option.at));
        let names: Vec<_> = names
            .filter_map(|option| Some((own_pattern(option.value.as_ref()?.text()?), option.at + 1)))
            .collect();
        for (name, at) in names {
            self.touch(name, Some(at), Access::Write);
        }
        // After an option that is not known, a stray word may be a starting point.
        for (start, at) in starts.into_iter().chain(strays) {
            if deletes {
                let path = self.touch(start.clone(), at, Access::Remove);
                (path.recursive, path.replaces) = (true, true);
            }
            self.touch(start, at, Access::List).recursive = true;
        }
    }

    /// Reads `-exec COMMAND ;` at `at`, and says where the expression goes on.
    fn exec(&mut self, at: usize, starts: &[(Word<'a>, Option<usize>)]) -> usize {
        let elsewhere = self.words.get(at).is_some_and(|word| word.prefix().ends_with("dir"));
        let start = match starts {
            [(Word::Known(start), _)] if !elsewhere => start.as_ref(),
            _ => "",
        };
        let (mut command, mut end) = (Vec::new(), at + 1);
        let mut after_placeholder = false;
        while let Some(word) = self.words.get(end) {
            match word.text() {
                Some(";") => break,
                Some("+") if after_placeholder => {
                    // `rm` treats all its operands alike, so one can stand for them, with their start.
                    if command.first().and_then(Word::text) != Some("rm") || start.is_empty() {
                        command.pop();
                        command.push(Word::unknown(Source::Output, true));
                    }
                    break;
                }
                None if !is_single(word)
                    || matches!(word.prefix(), "" | ";" | "+" | "{" | "{}") =>
                {
                    self.fault(
                        GapKind::Unknown,
                        Some(end),
                        "could end the command that is started by",
                    );
                }
                _ => {}
            }
            after_placeholder = word.text() == Some("{}");
            command.push(fill_in(word, Some("{}"), start));
            end += 1;
        }
        if command.is_empty() {
            self.unlisted(at, "lacks a command in");
        } else {
            self.start(command, at + 1).elsewhere = elsewhere;
        }
        end + 1
    }
}

fn is_removal(inner: &Inner<'_>) -> bool {
    matches!(&inner.runs, Runs::Command(words) if words.first().and_then(Word::text) == Some("rm"))
}
