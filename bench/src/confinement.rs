//! What confinement adds to a check, beside what `bwrap` adds with the same mounts.
#![expect(unsafe_code, reason = "a filter must be installed between fork and exec")]

use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use std::{env, fs, io};

use anyhow::{Context, Result, ensure};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use serde_json::json;

use crate::race::{Runner, find_all, race};

const CHECKS: usize = 20;
const PROGRAM: &str = "/bin/true";
const POLICY: &str = ".agentic/checks.json";
const SCRIPT: &str = "check.sh";

pub fn measure(binary: &Path) -> Result<()> {
    // The most files that are mounted one by one, and a few.
    [10, 498].into_iter().try_for_each(|files| measure_with(binary, files))
}

fn measure_with(binary: &Path, files: usize) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let root = scratch.path().canonicalize()?;
    let root = root.to_str().context("the temp folder's path is not UTF-8")?;
    for folder in [".ssh", ".cache", ".cargo"] {
        fs::create_dir_all(format!("{root}/home/{folder}"))?;
    }
    let sources = Vec::from_iter((0..files).map(|index| format!("src/{index}.rs")));
    let project = |name: &str, command: &str, level: &'static str| -> Result<Option<Runner>> {
        let top = format!("{root}/{name}");
        write_project(top.as_ref(), &sources, command)?;
        let as_user = |command: &mut Command| {
            command.env_clear().env("HOME", format!("{root}/home")).env("PATH", "/usr/bin:/bin");
        };
        let mut trust = Command::new(binary);
        as_user(trust.args(["trust", "--yes", "--unconfined"]).current_dir(&top));
        ensure!(trust.output()?.status.success(), "`holdshort trust` failed");
        let runner = Runner::new(name, binary, ["verify", "--force"], top.as_ref(), level);
        Ok(runner.map(|runner| runner.with(as_user)))
    };
    let filter = without_landlock()?;
    let unconfined = |runner: Runner| runner.with(|command| install(command, filter.clone()));
    let bwrap = find_all("bwrap".as_ref()).find(|it| has_overlays(it)).map(|bwrap| {
        let command = format!("{} {} {PROGRAM}", bwrap.display(), same_mounts(root, &sources));
        project("bwrap", &command, "unconfined")
    });
    if bwrap.is_none() {
        println!("(bwrap 0.10 or later is not installed)");
    }
    let runners = [
        project("unconfined", PROGRAM, "unconfined")?.map(unconfined),
        project("isolated", PROGRAM, "isolated")?,
        bwrap.transpose()?.flatten().map(unconfined),
    ];
    race(&format!("Verify of {CHECKS} checks that do nothing, on {} inputs", files + 2), 7, runners)
}

fn write_project(top: &Path, sources: &[String], command: &str) -> Result<()> {
    for folder in ["src", "target", ".agentic"] {
        fs::create_dir_all(top.join(folder))?;
    }
    sources.iter().try_for_each(|source| fs::write(top.join(source), source))?;
    fs::write(top.join(SCRIPT), format!("exec {command}\n"))?;
    let checks =
        (0..CHECKS).map(|index| json!({"id": format!("c{index}"), "argv": ["sh", SCRIPT]}));
    let policy = json!({
        "format_version": 3, "kind": "check-policy", "scope": "git",
        "checks": Vec::from_iter(checks), "confine": {"keep": ["target"]}
    });
    fs::write(top.join(POLICY), policy.to_string())?;
    ensure!(Command::new("git").args(["init", "-q"]).current_dir(top).status()?.success());
    Ok(())
}

pub fn has_overlays(bwrap: &Path) -> bool {
    let help = Command::new(bwrap).arg("--help").output();
    help.is_ok_and(|it| String::from_utf8_lossy(&it.stdout).contains("--tmp-overlay"))
}

/// But for the system's own secrets, which `bwrap` is spared.
fn same_mounts(root: &str, sources: &[String]) -> String {
    let (home, top) = (format!("{root}/home"), format!("{root}/bwrap"));
    let overlay = |path: String| format!("--overlay-src {path} --tmp-overlay {path}");
    let inputs = sources.iter().map(String::as_str).chain([SCRIPT, POLICY]);
    let words = [
        "--unshare-user --unshare-pid --unshare-ipc --unshare-net --die-with-parent --new-session"
            .into(),
        // Its own PID 1 outlives it with the output open, which can fail an unconfined check.
        "--as-pid-1".into(),
        "--ro-bind / / --proc /proc --dev /dev --tmpfs /tmp --tmpfs /var/tmp --tmpfs /run".into(),
        format!(
            "--ro-bind {root} {root} --tmpfs {home}/.ssh --tmpfs {home}/.local/state/holdshort"
        ),
        overlay(format!("{home}/.cache")),
        overlay(format!("{home}/.cargo")),
        overlay(top.clone()),
        format!("--bind {top}/target {top}/target"),
    ];
    let inputs = inputs.map(|input| format!("--ro-bind {top}/{input} {top}/{input}"));
    Vec::from_iter(words.into_iter().chain(inputs)).join(" ")
}

/// Holdshort always takes the best level, so it must be shown a machine that gives none.
fn without_landlock() -> Result<BpfProgram> {
    let calls = [(libc::SYS_landlock_create_ruleset, Vec::new())].into();
    let refusal = SeccompAction::Errno(libc::ENOSYS.cast_unsigned());
    let filter =
        SeccompFilter::new(calls, SeccompAction::Allow, refusal, env::consts::ARCH.try_into()?);
    Ok(filter?.try_into()?)
}

fn install(command: &mut Command, filter: BpfProgram) {
    let apply = move || seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error());
    // SAFETY: that makes two system calls, and nothing else.
    unsafe { command.pre_exec(apply) };
}
