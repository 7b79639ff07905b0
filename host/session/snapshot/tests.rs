//! The snapshot of a commit, against that of a real checkout.

use std::fs::{self, File};
use std::os::unix::fs::MetadataExt;
use std::process::Command;
use std::time::{Duration, UNIX_EPOCH};

use holdshort_evaluator::checks::listing::items;
use serde_json::{Value, json};
use tempfile::TempDir;

use super::*;
use crate::engine::Budget;
use crate::engine::wit::types::Document;

/// A folder with the repository `r` in it.
struct Rig(TempDir);

impl Rig {
    fn new(script: &str) -> Self {
        let rig = Self(tempfile::tempdir().unwrap());
        let config =
            "[user]\nname = t\nemail = t@example.com\n[protocol \"file\"]\nallow = always\n";
        fs::write(rig.0.path().join(".gitconfig"), config).unwrap();
        fs::create_dir(rig.0.path().join("r")).unwrap();
        rig.sh(&format!("git init -q; git config core.autocrlf false\n{script}\nsave"));
        rig
    }

    fn sh(&self, script: &str) -> String {
        let script =
            format!("save() {{ git add -A; git commit -q --allow-empty -m all; }}\n{script}");
        let mut command = Command::new("sh");
        command.args(["-ec", &script]).current_dir(self.0.path().join("r")).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap()).env("HOME", self.0.path());
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn take(
        &self,
        target: &str,
        policy: &Value,
        commit: Option<&str>,
    ) -> Result<InputSnapshot, String> {
        let effect = SnapshotEffect {
            target: self.0.path().join(target).display().to_string(),
            config: "checks.json".to_owned(),
            own_folder: None,
            cache: None,
            policy: Document::Text(policy.to_string()),
            commit: commit.map(|revision| self.sh(&format!("git rev-parse {revision}"))),
        };
        let engine = &mut Engine::new(Budget::TREES).unwrap();
        let taken = take(engine, &effect, &Cancel::new(), &Progress::HIDDEN).unwrap();
        let line = |Problem { subject, cause, fix, .. }| format!("{subject}: {cause}; {fix}");
        taken.map_err(|problems| problems.into_iter().map(line).collect())
    }
}

fn policy(format: u8, mut keys: Value) -> Value {
    let check = json!({
        "id": "a", "argv": ["true"], "cwd": ".", "required": true, "timeout_ms": 1, "max_output_bytes": 1
    });
    let rest = json!({
        "format_version": format, "kind": "check-policy", "inputs": ["."], "checks": [check],
        "required_controls": [], "max_age_ms": 1
    });
    for (key, value) in rest.as_object().unwrap() {
        keys.as_object_mut().unwrap().entry(key).or_insert(value.clone());
    }
    keys
}

fn git() -> Value {
    policy(3, json!({"scope": "git"}))
}

fn contents(snapshot: &InputSnapshot) -> Vec<(String, String)> {
    let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
    items(&snapshot.listing).map(|it| (it.path.to_owned(), text(it.content))).collect()
}

