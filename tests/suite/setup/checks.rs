//! The checks that `init` proposes. `tests/projects/verify` runs such checks with the real tools.

use serde_json::{Value, json};

use super::{INIT, json};
use crate::verify::rig::{POLICY, Rig};

pub type Files<'a> = &'a [(&'a str, &'a str)];

const UNITTEST: &str = "import unittest\nclass A(unittest.TestCase): pass\n";

pub fn initialised(files: Files<'_>) -> (Rig, String) {
    let rig = Rig::bare();
    for (name, content) in files {
        rig.write(name, content);
    }
    let said = rig.expect(0, INIT);
    (rig, said)
}

/// Each as `id cwd: command`.
pub fn proposed(rig: &Rig) -> Vec<String> {
    let policy = if rig.path(POLICY).exists() { json(rig, POLICY) } else { json!({"checks": []}) };
    let line = |check: &Value| {
        let argv =
            Vec::from_iter(check["argv"].as_array().unwrap().iter().filter_map(Value::as_str));
        format!(
            "{} {}: {}",
            check["id"].as_str().unwrap(),
            check["cwd"].as_str().unwrap_or("."),
            argv.join(" ")
        )
    };
    policy["checks"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn each_kind_of_manifest_gives_its_check() {
    let jest = r#"{"scripts": {"test": "jest"}}"#;
    let cases: [(Files<'_>, &str); 15] = [
        (
            &[("Cargo.toml", "[package]"), ("Makefile", "test:\n\tcargo test")],
            "cargo test --no-fail-fast",
        ),
        (&[("go.mod", "module a")], "go test ./..."),
        (&[("package.json", jest)], "npm test"),
        (&[("package.json", jest), ("pnpm-lock.yaml", "")], "pnpm test"),
        (
            &[("package.json", r#"{"packageManager": "yarn@4", "scripts": {"test": "jest"}}"#)],
            "yarn test",
        ),
        (&[("package.json", jest), ("bun.lock", "")], "bun run test"),
        (
            &[("package.json", r#"{"scripts": {"test": "jest --watch", "test:ci": "jest"}}"#)],
            "npm run test:ci",
        ),
        (&[("pyproject.toml", ""), ("src/a.py", ""), ("tests/test_a.py", "")], "pytest -q"),
        (
            &[("pyproject.toml", ""), ("poetry.lock", ""), ("a_test.py", "")],
            "poetry run python -m pytest -q",
        ),
        (
            &[("setup.py", ""), ("tests/test_a.py", UNITTEST)],
            "python3 -m unittest discover -s tests",
        ),
        (
            &[("setup.py", ""), ("test_a.py", UNITTEST), ("test_b.py", "def test_b(): 0")],
            "pytest -q",
        ),
        (&[("pom.xml", ""), ("core/pom.xml", "")], "mvn --batch-mode --offline test"),
        (
            &[("settings.gradle", ""), ("gradlew", ""), ("app/build.gradle", "")],
            "./gradlew --offline --no-daemon test",
        ),
        (&[("Makefile", "test := 1\ncheck: all\n"), ("lib/Makefile", "test: a\n")], "make check"),
        (&[("justfile", "test name:\n  a\n@check *args:\n  b\n")], "just check"),
    ];
    for (files, command) in cases {
        assert_eq!(proposed(&initialised(files).0), [format!("test .: {command}")]);
    }
}

#[test]
fn plain_unittest_needs_no_manifest() {
    let test = ("tests/test_a.py", UNITTEST);
    let cases: [(Files<'_>, &[&str]); 4] = [
        (&[test], &["test .: python3 -m unittest discover -s tests"]),
        (&[test, ("Makefile", "test:\n\tpython3 run.py\n")], &["test .: make test"]),
        (&[test, ("tests/test_b.py", "import pytest\n")], &[]),
        (&[test, ("tests/deep/test_b.py", UNITTEST)], &[]),
    ];
    for (files, expected) in cases {
        assert_eq!(proposed(&initialised(files).0), expected);
    }
}

#[test]
fn a_script_that_would_not_end_or_tests_nothing_is_named_and_not_proposed() {
    let cases = [
        (json!({"test": "echo \"Error: no test specified\" && exit 1"}), "runs no test"),
        (json!({"test": "exit 0"}), "runs no test"),
        (json!({"test": "jest --watchAll"}), "would not end"),
        (json!({"test": "ng test"}), "would not end"),
        (
            json!({"test": "npm run a", "a": "yarn b", "b": "vitest watch; npm test"}),
            "would not end",
        ),
        (json!({"test": "jest", "pretest": "tsc -w"}), "would not end"),
        (json!({"lint": "eslint --fix ."}), "rewrites"),
    ];
    for (scripts, why) in cases {
        let (rig, said) =
            initialised(&[("package.json", &json!({"scripts": scripts}).to_string())]);
        assert!(
            proposed(&rig).is_empty() && said.contains(why) && said.contains("checks add"),
            "{said}"
        );
    }
    let (rig, _) =
        initialised(&[("package.json", r#"{"scripts": {"test": "ng test --watch=false"}}"#)]);
    assert_eq!(proposed(&rig), ["test .: npm test"]);
}

#[test]
fn a_monorepo_gets_a_check_for_each_part_that_no_workspace_covers() {
    let scripts = r#"{"scripts": {"test": "vitest", "lint": "eslint ."}}"#;
    let (rig, _) = initialised(&[
        ("Cargo.toml", "[workspace]\nmembers = [\"crates/*\"]\nexclude = [\"tools\"]"),
        ("crates/a/Cargo.toml", "[package]"),
        ("tools/b/Cargo.toml", "[package]"),
        ("package.json", r#"{"workspaces": ["packages/*"], "scripts": {"lint": "eslint ."}}"#),
        ("yarn.lock", ""),
        ("packages/ui/package.json", scripts),
        ("site/package.json", scripts),
        ("services/my api/pyproject.toml", ""),
        ("services/my api/tests/test_a.py", ""),
        ("services/my api/go.mod", ""),
        ("examples/a/go.mod", ""),
        ("out/go.mod", ""),
        ("node_modules/a/package.json", scripts),
    ]);
    let expected = [
        "test .: cargo test --workspace --no-fail-fast",
        "lint .: yarn run lint",
        "packages-ui-test packages/ui: yarn test",
        "services-my-api-go-test services/my api: go test ./...",
        "services-my-api-python3-test services/my api: python3 -m pytest -q",
        "site-test site: yarn test",
        "site-lint site: yarn run lint",
        "tools-b-test tools/b: cargo test --no-fail-fast",
    ];
    assert_eq!(proposed(&rig), expected);
    let policy = json(&rig, POLICY);
    assert_eq!(policy["confine"]["keep"], json!(["target", "tools/b/target"]));
    assert_eq!((policy.get("watch"), policy.get("versions")), (None, None));
    assert_eq!(
        policy["exclude"],
        json!(["**/.pytest_cache", "**/__pycache__", "target", "tools/b/target"])
    );
}

#[test]
fn a_folder_with_tracked_files_or_behind_a_link_is_not_kept() {
    let rig = Rig::bare();
    rig.write("build.gradle", "").write("build/script", "").write("Cargo.toml", "").commit();
    rig.sh("ln -s out target").expect(0, INIT);
    assert_eq!(json(&rig, POLICY)["confine"]["keep"], json!([".gradle"]));
}

#[test]
fn what_is_proposed_passes_and_fails_in_a_repository_and_outside_one() {
    for prepare in ["true", "rm -rf .git"] {
        let rig = Rig::bare();
        rig.write("src/Makefile", "test:\n\t! grep bad a\n").sh(prepare).expect(0, INIT);
        rig.says(0, &["verify"], "src-test").write("src/a", "bad\n").expect(1, &["verify"]);
    }
}

#[test]
fn samples_and_nested_modules_without_tests_get_no_check() {
    let (rig, said) = initialised(&[
        ("go.mod", ""),
        ("_examples/rest/go.mod", ""),
        ("_examples/rest/a_test.go", ""),
        ("Examples/a/Cargo.toml", "[package]"),
        ("grpc-example/go.mod", ""),
        ("tools/go.mod", ""),
        ("plugin/go.mod", ""),
        ("plugin/inner/a_test.go", ""),
    ]);
    assert_eq!(proposed(&rig), ["test .: go test ./...", "plugin-test plugin: go test ./..."]);
    assert!(said.contains("tools/go.mod: the module gets no check"), "{said}");
}

#[test]
fn ruff_and_mypy_are_proposed_where_they_are_configured() {
    let both = "[project]\nname = 'My-Shop'\n[tool.ruff.lint]\n[tool.mypy]\nstrict = true";
    let cases: [(Files<'_>, &[&str]); 5] = [
        (&[("pyproject.toml", "[project]\ndependencies = ['ruff', 'mypy']")], &[]),
        (
            &[
                ("pyproject.toml", both),
                ("my_shop/a.py", ""),
                ("sub/pyproject.toml", "[tool.ruff]"),
            ],
            &["lint .: ruff check --no-fix", "typecheck .: mypy my_shop"],
        ),
        (
            &[("pyproject.toml", "[tool.mypy]\nfiles = ['a']"), ("src/a.py", "")],
            &["typecheck .: mypy"],
        ),
        (
            &[("setup.cfg", "[mypy]\r\nstrict = 1\r\n[other]\r\nfiles = a")],
            &["typecheck .: mypy src"],
        ),
        (
            &[("setup.py", ""), (".ruff.toml", ""), ("poetry.lock", "")],
            &["lint .: poetry run python -m ruff check --no-fix"],
        ),
    ];
    for (files, expected) in cases {
        assert_eq!(proposed(&initialised(files).0), expected);
    }
}
