//! Keeping a build tool from passing off an earlier build as this one.
//!
//! Such tools take a source file that is no newer than their output for unchanged. An older file
//! that is moved into place fools them, and so does an edit made while they ran.

use super::check_set::CheckSet;
use super::evidence::{LISTINGS, LastBuild, Store};
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::summary::shortened;
use crate::checks::listing::{Item, paired};
use crate::io::session::Session;
use crate::wit::effects::{Effect, TouchEffect};

const MS: i64 = 1_000_000;
const SECOND: i64 = 1_000 * MS;
/// Editors save a file and then rename it, so its two times differ a little.
const BACKDATED: i64 = 2 * SECOND;
/// Enough for the next second to begin. A time that is further off comes from another clock.
const MAX_WAIT_MS: u32 = 1_100;

#[derive(Default)]
struct SuspectMtimes {
    /// A tool could take these for unchanged.
    paths: Vec<String>,
    /// No build that holds their earlier bytes is this new.
    not_before_ms: u64,
    /// One has other bytes than in the last run, and a time from before it.
    went_back: bool,
}

/// Gives each suspect input a time that is later than every build. Says whether the project must be
/// observed again.
pub async fn refresh_mtimes(
    session: &Session,
    set: &CheckSet,
    store: &Store<'_>,
    listing: &[u8],
) -> Result<bool> {
    let suspects = session
        .observe(|queries| {
            let last = queries.settled(|| {
                let build = store.last_build(queries)?;
                let before = store.bytes(queries, LISTINGS, &build.listing)?;
                (Digest::of(before).hex() == build.listing).then_some((build, before))
            });
            Ok(last.map(|last| suspects(last, listing)).unwrap_or_default())
        })
        .await?;
    if suspects.paths.is_empty() {
        return Ok(false);
    }
    let named = shortened(&Vec::from_iter(suspects.paths.iter().map(String::as_str)));
    let paths = suspects.paths.iter().map(|path| set.project.path(path)).collect();
    let effect =
        TouchEffect { paths, not_before_ms: suspects.not_before_ms, max_wait_ms: MAX_WAIT_MS };
    let note = match (session.perform(Effect::Touch(effect)).await, suspects.went_back) {
        (Ok(()), false) => return Ok(true),
        (Ok(()), true) => {
            format!(
                "note: older bytes were put in place of {named}; a new time makes tools build again"
            )
        }
        (Err(cause), false) => {
            format!("warning: a build tool may take {named} for unchanged: {cause}")
        }
        (Err(cause), true) => {
            let cause = format!(
                "an earlier build would pass for these bytes, whose time cannot be set: {cause}"
            );
            return Err(Error::new(named, cause, "have the owner `touch` them"));
        }
    };
    session.say(format!("{}\n", visible(&note))).await;
    Ok(true)
}

fn suspects(last: Option<(LastBuild, &[u8])>, listing: &[u8]) -> SuspectMtimes {
    let nanoseconds = |ms: u64| i64::try_from(ms).unwrap_or(i64::MAX).saturating_mul(MS);
    let latest_ms = last.as_ref().map_or(0, |(build, _)| build.latest_ms);
    let (before, started, ended) = match last {
        Some((LastBuild { started_at_ms, ended_at_ms, .. }, before)) => (
            before,
            nanoseconds(started_at_ms),
            nanoseconds(ended_at_ms.unwrap_or(u64::MAX).max(latest_ms)),
        ),
        None => (&[][..], i64::MIN, i64::MIN),
    };
    let mut suspects = SuspectMtimes::default();
    for (path, old, new) in paired(before, listing) {
        let is_touched = |new: &Item<'_>| old.is_none_or(|old| old.stamp != new.stamp);
        let edited = |new: &Item<'_>| old.filter(|old| !old.same_bytes(new));
        let is_news = |new: &Item<'_>| new.is_file() && (is_touched(new) || edited(new).is_some());
        let Some(new) = new.filter(is_news) else { continue };
        let edited = edited(&new).map(|old| old.stamp);
        let modified = new.stamp.modified;
        let went_back = edited.is_some_and(|old| modified <= started.max(old.modified));
        // Python's bytecode cache compares only the size and whole seconds.
        let second = modified.div_euclid(SECOND);
        let looks_same = edited.is_some_and(|old| {
            old.size == new.stamp.size && old.modified.div_euclid(SECOND) == second
        });
        if looks_same && modified <= new.stamp.changed {
            suspects.not_before_ms = suspects.not_before_ms.max((second.max(0) as u64 + 1) * 1_000);
        }
        let is_backdated = new.stamp.changed.saturating_sub(modified) > BACKDATED;
        if went_back || looks_same || is_backdated || modified <= ended {
            suspects.paths.push(path.to_owned());
            suspects.went_back |= went_back;
            // A file server's clock may run ahead of ours, and it is the one that dates a build.
            let changed_ms = (new.stamp.changed / MS).max(0).cast_unsigned();
            suspects.not_before_ms = suspects.not_before_ms.max(latest_ms.max(changed_ms) + 1);
        }
    }
    suspects
}
