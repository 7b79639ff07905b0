//! The one way to ask git: it only reads, and runs nothing that a repository's configuration names.

use crate::wit::sources::GitRun;

pub const MAX_OUTPUT_BYTES: u32 = 64 << 20;
/// Prints the outermost ignored paths. A folder with a tracked file in it is never one of them.
pub const LIST_IGNORED: [&str; 6] =
    ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
const TIMEOUT_MS: u32 = 120_000;
const OPTIONS: [&str; 3] = ["--no-pager", "--no-optional-locks", "--no-replace-objects"];
/// Before 2.35, git would run a monitor named `false`.
const SETTINGS: [&str; 4] = [
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.untrackedCache=false",
];
/// A partial clone would fetch what it lacks, through whatever its remote names.
const VARIABLES: [(&str, &str); 3] =
    [("GIT_ALLOW_PROTOCOL", "none"), ("GIT_NO_LAZY_FETCH", "1"), ("LC_ALL", "C")];

/// A run of `git ARGS`, with no input.
pub fn hardened(args: &[&str]) -> GitRun {
    let settings = SETTINGS.into_iter().flat_map(|setting| ["-c", setting]);
    let args = OPTIONS.into_iter().chain(settings).chain(args.iter().copied());
    GitRun {
        folder: String::new(),
        topic: String::new(),
        args: args.map(str::to_owned).collect(),
        variables: VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned())).into(),
        max_bytes: MAX_OUTPUT_BYTES,
        timeout_ms: TIMEOUT_MS,
        input: Vec::new(),
        scratch_index: false,
        hash_objects: false,
    }
}
