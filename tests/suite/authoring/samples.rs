//! A real document of every kind, most of them printed by the binary.

use std::fs;
use std::process::Command;
use std::sync::LazyLock;
use std::time::UNIX_EPOCH;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::execution::pty::Pty;
use crate::support::{Ran, Scratch, check_policy};

/// Each with the name of its schema.
pub static SAMPLES: LazyLock<Vec<(&str, Value)>> = LazyLock::new(|| {
    let mut samples = actions();
    samples.extend(commands());
    samples.extend([1, 2].into_iter().flat_map(checks));
    samples.extend(format_3());
    samples
});

/// The kinds that people and other programs write.
pub const WRITTEN_ELSEWHERE: [&str; 10] = [
    "command-rules",
    "policy",
    "request",
    "catalog",
    "endpoint",
    "check-policy",
    "check-settings",
    "check-evidence",
    "governance-report",
    "capture",
];
/// The reports that are read back.
pub const SAVED: [&str; 3] = ["check-plan", "check-review", "check-run"];

struct Collector {
    scratch: Scratch,
    home: Scratch,
    samples: Vec<(&'static str, Value)>,
}

impl Collector {
    fn new() -> Self {
        Self { scratch: Scratch::new(), home: Scratch::new(), samples: Vec::new() }
    }

    fn write(&mut self, schema: &'static str, name: &str, value: Value) {
        self.scratch.write_json(name, &value);
        self.samples.push((schema, value));
    }

    fn read(&mut self, schema: &'static str, name: &str) {
        let bytes = fs::read(self.scratch.path(name)).unwrap();
        self.samples.push((schema, serde_json::from_slice(&bytes).unwrap()));
    }

    fn output(&self, line: &str) -> Ran {
        let mut command = self.scratch.command(&Vec::from_iter(line.split(' ')));
        command.env("HOME", self.home.root()).env_remove("XDG_STATE_HOME");
        command.env_remove("XDG_CONFIG_HOME").output().unwrap().into()
    }

