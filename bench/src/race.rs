//! Timing whole processes in turns, so that a change in the machine's load touches all alike.

use std::env;
use std::ffi::OsStr;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};

pub struct Runner {
    label: String,
    command: Command,
    /// Words in its output that show it did the work.
    proof: &'static str,
    /// The file for its stdin.
    input: Option<PathBuf>,
}

impl Runner {
    /// Nothing if the program is not installed.
    pub fn new(
        label: &str,
        program: impl AsRef<Path>,
        arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
        folder: &Path,
        proof: &'static str,
    ) -> Option<Self> {
        let Some(program) = find(program.as_ref()) else {
            println!("({label} is not installed)");
            return None;
        };
        let mut command = Command::new(program);
        command.args(arguments).current_dir(folder).stdin(Stdio::null());
        // Cargo's library path would slow the start of every dynamic program.
        command.env_remove("LD_LIBRARY_PATH");
        Some(Self { label: label.to_owned(), command, proof, input: None })
    }

    pub fn with(mut self, change: impl FnOnce(&mut Command)) -> Self {
        change(&mut self.command);
        self
    }

    pub fn with_input(self, file: PathBuf) -> Self {
        Self { input: Some(file), ..self }
    }

    /// The command, with its input at the start.
    fn ready(&mut self) -> Result<&mut Command> {
        if let Some(file) = &self.input {
            self.command.stdin(File::open(file)?);
        }
        Ok(&mut self.command)
    }

    pub fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }
}

pub fn find(program: &Path) -> Option<PathBuf> {
    find_all(program).next()
}

/// In PATH's order.
pub fn find_all(program: &Path) -> impl Iterator<Item = PathBuf> {
    let folders = Vec::from_iter(env::split_paths(&env::var_os("PATH").unwrap_or_default()));
    folders.into_iter().map(move |folder| folder.join(program)).filter(|path| path.is_file())
}

/// Prints each runner's median time, and its ratio to the first one's.
pub fn race(
    title: &str,
    rounds: usize,
    runners: impl IntoIterator<Item = Option<Runner>>,
) -> Result<()> {
    let mut runners: Vec<_> =
        runners.into_iter().flatten().map(|runner| (runner, Vec::new())).collect();
    for (runner, _) in &mut runners {
        let output = runner.ready()?.output()?;
        let did_the_work = output.status.success()
            && String::from_utf8_lossy(&output.stdout).contains(runner.proof);
        ensure!(
            did_the_work,
            "{} failed: {}{}",
            runner.label,
            String::from_utf8_lossy(&output.stdout),
            String::from_utf8_lossy(&output.stderr)
        );
        runner.command.stdout(Stdio::null()).stderr(Stdio::null());
    }
    let mut order: Vec<_> = runners.iter_mut().collect();
    for round in 0..rounds {
        // A large program leaves cold caches behind, so no runner always follows the same one.
        order.sort_by_cached_key(|(runner, _)| shuffle_key(round, &runner.label));
        for (runner, times) in &mut order {
            let (command, started) = (runner.ready()?, Instant::now());
            ensure!(command.status()?.success(), "{} failed", runner.label);
            times.push(started.elapsed());
        }
    }
    let medians: Vec<_> =
        runners.into_iter().map(|(runner, times)| (runner.label, median(times))).collect();
    let (_, base) = medians.first().context("no runner")?;
    println!("\n{title}");
    for (label, time) in &medians {
        println!(
            "  {label:<28} {:>9.2} ms {:>7.2}x",
            time.as_secs_f64() * 1e3,
            time.div_duration_f64(*base)
        );
    }
    Ok(())
}

fn shuffle_key(round: usize, label: &str) -> u64 {
    use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
    BuildHasherDefault::<DefaultHasher>::default().hash_one((round, label))
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort_unstable();
    times.get(times.len() / 2).copied().unwrap_or_default()
}
