//! The store: private, small, bounded, and sound after a kill or damage.

use std::time::{Duration, SystemTime};

use super::*;
use crate::agents::{hook, on, start};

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
    let said = rig.expect(1, &["undo", "--yes"]);
    assert!(said.contains("damaged") && said.contains("2 paths could not be put back"), "{said}");
    assert!(!said.contains("Done"), "{said}");
    assert_eq!(tree(&rig), before);
    turn(&rig, "rm added");
    undo(&rig, &[]);
    assert_eq!(rig.read("added"), "only version\n");
}

/// Dates every checkpoint of the store back to 1970.
fn backdate(store: &Path) {
    let file = &store.join("list");
    let aged = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        line["at_ms"] = 1.into();
        format!("\n{line}")
    };
    let text = fs::read_to_string(file).unwrap();
    fs::write(file, String::from_iter(text.lines().filter(|line| !line.is_empty()).map(aged)))
        .unwrap();
}

/// As if its sessions had ended long ago.
fn age(store: &Path) {
    backdate(store);
    fs::remove_dir_all(store.join("pins")).unwrap();
}

fn last_pruned(rig: &Rig, hours_ago: u64) {
    let then = SystemTime::now() - Duration::from_secs(hours_ago * 60 * 60);
    fs::File::open(rig.state("v1/checkpoints-pruned")).unwrap().set_modified(then).unwrap();
}

/// A session takes a checkpoint of each project that it has worked in.
fn prompt_of_another_session(rig: &Rig) -> String {
    let mut event = recorded(rig, "claude-turn");
    event["session_id"] = "other".into();
    send(rig, "claude", &event).stdout
}

fn store_other_than(rig: &Rig, known: &Path) -> PathBuf {
    let stores = fs::read_dir(rig.state("v1/checkpoints")).unwrap();
    stores.map(|store| store.unwrap().path()).find(|store| store != known).unwrap()
}

/// Returns the store of the project that it leaves.
fn move_to_a_clone(rig: &mut Rig) -> PathBuf {
    let left = store(rig);
    rig.sh("git clone -q . ../other");
    rig.folder.set_file_name("other");
    left
}

#[test]
fn old_checkpoints_go_with_their_bytes_and_the_others_stay_whole() {
    let rig = project();
    rig.sh("head -c 500000 /dev/urandom > old; mkdir empty; : > nothing");
    prompt(&rig);
    age(&store(&rig));
    last_pruned(&rig, 25);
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
    let abandoned = move_to_a_clone(&mut rig);
    age(&abandoned);
    last_pruned(&rig, 25);
    prompt_of_another_session(&rig);
    assert!(!abandoned.exists() && listed(&rig).len() == 1);
}

#[test]
fn pruning_waits_for_a_stop_and_spares_what_a_live_session_has_pinned() {
    let rig = project();
    prompt(&rig);
    let base = newest(&rig);
    assert_eq!(on(&rig, "claude", "rm src/a"), "allow");
    let save = newest(&rig);
    let is_kept = |id: &str| listed(&rig).iter().any(|checkpoint| checkpoint["id"] == id);
    backdate(&store(&rig));
    last_pruned(&rig, 2);
    assert_eq!(on(&rig, "claude", "rm .gitignore"), "allow");
    prompt(&rig);
    assert!(is_kept(&save));
    stop(&rig);
    assert_eq!([is_kept(&base), is_kept(&save)], [true, false]);
}

#[test]
fn past_the_total_size_only_the_latest_turn_and_what_was_saved_in_it_stay() {
    let mut rig = project();
    rig.sh("head -c 500000 /dev/urandom > old");
    turn(&rig, "rm old");
    prompt(&rig);
    rig.write("dev.db", "rows");
    assert_eq!(on(&rig, "claude", "rm dev.db"), "allow");
    rig.sh("rm dev.db");
    stop(&rig);
    let older = move_to_a_clone(&mut rig);
    fs::remove_dir_all(older.join("pins")).unwrap();
    prompt_of_another_session(&rig);
    let newer = store_other_than(&rig, &older);
    fs::File::create(newer.join("data.9")).unwrap().set_len(10 << 30).unwrap();
    last_pruned(&rig, 25);
    prompt_of_another_session(&rig);
    rig.folder.set_file_name("app");
    assert!(tree_at(&older).values().map(|(_, content)| content.len()).sum::<usize>() < 100_000);
    undo(&rig, &["--", "dev.db"]);
    assert_eq!(rig.read("dev.db"), "rows");
}

#[test]
fn a_checkpoint_that_fails_makes_room_and_the_user_is_told() {
    let mut rig = project();
    prompt(&rig);
    let abandoned = move_to_a_clone(&mut rig);
    prompt_of_another_session(&rig);
    age(&abandoned);
    let own = store_other_than(&rig, &abandoned);
    fs::remove_file(own.join("index")).unwrap();
    fs::create_dir(own.join("index")).unwrap();
    let said = prompt_of_another_session(&rig);
    assert!(said.contains("no checkpoint was taken") && !abandoned.exists(), "{said}");
}
