//! A real git repository, with a HOME of its own.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::process::Command;

use crate::support::{Ran, Scratch};

pub struct Repository {
    folder: Scratch,
    pub home: Scratch,
}

impl Deref for Repository {
    type Target = Scratch;

    fn deref(&self) -> &Scratch {
        &self.folder
    }
}

impl Repository {
    pub fn new() -> Self {
        let repository = Self { folder: Scratch::new(), home: Scratch::new() };
        let config =
            "[user]\nname = t\nemail = t@example.com\n[protocol \"file\"]\nallow = always\n";
        repository.home.write(".gitconfig", config);
        repository.git(&["init", "-q"]);
        repository
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        self.folder.write(name, content);
        self
    }

    pub fn touch(&self, names: &[&str]) -> &Self {
        names.iter().for_each(|name| _ = self.write(name, "x"));
        self
    }

    pub fn isolated(&self, mut command: Command) -> Command {
        command.current_dir(self.root()).env_clear();
        command.env("PATH", std::env::var_os("PATH").unwrap());
        command.env("HOME", self.home.root()).env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        let ran = Ran::from(self.isolated(Command::new("git")).args(arguments).output().unwrap());
        assert_eq!(ran.status, 0, "{arguments:?}: {ran:?}");
        ran.stdout
    }

    pub fn commit(&self) -> &Self {
        self.git(&["add", "-A"]);
        self.git(&["commit", "-qm", "all"]);
        self
    }

    pub fn listed(&self, options: &[&str]) -> BTreeSet<String> {
        let listed = self.git(&[&["ls-files", "-z"], options].concat());
        listed.split_terminator('\0').map(String::from).collect()
    }

    pub fn init_command(&self, target: &str) -> Command {
        self.isolated(self.command(&["checks", "init", target, "--", "/bin/sh", "-c", "true"]))
    }

    #[track_caller]
    pub fn init(&self, target: &str) -> Ran {
        let ran = Ran::from(self.init_command(target).output().unwrap());
        assert_eq!(ran.status, 0, "{ran:?}");
        ran
    }

    /// The files of the target's plan, apart from the policy.
    #[track_caller]
    pub fn planned(&self, target: &str) -> BTreeSet<String> {
        let plan = self.run(&["checks", "plan", target]).json();
        let files =
            plan["inputs"].as_array().unwrap().iter().filter(|it| it["kind"] != "directory");
        let paths = files.map(|input| input["path"].as_str().unwrap().to_owned());
        paths.filter(|path| path != super::project::POLICY).collect()
    }

    #[track_caller]
    pub fn source_digest(&self, target: &str) -> serde_json::Value {
        self.run(&["checks", "plan", target]).json()["source_digest"].clone()
    }
}
