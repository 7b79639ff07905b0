//! Keeping the stores of all projects within their bounds, and what live sessions need within them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::record::{Checkpoint, Why};
use super::{Checkpoints, STORES, Store};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::join;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::project::records;
use crate::project::store::name_for;
use crate::wit::checkpoints::{CollectRequest, StoreReply, StoreRequest};
use crate::wit::effects::{Effect, StoredFile};

const HOUR_MS: u64 = 60 * 60 * 1_000;
const MAX_AGE_MS: u64 = 14 * 24 * HOUR_MS;
/// A session that has done nothing for so long is taken to have ended.
const LIVE_MS: u64 = 3 * 24 * HOUR_MS;
const MAX_CHECKPOINTS: usize = 1_000;
/// So many of what hooks saved in the latest turn are kept, whatever the size of the store.
const KEPT_SAVES: usize = 100;
const MAX_PROJECT_BYTES: u64 = 5 << 30;
const MAX_TOTAL_BYTES: u64 = 10 << 30;
const MAX_LISTED_NAMES: u32 = 100_000;
const PINS: &str = "pins";
/// Written when all stores were last pruned.
const PRUNED: &str = "checkpoints-pruned";

#[derive(Serialize, Deserialize)]
struct Pin {
    version: u8,
    at_ms: u64,
    ids: Vec<String>,
}

impl Checkpoints {
    /// Keeps these checkpoints from being pruned, in place of those that `owner` pinned before.
    /// A pin lapses after three days, so a live session renews it at each turn.
    pub async fn pin(&self, session: &Session, owner: &str, ids: &[&str]) -> Result<()> {
        let path = join(&join(&self.store.folder(), PINS), &name_for(&[owner]));
        let ids = ids.iter().map(ToString::to_string).collect();
        let pin = Pin { version: 1, at_ms: session.now_ms(), ids };
        session.perform(records::write(&path, &pin)).await.map_err(|cause| {
            Error::new(path, cause, "see that it can be written").of_kind(ErrorKind::Environment)
        })
    }
}

impl Store {
    /// Once an hour, and whenever this store has outgrown a bound. A failure is left for the next time.
    ///
    /// It can take long, so a prompt does it only if no stop has, and a command only if no prompt has.
    pub(super) async fn prune_if_due(&self, session: &Session, why: Why, count: u32, bytes: u64) {
        let (hours, slack) = match why {
            Why::Stop | Why::Undo => (1, 1),
            Why::Turn => (24, 2),
            Why::Command => (48, 3),
        };
        let marker = self.state.path(PRUNED);
        let pruned = session.observe(|queries| Ok(queries.modified_ns(&marker).ok().flatten()));
        let pruned_ms = pruned.await.ok().flatten().map(|ns| (ns / 1_000_000) as u64);
        if pruned_ms.is_none_or(|at_ms| at_ms.abs_diff(session.now_ms()) > hours * HOUR_MS) {
            let marked = Effect::Store(StoredFile { path: marker, content: Vec::new() });
            let _ = session.perform(marked).await;
        } else if u64::from(count) <= slack * (MAX_CHECKPOINTS + MAX_CHECKPOINTS / 4) as u64
            && bytes <= slack * MAX_PROJECT_BYTES
        {
            return;
        }
        self.prune_all(session).await;
    }

    /// The projects that were used last get the room first. Says whether it freed any.
    pub(super) async fn prune_all(&self, session: &Session) -> bool {
        let folder = self.state.path(STORES);
        let mut stores = Vec::new();
        for name in
            session.observe(|queries| Ok(names_in(queries, &folder))).await.unwrap_or_default()
        {
            let store = Self { state: self.state.clone(), name };
            if let Ok((checkpoints, bytes)) = store.list(session).await {
                stores.push((store, checkpoints, bytes));
            }
        }
        stores
            .sort_by_key(|(_, checkpoints, _)| Reverse(checkpoints.last().map(|last| last.at_ms)));
        let (mut room, mut has_freed) = (MAX_TOTAL_BYTES, false);
        for (store, checkpoints, bytes) in stores {
            let left = store.prune(session, &checkpoints, bytes, room.min(MAX_PROJECT_BYTES)).await;
            let left = left.unwrap_or(bytes);
            room = room.saturating_sub(left);
            has_freed |= left < bytes;
        }
        has_freed
    }

    /// Returns its size afterwards.
    async fn prune(
        &self,
        session: &Session,
        checkpoints: &[Checkpoint],
        bytes: u64,
        max_bytes: u64,
    ) -> Result<u64> {
        let pinned = self.pinned(session).await?;
        let (forget, if_room) = choose(checkpoints, &pinned, session.now_ms());
        if forget.is_empty() && bytes <= max_bytes && !checkpoints.is_empty() {
            return Ok(bytes);
        }
        // With some room to spare, the next checkpoint does not start this again.
        let max_bytes = if bytes > max_bytes { max_bytes / 4 * 3 } else { max_bytes };
        let request = StoreRequest::Collect(CollectRequest { forget, if_room, max_bytes });
        match self.ask(session, request).await? {
            StoreReply::Listed(listing) => Ok(listing.bytes),
            _ => Err(Error::protocol()),
        }
    }

