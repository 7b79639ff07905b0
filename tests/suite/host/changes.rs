//! Files that change at an exact moment of a check.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{FileExt, PermissionsExt, symlink};

use serde_json::json;

use super::intercept::{OPENS, Reply, before_open, intercept};
use super::sample::{CATALOG, CHECKS, PLAN, ROUTE, assert_reason, project, sample, set};
use crate::support::Scratch;

/// Changes one byte in place, and keeps the size and the modification time.
fn overwrite(scratch: &Scratch, name: &str, offset: u64, byte: u8) {
    let file = File::options().write(true).open(scratch.path(name)).unwrap();
    let modified = file.metadata().unwrap().modified().unwrap();
    file.write_all_at(&[byte], offset).unwrap();
    file.set_modified(modified).unwrap();
}

#[test]
fn a_file_replaced_around_its_read_is_unavailable() {
    let scratch = sample();
    fs::copy(scratch.path("policy.json"), scratch.path("copy")).unwrap();
    let ran = before_open(scratch.command(ROUTE), "policy.json", 1, || {
        fs::rename(scratch.path("copy"), scratch.path("policy.json")).unwrap();
    });
    assert_reason(&ran, "input-unavailable", 2);
    assert_eq!(ran.stderr, "policy: changed while it was read\n");
}

#[test]
fn a_fifo_or_a_link_that_takes_a_files_place_is_not_read() {
    for (command, name) in [(ROUTE, "policy.json"), (PLAN, "src/a.txt")] {
        for is_link in [false, true] {
            let scratch = sample();
            let path = scratch.path(name);
            let opened = name.trim_start_matches("src/");
            let ran = before_open(scratch.command(command), opened, 1, || {
                fs::rename(&path, scratch.path("moved")).unwrap();
                if is_link {
                    symlink(scratch.path("moved"), &path).unwrap();
                } else {
                    rustix::fs::mkfifoat(rustix::fs::CWD, &path, 0o600.into()).unwrap();
                }
            });
            let cause = if is_link { "symbolic link" } else { "changed" };
            assert!(ran.status == 2 && ran.stderr.contains(cause), "{ran:?}");
        }
    }
}

#[test]
fn a_binding_stays_revoked_when_the_file_is_put_back() {
    // Each round reads the request, then the policy. One space becomes a tab for one round.
    for changed_round in 1..=3 {
        let scratch = sample();
        let mut round = 0;
        let ran = intercept(scratch.command(CATALOG), OPENS, |call| {
            if call.path.ends_with("request.json") {
                round += 1;
                let space = if round == changed_round { b'\t' } else { b' ' };
                overwrite(&scratch, "policy.json", 2, space);
            }
            Reply::Proceed
        });
        assert_reason(&ran, "configuration-changed", 2);
        assert_eq!(ran.json()["actions"], json!([]));
    }
}

#[test]
fn a_failed_read_revokes_a_binding_and_an_edited_manifest_does_not() {
    for (removed, reason, status) in
        [("policy.json", "configuration-changed", 2), ("catalog.json", "catalog-checked", 0)]
    {
        let scratch = sample();
        let remove = || fs::remove_file(scratch.path(removed)).unwrap();
        let ran = before_open(scratch.command(CATALOG), "request.json", 2, remove);
        assert_reason(&ran, reason, status);
    }
}

/// Plans, and does `act` after the first pass and before the second has looked at `src`.
fn between_passes(scratch: &Scratch, act: impl Fn()) -> crate::support::Ran {
    let (mut read, mut acted) = (false, false);
    let ran = intercept(scratch.command(PLAN), OPENS, |call| {
        read |= call.path == "b.txt";
        if read && call.path == "." && !std::mem::replace(&mut acted, true) {
            act();
        }
        Reply::Proceed
    });
    assert!(acted);
    ran
}

#[test]
fn the_second_pass_notices_one_byte_although_size_and_time_were_kept() {
    for format in [1, 2] {
        for offset in [0, 131_072, 299_999] {
            let scratch = project(format);
            scratch.write("src/big", vec![0; 300_000]);
            between_passes(&scratch, || overwrite(&scratch, "src/big", offset, 1))
                .assert_refused("src/big: changed during the snapshot");
        }
    }
}

#[test]
fn the_second_pass_notices_every_other_change() {
    type Change = fn(&Scratch);
    let changes: [(&str, Change); 6] = [
        ("src/new", |it| _ = it.write("src/new", "")),
        ("src/new", |it| fs::create_dir(it.path("src/new")).unwrap()),
        ("src/a.txt", |it| fs::remove_file(it.path("src/a.txt")).unwrap()),
        ("src/a.txt", |it| {
            fs::set_permissions(it.path("src/a.txt"), Permissions::from_mode(0o755)).unwrap();
        }),
        ("src/link", |it| {
            fs::remove_file(it.path("src/link")).unwrap();
            symlink("b", it.path("src/link")).unwrap();
        }),
        (CHECKS, |it| overwrite(it, CHECKS, 2, b'\t')),
    ];
    for (path, change) in changes {
        let scratch = project(2);
        symlink("a", scratch.path("src/link")).unwrap();
        between_passes(&scratch, || change(&scratch))
            .assert_refused(&format!("{path}: changed during the snapshot"));
    }
}

#[test]
fn an_excluded_path_or_equal_bytes_are_no_change() {
    let scratch = project(2);
    set(&scratch, CHECKS, "/exclude", json!(["**/*.pyc"]));
    let right = scratch.run(PLAN);
    let ran =
        between_passes(&scratch, || _ = scratch.write("src/a.pyc", "").write("src/a.txt", "one"));
    assert_eq!(ran, right);
}

#[test]
fn a_directory_swapped_for_a_link_at_any_step_is_not_followed() {
    for (format, has_openat2) in [(1, true), (2, true), (2, false)] {
        let mut refusals = 0;
        for swapping in 1.. {
            let scratch = project(format);
            scratch.write("outside/b.txt", "not ours").write("outside/leak", "");
            let before = scratch.run(PLAN);
            let mut step = 0;
            let ran = intercept(scratch.command(PLAN), OPENS, |call| {
                if call.number == libc::SYS_openat2 && !has_openat2 {
                    return Reply::Fail(libc::ENOSYS);
                }
                assert_ne!(call.path, "leak");
                step += usize::from(step > 0 || call.path == "checks.json");
                if step == swapping {
                    fs::rename(scratch.path("src/sub"), scratch.path("moved")).unwrap();
                    symlink("../outside", scratch.path("src/sub")).unwrap();
                }
                Reply::Proceed
            });
            if step < swapping {
                break;
            } else if ran.status != 0 {
                ran.assert_refused("src/sub");
                refusals += 1;
            } else if ran != before {
                assert_eq!(ran, scratch.run(PLAN));
            }
        }
        println!("format {format}: {refusals} swaps refused");
        assert!(refusals >= 4);
    }
}
