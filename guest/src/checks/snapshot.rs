//! A snapshot for `verify`: admitted as for a plan, without the plan's digests.

use super::plan::Admitted;
use crate::base::error::Error;
use crate::checks::ignored;
use crate::checks::listing::{self, Stamp};
use crate::wit::checks::PlanFacts;
use crate::wit::snapshots::{FirstSnapshot, Times};
use crate::wit::sources::Source;
use crate::wit::tree::Node;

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
