//! `init` follows a script into the scripts that it calls.

use serde_json::{Value, json};

use super::checks::{initialised, proposed};

const REWRITES: &str = "the script `lint` is no check, since it rewrites";

/// Whether `init` leaves out this `lint`, in a workspace where only `web`'s scripts rewrite files.
fn is_left_out(lint: &str) -> bool {
    let root = json!({
        "workspaces": ["packages/*"],
        "scripts": {"lint": lint, "fix:js:all": "eslint --fix .", "style": "eslint .", "mend": "tsc", "premend": "black ."}
    });
    let member =
        |name: &str, script: &str| json!({"name": name, "scripts": {"style": script}}).to_string();
    let (_, said) = initialised(&[
        ("package.json", &root.to_string()),
        ("packages/web/package.json", &member("@shop/web", "biome check --write .")),
        ("packages/api/package.json", &member("@shop/api", "biome check .")),
        ("packages/cli/project.json", r#"{"targets": {"tidy": {"options": {"fix": true}}}}"#),
        ("turbo.json", r#"{"tasks": {"all": {"dependsOn": ["^style"]}}} // a comment"#),
        (
            "Makefile",
            "include more.mk\nRUFF = ruff check $(FIX)\nplain:\n\t$(RUFF)\nall: plain\n\t$(MAKE) inner\n",
        ),
        ("more.mk", "inner other:\n\t@cd packages/web && \\\n\t  npm run style\n"),
        (
            "justfile",
            "flag := '--fix'\nalias m := mend\nplain:\n  ruff check\nmend: plain\n  ruff check {{ flag }}\n",
        ),
    ]);
    said.contains(&format!("\npackage.json: {REWRITES}"))
}

#[test]
fn a_script_that_reaches_one_that_rewrites_is_left_out() {
    for lint in [
        "npm run style --workspace packages/web",
        "npm run -ws style --if-present",
        "npm --prefix packages/web run style",
        "npm run mend",
        "npm run style -- --fix",
        "pnpm -r style",
        "pnpm --filter '@shop/w*' run style",
        "yarn workspace @shop/web style",
        "yarn workspaces foreach -A run style",
        "bun run --filter '*' style",
        "cross-env A=1 npx turbo run style",
        "dotenv -- turbo all",
        "nx run-many -t build style",
        "nx run cli:tidy",
        "lerna run style",
        "run-p style 'fix:**'",
        "concurrently 'npm:fix:*'",
        "make all",
        "make plain FIX=--fix",
        "just m",
    ] {
        assert!(is_left_out(lint), "{lint}");
    }
}

#[test]
fn a_script_that_reaches_none_is_kept() {
    for lint in [
        "npm run style -w @shop/api",
        "pnpm --filter '!web' style",
        "turbo style --filter=@shop/api",
        "run-s style 'fix:*'",
        "echo 'try npm run mend' && npm run style && npm run lint",
        "make plain && just plain",
    ] {
        assert!(!is_left_out(lint), "{lint}");
    }
}

#[test]
fn a_pnpm_workspace_is_read_from_its_own_file() {
    let (rig, said) = initialised(&[
        ("package.json", r#"{"scripts": {"lint": "pnpm -r lint", "test": "pnpm -r test"}}"#),
        (
            "pnpm-workspace.yaml",
            "packages:\r\n  # ours\r\n  - 'apps/*'\r\ncatalog:\r\n  - site\r\n",
        ),
        ("apps/web/package.json", r#"{"scripts": {"lint": "eslint --fix", "test": "jest"}}"#),
        ("apps/api/package.json", r#"{"scripts": {"lint": "eslint"}}"#),
        ("site/package.json", r#"{"scripts": {"test": "jest"}}"#),
    ]);
    let expected =
        ["test .: pnpm test", "apps-api-lint apps/api: pnpm run lint", "site-test site: pnpm test"];
    assert_eq!(proposed(&rig), expected, "{said}");
}

#[test]
fn check_scripts_are_proposed_and_no_work_is_done_twice() {
    let cases: [(Value, &[&str]); 5] = [
        (json!({"lint": "eslint --fix", "lint:check": "eslint"}), &["lint .: npm run lint:check"]),
        (
            json!({"test": "jest", "check": "svelte-check"}),
            &["test .: npm test", "check .: npm run check"],
        ),
        (
            json!({"test": "jest", "lint": "eslint", "check": "npm run lint && npm test"}),
            &["test .: npm test", "lint .: npm run lint"],
        ),
        (
            json!({"test": "jest", "lint": "eslint", "check": "npm run lint && tsc"}),
            &["test .: npm test", "check .: npm run check"],
        ),
        (json!({"test": "jest", "check": "tsc && npm test"}), &["test .: npm run check"]),
    ];
    for (scripts, expected) in cases {
        let (rig, _) = initialised(&[("package.json", &json!({"scripts": scripts}).to_string())]);
        assert_eq!(proposed(&rig), expected);
    }
}

#[test]
fn a_task_is_followed_into_its_prerequisites() {
    let makefile = "test: format\n\tpytest\nformat:\n\tblack .\ncheck:\n\tpytest\n";
    let (rig, said) = initialised(&[("Makefile", makefile)]);
    assert_eq!(proposed(&rig), ["test .: make check"]);
    assert!(said.contains("Makefile: `test` is no check, since it rewrites"), "{said}");
}
