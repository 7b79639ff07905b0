//! The syntax of git's configuration files.
//!
//! Git refuses a file with a malformed line. This reader makes what it can of that line and goes on,
//! so that a credential in such a file is still found.

use std::iter::Peekable;
use std::rc::Rc;
use std::str::Chars;

const BLANKS: [char; 3] = [' ', '\t', '\r'];

pub struct Setting {
    /// In lower case, with any subsection after a dot.
    pub section: Rc<str>,
    /// In lower case.
    pub name: String,
    /// Nothing for a name that stands alone, which means `true`.
    pub value: Option<String>,
}

type Letters<'a> = Peekable<Chars<'a>>;

pub fn settings(text: &str) -> Vec<Setting> {
    let text = text.strip_prefix('\u{feff}').unwrap_or(text).replace("\r\n", "\n");
    let letters = &mut text.chars().peekable();
    let (mut section, mut settings) = (Rc::from(""), Vec::new());
    while let Some(first) = letters.next() {
        match first {
            ' ' | '\t' | '\r' | '\n' => {}
            '#' | ';' => skip_line(letters),
            '[' => section = heading(letters).into(),
            _ => {
                let mut name = String::from(first);
                name.extend(std::iter::from_fn(|| {
                    letters.next_if(|letter| !matches!(letter, '=' | '\n'))
                }));
                let name = name.trim_end_matches(BLANKS).to_ascii_lowercase();
                let value = letters.next_if_eq(&'=').map(|_| value(letters));
                settings.push(Setting { section: Rc::clone(&section), name, value });
            }
        }
    }
    settings
}

fn in_line(letters: &mut Letters<'_>) -> Option<char> {
    letters.next_if(|letter| *letter != '\n')
}

fn skip_line(letters: &mut Letters<'_>) {
    while in_line(letters).is_some() {}
}

/// What follows a `[`.
fn heading(letters: &mut Letters<'_>) -> String {
    let (mut section, mut is_quoted) = (String::new(), false);
    while let Some(letter) = in_line(letters) {
        match letter {
            '"' => {
                is_quoted = !is_quoted;
                section.extend(is_quoted.then_some('.'));
            }
            '\\' if is_quoted => section.extend(in_line(letters)),
            ']' if !is_quoted => break,
            _ if is_quoted || !BLANKS.contains(&letter) => section.push(letter),
            _ => {}
        }
    }
    section.to_ascii_lowercase()
}

/// What follows a `=`.
fn value(letters: &mut Letters<'_>) -> String {
    // `kept` leaves out the blanks at the end that are not quoted.
    let (mut value, mut kept, mut is_quoted) = (String::new(), 0, false);
    while let Some(letter) = in_line(letters) {
        match letter {
            '#' | ';' if !is_quoted => {
                skip_line(letters);
                break;
            }
            _ if BLANKS.contains(&letter) && !is_quoted => {
                value.extend((!value.is_empty()).then_some(letter));
                continue;
            }
            '"' => is_quoted = !is_quoted,
            '\\' => match letters.next() {
                Some('\n') | None => {}
                Some('n') => value.push('\n'),
                Some('t') => value.push('\t'),
                Some('b') => value.push('\x08'),
                Some(escaped) => value.push(escaped),
            },
            _ => value.push(letter),
        }
        kept = value.len();
    }
    value.truncate(kept);
    value
}
