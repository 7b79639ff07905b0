//! `checks prepare`: a plan, with the exact programs and environment that would run it.

use serde::{Serialize, Serializer};

use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::base::summary::{self, Summary};
use crate::checks::expected::check_expected;
use crate::checks::fields::is_text;
use crate::checks::format::{Format, with};
use crate::checks::paths;
use crate::checks::plan::{Plan, read_policy};
use crate::checks::settings::{self, Environment, check_fit};
use crate::checks::tools::{self, Probes, Tool, Tools, Unresolved};
use crate::document::kind::Kind;
use crate::json::{self, Keyword};
use crate::wit::checks::PlanFacts;
use crate::wit::gate::{ReviewFacts, ToolProbe, WantedTool};
use crate::wit::types::{Document, Output, Platform, ReadFailure, Style};

pub const KIND: &str = Kind::Review.tag();
const NOT_CHECKED: [&str; 5] = [
    "tool runtime versions",
    "transitive executables and libraries",
    "network and filesystem sandboxing",
    "hostile concurrent mutations",
    "governance enforcement",
];

pub struct Review<'a> {
    pub plan: Plan<'a>,
    pub setup: Setup,
    pub approval_digest: Digest,
    pub execution_supported: bool,
}

/// What a review adds to its plan.
#[derive(Serialize)]
pub struct Setup {
    pub config_path: String,
    pub settings_path: String,
    pub settings_digest: Digest,
    pub target: String,
    pub host: Host,
    pub tools: Tools,
    pub executor_sha256: Digest,
    pub environment: Environment,
    /// In format 2. Only the names are ever recorded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pass_env: Option<Vec<String>>,
    pub max_total_ms: u64,
}

#[derive(Serialize, PartialEq, Eq)]
pub struct Host {
    pub os: String,
    pub arch: String,
}

pub fn next_tool(
    platform: Platform,
    settings: &Document,
    probed: &[ToolProbe],
) -> Option<WantedTool> {
    match settings::read(settings, platform).ok()?.fingerprint(&Probes { platform, probed }) {
        Err(Unresolved::Probe(wanted)) => Some(wanted),
        _ => None,
    }
}

pub fn prepare(facts: &ReviewFacts, style: Style) -> Output {
    match (Review::of(facts), style) {
        (Ok(review), Style::Json) => Output::success(json::pretty(&review)),
        (Ok(review), Style::Text) => Output::success(review.summary().finish(&format!(
            "Nothing was run. To run exactly this, give `checks run` the same arguments and: \
             --approve-review {} --allow-unsandboxed",
            review.approval_digest
        ))),
        (Err(error), _) => error.into(),
    }
}

/// A policy that has no settings has no review either.
pub fn refuse_self_contained(facts: &PlanFacts) -> Result<(), Error> {
    match read_policy(facts.config.as_deref(), &facts.policy) {
        Ok((config, policy)) if !policy.needs_settings() => Err(Error::new(
            config,
            format!("a policy of format {} has no reviews or saved runs", policy.format.number()),
            "run its checks with `holdshort verify`, and ask with `holdshort status`",
        )),
        _ => Ok(()),
    }
}

/// The plan, if its policy is the expected one.
pub fn expected_plan(facts: &ReviewFacts) -> Result<Plan<'_>, Error> {
    refuse_self_contained(&facts.plan)?;
    let plan = Plan::of(&facts.plan)?;
    check_expected(
        "--expect-policy",
        facts.expect_policy.as_deref(),
        plan.config,
        plan.policy_digest,
    )?;
    Ok(plan)
}

impl<'a> Review<'a> {
    pub fn of(facts: &'a ReviewFacts) -> Result<Self, Error> {
        let plan = expected_plan(facts)?;
        let setup = Setup::of(facts, &plan)?;
        let approval_digest = setup.approval_digest(plan.policy.format, plan.review_digest);
        let execution_supported =
            matches!(facts.runtime.platform, Platform::Linux | Platform::Macos);
        Ok(Self { plan, setup, approval_digest, execution_supported })
    }

