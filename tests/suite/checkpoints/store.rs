//! The store: private, small, bounded, and sound after a kill or damage.

use super::*;
use crate::agents::{hook, start};

fn stored_bytes(rig: &Rig) -> usize {
    tree_at(&store(rig)).values().map(|(_, content)| content.len()).sum()
}

#[test]
fn it_is_private_and_an_unchanged_tree_adds_only_a_line() {
    let rig = project();
    rig.sh("head -c 300000 /dev/urandom > one; cp one two");
    prompt(&rig);
    let first = stored_bytes(&rig);
    prompt(&rig);
    assert!(first < 310_000 && stored_bytes(&rig) < first + 2_000, "{first}");
    for (path, (mode, _)) in tree_at(&rig.state("v1/checkpoints")) {
        assert_eq!(mode & 0o077, 0, "{path:?}");
    }
}

#[test]
fn a_state_folder_in_the_project_is_not_saved_into_itself() {
    let mut rig = project();
    rig.set("XDG_STATE_HOME", rig.path("state").to_str().unwrap());
    turn(&rig, "true");
    rig.says(0, &["undo", "--yes"], "Nothing to undo");
}

#[test]
fn many_at_once_lose_nothing_though_some_are_killed() {
    let rig = project();
    rig.sh("for n in $(seq 12); do head -c 200000 /dev/urandom > file$n; done");
    let before = tree(&rig);
    let event = recorded(&rig, "claude-turn").to_string();
    let mut hooks = Vec::from_iter((0..30).map(|_| start(hook(&rig, "claude"), event.as_bytes())));
    for child in hooks.iter_mut().step_by(3) {
        child.kill().unwrap();
    }
    hooks.into_iter().for_each(|child| drop(child.wait_with_output()));
    assert!(listed(&rig).len() >= 20);
    rig.sh("rm file*");
    undo(&rig, &[]);
    assert!(tree(&rig) == before);
}

#[test]
fn files_that_were_cut_short_are_mended_by_the_next_checkpoint() {
    for name in ["index", "data.0", "list"] {
        let rig = project();
        let before = tree(&rig);
        prompt(&rig);
        let path = store(&rig).join(name);
        let bytes = fs::read(&path).unwrap();
        fs::write(path, &bytes[..bytes.len() / 2]).unwrap();
        turn(&rig, "rm -r src .gitignore");
        undo(&rig, &[]);
        assert_eq!(tree(&rig), before, "{name}");
    }
}

#[test]
fn a_damaged_copy_is_never_written_and_never_counts_as_a_copy() {
    let rig = project();
    rig.write("edited", "first version");
    turn(&rig, "echo second version > edited; echo only version > added");
    let path = store(&rig).join("data.0");
    let mut data = fs::read(&path).unwrap();
    for words in [&b"first version"[..], b"only version"] {
        let at = data.windows(words.len()).position(|found| found == words).unwrap();
        data[at] ^= 1;
    }
    fs::write(path, data).unwrap();
    let before = tree(&rig);
    rig.says(1, &["undo", "--yes"], "damaged");
    assert_eq!(tree(&rig), before);
    turn(&rig, "rm added");
    undo(&rig, &[]);
    assert_eq!(rig.read("added"), "only version\n");
}

/// Dates every checkpoint of the store back to 1970, and makes pruning due.
fn age(rig: &Rig, store: &Path) {
    let aged = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        line["at_ms"] = 1.into();
        format!("\n{line}")
    };
    let list = fs::read_to_string(store.join("list")).unwrap();
    fs::write(store.join("list"), String::from_iter(list.lines().skip(1).map(aged))).unwrap();
    fs::remove_file(rig.state("v1/checkpoints-pruned")).unwrap();
}

#[test]
fn old_checkpoints_go_with_their_bytes_and_the_others_stay_whole() {
    let rig = project();
    rig.sh("head -c 500000 /dev/urandom > old; mkdir empty; : > nothing");
    prompt(&rig);
    age(&rig, &store(&rig));
    rig.sh("rm old");
    let before = tree(&rig);
    prompt(&rig);
    assert!(stored_bytes(&rig) < 10_000, "{}", stored_bytes(&rig));
    rig.sh("rm -r src empty nothing");
    undo(&rig, &[]);
    assert_eq!(tree(&rig), before);
}

#[test]
fn the_store_of_a_project_that_is_no_longer_used_goes_too() {
    let mut rig = project();
    prompt(&rig);
    let abandoned = store(&rig);
    age(&rig, &abandoned);
    rig.sh("git clone -q . ../other");
    rig.folder.set_file_name("other");
    prompt(&rig);
    assert!(!abandoned.exists() && listed(&rig).len() == 1);
}