    /// The ids under live pins. The other pins are removed.
    async fn pinned(&self, session: &Session) -> Result<BTreeSet<String>> {
        let folder = join(&self.folder(), PINS);
        let read = |queries: &Queries<'_>| {
            let paths = names_in(queries, &folder).into_iter().map(|name| join(&folder, &name));
            let pins = paths.filter_map(|path| Some((records::read::<Pin>(queries, &path)?, path)));
            Ok(Vec::from_iter(pins))
        };
        let pins = session.observe(read).await?;
        let (live, lapsed): (Vec<_>, Vec<_>) =
            pins.into_iter().partition(|(pin, _)| pin.at_ms + LIVE_MS > session.now_ms());
        if !lapsed.is_empty() {
            let paths = lapsed.into_iter().map(|(_, path)| path).collect();
            let _ = session.perform(Effect::Remove(paths)).await;
        }
        Ok(live.into_iter().flat_map(|(pin, _)| pin.ids).collect())
    }
}

fn names_in(queries: &Queries<'_>, folder: &str) -> Vec<String> {
    let listed = queries.list(folder, MAX_LISTED_NAMES).unwrap_or_default();
    listed.iter().map(|listed| listed.name.clone()).collect()
}

/// The ids to forget, and those to keep if there is room, the newest first. The rest must stay.
fn choose(
    checkpoints: &[Checkpoint],
    pinned: &BTreeSet<String>,
    now_ms: u64,
) -> (Vec<String>, Vec<String>) {
    let is_within = |checkpoint: &Checkpoint, age_ms| checkpoint.at_ms + age_ms > now_ms;
    let live =
        Vec::from_iter(checkpoints.iter().filter(|checkpoint| is_within(checkpoint, LIVE_MS)));
    let needed = needed_for_undo(&live);
    let (mut forget, mut spare): (Vec<_>, Vec<_>) = (checkpoints.iter().rev())
        .filter(|checkpoint| !pinned.contains(&checkpoint.id) && !needed.contains(&*checkpoint.id))
        .partition(|checkpoint| !is_within(checkpoint, MAX_AGE_MS));
    if spare.len() > MAX_CHECKPOINTS {
        // Commands far outnumber turns, so they get at most half of the places.
        let mut commands = 0;
        forget.extend(spare.extract_if(.., |checkpoint| {
            let is_command = checkpoint.label.why == Why::Command;
            commands += usize::from(is_command);
            is_command && commands > MAX_CHECKPOINTS / 2
        }));
        forget.extend(spare.drain(spare.len().min(MAX_CHECKPOINTS)..));
    }
    let ids = |chosen: Vec<&Checkpoint>| chosen.into_iter().map(|one| one.id.clone()).collect();
    (ids(forget), ids(spare))
}

/// The newest checkpoint, the newest turn and undo, and after that turn, the first history and what
/// hooks saved: a command was allowed because of that copy.
fn needed_for_undo<'a>(live: &[&'a Checkpoint]) -> BTreeSet<&'a str> {
    let mut needed = BTreeMap::new();
    for checkpoint in live {
        let id = checkpoint.id.as_str();
        needed.insert("newest", id);
        match checkpoint.label.why {
            Why::Turn => {
                needed.insert("turn", id);
                needed.remove("history");
            }
            Why::Undo => _ = needed.insert("undo", id),
            _ if !checkpoint.repositories.is_empty() => _ = needed.entry("history").or_insert(id),
            _ => {}
        }
    }
    let latest_turn = live.iter().rev().take_while(|checkpoint| checkpoint.label.why != Why::Turn);
    let saves =
        latest_turn.filter(|one| one.label.why == Why::Command && one.repositories.is_empty());
    needed.into_values().chain(saves.take(KEPT_SAVES).map(|&save| save.id.as_str())).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::checkpoints::Label;

    const NOW_MS: u64 = 2 * MAX_AGE_MS;

    fn checkpoint(id: impl ToString, why: Why, age_ms: u64) -> Checkpoint {
        Checkpoint {
            id: id.to_string(),
            at_ms: NOW_MS - age_ms,
            label: Label { why, ..Label::default() },
            ..Checkpoint::default()
        }
    }

    #[test]
    fn an_old_checkpoint_goes_unless_it_is_pinned_and_the_latest_turn_always_stays() {
        let all = [
            checkpoint("old", Why::Turn, MAX_AGE_MS),
            checkpoint("pinned", Why::Turn, MAX_AGE_MS),
            checkpoint("earlier", Why::Turn, HOUR_MS),
            checkpoint("undo", Why::Undo, 4),
            checkpoint("latest", Why::Turn, 3),
            checkpoint("command", Why::Command, 2),
            checkpoint("stop", Why::Stop, 1),
        ];
        let (forget, if_room) = choose(&all, &["pinned".to_owned()].into(), NOW_MS);
        assert_eq!(forget, ["old"]);
        assert_eq!(if_room, ["earlier"]);
    }

    #[test]
    fn many_commands_do_not_push_the_turns_out() {
        let turns = ["first", "second"].map(|id| checkpoint(id, Why::Turn, HOUR_MS));
        let commands = (0..2 * MAX_CHECKPOINTS).map(|id| checkpoint(id, Why::Command, 1));
        let all = Vec::from_iter(turns.into_iter().chain(commands));
        let (forget, if_room) = choose(&all, &BTreeSet::new(), NOW_MS);
        assert_eq!(if_room.len(), MAX_CHECKPOINTS / 2 + 1);
        assert_eq!(if_room.last().unwrap(), "first");
        assert_eq!(forget.last().unwrap(), "0");
    }
}
