//! Keeping the values of a project's secret files out of what is shown and kept of a check's output.
//!
//! A check may read `.env`, and a failing one often prints what it read. Only a value that is printed
//! as it stands in the file can be recognised.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::check_set::CheckSet;
use crate::base::error::Result;
use crate::base::escape::MASK;
use crate::base::path::join;
use crate::checks::listing::items;
use crate::io::session::Session;
use crate::protected::{SECRET_IN_PROJECT, is_secret_name};
use crate::wit::snapshots::InputSnapshot;

const MAX_FILE_BYTES: u32 = 4 << 20;
/// A shorter value is masked only under a name that says it is secret.
const MIN_BYTES: usize = 6;
/// And one that is shorter than this never is. Values are looked up by this many bytes.
const START_BYTES: usize = 4;
const SECRET_WORDS: [&str; 8] = ["key", "secret", "token", "pass", "pwd", "pin", "auth", "salt"];
/// These tell nothing, and masking them would garble most output.
const ORDINARY: &str = "true false null none test testing debug local localhost development \
    production staging default enabled disabled warning 0.0.0.0 127.0.0.1";
/// pytest and others put this in place of a long value's middle.
const ELLIPSIS: &str = "...";

#[derive(Default)]
pub struct Secrets(FxHashMap<[u8; START_BYTES], Vec<String>>);

