//! The JSON Schemas. They describe the evaluator's rules to other tools, and decide nothing here.

use std::collections::BTreeMap;
use std::hash::RandomState;

use anyhow::{Context, Result, bail};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Each file's name and text.
macro_rules! embed {
    ($folder:literal: $($name:literal),+ $(,)?) => {
        &[$(($name, include_str!(concat!("../../", $folder, "/", $name, ".json")))),+]
    };
}

const DOCUMENTS: &[(&str, &str)] = embed!["schemas":
    "command-rules",
    "command-decision",
    "policy",
    "request",
    "catalog",
    "endpoint",
    "route-report",
    "catalog-report",
    "exec-report",
    "broker-ready",
    "argument-error",
    "check-policy",
    "check-status",
    "check-settings",
    "check-plan",
    "check-review",
    "check-run",
    "check-evidence",
    "governance-report",
    "check-verdict",
    "check-diff",
    "capture",
    "validation",
    "diagnostic",
];

const PARTS: &[(&str, &str)] = embed!["schemas/parts":
    "absolute-path",
    "action",
    "argv",
    "bytes",
    "captured-entry",
    "captured-file",
    "captured-observation",
    "captured-pair",
    "captured-runtime",
    "captured-source",
    "command",
    "command-rule",
    "digest",
    "environment",
    "id",
    "identity",
    "inputs",
    "milliseconds",
    "passed-names",
    "path",
    "path-or-root",
    "pattern",
    "portable-path",
    "read-failure",
    "span",
    "stream",
    "text",
    "text-or-empty",
    "tool",
    "unverified-controls",
    "variable-name",
];

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

/// JSON whose keys keep their order. serde_json's feature for that would also reach the evaluator
/// wherever both are built together, and its digests rely on sorted keys.
#[derive(Deserialize, Serialize)]
#[serde(untagged)]
enum Json {
    Object(Object),
    Array(Vec<Json>),
    Scalar(Value),
}

type Object = IndexMap<String, Json, RandomState>;

pub fn names() -> impl Iterator<Item = &'static str> {
    DOCUMENTS.iter().map(|(name, _)| *name)
}

/// One self-contained schema, with each file that it refers to under `$defs`.
pub fn bundle(name: &str) -> Result<String> {
    let mut definitions = BTreeMap::new();
    let Json::Object(members) = load(name, &mut definitions)? else {
        bail!("the schema {name} is not an object")
    };
    let mut root = Object::default();
    root.insert("$schema".to_owned(), Json::Scalar(DIALECT.into()));
    root.insert("title".to_owned(), Json::Scalar(format!("Holdshort {name}").into()));
    root.extend(members);
    root.insert("$defs".to_owned(), Json::Object(definitions.into_iter().collect()));
    Ok(serde_json::to_string_pretty(&root)? + "\n")
}

/// A file, with its references pointed into `definitions`.
fn load(name: &str, definitions: &mut BTreeMap<String, Json>) -> Result<Json> {
    let file = DOCUMENTS.iter().chain(PARTS).find(|(it, _)| *it == name);
    let (_, text) = file.with_context(|| format!("there is no schema {name}"))?;
    let mut schema = serde_json::from_str(text)?;
    resolve(&mut schema, definitions)?;
    Ok(schema)
}

fn resolve(json: &mut Json, definitions: &mut BTreeMap<String, Json>) -> Result<()> {
    match json {
        Json::Object(members) => members.iter_mut().try_for_each(|(key, value)| match value {
            Json::Scalar(Value::String(reference)) if key == "$ref" => {
                define(reference, definitions).map(|local| *reference = local)
            }
            _ => resolve(value, definitions),
        }),
        Json::Array(items) => items.iter_mut().try_for_each(|item| resolve(item, definitions)),
        Json::Scalar(_) => Ok(()),
    }
}

/// Adds the file that `reference` names, and returns the reference to its new place.
fn define(reference: &str, definitions: &mut BTreeMap<String, Json>) -> Result<String> {
    let (path, pointer) = reference.split_once('#').unwrap_or((reference, ""));
    let name = path.trim_start_matches("parts/").trim_end_matches(".json");
    if !definitions.contains_key(name) {
        // Entered first, since a part may refer to itself.
        definitions.insert(name.to_owned(), Json::Scalar(Value::Null));
        let schema = load(name, definitions)?;
        definitions.insert(name.to_owned(), schema);
    }
    Ok(format!("#/$defs/{name}{pointer}"))
}
