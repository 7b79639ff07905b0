//! What the documentation says about requests, policies, catalogs and their reports.

use std::collections::BTreeMap;

use holdshort::Platform;

use crate::model::json::{Json, distinct};
use crate::model::saving::Saved;

pub const MAX_BYTES: usize = 65_536;

#[derive(Clone, Debug, PartialEq)]
pub struct Action {
    pub executable: String,
    pub cwd: String,
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Verdict {
    Rule(&'static str),
    Default(&'static str),
    Unavailable(&'static str),
    Invalid(&'static str),
}

pub fn judge(platform: Platform, policy: &Saved, request: &Saved) -> Verdict {
    let Some(request) = available(request) else { return Verdict::Unavailable("request") };
    let Some(wanted) = requested(platform, request) else { return Verdict::Invalid("request") };
    let Some(policy) = available(policy) else { return Verdict::Unavailable("policy") };
    decide(platform, policy, &wanted).unwrap_or(Verdict::Invalid("policy"))
}

pub fn available(file: &Saved) -> Option<&Json> {
    let value = file.value.as_ref()?;
    let bounded = file.bytes.len() <= MAX_BYTES && value.depth() <= 8 && value.values() <= 2048;
    (bounded && !value.repeats_a_key() && !value.overflows()).then_some(value)
}

fn requested(platform: Platform, request: &Json) -> Option<Action> {
    let [version, wanted] = request.exactly(["schemaVersion", "action"])?;
    is_version(version, 1.0).then(|| action(platform, wanted))?
}

fn decide(platform: Platform, policy: &Json, wanted: &Action) -> Option<Verdict> {
    let [version, default, rules] =
        policy.exactly(["schemaVersion", "defaultDecision", "rules"])?;
    let mut verdict = Verdict::Default(one_of(default, &["deny", "ask"])?);
    let mut actions = Vec::new();
    for rule in rules.list(0, 32)? {
        let [ruled, decision] = rule.exactly(["action", "decision"])?;
        let (ruled, decision) =
            (action(platform, ruled)?, one_of(decision, &["allow", "ask", "deny"])?);
        if ruled == *wanted {
            verdict = Verdict::Rule(decision);
        }
        actions.push(ruled);
    }
    (is_version(version, 2.0) && distinct(&actions)).then_some(verdict)
}

fn action(platform: Platform, value: &Json) -> Option<Action> {
    let [executable, cwd, args, env] = value.exactly(["executable", "cwd", "args", "env"])?;
    let variable = |(name, value): &(String, Json)| {
        let value = string(value)?;
        let named = name.starts_with(|first: char| !first.is_ascii_digit())
            && name.chars().all(|it| matches!(it, 'A'..='Z' | '0'..='9' | '_'));
        (named && (name != "NODE_V8_COVERAGE" || value.is_empty())).then(|| (name.clone(), value))
    };
    let env = env.members().filter(|members| members.len() <= 64)?;
    Some(Action {
        executable: absolute(platform, executable)?,
        cwd: absolute(platform, cwd)?,
        args: args.list(0, 128)?.iter().map(string).collect::<Option<_>>()?,
        env: env.iter().map(variable).collect::<Option<_>>()?,
    })
}

fn string(value: &Json) -> Option<String> {
    value.text().filter(|text| !text.contains('\0')).map(str::to_owned)
}

fn absolute(platform: Platform, value: &Json) -> Option<String> {
    string(value).filter(|path| match (platform, path.as_bytes()) {
        (Platform::Windows, [drive, b':', b'/' | b'\\', rest @ ..]) => {
            drive.is_ascii_alphabetic() && !rest.contains(&b':')
        }
        (Platform::Windows, _) | (_, [b'/', b'/' | b'\\', ..]) => false,
        _ => path.starts_with('/'),
    })
}

fn is_version(value: &Json, version: f64) -> bool {
    value.number().is_some_and(|spelling| spelling.parse() == Ok(version))
}

fn one_of(value: &Json, words: &[&'static str]) -> Option<&'static str> {
    words.iter().copied().find(|&word| value.text() == Some(word))
}

/// The ids of a manifest that is admitted.
pub fn catalog(platform: Platform, manifest: &Saved) -> Option<Vec<&str>> {
    let [version, entries] = available(manifest)?.exactly(["schemaVersion", "actions"])?;
    let mut ids = Vec::new();
    for entry in entries.list(1, 8)? {
        let [id, policy, request] = entry.exactly(["id", "policyPath", "requestPath"])?;
        absolute(platform, policy).and(absolute(platform, request))?;
        ids.push(id.text().filter(|id| {
            id.len() <= 32
                && id.starts_with(|first: char| first.is_ascii_lowercase())
                && id.chars().all(|it| matches!(it, 'a'..='z' | '0'..='9' | '_' | '-'))
        })?);
    }
    (is_version(version, 1.0) && distinct(&ids)).then_some(ids)
}

impl Verdict {
    pub fn decision(self) -> Option<&'static str> {
        if let Self::Rule(decision) | Self::Default(decision) = self {
            Some(decision)
        } else {
            None
        }
    }

    /// The three keys that a report and a catalog's entry share.
    pub fn finding(self) -> String {
        match self {
            Self::Rule(it) | Self::Default(it) => finding("valid", it, &format!("policy-{it}")),
            Self::Invalid(role) => finding("invalid", "unknown", &format!("{role}-invalid")),
            Self::Unavailable(_) => finding("unavailable", "unknown", "input-unavailable"),
        }
    }
}

pub fn finding(configuration: &str, decision: &str, reason: &str) -> String {
    format!(
        r#""configuration":"{configuration}","policyDecision":"{decision}","reason":"{reason}""#
    )
}

/// A report's exact text and exit status. A catalog's has `actions`.
pub fn report(
    route: &str,
    on_terminal: bool,
    finding: &str,
    actions: Option<&str>,
) -> (String, u8) {
    let (terminal, ask) = match (route, on_terminal) {
        ("direct" | "mcp-stdio", _) => ("not-required", "not-started"),
        (_, true) => ("available", "terminal-confirmation"),
        (_, false) => ("unavailable", "terminal-confirmation"),
    };
    let (mode, observation, actions) = match actions {
        None => ("route", "single-pass", String::new()),
        Some(actions) => {
            ("catalog", "bounded-revision-check", format!(r#","actions":[{actions}]"#))
        }
    };
    let text = format!(
        r#"{{"schemaVersion":1,"mode":"action-{mode}-check","route":"{route}",{finding},
        "runtime":"supported","terminal":"{terminal}","terminalScope":"checking-process-only",
        "askBehavior":"{ask}","control":"direct-child-only","descendantControl":"unsupported",
        "outsideRouteCoverage":"unknown","connection":"not-checked",
        "blockingVerification":"not-performed","executionPerformed":false,"authorization":"none",
        "configurationObservation":"{observation}-not-retained","gaps":["other-agent-tools",
        "outside-route-filesystem-and-network","descendants","executable-content-binding",
        "continuous-configuration-watch","provider-installation-and-version"]{actions}}}"#
    );
    let ready = finding.contains(r#":"valid""#) && terminal != "unavailable";
    (text.lines().map(str::trim).collect::<String>() + "\n", if ready { 0 } else { 2 })
}
