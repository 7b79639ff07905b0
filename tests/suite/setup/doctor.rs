//! `doctor` finds each broken link, and its advice fixes it.

use sha2::{Digest, Sha256};

use super::{CLAUDE, GEMINI, INIT, INIT_ALL, RULES, json, project};
use crate::support::BINARY;
use crate::verify::rig::{POLICY, Rig, policy};

const DOCTOR: &[&str] = &["doctor", "--agent", "claude"];

#[test]
fn each_broken_link_is_named_with_its_fix() {
    let mut rig = project();
    rig.says(1, DOCTOR, "it lacks the hooks; run `holdshort init --agent claude`").expect(0, INIT);
    rig.says(0, DOCTOR, "`git status` gets allow");
    let changed = |name: &str, from: &str, to: &str| rig.read(name).replace(from, to);
    let faults = [
        (RULES, changed(RULES, "git push *", "git pull *"), "run `holdshort trust`"),
        (POLICY, changed(POLICY, "make", "true"), "run `holdshort trust`"),
        (POLICY, "{".to_owned(), POLICY),
        (CLAUDE, changed(CLAUDE, "\"Stop\"", "\"Other\""), "incomplete"),
        (CLAUDE, changed(CLAUDE, BINARY, "/gone/holdshort"), "run /gone/holdshort"),
        (
            ".claude/settings.json",
            r#"{"disableAllHooks": true}"#.to_owned(),
            "switches the hooks off",
        ),
        ("../home/.config/holdshort/rules.json", "{}".to_owned(), "holdshort/rules.json"),
    ];
    for (name, content, words) in faults {
        let before = rig.path(name).exists().then(|| rig.read(name));
        rig.write(name, content).says(1, DOCTOR, words);
        match before {
            Some(before) => rig.write(name, before),
            None => rig.sh(&format!("rm {name}")),
        };
    }
    rig.says(0, DOCTOR, "All is well");
    rig.set("PATH", "/usr/bin:/bin");
    rig.says(1, DOCTOR, "holdshort is not on PATH");
}

#[test]
fn files_that_were_never_trusted_need_init() {
    let rig = project();
    rig.expect(0, INIT);
    rig.expect(0, &["trust", "--revoke"]);
    for file in [POLICY, RULES] {
        rig.says(1, DOCTOR, &format!("{file}: not trusted yet; run `holdshort init`"));
    }
    rig.expect(0, INIT);
    rig.says(0, DOCTOR, "All is well");
}

#[test]
fn no_agent_and_no_check_are_not_well() {
    let mut rig = Rig::bare();
    rig.sh("mkdir ../bin && ln -s \"$(command -v git)\" ../bin");
    rig.set("PATH", &rig.scratch.path("bin").display().to_string());
    for (status, command) in [(0, &["init", "--yes"][..]), (1, &["doctor"])] {
        rig.says(status, command, "no agent was found").says(
            status,
            command,
            "holdshort checks add",
        );
    }
}

