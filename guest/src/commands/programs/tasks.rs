//! The tasks of make, npm and their like, of which only the name can be seen.

use super::names::is_made_of;
use super::reader::Reader;
use super::{Access, GapKind};
use crate::commands::quote::quoted;
use crate::commands::word::Word;

/// A task's name must hold one of these.
const CHECKING: &str = "build test tests lint check checks typecheck format fmt";
/// Its other words may only say what is built or checked, and how. No list of harmful words could be whole.
const DETAILS: &str = "acceptance affected all android and api app apps asan assets backend bench \
    benchmarks bin biome browser bundle c cargo changed checkstyle ci cjs cli client clippy code \
    common component components contract core cov coverage cpp css debug deps desktop dev doc docs \
    e2e eslint esm examples fast files fix frontend full functional fuzz go html imports int \
    integration ios java jest js json jvm kotlin ktlint lib libs links linux local macos main \
    markdown md mobile mypy native node only package packages parallel perf playwright prettier py \
    pytest python quick race regression rs ruby ruff run rust schema scripts sdk server sh shared \
    shell short site slow smoke snapshot snapshots spec spelling spotless sql src staged static \
    storybook strict style styles system toml ts tsc type types typescript ui unit verbose vet \
    vitest wasm watch web windows workspace yaml";
const GRADLE_TASKS: &str = "clean classes jar tasks dependencies";

impl<'a> Reader<'a, '_> {
    pub fn task(&mut self, word: &Word<'a>, at: Option<usize>) {
        match word.text() {
            None => self.fault(GapKind::Unknown, at, "could be any task of"),
            Some(text) if text.contains('=') => {
                self.fault(GapKind::Launches, at, "sets a variable, which can name a program, for");
            }
            Some(text) if is_plain(text) => self.task_words(&words_of(text), at),
            Some(_) => self.task_words(&[], at),
        }
    }

    pub fn gradle_task(&mut self, word: &Word<'a>, at: Option<usize>) {
        let name =
            word.text().filter(|text| is_plain(text)).and_then(|text| text.rsplit(':').next());
        let Some(name) = name else { return self.task(word, at) };
        let mut words = words_of(name);
        if let Some(verb) =
            words.first_mut().filter(|verb| is_in("assemble compile lint test", verb))
        {
            *verb = "build".into();
            // After these it names a variant, as in `testReleaseUnitTest`.
            words.retain(|word| word != "release");
        }
        if !is_in(GRADLE_TASKS, name) {
            self.task_words(&words, at);
        }
    }

    /// Some runners paste these into a shell's script, and mise starts another task after `:::`.
    pub fn task_argument(&mut self, word: &Word<'a>, at: Option<usize>) {
        let is_plain = |text: &str| !text.starts_with(['-', ':']) && is_made_of(text, "-_./:@+,");
        match word {
            Word::Known(text) if !is_plain(text) => {
                self.fault(GapKind::Unlisted, at, "is not a plain argument for a task of");
            }
            _ => self.touch_all(word, at, &[Access::Read, Access::Run, Access::Write]),
        }
    }

    fn task_words(&mut self, words: &[String], at: Option<usize>) {
        let is_harmless = |word: &&String| {
            is_in(CHECKING, word)
                || is_in(DETAILS, word)
                || word.bytes().all(|byte| byte.is_ascii_digit())
        };
        if !words.iter().any(|word| is_in(CHECKING, word)) {
            let verb = "does not say build, test, lint, check, typecheck or format, as a task of";
            self.fault(GapKind::Unlisted, at, verb);
        } else if let Some(other) = words.iter().find(|word| !is_harmless(word)) {
            let verb = format!(
                "also says {}, which is not known to be harmless in a task of",
                quoted(other)
            );
            self.fault(GapKind::Unlisted, at, &verb);
        }
    }
}

fn is_plain(name: &str) -> bool {
    is_made_of(name, ":-_") && !name.starts_with('-')
}

/// In lower case. Gradle's names are in camel case.
fn words_of(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut after_lowercase = false;
    for letter in name.chars() {
        if after_lowercase && letter.is_ascii_uppercase() {
            spaced.push(' ');
        }
        after_lowercase = letter.is_ascii_lowercase();
        spaced.push(if letter.is_ascii_alphanumeric() { letter.to_ascii_lowercase() } else { ' ' });
    }
    spaced.split_ascii_whitespace().map(str::to_owned).collect()
}

fn is_in(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed == word)
}
