//! The sandbox's own life, and what a command can do to it.

use std::fs;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::rig::{Rig, eventually, in_sandbox};
use crate::confine::machine::Machine;
use crate::confine::site::{assert_says, on};
use crate::support::Ran;

/// The supervisor and the holder, found by the project's own mounts.
fn own_processes(rig: &Rig<'_>) -> [Pid; 2] {
    let read =
        |id: &str, file: &str| fs::read_to_string(format!("/proc/{id}/{file}")).unwrap_or_default();
    let mut ids = fs::read_dir("/proc")
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let state = rig.path("home/.local/state");
    let holder = ids
        .find(|id| {
            read(id, "cmdline") == "holdshort\0sandbox\0hold\0"
                && read(id, "mountinfo").contains(&state)
        })
        .unwrap();
    let status = read(&holder, "status");
    let parent = status.lines().find_map(|line| line.strip_prefix("PPid:")).unwrap();
    [parent.trim(), &holder].map(|id| Pid::from_raw(id.parse().unwrap()).unwrap())
}

#[test]
fn thirty_first_commands_share_one_sandbox_and_lose_nothing() {
    in_sandbox(|rig| {
        let commands = (0..30)
            .map(|index| rig.script(&format!("echo {index} >> lines; readlink /proc/self/ns/pid")));
        let children =
            Vec::from_iter(Vec::from_iter(commands).iter_mut().map(|command| {
                command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
            }));
        let mut all = Vec::from_iter(
            children.into_iter().map(|child| Ran::from(child.wait_with_output().unwrap())),
        );
        all.dedup();
        assert!(matches!(&all[..], [ran] if ran.status == 0 && ran.stderr.is_empty()), "{all:?}");
        assert_eq!(rig.read("project/lines").lines().count(), 30);
        assert!(!rig.has("project/.git/commondir"));
    });
}

#[test]
fn a_killed_sandbox_ends_its_commands_loses_nothing_and_starts_again() {
    in_sandbox(|rig| {
        for victim in 0..2 {
            let child = rig.start(&format!("echo kept > kept{victim}; mkdir -p a/.codex; echo > a/.codex/b; echo > done{victim}; sleep 600"));
            eventually("it has written", || rig.has(&format!("project/done{victim}")));
            kill_process(own_processes(rig)[victim], Signal::KILL).unwrap();
            assert_says(
                &child.wait_with_output().unwrap().into(),
                137,
                &["the sandbox was stopped"],
            );
            assert!(!rig.has("project/a/.codex"));
            assert_eq!(rig.prints(&format!("cat kept{victim}")), "kept\n");
        }
    });
}

#[test]
fn a_command_sees_and_signals_only_its_own_and_cannot_reach_the_holder() {
    in_sandbox(|rig| {
        let mut other = rig.command("sleep").arg("600").spawn().unwrap();
        rig.prints("(sleep 0.01 &); sleep 600 > /dev/null 2>&1 &");
        rig.attempts(&[
            (&format!("kill -0 {}", other.id()), false),
            ("cat /proc/1/environ", false),
            ("ls /proc/1/root/", false),
            ("readlink /proc/1/fd/3", false),
            ("find ~/.local/state /dev -type s | grep -v /dev/holdshort/socket", false),
            ("rm /dev/holdshort/socket", false),
            ("kill -KILL 1; grep -l ') Z' /proc/[0-9]*/stat", false),
        ]);
        assert_says(&rig.run(&["sandbox", "stop"]), 0, &["with 1 process"]);
        assert_eq!(rig.status()["running"], false);
        assert!(other.try_wait().unwrap().is_none());
        other.kill().unwrap();
        other.wait().unwrap();
    });
}

#[test]
#[ignore = "it waits for the sandbox to become idle"]
fn it_ends_when_idle_but_never_under_a_server() {
    in_sandbox(|rig| {
        let id = rig.prints("sleep 600 > /dev/null 2>&1 & echo $!");
        std::thread::sleep(std::time::Duration::from_secs(33));
        assert_ne!(rig.status()["processes"], json!([]));
        rig.prints(&format!("kill {id}"));
        eventually("it has ended", || rig.status()["running"] == false);
    });
}

#[test]
fn where_it_cannot_start_nothing_runs() {
    on(&[Machine::Container, Machine::Bare], |site| {
        assert_says(
            &site.run(&["sandbox", "run", "--", "rm", "src/a"]),
            2,
            &["the sandbox cannot start"],
        );
        assert!(site.has("project/src/a"));
        assert_says(&site.run(&["sandbox", "status"]), 0, &["not running"]);
    });
}
