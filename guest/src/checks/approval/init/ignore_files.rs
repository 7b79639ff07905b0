//! Guesses, from ignore files, at what git will ignore later.
//!
//! Git can only name paths that exist, and a check's output does not exist yet. So each line
//! suggests a pattern. None is taken on trust: `excludes` holds each against git's own lists.

use crate::checks::exclude;

#[derive(Default)]
pub struct Guesses {
    pub ignored: Vec<Guess>,
    /// A glob for what each `!` line keeps.
    pub kept: Vec<String>,
}

pub struct Guess {
    pub glob: String,
    /// Of a line for any depth: the same for the ignore file's own folder alone.
    pub narrower: Option<String>,
}

impl Guesses {
    /// Adds the lines of a file that applies in `folder`. If it lies above that, `way` leads down
    /// from it. Both have a `/` after each part.
    pub fn add(&mut self, text: &[u8], folder: &str, way: &str) {
        let folder = exclude::literal(folder);
        let text = String::from_utf8_lossy(text);
        for line in
            text.trim_start_matches('\u{feff}').lines().filter(|line| !line.starts_with('#'))
        {
            let line = without_trailing_spaces(line);
            let (is_kept, line) = line.strip_prefix('!').map_or((false, line), |rest| (true, rest));
            let name = line.strip_suffix('/').unwrap_or(line);
            let mut glob = glob(name.strip_prefix('/').unwrap_or(name));
            // No pattern is for folders only, and `build*` would take `build.rs`.
            if name != line && !is_kept && glob.ends_with(['*', '?']) {
                glob += "/**";
            }
            let guess = if name.is_empty() {
                continue;
            } else if !name.contains('/') {
                Guess {
                    glob: format!("{folder}**/{glob}"),
                    narrower: Some(format!("{folder}{glob}")),
                }
            } else {
                let Some(rest) = below(&glob, way) else { continue };
                Guess { glob: format!("{folder}{rest}"), narrower: None }
            };
            if is_kept {
                self.kept.push(guess.glob);
            } else {
                self.ignored.push(guess);
            }
        }
    }
}

fn without_trailing_spaces(line: &str) -> &str {
    let trimmed = line.trim_end_matches(' ');
    if trimmed.ends_with('\\') { line.get(..=trimmed.len()).unwrap_or(line) } else { trimmed }
}

/// What is left of `glob` at the end of `way`, if it can match anything there.
fn below<'a>(mut glob: &'a str, way: &str) -> Option<&'a str> {
    for name in way.split_terminator('/') {
        match glob.split_once('/')? {
            ("**", _) => break,
            (first, rest) if fast_glob::glob_match(first, name) => glob = rest,
            _ => return None,
        }
    }
    Some(glob)
}

/// In our syntax, where braces are special and a backslash only escapes punctuation.
fn glob(line: &str) -> String {
    let mut glob = String::new();
    let mut characters = line.chars();
    while let Some(character) = characters.next() {
        match character {
            '\\' => {
                glob += &characters
                    .next()
                    .map_or("\\".into(), |escaped| exclude::literal(escaped.to_string()))
            }
            '{' | '}' => glob += &exclude::literal(character.to_string()),
            _ => glob.push(character),
        }
    }
    glob
}
