//! A file that looks unchanged is not read again, and no edit gets past that.

use std::thread;
use std::time::Duration;

use super::*;

/// Only a file that has been left alone for a second is known by its stamp.
fn settle() {
    thread::sleep(Duration::from_millis(1_100));
}

fn edit_keeping_size_and_time(rig: &Rig, text: &str) {
    let modified = fs::metadata(rig.path("src/a")).unwrap().modified().unwrap();
    rig.write("src/a", text);
    fs::File::open(rig.path("src/a")).unwrap().set_modified(modified).unwrap();
}

fn remembered(rig: &Rig, ending: &str) -> PathBuf {
    let files = fs::read_dir(rig.state("v1/unchanged")).unwrap().map(|file| file.unwrap().path());
    files.into_iter().find(|path| path.extension().is_some_and(|found| found == ending)).unwrap()
}

#[test]
fn no_change_gets_past_a_remembered_snapshot() {
    let changes: [&(dyn Fn(&Rig) + Sync); 8] = [
        &|rig| edit_keeping_size_and_time(rig, "bad!\n"),
        &|rig| _ = rig.sh("chmod +x src/a"),
        &|rig| _ = rig.sh("echo new > src/new"),
        &|rig| _ = rig.sh("rm src/a"),
        &|rig| _ = rig.sh("echo back > gone"),
        &|rig| _ = rig.sh("ln -sfn elsewhere link"),
        &|rig| _ = rig.sh("mv src ../moved; ln -s ../moved src"),
        &|rig| _ = rig.sh("echo other > ignored.txt"),
    ];
    let scenario = |(number, change): (usize, &(dyn Fn(&Rig) + Sync))| {
        let rig = Rig::new();
        rig.sh("ln -s src/a link; echo here > gone; echo ignored.txt >> .gitignore").commit();
        rig.sh("rm gone; echo first > ignored.txt").expect(0, &["verify"]);
        settle();
        rig.expect(0, &["status"]);
        let written = || fs::metadata(remembered(&rig, "snapshot")).unwrap().modified().unwrap();
        let first = written();
        rig.expect(0, &["status"]);
        assert_eq!(written(), first, "the snapshot was made again");
        change(&rig);
        assert_ne!(rig.run(&["status"]).status, 0, "change {number}");
        settle();
        assert_ne!(rig.run(&["status"]).status, 0, "change {number}, once it has settled");
    };
    thread::scope(|scope| {
        for change in changes.into_iter().enumerate() {
            scope.spawn(move || scenario(change));
        }
    });
}

#[test]
fn a_damaged_cache_is_not_believed_and_force_and_plans_use_none() {
    let rig = Rig::new();
    settle();
    rig.expect(0, &["verify", "--force"]);
    rig.expect(0, &["checks", "plan"]);
    assert!(!rig.state("v1/unchanged").exists());
    rig.expect(0, &["status"]);
    for path in ["digests", "snapshot"].map(|ending| remembered(&rig, ending)) {
        let mut bytes = fs::read(&path).unwrap();
        let late = bytes.len() - 50;
        bytes[late] ^= 1;
        fs::write(path, bytes).unwrap();
    }
    rig.expect(0, &["status"]);
}

#[test]
fn a_checkpoint_notices_an_edit_that_keeps_the_size_and_the_time() {
    let rig = project();
    settle();
    prompt(&rig);
    assert!(store(&rig).join("digests").exists());
    edit_keeping_size_and_time(&rig, "evil\n");
    settle();
    turn(&rig, "rm src/a");
    undo(&rig, &[]);
    assert_eq!(rig.read("src/a"), "evil\n");
}

#[test]
fn a_file_with_an_odd_name_is_an_input_like_any_other() {
    let rig = Rig::new();
    let latin1 = if cfg!(target_os = "linux") { r"caf\351/\377" } else { "plain" };
    let names = [r"Icon\r", r"logs\\out", r"two\nlines", r"Icon\\x0d", latin1];
    let write = |name: &str, text: &str| {
        rig.sh(&format!(
            r#"name=$(printf '{name}'); mkdir -p "$(dirname "$name")"; echo {text} > "$name""#
        ));
    };
    names.iter().for_each(|name| write(name, "same"));
    rig.expect(0, &["verify"]);
    for name in names {
        write(name, "edited");
        rig.expect(3, &["status"]);
        write(name, "same");
    }
    rig.commit().expect(0, &["verify", "--clean"]);
    rig.expect(0, &["status", "--commit", "HEAD"]);
    rig.expect(2, &["checks", "plan"]);
}

/// Keeps a file mapped, as a database does, and writes a word into it on demand.
#[cfg(target_os = "linux")]
struct Mapped(std::process::Child);

#[cfg(target_os = "linux")]
impl Mapped {
    fn new(rig: &Rig, name: &str) -> Self {
        use std::process::Stdio;
        let program = "import mmap, sys
file = open(sys.argv[1], 'r+b'); pages = mmap.mmap(file.fileno(), 0)
for line in sys.stdin: pages[:3] = line[:3].encode(); print(flush=True)";
        rig.write(name, "...");
        let mut command = rig.program("python3", &["-c", program, name]);
        Self(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap())
    }

    fn write(&mut self, word: &str) {
        use std::io::{Read, Write};
        writeln!(self.0.stdin.as_mut().unwrap(), "{word}").unwrap();
        self.0.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
    }

    fn close(mut self) {
        assert!(self.0.wait().unwrap().success());
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_write_through_a_mapping_gets_past_neither_status_nor_a_checkpoint() {
    let (checked, saved) = (Rig::new(), project());
    let mut mappings = [Mapped::new(&checked, "src/pages"), Mapped::new(&saved, "pages.db")];
    mappings.iter_mut().for_each(|mapped| mapped.write("OLD"));
    settle();
    checked.expect(0, &["verify"]);
    checked.expect(0, &["status"]);
    prompt(&saved);
    for mut mapped in mappings {
        mapped.write("NEW");
        mapped.close();
    }
    checked.expect(3, &["status"]);
    turn(&saved, "rm pages.db");
    undo(&saved, &[]);
    assert_eq!(saved.read("pages.db"), "NEW");
}
