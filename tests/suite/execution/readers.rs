//! Readers of stdout and stderr that are slow, stalled, gone or non-blocking.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read, Write};
use std::process::{Child, Command, Stdio};
use std::thread::sleep;
use std::time::Duration;

use rustix::io::ioctl_fionbio;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::rig::*;
use crate::gate::project::{POLICY, Project};
use crate::support::{BINARY, Ran, Scratch};

const BYTES: usize = 1_000_000;

/// `exec` and `checks run` of a child that writes `bytes`, then makes the file `done`.
fn noisy(bytes: usize) -> [(Project, Command); 2] {
    let script = format!("head -c {bytes} /dev/zero; : > done");
    let [action, check] = [(); 2].map(|()| Project::new(2, &[&script]));
    select(&action, &shell(&action, &script), "allow");
    check.edit(POLICY, |it| it["checks"][0]["max_output_bytes"] = bytes.into());
    let exec = route(&action, "exec", &["--show-output", "--max-output", &bytes.to_string()]);
    let run = check.run_command(&check.approval(), &["--show-output"]);
    [(action, exec), (check, run)]
}

/// A pipe with no room left, and how much is in it.
fn full_pipe(blocking: bool) -> (PipeReader, PipeWriter, usize) {
    let (reader, mut writer) = io::pipe().unwrap();
    ioctl_fionbio(&writer, true).unwrap();
    let filled = std::iter::from_fn(|| writer.write(&[b' '; 512]).ok()).sum();
    ioctl_fionbio(&writer, !blocking).unwrap();
    (reader, writer, filled)
}

fn spawn(mut command: Command, out: impl Into<Stdio>, err: impl Into<Stdio>) -> Child {
    command.stdout(out).stderr(err).spawn().unwrap()
}

fn read_all(mut reader: PipeReader) -> String {
    let mut text = String::new();
    reader.read_to_string(&mut text).unwrap();
    text
}

/// Waits for the report, while nobody reads stderr.
fn assert_passes(child: &mut Child) {
    let stdout = child.stdout.as_mut().unwrap();
    until("the report", || rustix::io::ioctl_fionread(&*stdout).unwrap() > 0);
    let mut reports = serde_json::Deserializer::from_reader(stdout).into_iter::<Value>();
    let report = reports.next().unwrap().unwrap();
    let execution = &report["execution"];
    let ran_well = json!([execution["exitCode"], execution["outputComplete"]]) == json!([0, true]);
    assert!(ran_well || report["checks_passed"] == true, "{report}");
}

#[test]
fn a_late_reader_changes_no_verdict_and_gets_everything() {
    for blocking in [true, false] {
        for (_project, command) in noisy(BYTES) {
            let (reader, writer, filled) = full_pipe(blocking);
            let mut child = spawn(command, Stdio::piped(), writer);
            assert_passes(&mut child);
            assert_eq!(read_all(reader).len(), filled + BYTES);
            assert_eq!(finish(child).status, 0);
        }
    }
}

#[test]
fn on_one_stream_the_report_follows_the_output() {
    for (project, command) in noisy(BYTES) {
        let (reader, writer) = io::pipe().unwrap();
        let child = spawn(command, writer.try_clone().unwrap(), writer);
        until("the child's end", || project.path("done").exists());
        sleep(Duration::from_secs(2));
        assert_eq!(read_all(reader).find('{'), Some(BYTES));
        assert_eq!(finish(child).status, 0);
    }
}

#[test]
fn output_past_the_backlog_is_counted_where_it_is_left_out() {
    const TOO_MANY: usize = 70 << 20;
    let [(_project, command), _] = noisy(TOO_MANY);
    let (reader, writer) = io::pipe().unwrap();
    let mut child = spawn(command, Stdio::piped(), writer);
    assert_passes(&mut child);
    let shown = read_all(reader);
    let (mut kept, mut left_out) = (0, 0);
    for line in shown.split('\n') {
        match line.strip_prefix("[holdshort: ") {
            Some(note) => left_out += note.split(' ').next().unwrap().parse::<usize>().unwrap(),
            None => kept += line.len(),
        }
    }
    assert_eq!((kept + left_out, left_out > 0, finish(child).status), (TOO_MANY, true, 0));
}

