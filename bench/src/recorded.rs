//! The commands that real agents sent. They are only ever judged.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::commands::{at_home, rules};
use crate::race::median;

/// Commands are timed in groups of like length, since one alone would measure the pipe.
const GROUP: usize = 200;
const ROUNDS: usize = 9;
/// The recorded commands name this as their user's home folder, and `app` in it as their project.
const RECORDED_HOME: &str = "/home/me";

/// From the shortest to the longest, with the scratch `home` in place of theirs.
pub fn commands(home: &Path) -> Result<Option<Vec<String>>> {
    let named = std::env::var_os("RECORDED_COMMANDS").map(PathBuf::from);
    let Some(path) = named.filter(|path| path.is_file()) else {
        println!("(RECORDED_COMMANDS names no file of commands)");
        return Ok(None);
    };
    let home = home.to_str().context("not UTF-8")?;
    let command = |line: &str| {
        let line: Value = serde_json::from_str(line)?;
        let command = line.get("command").and_then(Value::as_str).context("no command")?;
        Ok(command.replace(RECORDED_HOME, home))
    };
    let mut commands =
        fs::read_to_string(path)?.lines().map(command).collect::<Result<Vec<_>>>()?;
    commands.sort_by_key(String::len);
    Ok(Some(commands))
}

/// Prints each binary's time for the median command, after start-up. The binaries take turns.
pub fn time(binaries: &[(&str, &Path)], home: &Path, commands: &[String]) -> Result<()> {
    let mut medians = vec![Vec::new(); binaries.len()];
    for group in commands.chunks_exact(GROUP) {
        let mut times = vec![Vec::new(); binaries.len()];
        for _ in 0..ROUNDS {
            for ((_, binary), times) in binaries.iter().zip(&mut times) {
                let (start_up, _) = batch(binary, home, &[], &[])?;
                times.push(batch(binary, home, group, &[])?.0.saturating_sub(start_up));
            }
        }
        medians.iter_mut().zip(times).for_each(|(medians, times)| medians.push(median(times)));
    }
    let medians = Vec::from_iter(medians.into_iter().map(median));
    let base = *medians.first().context("no binary")?;
    println!("\nThe median of {} recorded commands in a batch, after start-up", commands.len());
    for ((label, _), time) in binaries.iter().zip(medians) {
        let micros = time.as_secs_f64() * 1e6 / GROUP as f64;
        println!("  {label:<28} {micros:>9.1} us {:>7.2}x", time.div_duration_f64(base));
    }
    Ok(())
}

pub fn allowed(binary: &Path, home: &Path, commands: &[String], options: &[&str]) -> Result<usize> {
    let (_, answers) = batch(binary, home, commands, options)?;
    Ok(answers.matches(r#""command-decision","decision":"allow""#).count())
}

pub fn print_share(label: &str, allowed: usize, commands: &[String]) {
    println!("  {label:<28} {:>9.1} %", 100.0 * allowed as f64 / commands.len() as f64);
}

/// Under all presets.
fn batch(
    binary: &Path,
    home: &Path,
    commands: &[String],
    options: &[&str],
) -> Result<(Duration, String)> {
    let lines = commands.iter().map(|command| format!("{}\n", json!({"command": command})));
    fs::write(home.join("lines"), String::from_iter(lines))?;
    fs::write(home.join("app/presets.json"), rules(0))?;
    let mut decide = Command::new(binary);
    at_home(&mut decide, home).args(["decide", "--batch", "--rules", "presets.json"]).args(options);
    decide.stdin(File::open(home.join("lines"))?);
    let started = Instant::now();
    let output = decide.output()?;
    let (time, answers) = (started.elapsed(), String::from_utf8(output.stdout)?);
    ensure!(answers.lines().count() == commands.len(), "an answer is missing");
    Ok((time, answers))
}
