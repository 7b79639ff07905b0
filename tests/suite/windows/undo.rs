//! Checkpoints and `undo`.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use windows_sys::Win32::Storage::FileSystem::FILE_SHARE_READ;

use super::{Machine, guarded};

const UNDO: &[&str] = &["undo", "--yes"];

/// Each path as the disk spells it, with a file's text and whether it is read-only.
type Files = BTreeMap<String, Option<(String, bool)>>;

fn files(machine: &Machine) -> Files {
    fn add(files: &mut Files, folder: &Path, below: &str) {
        for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
            let name = format!("{below}{}", entry.file_name().display());
            let found = fs::metadata(entry.path()).unwrap();
            if found.is_dir() {
                add(files, &entry.path(), &format!("{name}/"));
            }
            let text = found.is_file().then(|| fs::read_to_string(entry.path()).unwrap());
            files.insert(name, text.map(|text| (text, found.permissions().readonly())));
        }
    }
    let mut files = Files::new();
    add(&mut files, &machine.path("."), "");
    files
}

/// Makes `changes` in a turn, undoes them, and takes that back.
#[track_caller]
fn round_trip(machine: &Machine, changes: impl FnOnce()) {
    let before = files(machine);
    machine.prompt();
    changes();
    let after = files(machine);
    assert_ne!(before, after);
    machine.says(0, UNDO, "Done.");
    assert_eq!(files(machine), before);
    machine.says(0, UNDO, "before an undo");
    assert_eq!(files(machine), after);
}

fn decision_on(machine: &Machine, command: &str) -> Value {
    let input = json!({"command": command});
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input});
    machine.hook(event).json()["hookSpecificOutput"]["permissionDecision"].clone()
}

#[test]
fn a_turn_is_undone_and_so_is_the_undo() {
    let machine = guarded();
    machine.write("docs/gone é.txt", "text").write("swapped", "a file");
    fs::create_dir(machine.path("empty")).unwrap();
    round_trip(&machine, || {
        fs::remove_dir_all(machine.path("docs")).unwrap();
        fs::remove_dir(machine.path("empty")).unwrap();
        machine.remove("swapped").write("swapped/inner", "a folder");
        // The size stays, and the time may.
        machine.write("src/a.txt", "evil").write("new/deep/b.txt", "new");
    });
    machine.says(0, &["undo", "--list"], "before claude's turn");
    machine.says(0, &["undo", "--list"], "before an undo");
}

#[test]
fn only_the_named_paths_go_back_however_they_are_spelled() {
    let machine = guarded();
    machine.prompt().write("other.txt", "stays");
    for path in ["src/a.txt", r".\src\a.txt", r"src\", &(machine.project() + r"\src\a.txt")] {
        machine.write("src/a.txt", "changed").says(0, &["undo", "--yes", "--", path], "Done.");
        assert_eq!([machine.read("src/a.txt"), machine.read("other.txt")], ["good", "stays"]);
    }
}

#[test]
fn line_endings_come_back_as_they_were() {
    let machine = guarded();
    machine.write("crlf.txt", "a\r\nb\r\n").write("mixed.txt", "a\nb\r\n\x1a\rc");
    round_trip(&machine, || {
        machine.write("crlf.txt", "a\nb\n").remove("mixed.txt");
    });
}

#[test]
fn a_name_comes_back_in_its_own_case() {
    let machine = guarded();
    machine.write("ReadMe.md", "text").write("edited.txt", "old");
    round_trip(&machine, || {
        for (from, to) in [("ReadMe.md", "README.md"), ("src", "Src"), ("edited.txt", "Edited.txt")]
        {
            fs::rename(machine.path(from), machine.path("between")).unwrap();
            fs::rename(machine.path("between"), machine.path(to)).unwrap();
        }
        machine.write("Edited.txt", "new");
    });
}

#[test]
fn read_only_files_are_replaced_removed_and_brought_back() {
    let machine = guarded();
    for name in ["changed", "removed", "unlocked"] {
        machine.write(name, "old").set_read_only(name, true);
    }
    round_trip(&machine, || {
        machine.set_read_only("changed", false).write("changed", "new");
        machine.set_read_only("changed", true).set_read_only("unlocked", false);
        machine.set_read_only("removed", false).remove("removed");
        machine.write("added", "new").set_read_only("added", true);
    });
}

#[test]
fn a_name_that_only_git_bash_would_make_is_not_taken_for_another() {
    let machine = guarded();
    round_trip(&machine, || {
        machine.write("nul", "no device").write("src/a.txt.", "another file");
    });
}

#[test]
fn a_long_path_comes_back() {
    let machine = guarded();
    let long = "a-long-name-for-a-folder/".repeat(12) + "file.txt";
    machine.write(&long, "old");
    round_trip(&machine, || {
        machine.write(&long, "new");
    });
}

#[test]
fn a_file_that_is_held_open_is_named_and_left_whole() {
    let machine = guarded();
    let before = files(machine.write("held.txt", "old"));
    machine.prompt().write("held.txt", "new").set_read_only("held.txt", true);
    let expected = files(&machine);
    machine.write("src/a.txt", "changed");
    let held = machine.hold("held.txt", FILE_SHARE_READ);
    machine.says(1, UNDO, "held.txt was left as it is: another program may have it open");
    assert_eq!(files(&machine), expected);

    drop(held);
    machine.says(0, &["undo", "--yes", "--", "held.txt"], "Done.");
    assert_eq!(files(&machine), before);
}

#[test]
fn a_file_that_cannot_be_read_for_its_holder_is_never_destroyed() {
    let machine = guarded();
    machine.write("held.db", "old").prompt().write("held.db", "new").write("src/a.txt", "changed");
    let held = machine.hold("held.db", 0);
    assert_eq!(decision_on(&machine, "rm held.db"), "ask");
    machine.says(1, UNDO, "held.db: it cannot be read");
    drop(held);
    assert_eq!([machine.read("held.db"), machine.read("src/a.txt")], ["new", "good"]);
}

#[test]
fn a_file_is_saved_before_its_removal_is_allowed() {
    let machine = guarded();
    machine.prompt();
    for (name, command) in [("src/b.txt", "rm src/b.txt"), ("src/c.txt", "rm SRC/C.TXT")] {
        machine.write(name, "made in this turn");
        assert_eq!(decision_on(&machine, command), "allow");
        machine.remove(name).says(0, &["undo", "--list"], &format!("claude's command: {name}"));
        machine.says(0, &["undo", "--yes", "--", name], "Done.");
        assert_eq!(machine.read(name), "made in this turn");
    }
}
