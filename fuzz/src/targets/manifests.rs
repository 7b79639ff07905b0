//! Manifests, scripts and recipes: `init` writes a valid policy, with no check that rewrites files.

use serde_json::{Value, json};

use super::{init, new_project, written};
use crate::judging::rules_file;

const REWRITES: &str = "eslint --fix .";

pub fn check(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    let recipes = format!("{text}\n\ntest:\n\t{REWRITES}\n");
    let fixing = json!({"scripts": {"test": format!("{REWRITES} && {text}")}}).to_string();
    let calling = json!({"workspaces": ["*"], "scripts": {"test": text, "a": "jest"}}).to_string();
    let rules = rules_file(r#""presets": []"#);
    let mut host = new_project(&[
        (".agentic/rules.json", rules.as_bytes()),
        ("unfit/just/justfile", recipes.as_bytes()),
        ("unfit/make/Makefile", recipes.as_bytes()),
        ("unfit/npm/package.json", fixing.as_bytes()),
        ("calls/package.json", calling.as_bytes()),
        ("calls/member/package.json", br#"{"name": "member", "scripts": {"a": "tsc"}}"#),
        ("js/package.json", bytes),
        ("js/pnpm-workspace.yaml", bytes),
        ("js/member/package.json", br#"{"scripts": {"test": "jest"}}"#),
        ("go/go.mod", bytes),
        ("just/justfile", bytes),
        ("make/Makefile", bytes),
        ("python/pyproject.toml", bytes),
        ("rust/Cargo.toml", bytes),
    ]);
    let output = init(&mut host, &[]);
    assert_eq!(output.status, 0, "{output:?}");
    let policy: Value =
        serde_json::from_str(written(&host, ".agentic/checks.json")).unwrap_or_default();
    let checks = policy["checks"].as_array().map_or(&[][..], Vec::as_slice);
    for check in checks {
        let is_unfit = check["cwd"].as_str().is_some_and(|folder| folder.starts_with("unfit/"));
        assert!(!is_unfit || check["argv"][1] == "check", "{check}");
    }
    !checks.is_empty()
}
