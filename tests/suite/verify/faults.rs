//! Kills, crowds, full disks and damage: never a false `passed`, a hang or a lost pass.

use std::fs;
use std::path::PathBuf;
use std::thread::sleep;
use std::time::Instant;

use rustix::process::{Pid, Signal, kill_process};

use super::rig::{PAUSE, Rig, TEST, check, policy, ran};
use crate::support::Ran;

fn files(folder: PathBuf) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| if path.is_dir() { files(path) } else { vec![path] }).collect()
}

#[test]
fn killed_at_200_moments() {
    let (rig, mut rng) = (Rig::new(), fastrand::Rng::with_seed(1));
    let started = Instant::now();
    rig.expect(0, &["verify"]);
    let (mut longest, mut outcomes) = (started.elapsed(), [0; 2]);
    for round in 0..200 {
        // A forced run of the good bytes must not cost their pass, and bad bytes must never get one.
        let is_good = round % 2 == 0;
        rig.write("src/a", if is_good { "good\n".into() } else { format!("bad {round:03}\n") });
        let mut child = rig.spawn(&["verify", "--force"]);
        sleep(longest.mul_f64(rng.f64()));
        let had_ended = child.try_wait().unwrap().is_some();
        child.kill().unwrap();
        child.wait().unwrap();
        // The moments follow the machine's load, and keep spanning the whole run.
        longest = longest.mul_f64(if had_ended { 0.9 } else { 1.02 });
        let status = rig.run(&["status"]);
        match (is_good, status.status) {
            (true, 0) => {}
            (false, 1) => outcomes[0] += 1,
            (false, 3) => outcomes[1] += 1,
            _ => panic!("round {round}: {status:?}"),
        }
    }
    assert!(outcomes.iter().all(|count| *count >= 3), "kept and not kept: {outcomes:?}");
    rig.expect(1, &["verify"]);
}

#[test]
fn eight_at_once_run_each_check_once() {
    let checks = [
        check("good", &format!("{PAUSE}; echo >> out/good")),
        check("bad", "echo >> out/bad; false"),
    ];
    let rig = Rig::with(&policy(&checks));
    let first = rig.spawn(&["verify", "--format", "json"]);
    rig.wait_for("out/started");
    let mut others = [(); 7].map(|()| rig.spawn(&["verify", "--format", "json"]));
    for other in &mut others {
        let mut word = [0; 7];
        std::io::Read::read_exact(other.stderr.as_mut().unwrap(), &mut word).unwrap();
        assert_eq!(&word, b"waiting");
    }
    rig.write("out/go", "");
    let ended =
        [first].into_iter().chain(others).map(|it| Ran::from(it.wait_with_output().unwrap()));
    let ended = Vec::from_iter(ended);
    assert!(ended.iter().all(|it| it.status == 1), "{ended:?}");
    assert_eq!(Vec::from_iter(ended.iter().flat_map(ran)), ["good", "bad"]);
    assert_eq!((rig.read("out/good"), rig.read("out/bad")), ("\n".into(), "\n".into()));
}

#[test]
fn a_signal_ends_a_run_or_a_wait_and_leaves_no_evidence() {
    let rig = Rig::with(&policy(&[check("test", PAUSE)]));
    let end = |mut child: std::process::Child| {
        kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(2));
    };
    let running = rig.spawn(&["verify"]);
    rig.wait_for("out/started");
    let mut waiting = rig.spawn(&["verify"]);
    std::io::Read::read_exact(waiting.stderr.as_mut().unwrap(), &mut [0; 7]).unwrap();
    end(waiting);
    end(running);
    rig.expect(3, &["status"]);
}

