//! An in-toto Statement v1 with the test-result predicate. Its keys hold no output, path or variable.

use serde_json::json;

use crate::base::digest::Digest;
use crate::checks::confine::Level;
use crate::checks::fields::{self, MAX_ITEMS};
use crate::json::{self, Node};
use crate::project::CHECKS;

const STATEMENT: &str = "https://in-toto.io/Statement/v1";
const PREDICATE: &str = "https://in-toto.io/attestation/test-result/v0.1";
const PASSED: &str = "PASSED";
const SOURCE: &str = "source";

pub struct Statement {
    /// Of the manifest of all inputs.
    pub source: Digest,
    pub policy: Digest,
    pub passes: Vec<Pass>,
    /// What HEAD was, if a check reads git.
    pub commit: Option<String>,
}

#[derive(serde::Serialize)]
pub struct Pass {
    pub id: String,
    pub confinement: Level,
    pub started_at_ms: u64,
    pub duration_ms: u64,
}

#[derive(serde::Serialize)]
struct Own<'a> {
    format_version: u8,
    checks: &'a [Pass],
    #[serde(skip_serializing_if = "Option::is_none")]
    commit: Option<&'a str>,
}

impl Statement {
    pub fn text(&self) -> String {
        let resource = |name: &str, digest: Digest| json!([{"name": name, "digest": {"sha256": digest.hex()}}]);
        let own = Own { format_version: 1, checks: &self.passes, commit: self.commit.as_deref() };
        json::compact(&json!({
            "_type": STATEMENT,
            "subject": resource(SOURCE, self.source),
            "predicateType": PREDICATE,
            "predicate": {
                "result": PASSED,
                "configuration": resource(CHECKS, self.policy),
                "passedTests": Vec::from_iter(self.passes.iter().map(|pass| &pass.id)),
                // cosign refuses an unknown key anywhere but inside the predicate.
                "holdshort": own,
            },
        }))
    }
}

/// The schema. A check counts only if both the standard list and ours have it.
pub fn statement(root: Node<'_>) -> Option<Statement> {
    let [kind, subject, predicate_type, predicate] =
        root.fields(["_type", "subject", "predicateType", "predicate"]);
    let help = "give what `holdshort attest` printed";
    kind.one_of_or(&[STATEMENT], help);
    predicate_type.one_of_or(&[PREDICATE], help)?;
    let [result, configuration, passed, own] =
        predicate.fields(["result", "configuration", "passedTests", "holdshort"]);
    result.one_of_or(&[PASSED], "only a pass is evidence");
    own.get("format_version").version(1)?;
    let [_, checks] = own.fields_and(["format_version", "checks"], &["commit"]);
    let commit = fields::text(own.get("commit"));
    let source = resource(subject);
    let policy = resource(configuration);
    let passed = passed.list(0..=MAX_ITEMS, fields::id)?;
    let mut passes = checks.distinct(0..=MAX_ITEMS, pass, |pass| &pass.id, "duplicate check id")?;
    passes.retain(|pass| passed.contains(&pass.id));
    Some(Statement { source: source?, policy: policy?, passes, commit })
}

fn resource(list: Node<'_>) -> Option<Digest> {
    let digest = |node: Node<'_>| {
        let [_, digest] = node.fields(["name", "digest"]);
        let [hex] = digest.fields(["sha256"]);
        Digest::from_hex(hex.text()?).or_else(|| hex.refuse("expected 64 hex digits", "sign again"))
    };
    list.list(1..=1, digest)?.pop()
}

fn pass(node: Node<'_>) -> Option<Pass> {
    node.fields(["id", "confinement", "started_at_ms", "duration_ms"]);
    Some(Pass {
        id: fields::id(node.get("id"))?,
        confinement: node.get("confinement").word()?,
        started_at_ms: fields::milliseconds(node.get("started_at_ms"))?,
        duration_ms: fields::milliseconds(node.get("duration_ms"))?,
    })
}