#[test]
fn hooks_that_codex_has_not_approved_or_gemini_has_switched_off_are_not_well() {
    let rig = project();
    rig.expect(0, INIT_ALL);
    let approval = |event: &str, timeout: u32, matcher: &str| {
        let on_failure = if matcher.is_empty() { "" } else { r#""onFailure":"block","# };
        let hook = format!(
            r#"{{"event_name":"{event}","hooks":[{{"async":false,"command":"{BINARY} hook codex",{on_failure}"timeout":{timeout},"type":"command"}}]{matcher}}}"#
        );
        let hash = String::from_iter(Sha256::digest(hook).iter().map(|it| format!("{it:02x}")));
        let file = rig.scratch.path("home/.codex/hooks.json");
        format!(
            "[hooks.state.\"{}:{event}:0:0\"]\ntrusted_hash = \"sha256:{hash}\"\n",
            file.display()
        )
    };
    let two = approval("pre_tool_use", 30, r#","matcher":"Bash|Edit|Write""#)
        + &approval("user_prompt_submit", 60, "");
    let all = two.clone() + &approval("stop", 86_400, "");
    let configurations = [
        (String::new(), 1, "type /hooks"),
        (two.clone(), 1, "type /hooks"),
        (two + &approval("stop", 600, ""), 1, "type /hooks"),
        (all.clone() + "enabled = false\n", 1, "type /hooks"),
        (all.clone() + "[features]\nhooks = false\n", 1, "switches the hooks off"),
        (all.clone() + "[features]\ncodex_hooks = false\n", 1, "features.codex_hooks"),
        (all, 0, "All is well"),
    ];
    for (configuration, status, words) in configurations {
        rig.write("../home/.codex/config.toml", configuration).says(status, &["doctor"], words);
    }
    let disabled = format!(r#"{{"hooksConfig": {{"disabled": ["{BINARY} hook gemini"]}}}} // off"#);
    let (app, above) = (rig.folder.display(), rig.scratch.root().display());
    let folders = "../home/.gemini/trustedFolders.json";
    for (file, content, status) in [
        (".codex/config.toml", "features.hooks = false".to_owned(), 1),
        (".codex/config.toml", "features.codex_hooks = false".to_owned(), 1),
        (".gemini/settings.json", disabled, 1),
        (folders, format!(r#"{{"{above}": "DO_NOT_TRUST"}}"#), 1),
        (folders, format!(r#"{{"{above}": "TRUST_FOLDER", "{app}": "DO_NOT_TRUST"}}"#), 1),
        (folders, format!(r#"{{"{above}": "DO_NOT_TRUST", "{app}": "TRUST_FOLDER"}}"#), 0),
    ] {
        let words = if status == 0 { "All is well" } else { file.trim_start_matches("..") };
        rig.write(file, content).says(status, &["doctor"], words).sh(&format!("rm {file}"));
    }
    let mut settings = json(&rig, GEMINI);
    settings["hooksConfig"]["enabled"] = false.into();
    rig.write(GEMINI, settings.to_string()).says(1, &["doctor"], "hooksConfig.enabled");
}

#[test]
fn a_required_check_whose_tool_or_runner_is_not_installed_is_not_well() {
    let rig = project();
    rig.expect(0, INIT);
    let scripts = serde_json::json!({"scripts": {
        "test": "cd web && npm run unit", "maybe": "absent-linter || true"
    }});
    rig.write("package.json", scripts.to_string())
        .write("web/package.json", r#"{"scripts": {"unit": "CI=1 absent-runner --run"}}"#)
        .write("Makefile", "RUNNER = absent-runner\ntest:\n\t@$(RUNNER) -q\n")
        .write(".venv/pyvenv.cfg", "")
        .write(".venv/lib/python3.12/site-packages/other/a.py", "");
    for tool in [".venv/bin/python", "node_modules/.bin/npm"] {
        rig.script(tool, "#!/bin/sh\ntouch out/ran\n");
    }
    let package = ".venv/lib/python3.12/site-packages/pytest/a.py";
    let cases = [
        ("absent-runner", "absent-runner", "node_modules/.bin/absent-runner"),
        ("./bin/check", "./bin/check", "bin/check"),
        ("npm test", "absent-runner", "web/node_modules/.bin/absent-runner"),
        ("make test", "absent-runner", ".venv/bin/absent-runner"),
        ("python -m pytest", "pytest", package),
    ];
    for (command, tool, installed) in cases {
        let argv = Vec::from_iter(command.split(' '));
        rig.trust(&policy(&[
            serde_json::json!({"id": "unit", "argv": argv}),
            serde_json::json!({"id": "maybe", "argv": ["npm", "run", "maybe"]}),
            serde_json::json!({"id": "extra", "argv": ["absent-tool"], "required": false}),
        ]));
        rig.says(1, DOCTOR, &format!("the check unit needs {tool}, which is not installed"));
        rig.script(installed, "").says(0, DOCTOR, "All is well").sh(&format!("rm {installed}"));
    }
    assert!(!rig.path("out/ran").exists());
}

#[test]
fn a_python_outside_the_project_is_asked_for_its_modules() {
    let mut rig = project();
    rig.expect(0, INIT);
    rig.trust(&policy(&[serde_json::json!({"id": "unit", "argv": ["python3", "-m", "pyright"]})]));
    rig.write("pyright.py", "").write("importlib/__init__.py", "open('out/ran', 'w')");
    rig.says(1, DOCTOR, "needs pyright").write("../modules/pyright.py", "");
    rig.set("PYTHONPATH", &rig.scratch.path("modules").display().to_string());
    rig.says(0, DOCTOR, "All is well");
    assert!(!rig.path("out/ran").exists());
}
