//! The kinds of document that Holdshort reads.

use super::version::or_later;
use crate::json::{self, Limits, Node, Rejection, words};
use crate::wit::types::Document;

words!(
    /// Each word is also the name of a JSON Schema.
    pub enum Kind {
        Policy = "policy",
        Request = "request",
        Catalog = "catalog",
        Endpoint = "endpoint",
        CheckPolicy = "check-policy",
        Settings = "check-settings",
        Plan = "check-plan",
        Review = "check-review",
        Run = "check-run",
        Manifest = "check-evidence",
        Governance = "governance-report",
        Capture = "capture",
        Rules = "command-rules",
    }
);

impl Kind {
    /// What the document's own `kind` says. Empty for those that have no such key.
    pub const fn tag(self) -> &'static str {
        match self {
            Self::Policy | Self::Request | Self::Catalog | Self::Endpoint => "",
            Self::CheckPolicy => "check-policy",
            Self::Settings => "check-execution-settings",
            Self::Plan => "check-plan",
            Self::Review => "check-execution-review",
            Self::Run => "check-run",
            Self::Manifest => "check-evidence-manifest",
            Self::Governance => "governance-evidence",
            Self::Capture => "capture",
            Self::Rules => "command-rules",
        }
    }

    /// Keys that give a document away when its `kind` does not.
    pub(super) fn typical_keys(self) -> &'static [&'static str] {
        match self {
            Self::Policy => &["rules", "defaultDecision"],
            Self::Request => &["action", "executable"],
            Self::Catalog => &["actions"],
            Self::CheckPolicy => &["inputs", "checks", "required_controls", "max_age_ms"],
            Self::Endpoint => &["port", "token"],
            Self::Settings => &["tools", "environment", "max_total_ms"],
            Self::Plan => &["planner_digest", "review_digest", "generator"],
            Self::Review => &["plan", "approval_digest", "settings_digest", "executor_sha256"],
            Self::Run => &["review", "results"],
            Self::Manifest => &["governance", "references"],
            Self::Governance => &["claims", "producer"],
            Self::Capture => &["evaluator", "facts"],
            Self::Rules => &["presets", "allow", "deny", "otherwise"],
        }
    }

    /// Applies `schema` to a document that keeps to this kind's limits.
    pub fn read<T>(
        self,
        document: &Document,
        schema: impl FnOnce(Node<'_>) -> Option<T>,
    ) -> Result<T, Rejection> {
        self.read_within(self.limits(), document, schema)
    }

    /// As [`Self::read`], where a format sets narrower limits.
    pub fn read_within<T>(
        self,
        limits: Limits,
        document: &Document,
        schema: impl FnOnce(Node<'_>) -> Option<T>,
    ) -> Result<T, Rejection> {
        json::read(document, limits, schema)
            .map_err(|it| or_later(it, Some(self), document, limits))
    }
}
