//! Reading the files of a saved git folder. Git cannot be asked, since the folder is not on disk.

use std::collections::BTreeMap;

use crate::checkpoints::contains;
use crate::left_out::last_name;

pub const HEAD: &[u8] = b"HEAD";
pub const PACKED: &[u8] = b"packed-refs";
pub const STASH_LOG: &[u8] = b"logs/refs/stash";

/// By name: an object's id, or `ref: NAME`.
pub type Refs = BTreeMap<Vec<u8>, String>;

pub fn is_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

pub fn is_loose(path: &[u8]) -> bool {
    contains(b"refs", path) && !path.ends_with(b".lock")
}

/// What a loose ref or `HEAD` holds, unless it is damaged.
pub fn value(content: &[u8]) -> Option<&str> {
    let text = str::from_utf8(content).ok()?.trim_end();
    (is_id(text) || text.starts_with("ref: refs/")).then_some(text)
}

/// Nothing if it is damaged.
pub fn packed(content: &[u8]) -> Option<Refs> {
    let lines = content.split(|byte| *byte == b'\n');
    let entries =
        lines.filter(|line| !matches!(line.first(), None | Some(b'#' | b'^'))).map(|line| {
            let (id, name) = line.split_at(memchr::memchr(b' ', line)?);
            let id = str::from_utf8(id).ok().filter(|id| is_id(id))?;
            // The name is about to be used as a path.
            let name = name.get(1..).filter(|name| {
                is_loose(name)
                    && memchr::memmem::find(name, b"..").is_none()
                    && !name.contains(&b'\\')
            })?;
            Some((name.to_vec(), id.to_owned()))
        });
    entries.collect()
}

/// The id that each line of a reflog moved to.
pub fn logged(content: &[u8]) -> impl Iterator<Item = &str> {
    let lines = content.split(|byte| *byte == b'\n');
    let ids =
        lines.filter_map(|line| str::from_utf8(line.split(|byte| *byte == b' ').nth(1)?).ok());
    ids.filter(|id| is_id(id))
}

/// The test of whether git could read the file at this path. Nothing if its form is not known here.
pub fn check_for(path: &[u8]) -> Option<fn(&[u8]) -> bool> {
    let passes = |names: &[u8]| memchr::memmem::find(path, names).is_some();
    let is_log = contains(b"logs", path) || passes(b"/logs/refs/") || path.ends_with(b"/logs/HEAD");
    Some(match last_name(path) {
        _ if is_loose(path) => return None,
        // A worktree or a submodule may be named `logs`, and then this is one of its refs.
        _ if is_log => |content| {
            content.is_empty() || logged(content).next().is_some() || value(content).is_some()
        },
        // A submodule's branch may be named `config`.
        _ if passes(b"/refs/") => return None,
        HEAD => |content| value(content).is_some(),
        PACKED => |content| packed(content).is_some(),
        b"index" => |content| content.starts_with(b"DIRC") && content.len() >= 32,
        b"config" => |content| {
            let content = content.strip_prefix(b"\xef\xbb\xbf").unwrap_or(content);
            matches!(content.trim_ascii_start().first(), Some(b'[' | b'#' | b';'))
        },
        _ => return None,
    })
}

/// Whether the file is named after its content, and so never rightly changes.
pub fn is_object(path: &[u8]) -> bool {
    let names = Vec::from_iter(path.split(|byte| *byte == b'/'));
    let is_hex = |name: &[u8]| name.iter().all(u8::is_ascii_hexdigit);
    match names.as_slice() {
        [.., b"objects", b"pack", name] => {
            name.starts_with(b"pack-") || name.starts_with(b"loose-")
        }
        [.., b"objects", start, name] | [.., b"lfs", b"objects", start, _, name] => {
            start.len() == 2 && name.len() >= 38 && is_hex(start) && is_hex(name)
        }
        _ => false,
    }
}

/// What git was in the middle of writing. Putting it back would only be in git's way.
pub fn is_unfinished(path: &[u8]) -> bool {
    let name = last_name(path);
    name.ends_with(b".lock")
        || name.starts_with(b"tmp_")
        || name.starts_with(b".tmp-")
        || name == b"gc.pid"
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sound_file_is_not_damaged_whatever_its_branch_or_worktree_is_named() {
        let (id, index) = ([b'a'; 40].as_slice(), [&b"DIRC"[..], &[0; 28]].concat());
        let is_sound =
            |path: &str, content| check_for(path.as_bytes()).is_none_or(|check| check(content));
        for path in
            ["refs/heads/logs/rotate", "worktrees/logs/HEAD", "modules/lib/refs/heads/config"]
        {
            assert!(is_sound(path, id), "{path}");
        }
        assert!(is_sound("worktrees/logs/index", &index));
        assert!(!is_sound("worktrees/other/logs/HEAD", b"junk"));
    }

    #[test]
    fn a_packed_ref_that_would_be_a_path_elsewhere_is_damage() {
        let is_sound = |name: &str| {
            check_for(PACKED)
                .is_none_or(|check| check(format!("{} {name}\n", "a".repeat(40)).as_bytes()))
        };
        let names = ["refs/heads/a", "config", "refs/../config", r"refs/a\b"];
        assert_eq!(names.map(is_sound), [true, false, false, false]);
    }

    #[test]
    fn objects_and_unfinished_files_are_told_by_their_names() {
        let object =
            |start: &str| is_object(format!("objects/{start}/{}", "a".repeat(38)).as_bytes());
        assert!(object("ab") && !object("xy") && !is_object(b"objects/ab/cd"));
        let names = ["index.lock", "objects/tmp_obj_a", "objects/pack/.tmp-1", "gc.pid", "HEAD"];
        assert_eq!(
            names.map(|name| is_unfinished(name.as_bytes())),
            [true, true, true, true, false]
        );
    }
}
