//! Each platform's rules for absolute paths and PATH. Nothing is looked up on disk.

use crate::wit::types::Platform;

/// What stands between the folders of PATH.
pub fn path_separator(platform: Platform) -> char {
    if platform == Platform::Windows { ';' } else { ':' }
}

/// Absolute, and neither a network or device path nor an alternate stream.
pub fn is_absolute(platform: Platform, path: &str) -> bool {
    match (platform, path.as_bytes()) {
        (Platform::Windows, [drive, b':', b'/' | b'\\', rest @ ..]) => {
            drive.is_ascii_alphabetic() && !rest.contains(&b':')
        }
        (Platform::Windows, _) => false,
        _ => path.starts_with('/') && !starts_with_two_separators(path),
    }
}

/// Whether a path that the user selected may be opened.
pub fn may_open(platform: Platform, path: &str) -> bool {
    let after_drive = match path.as_bytes() {
        [drive, b':', rest @ ..] if drive.is_ascii_alphabetic() => rest,
        whole => whole,
    };
    platform != Platform::Windows
        || !(starts_with_two_separators(path) || after_drive.contains(&b':'))
}

/// How to fix a path that is not absolute.
pub fn fix_for_relative(platform: Platform, path: &str) -> &'static str {
    if path.starts_with(['~', '$', '%']) {
        "`~` and variables are not expanded; write the full path"
    } else if starts_with_two_separators(path) {
        "a path may not start with two separators"
    } else if platform == Platform::Windows {
        "start with a drive, as in \"C:\\\\Tools\", and use no later colon"
    } else if is_absolute(Platform::Windows, path) {
        "this is a Windows path, and here a path starts with `/`"
    } else {
        "write the full path, starting with `/`; PATH is not searched"
    }
}

fn starts_with_two_separators(path: &str) -> bool {
    matches!(path.as_bytes(), [b'/' | b'\\', b'/' | b'\\', ..])
}
