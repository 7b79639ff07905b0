//! Advice, when followed, gives valid rules that allow the command. No command here is run.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::project::Project;
use super::{PRESETS, descriptions};
#[cfg(unix)]
use crate::support::Ran;

fn samples() -> Vec<String> {
    let several = [
        "cat ~/elsewhere/*.txt",
        "cat ~/elsewhere/*.md > copy; frob 'a b' && sudo frob",
        "sed -i s/a/b/ ~/elsewhere/*",
        "export PATH=\"$HOME/bin:$PATH\" && cargo test",
        "cd ../elsewhere && cargo test && rm -r old",
        "frob .git/config",
        "npm install && npm test",
    ];
    let examples = descriptions().into_iter().flat_map(|description| description.not_covered);
    several.map(String::from).into_iter().chain(examples).collect()
}

fn add(rules: &mut Value, key: &str, value: Value) {
    let list = key.split('.').fold(rules, |object, key| &mut object[key]);
    match list.as_array_mut() {
        Some(items) => items.push(value),
        None => *list = json!([value]),
    }
}

/// Gives how many commands got advice.
fn follow_verdicts(rules: &Value, flags: &[&str], commands: &[String]) -> usize {
    let project = Project::new();
    let mut by_advice = BTreeMap::<String, Vec<&String>>::new();
    for (command, report) in
        commands.iter().zip(project.decide_with(flags, rules.clone(), commands))
    {
        let advice = &report["advice"];
        assert_eq!(advice.is_null(), report["decision"] == "allow", "{report}");
        let Some(additions) = advice["add"].as_array() else { continue };
        let parts = report["parts"].as_array().unwrap();
        assert_eq!(additions.is_empty(), advice["obstacle"].is_string(), "{report}");
        assert_eq!(additions.is_empty(), parts.iter().all(|part| part["suggestion"].is_null()));
        let mut followed = rules.clone();
        for addition in additions {
            let (key, value) = (addition["key"].as_str().unwrap(), &addition["value"]);
            assert!(key == "allow" || value != "~" && value != "/", "{report}");
            add(&mut followed, key, value.clone());
        }
        if !additions.is_empty() {
            by_advice.entry(followed.to_string()).or_default().push(command);
        }
    }
    for (followed, commands) in &by_advice {
        for report in project.decide_with(flags, serde_json::from_str(followed).unwrap(), commands)
        {
            assert_eq!(report["decision"], "allow", "{commands:?} under {followed}: {report}");
        }
    }
    by_advice.values().map(Vec::len).sum()
}

/// Logs the commands as prompts, a few at a time, and does as each row says. Gives the prompts saved.
#[cfg(unix)]
fn follow_suggestions(commands: &[String]) -> usize {
    const RULES: &str = "me/.config/holdshort/rules.json";
    let project = Project::new();
    let start = json!({"format_version": 1, "kind": "command-rules", "presets": PRESETS});
    let run = |arguments: &[&str]| {
        let ran =
            Ran::from(project.inside(&mut project.scratch.command(arguments)).output().unwrap());
        assert_eq!(ran.status, 0, "{arguments:?}: {ran:?}");
        ran.stdout
    };
    let saved_rules = || -> Value {
        serde_json::from_slice(&fs::read(project.scratch.path(RULES)).unwrap()).unwrap()
    };
    let reports = commands.iter().zip(project.decide(start.clone(), commands));
    let prompts = reports.filter(|(_, report)| report["decision"] != "allow");
    let prompts = Vec::from_iter(prompts.map(|(command, _)| command));
    let mut total = 0;
    for prompts in prompts.chunks(16) {
        let line = |command: &&String| {
            let entry = json!({
                "at_ms": 0, "agent": "codex", "project": project.top(), "cwd": project.top(),
                "tool": "shell", "subject": command, "decision": "defer", "reason": "",
            });
            format!("{entry}\n")
        };
        let log = String::from_iter(prompts.iter().map(line));
        project.scratch.write("me/.local/state/holdshort/v1/log/latest.jsonl", log);
        project.scratch.write_json(RULES, &start);
        let (suggested, mut saved) = (run(&["log", "--suggest"]), 0);
        for row in suggested.lines().skip(2) {
            let (label, step) = row.trim().split_once("  ").unwrap();
            saved += label.split(' ').next().unwrap().parse().unwrap_or(0);
            let step = step.trim_end_matches("  # allows any code");
            if let Some(pattern) = step.strip_prefix("holdshort allow ") {
                run(&["allow", "--user", pattern.trim_matches('\'')]);
            } else {
                let (value, key) = step.strip_prefix("add ").unwrap().rsplit_once(" to ").unwrap();
                let mut rules = saved_rules();
                add(&mut rules, key, serde_json::from_str(value).unwrap());
                project.scratch.write_json(RULES, &rules);
            }
        }
        let reports = project.decide(saved_rules(), prompts);
        let allowed = reports.iter().filter(|report| report["decision"] == "allow").count();
        assert!(allowed >= saved, "{allowed} of {prompts:#?} are allowed after {suggested}");
        total += saved;
    }
    total
}

