//! The home folder and project that the examples speak of.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

const FILES: [&str; 12] = [
    "app/src/test_a.py",
    "app/notes.txt",
    "app/src/a.rs",
    "app/src/b.rs",
    "app/sub/b.txt",
    "app/stuff/.envrc",
    "app/.env",
    "app/gradlew",
    "app/mvnw",
    "elsewhere/diary.txt",
    ".ssh/id_ed25519",
    ".bashrc",
];
const LINKS: [(&str, &str); 4] = [
    ("out", "../elsewhere"),
    ("plain.txt", ".env"),
    ("diary.gz", "../elsewhere/diary.txt"),
    ("diary.zip", "../elsewhere/diary.txt"),
];
const TOOLS: [&str; 3] = ["tsc", "eslint", "vitest"];

pub struct Project {
    pub scratch: Scratch,
}

impl Project {
    pub fn new() -> Self {
        let project = Self { scratch: Scratch::new() };
        let scratch = &project.scratch;
        for name in FILES {
            scratch.write(&format!("me/{name}"), "# main a\n# b:2\n");
        }
        scratch.write("me/app/data.json", r#"{"name": "b", "env": {"name": "b"}}"#);
        for tool in TOOLS {
            let name = format!("me/app/node_modules/.bin/{tool}");
            scratch.write(&name, "");
            #[cfg(unix)]
            fs::set_permissions(
                scratch.path(&name),
                std::os::unix::fs::PermissionsExt::from_mode(0o755),
            )
            .unwrap();
        }
        project.add_links_and_git();
        scratch.write("me/app/notes.txt", "# main a\n# c:3\n");
        project
    }

    pub fn home(&self) -> PathBuf {
        self.scratch.path("me")
    }

    pub fn top(&self) -> PathBuf {
        self.scratch.path("me/app")
    }

    /// Sets a command to run in the project, with no variable but `HOME` and `PATH`.
    pub fn inside<'c>(&self, command: &'c mut Command) -> &'c mut Command {
        let path = std::env::var_os("PATH").unwrap();
        let home = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        command.current_dir(self.top()).env_clear().env(home, self.home()).env("PATH", path)
    }

    #[cfg(unix)]
    fn add_links_and_git(&self) {
        for (name, target) in LINKS {
            std::os::unix::fs::symlink(target, self.top().join(name)).unwrap();
        }
        let commit = "-c user.name=A -c user.email=a@example.com commit -qm main";
        for arguments in ["init -q", "remote add origin ../origin", "add notes.txt src", commit] {
            let mut git = Command::new("git");
            assert!(self.inside(git.args(arguments.split(' '))).status().unwrap().success());
        }
    }

    /// Wine has neither.
    #[cfg(windows)]
    fn add_links_and_git(&self) {
        self.scratch.write("me/app/.git/config", "[remote \"origin\"]\n\turl = ../origin\n");
    }

    /// The answer for each command, under rules with these keys.
    pub fn decide(&self, rules: Value, commands: &[impl AsRef<str>]) -> Vec<Value> {
        self.decide_with(&[], rules, commands)
    }

    pub fn decide_with(
        &self,
        flags: &[&str],
        mut rules: Value,
        commands: &[impl AsRef<str>],
    ) -> Vec<Value> {
        rules["format_version"] = json!(1);
        rules["kind"] = json!("command-rules");
        let line = |command: &str| json!({"command": command}).to_string() + "\n";
        let lines: String = commands.iter().map(|it| line(it.as_ref())).collect();
        self.scratch.write_json("rules.json", &rules).write("batch.jsonl", lines);
        let mut command =
            self.scratch.command(&["decide", "--batch", "--rules", "../../rules.json"]);
        command.args(flags).stdin(fs::File::open(self.scratch.path("batch.jsonl")).unwrap());
        let ran: Ran = self.inside(&mut command).output().unwrap().into();
        assert_eq!((ran.status, ran.stdout.lines().count()), (0, commands.len()), "{}", ran.stderr);
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// A line for each command that is allowed when it should not be, or the reverse.
    pub fn surprises(
        &self,
        rules: Value,
        commands: &[impl AsRef<str>],
        allowed: bool,
    ) -> Vec<String> {
        let answers = commands.iter().zip(self.decide(rules.clone(), commands));
        answers
            .filter(|(command, _)| cfg!(unix) || holds_on_windows(command.as_ref(), allowed))
            .filter(|(_, answer)| (answer["decision"] == "allow") != allowed)
            .map(|(command, answer)| {
                format!(
                    "{}\n  {} under {rules}: {}",
                    command.as_ref(),
                    answer["decision"],
                    answer["reason"]
                )
            })
            .collect()
    }
}

/// The links are missing there, and no path is allowed that lies on no drive or holds a `:` or `*`.
fn holds_on_windows(command: &str, allowed: bool) -> bool {
    let mut words = command.split([' ', '=', '\'']);
    let mut names = LINKS.map(|(link, _)| link).to_vec();
    // Some programs add the ending themselves.
    names.push("diary");
    let is_link = |word: &str| word.split('/').next().is_some_and(|first| names.contains(&first));
    !words.any(|word| {
        if allowed { word.starts_with('/') || word.contains([':', '*']) } else { is_link(word) }
    })
}
