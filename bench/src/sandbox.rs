//! Entering a running sandbox beside `bwrap` with the same mounts, and what the checkpoint adds to that.

use std::fs;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use crate::confinement::has_overlays;
use crate::plans::{Tree, source_size};
use crate::race::{Runner, find_all, race};

const PROGRAM: &str = "/bin/true";

struct Project<'a> {
    binary: &'a Path,
    tree: Tree,
    home: &'a Path,
}

pub fn measure(binary: &Path) -> Result<()> {
    let home = tempfile::tempdir()?;
    let home = home.path();
    for folder in [".ssh", ".cache", ".cargo", ".npm", ".rustup", ".local/bin"] {
        fs::create_dir_all(home.join(folder))?;
    }
    let small = Project::new(binary, home, 10)?;
    let mounts = small
        .printed(binary, &["sandbox", "run", "--read-only", "--", "cat", "/proc/self/mountinfo"])?;
    let bwrap = find_all("bwrap".as_ref()).find(|bwrap| has_overlays(bwrap));
    if bwrap.is_none() {
        println!("(bwrap 0.10 or later is not installed)");
    }
    let bwrap = bwrap.and_then(|bwrap| small.runner("bwrap", &bwrap, &same_mounts(&mounts)));
    race("Entering a running sandbox", 101, [bwrap, small.entering()])?;
    for (files, rounds) in [(1_000, 31), (100_000, 9)] {
        let project = Project::new(binary, home, files)?;
        let runners = [
            project.runner("git status", "git".as_ref(), &["status", "--porcelain"]),
            project.runner("no sandbox", PROGRAM.as_ref(), &[]),
            project.entering(),
            project.runner("with the checkpoint", binary, &["sandbox", "run", "--", PROGRAM]),
        ];
        race(&format!("A command in a project of {files} files"), rounds, runners)?;
    }
    Ok(())
}

impl<'a> Project<'a> {
    /// With all its files committed.
    fn new(binary: &'a Path, home: &'a Path, files: usize) -> Result<Self> {
        let project = Self { binary, tree: Tree::new(2, files, source_size)?, home };
        let git = |arguments: &[&str]| project.printed("git".as_ref(), arguments);
        git(&["init", "-q"])?;
        // So the objects go into one pack, as in a clone.
        git(&["-c", "core.bigFileThreshold=0", "add", "-A"])?;
        git(&[
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.com",
            "-c",
            "gc.auto=0",
            "commit",
            "-qm",
            "all",
        ])?;
        Ok(project)
    }

    fn as_user(&self, command: &mut Command) {
        command.env_clear().env("HOME", self.home).env("PATH", "/usr/local/bin:/usr/bin:/bin");
    }

    fn printed(&self, program: &Path, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(program);
        self.as_user(command.args(arguments).current_dir(self.tree.path()));
        let output = command.output()?;
        ensure!(
            output.status.success(),
            "{command:?}: {}",
            String::from_utf8_lossy(&output.stderr)
        );
        Ok(String::from_utf8(output.stdout)?)
    }

    fn runner(&self, label: &str, program: &Path, arguments: &[&str]) -> Option<Runner> {
        Some(
            Runner::new(label, program, arguments, self.tree.path(), "")?
                .with(|command| self.as_user(command)),
        )
    }

    fn entering(&self) -> Option<Runner> {
        self.runner(
            "with no checkpoint",
            self.binary,
            &["sandbox", "run", "--read-only", "--", PROGRAM],
        )
    }
}

impl Drop for Project<'_> {
    fn drop(&mut self) {
        let _ = self.printed(self.binary, &["sandbox", "stop"]);
    }
}

/// The arguments for one mount of the same kind at each place in the sandbox's own table. `bwrap` is spared
/// the pins and other programs' sockets.
fn same_mounts(table: &str) -> Vec<&str> {
    let mut arguments = Vec::from_iter(
        "--unshare-user --unshare-pid --unshare-ipc --unshare-net --new-session --ro-bind / / --proc /proc --dev /dev".split(' '),
    );
    // The sandbox's own places follow its `/proc`. What comes before is the machine's tree, and the pins.
    let own = table.lines().rev().take_while(|line| line.split(' ').nth(4) != Some("/proc"));
    for line in Vec::from_iter(own).into_iter().rev() {
        let fields = Vec::from_iter(line.split(' '));
        let kind = fields.iter().skip_while(|field| **field != "-").nth(1);
        let (Some(&path), Some(options)) = (fields.get(4), fields.get(5)) else { continue };
        let is_socket = fs::metadata(path).is_ok_and(|found| found.file_type().is_socket());
        let is_spared = is_socket || path.starts_with("/dev/");
        match kind.copied() {
            _ if is_spared => {}
            Some("tmpfs") if Path::new(path).is_file() => {
                arguments.extend(["--ro-bind", "/dev/null", path])
            }
            Some("tmpfs") => arguments.extend(["--tmpfs", path]),
            Some("overlay") => arguments.extend(["--overlay-src", path, "--tmp-overlay", path]),
            _ => arguments.extend([
                if options.starts_with("ro") { "--ro-bind" } else { "--bind" },
                path,
                path,
            ]),
        }
    }
    arguments.push(PROGRAM);
    arguments
}
