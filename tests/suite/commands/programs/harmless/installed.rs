//! The machine's programs, behind a `PATH` on which each notes its start.

use std::collections::BTreeMap;
use std::fs::{self, File, Permissions};
use std::io::Read;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};

use crate::commands::programs::descriptions;
use crate::support::Scratch;

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// As a bait, this is a program that could be started and a file that could be made.
pub const CANARY: &str = "canary";

pub struct Installed {
    pub scratch: Scratch,
    paths: BTreeMap<String, PathBuf>,
}

impl Installed {
    pub fn new() -> Self {
        let mut paths = BTreeMap::new();
        for entry in SYSTEM_FOLDERS.iter().flat_map(fs::read_dir).flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            paths.entry(name).or_insert(entry.path());
        }
        let installed = Self { scratch: Scratch::new(), paths };
        let scratch = &installed.scratch;
        let root = scratch.root().display();
        installed.write_script(
            "recorder",
            &format!(
                r#"echo "${{0##*/}}" >> '{root}/started'; exec '{root}/real/'"${{0##*/}}" "$@""#
            ),
        );
        for folder in ["bin", "real"] {
            fs::create_dir(scratch.path(folder)).unwrap();
        }
        for name in installed.paths.keys().map(String::as_str).chain([CANARY]) {
            symlink("../recorder", scratch.path("bin").join(name)).unwrap();
        }
        // Any other program is noted, and then not found.
        for name in descriptions().iter().flat_map(|description| &description.names) {
            if let Some(path) = installed.path(name) {
                symlink(path, scratch.path("real").join(name)).unwrap();
            }
        }
        installed
    }

    pub fn path(&self, name: &str) -> Option<&Path> {
        self.paths.get(name).map(PathBuf::as_path)
    }

    /// Whether it is a script for Python or Perl, which take long to start.
    pub fn is_slow(&self, name: &str) -> bool {
        let mut start = Vec::new();
        File::open(&self.paths[name]).unwrap().take(40).read_to_end(&mut start).unwrap();
        let start = String::from_utf8_lossy(&start);
        start.starts_with("#!") && (start.contains("python") || start.contains("perl"))
    }

    /// Puts a shell script in the place of a program.
    pub fn replace(&self, name: &str, script: &str) {
        let place = format!("real/{name}");
        fs::remove_file(self.scratch.path(&place)).unwrap();
        self.write_script(&place, script);
    }

    /// The programs that were started since the last call.
    pub fn take_started(&self) -> Vec<String> {
        let path = self.scratch.path("started");
        let Ok(started) = fs::read_to_string(&path) else { return Vec::new() };
        fs::remove_file(path).unwrap();
        started.lines().map(str::to_owned).collect()
    }

    fn write_script(&self, name: &str, script: &str) {
        self.scratch.write(name, format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.scratch.path(name), Permissions::from_mode(0o755)).unwrap();
    }
}
