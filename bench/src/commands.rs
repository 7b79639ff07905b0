//! Command rules: one `decide`, a batch of recorded commands, and the share of those that is allowed.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::race::{Runner, find, median, race};

pub const STRING: &str = "git status --short && grep -rn main src | head -20";
/// Commands are timed in groups of like length, since one alone would measure the pipe.
const GROUP: usize = 200;
/// The recorded commands name this as their user's home folder, and `app` in it as their project.
const RECORDED_HOME: &str = "/home/me";
/// Each peer, and the arguments before a string. Exit 0 with these words in the output is an allow.
const PEERS: [(&str, &[&str], &str); 2] =
    [("safe-chains", &[], ""), ("rippy", &["inspect", "--json"], "\"decision\": \"allow\"")];

pub fn rules(patterns: usize) -> String {
    let some = |pattern: fn(usize) -> String| Vec::from_iter((0..patterns / 2).map(pattern));
    let rules = json!({
        "format_version": 1, "kind": "command-rules",
        "presets": ["read", "build", "edit", "commit", "github"],
        "allow": some(|it| format!("tool{it} run *")),
        "deny": some(|it| format!("git task{it} * --force *")),
    });
    rules.to_string()
}

pub fn measure(binary: &Path) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let home = &scratch.path().canonicalize()?.join("me");
    let project = &home.join("app");
    fs::create_dir_all(project.join("src"))?;
    ensure!(Command::new("git").args(["init", "-q"]).current_dir(project).status()?.success());
    for patterns in [0, 50, 5_000] {
        fs::write(project.join(format!("{patterns}.json")), rules(patterns))?;
    }
    let decide = |label: &str, rules: &str| {
        Runner::new(label, binary, ["decide", "--rules", rules, STRING], project, "allow")
    };
    let peers = PEERS.map(|(peer, arguments, proof)| {
        Runner::new(peer, peer, arguments.iter().chain([&STRING]), project, proof)
    });
    let own = [
        Runner::new("true", "true", [""; 0], project, ""),
        decide("decide, 50 patterns", "50.json"),
        decide("decide, 5,000 patterns", "5000.json"),
    ];
    let runners = own.into_iter().chain(peers).map(|it| Some(it?.with(|it| _ = at_home(it, home))));
    race("One shell string under all presets, whole process", 300, runners)?;
    match std::env::var_os("RECORDED_COMMANDS").map(PathBuf::from).filter(|it| it.is_file()) {
        Some(path) => recorded(binary, home, &path),
        None => {
            println!("(RECORDED_COMMANDS names no file of commands)");
            Ok(())
        }
    }
}

/// Starts a judge in the scratch project, where none of the user's settings reach it.
pub fn at_home<'c>(judge: &'c mut Command, home: &Path) -> &'c mut Command {
    judge.current_dir(home.join("app")).env_clear().env("HOME", home).env("PATH", "/usr/bin:/bin")
}

/// The commands are only ever judged. Every judge gets them with the scratch home in place of theirs.
fn recorded(binary: &Path, home: &Path, path: &Path) -> Result<()> {
    let (lines_file, spelled_home) = (home.join("lines"), home.to_str().context("not UTF-8")?);
    let command = |line: &str| {
        let line: Value = serde_json::from_str(line)?;
        let command = line.get("command").and_then(Value::as_str).context("no command")?;
        Ok(command.replace(RECORDED_HOME, spelled_home))
    };
    let mut commands =
        fs::read_to_string(path)?.lines().map(command).collect::<Result<Vec<_>>>()?;
    let batch_with = |commands: &[String], options: &[&str]| {
        let lines = commands.iter().map(|it| format!("{}\n", json!({"command": it})));
        fs::write(&lines_file, String::from_iter(lines))?;
        let mut decide = Command::new(binary);
        at_home(&mut decide, home).args(["decide", "--batch", "--rules", "0.json"]).args(options);
        let (mut times, mut allowed) = (Vec::new(), 0);
        for _ in 0..7 {
            let started = Instant::now();
            let output = decide.stdin(File::open(&lines_file)?).output()?;
            times.push(started.elapsed());
            let answers = String::from_utf8(output.stdout)?;
            ensure!(answers.lines().count() == commands.len(), "an answer is missing");
            allowed = answers.matches(r#""command-decision","decision":"allow""#).count();
        }
        Ok((median(times), allowed))
    };
    let batch = |commands: &[String]| batch_with(commands, &[]);
    let (start_up, _) = batch(&[])?;
    let (time, allowed) = batch(&commands)?;
    let micros = |time: std::time::Duration, count: usize| {
        time.saturating_sub(start_up).as_secs_f64() * 1e6 / count as f64
    };
    println!("\n{} recorded commands in a batch, after start-up", commands.len());
    println!("  {:<28} {:>9.1} us", "the mean", micros(time, commands.len()));
    commands.sort_by_key(String::len);
    let groups = commands.chunks_exact(GROUP).map(|group| Ok(batch(group)?.0));
    let middle = median(groups.collect::<Result<_>>()?);
    println!("  {:<28} {:>9.1} us", "the median", micros(middle, GROUP));

    println!("\nThe share of them that is allowed");
    let share = |label: &str, allowed: usize| {
        println!("  {label:<28} {:>9.1} %", 100.0 * allowed as f64 / commands.len() as f64)
    };
    share("holdshort, all presets", allowed);
    share("the same, with the sandbox", batch_with(&commands, &["--sandbox"])?.1);
    for (peer, arguments, proof) in PEERS {
        let Some(program) = find(peer.as_ref()) else { continue };
        let is_allowed = |string: &&String| {
            let mut judge = Command::new(&program);
            let output =
                at_home(&mut judge, home).args(arguments).arg(string).stdin(Stdio::null()).output();
            output.is_ok_and(|it| {
                it.status.success() && String::from_utf8_lossy(&it.stdout).contains(proof)
            })
        };
        share(peer, commands.iter().filter(is_allowed).count());
    }
    Ok(())
}
