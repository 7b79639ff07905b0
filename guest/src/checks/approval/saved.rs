//! Reading a saved plan, review or run, of either format and from any version.
//!
//! Each digest must frame what stands beside it, so no listed input or tool can be edited alone.

use super::review::{self, Host, Setup};
use super::saved_result;
use crate::checks::fields::{self, MAX_ITEMS};
use crate::checks::format::{Format, with};
use crate::checks::outcome::CheckResult;
use crate::checks::plan;
use crate::checks::plan::saved::{
    EDITED, SavedPlan, framed, header, saved_plan, unverified_controls,
};
use crate::checks::settings;
use crate::checks::tools::{MAX_INTERPRETERS, MAX_TOOL_BYTES, Tool};
use crate::document::kind::Kind;
use crate::json::{Limits, Node, Rejection, record};
use crate::wit::types::Document;

pub const RUN_KIND: &str = Kind::Run.tag();

pub const fn limits(format: Format) -> Limits {
    Limits { bytes: format.bounds().saved_run_bytes, ..Kind::Run.limits() }
}

pub struct Saved {
    pub plan: SavedPlan,
    /// In a review or a run.
    pub setup: Option<Setup>,
}

pub struct SavedRun {
    pub review: Saved,
    /// Its summary's flags, by key.
    pub flags: [(&'static str, bool); 3],
    pub started_at_ms: u64,
    pub ended_at_ms: u64,
    pub duration_ms: u64,
    pub results: Vec<CheckResult>,
}

/// A plan, a review or a run, by its `kind`.
pub fn read(document: &Document) -> Result<Saved, Rejection> {
    Kind::Run.read(document, saved)
}

/// A run, within the limits of its own format.
pub fn read_run(document: &Document) -> Result<SavedRun, Rejection> {
    let format = Kind::Run.read(document, |root| Some(Format::declared(Kind::Run, root)))?;
    Kind::Run.read_within(limits(format), document, saved_run)
}

fn saved(root: Node<'_>) -> Option<Saved> {
    let help = "give the JSON that `checks plan`, `prepare` or `run` printed";
    if root.get("kind").value().is_none() {
        return root.refuse("not a saved plan, review or run", help);
    }
    match root.get("kind").one_of_or(&[plan::KIND, review::KIND, RUN_KIND], help)? {
        0 => {
            Some(Saved { plan: saved_plan(root, Format::declared(Kind::Plan, root))?, setup: None })
        }
        1 => saved_review(root, Format::declared(Kind::Review, root)),
        _ => saved_run(root).map(|run| run.review),
    }
}

pub fn saved_run(root: Node<'_>) -> Option<SavedRun> {
    let format = header(root, Format::declared(Kind::Run, root), RUN_KIND)?;
    let it = record!(root =>
        format_version, kind, review, approval_matched, unsandboxed_acknowledged, checks_executed,
        checks_passed, inputs_current, completion_verified, started_at_ms, ended_at_ms,
        duration_ms, results, governance_controls, not_checked
    );
    it.approval_matched.exactly(true);
    it.unsandboxed_acknowledged.exactly(true);
    it.completion_verified.exactly(false);
    unverified_controls(it.governance_controls);
    it.not_checked.list(1..=MAX_ITEMS, fields::text);
    Some(SavedRun {
        review: saved_review(it.review, format)?,
        flags: [
            ("inputs_current", it.inputs_current.boolean()?),
            ("checks_executed", it.checks_executed.boolean()?),
            ("checks_passed", it.checks_passed.boolean()?),
        ],
        started_at_ms: fields::milliseconds(it.started_at_ms)?,
        ended_at_ms: fields::milliseconds(it.ended_at_ms)?,
        duration_ms: fields::milliseconds(it.duration_ms)?,
        results: it.results.list(1..=MAX_ITEMS, |node| saved_result::result(node, format))?,
    })
}

fn saved_review(node: Node<'_>, format: Format) -> Option<Saved> {
    header(node, format, review::KIND)?;
    let features = format.features();
    let it = record!(node =>
        format_version, kind, plan, config_path, settings_path, settings_digest, target, host,
        tools, executor_sha256, environment, inherit_environment, max_total_ms, approval_digest,
        execution_supported, execution_permitted, checks_executed, not_checked;
        with(features.pass_env, &["pass_env"])
    );
    for never in [it.inherit_environment, it.execution_permitted, it.checks_executed] {
        never.exactly(false);
    }
    it.execution_supported.boolean();
    it.not_checked.list(1..=MAX_ITEMS, fields::text);
    let host = record!(it.host => os, arch);
    let tools = it.tools.map(1..=MAX_ITEMS, |member, node| {
        Some((member.key.to_string(), tool(node, features.scripts)?))
    });
    let plan = saved_plan(it.plan, format)?;
    let setup = Setup {
        config_path: fields::text(it.config_path)?,
        settings_path: fields::text(it.settings_path)?,
        settings_digest: fields::digest(it.settings_digest)?,
        target: fields::text(it.target)?,
        host: Host { os: fields::text(host.os)?, arch: fields::text(host.arch)? },
        tools: tools?.into_iter().collect(),
        executor_sha256: fields::digest(it.executor_sha256)?,
        environment: settings::environment(it.environment, format)?,
        pass_env: settings::passed_names(node.get("pass_env"), it.environment, format),
        max_total_ms: it.max_total_ms.unsigned(1..=format.bounds().run_ms)?,
    };
    framed(it.approval_digest, setup.approval_digest(format, plan.review_digest))?;
    Some(Saved { plan, setup: Some(setup) })
}

fn tool(node: Node<'_>, lists_interpreters: bool) -> Option<Tool> {
    let it = record!(node =>
        path, canonical_path, sha256, size_bytes, mode, runtime_version;
        with(lists_interpreters, &["interpreters"])
    );
    it.runtime_version.nullable(|node| node.refuse::<()>("expected null", EDITED));
    Some(Tool {
        canonical_path: fields::text(it.canonical_path)?,
        interpreters: node.get("interpreters").list(0..=MAX_INTERPRETERS, |node| tool(node, false)),
        mode: it.mode.unsigned(0..=u32::MAX.into())?.try_into().ok()?,
        path: fields::text(it.path)?,
        runtime_version: (),
        sha256: fields::digest(it.sha256)?,
        size_bytes: it.size_bytes.unsigned(1..=MAX_TOOL_BYTES)?,
    })
}
