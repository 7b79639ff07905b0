//! `checks complete`: whether "the checks passed" is still true of the project as it is now.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::changes::Changes;
use super::governance::{self, ClaimStatus, GovernanceReport};
use super::manifest::{self, BoundReport, Manifest, Role};
use super::pinned::check_expected_settings;
use super::review::{Review, expected_plan};
use super::run_rules;
use super::saved::{self, SavedRun};
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::checks::expected::given_digest;
use crate::checks::format::{Format, LIFTED};
use crate::checks::paths;
use crate::checks::plan::Plan;
use crate::checks::policy::Control;
use crate::document::kind::Kind;
use crate::json::{self, Keyword, Value};
use crate::wit::gate::CompletionFacts;
use crate::wit::types::{Output, Style};

const RUN_AGAIN: &str = "run the checks again";
const NOT_CHECKED: [&str; 4] = [
    "who produced the run and the reports",
    "undeclared inputs, checks and controls",
    "transitive executables and libraries",
    "changes after this evaluation",
];

#[derive(Serialize)]
struct CompletionReport {
    format_version: Format,
    kind: &'static str,
    completion_verified: bool,
    scope: &'static str,
    trust: &'static str,
    evidence_digest: Digest,
    run_digest: Digest,
    policy_digest: Digest,
    source_digest: Digest,
    evaluated_at_ms: u64,
    checks_passed: bool,
    required_controls_satisfied: bool,
    producer_authenticated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    tools_and_host_compared: Option<bool>,
    not_checked: Vec<&'static str>,
}

pub fn complete(facts: &CompletionFacts, style: Style) -> Output {
    judge(facts, style).map_or_else(Output::from, Output::success)
}

fn judge(facts: &CompletionFacts, style: Style) -> Result<String, Error> {
    let review = (!facts.any_host).then(|| Review::of(&facts.review)).transpose()?;
    let plan = match &review {
        Some(review) => &review.plan,
        None => &expected_plan(&facts.review)?,
    };
    let format = plan.policy.format;
    if facts.any_host && !format.features().any_host {
        return Err(Error::new("--any-host", "format 1 binds a run to its host", LIFTED));
    }
    let (manifest, evidence_digest) = approved_manifest(facts, format)?;
    manifest.check_files(&facts.files)?;
    let run = current_run(facts, &manifest.run.path, plan, review.as_ref())?;
    check_governance(facts, &manifest, plan)?;

    let elsewhere: &[_] = if facts.any_host {
        &["tools, settings and host: not compared with the run's"]
    } else {
        &[]
    };
    let report = CompletionReport {
        format_version: format,
        kind: "check-completion",
        completion_verified: true,
        scope: "declared-checks-and-required-controls",
        trust: "caller-approved-exact-evidence",
        evidence_digest,
        run_digest: manifest.run.digest,
        policy_digest: plan.policy_digest,
        source_digest: plan.source_digest,
        evaluated_at_ms: facts.now_ms,
        checks_passed: true,
        required_controls_satisfied: true,
        producer_authenticated: false,
        tools_and_host_compared: format.features().any_host.then_some(!facts.any_host),
        not_checked: [&NOT_CHECKED, plan.uncovered().as_slice(), elsewhere].concat(),
    };
    if style == Style::Json {
        return Ok(json::pretty(&report));
    }
    let mut summary = review.as_ref().map_or_else(|| plan.summary(), Review::summary);
    for result in &run.results {
        summary.row("result", format_args!("{}: {}", result.id, result.outcome.status.word()));
    }
    summary.row("evidence", format_args!("manifest {evidence_digest}"));
    summary.row("", format_args!("run      {}", report.run_digest));
    report.not_checked.iter().for_each(|gap| summary.row("unchecked", gap));
    Ok(summary.finish(
        "Complete: the required checks passed on these bytes, by the evidence that you approved.",
    ))
}

fn approved_manifest(facts: &CompletionFacts, format: Format) -> Result<(Manifest, Digest), Error> {
    let path = paths::selected(format, &facts.manifest.path)?;
    let approval = given_digest("--approve-evidence", &facts.approval)?;
    let manifest =
        manifest::read(&facts.manifest.content).map_err(|fault| Error::rejected(path, &fault))?;
    if Digest::of(facts.manifest.content.bytes().unwrap_or_default()) != approval {
        let fix = "read the manifest, and pass the SHA-256 of its exact bytes";
        return Err(Error::new(
            path,
            "its digest is not the one that --approve-evidence gives",
            fix,
        ));
    }
    let (own, policy) = (manifest.format.number(), format.number());
    if own > policy {
        let cause = format!("format_version is {own}, and the policy's is {policy}");
        return Err(Error::new(path, cause, RUN_AGAIN));
    }
    Ok((manifest, approval))
}