    pub fn not_checked(&self) -> Vec<&'static str> {
        let pass_env = self.plan.policy.format.features().pass_env;
        [&NOT_CHECKED, with(pass_env, &["values of passed variables"])].concat()
    }

    pub fn summary(&self) -> Summary {
        let (mut summary, setup) = (self.plan.summary(), &self.setup);
        summary.row("", format_args!("settings {}", setup.settings_digest));
        summary.row("", format_args!("approval {}", self.approval_digest));
        summary.row(
            "target",
            format_args!("{} on {} {}", setup.target, setup.host.os, setup.host.arch),
        );
        for (name, tool) in &setup.tools {
            summary.row("tool", format_args!("{name}: {}", located(tool)));
            summary.row("", tool.sha256);
            for interpreter in tool.interpreters.iter().flatten() {
                summary.row("", format_args!("run by {}", located(interpreter)));
                summary.row("", interpreter.sha256);
            }
        }
        for (name, value) in &setup.environment {
            summary.row("env", format_args!("{name}={value}"));
        }
        for name in setup.pass_env.iter().flatten() {
            summary.row("env", format_args!("{name}, from the caller"));
        }
        summary.row("budget", summary::duration(setup.max_total_ms));
        summary
    }
}

fn located(tool: &Tool) -> String {
    if tool.path == tool.canonical_path {
        tool.path.clone()
    } else {
        format!("{} -> {}", tool.path, tool.canonical_path)
    }
}

impl Setup {
    fn of(facts: &ReviewFacts, plan: &Plan<'_>) -> Result<Self, Error> {
        let (format, platform) = (plan.policy.format, facts.runtime.platform);
        let path = paths::selected(
            format,
            facts.settings_path.as_deref().unwrap_or(settings::DEFAULT_PATH),
        )?;
        if facts.settings.bytes() == Err(ReadFailure::NotFound) {
            return Err(Error::new(
                path,
                "the settings were not found",
                "write them, or name others with --settings",
            ));
        }
        let settings = settings::read(&facts.settings, platform)
            .map_err(|fault| Error::rejected(path, &fault))?;
        let settings_digest = Digest::of(facts.settings.bytes().unwrap_or_default());
        check_expected(
            "--expect-settings",
            facts.expect_settings.as_deref(),
            path,
            settings_digest,
        )?;
        check_fit(path, &settings, &plan.policy)?;
        if !is_text(&facts.target) {
            let cause = "its real path is not UTF-8, or holds a control character";
            return Err(Error::new("TARGET", cause, "move the project"));
        }
        let probes = Probes { platform, probed: &facts.tools };
        let tools = settings.fingerprint(&probes).map_err(|unresolved| match unresolved {
            Unresolved::Probe(wanted) => Error::unread(&wanted.path, ReadFailure::Other),
            Unresolved::Refuse(error) => error,
        })?;
        let (executor, executor_sha256) = tools::found("this executable", &facts.executor)?;
        tools::check_total(probes.total_bytes().saturating_add(executor.size))?;
        Ok(Self {
            config_path: plan.config.to_owned(),
            settings_path: path.to_owned(),
            settings_digest,
            target: facts.target.clone(),
            host: Host { os: platform.word().to_owned(), arch: facts.architecture.clone() },
            tools,
            executor_sha256,
            environment: settings.environment,
            pass_env: format.features().pass_env.then_some(settings.pass_env),
            max_total_ms: settings.max_total_ms,
        })
    }

    pub fn approval_digest(&self, format: Format, review_digest: Digest) -> Digest {
        let tools = json::compact(&self.tools);
        let fields = [
            review_digest.as_str(),
            self.settings_digest.as_str(),
            &self.config_path,
            &self.settings_path,
            &self.target,
            &self.host.os,
            &self.host.arch,
            self.executor_sha256.as_str(),
            &tools,
        ];
        Digest::frame(format.domains().review, fields.map(str::as_bytes))
    }
}

impl Serialize for Review<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        #[derive(Serialize)]
        struct ReviewReport<'a> {
            format_version: Format,
            kind: &'static str,
            plan: &'a Plan<'a>,
            #[serde(flatten)]
            setup: &'a Setup,
            inherit_environment: bool,
            approval_digest: Digest,
            execution_supported: bool,
            execution_permitted: bool,
            checks_executed: bool,
            not_checked: Vec<&'static str>,
        }
        ReviewReport {
            format_version: self.plan.policy.format,
            kind: KIND,
            plan: &self.plan,
            setup: &self.setup,
            inherit_environment: false,
            approval_digest: self.approval_digest,
            execution_supported: self.execution_supported,
            execution_permitted: false,
            checks_executed: false,
            not_checked: self.not_checked(),
        }
        .serialize(serializer)
    }
}
