//! `checks plan`: a policy, the inputs that it covers, and their digests.
//!
//! The host lists files by a walk of the tree (`walk`) or from git's answers (`git`). `admit` then
//! holds that list against the policy, and refuses it if anything changed while it was read.
//! `verify` takes its snapshots through the same admission.

mod admit;
pub mod compare;
pub mod git;
pub mod saved;
pub mod snapshot;
mod summary;
pub mod walk;

use std::borrow::Cow;

use serde::{Serialize, Serializer};

pub use self::admit::Admitted;
use self::git::UNASKED;
use self::snapshot::{Input, Tree};
use super::format::{Format, with};
use super::paths;
use super::policy::{self, Control, Policy};
use crate::PLANNER_DIGEST;
use crate::VERSION;
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::document::kind::Kind;
use crate::json;
use crate::wit::checks::{PlanFacts, Survey, WantedFile};
use crate::wit::sources::Source;
use crate::wit::types::{Document, Output, ReadFailure, Style};

pub const DEFAULT_CONFIG: &str = ".agentic/checks.json";
pub const KIND: &str = Kind::Plan.tag();
const WIT_PACKAGE: &str = "holdshort:evaluator@2.0.0";

pub struct Plan<'a> {
    pub config: &'a str,
    pub policy: Policy,
    pub tree: Tree<'a>,
    pub policy_digest: Digest,
    pub source_digest: Digest,
    pub review_digest: Digest,
}

/// Where to read a document whose format is not known yet: by the wider path rule.
pub fn locate(given: &str, max_bytes: u32) -> Option<WantedFile> {
    let path = paths::selected(Format::WIDEST, given).ok()?;
    Some(WantedFile { path: path.to_owned(), max_bytes })
}

pub fn locate_policy(config: Option<&str>) -> Option<WantedFile> {
    locate(config.unwrap_or(DEFAULT_CONFIG), Kind::CheckPolicy.limits().bytes)
}

pub fn survey_policy(config: Option<&str>, document: &Document) -> Option<Survey> {
    let (_, policy) = read_policy(config, document).ok()?;
    let working_directories = working_directories(&policy);
    let is_walked = policy.source == policy::Source::Files;
    is_walked.then(|| Survey { scope: policy.scope().into(), working_directories })
}

fn working_directories(policy: &Policy) -> Vec<String> {
    let mut all: Vec<_> = policy.checks.iter().map(|check| check.cwd.clone()).collect();
    all.sort_unstable();
    all.dedup();
    all
}

pub fn plan(facts: &PlanFacts, source: &Source, style: Style) -> Output {
    match (Plan::with(facts, source), style) {
        (Ok(plan), Style::Json) => Output::success(json::pretty(&plan)),
        (Ok(plan), Style::Text) => {
            Output::success(plan.summary().finish("Nothing was run or approved."))
        }
        (Err(error), _) => error.into(),
    }
}

pub fn read_policy<'a>(
    config: Option<&'a str>,
    document: &Document,
) -> Result<(&'a str, Policy), Error> {
    let config = paths::selected(Format::WIDEST, config.unwrap_or(DEFAULT_CONFIG))?;
    if document.bytes() == Err(ReadFailure::NotFound) {
        let fix = "give the project's directory as TARGET and --config relative to it, or start with `holdshort init` or `holdshort checks add test -- COMMAND`";
        return Err(Error::new(config, "the check policy was not found", fix));
    }
    let policy = policy::read(document).map_err(|fault| Error::rejected(config, &fault))?;
    Ok((paths::selected(policy.format, config)?, policy))
}

/// `given` is the target as the user wrote it, if the host has said.
pub fn check_target(failure: Option<ReadFailure>, given: Option<&str>) -> Result<(), Error> {
    let Some(failure) = failure else { return Ok(()) };
    let cause = match failure {
        ReadFailure::NotFound => "no such directory",
        _ => failure.cause(),
    };
    let named = given.map(|path| format!(": {path}")).unwrap_or_default();
    Err(Error::new("TARGET", format_args!("{cause}{named}"), "name the project's directory"))
}

impl<'a> Plan<'a> {
    pub fn of(facts: &'a PlanFacts) -> Result<Self, Error> {
        Self::with(facts, &UNASKED)
    }

