//! The presets, and sets of them.

use crate::json::{Keyword, words};

/// A named family of commands that a rules file can switch on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Preset {
    Read,
    Build,
    Edit,
    Commit,
    Github,
}

words!(Preset { Read = "read", Build = "build", Edit = "edit", Commit = "commit", Github = "github" });

/// A set of presets.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Presets(u8);

impl Presets {
    pub fn insert(&mut self, preset: Preset) {
        self.0 |= 1 << preset as u8;
    }

    pub fn contains(self, preset: Preset) -> bool {
        self.0 & (1 << preset as u8) != 0
    }

    pub fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Those of this set that `other` lacks.
    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn iter(self) -> impl Iterator<Item = Preset> {
        Preset::ALL.iter().copied().filter(move |preset| self.contains(*preset))
    }
}

impl FromIterator<Preset> for Presets {
    fn from_iter<T: IntoIterator<Item = Preset>>(presets: T) -> Self {
        let mut set = Self::default();
        presets.into_iter().for_each(|preset| set.insert(preset));
        set
    }
}
