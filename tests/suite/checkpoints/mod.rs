//! Checkpoints, `holdshort undo`, and not reading an unchanged tree again.
#![cfg(unix)]

mod history;
mod model;
mod saving;
mod store;
mod unchanged;
mod undo;

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::agents::{RULES, heard, recorded, send};
use crate::verify::rig::Rig;

/// Each path with its type and mode, and a file's bytes or a link's target.
type Tree = BTreeMap<PathBuf, (u32, Vec<u8>)>;

/// With rules and no checks. Git ignores `*.db`, `build`, `vendor` and `node_modules`.
fn project() -> Rig {
    project_allowing(&[])
}

fn project_allowing(patterns: &[&str]) -> Rig {
    let rig = Rig::bare();
    let rules = json!({
        "format_version": 1, "kind": "command-rules", "presets": ["read", "edit"], "allow": patterns
    });
    rig.write(RULES, rules.to_string()).expect(0, &["trust", "--yes"]);
    rig.write(".gitignore", "*.db\n*.log\nbuild\nvendor\nnode_modules\n").commit();
    rig
}

#[track_caller]
fn prompt(rig: &Rig) {
    assert_eq!(heard(&send(rig, "claude", &recorded(rig, "claude-turn"))), "");
}

#[track_caller]
fn stop(rig: &Rig) {
    let mut event = recorded(rig, "claude-stop");
    event["session_id"] = recorded(rig, "claude-turn")["session_id"].take();
    assert_eq!(heard(&send(rig, "claude", &event)), "");
}

/// A turn in which the agent runs a script that no hook sees.
#[track_caller]
fn turn(rig: &Rig, script: &str) {
    prompt(rig);
    rig.sh(script);
    stop(rig);
}

#[track_caller]
fn undo(rig: &Rig, arguments: &[&str]) -> String {
    rig.expect(0, &[&["undo", "--yes"], arguments].concat())
}

/// The newest first.
fn listed(rig: &Rig) -> Vec<Value> {
    rig.run(&["undo", "--list", "--format", "json"]).json()["checkpoints"]
        .as_array()
        .unwrap()
        .clone()
}

fn newest(rig: &Rig) -> String {
    listed(rig)[0]["id"].as_str().unwrap().to_owned()
}

/// The one project's store.
fn store(rig: &Rig) -> PathBuf {
    fs::read_dir(rig.state("v1/checkpoints")).unwrap().next().unwrap().unwrap().path()
}

/// All but the `.git` folders.
fn tree(rig: &Rig) -> Tree {
    tree_at(&rig.folder)
}

fn tree_at(top: &Path) -> Tree {
    let (mut tree, mut folders) = (Tree::new(), vec![top.to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let found = fs::symlink_metadata(&path).unwrap();
            let content = match found.file_type() {
                kind if kind.is_dir() && path.ends_with(".git") => continue,
                kind if kind.is_symlink() => {
                    fs::read_link(&path).unwrap().into_os_string().into_vec()
                }
                kind if kind.is_file() => fs::read(&path).unwrap(),
                _ => Vec::new(),
            };
            tree.insert(
                path.strip_prefix(top).unwrap().into(),
                (found.permissions().mode(), content),
            );
            folders.extend(found.is_dir().then_some(path));
        }
    }
    tree
}

/// A file of this many MiB that takes no room.
fn sparse(rig: &Rig, name: &str, mebibytes: u64) {
    rig.write(name, "");
    fs::File::options().write(true).open(rig.path(name)).unwrap().set_len(mebibytes << 20).unwrap();
}

#[track_caller]
fn printed(rig: &Rig, script: &str) -> String {
    let output = rig.program("sh", &["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    String::from_utf8_lossy(&output.stdout).into_owned()
}
