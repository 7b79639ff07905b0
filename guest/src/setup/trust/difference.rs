//! Showing a file as a difference from what was last trusted.

use similar::{Algorithm, ChangeTag};

use crate::base::escape::visible;
use crate::base::summary::command;
use crate::checks::policy;
use crate::commands::rules::{self, Origin};
use crate::document::diagnostic::text_of;
use crate::project::{CHECKS, RULES};
use crate::wit::types::Document;

/// Enough to see which check or list a line belongs to.
const CONTEXT_LINES: usize = 8;

pub fn show(path: &str, before: Option<&Document>, now: Option<&Document>) -> String {
    let (old, new) =
        (before.map(text_of).unwrap_or_default(), now.map(text_of).unwrap_or_default());
    let (old, new) = (Vec::from_iter(old.lines()), Vec::from_iter(new.lines()));
    let heading = match (before, now) {
        (None, _) => "is new",
        (_, None) => "was deleted",
        _ if old == new => "differs only in its line endings or encoding",
        _ => "has changed since it was trusted",
    };
    let mut text = format!("{path} {heading}\n");
    let changes = similar::capture_diff_slices(Algorithm::Myers, &old, &new);
    for (index, group) in similar::group_diff_ops(changes, CONTEXT_LINES).iter().enumerate() {
        text += if index > 0 { "  …\n" } else { "" };
        for change in group.iter().flat_map(|operation| operation.iter_changes(&old, &new)) {
            let mark = match change.tag() {
                ChangeTag::Equal => ' ',
                ChangeTag::Delete => '-',
                ChangeTag::Insert => '+',
            };
            text += &format!("{mark} {}\n", visible(&change.value().replace('\t', "  ")));
        }
    }
    text.extend(now.filter(|_| path == CHECKS).map(unconfined_checks));
    text.extend(now.filter(|_| path == RULES).map(sandbox_openings));
    text + "\n"
}

/// Each is named whether or not its lines changed.
fn sandbox_openings(document: &Document) -> String {
    let sandbox = rules::read(document, Origin::Project).unwrap_or_default().sandbox;
    let listed = |start: &str, items: Vec<String>| {
        (!items.is_empty()).then(|| format!("{start} {}", items.join(", ")))
    };
    let openings = [
        sandbox.is_off.then(|| "agents' commands get no sandbox".to_owned()),
        listed(
            "these run outside the sandbox:",
            sandbox.outside.into_iter().map(|rule| rule.text).collect(),
        ),
        sandbox.network.then(|| "the sandbox can use the network".to_owned()),
        listed(
            "the sandbox can reach this machine's ports",
            sandbox.ports.iter().map(u16::to_string).collect(),
        ),
        listed("the sandbox can read", sandbox.show),
    ];
    openings.iter().flatten().map(|opening| format!("! {}\n", visible(opening))).collect()
}

/// Each is named whether or not its lines changed, since the policy's `env` can change what it runs.
fn unconfined_checks(document: &Document) -> String {
    let checks = policy::read(document).map(|policy| policy.checks).unwrap_or_default();
    let lines = checks.iter().filter(|check| check.unconfined).map(|check| {
        let command = command(&check.argv);
        format!("! {} runs unconfined, with all your rights: {}\n", check.id, visible(&command))
    });
    lines.collect()
}
