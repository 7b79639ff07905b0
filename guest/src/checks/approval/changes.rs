//! What differs between two plans or reviews.

use std::collections::BTreeSet;

use serde::Serialize;

use super::review::{Review, Setup};
use super::saved::Saved;
use crate::PLANNER_DIGEST;
use crate::base::digest::Digest;
use crate::checks::plan::Plan;
use crate::checks::plan::compare::InputChanges;
use crate::checks::plan::snapshot::Input;

/// The parts of a plan or a review, fresh or saved, that its digests cover.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    policy_digest: Digest,
    planner_digest: &'a str,
    inputs: &'a [Input<'a>],
    setup: Option<&'a Setup>,
}

impl<'a> From<&'a Plan<'a>> for Basis<'a> {
    fn from(plan: &'a Plan<'a>) -> Self {
        Self {
            policy_digest: plan.policy_digest,
            planner_digest: PLANNER_DIGEST,
            inputs: &plan.tree.inputs,
            setup: None,
        }
    }
}

impl<'a> From<&'a Review<'a>> for Basis<'a> {
    fn from(review: &'a Review<'a>) -> Self {
        Self { setup: Some(&review.setup), ..Self::from(&review.plan) }
    }
}

impl<'a> From<&'a Saved> for Basis<'a> {
    fn from(saved: &'a Saved) -> Self {
        Self {
            policy_digest: saved.plan.policy_digest,
            planner_digest: saved.plan.planner_digest.as_str(),
            inputs: &saved.plan.inputs,
            setup: saved.setup.as_ref(),
        }
    }
}

/// The optional parts are compared only between two reviews.
#[derive(Serialize, Default)]
pub struct Changes<'a> {
    #[serde(flatten)]
    pub inputs: InputChanges<'a>,
    pub policy_changed: bool,
    pub evaluator_changed: bool,
    pub settings_changed: Option<bool>,
    pub tools_changed: Option<Vec<&'a str>>,
    pub executor_changed: Option<bool>,
    pub host_changed: Option<bool>,
}

impl<'a> Changes<'a> {
    pub fn between(before: impl Into<Basis<'a>>, after: impl Into<Basis<'a>>) -> Self {
        let (before, after) = (before.into(), after.into());
        let mut changes = Self {
            inputs: InputChanges::between(before.inputs, after.inputs),
            policy_changed: before.policy_digest != after.policy_digest,
            evaluator_changed: before.planner_digest != after.planner_digest,
            ..Self::default()
        };
        if let (Some(old), Some(new)) = (before.setup, after.setup) {
            let names: BTreeSet<_> =
                old.tools.keys().chain(new.tools.keys()).map(String::as_str).collect();
            let tools =
                names.into_iter().filter(|name| old.tools.get(*name) != new.tools.get(*name));
            changes.policy_changed |= old.config_path != new.config_path;
            changes.settings_changed = Some(
                old.settings_digest != new.settings_digest
                    || old.settings_path != new.settings_path,
            );
            changes.tools_changed = Some(tools.collect());
            changes.executor_changed = Some(old.executor_sha256 != new.executor_sha256);
            changes.host_changed = Some(old.host != new.host || old.target != new.target);
        }
        changes
    }

    /// All that changed besides the inputs.
    pub fn others(&self) -> Vec<String> {
        let flagged = [
            (self.policy_changed, "the policy"),
            (self.settings_changed == Some(true), "the settings"),
            (self.evaluator_changed, "the evaluator"),
            (self.executor_changed == Some(true), "the holdshort executable"),
            (self.host_changed == Some(true), "the machine or the target's path"),
        ];
        let flagged =
            flagged.into_iter().filter(|(changed, _)| *changed).map(|(_, what)| what.to_owned());
        flagged
            .chain(self.tools_changed.iter().flatten().map(|name| format!("the tool {name}")))
            .collect()
    }

    /// One phrase that names the changes, or nothing if there are none.
    pub fn phrase(&self) -> Option<String> {
        let others = self.others().into_iter().map(|what| format!("{what} changed"));
        let parts: Vec<_> = self.inputs.phrase().into_iter().chain(others).collect();
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}
