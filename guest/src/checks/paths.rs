//! The path rule, for declared and discovered paths alike.

use super::format::{self, Format};
use crate::base::error::Error;
use crate::json::Cause;

/// The target itself.
pub const ROOT: &str = ".";
const ENV_TEMPLATES: [&str; 3] = [".env.example", ".env.sample", ".env.template"];

pub struct PathFault {
    pub cause: Cause,
    pub fix: &'static str,
}

impl PathFault {
    pub fn error(self, path: &str) -> Error {
        Error::new(path, self.cause, self.fix)
    }
}

fn fault(cause: impl Into<Cause>, fix: &'static str) -> Result<(), PathFault> {
    Err(PathFault { cause: cause.into(), fix })
}

/// Checks a path below the target.
pub fn check(format: Format, path: &str) -> Result<(), PathFault> {
    check_with(format, path, |name| is_private(format, name))
}

/// As [`check`], for a path that git tracks. A committed `.env` is a fixture, not a secret.
pub fn check_tracked(format: Format, path: &str) -> Result<(), PathFault> {
    check_with(format, path, |name| name.eq_ignore_ascii_case(".git"))
}

fn check_with(
    format: Format,
    path: &str,
    is_private: impl Fn(&str) -> bool,
) -> Result<(), PathFault> {
    if path.starts_with('/') {
        return fault("absolute path", "write it relative to the target");
    }
    check_length(format, path)?;
    path.split('/').try_for_each(|name| check_name(format, name, is_private(name)))
}

/// As [`check`], where the target itself will do.
pub fn check_or_root(format: Format, path: &str) -> Result<(), PathFault> {
    if path == ROOT { Ok(()) } else { check(format, path) }
}

/// Checks a path that the user gave on the command line, without its leading `./`.
pub fn selected(format: Format, given: &str) -> Result<&str, Error> {
    let path = given.trim_start_matches("./");
    format::apply(format, |format| check(format, path).map_err(|fault| fault.error(given)))?;
    Ok(path)
}

/// Whether `path` is `folder` or lies below it.
pub fn is_within(path: &str, folder: &str) -> bool {
    folder == ROOT
        || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// Whether either path is within the other.
pub fn meet(one: &str, other: &str) -> bool {
    is_within(other, one) || is_within(one, other)
}

/// Whether any of `items`, which are in path order, lies below `folder`.
pub fn any_below<T>(items: &[T], folder: &str, path: impl Fn(&T) -> &str) -> bool {
    let start = if folder == ROOT { String::new() } else { format!("{folder}/") };
    let first = items.get(items.partition_point(|item| path(item) < start.as_str()));
    first.is_some_and(|item| path(item).starts_with(&start))
}

/// A path with each backslash, control character and byte that is not UTF-8 as `\xNN`.
pub fn escaped(path: &[u8]) -> String {
    let hex = |bytes: &[u8]| String::from_iter(bytes.iter().map(|byte| format!("\\x{byte:02x}")));
    let mut text = String::new();
    for chunk in path.utf8_chunks() {
        for character in chunk.valid().chars() {
            if character == '\\' || character.is_control() {
                text += &hex(character.encode_utf8(&mut [0; 4]).as_bytes());
            } else {
                text.push(character);
            }
        }
        text += &hex(chunk.invalid());
    }
    text
}

pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or(ROOT, |(parent, _)| parent)
}

/// `relative` from `folder`, without its `.` and `..` parts. Nothing if it leaves the target.
pub fn joined(folder: &str, relative: &str) -> Option<String> {
    let mut names = Vec::new();
    for name in folder.split('/').chain(relative.split('/')) {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            _ => names.push(name),
        }
    }
    Some(if names.is_empty() { ROOT.to_owned() } else { names.join("/") })
}

/// The folders above `path`, outermost first, without the target itself.
pub fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').filter_map(|(end, _)| path.get(..end))
}

/// The folders above `path`, outermost first and without the target itself, and then `path`.
pub fn with_folders_above(path: &[u8]) -> impl Iterator<Item = &[u8]> {
    let slashes = path.iter().enumerate().filter(|(_, byte)| **byte == b'/');
    slashes.filter_map(|(end, _)| path.get(..end)).chain([path])
}

fn check_length(format: Format, path: &str) -> Result<(), PathFault> {
    let limit = format.bounds().path_bytes;
    if path.len() > limit {
        return fault(Cause::MoreThan(limit as u64, "bytes in a path"), "shorten it");
    }
    Ok(())
}

fn check_name(format: Format, name: &str, is_private: bool) -> Result<(), PathFault> {
    let portable =
        |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b' ' | b'-');
    let is_portable = name.bytes().all(portable);
    match name {
        "" => fault("empty part in a path", "write it as \"src\", with no trailing or doubled `/`"),
        "." => fault("`.` in a path", "name a file or folder as in \"src\", with no `./`"),
        ".." => fault("`..` in a path", "name a path inside the target"),
        _ if !is_portable && name.contains('\\') => {
            fault("backslash in a path", "separate folders with `/`, or rename the file")
        }
        _ if !is_portable && name.contains(char::is_control) => {
            fault("control character in a name", "rename it")
        }
        _ if is_private => fault(
            "`.git`, `.env` and `.env.*` are never read",
            if format.features().exclude {
                "list it under \"exclude\", or move it out of the inputs"
            } else {
                "move it out of the inputs, or exclude it with \"format_version\": 2"
            },
        ),
        _ if format.features().any_name => Ok(()),
        _ if !is_portable => {
            fault("a name may only hold A-Z, a-z, 0-9, space, `_`, `.` and `-`", "rename it")
        }
        _ if name.starts_with(' ') || name.ends_with([' ', '.']) => {
            fault("a name starts with a space, or ends with a space or a dot", "rename it")
        }
        _ => Ok(()),
    }
}

/// History and secrets, in any letter case.
pub fn is_private(format: Format, name: &str) -> bool {
    let is = |other: &&str| name.eq_ignore_ascii_case(other);
    name.starts_with('.')
        && ([".git", ".env"].iter().any(is)
            || name.get(..5).is_some_and(|start| start.eq_ignore_ascii_case(".env.")))
        && !(format.features().env_templates && ENV_TEMPLATES.iter().any(is))
}