#[test]
fn a_commit_gives_what_its_checkout_gives() {
    let rig = Rig::new(
        "(git init -q ../s; cd ../s; mkdir d; echo s > d/s; save)
         mkdir -p app/src/deep app/only plain; echo a > app/src/deep/a; : > app/empty; echo p > plain/p
         head -c 300000 /dev/zero > app/big; echo x > app/only/x.o; echo é > 'app/é b'
         echo t > app/t; chmod +x app/t plain/p; ln -s src app/link; git submodule add -q ../s app/sub",
    );
    rig.sh("git clone -q --recursive ~/r ../clone; git tag old
            (cd app/sub; echo later > d/s; save); echo later > app/t; git rm -qr plain; save
            git replace old HEAD; git replace old:app/t HEAD:app/t; rm -r app/src; echo n > app/new");
    for (folder, policy) in [
        ("", git()),
        ("app", git()),
        (
            "",
            policy(
                3,
                json!({"scope": "git", "inputs": ["app/sub/d", "plain"], "exclude": ["plain"]}),
            ),
        ),
        ("app", policy(3, json!({}))),
        ("", policy(2, json!({"exclude": ["**/.git", "**/*.o", "app/src"]}))),
        ("", policy(2, json!({"inputs": ["app/src/deep", "app/sub/d"]}))),
        ("", policy(1, json!({"inputs": ["plain", "app/t"]}))),
    ] {
        let of_commit = rig.take(&format!("r/{folder}"), &policy, Some("old")).unwrap();
        let of_clone = rig.take(&format!("clone/{folder}"), &policy, None).unwrap();
        assert_eq!(contents(&of_commit), contents(&of_clone), "{policy}");
        // A working tree has one more digest, of its ignored files.
        assert_eq!(of_commit.digests, of_clone.digests.split_last().unwrap().1);
    }
}

#[test]
fn what_a_checkout_might_convert_has_no_digest() {
    let rig = Rig::new(
        "mkdir d; for name in plain auto binary crlf lf filtered ident utf; do echo a > d/$name; done
         ln -s plain d/link; save
         printf '%s\\n' 'auto text=auto' 'binary -text eol=crlf' 'crlf eol=crlf' 'lf eol=lf' \\
           'filtered filter=f' 'ident ident' 'utf working-tree-encoding=latin1' 'plain other=' > .gitattributes",
    );
    // Only the commit's attributes count.
    rig.sh("rm .gitattributes; save");
    let undigested = |revision: &str| {
        let all = contents(&rig.take("r/d", &git(), Some(revision)).unwrap());
        let without = all.into_iter().filter(|(_, content)| content.ends_with(&"0".repeat(64)));
        Vec::from_iter(without.map(|(path, _)| path)).join(" ")
    };
    assert_eq!([undigested("HEAD"), undigested("HEAD~")], ["", "crlf filtered ident utf"]);
    for (setting, expected) in [
        ("core.eol crlf", "auto crlf filtered ident utf"),
        ("core.autocrlf yes", "auto crlf filtered ident plain utf"),
        ("core.symlinks false", "auto crlf filtered ident link plain utf"),
    ] {
        rig.sh(&format!("git config {setting}"));
        assert_eq!(undigested("HEAD~"), expected);
    }
}

#[test]
fn a_commit_is_read_without_running_or_writing_anything() {
    let rig = Rig::new("echo a > a; echo '* filter=f' > .gitattributes");
    let state = "find .git -type f | sort | xargs cksum";
    rig.sh("printf '#!/bin/sh\\ntouch %s/ran\\n' \"$HOME\" > ../run; chmod +x ../run
            mkdir -p .git/hooks; cp ../run .git/hooks/post-index-change; git config core.splitIndex true
            for key in core.fsmonitor filter.f.smudge filter.f.clean; do git config $key ~/run; done");
    let before = rig.sh(state);
    assert_eq!(contents(&rig.take("r", &git(), Some("HEAD")).unwrap()).len(), 2);
    assert_eq!((rig.sh(state), rig.0.path().join("ran").exists()), (before, false));
}

#[test]
fn what_git_cannot_give_is_refused_with_its_fix() {
    let rig = Rig::new(
        "(git init -q ../s; cd ../s; echo s > s; save); echo a > a; echo e > .env
         git submodule add -q ../s sub",
    );
    let refusal =
        |policy: &Value, revision: &str| rig.take("r", policy, Some(revision)).unwrap_err();
    assert!(refusal(&policy(3, json!({})), "HEAD").starts_with(".env: "));
    assert!(refusal(&git(), &"1".repeat(40)).contains("fetch the commit"));
    rig.sh(&format!(
        "git update-index --cacheinfo 160000,{},sub; git commit -qm b",
        "1".repeat(40)
    ));
    assert!(refusal(&git(), "HEAD").contains("`git fetch` in it"));
    rig.sh("git submodule deinit -q -f sub");
    assert!(refusal(&git(), "HEAD~").starts_with("sub: the commit's submodule is not checked out"));
    let narrow = policy(3, json!({"scope": "git", "inputs": ["a"]}));
    assert!(rig.take("r", &narrow, Some("HEAD")).is_ok());
    rig.sh("rm -f .git/objects/$(git rev-parse HEAD:a | sed 's|..|&/|')");
    assert!(refusal(&narrow, "HEAD").contains("fetch the commit"));
}

#[test]
fn each_input_has_its_own_times_and_each_check_its_own_digest() {
    let rig = Rig::new("mkdir a bin; echo 1 > a/z; echo 22 > b; echo 333 > gone; echo > bin/t");
    rig.sh("rm gone");
    let file = File::open(rig.0.path().join("r/a/z")).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(5)).unwrap();
    let changed = file.metadata().map(|it| it.ctime() * 1_000_000_000 + it.ctime_nsec()).unwrap();
    let checks =
        json!([{"id": "all", "argv": ["true"]}, {"id": "a", "argv": ["bin/t"], "inputs": ["a"]}]);
    for scope in ["git", "files"] {
        let policy = policy(3, json!({"scope": scope, "checks": checks}));
        let mut before = rig.take("r", &policy, None).unwrap();
        let stamp = items(&before.listing).find(|it| it.path == "a/z").unwrap().stamp;
        assert_eq!((stamp.size, stamp.modified, stamp.changed), (2, 5_000_000_000, changed));
        for (name, expected) in [("b", [true, false]), ("bin/t", [true, true])] {
            rig.sh(&format!("echo >> {name}"));
            let after = rig.take("r", &policy, None).unwrap();
            assert_eq!([0, 1].map(|at| before.digests[at] != after.digests[at]), expected);
            before = after;
        }
    }
}
