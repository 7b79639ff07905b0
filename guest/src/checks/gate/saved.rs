//! Reading a saved plan, review or run, of either format and from any version.
//!
//! Each digest must frame what stands beside it, so no listed input or tool can be edited alone.

use super::outcome::{self, CheckResult};
use super::review::{self, Host, Setup};
use super::settings;
use crate::checks::fields::{self, MAX_ITEMS};
use crate::checks::format::Format;
use crate::checks::plan::snapshot::{Input, source_digest};
use crate::checks::plan::{self, review_digest};
use crate::checks::policy::{self, Capability, Policy};
use crate::checks::tools::{MAX_INTERPRETERS, MAX_TOOL_BYTES, Tool};
use crate::digest::Digest;
use crate::json::{Limits, Node};

pub const RUN_KIND: &str = "check-run";
pub const LIMITS: Limits = limits(Format::Two);
const EDITED: &str = "the file was edited; make it again";

pub const fn limits(format: Format) -> Limits {
    Limits { bytes: format.bounds().saved_run_bytes, depth: 8, values: 1_500_000 }
}

pub struct Saved {
    pub plan: SavedPlan,
    /// In a review or a run.
    pub setup: Option<Setup>,
}

pub struct SavedPlan {
    pub policy: Policy,
    pub policy_digest: Digest,
    pub source_digest: Digest,
    pub planner_digest: Digest,
    pub review_digest: Digest,
    pub inputs: Vec<Input<'static>>,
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
pub fn saved(root: Node<'_>) -> Option<Saved> {
    let help = "give the JSON that `checks plan`, `prepare` or `run` printed";
    if root.get("kind").value().is_none() {
        return root.refuse("not a saved plan, review or run", help);
    }
    let format = Format::declared(root);
    match root.get("kind").one_of_or(&[plan::KIND, review::KIND, RUN_KIND], help)? {
        0 => Some(Saved { plan: saved_plan(root, format)?, setup: None }),
        1 => saved_review(root, format),
        _ => saved_run(root).map(|run| run.review),
    }
}

pub fn saved_run(root: Node<'_>) -> Option<SavedRun> {
    let format = header(root, Format::declared(root), RUN_KIND)?;
    let [
        _,
        _,
        review,
        matched,
        acknowledged,
        executed,
        passed,
        current,
        verified,
        started,
        ended,
        duration,
        results,
        controls,
        not_checked,
    ] = root.fields([
        "format_version",
        "kind",
        "review",
        "approval_matched",
        "unsandboxed_acknowledged",
        "checks_executed",
        "checks_passed",
        "inputs_current",
        "completion_verified",
        "started_at_ms",
        "ended_at_ms",
        "duration_ms",
        "results",
        "governance_controls",
        "not_checked",
    ]);
    matched.exactly(true);
    acknowledged.exactly(true);
    verified.exactly(false);
    unverified_controls(controls);
    not_checked.list(1..=MAX_ITEMS, fields::text);
    Some(SavedRun {
        review: saved_review(review, format)?,
        flags: [
            ("inputs_current", current.boolean()?),
            ("checks_executed", executed.boolean()?),
            ("checks_passed", passed.boolean()?),
        ],
        started_at_ms: fields::milliseconds(started)?,
        ended_at_ms: fields::milliseconds(ended)?,
        duration_ms: fields::milliseconds(duration)?,
        results: results.list(1..=MAX_ITEMS, |node| outcome::result(node, format))?,
    })
}

fn saved_review(node: Node<'_>, format: Format) -> Option<Saved> {
    header(node, format, review::KIND)?;
    let [
        _,
        _,
        plan,
        config,
        settings_path,
        settings_digest,
        target,
        host,
        tools,
        executor,
        environment,
        inherit,
        budget,
        approval,
        supported,
        permitted,
        executed,
        not_checked,
    ] = node.fields_and(
        [
            "format_version",
            "kind",
            "plan",
            "config_path",
            "settings_path",
            "settings_digest",
            "target",
            "host",
            "tools",
            "executor_sha256",
            "environment",
            "inherit_environment",
            "max_total_ms",
            "approval_digest",
            "execution_supported",
            "execution_permitted",
            "checks_executed",
            "not_checked",
        ],
        format.added(&["pass_env"]),
    );
    for never in [inherit, permitted, executed] {
        never.exactly(false);
    }
    supported.boolean();
    not_checked.list(1..=MAX_ITEMS, fields::text);
    let [os, arch] = host.fields(["os", "arch"]);
    let tools = tools
        .map(1..=MAX_ITEMS, |member, node| Some((member.key.to_string(), tool(node, format)?)));
    let plan = saved_plan(plan, format)?;
    let setup = Setup {
        config_path: fields::text(config)?,
        settings_path: fields::text(settings_path)?,
        settings_digest: fields::digest(settings_digest)?,
        target: fields::text(target)?,
        host: Host { os: fields::text(os)?, arch: fields::text(arch)? },
        tools: tools?.into_iter().collect(),
        executor_sha256: fields::digest(executor)?,
        environment: settings::environment(environment)?,
        pass_env: settings::passed_names(node.get("pass_env"), environment),
        max_total_ms: budget.unsigned(1..=format.bounds().run_ms)?,
    };
    framed(approval, setup.approval_digest(format, plan.review_digest))?;
    Some(Saved { plan, setup: Some(setup) })
}

fn tool(node: Node<'_>, format: Format) -> Option<Tool> {
    let [path, canonical_path, sha256, size, mode, version] = node.fields_and(
        ["path", "canonical_path", "sha256", "size_bytes", "mode", "runtime_version"],
        format.added(&["interpreters"]),
    );
    version.nullable(|node| node.refuse::<()>("expected null", EDITED));
    Some(Tool {
        canonical_path: fields::text(canonical_path)?,
        interpreters: node
            .get("interpreters")
            .list(0..=MAX_INTERPRETERS, |node| tool(node, Format::One)),
        mode: mode.unsigned(0..=u32::MAX.into())?.try_into().ok()?,
        path: fields::text(path)?,
        runtime_version: (),
        sha256: fields::digest(sha256)?,
        size_bytes: size.unsigned(1..=MAX_TOOL_BYTES)?,
    })
}

fn saved_plan(node: Node<'_>, format: Format) -> Option<SavedPlan> {
    header(node, format, plan::KIND)?;
    let [
        _,
        _,
        policy,
        policy_digest,
        source,
        planner,
        review,
        _,
        listed,
        controls,
        permitted,
        executed,
        identified,
        not_checked,
        _,
    ] = node.fields_and(
        [
            "format_version",
            "kind",
            "policy",
            "policy_digest",
            "source_digest",
            "planner_digest",
            "review_digest",
            "generator",
            "inputs",
            "control_requirements",
            "execution_permitted",
            "checks_executed",
            "executable_identity_verified",
            "not_checked",
            "limits",
        ],
        format.added(&["excluded"]),
    );
    for never in [permitted, executed, identified] {
        never.exactly(false);
    }
    unverified_controls(controls);
    not_checked.list(1..=MAX_ITEMS, fields::text);
    let inputs = listed.list(1..=format.bounds().entries as usize, input)?;
    if !inputs.is_sorted_by(|earlier, later| earlier.path < later.path) {
        return listed.refuse("the inputs are not in path order", EDITED);
    }
    let (policy_digest, planner_digest) =
        (fields::digest(policy_digest)?, fields::digest(planner)?);
    let source_digest = framed(source, source_digest(format, &inputs))?;
    Some(SavedPlan {
        policy: policy::policy(policy, format)?,
        policy_digest,
        source_digest,
        planner_digest,
        review_digest: framed(
            review,
            review_digest(format, policy_digest, source_digest, planner_digest.as_str()),
        )?,
        inputs,
    })
}

fn input(node: Node<'_>) -> Option<Input<'static>> {
    let [path, kind, digest] = node.fields(["path", "kind", "digest"]);
    Some(Input {
        path: path.text()?.to_owned().into(),
        kind: kind.word()?,
        digest: digest.nullable(fields::digest)?,
    })
}

fn unverified_controls(node: Node<'_>) {
    node.list(0..=MAX_ITEMS, |node| {
        let [rule_id, capability, status] = node.fields(["rule_id", "capability", "status"]);
        fields::id(rule_id);
        capability.word::<Capability>();
        status.one_of(&["unverified"])
    });
}

/// Another kind of document is one fault, not one for each key.
fn header(node: Node<'_>, format: Format, kind: &'static str) -> Option<Format> {
    if node.get("kind").value().and_then(|it| it.as_str()) != Some(kind) {
        return node.refuse(
            "not the expected kind of document",
            format!("give one whose \"kind\" is \"{kind}\""),
        );
    }
    let version = u64::from(format.number());
    node.get("format_version").unsigned(version..=version);
    Some(format)
}

fn framed(node: Node<'_>, expected: Digest) -> Option<Digest> {
    if fields::digest(node)? == expected {
        return Some(expected);
    }
    node.refuse("the digest is not that of what the file lists", EDITED)
}
