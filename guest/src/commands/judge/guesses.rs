//! The arguments of which no description says anything. Each may be a path, read or written.

use super::arguments::Arguments;
use crate::commands::paths::{Touch, Visit};
use crate::commands::quote::quoted;
use crate::commands::verdict::Use;
use crate::commands::word::{Source, Unknown, Word};

impl Arguments<'_> {
    pub(super) fn guessed(&self) -> Vec<&Word<'_>> {
        let (effects, arguments) = (&self.invocation.effects, self.subject.arguments);
        if !self.cover.is_described {
            return arguments.iter().collect();
        }
        let Some(first) = effects.gaps.iter().map(|gap| gap.at.unwrap_or(0)).min() else {
            return Vec::new();
        };
        let mut words = Vec::from_iter(arguments.iter().map(Some));
        for at in effects
            .paths
            .iter()
            .filter_map(|path| path.at)
            .chain(effects.subcommand.iter().copied())
        {
            words.get_mut(at).map(Option::take);
        }
        words
            .into_iter()
            .take(self.invocation.inner_at.unwrap_or(usize::MAX))
            .skip(first)
            .flatten()
            .collect()
    }

    pub(super) fn guess(
        &self,
        directory: Option<&str>,
        word: &Word<'_>,
        visit: &mut Visit<'_, '_, '_>,
    ) {
        let paths = match word {
            Word::Known(text) => possible_paths(text).map(Word::from).collect(),
            Word::Glob(_) => vec![word.clone()],
            Word::Unknown(Unknown { source: Source::Number, prefix, .. })
                if !prefix.contains(['/', '.']) =>
            {
                return;
            }
            Word::Pipe => return,
            Word::Unknown(_) => {
                return visit
                    .findings
                    .defer(|| "a word of unknown value could be any option or path");
            }
        };
        for path in paths {
            let spelled_out = self.is_spelled_out(directory, word, path.prefix());
            let touch = Touch { spelled_out, ..Use::Named.into() };
            for target in visit.targets(directory, &path, touch) {
                visit.touch(&target, touch);
                // These mostly say what to leave out, as in `--exclude .git`.
                let is_a_filter =
                    word.prefix().starts_with('-') || word.text().is_none_or(|text| text == ".git");
                if !is_a_filter {
                    visit.note_if_protected(&target.1);
                }
                // Without a pattern that would allow it, the agent's own permissions decide.
                if !spelled_out
                    && !self.cover.patterns.is_empty()
                    && visit.paths.has_a_protected_name(&target.1)
                {
                    visit.findings.ask(|| {
                        format!("{} is protected, and may be written", quoted(path.prefix()))
                    });
                }
            }
        }
    }
}

/// `PATH`, `@PATH`, `-fPATH`, `--file=PATH` and `name=@PATH`.
fn possible_paths(argument: &str) -> impl Iterator<Item = &str> {
    /// No file system takes a longer name, and no system a longer path.
    const LONGEST_NAME: usize = 255;
    const LONGEST_PATH: usize = 4_096;
    let whole = Some(argument).filter(|whole| !whole.starts_with('-'));
    let attached = argument
        .strip_prefix('-')
        .filter(|rest| !rest.starts_with('-'))
        .and_then(|rest| rest.get(1..));
    let value = argument.split_once('=').map(|(_, value)| value);
    let marked = value.or(attached).unwrap_or(argument).strip_prefix('@');
    let is_possible = |path: &&str| {
        (1..LONGEST_PATH).contains(&path.len())
            && path.split('/').all(|name| name.len() <= LONGEST_NAME)
    };
    [whole, attached, value, marked].into_iter().flatten().filter(is_possible)
}
