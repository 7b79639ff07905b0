//! One decision over 32 rules, of which the last allows the request.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use holdshort::{Decision, Evaluator, Platform};

use crate::race::{Runner, median, race};

const RULES: usize = 32;
const REGO: &str = "package bench\ndefault decision := \"deny\"\n\
                    decision := rule.decision if {\n  some rule in data.rules\n  rule.action == input.action\n}\n";

/// The policy and the last rule's request, as `rule add` and `request` lay them out.
pub fn write_as_a_user(binary: &Path, folder: &Path) -> Result<(String, String)> {
    let run = |arguments: &str| {
        let ran = Command::new(binary).args(arguments.split(' ')).current_dir(folder).output()?;
        ensure!(ran.status.success(), "{arguments}: {}", String::from_utf8_lossy(&ran.stderr));
        Ok(String::from_utf8(ran.stdout)?)
    };
    let mut request = String::new();
    for index in 1..=RULES {
        request =
            run(&format!("request --cwd /usr/src --env LANG=C -- /usr/bin/git show v{index}"))?;
        fs::write(folder.join("request.json"), &request)?;
        run("rule add policy.json request.json --decision allow")?;
    }
    Ok((fs::read_to_string(folder.join("policy.json"))?, request))
}

pub fn measure(binary: &Path, static_binary: &Path) -> Result<()> {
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
    let (policy, request) = write_as_a_user(binary, folder)?;
    let files = [("doas.conf", &*doas), ("codex.rules", &codex), ("policy.rego", REGO)];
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
