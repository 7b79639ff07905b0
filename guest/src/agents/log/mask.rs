//! Masking tokens and passwords in a command's text.
//!
//! The text may be cut short, or be no valid shell, so it is not parsed as one. A credential is told
//! by the name before it, its place in a URL, its issuer's prefix, or the option that takes it.

use std::ops::Range;

pub use crate::base::escape::MASK;

/// How the name of a credential ends, in lower case and without `_` or `-`.
const NAME_ENDINGS: [&str; 17] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "token",
    "apikey",
    "accesskey",
    "privatekey",
    "secretkey",
    "secretkeybase",
    "credential",
    "credentials",
    "authorization",
    "cookie",
    "bearer",
    "signature",
    "storepass",
];
/// These count only as a name's whole last word.
const LAST_WORDS: [&str; 7] = ["pass", "pwd", "pw", "key", "auth", "pat", "sig"];
const ISSUERS: [&str; 24] = [
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "sk-",
    "sk_live_",
    "sk_test_",
    "rk_live_",
    "whsec_",
    "xoxb-",
    "xoxp-",
    "xoxa-",
    "xapp-",
    "AKIA",
    "ASIA",
    "AIza",
    "ya29.",
    "npm_",
    "pypi-",
    "hf_",
    "eyJ",
];
const MIN_TOKEN_BYTES: usize = 20;
/// The start of a word of the command, and a later option whose value is then a credential.
const OPTIONS: [(&str, &str); 13] = [
    ("mysql", "-p"),
    ("mariadb", "-p"),
    ("mongo", "-p"),
    ("sshpass", "-p"),
    ("login", "-p"),
    ("redis-cli", "-a"),
    ("sqlcmd", "-P"),
    ("curl", "-u"),
    ("curl", "--user"),
    ("curl", "-b"),
    ("curl", "--proxy-user"),
    ("secret", "--body"),
    ("secret", "--from-literal"),
];
/// The ways to write an apostrophe between single quotes.
const APOSTROPHES: [&str; 2] = [r"'\''", r#"'"'"'"#];
/// With one of these in a string, what it echoes is a credential.
const READ_FROM_STDIN: [&str; 4] = ["--password-stdin", "--with-token", "sudo -S", "secret set"];

/// Masks both, and in `reason` also each credential of `subject` that it quotes alone.
pub fn mask(subject: &str, reason: &str) -> (String, String) {
    let in_subject = credentials(subject);
    let mut in_reason = credentials(reason);
    let values = in_subject.iter().filter_map(|range| subject.get(range.clone()));
    for value in values.filter(|value| value.len() >= 4) {
        in_reason.extend(reason.match_indices(value).map(|(start, _)| start..start + value.len()));
    }
    (masked(subject, in_subject), masked(reason, in_reason))
}

pub fn holds_a_credential(text: &str) -> bool {
    !credentials(text).is_empty()
}

fn masked(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let mut result = String::new();
    let mut done = 0;
    for range in ranges {
        if let Some(plain) = text.get(done..range.start) {
            result.extend([plain, MASK]);
        }
        done = done.max(range.end);
    }
    result + from(text, done)
}

fn credentials(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut previous = "";
    let mut previous_end = 0;
    let mut options: Vec<&str> = Vec::new();
    let reads_stdin = READ_FROM_STDIN.iter().any(|option| text.contains(option));
    for (start, word) in words(text) {
        let end = start + word.len();
        if text.get(previous_end..start).is_some_and(ends_command) {
            options.clear();
        }
        found.extend(is_token(word).then_some(start..end));
        found.extend(after_name(text, start, word, previous));
        found.extend(from(text, end).starts_with("://").then(|| in_url(text, end + 3)).flatten());
        for option in &options {
            match word.strip_prefix(option) {
                Some("") => {
                    let rest = from(text, end);
                    let given = rest.strip_prefix('=').unwrap_or_else(|| next_word(rest));
                    found.extend(value(text, text.len() - given.len()));
                }
                Some(_) if option.len() == 2 => found.extend(value(text, start + 2)),
                _ => {}
            }
        }
        let taken = OPTIONS.iter().filter(|(program, _)| word.starts_with(program));
        options.extend(taken.map(|(_, option)| *option));
        options.sort_unstable();
        options.dedup();
        if reads_stdin && matches!(word, "echo" | "printf") {
            let length = from(text, end).find(['|', '\n']).unwrap_or(text.len() - end);
            found.extend(
                (!from(text, end).trim_start_matches([' ', '"']).starts_with('$'))
                    .then_some(end + 1..end + length),
            );
        }
        if word == "PRIVATE" && from(text, end).starts_with(" KEY-----") {
            let body = end + " KEY-----".len();
            let is_start = text
                .get(..start)
                .and_then(|before| before.rsplit("-----").next())
                .is_some_and(|label| label.starts_with("BEGIN"));
            let length = from(text, body).find("-----END").unwrap_or(text.len() - body);
            found.extend(is_start.then_some(body..body + length));
        }
        (previous, previous_end) = (word, end);
    }
    found.retain(|range| {
        text.get(range.clone()).is_some_and(|secret| !secret.is_empty() && secret != MASK)
    });
    found
}

fn ends_command(gap: &str) -> bool {
    gap.contains([';', '|']) || gap.contains("&&")
}

/// Each run of the characters that names and tokens are made of, after its offset.
fn words(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut offset = 0;
    let is_gap =
        |letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '_' | '-' | '.');
    text.split_inclusive(is_gap).filter_map(move |piece| {
        let start = offset;
        offset += piece.len();
        Some((start, piece.trim_end_matches(is_gap))).filter(|(_, word)| !word.is_empty())
    })
}

