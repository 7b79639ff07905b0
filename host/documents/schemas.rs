//! The JSON Schemas. They describe the evaluator's rules to other tools, and decide nothing here.

use std::collections::BTreeMap;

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
    "command-rule",
    "digest",
    "environment",
    "id",
    "identity",
    "milliseconds",
    "passed-names",
    "path",
    "path-or-root",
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
const REFERENCE: &str = "\"$ref\": \"";

pub fn names() -> impl Iterator<Item = &'static str> {
    DOCUMENTS.iter().map(|(name, _)| *name)
}

/// One self-contained schema, with each file that it refers to under `$defs`. It is put together
/// as text, which keeps the files' key order and layout.
pub fn bundle(name: &str) -> String {
    let mut definitions = BTreeMap::new();
    let root = resolve(name, &mut definitions);
    let members = root.trim_start_matches('{').trim_end_matches('}').trim();
    let definitions: Vec<_> = definitions
        .iter()
        .map(|(name, text)| format!("\n    \"{name}\": {}", text.replace('\n', "\n    ")))
        .collect();
    format!(
        "{{\n  \"$schema\": \"{DIALECT}\",\n  \"title\": \"Holdshort {name}\",\n  {members},\n  \
         \"$defs\": {{{}\n  }}\n}}\n",
        definitions.join(",")
    )
}

/// A file's text, with its references pointed into `definitions`.
fn resolve(name: &str, definitions: &mut BTreeMap<&'static str, String>) -> String {
    let file = DOCUMENTS.iter().chain(PARTS).find(|(it, _)| *it == name);
    let mut pieces = file.map_or("", |(_, text)| text.trim()).split(REFERENCE);
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (path, rest) = piece.split_once(".json").unwrap_or_default();
        let target = path.trim_start_matches("parts/");
        if !definitions.contains_key(target) {
            // Entered first, since a part may refer to itself.
            definitions.insert(target, String::new());
            let resolved = resolve(target, definitions);
            definitions.insert(target, resolved);
        }
        text += &format!("{REFERENCE}#/$defs/{target}{rest}");
    }
    text
}
