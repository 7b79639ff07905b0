//! A small project whose checks are shell scripts, and the steps from its review to its evidence.

use std::fs;
use std::ops::Deref;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::support::{Ran, Scratch, check_policy};

pub const POLICY: &str = ".agentic/checks.json";
pub const SETTINGS: &str = ".agentic/check-execution.json";

pub struct Project(Scratch);

impl Deref for Project {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.0
    }
}

impl Project {
    /// One required check for each script, named `c0`, `c1` and so on, over the input `src`.
    pub fn new(format: u8, scripts: &[&str]) -> Self {
        let mut policy = check_policy(format, &["src"]);
        let template = policy["checks"][0].clone();
        let checks = scripts.iter().enumerate().map(|(index, script)| {
            let mut check = template.clone();
            (check["id"], check["argv"]) =
                (format!("c{index}").into(), json!(["sh", "-c", script]));
            check
        });
        policy["checks"] = checks.collect();
        let settings = json!({
            "format_version": format, "kind": "check-execution-settings", "tools": {"sh": "/bin/sh"},
            "environment": {"PATH": "/usr/bin:/bin"}, "max_total_ms": 600000
        });
        let scratch = Scratch::new();
        scratch.write("src/a", "one").write_json(POLICY, &policy).write_json(SETTINGS, &settings);
        Self(scratch)
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(name)).unwrap()).unwrap()
    }

    pub fn edit(&self, name: &str, change: impl FnOnce(&mut Value)) -> &Self {
        let mut value = self.read_json(name);
        change(&mut value);
        self.write_json(name, &value);
        self
    }

    pub fn digest_of(&self, name: &str) -> String {
        sha256(&fs::read(self.path(name)).unwrap())
    }

    pub fn chmod(&self, name: &str, mode: u32) {
        fs::set_permissions(self.path(name), fs::Permissions::from_mode(mode)).unwrap();
    }

    /// Makes this script the checks' tool.
    pub fn use_script(&self, text: &str) -> &Self {
        self.write("bin/tool", text);
        self.chmod("bin/tool", 0o755);
        self.edit(SETTINGS, |settings| settings["tools"]["sh"] = json!(self.path("bin/tool")))
    }

    pub fn prepare(&self) -> Ran {
        self.run(&["checks", "prepare"])
    }

    pub fn approval(&self) -> String {
        self.prepare().json()["approval_digest"].as_str().unwrap().to_owned()
    }

    pub fn run_command(&self, approval: &str, more: &[&str]) -> Command {
        self.command(
            &[&["checks", "run", "--approve-review", approval, "--allow-unsandboxed"], more]
                .concat(),
        )
    }

    pub fn run_approved(&self, approval: &str, more: &[&str]) -> Ran {
        self.run_command(approval, more).output().unwrap().into()
    }

    /// Approves, runs, and saves the report as `run.json`.
    pub fn run_checks(&self) -> Ran {
        let ran = self.run_approved(&self.approval(), &[]);
        self.write("run.json", &ran.stdout);
        ran
    }

    /// Saves a manifest of `run.json` and these further files as `evidence.json`.
    pub fn bind(&self, more: &[&str]) -> Ran {
        let ran = self.run(&[&["checks", "evidence", "--run", "run.json"], more].concat());
        self.write("evidence.json", &ran.stdout);
        ran
    }

    /// Approves `evidence.json` as it is.
    pub fn complete(&self, more: &[&str]) -> Ran {
        let approval = self.digest_of("evidence.json");
        self.run(
            &[
                &[
                    "checks",
                    "complete",
                    "--evidence",
                    "evidence.json",
                    "--approve-evidence",
                    &approval,
                ],
                more,
            ]
            .concat(),
        )
    }

    /// A project with a required control, a passing run, a report, a reference and their manifest.
    pub fn proven(format: u8) -> Self {
        let project = Self::new(format, &["true", "echo second"]);
        let control = json!({"rule_id": "layers", "capability": "checked"});
        project.edit(POLICY, |policy| policy["required_controls"] = json!([control]));
        let run = project.run_checks().json();
        let plan = &run["review"]["plan"];
        project.write("lint.log", "no findings").write_json("report.json", &json!({
            "format_version": 1, "kind": "governance-evidence",
            "policy_digest": plan["policy_digest"], "source_digest": plan["source_digest"],
            "revision": null, "producer": {"id": "linter", "version": "1.0"},
            "observed_at_ms": run["started_at_ms"], "host": null, "adapter": null, "scope": ["src"],
            "claims": [{
                "rule_id": "layers", "capability": "checked", "status": "verified",
                "mechanism": "import graph", "evidence_refs": ["log"]
            }],
            "not_checked": []
        }));
        let bound = project.bind(&["--governance", "report.json", "--reference", "log=./lint.log"]);
        assert!(bound.stderr.contains(&project.digest_of("evidence.json")), "{bound:?}");
        project
    }
}

pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold("sha256:".to_owned(), |hex, byte| format!("{hex}{byte:02x}"))
}
