//! A snapshot for `verify`: admitted as for a plan, without the plan's digests.

use super::plan::Admitted;
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::checks::ignored;
use crate::checks::listing::{self, Stamp};
use crate::project::Project;
use crate::project::store::name_for;
use crate::wit::checks::PlanFacts;
use crate::wit::snapshots::{FirstSnapshot, SnapshotCache, Times};
use crate::wit::sources::Source;
use crate::wit::tree::Node;
use crate::wit::types::Document;

const MAX_CACHE_FILES: u32 = 200;
const MAX_CACHE_BYTES: u64 = 512 << 20;

/// Where the host may remember a project's inputs. Nothing for a user with no state folder.
pub fn cache(project: &Project, policy: &Document) -> Option<SnapshotCache> {
    let file =
        project.state.as_ref()?.path(&format!("unchanged/{}", name_for(&[&project.checks_dir])));
    let key = [crate::PLANNER_DIGEST.as_bytes(), policy.bytes().ok()?];
    Some(SnapshotCache {
        digests: format!("{file}.digests"),
        snapshot: format!("{file}.snapshot"),
        key: Digest::frame("holdshort-snapshot-cache-v1", key).to_string(),
        max_files: MAX_CACHE_FILES,
        max_bytes: MAX_CACHE_BYTES,
    })
}

pub fn take_snapshot(
    facts: &PlanFacts,
    source: &Source,
    times: &[Times],
) -> Result<FirstSnapshot, Error> {
    let Admitted { policy, tree, .. } = Admitted::whatever_the_checks(facts, source)?;
    let entries = &facts.snapshot.entries;
    if times.len() != entries.len() {
        return Err(super::plan::walk::inconsistent("inputs", "not one time for each"));
    }
    let stamps = tree.origins.iter().map(|&at| match entries.get(at).zip(times.get(at)) {
        Some((entry, &Times { modified, changed })) if let Node::File(file) = &entry.node => {
            Stamp { size: file.size, modified, changed }
        }
        _ => Stamp::default(),
    });
    Ok(FirstSnapshot {
        snapshot: listing::take(
            &policy,
            &tree.inputs,
            stamps.chain(std::iter::repeat(Stamp::default())),
        ),
        runs: ignored::git_runs(&policy, source),
        excluded: tree.excluded.into_iter().map(Into::into).collect(),
    })
}