/// `fill` leaves no room in the store, and `$1` is the store's folder.
fn on_a_full_disk(wrapper: &[&str], fill: &str) {
    let rig = Rig::with(&policy(&[check("test", &format!("test ! -e out/fail && {{ {TEST}; }}"))]));
    rig.expect(0, &["verify"]);
    let script = format!(
        r#"{fill}
        step() {{ holdshort "$@" 2>&1; echo "=$?"; }}
        step verify --force; step status
        mv ../other src/b; step verify; step status
        rm src/b; step status
        mkdir -p out/fail; step verify --force; step status"#
    );
    let store = rig.write("../other", "").state("");
    let arguments = [&wrapper[1..], &["sh", "-c", &script, "sh", store.to_str().unwrap()]].concat();
    let said = Ran::from(rig.program(wrapper[0], &arguments).output().unwrap());
    let statuses = String::from_iter(said.stdout.lines().filter_map(|it| it.strip_prefix('=')));
    // Removing one record of the earlier pass may make room for the failure's other one.
    assert!(["0003013", "0003011"].contains(&statuses.as_str()), "{said:?}");
    assert_eq!(said.stdout.matches("nothing was kept").count(), 3, "{said:?}");
}

#[test]
fn a_store_that_takes_no_bytes() {
    on_a_full_disk(&["env"], "trap '' XFSZ; ulimit -f 0");
}

#[test]
fn a_full_disk() {
    let unshare = ["unshare", "--map-root-user", "--mount"];
    let probe = std::process::Command::new("unshare").args(&unshare[1..]).arg("true").output();
    if !probe.is_ok_and(|it| it.status.success()) {
        return eprintln!("skipped: this machine gives no mount namespace");
    }
    let fill = r#"cp -a "$1" ../saved; mount -t tmpfs -o size=1m full "$1"; cp -a ../saved/. "$1"
        cat /dev/zero > "$1/filler" 2> /dev/null"#;
    on_a_full_disk(&unshare, fill);
}

#[test]
fn without_a_store_verify_still_exits_by_the_outcome() {
    let rig = Rig::new();
    rig.sh(&format!("cd {:?}; touch evidence latest output inputs locks", rig.state("v1")));
    rig.says(0, &["verify"], "nothing was kept").expect(3, &["status"]);
    rig.write("src/a", "bad\n").says(1, &["verify"], "nothing was kept");
}

#[test]
fn damage_to_any_file_gives_stale_or_the_truth() {
    let (rig, mut rng) = (Rig::new(), fastrand::Rng::with_seed(1));
    // Beside an ignored file, a run leaves no second record for commits.
    rig.write(".env", "").expect(0, &["verify"]);
    let pass = files(rig.state("v1/evidence")).remove(0);
    let passed = fs::read(&pass).unwrap();
    rig.write("src/a", "bad\n").expect(1, &["verify"]);
    let is_evidence = |path: &PathBuf| path.starts_with(rig.state("v1/evidence")) && *path != pass;
    for path in files(rig.state("v1")).iter().filter(|it| !it.starts_with(rig.state("v1/trust"))) {
        let whole = fs::read(path).unwrap();
        let text = String::from_utf8_lossy(&whole);
        let damaged = [
            Vec::new(),
            whole[..whole.len() / 2].to_vec(),
            Vec::from_iter((0..300).map(|_| rng.u8(..))),
            text.replace("\"exit code 1\"", "null").replace("{\"", "{ \"").into_bytes(),
            passed.clone(),
        ];
        for bytes in damaged {
            fs::write(path, bytes).unwrap();
            rig.expect(if is_evidence(path) { 3 } else { 1 }, &["status", "--show-output"]);
        }
        fs::write(path, &whole[..whole.len() / 2]).unwrap();
        rig.expect(1, &["verify"]);
        fs::write(path, whole).unwrap();
    }
    rig.write("src/a", "good\n").expect(0, &["status"]);
}

#[test]
fn a_later_versions_store_is_neither_read_nor_touched() {
    let rig = Rig::new();
    rig.expect(0, &["verify"]);
    rig.sh(&format!("cd {:?}; mv v1 v2; cp -R v2 ../copy", rig.state("")));
    rig.says(2, &["status"], "holdshort trust").expect(0, &["trust", "--yes", "--unconfined"]);
    rig.expect(3, &["status"]);
    rig.expect(0, &["verify"]);
    rig.sh(&format!("cd {:?}; diff -r v2 ../copy", rig.state("")));
}

#[test]
fn a_check_that_cannot_start_is_an_error() {
    let rig = Rig::with(&policy(&[serde_json::json!({"id": "test", "argv": ["./tool"]})]));
    rig.script("tool", "\x7fELF and then nothing").says(2, &["verify"], "could not be started");
    rig.expect(3, &["status"]);
}
