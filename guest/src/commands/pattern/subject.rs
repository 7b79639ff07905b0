//! A command, as patterns see it.

use super::word::{Matcher, PatternWord};
use crate::base::path;
use crate::base::search_path;
use crate::commands::programs::Effects;
use crate::commands::shell::Assignment;
use crate::commands::word::Word;
use crate::commands::work::Work;

/// A program in one of these is the program that its bare name stands for.
const SYSTEM_FOLDERS: [&str; 6] =
    ["/bin", "/usr/bin", "/usr/local/bin", "/sbin", "/usr/sbin", "/opt/homebrew/bin"];

pub struct Subject<'a> {
    pub program: Program<'a>,
    pub arguments: &'a [Word<'a>],
    pub variables: &'a [Assignment<'a>],
    pub effects: &'a Effects<'a>,
    pub project: &'a str,
    pub home: Option<&'a str>,
    pub work: &'a Work,
}

#[derive(Clone)]
pub struct Program<'a> {
    pub text: &'a str,
    /// The absolute paths that certainly name it, where it is given as a path.
    pub paths: Vec<String>,
}

impl<'a> Program<'a> {
    /// Its name, if PATH finds it or it lies in a system folder.
    pub fn bare_name(&self) -> Option<&'a str> {
        match self.text.rsplit_once('/') {
            Some((folder, name)) => SYSTEM_FOLDERS.contains(&folder).then_some(name),
            None => Some(self.text),
        }
    }
}

/// The last name of a program's path, without what Windows adds to it.
pub fn base_name(program: &str) -> &str {
    let start = program.bytes().rposition(|byte| matches!(byte, b'/' | b'\\'));
    let name = program.get(start.map_or(0, |slash| slash + 1)..).unwrap_or_default();
    let ending = search_path::ending(name.as_bytes()).unwrap_or_default();
    name.get(..name.len() - ending.len()).unwrap_or(name)
}

impl Subject<'_> {
    pub(super) fn matcher(&self) -> Matcher<'_> {
        Matcher { home: self.home, work: self.work }
    }

    /// Whether `word` names this very program.
    pub(super) fn is_program(&self, word: &PatternWord) -> bool {
        let matches = |text: &str| self.matcher().matches(word, text);
        let paths = || self.program.paths.iter().map(String::as_str);
        if self.program.bare_name().is_some_and(matches) {
            return true;
        }
        match word {
            PatternWord::Any => true,
            PatternWord::Plain(named) if named.contains('/') => {
                let named = path::normal(self.project, named);
                paths().any(|path| path == named)
            }
            PatternWord::Plain(_) => false,
            // `py*` names no path, although its `*` could match a `/`.
            PatternWord::Pieces(_) if !word.is_path() => false,
            PatternWord::Pieces(_) => paths().any(|path| {
                let below = path::below(self.project, path);
                matches(path)
                    || below.is_some_and(|below| {
                        matches(&["./", below].concat()) || below.contains('/') && matches(below)
                    })
            }),
        }
    }
}