fn is_token(word: &str) -> bool {
    word.len() >= MIN_TOKEN_BYTES
        && ISSUERS.iter().any(|prefix| word.starts_with(prefix))
        && word.contains(|letter: char| letter.is_ascii_digit() || letter.is_ascii_uppercase())
}

/// The value in `NAME=VALUE`, `Name: VALUE`, `"name": "VALUE"`, `--name VALUE` or `set name VALUE`.
fn after_name(text: &str, start: usize, name: &str, previous: &str) -> Option<Range<usize>> {
    let lower = name.to_ascii_lowercase();
    let joined = lower.replace(['_', '-'], "");
    let is_plainly_secret = NAME_ENDINGS.iter().any(|ending| joined.ends_with(ending));
    let last_word = lower.rsplit(['_', '-', '.']).next().unwrap_or_default();
    if !is_plainly_secret && (!LAST_WORDS.contains(&last_word) || name == "PWD") {
        return None;
    }
    let rest = from(text, start + name.len());
    let offset_of = |rest: &str| text.len() - rest.len();
    let unquoted = rest.trim_start_matches(['\\', '"', '\'']);
    if let Some(assigned) = unquoted.trim_start_matches(' ').strip_prefix('=') {
        let is_spaced = unquoted.starts_with(' ');
        return value(text, offset_of(if is_spaced { assigned.trim_start() } else { assigned }));
    }
    // Neither `token::tests` nor `auth:build` gives a value.
    let has_colon = is_plainly_secret || unquoted.starts_with(": ") && name.contains('-');
    if let Some(given) =
        unquoted.strip_prefix(':').filter(|value| has_colon && !value.starts_with(':'))
    {
        let given = given.trim_start_matches(' ');
        if !matches!(joined.as_str(), "authorization" | "proxyauthorization" | "cookie")
            || given.starts_with(['"', '\'', '\\'])
        {
            return value(text, offset_of(given));
        }
        // A header's value has spaces in it, and runs to the closing quote.
        let length = given.find(['"', '\'', '\n', '`']).unwrap_or(given.len());
        let is_variable = given.get(..length)?.rsplit(' ').next()?.starts_with('$');
        return (!is_variable).then(|| offset_of(given)..offset_of(given) + length);
    }
    let takes_next_word = name.starts_with('-') && (is_plainly_secret || last_word == "pass")
        || is_plainly_secret && (previous == "set" || name.starts_with('_'))
        || name == "Bearer"
        || name == "PASSWORD";
    let next = Some(next_word(rest)).filter(|next| next.len() < rest.len())?;
    value(text, offset_of(next)).filter(|_| takes_next_word && !next.starts_with('-'))
}

/// Without the blanks and the continued lines that it starts with.
fn next_word(mut text: &str) -> &str {
    while let Some(rest) = [" ", "\t", "\\\n"].iter().find_map(|gap| text.strip_prefix(gap)) {
        text = rest;
    }
    text
}

/// The shell word at `start`, inside its quotes. Nothing if it only names a variable or a command.
fn value(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = from(text, start);
    let mut quotes = APOSTROPHES.into_iter().chain(["\\\"", "\"", "'"]);
    let quote = quotes.find(|quote| rest.starts_with(quote));
    let inside = from(rest, quote.map_or(0, str::len));
    let (mut is_escaped, mut resumes_at) = (false, 0);
    let length = inside.char_indices().find(|&(offset, character)| {
        if quote == Some("'") && offset >= resumes_at {
            let mut joints = APOSTROPHES.iter();
            let joint = joints.find(|joint| from(inside, offset).starts_with(**joint));
            resumes_at = offset + joint.map_or(0, |joint| joint.len());
        }
        let is_end = match quote {
            Some(quote) => from(inside, offset).starts_with(quote),
            None => character.is_whitespace() || "\"'`;&|<>)".contains(character),
        };
        let ends_here = is_end && !is_escaped && offset >= resumes_at;
        is_escaped = !is_escaped && character == '\\' && quote != Some("'");
        ends_here
    });
    let start = text.len() - inside.len();
    let end = length.map_or(text.len(), |(length, _)| start + length);
    (quote == Some("'") || !inside.starts_with('$')).then_some(start..end)
}

/// The password of the URL whose authority begins at `start`, or a token in place of its user.
fn in_url(text: &str, start: usize) -> Option<Range<usize>> {
    let authority = from(text, start).split([' ', '\n', '/', '"', '\'', '`']).next()?;
    let Some((user, _)) = authority.rsplit_once('@') else {
        // A text that was cut short can end in the middle of a password.
        let (name, rest) = authority.split_once(':')?;
        let is_cut = rest.ends_with("...") || start + authority.len() == text.len();
        let is_port = rest.trim_end_matches('.').bytes().all(|byte| byte.is_ascii_digit());
        return (is_cut && !is_port).then_some(start + name.len() + 1..start + authority.len());
    };
    let secret = match user.split_once(':') {
        Some((name, "" | "x-oauth-basic")) => start..start + name.len(),
        Some((name, _)) => start + name.len() + 1..start + user.len(),
        None if user.len() >= MIN_TOKEN_BYTES => start..start + user.len(),
        None => return None,
    };
    (!from(text, secret.start).starts_with('$')).then_some(secret)
}

fn from(text: &str, offset: usize) -> &str {
    text.get(offset..).unwrap_or_default()
}
