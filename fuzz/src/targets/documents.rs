//! Every document's schema. The input stands in turn for each kind of document.

use holdshort_evaluator::actions::{self, editing};
use holdshort_evaluator::checks::plan::git::UNASKED;
use holdshort_evaluator::checks::{self, approval};
use holdshort_evaluator::document::kind::Kind;
use holdshort_evaluator::inspect::capture::{self, Facts};
use holdshort_evaluator::wit::actions::{
    ActionFiles, Decision, Route, RouteFacts, RouteObservation,
};
use holdshort_evaluator::wit::authoring::{ActionSources, ExplainFacts, RuleChoice, Source};
use holdshort_evaluator::wit::changes::Side;
use holdshort_evaluator::wit::checks::PlanFacts;
use holdshort_evaluator::wit::gate::ProjectFile;
use holdshort_evaluator::wit::tree::{Entry, Node, Snapshot};
use holdshort_evaluator::wit::types::{Document, Platform, Runtime, Style, Terminal};

use super::assert_well_formed;

const POLICY: &str = include_str!("../../../fixtures/actions/policy.json");
const REQUEST: &str = include_str!("../../../fixtures/actions/request.json");

pub fn check(bytes: &[u8]) -> bool {
    let document = Document::Bytes(bytes.to_vec());
    let platform = if bytes.len().is_multiple_of(4) { Platform::Windows } else { Platform::Linux };
    let validations =
        holdshort_evaluator::inspect::validate(platform, &source(document.clone()), &[]);
    assert_well_formed(&holdshort_evaluator::inspect::report_validations(&validations));
    // The `json` target covers what does not parse.
    if Kind::Capture.read(&document, |_| Some(())).is_err() {
        return false;
    }
    as_capture(&document);
    as_action_document(platform, &document);
    as_check_policy(&document);
    as_gate_document(platform, &document);
    true
}

/// Facts that are saved again are judged the same.
fn as_capture(document: &Document) {
    assert_well_formed(&capture::replay(document));
    let Ok(read) = Kind::Capture.read(document, capture::capture) else { return };
    let (saved, live) = match &read.facts {
        Facts::RouteCheck(it) => (capture::route_check(it), actions::route_check(it).output),
        Facts::CatalogCheck(it) => (capture::catalog_check(it), actions::catalog_check(it)),
        Facts::Plan(it, source, style) => {
            (capture::plan(it, source, *style), checks::plan(it, source, *style))
        }
        // These may still ask for facts, so they have no live answer to compare with.
        Facts::Decide(..) | Facts::Hook(_) => return,
    };
    assert_eq!(capture::replay(&Document::Text(saved)), live);
}

fn as_action_document(platform: Platform, document: &Document) {
    let text = |text: &str| Document::Text(text.to_owned());
    for (policy, request) in [(document.clone(), text(REQUEST)), (text(POLICY), document.clone())] {
        let runtime = Runtime { platform, permission_runtime: false, child_logging: false };
        let files =
            ActionSources { policy: source(policy.clone()), request: source(request.clone()) };
        let verdict = actions::route_check(&RouteFacts {
            route: Route::Direct,
            runtime,
            terminal: Terminal { input: false, errors: false },
            observation: RouteObservation::Read(ActionFiles { policy, request }),
        });
        assert_well_formed(&verdict.output);
        assert!(verdict.output.err.is_ascii());
        assert_eq!(verdict.decision.is_some(), verdict.output.status == 0);
        if verdict.decision.is_some() {
            edit(platform, &files);
        }
        let explained =
            editing::explain(&ExplainFacts { runtime, files, presence: None, show_env: true });
        assert_well_formed(&explained.output);
        assert_eq!(explained.decision, verdict.decision);
    }
    for entry in actions::catalog_entries(platform, document) {
        assert!(holdshort_evaluator::base::platform::may_open(platform, &entry.policy_path));
        assert!(holdshort_evaluator::base::platform::may_open(platform, &entry.request_path));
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
        assert_well_formed(&checks::plan(&facts, &UNASKED, style));
    }
}

fn source(document: Document) -> Source {
    Source { path: "file".to_owned(), document, real_path: None }
}

/// Adding a rule and removing it changes no other rule, however the policy is laid out.
fn edit(platform: Platform, files: &ActionSources) {
    let read = |document: &Document| {
        Kind::Policy.read(document, |root| actions::documents::policy(root, platform)).ok().unwrap()
    };
    let request = Kind::Request
        .read(&files.request.document, |root| actions::documents::request(root, platform));
    let request = request.ok().unwrap();
    let others = |document: &Document| {
        let rules = read(document).rules.into_iter().filter(|rule| rule.action != request);
        rules.map(|rule| (rule.action, rule.decision)).collect::<Vec<_>>()
    };
    let Some(added) =
        editing::add_rule(platform, files, Decision::Ask).content.map(Document::Bytes)
    else {
        return;
    };
    assert_eq!(read(&added).decide(&request), Decision::Ask);
    let choice = RuleChoice::Request(files.request.clone());
    let removed =
        Document::Bytes(editing::remove_rule(platform, &source(added), &choice).content.unwrap());
    assert_eq!(read(&removed).rule_for(&request), None);
    assert!(others(&removed) == others(&files.policy.document));
}

/// Settings, a manifest, a governance report, and a saved plan, review or run.
fn as_gate_document(platform: Platform, document: &Document) {
    if let Some(tool) = approval::next_tool(platform, document, &[]) {
        assert!(holdshort_evaluator::base::platform::is_absolute(platform, &tool.path));
    }
    for file in approval::manifest_files(document) {
        assert!(checks::paths::check(checks::format::Format::Two, &file.path).is_ok());
    }
    if let Err(refusal) = approval::governance::read("file", document) {
        assert_well_formed(&refusal.into());
    }
    let saved = ProjectFile { path: "file".to_owned(), content: document.clone() };
    let output = approval::diff(&saved, Some(&Side::Saved(saved.clone())), &UNASKED, Style::Text);
    assert_well_formed(&output);
    assert_eq!(output.status, if approval::counterpart_of(document).is_some() { 0 } else { 2 });
}
