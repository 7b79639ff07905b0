//! Why a check has no evidence, and what would help where a plain run would not.

use serde::{Deserialize, Serialize};

use super::check_state::Reader;
use super::evidence::{LISTINGS, LastRun};
use super::ignored::{self, CLEAN};
use super::project_state::{Drift, PreparedCheck, ProjectState};
use crate::base::summary::shortened;
use crate::checks::confine::Level;
use crate::checks::listing::items;
use crate::io::queries::Queries;

const CONVERTED: &str = "no run counts for such a commit, so leave those files out of the check's \
    `inputs`, or commit them as they are to be checked out and mark them `-text -filter -ident` in \
    .gitattributes";
const CRLF: &str = "git hides that difference, so delete those files and check them out again \
    before you verify";
const MODES: &str = "git may hide that difference, so first make the modes agree, with `chmod` or \
    `git update-index --chmod`";

#[derive(Clone, Serialize, Deserialize)]
pub struct Stale {
    pub reason: String,
    /// In place of the advice to run the check.
    pub fix: Option<String>,
}

impl<T: Into<String>> From<T> for Stale {
    fn from(reason: T) -> Self {
        Self { reason: reason.into(), fix: None }
    }
}

pub fn explain(
    reader: &Reader<'_>,
    queries: &Queries<'_>,
    view: &ProjectState<'_>,
    prepared: &PreparedCheck<'_>,
) -> Stale {
    let (set, store) = (reader.set, reader.store);
    if let Some(stale) = set.commit.as_ref().and_then(|_| converted(view, prepared)) {
        return stale;
    }
    if let Some(folder) = view.snapshot.crowded.as_ref().filter(|_| !set.clean) {
        return ignored::too_many(folder).into();
    }
    let Some(last) = store.last_run(queries, &prepared.check.id) else {
        return "it has not run here yet".into();
    };
    let (mut phrases, mut fix) = (Vec::new(), None);
    if last.key.inputs != prepared.key.inputs {
        if let Some(before) = store.bytes(queries, LISTINGS, &last.listing) {
            let mut drift =
                Drift::between(prepared.check.coverage(), before, &view.snapshot.listing);
            drift.rewritten.clear();
            let is_crlf = |path: &mut &str| reader.crlf.iter().any(|crlf| crlf == path);
            let crlf = Vec::from_iter(drift.changed.extract_if(.., is_crlf));
            phrases = drift.phrases();
            if !crlf.is_empty() {
                phrases.push(format!(
                    "{} has CRLF line endings only in the working tree",
                    shortened(&crlf)
                ));
                fix = Some(CRLF.to_owned());
            } else if set.commit.is_some() && !drift.modes.is_empty() {
                fix = Some(MODES.to_owned());
            }
        }
        if phrases.is_empty() {
            phrases.push("its inputs changed".to_owned());
        }
    }
    phrases.extend(last.key.differences(&prepared.key).map(str::to_owned));
    if last.key.ignored != prepared.key.ignored {
        let seen = last.ignored.as_ref().and_then(|name| store.bytes(queries, LISTINGS, name));
        if last.key.ignored.is_empty() {
            phrases.push("an older release ran it, and did not look at ignored files".to_owned());
        } else if set.clean {
            if phrases.is_empty() {
                return not_clean(reader, queries, &last, seen);
            }
        } else if last.key.ignored == CLEAN {
            phrases.push("it last ran without the ignored files".to_owned());
        } else {
            let drift = seen
                .map(|seen| Drift::of_ignored(set, prepared.check, seen, &view.snapshot.ignored));
            let drift = drift.filter(|drift| !drift.is_empty());
            phrases.extend(drift.unwrap_or_else(|| vec!["an ignored file changed".to_owned()]));
        }
    }
    if phrases.is_empty() {
        phrases.push("its evidence is gone or damaged".to_owned());
    }
    Stale { reason: phrases.join("; "), fix }
}

/// A commit's file has no digest if a checkout might write other bytes.
fn converted(view: &ProjectState<'_>, prepared: &PreparedCheck<'_>) -> Option<Stale> {
    let covers = prepared.check.coverage();
    let unread = items(&view.snapshot.listing).filter(|item| !item.is_read());
    let unread = unread.filter(|item| item.is_file() || item.is_link()).map(|item| item.path);
    let paths = Vec::from_iter(unread.filter(|path| covers(path)));
    (!paths.is_empty()).then(|| Stale {
        reason: format!(
            "a checkout may convert {}, through line endings, a filter or core.symlinks",
            shortened(&paths)
        ),
        fix: Some(CONVERTED.to_owned()),
    })
}

fn not_clean(
    reader: &Reader<'_>,
    queries: &Queries<'_>,
    last: &LastRun,
    seen: Option<&[u8]>,
) -> Stale {
    let names = seen.and_then(ignored::names).map(|names| format!(": {names}")).unwrap_or_default();
    let evidence = reader.store.evidence(queries, &last.key);
    let cannot_hide = evidence.is_some_and(|evidence| evidence.confinement < Level::Isolated);
    Stale {
        reason: format!("its run could see ignored files that a clone lacks{names}"),
        fix: cannot_hide.then(|| {
            format!(
                "below `isolated`, `holdshort verify --clean` cannot hide them, so {}",
                ignored::WAY_OUT
            )
        }),
    }
}