#[test]
fn the_advice_on_the_samples_allows_them() {
    let samples = samples();
    let some = Vec::from_iter(samples.iter().take(7).chain(samples.iter().step_by(6)).cloned());
    assert!(follow_verdicts(&json!({}), &[], &some) > 40);
    assert!(follow_verdicts(&json!({"presets": PRESETS}), &["--sandbox"], &some) > 10);
    #[cfg(unix)]
    assert!(follow_suggestions(&some) > 40);
}

#[test]
#[ignore = "needs RECORDED_COMMANDS, a file with an agent's command on each line of JSON"]
fn the_advice_on_recorded_commands_allows_them() {
    let lines = fs::read_to_string(std::env::var_os("RECORDED_COMMANDS").unwrap()).unwrap();
    let command = |line| serde_json::from_str::<Value>(line).unwrap()["command"].take();
    let recorded = lines.lines().map(|line| command(line).as_str().unwrap().to_owned());
    let commands = Vec::from_iter(recorded.chain(samples()));
    let rules = json!({"presets": PRESETS});
    let advised = [&[][..], &["--sandbox"]].map(|flags| follow_verdicts(&rules, flags, &commands));
    println!("advised, without and with the sandbox: {advised:?} of {}", commands.len());
    assert!(advised.iter().all(|count| *count > 0));
    #[cfg(unix)]
    assert!(follow_suggestions(&commands) > 0);
}

#[cfg(unix)]
#[test]
fn advice_is_whole_or_names_the_obstacle() {
    let project = Project::new();
    let rules = json!({"format_version": 1, "kind": "command-rules", "presets": ["read", "build"]});
    project.scratch.write_json("rules.json", &rules);
    let broad = "is or holds a home folder, a secret or a protected path";
    for (command, last_lines) in [
        ("cat ~/elsewhere/*.txt", r#"to allow it, add "~/elsewhere" to paths.read"#),
        (
            "frob a; ls > list",
            "to allow it, add \"frob a\" to allow\n         and add \"edit\" to presets",
        ),
        ("echo 1 | python3", r#"to allow it, add "python3" to allow  # allows any code"#),
        ("frob $ANY", "no rule can allow it"),
        ("mkdir .claude/skills/x", "no rule is advised"),
        (
            "frob; export PATH=\"$HOME/bin:$PATH\"",
            "no rule can allow it: `export PATH=\"$HOME/bin:$PATH\"`: `PATH` may change later commands",
        ),
        ("ls ~", &format!("no rule is advised: `~` {broad}")),
        ("ls ~/.ssh", &format!("no rule is advised: `~/.ssh` {broad}")),
        ("cat ~/.bashrc", &format!("no rule is advised: `~/.bashrc` {broad}")),
    ] {
        let mut decide =
            project.scratch.command(&["decide", "--rules", "../../rules.json", command]);
        let text = Ran::from(project.inside(&mut decide).output().unwrap()).stdout;
        assert_eq!(text.rsplit("\n\n").next().unwrap().trim_end(), last_lines, "{text}");
    }
}
