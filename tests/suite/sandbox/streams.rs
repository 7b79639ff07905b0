//! A command has the caller's streams, signals and exit status.

use std::fs::File;
use std::os::unix::process::ExitStatusExt;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::rig::{eventually, in_sandbox};
use crate::confine::site::assert_says;
use crate::execution::pty::Pty;
use crate::support::Ran;

#[test]
fn the_streams_and_the_status_are_the_commands() {
    in_sandbox(|rig| {
        let mut command = rig.script(
            "cat; echo > /dev/stdin; echo err > /dev/stderr; head -c 300000 /dev/zero; exit 7",
        );
        rig.scratch.write("home/notes", "in\n");
        let ran =
            Ran::from(command.stdin(File::open(rig.path("home/notes")).unwrap()).output().unwrap());
        assert_eq!((ran.status, ran.stdout.len(), ran.stderr.as_str()), (7, 300_003, "err\n"));
        assert_eq!(rig.read("home/notes"), "in\n");
        assert_eq!(rig.script("kill -USR1 $$").status().unwrap().signal(), Some(libc::SIGUSR1));
        assert_says(
            &rig.run(&["sandbox", "run", "--", "no-such-program"]),
            127,
            &["no-such-program"],
        );
        assert_eq!(rig.prints("ls /proc/$$/fd"), "0\n1\n2\n");
    });
}

#[test]
fn a_signal_is_passed_on_and_a_killed_caller_takes_its_command_along() {
    in_sandbox(|rig| {
        let mut child = rig.start("trap 'exit 9' TERM; echo > ready; while :; do sleep 0.1; done");
        eventually("it has a trap", || rig.has("project/ready"));
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(9));
        let mut child = rig.start("sleep 600");
        child.kill().unwrap();
        child.wait().unwrap();
        eventually("nothing runs", || rig.status()["processes"] == json!([]));
    });
}

#[test]
fn a_terminal_works_and_nothing_can_be_typed_into_it() {
    in_sandbox(|rig| {
        rig.with_probe();
        let mut terminal = Pty::new();
        let script = "test -t 0 && tty >&2 && ! probe type && echo ready > /dev/tty; read line; echo got $line
            (echo waits >&2; exec sleep 600 > /dev/null) & exec sleep 600";
        let child = terminal.spawn(rig.script(script));
        terminal.expect("ready");
        terminal.press("words\r");
        terminal.expect("waits");
        terminal.press("\x03");
        let ran = terminal.finish(child);
        assert_eq!((ran.status, ran.stdout.as_str()), (-1, "got words\n"), "{ran:?}");
        assert_eq!(rig.status()["processes"].as_array().unwrap().len(), 1);
    });
}

#[test]
fn no_input_is_no_pipe_and_a_file_keeps_what_was_not_read() {
    in_sandbox(|rig| {
        rig.attempts(&[("test -c /dev/stdin && cat", true), ("chmod 666 /dev/stdin", false)]);
        rig.scratch.write("home/notes", format!("1\n2\n{}", "more\n".repeat(50_000)).as_str());
        let notes = File::open(rig.path("home/notes")).unwrap();
        let printed =
            ["true", "read line; echo $line", "read line; echo $line", "wc -l"].map(|script| {
                Ran::from(rig.script(script).stdin(notes.try_clone().unwrap()).output().unwrap())
                    .stdout
            });
        assert_eq!(printed, ["", "1\n", "2\n", "50000\n"]);
    });
}
