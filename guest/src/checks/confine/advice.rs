//! What to tell the user when confinement is in their way.

use super::{Confine, Level};
use crate::base::error::Error;
use crate::json::Keyword;

/// `reasons` names each level that was tried, and why it failed. Only on Linux is any tried.
pub fn not_given(reasons: &[String]) -> String {
    let levels =
        if reasons.is_empty() { "any confinement".to_owned() } else { reasons.join(" or ") };
    format!("this machine does not give {levels}")
}

/// The machine does not give the policy's level.
pub fn too_low(wanted: Level, reasons: &[String]) -> Error {
    let administrator = match wanted {
        _ if reasons.is_empty() => "only Linux confines checks",
        Level::Isolated => {
            "an administrator can allow user namespaces (Ubuntu: an AppArmor profile with `userns`, \
             or `sysctl kernel.apparmor_restrict_unprivileged_userns=0`; Docker: a seccomp profile \
             that allows them), or you can lower confine.level"
        }
        Level::Restricted | Level::None => {
            "an administrator can turn Landlock on (Linux 6.2 or later, with `landlock` in the `lsm=` \
             boot option, and allowed by any seccomp profile)"
        }
    };
    let cause = format!("it is `{}`, and {}", wanted.word(), not_given(reasons));
    Error::new("confine.level", cause, administrator).and(
        "to accept less, run `holdshort trust --unconfined`, or in CI add --unconfined to \
         --expect-policy",
    )
}

/// Each would give a check all of the user's rights, or more.
const PRIVILEGED: [&str; 4] = ["sudo", "doas", "docker", "podman"];
const OPENER: &str = "; a check that needs sudo or a Docker daemon must have \"unconfined\": true";

/// What was closed to a check that failed, and which key opens it. `said` is its command and output.
pub fn closed<'a>(
    confine: &Confine,
    level: Level,
    said: impl Iterator<Item = &'a String>,
) -> Option<String> {
    let (network, files) = match level {
        Level::None => return None,
        Level::Restricted => {
            ("no network or loopback", "it could write only the project, caches and TMPDIR")
        }
        Level::Isolated => (
            "no network but its own loopback",
            "it could write only caches, TMPDIR and the project but for its inputs, and only \
             confine.keep lasts",
        ),
    };
    let network = (!confine.network).then(|| format!("{network} (confine.network opens it); "));
    let hidden = if confine.hide.is_empty() {
        "your credentials"
    } else {
        "your credentials and confine.hide"
    };
    let mut words = said.flat_map(|text| text.split(|letter: char| !letter.is_ascii_alphabetic()));
    let is_privileged =
        words.any(|word| PRIVILEGED.iter().any(|program| word.eq_ignore_ascii_case(program)));
    // Whoever asks for `none` most likely wants no confinement.
    let opener = if is_privileged || confine.level == Level::None { OPENER } else { "" };
    Some(format!(
        "it ran {}: {}{files}; {hidden} were hidden, and so were your other projects and documents (confine.show opens a path){opener}",
        level.word(),
        network.unwrap_or_default()
    ))
}
