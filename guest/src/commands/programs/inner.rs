//! The commands and scripts that a program starts.

use super::options::tail;
use super::reader::{Reader, is_single};
use super::table::{Program, Value};
use super::values::is_chosen;
use super::vocabulary::Role;
use super::{Access, Condition, GapKind, Inner, Runs};
use crate::commands::shell::Dialect;
use crate::commands::word::{Source, Unknown, Word};

impl<'a> Reader<'a, '_> {
    /// Reads all the words from `at` on.
    pub fn inner(&mut self, value: Value, at: usize) {
        let words = self.words.get(at..).unwrap_or_default();
        let Some(program) = words.first() else { return };
        if !is_chosen(value.choices.get(), program) {
            self.unlisted(at, "is not a tool that the presets cover through");
        }
        match value.role {
            Role::EnvCommand => self.with_variables(words, at),
            Role::XargsCommand => {
                let mut words: Vec<Word<'a>> = words
                    .iter()
                    .map(|word| fill_in(word, self.placeholder.as_deref(), ""))
                    .collect();
                // Even `-I` appends, if a later option cancels it.
                words.push(Word::unknown(Source::Output, true));
                self.start(words, at);
            }
            Role::NodeCommand => {
                match program
                    .text()
                    .filter(|name| !name.contains(['/', '@', ':']) && !name.starts_with('.'))
                {
                    Some(name) => {
                        self.effects.conditions.push(Condition::NodeTool(name.to_owned()))
                    }
                    None => self.unlisted(at, "could be downloaded by"),
                }
                self.start(words.to_vec(), at);
            }
            // Any other module is no program, and its words are its own business.
            Role::Module if program.text().is_some_and(|name| Program::named(name).is_none()) => {}
            Role::JoinedScript => {
                let texts: Option<Vec<&str>> = words.iter().map(Word::text).collect();
                self.shell_script(texts.map(|texts| texts.join(" ")), Some(at));
            }
            Role::Rest => {}
            // As in `flock FILE -c SCRIPT`.
            Role::Command if matches!(program.text(), Some("-c" | "--command")) => {
                self.fault(GapKind::Launches, Some(at), "can start a program or load code in");
                let script = words.get(1).and_then(Word::text).map(str::to_owned);
                self.shell_script(script, Some(at + 1));
            }
            // As in `direnv exec . -- COMMAND`. To others it is the program, which is not found.
            Role::Command if program.text() == Some("--") => {
                self.unlisted(at, "may be taken for the command by");
                let command = words.iter().take_while(|word| word.text() == Some("--")).count();
                self.inner(value, at + command);
            }
            _ => drop(self.start(words.to_vec(), at)),
        }
    }

    pub fn start(&mut self, words: Vec<Word<'a>>, at: usize) -> &mut Inner<'a> {
        let runs = Runs::Command(words);
        self.effects.inner.push_mut(Inner { at, runs, variables: Vec::new(), elsewhere: false })
    }

    fn with_variables(&mut self, words: &[Word<'a>], at: usize) {
        let assignment = |word: &Word<'a>| {
            let (name, _) = word.prefix().split_once('=').filter(|_| is_single(word))?;
            Some((name.to_owned(), tail(word, name.len() + 1)))
        };
        let variables: Vec<(String, Word<'a>)> = words.iter().map_while(assignment).collect();
        let at = at + variables.len();
        match words.get(variables.len()..).unwrap_or_default() {
            [] => self.gap(GapKind::Unlisted, None, |reader| {
                format!("no preset covers `{}` without a command", reader.title())
            }),
            // A lone `-` empties the environment, and the command comes after it.
            [dash, rest @ ..] if dash.text() == Some("-") => {
                self.fault(
                    GapKind::Opaque,
                    Some(at),
                    "changes the environment of what is started by",
                );
                if !rest.is_empty() {
                    self.start(rest.to_vec(), at + 1);
                }
            }
            command => self.start(command.to_vec(), at).variables = variables,
        }
    }

    pub fn placeholder(&mut self, word: &Word<'a>, at: Option<usize>) {
        match word.text() {
            Some(text) if self.placeholder.is_none() => self.placeholder = Some(text.to_owned()),
            _ => self.fault(GapKind::Opaque, at, "hides which words are filled in by"),
        }
    }

    pub fn shell_script(&mut self, text: Option<String>, at: Option<usize>) {
        // A shell takes `+e` and `-` for options, and the next word for its script.
        let Some(text) = text.filter(|text| !text.starts_with(['+', '-'])) else {
            return self.fault(GapKind::Opaque, at, "cannot be read as the script of");
        };
        let dialect = match self.name {
            "bash" => Dialect::Bash,
            "dash" => Dialect::Dash,
            "zsh" => Dialect::Zsh,
            _ => Dialect::Any,
        };
        let (at, runs) = (at.unwrap_or_default(), Runs::Script(text, dialect));
        self.effects.inner.push(Inner { at, runs, variables: Vec::new(), elsewhere: false });
    }

    pub fn script_file(&mut self, word: Word<'a>, at: Option<usize>) {
        let is_stream = |path: &str| {
            let mut names = path.split('/').filter(|name| !matches!(*name, "" | "." | ".."));
            (path.starts_with('/') || path.contains(".."))
                && matches!(names.next(), Some("dev" | "proc"))
        };
        if word.text().is_none_or(|text| text.starts_with(['+', '-']) || is_stream(text)) {
            return self.reads_script_from_input(at);
        }
        self.touch(word, at, Access::Read);
    }

    pub fn reads_script_from_input(&mut self, at: Option<usize>) {
        self.gap(GapKind::Opaque, at, |reader| {
            format!("`{}` reads a script that cannot be seen", reader.name)
        });
    }
}

/// A word once the placeholder in it is replaced by unknown text that starts with `start`.
pub fn fill_in<'a>(word: &Word<'a>, placeholder: Option<&str>, start: &str) -> Word<'a> {
    let Some(placeholder) = placeholder else { return word.clone() };
    match word {
        Word::Known(text) => match text.split_once(placeholder) {
            Some((before, _)) => {
                let prefix = format!("{before}{start}").into();
                Word::Unknown(Unknown { prefix, splits: false, source: Source::Output })
            }
            None => word.clone(),
        },
        Word::Unknown(unknown) => Word::unknown(unknown.source.max(Source::Output), unknown.splits),
        Word::Glob(_) | Word::Pipe => Word::unknown(Source::Output, true),
    }
}
