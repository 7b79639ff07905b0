//! `status` beside a plan of the same tree, and with a store that has seen many runs.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use crate::plans::{FILES_IN_A_PACKAGE, Tree, source_size};
use crate::race::{Runner, race};

const SETTLING: Duration = Duration::from_secs(2);
const CHECKS: usize = 8;
const STORED_RUNS: usize = 10_000;

/// A tracked tree with its checks: half on all of it, and half on one package each.
pub fn project(files: usize) -> Result<Tree> {
    let tree = Tree::new(2, files, source_size)?;
    let check = |index: usize| {
        let package = format!("src/package{:02}", index % files.div_ceil(FILES_IN_A_PACKAGE));
        let inputs = if index < CHECKS / 2 { "." } else { &package };
        json!({"id": format!("check{index}"), "argv": ["true"], "inputs": [inputs]})
    };
    let checks = Vec::from_iter((0..CHECKS).map(check));
    let policy =
        json!({"format_version": 3, "kind": "check-policy", "scope": "git", "checks": checks});
    fs::create_dir(tree.path().join(".agentic"))?;
    fs::write(tree.path().join(".agentic/checks.json"), policy.to_string())?;
    run(Command::new("git").args(["init", "-q"]).current_dir(tree.path()))?;
    // Git and Holdshort both read a file again while its times are too recent to rely on.
    thread::sleep(SETTLING);
    // Past this size git adds files to one pack. An object for each would take minutes.
    let settings =
        ["core.bigFileThreshold=1", "gc.auto=0", "user.name=b", "user.email=b@example.com"];
    for arguments in [&["add", "."][..], &["commit", "-qm", "all"]] {
        let settings = settings.iter().flat_map(|setting| ["-c", setting]);
        run(Command::new("git").args(settings).args(arguments).current_dir(tree.path()))?;
    }
    Ok(tree)
}

fn run(command: &mut Command) -> Result<()> {
    let output = command.stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    Ok(())
}

pub fn verified_store(binary: &Path, tree: &Tree) -> Result<TempDir> {
    let state = tempfile::tempdir()?;
    for arguments in [&["trust", "--yes", "--unconfined"][..], &["verify"]] {
        let mut command = Command::new(binary);
        run(command.args(arguments).current_dir(tree.path()).env("XDG_STATE_HOME", state.path()))?;
    }
    Ok(state)
}

/// Copies of real records under other names, in the two folders that hold one for each run.
fn fill(state: &Path) -> Result<()> {
    for folder in ["evidence", "latest"].map(|it| state.join("holdshort/v1").join(it)) {
        let record = fs::read_dir(&folder)?.next().context("nothing was stored")??.path();
        for index in 0..STORED_RUNS {
            fs::copy(&record, folder.join(format!("{index:064x}")))?;
        }
    }
    run(&mut Command::new("sync"))
}

pub fn git_status(tree: &Tree) -> Option<Runner> {
    Runner::new("git status", "git", ["status"], tree.path(), "working tree clean")
        .map(|runner| runner.with_variable("LC_ALL", "C"))
}

pub fn measure(binary: &Path) -> Result<()> {
    let (small, large) = (project(10_000)?, project(100_000)?);
    let stores = [&small, &small, &large].map(|tree| verified_store(binary, tree));
    let [fresh, full, of_large] = stores;
    let (fresh, full, of_large) = (fresh?, full?, of_large?);
    fill(full.path())?;
    let status = |label: &str, tree: &Tree, state: &TempDir| {
        let runner = Runner::new(label, binary, ["status"], tree.path(), "Passed");
        runner.map(|it| it.with_variable("XDG_STATE_HOME", state.path()))
    };
    let runners = [
        Runner::new("checks plan", binary, ["checks", "plan"], small.path(), "source_digest"),
        small.plan("checks plan, format 2", binary),
        status("status", &small, &fresh),
        status("status, 10,000 stored runs", &small, &full),
    ];
    race("Status of 10,000 files with eight checks", 15, runners)?;
    let runners = [git_status(&large), status("status", &large, &of_large)];
    race("Status of 100,000 unchanged files", 15, runners)?;
    let variables = [("XDG_STATE_HOME", of_large.path())];
    large.print_memory_of(
        "peak memory, 100,000 files",
        binary,
        &["status"],
        &variables,
        Stdio::null(),
    )
}
