//! What a run's output shows, as data, and the part of it that a reader is shown first.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::hints;
use super::secrets::Secrets;
use crate::base::digest::Digest;
use crate::base::escape::{visible, without_colours};
use crate::checks::results::Results;
use crate::wit::effects::Launched;

const VERSION: u8 = 1;
/// Stands for lines that are left out.
pub const GAP: &str = "[…]";
/// Of the output that is kept in the store.
const KEPT_BYTES: usize = 1 << 20;
/// Of a failure that is shown. Agents cut a longer message from a hook.
const SHOWN_BYTES: usize = 6 << 10;
const SHOWN_NAMES: usize = 20;
const NAME_BYTES: usize = 300;
/// Of output in which no failure was recognised.
const FIRST_LINES: usize = 20;
const LAST_LINES: usize = 40;

/// It holds no value of a secret file.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Findings {
    version: u8,
    pub results: Results,
    /// The line that names a missing program or package, if no test passed.
    pub not_installed: Option<String>,
    /// Likely causes outside the project's code.
    pub hints: Vec<String>,
    /// A digest of the output's lines, whatever their order and the numbers in them.
    pub gist: String,
}

/// A run's output without colour codes. Its secrets are not masked yet.
pub struct Printed {
    pub text: String,
    is_cut: bool,
}

impl Printed {
    pub fn of(launched: &Launched, total_bytes: u64) -> Self {
        let Launched { head, tail, .. } = launched;
        let is_cut = total_bytes > (head.len() + tail.len()) as u64;
        let bytes = if is_cut {
            // Part of a line could be part of a secret, which would not be recognised.
            let end = head.iter().rposition(|byte| *byte == b'\n').map_or(0, |end| end + 1);
            let start = tail.iter().position(|byte| *byte == b'\n').unwrap_or_default();
            let [head, tail] = [head.get(..end), tail.get(start..)].map(Option::unwrap_or_default);
            [head, GAP.as_bytes(), tail].concat()
        } else {
            [&head[..], tail].concat()
        };
        Self { text: without_colours(&String::from_utf8_lossy(&bytes)), is_cut }
    }

    /// As the store keeps it.
    pub fn kept(&self, secrets: &Secrets) -> String {
        // Masking is slow, so most of a long text goes first. The second cut takes the torn ends.
        both_ends(&secrets.mask(&both_ends(&self.text, 2 * KEPT_BYTES)), KEPT_BYTES)
    }
}

impl Findings {
    /// `tops` are the folders that stood for the project in this run.
    pub fn of(printed: &Printed, tops: &[&str], secrets: &Secrets) -> Self {
        // A copy of the project must give the same names.
        let text = tops.iter().fold(printed.text.clone(), |text, top| {
            text.replace(&format!("{top}/"), "").replace(&format!("{top}'"), ".'")
        });
        let without_numbers = text.replace(|letter: char| letter.is_ascii_digit(), "");
        let lines = BTreeSet::from_iter(without_numbers.lines().map(str::as_bytes));
        let gist = Digest::frame("holdshort-check-output-v1", lines).to_string();
        let mut results = Results::read(&text, printed.is_cut);
        let has_a_pass = results.counts.is_some_and(|counts| counts.passed > 0);
        // A test that is named has started, unless it stands for a module that did not load.
        let not_installed = hints::not_installed(&text).filter(|line| {
            !has_a_pass && (results.failed.is_empty() || hints::missing_library(line).is_some())
        });
        let mut not_installed = not_installed.map(String::from);
        for text in results.texts_mut().chain(&mut not_installed) {
            *text = both_ends(&secrets.mask(text), SHOWN_BYTES);
        }
        Self { version: VERSION, results, not_installed, hints: Vec::new(), gist }
    }

    /// Output that is gone may have held anything, as output that was cut may.
    pub fn unknown() -> Self {
        Self { results: Results { is_cut: true, ..Results::default() }, ..Self::default() }
    }

    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().filter(|findings: &Self| findings.version == VERSION)
    }

    /// The failing tests by name and the first failure, or else the likeliest lines of `output`.
    pub fn excerpt(&self, output: &str) -> String {
        let names = Vec::from_iter(self.results.failures());
        let mut text = String::new();
        for name in names.iter().take(SHOWN_NAMES) {
            let start = name.get(..name.floor_char_boundary(NAME_BYTES)).unwrap_or(name);
            text.extend(["failing: ", start, "\n"]);
        }
        if names.len() > SHOWN_NAMES {
            text += &format!("failing: {} more\n", names.len() - SHOWN_NAMES);
        }
        text.extend((!names.is_empty()).then_some("\n"));
        match &self.results.first_failure {
            Some(first) => text.extend([first, "\n", GAP]),
            None => text += &both_ends(&likeliest_lines(output), SHOWN_BYTES),
        }
        shown(&text)
    }
}

/// The lines around the first that speaks of a failure, and the last ones.
fn likeliest_lines(output: &str) -> String {
    let lines = Vec::from_iter(output.lines());
    let (earlier, last) = lines.split_at(lines.len().saturating_sub(LAST_LINES));
    let speaks_of_failure = |line: &&str| {
        let line = line.to_ascii_lowercase();
        ["error", "fail", "panic", "traceback"].iter().any(|word| line.contains(word))
    };
    let start = earlier.iter().position(speaks_of_failure).unwrap_or_default().saturating_sub(2);
    let mut chosen = Vec::from_iter((start > 0).then_some(GAP));
    chosen.extend(earlier.iter().skip(start).take(FIRST_LINES));
    chosen.extend((start + FIRST_LINES < earlier.len()).then_some(GAP));
    chosen.extend(last);
    chosen.join("\n")
}

/// Without its middle, if it is longer than `max_bytes`.
fn both_ends(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let start = text.get(..text.floor_char_boundary(max_bytes / 2)).unwrap_or_default();
    let end = text.get(text.ceil_char_boundary(text.len() - max_bytes / 2)..).unwrap_or_default();
    let start = start.rsplit_once('\n').map_or(start, |(lines, _)| lines);
    let end = end.split_once('\n').filter(|(_, lines)| !lines.is_empty()).map_or(end, |cut| cut.1);
    [start, GAP, end].join("\n")
}

/// Safe for a terminal, with every line ended.
pub fn shown(text: &str) -> String {
    text.lines().map(|line| format!("{}\n", visible(&line.replace('\t', "    ")))).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excerpt(text: String) -> String {
        let printed = Printed { text, is_cut: false };
        Findings::of(&printed, &["/app"], &Secrets::default()).excerpt(&printed.text)
    }

    #[test]
    fn an_early_failure_is_shown_though_passes_follow_it() {
        let passes = "ok\n".repeat(100);
        assert_eq!(
            excerpt(format!("1..101\nnot ok 1 - /app/total\n# got 2\n{passes}")),
            "failing: total\n\nnot ok 1 - total\n# got 2\n[…]\n"
        );
        let unknown = excerpt(format!("{passes}Error: no total\n{passes}the end\n"));
        assert!(unknown.starts_with("[…]\nok\nok\nError: no total\n"), "{unknown}");
        assert!(unknown.ends_with("the end\n") && unknown.lines().count() == 62, "{unknown}");
    }

    #[test]
    fn short_output_is_shown_whole_and_one_long_line_is_cut() {
        assert_eq!(excerpt("a\n\tb\n".to_owned()), "a\n    b\n");
        assert!(excerpt("é".repeat(100_000)).len() < SHOWN_BYTES + 10);
    }
}