    /// Saves what a command prints as `SCHEMA.json`.
    fn run(&mut self, schema: &'static str, line: &str) -> Value {
        let ran = self.output(line);
        let printed = if schema == "diagnostic" { &ran.stderr } else { &ran.stdout };
        let value: Value =
            serde_json::from_str(printed).unwrap_or_else(|_| panic!("{line}: {ran:?}"));
        self.write(schema, &format!("{schema}.json"), value.clone());
        value
    }
}

fn actions() -> Vec<(&'static str, Value)> {
    let mut it = Collector::new();
    it.run("request", "request --env LANG=C -- sh -c :");
    for decision in ["deny", "ask", "allow"] {
        it.scratch.run(&["rule", "add", "policy.json", "request.json", "--decision", decision]);
        it.run("exec-report", "exec policy.json request.json");
        it.run("route-report", "route-check terminal policy.json request.json");
    }
    it.scratch.run(&["catalog", "add", "catalog.json", "a", "policy.json", "request.json"]);
    it.read("policy", "policy.json");
    it.read("catalog", "catalog.json");
    it.run("exec-report", "confirm policy.json request.json");
    it.run("route-report", "route-check direct missing.json request.json");
    it.run("catalog-report", "catalog-check mcp-stdio catalog.json");
    it.run("catalog-report", "catalog-check mcp-review policy.json");
    it.run("argument-error", "route-check");
    it.run("argument-error", "catalog-check");
    it.run("argument-error", "exec");
    it.run("capture", "capture route-check direct policy.json missing.json");
    it.run("capture", "capture catalog-check mcp-stdio catalog.json");
    it.run("diagnostic", "checks plan");
    it.scratch.write("twice.json", r#"{"a": 1, "a": 2}"#);
    it.run("validation", "validate --format json catalog.json twice.json missing.json");

    let mut pty = Pty::new();
    let broker = pty.spawn(it.scratch.command(&[
        "mcp-review",
        "policy.json",
        "request.json",
        "endpoint.json",
    ]));
    pty.expect("Waiting");
    it.read("endpoint", "endpoint.json");
    pty.press("\x03");
    it.samples.push(("broker-ready", pty.finish(broker).json()));

    let confirm = pty.spawn(it.scratch.command(&["confirm", "policy.json", "request.json"]));
    pty.expect("RUN ");
    let challenge: String = pty.expect(":").chars().take(8).collect();
    pty.press(&format!("RUN {challenge}\n"));
    let confirmed = pty.finish(confirm).json();
    assert_eq!(confirmed["authorization"], "operator-confirmed");
    it.samples.push(("exec-report", confirmed));
    it.samples
}

fn format_3() -> Vec<(&'static str, Value)> {
    let mut it = Collector::new();
    it.scratch.write("web/main.js", "");
    let made = Command::new("git")
        .args(["init", "-q"])
        .env_remove("GIT_DIR")
        .arg(it.scratch.root())
        .status();
    assert!(made.unwrap().success());
    let policy = json!({
        "format_version": 3, "kind": "check-policy", "scope": "git",
        "checks": [
            {"id": "test", "argv": ["./test.sh", ""]},
            {"id": "web", "argv": ["npm", "test"], "cwd": "web", "inputs": ["web"]}
        ],
        "watch": ["node_modules/.package-lock.json"], "versions": [["g++", "--version"]],
        "env": {"CI": "1"}, "pass_env": ["http_proxy"],
        "confine": {"level": "restricted", "network": false, "keep": ["target"], "hide": ["~/secrets"]}
    });
    it.write("check-policy", ".agentic/checks.json", policy);
    it.run("capture", "capture checks plan");
    it.run("check-plan", "checks plan");
    it.write(
        "check-policy",
        ".agentic/checks.json",
        json!({
            "format_version": 3, "kind": "check-policy", "scope": "git",
            "checks": [{"id": "test", "argv": ["true"]}], "confine": {"level": "none"}
        }),
    );
    assert_eq!(it.output("trust --yes").status, 0);
    it.run("check-status", "status --format json");
    it.run("check-status", "verify --format json");
    it.samples
}

fn commands() -> Vec<(&'static str, Value)> {
    let mut it = Collector::new();
    let rules = json!({
        "format_version": 1, "kind": "command-rules", "description": "Ours", "presets": ["read"],
        "allow": ["make docs"], "ask": ["git push *"], "otherwise": "defer",
        "deny": [{"pattern": "wipe *", "reason": "No.", "matches": ["wipe"], "misses": ["ls"]}],
        "paths": {"read": ["~/notes"], "write": ["../lib"], "secret": ["*.db"]}
    });
    it.write("command-rules", "rules.json", rules);
    it.run("command-decision", "decide --rules rules.json --format json ls\t*.json>/a;wipe\t$A");
    it.run("capture", "capture decide --rules rules.json ls\t*.json");
    it.samples
}

fn checks(format: u8) -> Vec<(&'static str, Value)> {
    let mut it = Collector::new();
    it.scratch.write("src/main.c", "").write("log.txt", "checked");
    let mut policy = check_policy(format, &["src"]);
    policy["required_controls"] = json!([{"rule_id": "layers", "capability": "checked"}]);
    let mut settings = json!({
        "format_version": format, "kind": "check-execution-settings", "tools": {"sh": "/bin/sh"},
        "environment": {"PATH": "/usr/bin:/bin", "CI": "1"}, "max_total_ms": 600000
    });
    if format == 2 {
        std::os::unix::fs::symlink("main.c", it.scratch.path("src/link.c")).unwrap();
        it.scratch.write("src/main.o", "");
        (policy["exclude"], policy["description"]) = (json!(["**/*.o"]), json!("Unit tests"));
        settings["pass_env"] = json!(["HOME"]);
    }
    it.write("check-policy", ".agentic/checks.json", policy);
    it.write("check-settings", ".agentic/check-execution.json", settings);
    it.run("capture", "capture checks plan");
    let plan = it.run("check-plan", "checks plan");
    let approval = it.run("check-review", "checks prepare")["approval_digest"].take();
    let approval = approval.as_str().unwrap();
    it.run("check-run", &format!("checks run --allow-unsandboxed --approve-review {approval}"));
    let report = json!({
        "format_version": format, "kind": "governance-evidence",
        "policy_digest": plan["policy_digest"], "source_digest": plan["source_digest"],
        "revision": null, "producer": {"id": "lint", "version": "1"}, "host": null, "adapter": null,
        "observed_at_ms": UNIX_EPOCH.elapsed().unwrap().as_secs() * 1_000, "scope": ["src"], "not_checked": [],
        "claims": [{"rule_id": "layers", "capability": "checked", "status": "verified", "mechanism": "imports", "evidence_refs": ["log"]}]
    });
    it.write("governance-report", "report.json", report);
    it.run(
        "check-evidence",
        "checks evidence --run check-run.json --governance report.json --reference log=log.txt",
    );
    let digest = Sha256::digest(fs::read(it.scratch.path("check-evidence.json")).unwrap());
    let digest: String = digest.iter().map(|byte| format!("{byte:02x}")).collect();
    it.run(
        "check-verdict",
        &format!(
            "checks complete --evidence check-evidence.json --approve-evidence sha256:{digest}"
        ),
    );
    it.scratch.write("src/new.c", "");
    it.run("check-diff", "checks diff check-plan.json");
    it.run("check-diff", "checks diff check-run.json");
    it.samples
}
