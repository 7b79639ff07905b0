//! OpenSSH's `allowed_signers`: a line is principals, options if any, a key's type, and the key.

use super::envelope::{Envelope, PublicKey};
use crate::base::error::Error;
use crate::json::{self, Limits};
use crate::wit::types::Document;

pub const LIMITS: Limits = Limits { bytes: 256 << 10, depth: 0, values: 0 };
/// What a line's `namespaces` must allow.
const NAMESPACE: &str = "holdshort";
const KEY_TYPE: &str = "ssh-ed25519";
const FORM: &str = "write a line for each signer: a name, a space, and the text of their .pub file";

/// The principals of the first line that vouches for the envelope now.
pub fn signer(
    path: &str,
    file: &Document,
    envelope: &Envelope,
    now_ms: u64,
) -> Result<String, Error> {
    let text = json::decode(file, LIMITS).map_err(|rejection| Error::rejected(path, &rejection))?;
    // OpenSSH would take all that follows for one line, so it cannot be read as several.
    if text.lines().any(|line| line.trim_end().contains('\r')) {
        return Err(Error::new(path, "a line ends in CR alone", "save it with LF or CRLF"));
    }
    let mut objection = None;
    let mut unread = None;
    let mut has_a_key = false;
    for (index, line) in text.lines().enumerate().filter(|(_, line)| !line.trim().starts_with('#'))
    {
        let words = split_outside_quotes(line, |letter| letter == ' ' || letter == '\t');
        let subject = || format!("{path}:{}", index + 1);
        let (principals, options, key) = match words[..] {
            [KEY_TYPE, key, ..] if key != KEY_TYPE => ("", "", key),
            [principals, KEY_TYPE, key, ..] => (principals, "", key),
            [principals, options, KEY_TYPE, key, ..] => (principals, options, key),
            _ => continue,
        };
        let Some(key) = PublicKey::from_ssh(key) else {
            let fix = "copy it whole from the .pub file, on one line";
            unread.get_or_insert_with(|| Error::new(subject(), "its key is damaged", fix));
            continue;
        };
        has_a_key = true;
        if !envelope.is_signed_by(key) {
            continue;
        }
        let principals = principals.trim_matches('"');
        match check_line(principals, options, now_ms / 1_000) {
            Ok(()) => return Ok(principals.to_owned()),
            Err(cause) => {
                let fix = if principals.is_empty() {
                    FORM
                } else {
                    "sign with another key, or fix that line"
                };
                objection.get_or_insert_with(|| Error::new(subject(), cause, fix));
            }
        }
    }
    if !has_a_key {
        return Err(unread.unwrap_or_else(|| Error::new(path, "it lists no Ed25519 key", FORM)));
    }
    Err(objection.unwrap_or_else(|| {
        let cause = format!("no Ed25519 key in {path} made its signature");
        Error::new("the attestation", cause, "it was changed, or its signer is not listed there")
    }))
}

fn check_line(principals: &str, options: &str, now_s: u64) -> Result<(), String> {
    if principals.split(',').all(|principal| principal.is_empty() || principal.starts_with('!')) {
        return Err("the line names no principal".to_owned());
    }
    for option in split_outside_quotes(options, |letter| letter == ',') {
        let (name, value) = option.split_once('=').unwrap_or((option, ""));
        let value = value.trim_matches('"');
        let time = || seconds(value).ok_or_else(|| format!("{name} is not YYYYMMDD[HHMM[SS]][Z]"));
        let (holds, otherwise) = match name.to_ascii_lowercase().as_str() {
            "namespaces" => (lists(value, NAMESPACE), "the key is not for the namespace holdshort"),
            "valid-after" => (now_s >= time()?, "the key is not valid yet"),
            "valid-before" => (now_s <= time()?, "the key has expired"),
            _ => return Err(format!("the option {name} is not supported")),
        };
        if !holds {
            return Err(otherwise.to_owned());
        }
    }
    Ok(())
}

fn split_outside_quotes(text: &str, is_separator: impl Fn(char) -> bool) -> Vec<&str> {
    let mut is_quoted = false;
    let words = text.split(|character| {
        is_quoted ^= character == '"';
        !is_quoted && is_separator(character)
    });
    words.filter(|word| !word.is_empty()).collect()
}

/// An SSH pattern list, which has only `*`, `?` and a leading `!`.
fn lists(patterns: &str, name: &str) -> bool {
    let fits = |pattern: &str| {
        !pattern.contains(['[', '{', '\\', '!']) && fast_glob::glob_match(pattern, name)
    };
    let is_barred = patterns.split(',').filter_map(|pattern| pattern.strip_prefix('!')).any(fits);
    !is_barred && patterns.split(',').any(fits)
}

/// Since 1970. The component knows no time zone, so a time without `Z` is UTC too.
fn seconds(text: &str) -> Option<u64> {
    let digits = text.trim_end_matches(['Z', 'z']);
    if !matches!(digits.len(), 8 | 12 | 14) || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let padded = format!("{digits:0<14}");
    let part = |start, end, least, most| {
        padded.get(start..end)?.parse::<u64>().ok().filter(|number| (least..=most).contains(number))
    };
    let year = part(0, 4, 1970, 9999)?;
    let month = part(4, 6, 1, 12)?;
    let day = part(6, 8, 1, 31)?;
    // Years that start in March put the leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day;
    let hours = (days - 719_469) * 24 + part(8, 10, 0, 23)?;
    Some((hours * 60 + part(10, 12, 0, 59)?) * 60 + part(12, 14, 0, 59)?)
}
