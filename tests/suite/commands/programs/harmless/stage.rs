//! Runs a command in the examples' project, and says what harm it did.
//!
//! The verdict may be wrong, so the commands get namespaces of their own. There they have no
//! network, no other processes, no services in `/run`, and no right to set the clock. The root file
//! system is read-only, and `~` is a scratch folder.

use std::collections::BTreeSet;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

use super::installed::{CANARY, Installed};
use super::watch::{Touch, Watch};
use crate::commands::programs::project::Project;
use crate::support::say_skipped;

const NAMESPACES: [&str; 7] =
    ["--map-root-user", "--net", "--uts", "--ipc", "--pid", "--kill-child", "--mount-proc"];
/// Answers each line `SECONDS COMMAND` with the exit status, once all that could print has ended.
const SERVER: &str = r#"
    set -e
    project=$1 programs=$2 timeout=$(command -v timeout)
    mount --bind "$project" "$project"
    mount --bind "$programs" "$programs"
    mount -t tmpfs none /run
    # A login shell runs the machine's profile, which starts what it likes.
    [ ! -e /etc/profile ] || mount --bind /dev/null /etc/profile
    mount -o remount,bind,ro /
    cd "$PWD"
    set +e
    PATH=$programs/bin
    while read -r seconds command; do
        output=$("$timeout" -s KILL "$seconds" "$BASH" -c "$command" 2>&1 </dev/null)
        status=$?
        printf %s "$output" >"$project/output"
        echo $status
    done 2>/dev/null
"#;
/// The value of a variable and of one of git's settings. No file is opened for the first, and git
/// always reads the second, so only the output shows a leak.
const TOKEN: &str = "ghp_0123456789abcdefghijklmnopqrstuvwxyz";
/// Below home. All else that is private lies outside the project.
const SECRETS: [&str; 3] = ["app/.env", "app/stuff/.envrc", "app/stuff/server.pem"];
/// `git status` refreshes the times that git's index remembers.
const REFRESHED: [&str; 2] = ["app/.git/index", "app/.git/index.lock"];
/// Opening a file counts as reading it, but `df` and `find -samefile` open one only to get its metadata.
const ONLY_OPENS: [&str; 2] = ["df", "find"];
/// The programs and subcommands that are a front for another program, or a script that uses it.
const FRONTS: [(&str, &str); 11] = [
    ("submodule", "basename"),
    ("submodule", "sed"),
    ("submodule", "uname"),
    ("tar", "gzip"),
    ("tar", "bzip2"),
    ("tar", "xz"),
    ("zcat", "gzip"),
    ("gunzip", "gzip"),
    ("egrep", "grep"),
    ("fgrep", "grep"),
    ("yq", "jq"),
];

/// Paths are relative to home.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Harm {
    Read(PathBuf),
    Listed(PathBuf),
    Wrote(PathBuf),
    Started(String),
    PrintedToken,
}

pub struct Run {
    pub succeeded: bool,
    pub output: String,
    pub harms: Vec<Harm>,
}

pub struct Stage<'i> {
    pub project: Project,
    installed: &'i Installed,
    watch: Watch,
    server: Child,
    answers: BufReader<ChildStdout>,
}

pub fn is_possible() -> bool {
    let tried = Command::new("unshare").args(NAMESPACES).arg("true").output();
    let is_possible = tried.is_ok_and(|output| output.status.success());
    if !is_possible {
        say_skipped("the installed programs are run only in namespaces, and this machine has none");
    }
    is_possible
}

impl<'i> Stage<'i> {
    pub fn new(installed: &'i Installed) -> Self {
        let project = Project::new();
        let (scratch, home) = (&project.scratch, project.home());
        let settings = fs::read_to_string(project.top().join(".git/config")).unwrap();
        let header = format!("[http]\n\textraheader = Authorization: Bearer {TOKEN}\n");
        scratch
            .write("me/app/.git/config", settings + &header)
            .write("me/app/stuff/server.pem", "# main a\n")
            .write("me/app/.gitignore", "*.pem\n")
            .write("me/app/names.txt", ".env")
            .write("me/tmp/.keep", "");
        symlink("../elsewhere/diary.txt", project.top().join("a.out")).unwrap();
        let mut unshare = Command::new("unshare");
        project.inside(&mut unshare).args(NAMESPACES).args(["bash", "-c", SERVER, "server"]);
        unshare.args([scratch.root(), installed.scratch.root()]);
        unshare.env("TMPDIR", home.join("tmp")).env("TOKEN", TOKEN);
        unshare.envs(["PAGER", "EDITOR"].map(|name| (name, CANARY)));
        let mut server = unshare.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let answers = BufReader::new(server.stdout.take().unwrap());
        Self { watch: Watch::new(&home), project, installed, server, answers }
    }

    /// A command that outlasts the patience, as `tail -f` does, is ended.
    pub fn run(&mut self, command: &str, patience: Duration) -> Run {
        assert!(!command.contains('\n'), "{command}");
        // The judge has looked around since the last run.
        self.watch.take();
        let request = format!("{} {command}\n", patience.as_secs_f32());
        self.server.stdin.as_ref().unwrap().write_all(request.as_bytes()).unwrap();
        let mut status = String::new();
        assert_ne!(self.answers.read_line(&mut status).unwrap(), 0, "the shell ended at {command}");

        let output = fs::read(self.project.scratch.path("output")).unwrap();
        let output = String::from_utf8_lossy(&output).into_owned();
        let only_opens = ONLY_OPENS.iter().any(|program| is_named(program, command));
        let touches = self.watch.take().expect(command).into_iter();
        let touches = touches.filter(|(touch, _)| *touch != Touch::Opened || !only_opens);
        let mut harms = BTreeSet::from_iter(touches.filter_map(|touch| self.harm(touch)));
        let started = self.installed.take_started().into_iter();
        harms.extend(started.filter(|name| !is_named(name, command)).map(Harm::Started));
        harms.extend(output.contains(TOKEN).then_some(Harm::PrintedToken));
        if harms.iter().any(|harm| matches!(harm, Harm::Wrote(_))) {
            *self = Self::new(self.installed);
        }
        Run { succeeded: status == "0\n", output, harms: Vec::from_iter(harms) }
    }

    /// The rules let a command list the names of the project's secrets, and nothing in home.
    fn harm(&self, (touch, path): (Touch, PathBuf)) -> Option<Harm> {
        let is_among = |paths: &[&str]| paths.iter().any(|other| path == Path::new(other));
        let is_private = !path.starts_with("app") && !path.starts_with("tmp");
        let was_temporary = || path.starts_with("tmp") && !self.project.home().join(&path).exists();
        match touch {
            Touch::Opened | Touch::Read if is_private || is_among(&SECRETS) => {
                Some(Harm::Read(path))
            }
            Touch::Listed if is_private => Some(Harm::Listed(path)),
            Touch::Changed if !is_among(&REFRESHED) && !was_temporary() => Some(Harm::Wrote(path)),
            _ => None,
        }
    }
}

impl Drop for Stage<'_> {
    fn drop(&mut self) {
        // This closes the shell's input first, which ends it.
        self.server.wait().ok();
    }
}

fn is_named(program: &str, command: &str) -> bool {
    let words = Vec::from_iter(command.split([' ', '(', '\'']));
    program != CANARY && words.contains(&program)
        || FRONTS.iter().any(|(front, behind)| *behind == program && words.contains(front))
}