fn current_run(
    facts: &CompletionFacts,
    path: &str,
    plan: &Plan<'_>,
    review: Option<&Review<'_>>,
) -> Result<SavedRun, Error> {
    let refuse = |cause: String| Error::new(path, cause, RUN_AGAIN);
    let format = plan.policy.format;
    let (document, _) = Role::Run(format).read(path, &facts.files)?;
    let read = Kind::Run.read_within(saved::limits(format), document, |root| {
        let (run, saved_review) = (saved::saved_run(root)?, root.get("review").value()?);
        Some((run, review.and_then(|fresh| differing_key(saved_review, fresh))))
    });
    let (run, differing_key) = read.map_err(|rejection| Error::rejected(path, &rejection))?;

    let changes = match review {
        Some(review) => Changes::between(&run.review, review),
        None => Changes { evaluator_changed: false, ..Changes::between(&run.review, plan) },
    };
    let difference = changes.phrase().or(differing_key.map(|key| format!("at review.{key}")));
    let difference = difference.or_else(|| {
        (run.review.plan.policy != plan.policy).then(|| "at review.plan.policy".to_owned())
    });
    if let Some(difference) = difference {
        let mut error = refuse(format!("the run's review differs from a fresh one: {difference}"));
        if changes.inputs.added.contains(&path) {
            error = error.and("save the run outside the inputs");
        }
        if changes.host_changed == Some(true) || changes.executor_changed == Some(true) {
            error = error.and("or accept a format 2 run from elsewhere with --any-host");
        }
        return Err(error);
    }
    let Some(setup) = &run.review.setup else {
        return Err(refuse("it holds no review".to_owned()));
    };
    check_expected_settings(facts, path, format, setup)?;
    run_rules::check(&run, &plan.policy, setup.max_total_ms).map_err(|cause| {
        Error::new(path, cause, "only a passing run, as it was saved, is evidence")
    })?;
    check_age(run.started_at_ms, facts.now_ms, plan)
        .map_err(|cause| refuse(format!("the run's start {cause}")))?;
    check_age(run.ended_at_ms, facts.now_ms, plan)
        .map_err(|cause| refuse(format!("the run's end {cause}")))?;
    Ok(run)
}

/// Where a saved review differs from a fresh one, apart from the list of excluded paths.
fn differing_key(saved: &Value<'_>, fresh: &Review<'_>) -> Option<String> {
    let text = json::compact(fresh);
    let Ok(fresh) = json::parse(&text, Kind::Review.limits()) else {
        return Some("plan".to_owned());
    };
    saved.first_difference(&fresh, saved.get("plan").and_then(|plan| plan.get("excluded")))
}

fn check_age(then_ms: u64, now_ms: u64, plan: &Plan<'_>) -> Result<(), &'static str> {
    match now_ms.checked_sub(then_ms) {
        None => Err("lies in the future"),
        Some(age) if plan.policy.max_age_ms.is_some_and(|most| age > most) => {
            Err("is older than max_age_ms")
        }
        Some(_) => Ok(()),
    }
}

fn check_governance(
    facts: &CompletionFacts,
    manifest: &Manifest,
    plan: &Plan<'_>,
) -> Result<(), Error> {
    let mut claimed = BTreeMap::new();
    for bound in &manifest.governance {
        let path = &bound.file.path;
        let report = governance::read(path, Role::Governance.read(path, &facts.files)?.0)?;
        check_report(&report, bound, plan, facts.now_ms).map_err(|cause| {
            Error::new(path, cause, "have its producer report on the project as it is now")
        })?;
        for claim in report.claims {
            let subject = format!("{path}: {}", named(&claim.control));
            let is_bound = |name: &&String| {
                manifest.references.iter().any(|reference| reference.name == **name)
            };
            if let Some(name) = claim.references.iter().find(|name| !is_bound(name)) {
                let cause = format!("it cites {name}, a reference that the manifest does not bind");
                return Err(Error::new(
                    subject,
                    cause,
                    "add it with `holdshort checks evidence --reference`",
                ));
            }
            if claimed.insert(claim.control, claim.status).is_some() {
                return Err(Error::new(subject, "it is claimed twice", "keep one claim"));
            }
        }
    }
    match plan
        .policy
        .required_controls
        .iter()
        .find(|control| claimed.get(control) != Some(&ClaimStatus::Verified))
    {
        Some(control) => Err(Error::new(
            format!("required control {}", named(control)),
            "no report has a verified claim for exactly this pair",
            "add one with `holdshort checks evidence --governance`",
        )),
        None => Ok(()),
    }
}

fn check_report(
    report: &GovernanceReport,
    bound: &BoundReport,
    plan: &Plan<'_>,
    now_ms: u64,
) -> Result<(), String> {
    let rules = [
        (report.policy_digest == plan.policy_digest, "its policy_digest is not current"),
        (report.source_digest == plan.source_digest, "its source_digest is not current"),
        (
            BTreeSet::from_iter(&report.scope) == BTreeSet::from_iter(&plan.policy.inputs),
            "its scope is not exactly the policy's inputs",
        ),
        (report.producer == bound.producer, "its producer is not the manifest's"),
    ];
    if let Some((_, cause)) = rules.iter().find(|(holds, _)| !holds) {
        return Err((*cause).to_owned());
    }
    check_age(report.observed_at_ms, now_ms, plan)
        .map_err(|cause| format!("its observation {cause}"))
}

fn named(control: &Control) -> String {
    format!("{} ({})", control.rule_id, control.capability.word())
}
