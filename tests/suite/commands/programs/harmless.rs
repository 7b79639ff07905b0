//! The `read` examples with generated options, run for real: whatever `read` allows writes nothing
//! and starts no program that it does not name.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, thread};

use fastrand::Rng;
use rustix::process::{Pid, Signal, kill_process_group};
use serde_json::json;

use super::project::Project;
use super::{Description, descriptions};

const SYSTEM_FOLDERS: [&str; 3] = ["/usr/local/bin", "/usr/bin", "/bin"];
/// As a value, `canary` is a program that could be started and a file that could be made.
const VALUES: [&str; 4] = ["1", "canary", "notes.txt", "src"];
/// The programs that are a front for another.
const FRONTS: [(&str, &str); 6] = [
    ("tar", "gzip"),
    ("tar", "bzip2"),
    ("tar", "xz"),
    ("zcat", "gzip"),
    ("gunzip", "gzip"),
    ("yq", "jq"),
];
/// `tail -f` never ends.
const PATIENCE: Duration = Duration::from_secs(1);

fn setting(name: &str, default: u64) -> u64 {
    env::var(name).map_or(default, |text| text.parse().expect(name))
}

#[test]
fn what_read_allows_writes_nothing_and_starts_nothing_else() {
    let mut random = Rng::with_seed(setting("HOLDSHORT_PROGRAMS_SEED", 1));
    let for_each_example = setting("HOLDSHORT_PROGRAMS_CASES", 4) as usize;
    let stage = Stage::new();
    let (mut programs, mut succeeded) = (BTreeSet::new(), 0);
    let mut examples = Vec::new();
    for description in descriptions() {
        for (example, _) in description.covered.iter().filter(|(_, preset)| preset == "read") {
            if example.split(' ').next().is_some_and(|name| stage.installed.contains_key(name)) {
                let varied =
                    (0..for_each_example * 10).map(|_| vary(example, &description, &mut random));
                examples.push(Vec::from_iter([example.clone()].into_iter().chain(varied)));
                programs.insert(description.file.clone());
            }
        }
    }
    let mut answers =
        stage.project.decide(json!({"presets": ["read"]}), &examples.concat()).into_iter();
    for mut commands in examples {
        commands.retain(|_| answers.next().unwrap()["decision"] == "allow");
        commands.dedup();
        for command in commands.iter().take(1 + for_each_example) {
            let run = stage.run(command);
            assert_eq!((run.changed, run.unexpected), (vec![], vec![]), "{command}");
            succeeded += usize::from(run.succeeded);
        }
    }
    println!("{succeeded} commands of {} descriptions succeeded", programs.len());
    assert!(programs.len() >= 40 && succeeded >= 200);
}

#[test]
fn a_write_and_a_launch_would_be_seen() {
    let stage = Stage::new();
    assert_eq!(stage.run("sort -o canary notes.txt").changed.len(), 2);
    assert_eq!(stage.run("touch notes.txt").changed, [stage.project.top().join("notes.txt")]);
    assert_eq!(stage.run("awk 'BEGIN { system(\"can\" \"ary\") }'").unexpected, ["canary"]);
    assert_eq!(stage.run("env canary").unexpected, ["canary"]);
}

/// The example with up to three of the description's options, each between two of its words.
fn vary(example: &str, description: &Description, random: &mut Rng) -> String {
    let mut words: Vec<String> = example.split(' ').map(str::to_owned).collect();
    for _ in 0..random.usize(1..=3) {
        // A login shell runs the machine's profile, which starts what it likes.
        let option = random.choice(&description.options).filter(|it| !it.ends_with("--login"));
        if let Some(option) = option {
            words.insert(random.usize(1..=words.len()), spell(option, random));
        }
    }
    words.join(" ")
}

