//! How Git Bash and Windows spell a path.

use crate::base::path;

/// `/d/app`, `d:/app` and `D:\app` as `D:/app`. Nothing for a path that names no drive.
pub fn with_drive(path: &str) -> Option<String> {
    let (drive, names) = match path.as_bytes() {
        [b'/', drive] | [b'/', drive, b'/', ..] => {
            (drive, path.get(3..).unwrap_or_default().into())
        }
        [drive, b':', b'/' | b'\\', ..] => (drive, path.get(3..)?.replace('\\', "/")),
        _ => return None,
    };
    drive.is_ascii_alphabetic().then(|| format!("{}:/{names}", drive.to_ascii_uppercase() as char))
}

/// No name on Windows holds a wildcard, so Git Bash stores a private character in its place.
pub fn as_stored(unmatched_glob: &str) -> String {
    unmatched_glob.replace('*', "\u{f02a}").replace('?', "\u{f03f}")
}

/// Windows has other spellings for a name: short ones, streams, devices, wildcards, and dots or spaces after it.
/// And above a drive, `..` leads Git Bash on to the other drives, where Windows stays put.
pub fn is_plain(path: &str) -> bool {
    let descend = |depth: usize, name: &str| match name {
        "" | "." => Some(depth),
        ".." => depth.checked_sub(1),
        _ => is_plain_name(name).then_some(depth + 1),
    };
    path::below_root(path).is_some_and(|names| names.split('/').try_fold(0, descend).is_some())
}

fn is_plain_name(name: &str) -> bool {
    let stem = name.split('.').next().unwrap_or_default().to_ascii_lowercase();
    let stem = stem.trim_end_matches(|letter: char| letter.is_ascii_digit() || letter == ' ');
    !(name.contains(['\\', ':', '~', '*', '?', '<', '>', '"'])
        || name.ends_with(['.', ' '])
        || matches!(stem, "con" | "prn" | "aux" | "nul" | "com" | "lpt"))
}
