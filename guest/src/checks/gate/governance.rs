//! The schema of a governance report: another tool's claims about the project's rules.

use serde::Serialize;

use crate::checks::fields::{self, MAX_ITEMS};
use crate::checks::format::Format;
use crate::checks::policy::{Capability, Control};
use crate::digest::Digest;
use crate::json::{self, Limits, Node, words};
use crate::refusal::Refusal;
use crate::wit::types::Document;

pub const KIND: &str = "governance-evidence";
pub const LIMITS: Limits = Limits { bytes: 1 << 20, depth: 8, values: 32_768 };
const MAX_CLAIMS: usize = 256;

words!(
    pub enum ClaimStatus {
        Verified = "verified",
        Unverified = "unverified",
        Unsupported = "unsupported",
        Failed = "failed",
    }
);

pub struct Report {
    pub policy_digest: Digest,
    pub source_digest: Digest,
    pub producer: Identity,
    pub observed_at_ms: u64,
    pub scope: Vec<String>,
    pub claims: Vec<Claim>,
}

#[derive(Serialize, PartialEq, Eq)]
pub struct Identity {
    pub id: String,
    pub version: String,
}

pub struct Claim {
    pub control: Control,
    pub status: ClaimStatus,
    pub references: Vec<String>,
}

pub fn read(path: &str, document: &Document) -> Result<Report, Refusal> {
    json::read(document, LIMITS, report).map_err(|rejection| Refusal::rejected(path, &rejection))
}

/// Both formats have this one shape. The scope has to equal a policy's inputs, which settles its paths.
pub fn report(root: Node<'_>) -> Option<Report> {
    let [
        version,
        kind,
        policy,
        source,
        revision,
        producer,
        observed,
        host,
        adapter,
        scope,
        claims,
        not_checked,
    ] = root.fields([
        "format_version",
        "kind",
        "policy_digest",
        "source_digest",
        "revision",
        "producer",
        "observed_at_ms",
        "host",
        "adapter",
        "scope",
        "claims",
        "not_checked",
    ]);
    Format::read(version);
    kind.one_of(&[KIND]);
    revision.nullable(fields::text);
    adapter.nullable(identity);
    not_checked.list(0..=MAX_ITEMS, fields::text);
    let (policy_digest, source_digest) = (fields::digest(policy), fields::digest(source));
    let (producer, observed_at_ms, named_host) =
        (identity(producer), fields::milliseconds(observed), host.nullable(identity));
    let scope = scope.distinct(
        1..=MAX_ITEMS,
        |node| fields::input(node, Format::Two),
        |path| path,
        "duplicate path",
    );
    let claims = claims.list(1..=MAX_CLAIMS, claim)?;
    let needs_host = |claim: &Claim| {
        claim.status == ClaimStatus::Verified
            && matches!(claim.control.capability, Capability::Delivered | Capability::Enforced)
    };
    if named_host?.is_none() && claims.iter().any(needs_host) {
        return host.refuse(
            "a verified `delivered` or `enforced` claim needs a host",
            "name the host that did it",
        );
    }
    Some(Report {
        policy_digest: policy_digest?,
        source_digest: source_digest?,
        producer: producer?,
        observed_at_ms: observed_at_ms?,
        scope: scope?,
        claims,
    })
}

pub fn identity(node: Node<'_>) -> Option<Identity> {
    let [id, version] = node.fields(["id", "version"]);
    let (id, version) = (fields::id(id), fields::text(version));
    Some(Identity { id: id?, version: version? })
}

fn claim(node: Node<'_>) -> Option<Claim> {
    let [rule_id, capability, status, mechanism, references] =
        node.fields(["rule_id", "capability", "status", "mechanism", "evidence_refs"]);
    let (rule_id, capability, status) = (fields::id(rule_id), capability.word(), status.word());
    let mechanism = mechanism.nullable(fields::text);
    let references =
        references.distinct(0..=MAX_ITEMS, fields::text, |name| name, "duplicate reference")?;
    if status? == ClaimStatus::Verified && (mechanism?.is_none() || references.is_empty()) {
        return node.refuse(
            "a verified claim needs a mechanism and a reference",
            "say how it was verified, and cite the evidence",
        );
    }
    Some(Claim {
        control: Control { rule_id: rule_id?, capability: capability? },
        status: status?,
        references,
    })
}
