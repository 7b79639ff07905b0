//! The one runner of git: finding a git that the project cannot have supplied, and launching it.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs};

use super::objects::ObjectDigests;
use crate::cancel::Cancel;
use crate::engine::wit::authoring::Presence;
use crate::engine::wit::sources::{GitExit, GitRun};
use crate::engine::wit::types::{Document, ReadFailure};
use crate::observe::{paths, probe, read_selected};
use crate::process::{self, Ending, Launch, Options, Stream};

const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_POINTER_BYTES: u32 = 8 << 10;
const MAX_MESSAGE_CHARACTERS: usize = 1_000;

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

pub struct Git<'a> {
    executable: String,
    /// All that it inherits.
    env: Vec<(String, String)>,
    cancel: &'a Cancel,
}

impl<'a> Git<'a> {
    /// The first `git` on PATH that no command at work in `top` can have supplied.
    pub fn find(top: &Path, cancel: &'a Cancel) -> Option<Self> {
        let open = open_to_commands(&fs::canonicalize(top).ok()?);
        // A link in an open folder could be turned elsewhere after it is followed here.
        let is_outside = |path: &Path| {
            path.ancestors().all(|step| {
                fs::canonicalize(step)
                    .is_ok_and(|real| !open.iter().any(|folder| real.starts_with(folder)))
            })
        };
        let mut folders = Vec::from_iter(
            env::split_paths(&env::var_os("PATH")?)
                .filter(|folder| folder.is_absolute() && folder.to_str().is_some()),
        );
        let executable = folders
            .iter()
            .map(|folder| folder.join("git").with_extension(env::consts::EXE_EXTENSION))
            .filter(|path| paths::presence(path) == Presence::Executable)
            .find_map(|path| {
                // Whoever made a link to the system's git, that can be run by its own path.
                let real = fs::canonicalize(&path).ok();
                let system = real.filter(|real| real.starts_with("/usr") && real.ends_with("git"));
                [path].into_iter().chain(system).find(|path| is_outside(path))
            })?;
        folders.retain(|folder| is_outside(folder));
        // An empty PATH would name the working folder.
        if folders.is_empty() {
            folders.extend(executable.parent().map(Path::to_owned));
        }

        let is_kept = |name: &str| {
            let name = name.to_ascii_uppercase();
            name != "PATH"
                && (!name.starts_with("GIT_") || KEPT.iter().any(|it| name.starts_with(it)))
        };
        let inherited = probe::variables().into_iter().filter(|it| is_kept(&it.name));
        let mut env = Vec::from_iter(inherited.filter_map(|it| Some((it.name, it.value?))));
        env.push(("PATH".to_owned(), env::join_paths(folders).ok()?.into_string().ok()?));
        Some(Self { executable: executable.to_str()?.to_owned(), env, cancel })
    }

    /// Makes `run` in `folder`, and says how git exited.
    pub fn run(&self, folder: &Path, run: GitRun) -> Answer<GitExit> {
        if self.cancel.is_cancelled() {
            return Err("cancelled".to_owned());
        }
        let GitRun { args, variables, max_bytes, timeout_ms, input, hash_objects, .. } = run;
        let is_inherited =
            |(name, _): &&(String, String)| variables.iter().all(|(set, _)| set != name);
        let timeout = Duration::from_millis(timeout_ms.into());
        let launch = Launch {
            executable: self.executable.clone(),
            args,
            cwd: folder.to_str().ok_or("the path is not UTF-8")?.to_owned(),
            env: self.env.iter().filter(is_inherited).chain(&variables).cloned().collect(),
            input,
            timeout,
            max_output_bytes: if hash_objects {
                u64::MAX
            } else {
                u64::from(max_bytes) + MAX_ERROR_BYTES as u64
            },
            confinement: None,
            may_be_batch_file: false,
        };
        let (mut out, mut err, mut objects) = (Vec::new(), Vec::new(), ObjectDigests::default());
        let on_output = &mut |stream: Stream, bytes: &[u8]| match stream {
            Stream::Out if hash_objects => objects.push(bytes),
            Stream::Out => out.extend_from_slice(bytes),
            Stream::Err => err.extend(bytes.iter().take(MAX_ERROR_BYTES - err.len())),
        };
        let outcome = process::launch(
            &launch,
            Options { cancel: self.cancel, show_output: false, on_output },
        );
        let err = String::from_utf8_lossy(&err).into_owned();
        match outcome.ending {
            Ending::Exited if out.len() <= max_bytes as usize => {
                let code = outcome.exit.and_then(|exit| exit.code).filter(|_| outcome.out.complete);
                let status =
                    code.and_then(|code| code.try_into().ok()).ok_or("it did not finish")?;
                let out =
                    if hash_objects { Document::Text(objects.lines) } else { Document::Bytes(out) };
                Ok(GitExit { status, out, err })
            }
            Ending::Exited | Ending::OutputLimit => {
                Ok(GitExit { status: 0, out: Document::Failed(ReadFailure::TooLarge), err })
            }
            Ending::NotStarted(failed) => Err(format!("{}: {}", self.executable, failed.error)),
            Ending::TimedOut => Err(format!("no answer within {timeout:?}")),
            Ending::Cancelled => Err("cancelled".to_owned()),
        }
    }

