//! Verdicts on facts that a test cannot make a real host observe.

use holdshort_evaluator::actions::execution::prepare;
use holdshort_evaluator::wit::actions::{ActionFiles, Interruption, Route, RouteObservation};
use holdshort_evaluator::wit::execution::{
    ActionStamps, Answer, AttemptFacts, Binding, Bounds, Review, Verdict,
};
use holdshort_evaluator::wit::types::{Document, Platform, Runtime, Terminal};
use serde_json::Value;

use crate::support::{action, policy, request};

fn files(argument: &str, decision: &str) -> ActionFiles {
    let action = action("/bin/echo", "/".as_ref(), &[argument]);
    ActionFiles {
        policy: Document::Text(policy(&action, decision).to_string()),
        request: Document::Text(request(&action).to_string()),
    }
}

/// A confirmed `ask`, just inside the grant's time.
fn confirmed(files: ActionFiles) -> AttemptFacts {
    let stamps = ActionStamps { executable: None, cwd: None };
    AttemptFacts {
        route: Route::Terminal,
        runtime: Runtime {
            platform: Platform::Linux,
            permission_runtime: false,
            child_logging: false,
        },
        terminal: Terminal { input: true, errors: true },
        bounds: Bounds { timeout_ms: None, max_output_bytes: None },
        binding: Binding::Live(files.clone()),
        observation: RouteObservation::Read(files),
        challenge: 0xbeef,
        review: Some(Review {
            answer: Answer::Typed(b"RUN 0000beef\n".into()),
            age_ms: 4_999,
            shown: stamps.clone(),
            now: stamps,
        }),
    }
}

fn reason(facts: &AttemptFacts) -> Value {
    let Verdict::Refuse(refusal) = prepare(facts) else { return Value::Null };
    serde_json::from_str::<Value>(&refusal.output.out).unwrap()["reason"].take()
}

#[test]
fn a_permit_carries_the_default_bounds() {
    let Verdict::Permit(permit) = prepare(&confirmed(files("", "ask"))) else { panic!("refused") };
    assert_eq!((permit.launch.timeout_ms, permit.launch.max_output_bytes), (5_000, 65_536));
}

#[test]
fn each_fact_alone_can_void_a_yes() {
    let changes: [(fn(&mut AttemptFacts), _); 11] = [
        (|it| it.review.as_mut().unwrap().age_ms = 5_000, "approval-unavailable"),
        (|it| it.review.as_mut().unwrap().answer = Answer::Silence, "confirmation-denied"),
        (|it| it.review.as_mut().unwrap().answer = Answer::Failed, "confirmation-unavailable"),
        (|it| it.binding = Binding::Unbound, "approval-unavailable"),
        (|it| it.binding = Binding::Revoked, "configuration-changed"),
        (|it| it.runtime.child_logging = true, "runtime-unsupported"),
        (|it| it.runtime.permission_runtime = true, "runtime-unsupported"),
        (|it| it.terminal.errors = false, "terminal-required"),
        (|it| it.route = Route::Direct, "policy-ask"),
        (|it| *it = confirmed(files("", "deny")), "policy-deny"),
        (
            |it| it.observation = RouteObservation::Interrupted(Interruption::TimedOut),
            "preparation-unavailable",
        ),
    ];
    for (change, expected) in changes {
        let mut facts = confirmed(files("", "ask"));
        change(&mut facts);
        assert_eq!(reason(&facts), expected);
    }
}

#[test]
fn a_preview_of_exactly_16_kib_is_shown() {
    let asking =
        |length| AttemptFacts { review: None, ..confirmed(files(&"x".repeat(length), "ask")) };
    let Verdict::Confirm(prompt) = prepare(&asking(0)) else { panic!("no prompt") };
    let frame = prompt.preview.rfind('}').unwrap() + 1 - prompt.preview.find('{').unwrap();
    assert!(matches!(prepare(&asking(16_384 - frame)), Verdict::Confirm(_)));
    assert_eq!(reason(&asking(16_385 - frame)), "confirmation-unavailable");
}
