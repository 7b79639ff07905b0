//! Reading a saved plan, of any format and from any version.
//!
//! Each digest must frame what stands beside it, so no listed input can be edited alone.

use super::snapshot::{Input, source_digest};
use super::{KIND, review_digest};
use crate::base::digest::Digest;
use crate::checks::fields::{self, MAX_ITEMS};
use crate::checks::format::{Format, with};
use crate::checks::policy::{self, Capability, Policy};
use crate::document::kind::Kind;
use crate::json::{Node, Rejection, record};
use crate::wit::types::Document;

pub const EDITED: &str = "the file was edited; make it again";

pub struct SavedPlan {
    pub policy: Policy,
    pub policy_digest: Digest,
    pub source_digest: Digest,
    pub planner_digest: Digest,
    pub review_digest: Digest,
    pub inputs: Vec<Input<'static>>,
}

pub fn read(document: &Document) -> Result<SavedPlan, Rejection> {
    Kind::Run.read(document, |root| saved_plan(root, Format::declared(Kind::Plan, root)))
}

pub fn saved_plan(node: Node<'_>, format: Format) -> Option<SavedPlan> {
    header(node, format, KIND)?;
    let it = record!(node =>
        format_version, kind, policy, policy_digest, source_digest, planner_digest, review_digest,
        generator, inputs, control_requirements, execution_permitted, checks_executed,
        executable_identity_verified, not_checked, limits;
        with(format.features().exclude, &["excluded"])
    );
    for never in [it.execution_permitted, it.checks_executed, it.executable_identity_verified] {
        never.exactly(false);
    }
    unverified_controls(it.control_requirements);
    it.not_checked.list(1..=MAX_ITEMS, fields::text);
    let inputs = it.inputs.list(1..=format.bounds().entries as usize, input)?;
    if !inputs.is_sorted_by(|earlier, later| earlier.path < later.path) {
        return it.inputs.refuse("the inputs are not in path order", EDITED);
    }
    let policy_digest = fields::digest(it.policy_digest)?;
    let planner_digest = fields::digest(it.planner_digest)?;
    let source_digest = framed(it.source_digest, source_digest(format, &inputs))?;
    Some(SavedPlan {
        policy: policy::policy(it.policy, format)?,
        policy_digest,
        source_digest,
        planner_digest,
        review_digest: framed(
            it.review_digest,
            review_digest(format, policy_digest, source_digest, planner_digest.as_str()),
        )?,
        inputs,
    })
}

fn input(node: Node<'_>) -> Option<Input<'static>> {
    let it = record!(node => path, kind, digest);
    Some(Input {
        path: it.path.text()?.to_owned().into(),
        kind: it.kind.word()?,
        digest: it.digest.nullable(fields::digest)?,
    })
}

pub fn unverified_controls(node: Node<'_>) {
    node.list(0..=MAX_ITEMS, |node| {
        let it = record!(node => rule_id, capability, status);
        fields::id(it.rule_id);
        it.capability.word::<Capability>();
        it.status.one_of(&["unverified"])
    });
}

/// Another kind of document is one fault, not one for each key.
pub fn header(node: Node<'_>, format: Format, kind: &'static str) -> Option<Format> {
    if node.get("kind").value().and_then(|value| value.as_str()) != Some(kind) {
        return node.refuse(
            "not the expected kind of document",
            format!("give one whose \"kind\" is \"{kind}\""),
        );
    }
    let version = u64::from(format.number());
    node.get("format_version").unsigned(version..=version);
    Some(format)
}

pub fn framed(node: Node<'_>, expected: Digest) -> Option<Digest> {
    if fields::digest(node)? == expected {
        return Some(expected);
    }
    node.refuse("the digest is not that of what the file lists", EDITED)
}
