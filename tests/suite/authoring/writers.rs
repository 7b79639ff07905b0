//! Writes that race, fail or are killed.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::process::{Command, Stdio};
use std::thread;
use std::time::Instant;

use serde_json::Value;

use super::editing::{numbered, saved, with_requests};
use crate::support::{BINARY, Ran, Scratch};

fn add(scratch: &Scratch, number: usize) -> Command {
    let request = format!("{number}.json");
    let mut command = scratch.command(&["rule", "add", "p.json", &request, "--decision", "allow"]);
    command.stdout(Stdio::null());
    command
}

fn actions(scratch: &Scratch) -> Vec<Value> {
    let policy = saved(scratch, "p.json");
    policy["rules"].as_array().unwrap().iter().map(|rule| rule["action"].clone()).collect()
}

fn file_count(scratch: &Scratch) -> usize {
    fs::read_dir(scratch.root()).unwrap().count()
}

#[test]
fn mode_and_owner_are_kept() {
    let scratch = with_requests(4);
    let path = scratch.path("p.json");
    let access = || fs::metadata(&path).map(|it| (it.mode() & 0o7777, it.uid(), it.gid())).unwrap();
    assert!(add(&scratch, 0).status().unwrap().success());
    assert_eq!(access().0, 0o600);
    // Only root can give a file away.
    let _ = chown(&path, Some(12_345), Some(12_345));
    for (number, mode) in [(1, 0o640), (2, 0o666), (3, 0o400)] {
        fs::set_permissions(&path, Permissions::from_mode(mode)).unwrap();
        let before = access();
        assert!(add(&scratch, number).status().unwrap().success());
        assert_eq!(access(), before);
    }
}

#[test]
fn a_link_is_neither_followed_nor_replaced() {
    let scratch = with_requests(1);
    symlink("elsewhere.json", scratch.path("p.json")).unwrap();
    let ran = Ran::from(add(&scratch, 0).output().unwrap());
    assert!(ran.status == 2 && ran.stderr.contains("symbolic link"), "{ran:?}");
    assert!(scratch.path("p.json").is_symlink() && !scratch.path("elsewhere.json").exists());
}

#[test]
fn writers_at_once_lose_nothing() {
    let scratch = with_requests(32);
    let children: Vec<_> = (0..32).map(|it| add(&scratch, it).spawn().unwrap()).collect();
    for mut child in children {
        assert!(child.wait().unwrap().success());
    }
    let actions = actions(&scratch);
    assert!((0..32).all(|number| actions.contains(&numbered(number))), "{actions:?}");
    assert_eq!(file_count(&scratch), 33);
}

#[test]
fn a_failed_write_leaves_the_file_and_nothing_else() {
    let scratch = with_requests(9);
    (0..8).for_each(|number| assert!(add(&scratch, number).status().unwrap().success()));
    let before = fs::read(scratch.path("p.json")).unwrap();
    // One block fits and the rest does not, as on a disk that fills up.
    let script = "trap '' XFSZ; ulimit -f 1; exec \"$0\" rule add p.json 8.json --decision allow";
    let mut shell = Command::new("sh");
    let ran =
        Ran::from(shell.args(["-c", script, BINARY]).current_dir(scratch.root()).output().unwrap());
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""));
    assert!(ran.stderr.contains("\"p.json\" was not changed: File too large"), "{ran:?}");
    assert_eq!(fs::read(scratch.path("p.json")).unwrap(), before);
    assert_eq!(file_count(&scratch), 10);
}

#[test]
fn a_killed_writer_leaves_the_old_file_or_the_new() {
    let scratch = with_requests(9);
    let read = || fs::read(scratch.path("p.json")).unwrap();
    (0..8).for_each(|number| assert!(add(&scratch, number).status().unwrap().success()));
    let old = read();
    let started = Instant::now();
    assert!(add(&scratch, 8).status().unwrap().success());
    let (mut delay, new) = (started.elapsed(), read());
    for _ in 0..200 {
        scratch.write("p.json", &old);
        let mut child = add(&scratch, 8).spawn().unwrap();
        thread::sleep(delay.mul_f64(0.5 + fastrand::f64()));
        child.kill().unwrap();
        let finished = child.wait().unwrap().success();
        let found = read();
        assert!(found == new || (found == old && !finished), "{}", String::from_utf8_lossy(&found));
        // Keeps the kills around the moment of the write, however busy the machine is.
        delay = delay.mul_f64(if found == new { 0.9 } else { 1.1 });
    }
    scratch.write("p.json", &old).write(".holdshort-edit", "{\"left by a killed wri");
    assert!(add(&scratch, 8).status().unwrap().success());
    assert_eq!((read(), file_count(&scratch)), (new, 10));
}

#[test]
#[cfg(target_os = "linux")]
fn an_acl_is_kept_and_none_is_taken_from_the_folder() {
    use rustix::fs::{XattrFlags, getxattr, removexattr, setxattr};
    const ACCESS: &str = "system.posix_acl_access";
    // The owner and one other user may read and write, and the group nothing.
    let entries: [(u16, u16, u32); 5] = [
        (1, 6, !0),
        (2, 6, rustix::process::getuid().as_raw()),
        (4, 0, !0),
        (16, 6, !0),
        (32, 0, !0),
    ];
    let mut acl = 2_u32.to_le_bytes().to_vec();
    for (tag, rights, id) in entries {
        acl.extend([&tag.to_le_bytes()[..], &rights.to_le_bytes(), &id.to_le_bytes()].concat());
    }
    let scratch = with_requests(3);
    let path = scratch.path("p.json");
    let access = || {
        let mut bytes = [0; 256];
        let acl = getxattr(&path, ACCESS, &mut bytes).ok().map(|length| bytes[..length].to_vec());
        (acl, fs::metadata(&path).unwrap().mode() & 0o777)
    };
    assert!(add(&scratch, 0).status().unwrap().success());
    setxattr(&path, ACCESS, &acl, XattrFlags::empty()).expect("a file system with ACLs");
    assert!(add(&scratch, 1).status().unwrap().success());
    assert_eq!(access(), (Some(acl.clone()), 0o660));

    removexattr(&path, ACCESS).unwrap();
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    setxattr(scratch.root(), "system.posix_acl_default", &acl, XattrFlags::empty()).unwrap();
    assert!(add(&scratch, 2).status().unwrap().success());
    assert_eq!(access(), (None, 0o640));
}
