//! Whether facts show a policy and its inputs, whole and at rest.

use super::git::{OddNames, commit, working_tree::Listed};
use super::snapshot::{self, Tree};
use super::{check_target, read_policy};
use crate::base::error::Error;
use crate::checks::policy::{self, Check, Policy};
use crate::wit::checks::PlanFacts;
use crate::wit::sources::Source;
use crate::wit::tree::{Entry, Node};
use crate::wit::types::ReadFailure;

pub struct Admitted<'a> {
    pub config: &'a str,
    pub policy: Policy,
    pub tree: Tree<'a>,
}

impl<'a> Admitted<'a> {
    pub fn of(facts: &'a PlanFacts, source: &'a Source) -> Result<Self, Error> {
        Self::requiring(facts, source, OddNames::Refused, |policy| &policy.checks)
    }

    /// For `verify`, where a check with a bad `cwd` or `inputs` must not stop the others.
    pub fn whatever_the_checks(facts: &'a PlanFacts, source: &'a Source) -> Result<Self, Error> {
        Self::requiring(facts, source, OddNames::Escaped, |_| &[])
    }

    /// The directories and inputs of `checks` must exist.
    fn requiring(
        facts: &'a PlanFacts,
        source: &'a Source,
        odd_names: OddNames,
        checks: fn(&Policy) -> &[Check],
    ) -> Result<Self, Error> {
        let given = facts.working_directories.first().map(|entry| entry.path.as_str());
        check_target(facts.target_failure, given)?;
        let (config, policy) = read_policy(facts.config.as_deref(), &facts.policy)?;
        let entries = &facts.snapshot.entries;
        let tree = match (source, policy.source) {
            (Source::Commit(commit), _) => commit::admit(&policy, commit, odd_names)?,
            (_, policy::Source::Files) => {
                check_directories(checks(&policy), &facts.working_directories)?;
                snapshot::admit(&policy, entries)?
            }
            (_, policy::Source::Git) => {
                let listed = Listed::of(&policy, source, odd_names)?;
                check_directories(checks(&policy), &facts.working_directories)?;
                listed.admit(&policy, entries)?
            }
        };
        snapshot::require_inputs(&policy, checks(&policy), &tree)?;
        if let Some(path) = facts.snapshot.changed.iter().min() {
            return Err(snapshot::changed(path));
        }
        match facts.policy_again.bytes() {
            Err(
                failure @ (ReadFailure::Exhausted
                | ReadFailure::PermissionDenied
                | ReadFailure::Other),
            ) => Err(Error::unread(config, failure)),
            again if again != facts.policy.bytes() => Err(snapshot::changed(config)),
            _ => Ok(Self { config, policy, tree }),
        }
    }
}

fn check_directories(checks: &[Check], found: &[Entry]) -> Result<(), Error> {
    checks.iter().try_for_each(|check| {
        check_directory(&check.cwd, found).map_err(|cause| check.bad_directory(cause))
    })
}

fn check_directory(path: &str, found: &[Entry]) -> Result<(), &'static str> {
    match found.iter().find(|entry| entry.path == path).map(|entry| &entry.node) {
        Some(Node::Directory) => Ok(()),
        Some(Node::Link(_)) => Err(ReadFailure::Link.cause()),
        Some(Node::Failed(failure)) => Err(failure.cause()),
        _ => Err("not a directory"),
    }
}
