//! The files that an `apply_patch` would change.

use crate::commands::shell::{Part, Redirection};

const HEADINGS: [&str; 4] =
    ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];
const PROGRAMS: [&str; 2] = ["apply_patch", "applypatch"];

/// An indented heading counts too, as it can for Codex.
pub fn paths(patch: &str) -> impl Iterator<Item = &str> {
    let path = |line: &'_ str| {
        HEADINGS.iter().find(|heading| line.starts_with(**heading)).map(|heading| heading.len())
    };
    patch.lines().map(str::trim).filter_map(move |line| Some(line.get(path(line)?..)?.trim()))
}

pub fn is_applied_by(part: &Part<'_>) -> bool {
    let program = part.words.first().and_then(|word| word.text()?.rsplit('/').next());
    program.is_some_and(|name| PROGRAMS.contains(&name))
}

/// The patches that such a part is given. Nothing unless all of them are known.
pub fn given_to<'a>(part: &'a Part<'_>) -> Option<Vec<&'a str>> {
    let input = part.redirections.iter().filter_map(|redirection| match redirection {
        Redirection::Text(word) => Some(word.text()),
        Redirection::Read(_) => Some(None),
        Redirection::Write(_) => None,
    });
    let patches = part.words.iter().skip(1).map(|word| word.text()).chain(input);
    patches.collect::<Option<Vec<_>>>().filter(|patches| !patches.is_empty())
}