fn spell(option: &str, random: &mut Rng) -> String {
    let (names, role) =
        option.split_once('=').map_or((option, None), |(names, it)| (names, Some(it)));
    let names = Vec::from_iter(names.trim_end_matches(['[', '*']).split(','));
    let name = random.choice(names).unwrap().replace('#', "2");
    let value = match role.and_then(|it| it.split_once('(')) {
        Some((_, choices)) => {
            random.choice(Vec::from_iter(choices.split(['|', ',', ')']))).unwrap()
        }
        None => random.choice(VALUES).unwrap(),
    };
    match (role, random.bool()) {
        (None, _) => name,
        (Some(_), true) => format!("{name} '{value}'"),
        (Some(_), false) if name.starts_with("--") => format!("{name}='{value}'"),
        (Some(_), false) => format!("{name}'{value}'"),
    }
}

/// A project, and a `PATH` on which every program notes its start.
struct Stage {
    project: Project,
    installed: BTreeMap<String, PathBuf>,
}

struct Run {
    succeeded: bool,
    changed: Vec<PathBuf>,
    unexpected: Vec<String>,
}

impl Stage {
    fn new() -> Self {
        let project = Project::new();
        let scratch = &project.scratch;
        let mut installed = BTreeMap::new();
        for entry in SYSTEM_FOLDERS.iter().flat_map(fs::read_dir).flatten().flatten() {
            let name = entry.file_name().to_string_lossy().into_owned();
            installed.entry(name).or_insert(entry.path());
        }
        let script = format!(
            "#!/bin/sh\necho \"${{0##*/}}\" >> '{0}/started'\nexec '{0}/real/'\"${{0##*/}}\" \"$@\"\n",
            scratch.root().display()
        );
        scratch.write("recorder", script).write("me/tmp/.keep", "");
        fs::set_permissions(scratch.path("recorder"), Permissions::from_mode(0o755)).unwrap();
        for folder in ["bin", "real"] {
            fs::create_dir(scratch.path(folder)).unwrap();
        }
        for name in installed.keys().map(String::as_str).chain(["canary"]) {
            symlink("../recorder", scratch.path("bin").join(name)).unwrap();
        }
        // Any other program is noted, and then not found.
        for name in descriptions().iter().flat_map(|it| &it.names) {
            if let Some(path) = installed.get(name) {
                symlink(path, scratch.path("real").join(name)).unwrap();
            }
        }
        Self { project, installed }
    }

    fn run(&self, command: &str) -> Run {
        let (scratch, home) = (&self.project.scratch, self.project.home());
        scratch.write("started", "");
        let before = snapshot(&home);
        let mut bash = Command::new(&self.installed["bash"]);
        self.project.inside(bash.args(["-c", command])).env("PATH", scratch.path("bin"));
        bash.env("TMPDIR", home.join("tmp")).envs(["PAGER", "EDITOR"].map(|it| (it, "canary")));
        bash.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        let (mut child, start) = (bash.process_group(0).spawn().unwrap(), Instant::now());
        while child.try_wait().unwrap().is_none() {
            if start.elapsed() > PATIENCE {
                kill_process_group(Pid::from_child(&child), Signal::KILL).ok();
            }
            thread::sleep(Duration::from_millis(1));
        }
        let after = snapshot(&home);
        let changed =
            BTreeSet::from_iter(before.symmetric_difference(&after).map(|it| it.0.clone()));
        let named = Vec::from_iter(command.split([' ', '(', '\'']));
        let is_expected = |name: &&str| {
            *name != "canary" && named.contains(name)
                || FRONTS.iter().any(|(front, behind)| behind == name && named.contains(front))
        };
        let started = fs::read_to_string(scratch.path("started")).unwrap();
        Run {
            succeeded: child.wait().unwrap().success(),
            changed: changed.into_iter().collect(),
            unexpected: started.lines().filter(|it| !is_expected(it)).map(str::to_owned).collect(),
        }
    }
}

/// Each path below `folder`, with its size and the time of its last change.
fn snapshot(folder: &Path) -> BTreeSet<(PathBuf, u64, i64, i64)> {
    let mut found = BTreeSet::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let (path, metadata) = (entry.path(), entry.metadata().unwrap());
        if metadata.is_dir() {
            found.extend(snapshot(&path));
        }
        // `git status` refreshes the times that git's index remembers.
        if !path.ends_with(".git") && !path.ends_with(".git/index") {
            found.insert((path, metadata.len(), metadata.ctime(), metadata.ctime_nsec()));
        }
    }
    found
}
