//! Requests, policies, the guard and the route check.

use holdshort_evaluator::actions::{guard, route_check};
use holdshort_evaluator::wit::actions::{
    ActionFiles, Decision, Interruption, Reading, Route, RouteFacts, RouteObservation, RouteVerdict,
};
use holdshort_evaluator::wit::types::{Document, Platform, ReadFailure, Runtime, Terminal};
use serde_json::{Value, json};

pub const LINUX: Runtime =
    Runtime { platform: Platform::Linux, permission_runtime: false, child_logging: false };
pub const NO_TERMINAL: Terminal = Terminal { input: false, errors: false };

pub fn document(value: &Value) -> Document {
    Document::Text(value.to_string())
}

pub fn git() -> Value {
    json!({"executable": "/bin/git", "cwd": "/srv", "args": ["a", "b"], "env": {"A": "1", "B": "2"}})
}

fn with(key: &str, value: Value) -> Value {
    let mut action = git();
    action[key] = value;
    action
}

pub fn request(action: Value) -> Value {
    json!({"schemaVersion": 1, "action": action})
}

pub fn policy(default: &str, rules: &[(Value, &str)]) -> Value {
    let rules =
        rules.iter().map(|(action, decision)| json!({"action": action, "decision": decision}));
    json!({"schemaVersion": 2, "defaultDecision": default, "rules": rules.collect::<Value>()})
}

pub fn files(policy: &Value, request: &Value) -> ActionFiles {
    ActionFiles { policy: document(policy), request: document(request) }
}

fn observe(runtime: Runtime, observation: RouteObservation) -> RouteVerdict {
    route_check(&RouteFacts { route: Route::Direct, runtime, terminal: NO_TERMINAL, observation })
}

/// The decision, or the role and the cause.
fn decide(files: ActionFiles) -> Result<Decision, String> {
    let RouteVerdict { decision, output } = observe(LINUX, RouteObservation::Read(files));
    assert_eq!(output.status, if decision.is_some() { 0 } else { 2 });
    decision.ok_or_else(|| {
        let parts = output.err.trim_end().split(": ").filter(|part| !part.starts_with("line "));
        parts.collect::<Vec<_>>().join(": ")
    })
}

fn fault(action: Value) -> Option<String> {
    decide(files(&policy("deny", &[]), &request(action))).err()
}

#[test]
fn the_equal_rule_decides_wherever_it_stands() {
    let (asked, denied) = (with("args", json!(["ask"])), with("args", json!(["deny"])));
    let policy =
        policy("ask", &[(asked.clone(), "ask"), (git(), "allow"), (denied.clone(), "deny")]);
    for (action, decision) in
        [(asked, Decision::Ask), (git(), Decision::Allow), (denied, Decision::Deny)]
    {
        assert_eq!(decide(files(&policy, &request(action))), Ok(decision));
    }
}

#[test]
fn a_difference_in_any_part_gets_the_default() {
    for (key, value) in [
        ("executable", json!("/bin/Git")),
        ("cwd", json!("/srv/")),
        ("args", json!(["b", "a"])),
        ("args", json!(["a", "b", ""])),
        ("env", json!({"A": "1"})),
        ("env", json!({"A": "2", "B": "1"})),
        ("env", json!({"A": "1", "C": "2"})),
    ] {
        let request = request(with(key, value));
        for (word, default) in [("ask", Decision::Ask), ("deny", Decision::Deny)] {
            assert_eq!(decide(files(&policy(word, &[(git(), "allow")]), &request)), Ok(default));
        }
    }
}

#[test]
fn spelling_does_not_count() {
    let request = r#"{"action": {"env": {"B": "2", "\u0041": "1"}, "args": ["a", "b"],
        "cwd": "\/srv", "executable": "/bin/git"}, "schemaVersion": 1.0}"#;
    let policy = document(&policy("deny", &[(git(), "allow")]));
    assert_eq!(
        decide(ActionFiles { policy, request: Document::Bytes(request.into()) }),
        Ok(Decision::Allow)
    );
}

