//! Telling the documents apart, and which schema reads each.

use crate::actions::execution::endpoint::endpoint;
use crate::actions::{self, catalog, documents};
use crate::checks::format::{self, Format};
use crate::checks::gate::{governance, manifest, review, saved, settings};
use crate::checks::{plan, policy};
use crate::commands::rules::{self, Origin};
use crate::documents::capture;
use crate::json::{self, Limits, Node, Rejection, Value, Word, nearest, words};
use crate::wit::types::{Document, Platform};

/// No kind of document has wider bounds.
pub const ANY_DOCUMENT: Limits = capture::LIMITS;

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
    /// What the document's own `kind` says, if it has one.
    fn declared(self) -> Option<&'static str> {
        match self {
            Self::Policy | Self::Request | Self::Catalog | Self::Endpoint => None,
            Self::CheckPolicy => Some(policy::KIND),
            Self::Settings => Some(settings::KIND),
            Self::Plan => Some(plan::KIND),
            Self::Review => Some(review::KIND),
            Self::Run => Some(saved::RUN_KIND),
            Self::Manifest => Some(manifest::KIND),
            Self::Governance => Some(governance::KIND),
            Self::Capture => Some(capture::KIND),
            Self::Rules => Some(rules::KIND),
        }
    }

    /// Keys that give a document away when its `kind` does not.
    fn telltales(self) -> &'static [&'static str] {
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

    /// Reads the document exactly as the command that uses it does.
    pub fn check(self, platform: Platform, document: &Document) -> Result<(), Rejection> {
        let limits = actions::LIMITS;
        match self {
            Self::Policy => {
                json::read(document, limits, |root| documents::policy(root, platform)).map(drop)
            }
            Self::Request => {
                json::read(document, limits, |root| documents::request(root, platform)).map(drop)
            }
            Self::Catalog => catalog::admit(platform, document).map(drop),
            Self::CheckPolicy => format::read(document, policy::policy).map(drop),
            Self::Endpoint => json::read(document, limits, endpoint).map(drop),
            Self::Settings => settings::read(document, platform).map(drop),
            Self::Plan | Self::Review => {
                json::read(document, saved::LIMITS, saved::saved).map(drop)
            }
            Self::Run => {
                let format =
                    json::read(document, saved::LIMITS, |root| Some(Format::declared(root)))?;
                json::read(document, saved::limits(format), saved::saved_run).map(drop)
            }
            Self::Manifest => manifest::read(document).map(drop),
            Self::Governance => {
                json::read(document, governance::LIMITS, governance::report).map(drop)
            }
            Self::Capture => json::read(document, capture::LIMITS, capture::capture).map(drop),
            Self::Rules => rules::read(document, Origin::Given).map(drop),
        }
    }
}

/// The kind that a document is meant to be, though it may be faulty.
pub fn recognise(document: &Document) -> Result<Kind, Rejection> {
    json::read(document, ANY_DOCUMENT, |root| {
        let value = root.value()?;
        if let Some(kind) = by_declaration(value) {
            return Some(kind);
        }
        if is_report(value) {
            return root.refuse(
                "a report, which Holdshort writes and never reads",
                "`holdshort schema` has its JSON Schema",
            );
        }
        by_keys(value).or_else(|| unrecognised(root))
    })
}

/// As [`recognise`], for a file that should be an action document. A larger one is not parsed.
pub fn recognise_small(document: &Document) -> Option<Kind> {
    json::decode(document, actions::LIMITS).and_then(|_| recognise(document)).ok()
}

fn kinds() -> impl DoubleEndedIterator<Item = Kind> {
    Kind::ALL.iter().copied()
}

fn by_declaration(root: &Value<'_>) -> Option<Kind> {
    let declared = root.get("kind")?.as_str()?;
    kinds().find(|kind| kind.declared() == Some(declared))
}

fn is_report(root: &Value<'_>) -> bool {
    let text = |key| root.get(key).and_then(Value::as_str);
    text("mode").is_some_and(|mode| mode.starts_with("action-"))
        || text("error").is_some_and(|error| error.starts_with("expected-action-"))
        || matches!(
            text("kind"),
            Some(
                "check-completion"
                    | "check-diff"
                    | "command-decision"
                    | "diagnostic"
                    | "validation"
            )
        )
}

fn by_keys(root: &Value<'_>) -> Option<Kind> {
    /// More than any of our documents has, so that a huge object costs no more.
    const KEYS_TO_TRY: usize = 32;
    let json::Kind::Object(members) = &root.kind else { return None };
    let telltales = || kinds().flat_map(Kind::telltales).copied();
    let meant: Vec<_> =
        members.iter().take(KEYS_TO_TRY).filter_map(|it| nearest(&it.key, telltales())).collect();
    let score = |kind: &Kind| meant.iter().filter(|key| kind.telltales().contains(key)).count();
    kinds().rev().max_by_key(score).filter(|kind| score(kind) > 0)
}

fn unrecognised(root: Node<'_>) -> Option<Kind> {
    root.refuse(
        "not a Holdshort document",
        "expected an object with \"rules\" (a policy), \"action\" (a request), \"actions\" \
         (a catalog) or a \"kind\" such as \"check-policy\"",
    )
}