impl Secrets {
    pub async fn read(session: &Session, set: &CheckSet, snapshot: &InputSnapshot) -> Result<Self> {
        let project = &set.project;
        let listed = items(&snapshot.listing).chain(items(&snapshot.ignored));
        let listed = listed.filter(|item| is_secret_name(item.path));
        let mut paths = BTreeSet::from_iter(listed.map(|item| project.path(item.path)));
        // The usual ones may lie above the checks' folder, or among too many ignored files to list.
        let folders = set.checks().map(|check| project.path(&check.cwd));
        for folder in folders.chain([project.root.to_string(), project.checks_dir.to_string()]) {
            paths.extend(SECRET_IN_PROJECT.map(|name| join(&folder, name)));
        }
        session
            .observe(|queries| {
                let mut secrets = Self::default();
                for real in paths.iter().filter_map(|path| queries.resolve(path).ok()) {
                    let file = queries.read(&real.path, MAX_FILE_BYTES);
                    let bytes = file.ok().and_then(|file| file.bytes().ok());
                    secrets.add(&String::from_utf8_lossy(bytes.unwrap_or_default()));
                }
                Ok(secrets)
            })
            .await
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Reads `NAME=value`, `name: value` and JSON alike, and takes any other line as part of a key.
    pub fn add(&mut self, file: &str) {
        for line in file.lines().map(|line| line.trim_start_matches('\u{feff}').trim()) {
            if line.starts_with("-----") || line.starts_with('#') {
                continue;
            }
            if line.starts_with(['{', '[', '"']) {
                // JSON. Every second piece is a string, and a name has a colon after it.
                let pieces = Vec::from_iter(between_quotes(line, '"'));
                let strings = pieces.iter().zip(pieces.iter().skip(1)).skip(1).step_by(2);
                for (value, _) in strings.filter(|(_, next)| !next.trim_start().starts_with(':')) {
                    self.add_value(value, false);
                }
            }
            if line.starts_with(['{', '[']) {
                continue;
            }
            // Base64 ends in `=`.
            match line.trim_end_matches('=').contains(['=', ':']) {
                true => {
                    let (name, value) = line.split_once(['=', ':']).unwrap_or_default();
                    let name = name.to_ascii_lowercase();
                    let is_secret = SECRET_WORDS.iter().any(|word| name.contains(word));
                    self.add_readings(value, is_secret);
                }
                // `NAME=` sets nothing.
                false if line.ends_with('=') && !line.contains(char::is_lowercase) => {}
                false => self.add_readings(line.trim_start_matches("- "), false),
            }
        }
    }

    fn add_readings(&mut self, spelled: &str, is_secret: bool) {
        let [shortest, longest] = readings(spelled);
        self.add_value(longest, is_secret);
        if shortest != longest {
            self.add_value(shortest, is_secret);
        }
    }

    fn add_value(&mut self, value: &str, is_secret: bool) {
        let user = value.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
        if let Some((_, password)) = user.and_then(|(user, _)| user.split_once(':')) {
            self.add_value(password, true);
        }
        for part in value.split("\\n").filter(|part| is_secret || part.len() >= MIN_BYTES) {
            let is_ordinary = ORDINARY.split(' ').any(|word| word.eq_ignore_ascii_case(part));
            if let Some(start) = part.as_bytes().first_chunk().filter(|_| !is_ordinary) {
                self.0.entry(*start).or_default().push(part.to_owned());
            }
        }
    }

    pub fn mask(&self, text: &str) -> String {
        if self.is_empty() {
            return text.to_owned();
        }
        let mut masked = String::with_capacity(text.len());
        let mut rest = text;
        while let Some(letter) = rest.chars().next() {
            let values = rest.as_bytes().first_chunk().and_then(|start| self.0.get(start));
            let found = values.into_iter().flatten().filter_map(|value| printed(value, rest));
            let length = found.max();
            match length {
                Some(_) => masked.push_str(MASK),
                None => masked.push(letter),
            }
            rest = rest.get(length.unwrap_or(letter.len_utf8())..).unwrap_or_default();
        }
        masked
    }
}

/// How many bytes at the start of `text` are `value`, whole or with its middle left out.
fn printed(value: &str, text: &str) -> Option<usize> {
    let same = value.bytes().zip(text.bytes()).take_while(|(one, other)| one == other).count();
    if same == value.len() {
        return Some(same);
    }
    let end = text.get(same..).filter(|_| same >= MIN_BYTES)?.strip_prefix(ELLIPSIS)?;
    let mut endings = value.char_indices().filter_map(|(start, _)| value.get(start..));
    Some(same + ELLIPSIS.len() + endings.find(|ending| end.starts_with(ending)).map_or(0, str::len))
}

/// Without its quotes or a comment after it. Programs differ on where a value ends, and a comment
/// may hold quotes too, so this gives the shortest reading and the longest.
fn readings(value: &str) -> [&str; 2] {
    let value = value.trim();
    match value.chars().next().filter(|first| "\"'`".contains(*first)) {
        Some(quote) => {
            let inside = value.get(1..).unwrap_or_default();
            let shortest = between_quotes(inside, quote).next().unwrap_or(inside);
            [shortest, inside.rsplit_once(quote).map_or(inside, |(inside, _)| inside)]
        }
        None => [&["#"][..], &[" #", "\t#"]].map(|marks| {
            let end = marks.iter().filter_map(|mark| value.find(mark)).min();
            let value = end.and_then(|end| value.get(..end)).unwrap_or(value);
            value.trim_end_matches([' ', '\t', ',', '"', '\''])
        }),
    }
}

/// `text`, cut at each `quote` that has no backslash before it.
fn between_quotes(text: &str, quote: char) -> impl Iterator<Item = &str> {
    let mut is_escaped = false;
    text.split(move |letter| {
        let cuts = letter == quote && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        cuts
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(file: &str, text: &str) -> String {
        let mut secrets = Secrets::default();
        secrets.add(file);
        secrets.mask(text)
    }

    #[test]
    fn values_are_masked_however_the_file_spells_them() {
        for file in [
            "PAY=made-up-7731",
            "\u{feff}export PAY = \"made-up-7731\" # live\r\n",
            "PAY=made-up-7731 # live",
            "pay: 'made-up-7731'",
            "{\n  \"pay\": \"made-up-7731\",\n}",
            r#"{"cannot":"made-up-7731","other":1}"#,
            "URL=postgres://me:made-up-7731@db/shop",
            "-----BEGIN KEY-----\nmade-up-7731\n-----END KEY-----",
            r#"KEY="first line\nmade-up-7731\n""#,
        ] {
            assert_eq!(
                masked(file, "cannot use made-up-7731 é"),
                "cannot use [masked] é",
                "{file}"
            );
        }
    }

    #[test]
    fn ordinary_settings_and_names_stay() {
        let file = "PORT=3000\nHOST=localhost\nDB_PASS=test\nPIN=4711\nDATABASE_URL=\n";
        let text = "test localhost:3000 DATABASE_URL=x 4711";
        assert_eq!(masked(file, text), "test localhost:3000 DATABASE_URL=x [masked]");
    }

    #[test]
    fn a_value_that_a_runner_shortened_is_masked_too() {
        assert_eq!(masked("A=made-up-0123456789", "'made-up-0...789' == 1"), "'[masked]' == 1");
    }
}
