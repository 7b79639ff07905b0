//! The deadline, signals and failing system calls, each at an exact moment.

use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Signal, kill_process};
use serde_json::json;

use super::intercept::{OPENS, Reply, intercept};
use super::sample::{CATALOG, PLAN, ROUTE, assert_reason, sample};
use crate::support::{action, policy, request};

const DEADLINE: Duration = Duration::from_millis(1_500);
const READS: [(&[&str], &str); 3] =
    [(ROUTE, "policy.json"), (CATALOG, "catalog.json"), (CATALOG, "request.json")];

#[test]
fn the_deadline_ends_a_read_that_is_stuck_in_the_kernel() {
    thread::scope(|scope| {
        for (command, stuck) in READS {
            scope.spawn(move || {
                let (scratch, started) = (sample(), Instant::now());
                let ran = intercept(scratch.command(command), OPENS, |call| {
                    if call.path.ends_with(stuck) { Reply::Hold } else { Reply::Proceed }
                });
                assert_reason(&ran, "check-timeout", 2);
                assert!(started.elapsed() >= DEADLINE);
            });
        }
    });
}

#[test]
fn one_deadline_covers_all_of_a_catalogs_reads() {
    let scratch = sample();
    let ran = intercept(scratch.command(CATALOG), OPENS, |call| {
        if call.path.ends_with(".json") {
            thread::sleep(DEADLINE / 6);
        }
        Reply::Proceed
    });
    assert_reason(&ran, "check-timeout", 2);
    assert_eq!(ran.json()["actions"], json!([]));
}

#[test]
fn an_allow_that_comes_late_is_a_timeout() {
    let scratch = sample();
    let (mut read, mut delayed) = (false, false);
    // The terminal is probed after the last read, and before the verdict.
    let ran = intercept(scratch.command(ROUTE), &[libc::SYS_openat, libc::SYS_ioctl], |call| {
        read |= call.path == "policy.json";
        if read && call.number == libc::SYS_ioctl && !std::mem::replace(&mut delayed, true) {
            thread::sleep(DEADLINE);
        }
        Reply::Proceed
    });
    assert!(delayed);
    assert_reason(&ran, "check-timeout", 2);
    assert_eq!(ran.json()["policyDecision"], "unknown");
}

#[test]
fn sigint_and_sigterm_end_a_stuck_read() {
    let scratch = sample();
    for signal in [Signal::INT, Signal::TERM] {
        let signalled = |command, stuck| {
            intercept(scratch.command(command), OPENS, |call| {
                if !call.path.ends_with(stuck) {
                    return Reply::Proceed;
                }
                let _ = kill_process(call.process, signal);
                Reply::Hold
            })
        };
        for (command, stuck) in READS {
            let ran = signalled(command, stuck);
            assert_reason(&ran, "check-cancelled", 2);
            assert_eq!(ran.json()["configuration"], "not-checked");
        }
        // A plan sets no handler, and a background job inherits SIGINT ignored.
        if signal == Signal::TERM {
            let ran = signalled(PLAN, "b.txt");
            assert!(ran.status != 0 && ran.stdout.is_empty(), "{ran:?}");
        }
    }
}

#[test]
fn without_threads_a_check_is_unavailable_and_a_plan_is_the_same() {
    let scratch = sample();
    scratch.write("src/more/big", vec![1; 2_000_000]);
    let alone = |command| {
        let starts = [libc::SYS_clone, libc::SYS_clone3];
        intercept(scratch.command(command), &starts, |_| Reply::Fail(libc::EAGAIN))
    };
    assert_reason(&alone(ROUTE), "check-unavailable", 2);
    assert_reason(&alone(CATALOG), "check-unavailable", 2);
    assert_eq!(alone(PLAN), scratch.run(PLAN));
}

#[test]
fn a_plan_is_the_same_on_a_kernel_without_openat2() {
    let scratch = sample();
    let old = intercept(scratch.command(PLAN), &[libc::SYS_openat2], |_| Reply::Fail(libc::ENOSYS));
    assert_eq!(old, scratch.run(PLAN));
}

#[test]
fn a_disk_error_at_any_step_of_a_plan_leaves_nothing_out() {
    let scratch = sample();
    let right = scratch.run(PLAN);
    let numbers = [OPENS, &[libc::SYS_read, libc::SYS_getdents64]].concat();
    let mut refusals = 0;
    for failing in 1.. {
        let mut step = 0;
        let ran = intercept(scratch.command(PLAN), &numbers, |call| {
            step += usize::from(step > 0 || call.path == "checks.json");
            if step == failing { Reply::Fail(libc::EIO) } else { Reply::Proceed }
        });
        if step < failing {
            break;
        }
        if ran != right {
            ran.assert_refused("");
            refusals += 1;
        }
    }
    // One error in the second pass is no refusal: a new walk reads everything again.
    assert!(refusals >= 12, "{refusals}");
}

#[test]
fn a_process_limit_is_named_wherever_it_strikes() {
    let scratch = sample();
    let action = action("/bin/sh", scratch.root(), &["-c", ":"]);
    scratch.write_json("p.json", &policy(&action, "allow")).write_json("r.json", &request(&action));
    let mut reasons = Vec::new();
    for arguments in [ROUTE, &["exec", "p.json", "r.json"]] {
        for allowed in 0.. {
            let mut starts = 0;
            let ran =
                intercept(scratch.command(arguments), &[libc::SYS_clone, libc::SYS_clone3], |_| {
                    starts += 1;
                    if starts > allowed { Reply::Fail(libc::EAGAIN) } else { Reply::Proceed }
                });
            if ran.status == 0 {
                break;
            }
            assert!(ran.stderr.contains("`ulimit -u`"), "{ran:?}");
            reasons.push(ran.json()["reason"].take());
        }
    }
    reasons.dedup();
    assert_eq!(reasons, ["check-unavailable", "preparation-unavailable", "spawn-failed"]);
}
