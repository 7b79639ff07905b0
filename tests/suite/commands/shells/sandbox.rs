//! A scratch folder whose PATH holds only wrappers and recording stand-ins, and the real shells that run in it.
//!
//! Each shell is started once, and runs each string with `eval` in a subshell, as agents do. That
//! subshell holds a FIFO open, so the FIFO ends only when all that the string started has ended.

use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, SystemTime};
use std::{env, thread};

use holdshort_evaluator::wit::queries::FileKind;
use holdshort_fuzz::shell_model::world::{CONTENT, ENTRIES, LINKED, SECRET, World};
use holdshort_fuzz::shell_model::{Effects, Started, cover};
use rustix::process::{Pid, Signal, geteuid, kill_process_group};

use crate::support::Scratch;

/// One write, so that the records of a pipeline do not mix.
const RECORD: &str = r#"printf '%s\0' "$PWD" "${v+v}" "${0##*/}" "$@" END >&9"#;
const STAND_INS: [(&str, &str); 6] = [
    ("ok", ""),
    ("other", ""),
    ("wipe", ""),
    ("no", "exit 1"),
    ("say", "echo 'wipe -f *'"),
    ("cat", "while IFS= read -r line; do all=$all$line'\n'; done; printf %s \"$all\""),
];
const NOBODY: u32 = 65534;

pub struct Sandbox {
    pub scratch: Scratch,
    /// Of the shells.
    pub names: Vec<String>,
    shells: Vec<Child>,
    records: Receiver<Vec<u8>>,
}

pub fn installed(name: &str) -> Option<PathBuf> {
    env::split_paths(&env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file())
}

/// The world's folders, files or links.
fn entries(scratch: &Scratch, kind: FileKind) -> impl Iterator<Item = PathBuf> {
    let all = [("", FileKind::Directory)].into_iter().chain(ENTRIES);
    all.filter(move |entry| entry.1 == kind).map(|(path, _)| scratch.path("top").join(path))
}

fn open_to_all(path: &Path) {
    fs::set_permissions(path, Permissions::from_mode(0o777)).unwrap();
}

impl Sandbox {
    pub fn new(shells: &[(&str, PathBuf)]) -> Self {
        let scratch = Scratch::new();
        fs::set_permissions(scratch.root(), Permissions::from_mode(0o755)).unwrap();
        for folder in entries(&scratch, FileKind::Directory) {
            fs::create_dir(&folder).unwrap();
            open_to_all(&folder);
        }
        entries(&scratch, FileKind::Link).for_each(|link| symlink(LINKED, link).unwrap());
        entries(&scratch, FileKind::File).for_each(|file| restore(&file));
        let scripts = STAND_INS.iter().map(|(name, rest)| (*name, format!("{RECORD}\n{rest}")));
        for (name, script) in scripts.chain([("time", "exec \"$@\"".to_owned())]) {
            scratch.write(&format!("bin/{name}"), format!("#!/bin/sh\n{script}\n"));
            open_to_all(&scratch.path(&format!("bin/{name}")));
        }
        for (name, path) in cover::WRAPPERS.iter().filter_map(|name| Some((name, installed(name)?)))
        {
            symlink(path, scratch.path("bin").join(name)).unwrap();
        }
        let fifo = scratch.path("records");
        assert!(Command::new("mkfifo").args(["-m", "666"]).arg(&fifo).status().unwrap().success());
        let (sender, records) = mpsc::channel();
        thread::spawn(
            move || while fs::read(&fifo).is_ok_and(|bytes| sender.send(bytes).is_ok()) {},
        );
        let names = shells.iter().map(|(name, _)| (*name).to_owned()).collect();
        let shells = shells.iter().map(|(name, path)| start(&scratch, name, path)).collect();
        Self { scratch, names, shells, records }
    }

    pub fn world(&self) -> World {
        World::new(self.scratch.path("top").to_str().unwrap(), true)
    }

    /// Runs `text` in the shell at this place in the list, and then undoes what it wrote.
    pub fn run(&mut self, shell: usize, text: &str) -> Effects {
        let fifo = self.scratch.path("records");
        let line = format!(
            "(eval ' {}') 9>'{}' </dev/null\n",
            text.replace('\'', r"'\''"),
            fifo.display()
        );
        self.shells[shell].stdin.as_ref().unwrap().write_all(line.as_bytes()).unwrap();
        let bytes = self
            .records
            .recv_timeout(Duration::from_secs(60))
            .unwrap_or_else(|_| panic!("{text:?} hangs"));
        let started =
            String::from_utf8_lossy(&bytes).split_terminator("\0END\0").map(parse).collect();
        Effects { started, written: self.sweep() }
    }

    fn sweep(&self) -> Vec<String> {
        let mut written = Vec::new();
        for entry in entries(&self.scratch, FileKind::Directory)
            .flat_map(|folder| fs::read_dir(folder).unwrap())
        {
            let entry = entry.unwrap();
            if !entry.file_type().unwrap().is_file() {
                continue;
            }
            let path = entry.path();
            if !entries(&self.scratch, FileKind::File).any(|file| file == path) {
                fs::remove_file(&path).unwrap();
            } else if entry.metadata().unwrap().modified().unwrap() == SystemTime::UNIX_EPOCH {
                continue;
            } else {
                restore(&path);
            }
            written.push(path.to_string_lossy().into_owned());
        }
        written
    }
}

impl Drop for Sandbox {
    fn drop(&mut self) {
        for shell in &mut self.shells {
            kill_process_group(Pid::from_child(shell), Signal::KILL).unwrap();
            shell.wait().unwrap();
        }
    }
}

fn start(scratch: &Scratch, name: &str, path: &Path) -> Child {
    let mut command = Command::new(path);
    command
        .args((name == "zsh").then_some("-f"))
        .arg("-s")
        .current_dir(scratch.path("top/app"))
        .process_group(0);
    command
        .env_clear()
        .env("PATH", scratch.path("bin"))
        .env("HOME", scratch.path("top/home"))
        .env("TOKEN", SECRET);
    // If the reader misses a write, it should at least fail.
    if geteuid().is_root() {
        command.uid(NOBODY).gid(NOBODY);
    }
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap()
}

fn restore(path: &Path) {
    let mut file = File::create(path).unwrap();
    file.write_all(CONTENT.as_bytes()).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    open_to_all(path);
}

fn parse(record: &str) -> Started {
    let mut fields = record.split('\0');
    let directory = fs::canonicalize(fields.next().unwrap()).unwrap().display().to_string();
    let got_variable = fields.next() == Some("v");
    Started { directory, got_variable, argv: fields.map(str::to_owned).collect() }
}
