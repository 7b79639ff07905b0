//! Every document's schema. The input stands in turn for each kind of document.
#![no_main]

use holdshort_evaluator::capture::{self, Facts};
use holdshort_evaluator::wit::actions::{ActionFiles, Route, RouteFacts, RouteObservation};
use holdshort_evaluator::wit::checks::PlanFacts;
use holdshort_evaluator::wit::tree::{Entry, Node, Snapshot};
use holdshort_evaluator::wit::types::{Document, Output, Platform, Runtime, Style, Terminal};
use holdshort_evaluator::{action, checks, json};

const POLICY: &str = include_str!("../../fixtures/actions/policy.json");
const REQUEST: &str = include_str!("../../fixtures/actions/request.json");

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let document = Document::Bytes(bytes.to_vec());
    // The `json` target covers what does not parse.
    if json::read(&document, capture::LIMITS, |_| Some(())).is_err() {
        return;
    }
    let platform = if bytes.len().is_multiple_of(4) { Platform::Windows } else { Platform::Linux };
    as_capture(&document);
    as_action_document(platform, &document);
    as_check_policy(&document);
});

/// A result or a refusal, with nothing in it that a terminal would obey.
fn assert_well_formed(output: &Output) {
    assert!(output.status == 2 || (output.status == 0 && !output.out.is_empty()));
    let obeyed =
        |it: char| (it.is_control() && it != '\n') || ('\u{202a}'..='\u{202e}').contains(&it);
    assert!(!output.out.contains(obeyed) && !output.err.contains(obeyed), "{output:?}");
}

/// Facts that are saved again are judged the same.
fn as_capture(document: &Document) {
    assert_well_formed(&capture::replay(document));
    let Ok(read) = json::read(document, capture::LIMITS, capture::capture) else { return };
    let (saved, live) = match &read.facts {
        Facts::RouteCheck(it) => (capture::route_check(it), action::route_check(it).output),
        Facts::CatalogCheck(it) => (capture::catalog_check(it), action::catalog_check(it)),
        Facts::Plan(it, style) => (capture::plan(it, *style), checks::plan(it, *style)),
    };
    assert_eq!(capture::replay(&Document::Text(saved)), live);
}

fn as_action_document(platform: Platform, document: &Document) {
    let text = |text: &str| Document::Text(text.to_owned());
    for (policy, request) in [(document.clone(), text(REQUEST)), (text(POLICY), document.clone())] {
        let verdict = action::route_check(&RouteFacts {
            route: Route::Direct,
            runtime: Runtime { platform, permission_runtime: false, child_logging: false },
            terminal: Terminal { input: false, errors: false },
            observation: RouteObservation::Read(ActionFiles { policy, request }),
        });
        assert_well_formed(&verdict.output);
        assert!(verdict.output.err.is_ascii());
        assert_eq!(verdict.decision.is_some(), verdict.output.status == 0);
    }
    for entry in action::catalog_entries(platform, document) {
        assert!(action::may_open(platform, &entry.policy_path));
        assert!(action::may_open(platform, &entry.request_path));
    }
}

/// Plans a tree that has a directory wherever the policy asks.
fn as_check_policy(document: &Document) {
    let survey = checks::survey_policy(None, document);
    let (roots, folders) =
        survey.map(|it| (it.scope.roots, it.working_directories)).unwrap_or_default();
    let directories = |paths: Vec<String>| {
        paths.into_iter().map(|path| Entry { path, node: Node::Directory }).collect()
    };
    let facts = PlanFacts {
        target_failure: None,
        config: None,
        policy: document.clone(),
        working_directories: directories(folders),
        snapshot: Snapshot { entries: directories(roots), changed: Vec::new() },
        policy_again: document.clone(),
    };
    for style in [Style::Json, Style::Text] {
        assert_well_formed(&checks::plan(&facts, style));
    }
}
