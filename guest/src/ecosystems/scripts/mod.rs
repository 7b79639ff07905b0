//! Following a project's script into the scripts that it calls, down to the programs that they start.
//!
//! `npm run lint` may call a member's script through turbo, which calls make, which rewrites files.
//! [`reached`] reads the manifests as those runners would, and runs nothing. The result only advises
//! `init` and `doctor`, and allows nothing, so this is no shell parser: where it cannot tell, it
//! follows every branch and marks the commands as not certain.

mod fitness;
mod package;
mod recipes;
mod runners;
mod shell;

use std::collections::BTreeSet;

pub use self::fitness::unfit;
pub use self::package::Package;
pub use self::recipes::Recipes;
pub use self::runners::NX_PROJECT;
use super::proposal::{Folder, is_in, split};
use crate::base::path;

/// Of one script. Past this, a runner counts as a program like any other.
const MAX_COMMANDS: usize = 4_096;
const RUNNERS: &str = "npm pnpm yarn bun turbo nx lerna run-s run-p npm-run-all make just";

#[derive(Clone)]
pub struct Command {
    /// Where it runs, below the top.
    pub folder: String,
    /// The program comes first.
    pub words: Vec<String>,
    /// It is sure to run, and to be looked up on the PATH that the script began with.
    pub is_certain: bool,
    /// All that it starts is among the other commands.
    pub is_followed: bool,
}

/// `argv` as run in `folder`, and every command that it may start.
pub fn reached(folder: &Folder<'_, '_>, argv: &[String]) -> Vec<Command> {
    let first = Command {
        folder: folder.name.to_owned(),
        words: argv.to_vec(),
        is_certain: true,
        is_followed: false,
    };
    let (mut pending, mut seen, mut commands) = (vec![first], BTreeSet::new(), Vec::new());
    while let Some(mut command) = pending.pop() {
        if !seen.insert((command.folder.clone(), command.words.clone())) {
            continue;
        }
        if seen.len() + pending.len() < MAX_COMMANDS {
            let started = follow(&folder.at(&command.folder), &command);
            // Nx also infers tasks, which no manifest spells out.
            command.is_followed = !started.is_empty() && command.program() != "nx";
            pending.extend(command.inner_runner().filter(|_| started.is_empty()));
            pending.extend(started.into_iter().rev());
        }
        commands.push(command);
    }
    commands
}

/// Empty for a program that is no runner, or whose task is not found.
fn follow(folder: &Folder<'_, '_>, command: &Command) -> Vec<Command> {
    let arguments = command.arguments();
    let first = arguments.first().map_or("", String::as_str);
    match (command.program(), first) {
        ("npm" | "pnpm" | "yarn" | "bun", _) => runners::package_manager(folder, command),
        ("node", "--run") => runners::node(folder, command),
        ("run-s" | "run-p" | "npm-run-all" | "npm-run-all2", _) => {
            runners::run_all(folder, command)
        }
        ("concurrently" | "conc", _) => runners::concurrently(folder, command),
        ("turbo", _) => runners::turbo(folder, command),
        ("nx", _) => runners::nx(folder, command),
        ("lerna", "run") => runners::lerna(folder, command),
        ("make" | "gmake" | "just", _) => recipes::follow(folder, command),
        ("sh" | "bash" | "zsh", _) if first.starts_with('-') && first.ends_with('c') => {
            let script = arguments.get(1).map_or("", String::as_str);
            shell::commands(&command.folder, script, command.is_certain)
        }
        ("env" | "cross-env" | "npx" | "bunx", _) => command.wrapping(arguments, true),
        // These keep their environment elsewhere, but for uv's `.venv`.
        (manager @ ("uv" | "poetry" | "pdm" | "pipenv"), "run") => {
            command.wrapping(arguments.get(1..).unwrap_or_default(), manager == "uv")
        }
        _ => Vec::new(),
    }
}

impl Command {
    /// Without its folder.
    pub fn program(&self) -> &str {
        self.words.first().map_or("", |word| split(word).1)
    }

    pub fn arguments(&self) -> &[String] {
        self.words.get(1..).unwrap_or_default()
    }

    /// The command after a wrapper's own options and variables.
    fn wrapping(&self, words: &[String], keeps_the_path: bool) -> Vec<Self> {
        let is_own = |word: &&String| word.starts_with('-') || word.contains('=');
        let is_plain = |word: &String| !word.starts_with('-') && !word.starts_with("PATH=");
        let is_certain = keeps_the_path && words.iter().take_while(is_own).all(is_plain);
        let words: Vec<String> = words.iter().skip_while(is_own).cloned().collect();
        Vec::from_iter((!words.is_empty()).then(|| self.starting(&self.folder, words, is_certain)))
    }

    /// What an unknown wrapper may start, as in `nyc npm test`.
    fn inner_runner(&self) -> Option<Self> {
        let at = self.arguments().iter().position(|word| is_in(RUNNERS, word))?;
        let words = self.arguments().get(at..).filter(|_| !self.only_prints())?;
        Some(self.starting(&self.folder, words.to_vec(), false))
    }

    fn starting(&self, folder: &str, words: Vec<String>, is_certain: bool) -> Self {
        let is_certain = self.is_certain && is_certain;
        Self { folder: folder.to_owned(), words, is_certain, is_followed: false }
    }

    fn only_prints(&self) -> bool {
        is_in("echo printf exit true false :", self.program())
    }
}

/// Where `cd` leads from `folder`.
fn moved(folder: &str, to: &str) -> String {
    path::normal(&format!("/{folder}"), to).trim_start_matches('/').to_owned()
}

/// A command's arguments, for a program whose options may stand anywhere before a `--`.
struct Arguments<'a> {
    operands: Vec<&'a str>,
    options: Vec<(&'a str, &'a str)>,
    /// What follows `--`.
    forwarded: &'a [String],
}

impl<'a> Arguments<'a> {
    /// The options in `valued` take a value.
    fn of(command: &'a Command, valued: &str) -> Self {
        let (mut operands, mut options) = (Vec::new(), Vec::new());
        let mut words = command.arguments().iter();
        while let Some(word) = words.next().filter(|word| *word != "--") {
            if word.starts_with('-') {
                options.push(option(word, &mut words, valued));
            } else {
                operands.push(word.as_str());
            }
        }
        Self { operands, options, forwarded: words.as_slice() }
    }

    fn values(&self, names: &str) -> Vec<&'a str> {
        let given = self.options.iter().filter(|(name, _)| is_in(names, name));
        given.map(|(_, value)| *value).collect()
    }
}

/// An option's name and its value, which may be the next word.
fn option<'a>(
    word: &'a str,
    words: &mut impl Iterator<Item = &'a String>,
    valued: &str,
) -> (&'a str, &'a str) {
    match word.split_once('=') {
        Some(pair) if word.starts_with('-') => pair,
        _ if is_in(valued, word) => (word, words.next().map_or("", String::as_str)),
        _ => (word, ""),
    }
}
