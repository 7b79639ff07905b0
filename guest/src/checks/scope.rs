//! The part of a check policy that a walk needs.

use std::collections::BTreeSet;

use super::format::Format;
use super::paths::{ROOT, with_folders_above};
use crate::wit::tree;

pub struct Scope {
    pub format: Format,
    /// The inputs that lie in no other.
    pub roots: Vec<String>,
    pub exclude: Vec<String>,
}

impl Scope {
    pub fn new(format: Format, inputs: &[String], exclude: Vec<String>) -> Self {
        let all: BTreeSet<&[u8]> = inputs.iter().map(String::as_bytes).collect();
        let is_nested = |input: &str| {
            let mut paths = with_folders_above(input.as_bytes()).chain([ROOT.as_bytes()]);
            paths.any(|path| path != input.as_bytes() && all.contains(path))
        };
        let roots = inputs.iter().filter(|input| !is_nested(input)).cloned().collect();
        Self { format, roots, exclude }
    }

    /// A walk that finds more entries is refused, whatever they are.
    pub fn max_listed(&self) -> u32 {
        self.format.bounds().entries + self.format.bounds().excluded
    }
}

impl From<tree::Scope> for Scope {
    fn from(scope: tree::Scope) -> Self {
        let format = match scope.format {
            tree::Format::One => Format::One,
            tree::Format::Two => Format::Two,
        };
        Self { format, roots: scope.roots, exclude: scope.exclude }
    }
}

impl From<Scope> for tree::Scope {
    fn from(scope: Scope) -> Self {
        let format = match scope.format {
            Format::One => tree::Format::One,
            // Their walks are the same.
            Format::Two | Format::Three => tree::Format::Two,
        };
        Self { format, max_listed: scope.max_listed(), roots: scope.roots, exclude: scope.exclude }
    }
}
