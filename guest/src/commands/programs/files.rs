//! Roles whose words are paths, but to which a program gives meanings of its own.

use super::reader::Reader;
use super::vocabulary::Role;
use super::{Access, GapKind};
use crate::commands::word::{Glob, Word};

impl<'a> Reader<'a, '_> {
    pub fn input(&mut self, role: Role, word: Word<'a>, at: Option<usize>) {
        let is_special = |text: &str| match role {
            Role::Object => text.starts_with('@'),
            Role::Archive => text.contains(':'),
            _ => text.starts_with("/inet"),
        };
        if is_special(word.prefix()) {
            self.fault(GapKind::Launches, at, "is not taken for a plain file by");
        }
        self.touch(word, at, Access::Read);
    }

    pub fn gzipped(&mut self, word: Word<'a>, at: Option<usize>) {
        self.touch(word.clone(), at, Access::Read);
        let Some(name) = word.text().filter(|name| *name != "-" && !name.ends_with(".gz")) else {
            return;
        };
        for ending in [".gz", ".z", "-z", ".Z"] {
            self.touch(Word::Known([name, ending].concat().into()), at, Access::Read);
        }
    }

    pub fn zip(&mut self, word: Word<'a>, at: Option<usize>) {
        let Some(name) = word.text() else {
            self.touch(word, at, Access::Read);
            return;
        };
        for ending in ["", ".zip", ".ZIP"] {
            let path = [name, ending].concat();
            if let pattern @ Word::Glob(_) = own_pattern(&path) {
                self.touch(pattern, at, Access::Read);
            }
            self.touch(Word::Known(path.into()), at, Access::Read);
        }
    }

    /// Tools give meanings of their own to such words: `@FILE` holds options, `-` is the standard
    /// input, and URLs, settings and braces lead to paths that are not the word's.
    pub fn code(&mut self, word: Word<'a>, at: Option<usize>, accesses: &[Access]) {
        // A test's name may follow its file.
        let text = word.prefix();
        let path = text.split_once("::").map_or(text, |(path, _)| path);
        let has_scheme = path
            .split_once(':')
            .is_some_and(|(_, line)| !line.starts_with(|letter: char| letter.is_ascii_digit()));
        let has_braces = path.contains(['{', '('])
            && (path.contains("..")
                || path.contains(['~', '"'])
                || ["{/", ",/", "{.", ",."].iter().any(|start| path.contains(start)));
        if path.starts_with(['@', '+', '-'])
            || path.starts_with("/dev/")
            || path.contains('=')
            || has_scheme
            || has_braces
        {
            self.fault(GapKind::Unlisted, at, "may not be taken for a plain path by");
        }
        let word = if path.len() < text.len() && word.text().is_some() {
            Word::Known(path.to_owned().into())
        } else {
            word
        };
        self.touch_all(&word, at, accesses);
    }

    pub fn request(&mut self, word: &Word<'a>, at: Option<usize>) {
        let Some(text) = word.text() else {
            return self.fault(GapKind::Unknown, at, "could name a file that is sent by");
        };
        let local = text.strip_prefix("file://").or_else(|| text.strip_prefix("file:"));
        let after = |mark: &str| text.split_once(mark).map(|(_, path)| path);
        if let Some(path) =
            local.or_else(|| text.strip_prefix('@')).or_else(|| after("=@")).or_else(|| after("=<"))
        {
            let path = path.split(';').next().unwrap_or(path);
            self.touch(Word::Known(path.to_owned().into()), at, Access::Read);
        }
    }

    pub fn sourced(&mut self, word: &Word<'a>, at: Option<usize>) {
        let activates =
            |path: &str| path.ends_with("/bin/activate") || path.ends_with("/Scripts/activate");
        if !word.text().is_some_and(activates) {
            self.fault(GapKind::Launches, at, "can change what later commands mean, through");
        }
        self.touch_all(word, at, &[Access::Read, Access::Run]);
    }
}

/// A pattern that the program matches itself, as the paths that it could name here.
pub fn own_pattern<'a>(text: &str) -> Word<'a> {
    if text.contains(['*', '?', '[', '\\']) {
        Word::Glob(Glob { pattern: text.to_owned() })
    } else {
        Word::Known(text.to_owned().into())
    }
}