    /// What `run` prints in `folder`, if it succeeds, for the working tree at `top` and no other.
    pub fn printed(&self, top: &Path, folder: &Path, mut run: GitRun) -> Answer<Vec<u8>> {
        // `core.worktree` would list other files, and a damaged `.git` would let git look further up.
        run.args.insert(0, format!("--work-tree={}", top.display()));
        let ceiling = top.parent().map(|above| above.display().to_string()).unwrap_or_default();
        run.variables.push(("GIT_CEILING_DIRECTORIES".to_owned(), ceiling));
        let max_bytes = run.max_bytes;
        match self.run(folder, run)? {
            GitExit { status: 0, out: Document::Bytes(bytes), .. } => Ok(bytes),
            GitExit { status: 0, .. } => Err(format!("it prints more than {max_bytes} bytes")),
            GitExit { err, .. } => Err(message(&err)),
        }
    }
}

/// What `run` prints in the repository around `folder`.
pub fn printed_in(folder: &Path, run: GitRun, cancel: &Cancel) -> Answer<Vec<u8>> {
    let top =
        folder.ancestors().find(|above| has_repository(above)).ok_or("not in a git repository")?;
    Git::find(top, cancel).ok_or("git is not on PATH")?.printed(top, folder, run)
}

/// The real folders that a sandboxed command may write: `top`, each project around it, the main working
/// tree of any of those, and the temp folders. A sandbox never opens one that holds the home folder.
fn open_to_commands(top: &Path) -> Vec<PathBuf> {
    let is_a_project = |folder: &&Path| has_repository(folder) || folder.join(".agentic").is_dir();
    let mut open = Vec::from_iter(top.ancestors().filter(is_a_project).map(Path::to_owned));
    open.extend(Vec::from_iter(open.iter().filter_map(|tree| main_tree(tree))));
    if cfg!(target_os = "linux") {
        open.extend([env::temp_dir(), "/tmp".into()].iter().flat_map(fs::canonicalize));
    }
    let home = env::home_dir().and_then(|home| fs::canonicalize(home).ok());
    let holds_home = |folder: &Path| home.as_ref().is_some_and(|home| home.starts_with(folder));
    open.retain(|folder| {
        folder == Path::new("/tmp") || folder.parent().is_some() && !holds_home(folder)
    });
    open.push(top.to_owned());
    open
}

/// Of a linked worktree.
fn main_tree(tree: &Path) -> Option<PathBuf> {
    let Document::Bytes(pointer) = read_selected(&tree.join(".git"), MAX_POINTER_BYTES) else {
        return None;
    };
    let own = str::from_utf8(&pointer).ok()?;
    let own = fs::canonicalize(tree.join(own.strip_prefix("gitdir: ")?.trim_end())).ok()?;
    Some(own.ancestors().find(|folder| folder.ends_with(".git"))?.parent()?.to_owned())
}

pub fn has_repository(folder: &Path) -> bool {
    fs::symlink_metadata(folder.join(".git")).is_ok()
}

fn message(stderr: &str) -> String {
    let words: Vec<&str> = stderr.split_whitespace().collect();
    if words.is_empty() {
        return "it failed and printed nothing".to_owned();
    }
    words.join(" ").chars().take(MAX_MESSAGE_CHARACTERS).collect()
}
