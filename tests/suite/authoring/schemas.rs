//! The JSON Schemas, against real documents and against the evaluator.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use fastrand::Rng;
use holdshort_evaluator::wit::types::Platform;
use jsonschema::Validator;
use serde_json::{Value, json};

use super::agreement::validated;
use super::mutation::change_value;
use super::samples::{SAMPLES, SAVED, WRITTEN_ELSEWHERE};
use crate::support::Scratch;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// The faults that a schema does not express: they compare values, or count the whole file.
const BEYOND_A_SCHEMA: [&str; 15] = [
    "invisible character in a pattern",
    "a shell operator in a pattern",
    "unclosed quote in a pattern",
    "malformed glob",
    "the example is opaque",
    "the pattern misses this example",
    "the pattern matches this example",
    "duplicate check id",
    "a declared input is excluded",
    "malformed pattern",
    "backslash in a pattern",
    "PATH has an empty or relative entry",
    "the digest is not that of what the file lists",
    "the inputs are not in path order",
    "expected base64",
];

fn schema(name: &str) -> Validator {
    let schema = Scratch::new().run(&["schema", name]).json();
    jsonschema::validator_for(&schema).unwrap_or_else(|error| panic!("{name}: {error}"))
}

#[test]
fn every_schema_accepts_real_documents_of_its_kind_only() {
    let files = fs::read_dir(Path::new(ROOT).join("schemas")).unwrap();
    let files = files.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let names: BTreeSet<_> =
        files.filter_map(|it| Some(it.strip_suffix(".json")?.to_owned())).collect();
    assert_eq!(names, SAMPLES.iter().map(|(name, _)| name.to_string()).collect());
    for name in names {
        let schema = schema(&name);
        for (kind, sample) in SAMPLES.iter() {
            let verdict = schema.validate(sample);
            assert_eq!(verdict.is_ok(), *kind == name, "{name}: {verdict:?} for {sample:#}");
            let mut wider = sample.clone();
            wider["extra"] = json!(1);
            assert!(!schema.is_valid(&wider), "{name}");
        }
    }
}

#[test]
fn the_fixtures_are_accepted() {
    for (name, path) in [
        ("policy", "actions/policy.json"),
        ("request", "actions/request.json"),
        ("check-policy", "project/.agentic/checks.json"),
    ] {
        let bytes = fs::read(Path::new(ROOT).join("fixtures").join(path)).unwrap();
        schema(name).validate(&serde_json::from_slice(&bytes).unwrap()).unwrap();
    }
}

/// The evaluator's faults. A schema takes either platform's paths, so they are no fault here.
fn faults(kind: &str, document: &Value) -> Vec<String> {
    let mut text = document.to_string();
    if ["policy", "request", "catalog", "check-settings"].contains(&kind) {
        text = text.replace("\"C:/", "\"/");
    }
    let found = validated(Platform::Linux, text.as_bytes());
    let mut faults: Vec<_> = found.diagnostics.into_iter().map(|it| it.message).collect();
    faults.extend((found.kind.as_deref() != Some(kind)).then(|| "another kind".to_owned()));
    faults
}

#[test]
fn schemas_and_the_evaluator_agree() {
    let mut rng = Rng::with_seed(1);
    let mut disagreements = BTreeSet::new();
    for (kind, sample) in SAMPLES.iter() {
        let is_saved = SAVED.contains(kind);
        if !is_saved && !WRITTEN_ELSEWHERE.contains(kind) {
            continue;
        }
        let (schema, mut rejected) = (schema(kind), 0);
        for _ in 0..400 {
            let document = change_value(&mut rng, sample);
            let faults = faults(kind, &document);
            match schema.validate(&document) {
                // A saved report may come from another version, so its reader is the looser.
                Err(error) if faults.is_empty() && !is_saved => {
                    disagreements.insert(format!("{kind} is too strict: {error}"));
                }
                Err(_) => rejected += 1,
                Ok(()) => {
                    let missed = faults.iter().filter(|it| !BEYOND_A_SCHEMA.contains(&it.as_str()));
                    disagreements.extend(missed.map(|fault| format!("{kind} misses: {fault}")));
                }
            }
        }
        assert!(rejected > 100, "{kind}");
    }
    assert!(disagreements.is_empty(), "{disagreements:#?}");
}
