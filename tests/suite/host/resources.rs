//! Too few rights, descriptors or bytes of memory, and nowhere to print.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::intercept::{Reply, intercept};
use super::sample::{CATALOG, CHECKS, PLAN, ROUTE, limited, own_binary, sample};
use crate::support::{BINARY, Ran, action, policy, request};

#[test]
fn an_unreadable_file_or_folder_is_refused() {
    let scratch = sample();
    let binary = own_binary(&scratch);
    for (arguments, name, mode, subject) in [
        (ROUTE, "policy.json", 0o000, "policy"),
        (CATALOG, "request.json", 0o000, "request of entry 1"),
        (PLAN, CHECKS, 0o000, CHECKS),
        (PLAN, "src/a.txt", 0o000, "src/a.txt"),
        (PLAN, "src/sub", 0o111, "src/sub"),
        (PLAN, "src/sub", 0o444, "src/sub"),
    ] {
        let mut command = Command::new(&binary);
        command.args(arguments).current_dir(scratch.root());
        if rustix::process::geteuid().is_root() {
            command.uid(65_534).gid(65_534);
        }
        let before = fs::metadata(scratch.path(name)).unwrap().permissions();
        fs::set_permissions(scratch.path(name), Permissions::from_mode(mode)).unwrap();
        let ran = Ran::from(command.output().unwrap());
        fs::set_permissions(scratch.path(name), before).unwrap();
        assert!(
            ran.stderr.contains(subject) && ran.stderr.contains("permission denied"),
            "{ran:?}"
        );
        assert_eq!(ran.status, 2);
    }
}

#[test]
fn a_closed_stdout_is_no_error_but_a_full_disk_is() {
    let scratch = sample();
    for arguments in [ROUTE, CATALOG, PLAN] {
        let (_, unread) = std::io::pipe().unwrap();
        let mut closed = Command::new("sh");
        closed.args(["-c", "exec \"$@\" >&-", "sh", BINARY]).args(arguments);
        for command in
            [scratch.command(arguments).stdout(unread), closed.current_dir(scratch.root())]
        {
            let ran = Ran::from(command.output().unwrap());
            assert_eq!((ran.status, ran.stderr.as_str()), (0, ""));
        }
        let full = File::options().write(true).open("/dev/full").unwrap();
        Ran::from(scratch.command(arguments).stdout(full).output().unwrap())
            .assert_refused("stdout could not be written");
    }
}

#[test]
fn every_command_works_in_a_gibibyte_of_address_space() {
    let scratch = sample();
    for arguments in [ROUTE, CATALOG, PLAN] {
        let ran = limited(&scratch, "-v 1048576", arguments);
        assert_eq!((ran.status, &ran), (0, &scratch.run(arguments)));
    }
}

#[test]
fn few_descriptors_give_the_right_result_or_say_so() {
    let scratch = sample();
    let cores = std::thread::available_parallelism().unwrap().get();
    for index in 0..200 {
        scratch.write(&format!("src/{}/{index}", "d/".repeat(index % 50) + "e"), "x");
    }
    for arguments in [ROUTE, CATALOG, PLAN] {
        let right = scratch.run(arguments);
        let mut refusals = 0;
        for descriptors in 4..=16 {
            let ran = limited(&scratch, &format!("-n {descriptors}"), arguments);
            if ran != right {
                ran.assert_refused("too few free file descriptors");
                assert!(descriptors < 5 + 2 * cores, "{descriptors} are enough at any depth");
                refusals += 1;
            }
        }
        println!("{arguments:?}: {refusals} of 13 limits refused");
    }
}

/// What systemd's `SystemCallFilter=~@resources` would kill a service for.
#[test]
fn no_command_changes_its_scheduling_or_limits() {
    use libc::{
        SYS_ioprio_set, SYS_mbind, SYS_migrate_pages, SYS_move_pages, SYS_sched_setaffinity,
        SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler, SYS_set_mempolicy,
        SYS_setpriority, SYS_setrlimit,
    };
    let scheduling =
        [SYS_sched_setaffinity, SYS_sched_setattr, SYS_sched_setparam, SYS_sched_setscheduler];
    let memory = [SYS_mbind, SYS_migrate_pages, SYS_move_pages, SYS_set_mempolicy];
    let filtered =
        [&scheduling[..], &memory, &[SYS_ioprio_set, SYS_setpriority, SYS_setrlimit]].concat();
    let scratch = sample();
    let action = action("/bin/sh", scratch.root(), &["-c", ":"]);
    scratch.write_json("p.json", &policy(&action, "allow")).write_json("r.json", &request(&action));
    for arguments in [ROUTE, CATALOG, PLAN, &["exec", "p.json", "r.json"]] {
        let mut calls = Vec::new();
        let ran = intercept(scratch.command(arguments), &filtered, |call| {
            calls.push(call.number);
            Reply::Fail(libc::EPERM)
        });
        assert_eq!((ran.status, calls), (0, vec![]), "{ran:?}");
    }
}
