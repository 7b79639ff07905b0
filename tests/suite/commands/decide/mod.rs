//! `holdshort decide`, on real files under a scratch HOME.

mod command_line;
mod globs;
mod itself;
mod limits;
mod opaque;
mod paths;
mod patterns;
mod places;
mod protections;
mod rules_files;
mod secrets;

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Ran, Scratch};

const REMOTE: &str = "[remote \"origin\"]\n\turl = ../origin\n";

/// HOME is `me`, the project is `me/app`, and the temp folder is `temp`.
struct Machine(Scratch);

impl Machine {
    fn new() -> Self {
        let machine = Self(Scratch::new());
        let in_project = ".git/HEAD src/a.rs sub/b.txt notes.txt .env .env.example scripts/dev";
        for name in in_project.split(' ') {
            machine.0.write(&format!("me/app/{name}"), "text\n");
        }
        for name in ["me/.ssh/id_ed25519", "me/elsewhere/diary.txt", "temp/old/file"] {
            machine.0.write(name, "text\n");
        }
        machine.link("me/app/out", "../elsewhere").link("me/app/inner", "src");
        machine
    }

    /// The names count from the project, and have spaces between them.
    fn write(&self, names: &str, text: &str) -> &Self {
        for name in names.split(' ') {
            self.0.write(&format!("me/app/{name}"), text);
        }
        self
    }

    fn install(&self, program: &str) {
        let path = self.write(program, "").0.path("me/app").join(program);
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn link(&self, name: &str, target: &str) -> &Self {
        fs::create_dir_all(self.0.path(name).parent().unwrap()).unwrap();
        symlink(target, self.0.path(name)).unwrap();
        self
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.0.command(arguments);
        command.current_dir(self.0.path("me/app")).env_clear();
        command.env("HOME", self.0.path("me")).env("TMPDIR", self.0.path("temp"));
        command
    }

    fn run(&self, arguments: &[&str]) -> Ran {
        self.command(arguments).output().unwrap().into()
    }

    /// Saves rules with these keys, and gives the file's path.
    fn save(&self, name: &str, keys: &Value) -> String {
        let mut rules = keys.clone();
        (rules["format_version"], rules["kind"]) = (json!(1), json!("command-rules"));
        self.0.write(name, rules.to_string());
        self.0.path(name).to_str().unwrap().to_owned()
    }

    /// Each string's report. `@` stands for the scratch folder.
    fn reports(
        &self,
        rules: &Value,
        strings: &[&str],
        adjust: impl Fn(&mut Command),
    ) -> Vec<Value> {
        let root = self.0.root().to_str().unwrap();
        let line =
            |it: &&str| format!("{}\n", json!({"command": it.replace("@/", &format!("{root}/"))}));
        self.0.write("lines", String::from_iter(strings.iter().map(line)));
        let mut command =
            self.command(&["decide", "--batch", "--rules", &self.save("rules.json", rules)]);
        adjust(command.stdin(File::open(self.0.path("lines")).unwrap()));
        let ran = Ran::from(command.output().unwrap());
        assert_eq!((ran.status, ran.stdout.lines().count()), (0, strings.len()), "{}", ran.stderr);
        ran.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// Each line of `table` is a decision and a string.
    #[track_caller]
    fn expect(&self, rules: &Value, table: &str) {
        self.expect_with(rules, table, |_| {});
    }

    #[track_caller]
    fn expect_with(&self, rules: &Value, table: &str, adjust: impl Fn(&mut Command)) {
        let rows = table.lines().filter_map(|line| line.trim().split_once(' '));
        let (decisions, strings): (Vec<_>, Vec<_>) =
            rows.map(|(it, text)| (it, text.trim())).unzip();
        let reports = self.reports(rules, &strings, adjust);
        let rows = decisions.iter().zip(&strings).zip(&reports);
        let wrong = rows.filter(|((decision, _), report)| report["decision"] != **decision);
        let wrong = Vec::from_iter(wrong.map(|((decision, text), report)| {
            format!(
                "{text}\n    wanted {decision}, got {}: {}",
                report["decision"], report["reason"]
            )
        }));
        assert!(!strings.is_empty() && wrong.is_empty(), "{}", wrong.join("\n"));
    }
}

fn all_presets() -> Value {
    json!({"presets": ["read", "build", "edit", "commit", "github"]})
}

fn presets_and(more: &Value) -> Value {
    let mut rules = all_presets();
    rules.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    rules
}
