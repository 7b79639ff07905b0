//! Plans of generated trees, from the page cache.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use serde_json::json;
use tempfile::TempDir;

use crate::race::{Runner, find, race};

const FILES_IN_A_FOLDER: usize = 50;
pub const FILES_IN_A_PACKAGE: usize = 1_000;

pub struct Tree {
    folder: TempDir,
    files: Vec<String>,
}

impl Tree {
    pub fn new(format: u8, count: usize, size: fn(usize) -> u64) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let name = |index: usize| {
            let group = index / FILES_IN_A_FOLDER;
            let package = index / FILES_IN_A_PACKAGE;
            format!("src/package{package:02}/module{group:04}/file{index:06}.rs")
        };
        let files = Vec::from_iter((0..count).map(name));
        for (index, file) in files.iter().enumerate() {
            let path = folder.path().join(file);
            fs::create_dir_all(path.parent().unwrap_or(&path))?;
            io::copy(&mut io::repeat(index as u8).take(size(index)), &mut File::create(path)?)?;
        }
        let check = json!({"id": "a", "argv": ["true"], "cwd": ".", "required": true, "timeout_ms": 1, "max_output_bytes": 1});
        let policy = json!({
            "format_version": format, "kind": "check-policy", "inputs": ["src"], "checks": [check],
            "required_controls": [], "max_age_ms": 1
        });
        fs::write(folder.path().join("checks.json"), policy.to_string())?;
        // Writing back in the background would take a core from whoever runs then.
        Command::new("sync").status()?;
        Ok(Self { folder, files })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    pub fn plan(&self, label: &str, binary: &Path) -> Option<Runner> {
        Runner::new(label, binary, PLAN, self.folder.path(), "source_digest")
    }

    fn peer(&self, command: &str) -> Option<Runner> {
        let mut words = command.split(' ');
        let program = words.next()?;
        Runner::new(
            command,
            program,
            words.chain(self.files.iter().map(String::as_str)),
            self.folder.path(),
            "",
        )
    }

    fn print_memory(&self, label: &str, binary: &Path) -> Result<()> {
        self.print_memory_of(label, binary, &PLAN, &[], Stdio::null())
    }

    pub fn print_memory_of(
        &self,
        label: &str,
        binary: &Path,
        arguments: &[&str],
        variables: &[(&str, &Path)],
        input: Stdio,
    ) -> Result<()> {
        let Some(time) = find("time".as_ref()) else {
            println!("  (GNU time is not installed, so memory is not measured)");
            return Ok(());
        };
        let mut command = Command::new(time);
        let output = command
            .args(["-f", "%M"])
            .arg(binary)
            .args(arguments)
            .envs(variables.iter().copied())
            .current_dir(&self.folder)
            .stdin(input)
            .stdout(Stdio::null())
            .output()?;
        ensure!(output.status.success(), "{arguments:?} failed");
        let kibibytes: f64 = str::from_utf8(&output.stderr)?.trim().parse()?;
        println!("  {label:<28} {:>9.1} MB", kibibytes * 1.024e-3);
        Ok(())
    }
}

const PLAN: [&str; 4] = ["checks", "plan", "--config", "checks.json"];

/// From 0 to 12,000 bytes, 6,000 on average.
pub fn source_size(index: usize) -> u64 {
    (index as u64 * 7_919) % 12_001
}

pub fn measure(binary: &Path) -> Result<()> {
    let trees = [
        ("32 files of 2 MB", Tree::new(1, 32, |_| 2_000_000)?),
        ("9,700 files of 6 KB on average", Tree::new(1, 9_700, source_size)?),
    ];
    for (title, tree) in trees {
        let runners = [
            tree.peer("sha256sum"),
            tree.plan("holdshort, both passes", binary),
            tree.peer("openssl dgst -sha256"),
            tree.peer("cat"),
        ];
        race(&format!("Plan of {title}"), 21, runners)?;
        tree.print_memory("peak memory", binary)?;
    }
    let (small, large) = (Tree::new(2, 10_000, source_size)?, Tree::new(2, 100_000, source_size)?);
    race(
        "Format 2, by the number of files",
        9,
        [small.plan("10,000 files", binary), large.plan("100,000 files", binary)],
    )?;
    large.print_memory("peak memory, 100,000 files", binary)?;
    Tree::new(2, 1, |_| 3 << 30)?.print_memory("peak memory, a 3 GiB file", binary)
}
