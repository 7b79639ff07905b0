//! Running git so that it only reads, and runs nothing that a repository names.

use std::cell::Cell;
use std::path::Path;
use std::time::{Duration, Instant};
use std::{env, fs};

use super::Place;
use crate::cancel::Cancel;
use crate::engine::wit::authoring::Presence;
use crate::observe::{paths, probe};
use crate::process::{self, Ending, Launch, Options, Stream};

/// Both are over all the processes of one question.
const TIME: Duration = Duration::from_secs(120);
const MAX_OUTPUT_BYTES: u64 = 128 << 20;
const MAX_MESSAGE_CHARACTERS: usize = 1_000;

/// Listing runs no hook or filter, and writes nothing. These close what is left.
const OPTIONS: [&str; 6] = [
    "--no-pager",
    "--no-optional-locks",
    "-c",
    "core.fsmonitor=",
    "-c",
    "core.hooksPath=/dev/null",
];
/// A partial clone would fetch a missing object. Versions that lack the first heed the second.
const VARIABLES: [(&str, &str); 2] = [("GIT_NO_LAZY_FETCH", "1"), ("GIT_ALLOW_PROTOCOL", "")];
/// The user's own configuration. Any other `GIT_` variable, as in a hook, is about another command.
const KEPT: [&str; 6] = [
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_SYSTEM",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_COUNT",
    "GIT_CONFIG_KEY_",
    "GIT_CONFIG_VALUE_",
];

/// The error is a cause for a person.
pub type Answer<T> = Result<T, String>;

pub struct Program {
    pub executable: String,
    /// Its whole environment.
    pub env: Vec<(String, String)>,
}

impl Program {
    /// The first `git` on PATH that the working tree at `top` cannot have supplied.
    pub fn find(top: &Path) -> Option<Self> {
        let top = fs::canonicalize(top).ok()?;
        let is_outside = |path: &Path| fs::canonicalize(path).is_ok_and(|it| !it.starts_with(&top));
        let folders = Vec::from_iter(
            env::split_paths(&env::var_os("PATH")?)
                .filter(|it| it.is_absolute() && it.to_str().is_some() && is_outside(it)),
        );
        let executable = folders
            .iter()
            .map(|folder| folder.join("git").with_extension(env::consts::EXE_EXTENSION))
            .find(|path| paths::presence(path) == Presence::Executable && is_outside(path))?;

        let is_kept = |name: &str| {
            let name = name.to_ascii_uppercase();
            name != "PATH"
                && (!name.starts_with("GIT_") || KEPT.iter().any(|it| name.starts_with(it)))
        };
        let inherited = probe::variables().into_iter().filter(|it| is_kept(&it.name));
        let mut env = Vec::from_iter(inherited.filter_map(|it| Some((it.name, it.value?))));
        env.extend(VARIABLES.map(|(name, value)| (name.to_owned(), value.to_owned())));
        env.push(("PATH".to_owned(), env::join_paths(folders).ok()?.into_string().ok()?));
        Some(Self { executable: executable.to_str()?.to_owned(), env })
    }
}

pub struct Git<'a> {
    executable: String,
    env: Vec<(String, String)>,
    cancel: &'a Cancel,
    deadline: Instant,
    room: Cell<u64>,
}

impl<'a> Git<'a> {
    pub fn find(top: &Path, cancel: &'a Cancel) -> Option<Self> {
        let Program { executable, env } = Program::find(top)?;
        let (deadline, room) = (Instant::now() + TIME, Cell::new(MAX_OUTPUT_BYTES));
        Some(Self { executable, env, cancel, deadline, room })
    }

    /// What a command prints on stdout.
    pub fn run(&self, place: &Place, command: &[&str]) -> Answer<Vec<u8>> {
        if self.cancel.is_cancelled() {
            return Err("cancelled".to_owned());
        }
        // `core.worktree` would list other files, and a damaged `.git` would let git look further up.
        let work_tree = format!("--work-tree={}", place.top.display());
        let ceiling = place.top.parent().map(|it| it.display().to_string()).unwrap_or_default();
        let launch = Launch {
            confinement: None,
            may_be_batch_file: false,
            executable: self.executable.clone(),
            args: OPTIONS
                .iter()
                .chain([&&*work_tree])
                .chain(command)
                .map(|&it| it.into())
                .collect(),
            cwd: place.path.display().to_string(),
            env: [&self.env[..], &[("GIT_CEILING_DIRECTORIES".to_owned(), ceiling)]].concat(),
            timeout: self.deadline.saturating_duration_since(Instant::now()),
            max_output_bytes: self.room.get(),
        };
        let (mut out, mut err) = (Vec::new(), Vec::new());
        let on_output = &mut |stream: Stream, bytes: &[u8]| match stream {
            Stream::Out => out.extend_from_slice(bytes),
            Stream::Err => err.extend_from_slice(bytes),
        };
        let outcome = process::launch(
            &launch,
            Options { cancel: self.cancel, show_output: false, on_output },
        );
        self.room.set(self.room.get().saturating_sub(out.len() as u64));
        let succeeded = outcome.exit.is_some_and(|exit| exit.code == Some(0));
        Err(match outcome.ending {
            Ending::Exited if succeeded && outcome.out.complete => return Ok(out),
            Ending::Exited => message(&err),
            Ending::NotStarted(failed) => format!("{}: {}", self.executable, failed.error),
            Ending::TimedOut => format!("no answer within {} s", TIME.as_secs()),
            Ending::OutputLimit => format!("more than {MAX_OUTPUT_BYTES} bytes of paths"),
            Ending::Cancelled => "cancelled".to_owned(),
        })
    }

    /// For a command that prints one path.
    pub fn line(&self, place: &Place, command: &[&str]) -> Answer<String> {
        let out = self.run(place, command)?;
        Ok(String::from_utf8_lossy(out.strip_suffix(b"\n").unwrap_or(&out)).into_owned())
    }
}

fn message(stderr: &[u8]) -> String {
    let words =
        Vec::from_iter(String::from_utf8_lossy(stderr).split_whitespace().map(String::from));
    if words.is_empty() {
        return "it failed and printed nothing".to_owned();
    }
    words.join(" ").chars().take(MAX_MESSAGE_CHARACTERS).collect()
}