    pub fn with(facts: &'a PlanFacts, source: &'a Source) -> Result<Self, Error> {
        let Admitted { config, policy, tree } = Admitted::of(facts, source)?;
        let policy_digest = Digest::of(facts.policy.bytes().unwrap_or_default());
        let source_digest = snapshot::source_digest(policy.format, &tree.inputs);
        let review_digest =
            review_digest(policy.format, policy_digest, source_digest, PLANNER_DIGEST);
        Ok(Self { config, policy, tree, policy_digest, source_digest, review_digest })
    }

    /// The required controls. Neither a plan nor a run verifies any.
    pub fn unverified_controls(&self) -> Vec<UnverifiedControl<'_>> {
        let controls = self.policy.required_controls.iter();
        controls.map(|control| UnverifiedControl { control, status: "unverified" }).collect()
    }

    /// What the format leaves outside the digests.
    pub fn uncovered(&self) -> Vec<&'static str> {
        let features = self.policy.format.features();
        [
            with(features.exclude, &["excluded paths"]),
            with(self.policy.source == policy::Source::Git, &["what git ignores"]),
            with(features.links, &["what symbolic links point to"]),
        ]
        .concat()
    }
}

pub fn review_digest(format: Format, policy: Digest, source: Digest, planner: &str) -> Digest {
    Digest::frame(format.domains().plan, [policy.as_bytes(), source.as_bytes(), planner.as_bytes()])
}

#[derive(Serialize)]
pub struct UnverifiedControl<'a> {
    #[serde(flatten)]
    control: &'a Control,
    status: &'static str,
}

#[derive(Serialize)]
struct PlanReport<'a> {
    format_version: Format,
    kind: &'static str,
    policy: &'a Policy,
    policy_digest: Digest,
    source_digest: Digest,
    planner_digest: &'static str,
    review_digest: Digest,
    generator: Generator,
    inputs: &'a [Input<'a>],
    #[serde(skip_serializing_if = "Option::is_none")]
    excluded: Option<&'a [Cow<'a, str>]>,
    control_requirements: Vec<UnverifiedControl<'a>>,
    execution_permitted: bool,
    checks_executed: bool,
    executable_identity_verified: bool,
    not_checked: Vec<&'static str>,
    limits: ReportedLimits,
}

#[derive(Serialize)]
struct Generator {
    format_version: u8,
    kind: &'static str,
    version: &'static str,
    sources: Sources,
}

#[derive(Serialize)]
struct Sources {
    evaluator: &'static str,
    wit: &'static str,
    contract: &'static str,
}

#[derive(Serialize)]
struct ReportedLimits {
    max_file_bytes: u64,
    max_total_bytes: u64,
    max_entries: u32,
    max_depth: usize,
}

const NOT_CHECKED: [&str; 6] = [
    "command execution",
    "executable identity and version",
    "host permissions and sandbox",
    "runtime enforcement",
    "completion evidence and freshness",
    "undeclared inputs",
];

impl Serialize for Plan<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let (format, bounds) = (self.policy.format, self.policy.format.bounds());
        let contract = format.domains().contract;
        PlanReport {
            format_version: format,
            kind: KIND,
            policy: &self.policy,
            policy_digest: self.policy_digest,
            source_digest: self.source_digest,
            planner_digest: PLANNER_DIGEST,
            review_digest: self.review_digest,
            generator: Generator {
                format_version: 1,
                kind: "version",
                version: VERSION,
                sources: Sources { evaluator: PLANNER_DIGEST, wit: WIT_PACKAGE, contract },
            },
            inputs: &self.tree.inputs,
            excluded: format.features().exclude.then_some(&self.tree.excluded),
            control_requirements: self.unverified_controls(),
            execution_permitted: false,
            checks_executed: false,
            executable_identity_verified: false,
            not_checked: [&NOT_CHECKED, self.uncovered().as_slice()].concat(),
            limits: ReportedLimits {
                max_file_bytes: bounds.file_bytes,
                max_total_bytes: bounds.total_bytes,
                max_entries: bounds.entries,
                max_depth: bounds.depth,
            },
        }
        .serialize(serializer)
    }
}