#[test]
fn a_stderr_that_is_gone_or_full_changes_no_verdict() {
    let full = || File::options().write(true).open("/dev/full").map_or(Stdio::null(), Stdio::from);
    for stderr in [|| Stdio::from(io::pipe().unwrap().1), full] {
        for (_project, command) in noisy(BYTES) {
            let mut child = spawn(command, Stdio::piped(), stderr());
            assert_passes(&mut child);
            assert_eq!(finish(child).status, 0);
        }
    }
}

#[test]
fn a_signal_ends_the_wait_for_either_stream() {
    for (_project, command) in noisy(BYTES) {
        let (_unread, writer, _) = full_pipe(true);
        let mut child = spawn(command, Stdio::piped(), writer);
        assert_passes(&mut child);
        signal(&child, Signal::TERM);
        assert_eq!(finish(child).status, 0);
    }
    for ((project, command), lost) in noisy(1).into_iter().zip([2, 1]) {
        let (_unread, writer, _) = full_pipe(true);
        let child = spawn(command, writer, Stdio::piped());
        until("the child's end", || project.path("done").exists());
        signal(&child, Signal::TERM);
        let ran = finish(child);
        assert!(
            ran.status == lost && ran.stderr.contains("stdout could not be written"),
            "{ran:?}"
        );
    }
}

#[test]
fn a_signal_ends_a_check_whose_report_is_not_read() {
    let scratch = scripted(MARK, "allow");
    let (_unread, writer, _) = full_pipe(true);
    let check = scratch.command(&["route-check", "direct", "p.json", "r.json"]);
    let child = spawn(check, writer, Stdio::null());
    sleep(Duration::from_secs(1));
    signal(&child, Signal::TERM);
    assert_ne!(finish(child).status, 0);
}

#[test]
fn a_non_blocking_stdout_gets_the_whole_result() {
    let scratch = scripted(MARK, "allow");
    for arguments in [&["man"][..], &["--help"], &["exec", "p.json", "r.json"]] {
        let (reader, writer, filled) = full_pipe(false);
        let child = spawn(scratch.command(arguments), writer, Stdio::null());
        sleep(Duration::from_millis(500));
        assert_eq!(read_all(reader).split_off(filled), scratch.run(arguments).stdout);
        assert_eq!(finish(child).status, 0);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_whose_report_is_lost_exits_2_only_if_nothing_was_launched() {
    let project = Project::new(2, &["true"]);
    for (approval, status) in [(project.approval(), 1), ("sha256:0".to_owned(), 2)] {
        let full = File::options().write(true).open("/dev/full").unwrap();
        let ran = finish(spawn(project.run_command(&approval, &[]), full, Stdio::piped()));
        assert_eq!(ran.status, status, "{ran:?}");
    }
}

#[test]
fn a_failed_write_is_reported_once_even_if_that_fails_too() {
    let scratch = Scratch::new();
    for (redirection, lines) in [("", 1), ("2>&1", 0)] {
        let script =
            format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" component > out {redirection}");
        let mut shell = Command::new("sh");
        let ran = Ran::from(
            shell.args(["-c", &script, BINARY]).current_dir(scratch.root()).output().unwrap(),
        );
        assert_eq!((ran.status, ran.stderr.lines().count()), (2, lines), "{ran:?}");
    }
}

#[test]
fn a_file_size_limit_on_stderr_changes_no_verdict() {
    let scratch = scripted("head -c 9000 /dev/zero", "allow");
    assert_eq!(exec_after(&scratch, "ulimit -f 1; exec 2> log").status, 0);
}
