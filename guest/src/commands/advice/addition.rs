//! One item for one list of a rules file, and the ways to write it down.

use serde::Serialize;

use super::reach;
use crate::base::path;
use crate::base::summary::pasteable;
use crate::commands::rules::{self, KIND, Origin, RulesFile};
use crate::commands::verdict::Fix;
use crate::document::draft::string;
use crate::json::{self, Keyword as _, words};
use crate::wit::types::{Document, Platform};

words!(
    pub enum Key {
        Presets = "presets",
        Allow = "allow",
        Read = "paths.read",
        Write = "paths.write",
    }
);

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Addition {
    pub key: Key,
    pub value: String,
}

impl Addition {
    pub fn all_of(fix: &Fix) -> Vec<Self> {
        let one = |key, value: &str| Self { key, value: value.to_owned() };
        match fix {
            Fix::Presets(presets) => {
                presets.iter().map(|preset| one(Key::Presets, preset.word())).collect()
            }
            Fix::Allow(pattern) => vec![one(Key::Allow, pattern)],
            Fix::Read(path) => vec![one(Key::Read, path)],
            Fix::Write(path) => vec![one(Key::Write, path)],
            Fix::Unadvised => Vec::new(),
        }
    }

    pub fn is_path(&self) -> bool {
        matches!(self.key, Key::Read | Key::Write)
    }

    /// Whether `other` would add nothing to this.
    pub fn covers(&self, other: &Self) -> bool {
        match (self.key, other.key) {
            (Key::Read | Key::Write, Key::Read) | (Key::Write, Key::Write) => {
                path::contains(&self.value, &other.value)
            }
            (Key::Allow, Key::Allow) => reach::includes(&self.value, &other.value),
            _ => self == other,
        }
    }

    pub fn allows_any_code(&self) -> bool {
        self.key == Key::Allow && reach::allows_any_code(&self.value)
    }

    /// The edit to make by hand, with the value as JSON. It is safe to show.
    pub fn as_edit(&self) -> String {
        self.labelled(format!("add {} to {}", string(&self.value), self.key.word()))
    }

    /// The command that makes the edit in the project's rules, where one can be pasted into any shell.
    pub fn as_command(&self, platform: Platform) -> String {
        let word = pasteable(platform, &self.value, "");
        if self.key != Key::Allow || word.is_empty() || self.value.starts_with('-') {
            return self.as_edit();
        }
        self.labelled(format!("holdshort allow {word}"))
    }

    /// The label is a comment, so that a command can be pasted with it.
    fn labelled(&self, text: String) -> String {
        if self.allows_any_code() { text + "  # allows any code" } else { text }
    }
}

/// Additions in the shape of a rules file.
#[derive(Serialize)]
pub struct Members<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    presets: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    allow: Vec<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    paths: Option<PathMembers<'a>>,
}

#[derive(Serialize)]
struct PathMembers<'a> {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    read: Vec<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    write: Vec<&'a str>,
}

impl<'a> Members<'a> {
    pub fn of(additions: &[&'a Addition]) -> Self {
        let list = |key| {
            let listed = additions.iter().filter(|addition| addition.key == key);
            Vec::from_iter(listed.map(|addition| addition.value.as_str()))
        };
        let has_paths = additions.iter().any(|addition| addition.is_path());
        Self {
            presets: list(Key::Presets),
            allow: list(Key::Allow),
            paths: has_paths
                .then(|| PathMembers { read: list(Key::Read), write: list(Key::Write) }),
        }
    }

    /// Nothing if a file that held them would be invalid.
    pub(super) fn as_rules(&self) -> Option<RulesFile> {
        let members = json::compact(self);
        let members = members.strip_prefix('{')?;
        let text = format!(r#"{{"format_version":1,"kind":"{KIND}",{members}"#);
        rules::read(&Document::Text(text), Origin::Given).ok()
    }
}
