//! The facts about the process: a tracer, set-id rights and a terminal.
#![expect(unsafe_code, reason = "ptrace has no safe interface")]

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use rustix::process::{self, Pid, WaitOptions};

use super::intercept::{Call, Reply, intercept};
use super::sample::{CATALOG, ROUTE, assert_reason, own_binary, sample};
use crate::execution::pty::Pty;
use crate::support::Ran;

#[track_caller]
fn assert_unsupported(ran: &Ran) {
    assert_reason(ran, "runtime-unsupported", 2);
    assert_eq!(ran.json()["runtime"], "unsupported");
    assert_eq!(ran.json()["configuration"], "not-checked");
}

#[test]
fn a_tracer_makes_the_runtime_unsupported() {
    let scratch = sample();
    for arguments in [ROUTE, CATALOG] {
        let mut command = scratch.command(arguments);
        let trace = |request, child: i32| {
            // SAFETY: neither request that is made here reads or writes memory.
            let failed = unsafe { libc::ptrace(request, child, 0_usize, 0_usize) };
            if failed == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        };
        // SAFETY: the closure makes one system call.
        unsafe { command.pre_exec(move || trace(libc::PTRACE_TRACEME, 0)) };
        let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let stop = process::waitpid(Some(Pid::from_child(&child)), WaitOptions::empty());
        assert!(stop.unwrap().unwrap().1.stopped());
        trace(libc::PTRACE_CONT, child.id() as i32).unwrap();
        assert_unsupported(&child.wait_with_output().unwrap().into());
    }
}

#[test]
fn an_effective_id_that_is_not_the_real_one_makes_the_runtime_unsupported() {
    let scratch = sample();
    let real = [
        (libc::SYS_getuid, process::getuid().as_raw()),
        (libc::SYS_getgid, process::getgid().as_raw()),
    ];
    for (number, id) in real {
        for arguments in [ROUTE, CATALOG] {
            let other = |_: &Call| Reply::Return(i64::from(id) + 1);
            assert_unsupported(&intercept(scratch.command(arguments), &[number], other));
        }
    }
}

#[test]
#[ignore = "needs root, and set-id bits that take effect"]
fn as_root_set_id_bits_make_the_runtime_unsupported() {
    const NOBODY: u32 = 65_534;
    let scratch = sample();
    let binary = own_binary(&scratch);
    let owners = [(None, Some(NOBODY), 0o2755), (Some(NOBODY), None, 0o4755)];
    for (user, group, mode) in owners {
        chown(&binary, user, group).unwrap();
        fs::set_permissions(&binary, Permissions::from_mode(mode)).unwrap();
        for arguments in [ROUTE, CATALOG] {
            let output = Command::new(&binary).args(arguments).current_dir(scratch.root()).output();
            assert_unsupported(&output.unwrap().into());
        }
    }
}

#[test]
fn a_terminal_is_stdin_and_stderr_together() {
    let scratch = sample();
    let terminal = Pty::new();
    let stream = |live| if live { terminal.stream() } else { Stdio::null() };
    for (arguments, reason) in [
        (&["route-check", "terminal", "policy.json", "request.json"][..], "policy-allow"),
        (&["route-check", "mcp-review", "policy.json", "request.json"], "policy-allow"),
        (&["catalog-check", "mcp-review", "catalog.json"], "catalog-checked"),
    ] {
        for (input, errors, seen, status) in [
            (true, true, "available", 0),
            (true, false, "unavailable", 2),
            (false, true, "unavailable", 2),
        ] {
            let mut command = scratch.command(arguments);
            let ran = command.stdin(stream(input)).stderr(stream(errors)).output().unwrap().into();
            assert_reason(&ran, reason, status);
            assert_eq!(ran.json()["terminal"], seen);
            assert_eq!(ran.json()["askBehavior"], "terminal-confirmation");
        }
    }
}
