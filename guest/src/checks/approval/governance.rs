//! The schema of a governance report: another tool's claims about the project's rules.

use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::checks::fields::{self, MAX_ITEMS};
use crate::checks::format::Format;
use crate::checks::policy::{Capability, Control};
use crate::document::kind::Kind;
use crate::json::{Node, record, words};
use crate::wit::types::Document;

pub const KIND: &str = Kind::Governance.tag();
const LATEST_VERSION: u64 = 2;
const MAX_CLAIMS: usize = 256;

words!(
    pub enum ClaimStatus {
        Verified = "verified",
        Unverified = "unverified",
        Unsupported = "unsupported",
        Failed = "failed",
    }
);

pub struct GovernanceReport {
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

pub fn read(path: &str, document: &Document) -> Result<GovernanceReport, Error> {
    Kind::Governance.read(document, report).map_err(|rejection| Error::rejected(path, &rejection))
}

/// Both versions have this one shape. The scope has to equal a policy's inputs, which settles its paths.
pub fn report(root: Node<'_>) -> Option<GovernanceReport> {
    let it = record!(root =>
        format_version, kind, policy_digest, source_digest, revision, producer, observed_at_ms,
        host, adapter, scope, claims, not_checked
    );
    it.format_version.version(LATEST_VERSION);
    it.kind.one_of(&[KIND]);
    it.revision.nullable(fields::text);
    it.adapter.nullable(identity);
    it.not_checked.list(0..=MAX_ITEMS, fields::text);
    let policy_digest = fields::digest(it.policy_digest);
    let source_digest = fields::digest(it.source_digest);
    let producer = identity(it.producer);
    let observed_at_ms = fields::milliseconds(it.observed_at_ms);
    let host = it.host.nullable(identity);
    let input = |node| fields::input(node, Format::WIDEST);
    let scope = it.scope.distinct(1..=MAX_ITEMS, input, |path| path, "duplicate path");
    let claims = it.claims.list(1..=MAX_CLAIMS, claim)?;
    let needs_host = |claim: &Claim| {
        claim.status == ClaimStatus::Verified
            && matches!(claim.control.capability, Capability::Delivered | Capability::Enforced)
    };
    if host?.is_none() && claims.iter().any(needs_host) {
        return it.host.refuse(
            "a verified `delivered` or `enforced` claim needs a host",
            "name the host that did it",
        );
    }
    Some(GovernanceReport {
        policy_digest: policy_digest?,
        source_digest: source_digest?,
        producer: producer?,
        observed_at_ms: observed_at_ms?,
        scope: scope?,
        claims,
    })
}

pub fn identity(node: Node<'_>) -> Option<Identity> {
    let it = record!(node => id, version);
    let (id, version) = (fields::id(it.id), fields::text(it.version));
    Some(Identity { id: id?, version: version? })
}

fn claim(node: Node<'_>) -> Option<Claim> {
    let it = record!(node => rule_id, capability, status, mechanism, evidence_refs);
    let (rule_id, capability) = (fields::id(it.rule_id), it.capability.word());
    let (status, mechanism) = (it.status.word(), it.mechanism.nullable(fields::text));
    let references = it.evidence_refs.distinct(
        0..=MAX_ITEMS,
        fields::text,
        |name| name,
        "duplicate reference",
    )?;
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
