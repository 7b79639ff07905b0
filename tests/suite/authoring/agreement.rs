//! `validate` and `explain` against the commands that they speak for, on changed documents.

use fastrand::Rng;
use holdshort_evaluator::actions;
use holdshort_evaluator::checks::plan::git;
use holdshort_evaluator::checks::{self, approval};
use holdshort_evaluator::inspect::capture;
use holdshort_evaluator::wit::authoring::{Source, Validation};
use holdshort_evaluator::wit::types::{Document, Platform};
use serde_json::{Value, json};

use super::editing::numbered;
use super::mutation::change_file;
use super::samples::{SAMPLES, SAVED, WRITTEN_ELSEWHERE};
use crate::support::{Scratch, request};

pub fn validated(platform: Platform, bytes: &[u8]) -> Validation {
    let file =
        Source { path: "file".into(), document: Document::Bytes(bytes.into()), real_path: None };
    holdshort_evaluator::inspect::validate(platform, &file, &[]).remove(0)
}

/// Whether the command that uses a document of this kind gets past reading it.
fn is_admitted(kind: &str, platform: Platform, bytes: &[u8]) -> bool {
    use holdshort_evaluator::actions::execution::read_endpoint;
    use holdshort_evaluator::wit::actions::ActionFiles;
    use holdshort_evaluator::wit::execution::EndpointObservation;
    use holdshort_evaluator::wit::types::Runtime;
    let document = Document::Bytes(bytes.into());
    let root = if platform == Platform::Windows { "C:/" } else { "/" };
    let text = |value: Value| Document::Text(value.to_string());
    let decides =
        |policy, request| actions::judge::judge(platform, &ActionFiles { policy, request }).is_ok();
    match kind {
        "policy" => {
            decides(document, text(request(&crate::support::action(root, root.as_ref(), &[]))))
        }
        "request" => decides(
            text(json!({"schemaVersion": 2, "defaultDecision": "ask", "rules": []})),
            document,
        ),
        "catalog" => !actions::catalog_entries(platform, &document).is_empty(),
        "endpoint" => {
            let runtime = Runtime { platform, permission_runtime: false, child_logging: false };
            read_endpoint(runtime, &EndpointObservation::Read(document)).is_ok()
        }
        "check-policy" => {
            checks::survey_policy(None, &document).is_some()
                || git::survey(None, &document, &git::UNASKED, git::OddNames::Refused).is_some()
        }
        "command-rules" => {
            holdshort::CommandRules::from_bytes(bytes).decide("true", Scratch::new().root()).is_ok()
        }
        "check-settings" => approval::next_tool(platform, &document, &[]).is_some(),
        "check-evidence" => !approval::manifest_files(&document).is_empty(),
        "governance-report" => approval::governance::read("file", &document).is_ok(),
        // One that only lacks a fact was read, and its refusal has no "or".
        "capture" => !capture::replay(&document).err.contains("or make it again"),
        _ => approval::counterpart_of(&document).is_some(),
    }
}

#[test]
fn validate_knows_each_document_and_each_report() {
    for (kind, sample) in SAMPLES.iter() {
        let found = validated(Platform::Linux, sample.to_string().as_bytes());
        if WRITTEN_ELSEWHERE.contains(kind) || SAVED.contains(kind) {
            assert_eq!((found.kind.as_deref(), found.diagnostics), (Some(*kind), Vec::new()));
        } else {
            assert!(found.diagnostics[0].message.starts_with("a report"), "{kind}: {found:?}");
        }
    }
}

#[test]
fn validate_admits_what_the_commands_admit() {
    let mut rng = Rng::with_seed(2);
    for (kind, sample) in SAMPLES.iter() {
        if !WRITTEN_ELSEWHERE.contains(kind) && !SAVED.contains(kind) {
            continue;
        }
        let mut outcomes = [0; 2];
        for _ in 0..200 {
            let platform = if rng.u8(..8) == 0 { Platform::Windows } else { Platform::Linux };
            let bytes = change_file(&mut rng, sample);
            let is_valid = validated(platform, &bytes).diagnostics.is_empty();
            assert_eq!(
                is_valid,
                is_admitted(kind, platform, &bytes),
                "{}",
                String::from_utf8_lossy(&bytes)
            );
            outcomes[usize::from(is_valid)] += 1;
        }
        assert!(outcomes.iter().all(|count| *count > 20), "{kind}: {outcomes:?}");
    }
}

#[test]
fn explain_and_validate_give_the_route_checks_verdict() {
    let (mut rng, scratch, mut seen) = (Rng::with_seed(3), Scratch::new(), Vec::new());
    let rules = [(0, "allow"), (1, "ask"), (2, "deny")]
        .map(|(number, decision)| json!({"action": numbered(number), "decision": decision}));
    for _ in 0..200 {
        let default = rng.choice(["ask", "deny"]);
        let policy = json!({"schemaVersion": 2, "defaultDecision": default, "rules": rules});
        let asked = request(&numbered(rng.usize(..4)));
        scratch.write_json("p.json", &policy).write_json("r.json", &asked);
        let (name, document) = if rng.bool() { ("p.json", &policy) } else { ("r.json", &asked) };
        scratch.write(name, change_file(&mut rng, document));

        let check = scratch.run(&["route-check", "direct", "p.json", "r.json"]);
        let explained = scratch.run(&["explain", "p.json", "r.json"]);
        let validated = scratch.run(&["validate", "p.json", "r.json"]);
        assert_eq!(
            [explained.status, validated.status],
            [check.status; 2],
            "{check:?} {validated:?}"
        );
        let decision = explained.stdout.split_once(':').map_or("unknown", |(word, _)| word);
        assert_eq!(check.json()["policyDecision"], decision);
        assert!(!explained.stdout.contains("s3cret") && !explained.stderr.contains("s3cret"));
        if let Some((_, place)) = check.stderr.split_once(": line ") {
            let place = place.split(':').next().unwrap().replace(", column ", ":");
            let shown = validated.stdout.contains(&format!("{name}:{place}\n"));
            assert!(
                shown || validated.stdout.contains("in this document"),
                "{check:?} {validated:?}"
            );
        }
        seen.push(decision.to_owned());
    }
    for decision in ["allow", "ask", "deny", "unknown"] {
        assert!(seen.iter().any(|it| it == decision), "{decision}");
    }
}
