//! `--format text`: a compact summary for a person.

use std::fmt::{Display, Write};

use crate::base::escape::{is_hidden, visible};
use crate::wit::types::Platform;

const SHOWN_OF_A_LIST: usize = 8;

/// Labelled rows. All text passes through here, so all of it is escaped.
#[derive(Default)]
pub struct Summary(String);

impl Summary {
    pub fn row(&mut self, label: &str, text: impl Display) {
        let _ = writeln!(self.0, "{label:<9} {}", visible(&text.to_string()));
    }

    pub fn rows(self) -> String {
        self.0
    }

    /// The rows, then a closing sentence.
    pub fn finish(self, closing: &str) -> String {
        format!("{}\n{}\n", self.0, visible(closing))
    }
}

/// Arguments, quoted where their edges would be unclear. It is not a shell line.
pub fn command(argv: &[String]) -> String {
    let plain = |it: char| it.is_ascii_alphanumeric() || "_-./=:@,+".contains(it);
    let shown = |argument: &String| {
        if argument.chars().all(plain) { argument.clone() } else { format!("{argument:?}") }
    };
    argv.iter().map(shown).collect::<Vec<_>>().join(" ")
}

/// A path as one word of a command that the user may paste, or `placeholder` if some shell of the
/// platform could misread it.
pub fn pasteable(platform: Platform, path: &str, placeholder: &str) -> String {
    let is_plain = |it: char| it.is_ascii_alphanumeric() || "_-./".contains(it);
    // Inside single quotes, fish still reads a backslash and csh a `!`.
    let is_quotable = |it: char| !is_hidden(it) && !"'\\!\u{fffd}".contains(it);
    let word = if path.starts_with('-') { format!("./{path}") } else { path.to_owned() };
    if !path.is_empty() && path.chars().all(is_plain) {
        word
    } else if !path.is_empty() && platform != Platform::Windows && path.chars().all(is_quotable) {
        format!("'{word}'")
    } else {
        placeholder.to_owned()
    }
}

pub fn duration(ms: u64) -> String {
    match ms {
        0..1_000 => format!("{ms} ms"),
        _ if ms.is_multiple_of(60_000) => format!("{} min", ms / 60_000),
        _ => format!("{}.{} s", ms / 1_000, ms % 1_000 / 100),
    }
}

pub fn age(ms: u64) -> String {
    match ms / 1_000 {
        seconds @ 0..60 => format!("{seconds} s ago"),
        seconds @ 60..3_600 => format!("{} min ago", seconds / 60),
        seconds @ 3_600..172_800 => format!("{} h ago", seconds / 3_600),
        seconds => format!("{} d ago", seconds / 86_400),
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// The first few names, and how many follow.
pub fn shortened(names: &[&str]) -> String {
    match names.split_at_checked(SHOWN_OF_A_LIST) {
        Some((first, rest @ [_, ..])) => format!("{} and {} more", first.join(", "), rest.len()),
        _ => names.join(", "),
    }
}
