//! Policies of format 3: their defaults, their faults, and the commands that are not for them.

use serde_json::{Value, json};

use super::project::POLICY;
use crate::support::Scratch;

pub fn policy(keys: Value) -> Value {
    let checks = json!([{"id": "unit", "argv": ["true"]}]);
    let mut policy = json!({"format_version": 3, "kind": "check-policy", "checks": checks});
    policy.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
    policy
}

fn project(keys: Value) -> Scratch {
    let scratch = Scratch::new();
    scratch.write("src/a", "a").write("bin/test", "").write(".git/HEAD", "");
    scratch.write_json(POLICY, &policy(keys));
    scratch
}

pub fn paths(plan: &Value) -> Vec<&str> {
    plan["inputs"].as_array().unwrap().iter().map(|it| it["path"].as_str().unwrap()).collect()
}

#[test]
fn a_plan_spells_out_the_defaults() {
    let plan = project(json!({})).run(&["checks", "plan"]).json();
    let expected = json!({
        "format_version": 3, "kind": "check-policy", "scope": "files", "inputs": ["."],
        "exclude": ["**/.git"],
        "checks": [{
            "id": "unit", "argv": ["true"], "cwd": ".", "required": true,
            "timeout_ms": 1_800_000, "max_output_bytes": 1_073_741_824
        }],
        "versions": [], "env": {}, "pass_env": [], "required_controls": [],
        "confine": {"level": "restricted", "network": false, "keep": [], "hide": []}
    });
    assert_eq!((&plan["policy"], &plan["excluded"]), (&expected, &json!([".git"])));
    assert_eq!(paths(&plan), [".", ".agentic", POLICY, "bin", "bin/test", "src", "src/a"]);
}

#[test]
fn a_tool_is_a_name_or_a_path_and_takes_any_argument() {
    for argv in [json!(["g++", "", "a\nb"]), json!(["/bin/sh"]), json!(["../outside"])] {
        let scratch = project(json!({"checks": [{"id": "a", "argv": argv}], "versions": [argv]}));
        assert_eq!(scratch.run(&["checks", "plan"]).json()["policy"]["checks"][0]["argv"], argv);
    }
}

#[test]
fn a_tool_in_the_project_is_an_input() {
    let checks = json!([{"id": "a", "argv": ["../bin/test"], "cwd": "src"}]);
    let plan =
        project(json!({"inputs": ["src"], "checks": checks})).run(&["checks", "plan"]).json();
    assert_eq!(paths(&plan), ["bin/test", "src", "src/a"]);
    let excluding = project(json!({"inputs": ["src"], "exclude": ["bin"], "checks": checks}));
    assert_eq!(paths(&excluding.run(&["checks", "plan"]).json()), ["src", "src/a"]);
}

#[test]
fn each_fault_is_named() {
    let check = |key: &str, value: Value| {
        let mut check = json!({"id": "a", "argv": ["true"]});
        check[key] = value;
        json!({"checks": [check]})
    };
    for (keys, words) in [
        (json!({"scope": "Git"}), "did you mean \"git\""),
        (json!({"watch": ["/node_modules"]}), "at watch[0]"),
        (json!({"versions": ["node --version"]}), "expected an array"),
        (json!({"env": {"1A": ""}}), "invalid variable name"),
        (json!({"env": {"A": "\0"}}), "NUL"),
        (json!({"env": {"a": ""}, "pass_env": ["a"]}), "also in \"env\""),
        (json!({"confine": {"netwrok": true}}), "did you mean \"network\""),
        (json!({"max_age_ms": null}), "at max_age_ms"),
        (json!({"inputs": [".env"]}), "never read"),
        (json!({"scope": "git", "inputs": [".git"]}), "never read"),
        (check("argv", json!(["npm test"])), "expected a tool's name or path"),
        (check("argv", json!(["bin/"])), "expected a tool's name or path"),
        (check("required", json!(false)), "no check is required"),
        (check("cwd", json!("..")), "at checks[0].cwd"),
        (check("timeout_ms", json!(0)), "at checks[0].timeout_ms"),
        (check("inputs", json!([])), "at checks[0].inputs"),
        (check("inputs", json!(["src/*"])), "src/*: this input of check a matches none"),
        (check("inputs", json!(["sr"])), "sr: this input of check a matches none"),
    ] {
        project(keys).run(&["checks", "plan"]).assert_refused(words);
    }
}

#[test]
fn earlier_formats_have_none_of_its_keys() {
    for key in ["scope", "watch", "versions", "env", "pass_env", "confine"] {
        let (scratch, mut policy) = (project(json!({})), crate::support::check_policy(2, &["src"]));
        policy[key] = json!([]);
        scratch.write_json(POLICY, &policy).run(&["checks", "plan"]).assert_refused("unknown key");
    }
}

#[test]
fn the_gate_points_to_verify() {
    let digest = format!("sha256:{}", "0".repeat(64));
    let complete = format!("complete --evidence e.json --approve-evidence {digest}");
    for scope in ["files", "git"] {
        let scratch = project(json!({"scope": scope}));
        for line in [
            "prepare".to_owned(),
            "run".to_owned(),
            format!("run --allow-unsandboxed --approve-review {digest}"),
            format!("{complete} --any-host"),
            complete.clone(),
        ] {
            let arguments = Vec::from_iter(["checks"].into_iter().chain(line.split(' ')));
            scratch.run(&arguments).assert_refused("`holdshort verify`");
        }
    }
}
