//! Which ignored files evidence depends on.

use std::fs;

use serde_json::json;

use super::rig::{Rig, TEST, check, policy, with};

const HEAD: &[&str] = &["status", "--commit", "HEAD"];

#[test]
fn dependencies_caches_logs_and_litter_are_left_out() {
    let rig = Rig::new();
    rig.write(".git/info/exclude", "*\n").expect(0, &["verify"]);
    let left_out = "out/a target/a web/node_modules/a src/__pycache__/a env/pyvenv.cfg env/lib/a \
        made/CACHEDIR.TAG made/a server.log src/a.log.1 logs/today src/.a.swp src/a~ .DS_Store \
        .idea/a .claude/settings.local.json";
    for path in left_out.split(' ') {
        rig.write(path, "");
    }
    rig.sh("mkfifo src/pipe; mkdir empty").expect(0, &["status"]);
    rig.expect(0, HEAD);
    for path in ["dist/index.js", "src/logs/made.py", "src/.env.local"] {
        rig.write(path, "").says(3, &["status"], &format!("added {path} (ignored)"));
        fs::remove_file(rig.path(path)).unwrap();
    }
}

#[test]
fn a_folder_with_source_in_it_is_no_cache_whatever_its_name() {
    let rig = Rig::new();
    rig.write("src/target/mod.rs", "")
        .write(".git/info/exclude", "made.rs\n")
        .expect(0, &["verify"]);
    rig.write("src/target/made.rs", "").expect(3, &["status"]);
}

#[test]
fn a_submodules_count() {
    let rig = Rig::new();
    rig.sh("git init -q lib; cd lib; echo made > .gitignore; git add -A; git commit -qm a");
    rig.commit().write("lib/made", "1").expect(0, &["verify"]);
    rig.write("lib/made", "2").says(3, &["status"], "changed lib/made");
}

#[test]
fn one_is_every_checks_unless_it_lies_among_anothers_inputs() {
    let narrow = |id: &str| with(check(id, "true"), "inputs", json!([id]));
    let rig = Rig::bare();
    rig.write("web/a", "").write(".git/info/exclude", "made\n");
    rig.trust(&policy(&[narrow("src"), narrow("web")])).expect(0, &["verify"]);
    assert_eq!(rig.write("web/made", "").ran(&[]), ["web"]);
    assert_eq!(rig.write(".env", "").ran(&[]), ["src", "web"]);
}

#[test]
fn exclude_spares_a_rerun_but_not_for_an_env_file_or_a_commit() {
    for scope in ["git", "files"] {
        let excluding =
            with(policy(&[check("test", TEST)]), "exclude", json!(["data", "out", ".env", ".git"]));
        let rig = Rig::with(&with(excluding, "scope", json!(scope)));
        rig.write(".git/info/exclude", "data\n").write("data/a", "1").expect(0, &["verify"]);
        rig.write("data/a", "2").expect(0, &["status"]);
        rig.says(3, HEAD, "a clone lacks: data");
        rig.write(".env", "").says(3, &["status"], "added .env");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn odd_names_do_no_harm_and_count() {
    let rig = Rig::new();
    rig.write(".git/info/exclude", "*.tmp\n");
    for name in [r"caf\351.tmp", r"two\nlines.tmp", r"back\\slash.tmp"] {
        rig.sh(&format!("echo 1 > \"$(printf '{name}')\"")).expect(0, &["verify"]);
        rig.sh(&format!("echo 2 > \"$(printf '{name}')\"")).expect(3, &["status"]);
    }
}

#[test]
fn a_large_file_is_known_by_times_that_cannot_be_set_back() {
    let rig = Rig::new();
    rig.write(".git/info/exclude", "large\n");
    fs::File::create(rig.path("large")).unwrap().set_len(1 << 40).unwrap();
    rig.sh("touch -t 200101010000 large").expect(0, &["verify"]);
    rig.expect(0, &["status"]);
    rig.sh("echo | dd of=large conv=notrunc; touch -t 200101010000 large").expect(3, &["status"]);
}

#[test]
fn beside_too_many_no_earlier_run_counts() {
    let rig = Rig::new();
    rig.write(".git/info/exclude", "data\n").write("data/0", "");
    for number in 1..=100_000 {
        // A file takes a limited number of links.
        let path = rig.path(&format!("data/{number}"));
        match number % 10_000 {
            0 => fs::write(path, "").unwrap(),
            rest => fs::hard_link(rig.path(&format!("data/{}", number - rest)), path).unwrap(),
        }
    }
    rig.says(0, &["verify"], "most of them in data").says(3, &["status"], "`exclude`");
    rig.trust(&with(policy(&[check("test", TEST)]), "exclude", json!(["data"])))
        .expect(0, &["verify"]);
    rig.expect(0, &["status"]);
}

#[test]
fn a_state_folder_in_the_project_is_left_out() {
    let mut rig = Rig::bare();
    rig.set("XDG_STATE_HOME", &rig.path("state").display().to_string());
    rig.write(".git/info/exclude", "state\n").trust(&policy(&[check("test", TEST)]));
    rig.expect(0, &["verify"]);
    rig.expect(0, &["status"]);
}

#[test]
fn the_stop_hook_notices_one() {
    let rig = Rig::with(&policy(&[check("test", "grep -q good made")]));
    rig.write(".git/info/exclude", "made\n").write("made", "good");
    let hook = |name: &str| {
        let event = json!({
            "session_id": "s", "cwd": rig.folder, "hook_event_name": name, "prompt": "go",
            "stop_hook_active": false
        });
        rig.write("../event", event.to_string()).sh("holdshort hook claude < ../event > ../answer");
        rig.read("../answer")
    };
    hook("UserPromptSubmit");
    rig.write("made", "broken");
    assert!(hook("Stop").contains(r#""decision":"block""#));
}
