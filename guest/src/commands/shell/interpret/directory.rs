//! Where `cd`, `pushd` and `popd` lead.

use std::rc::Rc;

use super::Follower;
use super::state::State;
use crate::commands::shell::{Directories, Directory};
use crate::commands::word::{Source, Word};

/// With more than this many, the working directory counts as unknown.
const MAX_DIRECTORIES: usize = 16;
/// No system takes a longer path.
const MAX_PATH: usize = 4096;

impl<'a> Follower<'a, '_> {
    /// The state if the move succeeds. None for a form that is not followed.
    pub(super) fn change_directory(
        &mut self,
        name: &str,
        arguments: &[Word<'a>],
        state: &State<'a>,
    ) -> Option<State<'a>> {
        let (mut physical, mut operands) = (false, arguments);
        if let ("cd", [option, rest @ ..]) = (name, operands)
            && matches!(option.text(), Some("-P" | "-L" | "--"))
        {
            (physical, operands) = (option.text() == Some("-P"), rest);
        }
        let facts = state.facts();
        let targets = match (name, operands) {
            // A `pushd` is never certain to have run, so the stack is not known.
            ("popd", []) => None,
            ("cd", []) => self.step(&self.value("HOME", state), physical, state),
            ("cd", [dash]) if dash.text() == Some("-") => {
                facts.previous.clone().filter(|_| !physical)
            }
            ("cd" | "pushd", [target]) => self.step(target, physical, state),
            _ => return None,
        };
        let mut moved = state.clone();
        // If `mktemp` fails, `cd ""` succeeds and goes nowhere.
        let may_stay = operands
            .iter()
            .any(|word| word.text().is_some() && word.text() == self.context.fresh_temp);
        let targets = targets
            .map(|targets| if may_stay { union(&targets, &facts.directories) } else { targets });
        let edited = moved.edit();
        edited.directories = targets.unwrap_or_else(unknown);
        edited.previous = Some(state.directories());
        // A glob's matches were paths from the old directory.
        for variable in &mut edited.variables {
            if matches!(&*variable.value, Word::Glob(glob) if !glob.pattern.starts_with('/')) {
                variable.value = Rc::new(Word::unknown(Source::Output, false));
            }
        }
        Some(moved)
    }

    fn step(
        &mut self,
        target: &Word<'a>,
        physical: bool,
        state: &State<'a>,
    ) -> Option<Directories> {
        // In zsh `+1` and `-1` are places on the directory stack.
        let target = target.text().filter(|text| !text.starts_with(['-', '+']))?;
        let slashed;
        let (drive, target) = match target.split_at_checked(2) {
            _ if !self.context.has_drives => ("", target),
            Some((drive, rest)) if drive.ends_with(':') && rest.starts_with(['/', '\\']) => {
                slashed = rest.replace('\\', "/");
                (drive, slashed.as_str())
            }
            // Either would hide a name from a later `cd ..`.
            _ if target.contains([':', '\\']) || target.starts_with("//") => return None,
            _ => ("", target),
        };
        let is_absolute = target.starts_with('/');
        if self.context.cd_path
            && !is_absolute
            && !matches!(target.split('/').next(), Some("." | ".."))
        {
            return None;
        }
        let mut paths = Vec::new();
        for directory in state.facts().directories.iter() {
            let base = match directory {
                _ if is_absolute => drive,
                Directory::Known(base) => base.trim_end_matches('/'),
                Directory::Unknown => return None,
            };
            if base.len() + target.len() > MAX_PATH || !self.spend((base.len() + target.len()) / 2)
            {
                return None;
            }
            if !physical {
                paths.push(walk(base, target, true));
            }
            // If the computed path fails, or under `set -P`, the shell lets the system resolve it.
            if physical || target.split('/').any(|name| name == "..") {
                let path = walk(base, target, false);
                paths.push(if path.ends_with("/..") { path } else { path + "/." });
            }
        }
        Some(collect(paths.into_iter().map(|path| Directory::Known(path.into()))))
    }
}

/// Joins the two. If `logical`, `..` takes a name off, but never a `.` or `..`: those mark a path
/// whose links the shell has resolved.
fn walk(base: &str, target: &str, logical: bool) -> String {
    let mut path = String::with_capacity(base.len() + target.len() + 1);
    path.push_str(base);
    for name in target.split('/').filter(|name| !matches!(*name, "" | ".")) {
        let (parent, last) = path.rsplit_once('/').unwrap_or_default();
        if logical && name == ".." && !matches!(last, "." | "..") {
            path.truncate(parent.len());
        } else {
            path.extend(["/", name]);
        }
    }
    // A root, or a drive's.
    if path.contains('/') { path } else { path + "/" }
}

fn unknown() -> Directories {
    Rc::new([Directory::Unknown])
}

pub fn union(one: &Directories, two: &Directories) -> Directories {
    if Rc::ptr_eq(one, two) || two.iter().all(|directory| one.contains(directory)) {
        return Rc::clone(one);
    }
    collect(one.iter().chain(two.iter()).cloned())
}

/// Each directory is compared with each other.
pub fn union_cost(directories: &Directories) -> usize {
    let length =
        |directory: &Directory| if let Directory::Known(path) = directory { path.len() } else { 0 };
    directories.iter().map(length).sum::<usize>() * directories.len() / 32
}

fn collect(directories: impl Iterator<Item = Directory>) -> Directories {
    let mut distinct = Vec::new();
    for directory in directories {
        if !distinct.contains(&directory) {
            distinct.push(directory);
        }
    }
    if distinct.len() > MAX_DIRECTORIES || distinct.contains(&Directory::Unknown) {
        unknown()
    } else {
        distinct.into()
    }
}
