//! Walks a command's words with its description.

use super::table::{Command, Cover, Slot, Value, When};
use super::values::is_number;
use super::vocabulary::{Role, Syntax};
use super::{Access, Effects, Gap, GapKind, Preset};
use crate::commands::word::Word;

/// How much of a word a reason quotes, in characters.
const QUOTED: usize = 60;

pub struct Reader<'a, 'w> {
    pub name: &'w str,
    pub words: &'w [Word<'a>],
    /// The program's description, then that of each subcommand in turn.
    pub command: &'static Command,
    /// Where those subcommands are named.
    entered: Vec<usize>,
    pub effects: Effects<'a>,
    /// Where the operands of `command` are.
    pub operands: Vec<usize>,
    /// The words after an operand that GNU takes as options, and BSD as more operands.
    pub late_options: Vec<usize>,
    /// One bit for each of the command's `whens` that applies.
    pub switched: u8,
    /// What is copied or moved, and where to.
    pub sources: Vec<Word<'a>>,
    pub targets: Vec<(Word<'a>, Option<usize>)>,
    /// The text that `xargs` replaces.
    pub placeholder: Option<String>,
}

impl<'a, 'w> Reader<'a, 'w> {
    pub fn read(name: &'w str, command: &'static Command, words: &'w [Word<'a>]) -> Effects<'a> {
        let mut reader = Self {
            name,
            words,
            command,
            entered: Vec::new(),
            effects: Effects { described: true, ..Effects::default() },
            operands: Vec::new(),
            late_options: Vec::new(),
            switched: 0,
            sources: Vec::new(),
            targets: Vec::new(),
            placeholder: None,
        };
        match command.syntax {
            Syntax::Find => reader.find(),
            Syntax::Test => reader.test(),
            Syntax::Printf => reader.printf(),
            _ => reader.arguments(),
        }
        reader.finish()
    }

    fn arguments(&mut self) {
        let (mut at, mut options_ended) = (0, false);
        while let Some(word) = self.words.get(at) {
            let has_options = !options_ended && self.command.syntax != Syntax::Operands;
            let text = word.text().filter(|_| has_options);
            // A subcommand named `--` describes the words that are handed on.
            let may_name = |text: &&str| self.operands.is_empty() || *text == "--";
            if let Some(next) = text.filter(may_name).and_then(|text| self.command.subcommand(text))
            {
                self.enter(next, at);
                if next.node_tool {
                    return self.inner(Value::from(Role::NodeCommand), at);
                }
            } else if text == Some("--") {
                options_ended = true;
                self.note_late(at..at + 1);
            } else if has_options && let Some(next) = self.option(at) {
                self.note_late(at..next);
                at = next;
                continue;
            } else if self.awaits_subcommand() && word.prefix().starts_with('+') {
                // As in `cargo +nightly build`.
                self.unlisted(at, "is not a known option of");
            } else if self.awaits_subcommand() && self.may_be_a_value(word, at) {
                // The subcommand may still come, as in `git --new-option VALUE config`.
                self.unlisted(at, "is not a known subcommand of");
            } else if self.awaits_subcommand() && self.lacks_subcommand(word, at) {
                return;
            } else if self.slots().last().is_some_and(|slot| slot.value.role.takes_the_rest()) {
                // A program that hands words on reads no option after its first operand.
                self.operands.extend(at..self.words.len());
                break;
            } else {
                self.operands.push(at);
                if let Some(next) = self.command.subcommand("--").filter(|_| self.command.hands_on)
                {
                    self.enter(next, at);
                    at += usize::from(self.words.get(at + 1).and_then(Word::text) == Some("--"));
                }
            }
            at += 1;
        }
        self.fill_slots();
    }

    fn enter(&mut self, subcommand: &'static Command, at: usize) {
        let name = subcommand.names.get();
        if name == "--" {
            self.fill_slots();
        } else if !name.starts_with('-') {
            self.effects.subcommand.push(at);
        }
        self.command = subcommand;
        self.entered.push(at);
        self.switched = 0;
        self.operands.clear();
        self.late_options.clear();
    }

    fn note_late(&mut self, words: std::ops::Range<usize>) {
        if matches!(self.command.syntax, Syntax::Posix | Syntax::Sed | Syntax::Unbundled)
            && !self.operands.is_empty()
        {
            self.late_options.extend(words);
        }
    }

    fn awaits_subcommand(&self) -> bool {
        let mut names = self.command.subcommands.get().iter().map(|command| command.names.get());
        self.operands.is_empty() && names.any(|name| !name.starts_with('-'))
    }

    /// Whether the word follows an option that is not covered, and so may be its value.
    fn may_be_a_value(&self, word: &Word<'a>, at: usize) -> bool {
        let before =
            self.effects.gaps.last().and_then(|gap| gap.at).filter(|position| position + 1 == at);
        self.slots().is_empty()
            && word.text().is_some()
            && before.and_then(|index| self.words.get(index)).is_some_and(Word::may_be_option)
    }

    /// Whether a subcommand belongs at `at`, where there is none that is known.
    fn lacks_subcommand(&mut self, word: &Word<'a>, at: usize) -> bool {
        let names_paths = matches!(word, Word::Glob(glob) if glob.pattern.contains(['/', '.']) && !glob.pattern.contains('['));
        let has_slash = word.text().is_none() && is_single(word) && word.prefix().contains('/');
        if (names_paths || has_slash) && !self.slots().is_empty() {
            return false;
        }
        // Even as an operand it may be a subcommand, such as `publish` after `yarn`.
        self.effects.subcommand.push(at);
        if word.text().is_none() {
            self.fault(GapKind::Unknown, Some(at), "could be any subcommand of");
        } else if self.slots().is_empty() {
            self.unlisted(at, "is not a known subcommand of");
        }
        word.text().is_none() || self.slots().is_empty()
    }

    fn finish(mut self) -> Effects<'a> {
        self.apply_cover();
        self.own_expansions();
        let (presets, effects) = (self.effects.presets, &mut self.effects);
        let writes =
            effects.paths.iter().any(|path| matches!(path.access, Access::Write | Access::Remove));
        // A build writes its own output, and git its own files.
        if presets.contains(Preset::Build) || presets.contains(Preset::Commit) {
            self.touch(Word::from("."), None, Access::Run);
        } else if writes {
            effects.presets.insert(Preset::Edit);
        }
        self.effects.gaps.sort_by_key(|gap| gap.at.unwrap_or(usize::MAX));
        self.effects
    }

    fn apply_cover(&mut self) {
        let changed = self.whens().filter_map(|when| Some((when.cover?, when.outside))).last();
        match changed.unwrap_or((self.command.cover, self.command.outside)) {
            (Cover::By(preset), _) => self.effects.presets.insert(preset),
            (Cover::Wrapper, _) => {}
            (Cover::Outside, why) if why.get().is_empty() && !self.effects.gaps.is_empty() => {}
            (Cover::Outside, why) => self.gap(GapKind::Unlisted, None, |reader| match why.get() {
                "" => format!("no preset covers `{}` in this form", reader.title()),
                why => format!("no preset covers `{}`: {why}", reader.title()),
            }),
            (Cover::Launching, why) => {
                self.excluded(GapKind::Launches, self.entered.last().copied(), why.get())
            }
            (Cover::Asks, why) => self.excluded(GapKind::Guarded, None, why.get()),
            (Cover::Denied, why) => self.excluded(GapKind::Denied, None, why.get()),
        }
        if let Some(role) = self.command.here {
            self.value(Value::from(role), Word::from("."), None);
        }
        self.effects.replaces_tree |= self.command.replaces_tree;
    }

    /// Notes a gap that reads "`COMMAND` `does`".
    pub fn excluded(&mut self, kind: GapKind, at: Option<usize>, does: &str) {
        self.gap(kind, at, |reader| format!("`{}` {does}", reader.title()));
    }

    /// The `whens` that apply. A later one overrides an earlier one.
    pub fn whens(&self) -> impl Iterator<Item = &'static When> + use<> {
        let switched = self.switched;
        let whens = self.command.whens.get().iter().enumerate();
        whens.filter(move |(index, _)| switched >> index & 1 == 1).map(|(_, when)| when)
    }

    pub fn slots(&self) -> &'static [Slot] {
        let changed = self.whens().filter_map(|when| when.slots.as_ref()).last();
        let slots = changed.unwrap_or(&self.command.slots).get();
        let skipped = usize::from(self.whens().any(|when| when.skip_first));
        slots.get(skipped..).unwrap_or_default()
    }

    pub fn has_role(&self, role: Role) -> bool {
        self.slots().iter().any(|slot| slot.value.role == role)
    }

    /// The program and its subcommand, as in `git stash push`.
    pub fn title(&self) -> String {
        let words = self.entered.iter().filter_map(|at| self.words.get(*at)?.text());
        words.fold(self.name.to_owned(), |title, word| title + " " + word)
    }

    /// Notes a gap, once for each word and kind.
    pub fn gap(&mut self, kind: GapKind, at: Option<usize>, reason: impl FnOnce(&Self) -> String) {
        if !self.effects.gaps.iter().rev().take(2).any(|gap| gap.at == at && gap.kind == kind) {
            let reason = reason(self);
            self.effects.gaps.push(Gap { kind, at, reason });
        }
    }

    /// Notes a gap that reads "`WORD` `verb` `COMMAND`".
    pub fn fault(&mut self, kind: GapKind, at: Option<usize>, verb: &str) {
        self.gap(kind, at, |reader| {
            let word = at.and_then(|at| reader.words.get(at));
            format!("{} {verb} `{}`", word.map_or("a word".to_owned(), quoted), reader.title())
        });
    }

    pub fn unlisted(&mut self, at: usize, verb: &str) {
        self.fault(GapKind::Unlisted, Some(at), verb);
    }
}

/// Whether a word is exactly one argument. Digits do not split.
pub fn is_single(word: &Word<'_>) -> bool {
    word.is_single() || is_number(word)
}

fn quoted(word: &Word<'_>) -> String {
    let text = match word {
        Word::Known(text) => text.as_ref(),
        Word::Glob(glob) => &glob.pattern,
        Word::Pipe => return "a pipe".to_owned(),
        Word::Unknown(_) => return "a word of unknown value".to_owned(),
    };
    let start: String = text.chars().take(QUOTED).collect();
    format!("`{start}{}`", if start.len() < text.len() { "…" } else { "" })
}