#[test]
fn an_action_is_checked_in_every_part() {
    for (key, value, cause) in [
        ("executable", json!("git"), "expected an absolute path"),
        ("cwd", json!("//srv"), "expected an absolute path"),
        ("cwd", json!("/\0"), "NUL in a string"),
        ("args", json!(["\0"]), "NUL in a string"),
        ("env", json!({"A": "\0"}), "NUL in a string"),
        ("env", json!({"": ""}), "invalid variable name"),
        ("env", json!({"1A": ""}), "invalid variable name"),
        ("env", json!({"Aa": ""}), "invalid variable name"),
        ("env", json!({"NODE_V8_COVERAGE": "/"}), "NODE_V8_COVERAGE may only be empty"),
    ] {
        assert_eq!(fault(with(key, value)), Some(format!("request: {cause}")));
    }
    assert_eq!(fault(with("env", json!({"NODE_V8_COVERAGE": "", "_Z09": "x"}))), None);
}

#[test]
fn counts_are_inclusive() {
    let args = |count| fault(with("args", json!(vec![""; count])));
    let env = |count| fault(with("env", (0..count).map(|it| (format!("A{it}"), "")).collect()));
    let rules = |count| {
        let rules: Vec<_> =
            (0..count).map(|it| (with("cwd", json!(format!("/{it}"))), "ask")).collect();
        decide(files(&policy("deny", &rules), &request(git()))).err()
    };
    assert_eq!([args(128), env(64), rules(32)], [None, None, None]);
    for (fault, limit) in [(args(129), "128"), (env(65), "64"), (rules(33), "32")] {
        assert!(fault.unwrap().contains(limit));
    }
}

#[test]
fn a_policy_cannot_allow_by_default_or_rule_twice() {
    for (policy, cause) in [
        (policy("allow", &[]), "the default cannot be allow"),
        (
            policy("deny", &[(git(), "deny"), (git(), "allow")]),
            "duplicate rule: an earlier one has an equal action",
        ),
        (
            json!({"schemaVersion": 1, "defaultDecision": "ask", "rules": []}),
            "expected schemaVersion 2",
        ),
        (
            json!({"new": 1, "schemaVersion": 3}),
            "expected schemaVersion 2; upgrade Holdshort to read a later one",
        ),
        (
            json!({"schemaVersion": "2", "defaultDecision": "ask", "rules": []}),
            "expected schemaVersion 2",
        ),
    ] {
        assert_eq!(decide(files(&policy, &request(git()))), Err(format!("policy: {cause}")));
    }
}

#[test]
fn the_request_is_judged_first() {
    let policy = Document::Failed(ReadFailure::NotFound);
    for (request, line) in [
        (self::policy("deny", &[]), "request: this is a policy, not a request"),
        (request(git()), "policy: not found"),
    ] {
        let files = ActionFiles { policy: policy.clone(), request: document(&request) };
        assert_eq!(decide(files), Err(line.to_owned()));
    }
}

#[test]
fn any_one_fact_closes_the_guard() {
    for platform in [Platform::Linux, Platform::Macos, Platform::Windows] {
        let reading = Reading { max_bytes: 65_536, deadline_ms: 1_500 };
        assert_eq!(guard(Runtime { platform, ..LINUX }), Some(reading));
    }
    for runtime in [
        Runtime { platform: Platform::Other, ..LINUX },
        Runtime { permission_runtime: true, ..LINUX },
        Runtime { child_logging: true, ..LINUX },
    ] {
        assert_eq!(guard(runtime), None);
        let allowed = files(&policy("deny", &[(git(), "allow")]), &request(git()));
        let verdict = observe(runtime, RouteObservation::Read(allowed));
        assert_eq!((verdict.decision, verdict.output.status), (None, 2));
        assert!(verdict.output.out.contains(r#""reason":"runtime-unsupported""#));
    }
}

#[test]
fn an_interrupted_check_decides_nothing() {
    for (interruption, reason) in [
        (Interruption::TimedOut, "check-timeout"),
        (Interruption::Cancelled, "check-cancelled"),
        (Interruption::Guarded, "check-unavailable"),
    ] {
        let verdict = observe(LINUX, RouteObservation::Interrupted(interruption));
        assert_eq!((verdict.decision, verdict.output.status), (None, 2));
        assert!(verdict.output.out.contains(reason));
    }
}
