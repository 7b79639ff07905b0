//! One decision over 32 rules, of which the last allows the request.

use std::fs;
use std::path::Path;
use std::time::Instant;

use anyhow::{Result, ensure};
use holdshort::{Decision, Evaluator, Platform};
use serde_json::{Value, json};

use crate::race::{Runner, median, race};

const RULES: usize = 32;
const REGO: &str = "package bench\ndefault decision := \"deny\"\n\
                    decision := rule.decision if {\n  some rule in data.rules\n  rule.action == input.action\n}\n";

fn action(index: usize) -> Value {
    json!({"executable": "/usr/bin/git", "cwd": "/srv/app", "args": ["show", format!("v{index}")], "env": {"LANG": "C"}})
}

pub fn measure(binary: &Path, static_binary: &Path) -> Result<()> {
    let rules = Vec::from_iter(
        (1..=RULES).map(|index| json!({"action": action(index), "decision": "allow"})),
    );
    let policy = json!({"schemaVersion": 2, "defaultDecision": "deny", "rules": rules}).to_string();
    let request = json!({"schemaVersion": 1, "action": action(RULES)}).to_string();
    let lines = |line: fn(usize) -> String| String::from_iter((1..=RULES).map(line));
    let doas =
        lines(|index| format!("permit nopass {} cmd /usr/bin/git args show v{index}\n", user()));
    let codex = lines(|index| {
        format!(
            "prefix_rule(pattern=[\"/usr/bin/git\", \"show\", \"v{index}\"], decision=\"allow\")\n"
        )
    });

    let scratch = tempfile::tempdir()?;
    let folder = scratch.path();
    let files = [
        ("policy.json", &*policy),
        ("request.json", &request),
        ("doas.conf", &doas),
        ("codex.rules", &codex),
        ("policy.rego", REGO),
    ];
    for (name, text) in files {
        fs::write(folder.join(name), text)?;
    }
    let runner = |label: &str, program: &Path, arguments: &str, proof: &'static str| {
        Runner::new(label, program, arguments.split_whitespace(), folder, proof)
    };
    let check = "route-check direct policy.json request.json";
    let command = format!("/usr/bin/git show v{RULES}");
    let opa = "eval -d policy.rego -d policy.json -i request.json data.bench.decision";
    race(
        "One decision over 32 rules, whole process",
        500,
        [
            runner("true", "true".as_ref(), "", ""),
            runner("holdshort", binary, check, "policy-allow"),
            runner("holdshort, static", static_binary, check, "policy-allow"),
            runner("doas -C", "doas".as_ref(), &format!("-C doas.conf {command}"), "permit"),
            runner(
                "codex execpolicy check",
                "codex".as_ref(),
                &format!("execpolicy check --rules codex.rules {command}"),
                "allow",
            ),
            runner("opa eval", "opa".as_ref(), opa, "allow"),
        ],
    )?;
    in_process(&policy, &request)
}

fn user() -> String {
    std::env::var("USER").unwrap_or_else(|_| "root".to_owned())
}

fn in_process(policy: &str, request: &str) -> Result<()> {
    println!("\nThe same decision in-process, from {} bytes", policy.len() + request.len());
    let mut evaluator = Evaluator::new();
    for (label, fresh) in [("a kept Evaluator", false), ("a new Evaluator each time", true)] {
        let mut times = Vec::new();
        for _ in 0..5_000 {
            let started = Instant::now();
            if fresh {
                evaluator = Evaluator::new();
            }
            let decision =
                evaluator.decide(Platform::Linux, policy.as_bytes(), request.as_bytes())?;
            times.push(started.elapsed());
            ensure!(decision == Decision::Allow, "the last rule did not decide");
        }
        println!("  {label:<28} {:>9.1} us", median(times).as_secs_f64() * 1e6);
    }
    Ok(())
}
