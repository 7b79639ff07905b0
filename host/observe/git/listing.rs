//! Asking git what is tracked and ignored, in the target's repository and in each one below it.

use std::collections::BTreeSet;
use std::env;
use std::path::{Path, PathBuf};

use super::program::{Answer, Git, has_repository};
use crate::cancel::Cancel;
use crate::engine::wit::git::{GitAnswer, GitFailure, Listing, OuterIgnoreFile, Repository};
use crate::engine::wit::sources::GitRun;
use crate::observe::{read_selected, tool};

const FILES: &[&str] = &["ls-files", "-z", "-t", "--stage", "--others", "--exclude-standard"];
const IGNORED: &[&str] =
    &["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
const MAX_REPOSITORIES: usize = 1_024;
const MAX_IGNORE_FILE_BYTES: u32 = 1 << 20;

/// Each command is appended to the arguments of `hardened`.
pub fn list(target: &Path, hardened: GitRun, cancel: &Cancel) -> GitAnswer {
    let target = match real(target) {
        Ok(target) => target,
        Err(cause) => return GitAnswer::Failed(GitFailure { folder: String::new(), cause }),
    };
    let Some(top) = target.ancestors().find(|folder| has_repository(folder)) else {
        return GitAnswer::NoRepository;
    };
    let Some(git) = Git::find(top, cancel) else { return GitAnswer::NoProgram };
    let listing =
        Listing { is_top: top == target, repositories: Vec::new(), worktrees: Vec::new() };
    let mut lister = Lister { git, hardened, listing };
    let mut pending =
        vec![Place { top: top.to_owned(), path: target.clone(), name: String::new() }];
    while let Some(place) = pending.pop() {
        match lister.list(&place) {
            Ok(below) => pending.extend(below.into_iter().rev()),
            Err(cause) => return GitAnswer::Failed(GitFailure { folder: place.name, cause }),
        }
    }
    GitAnswer::Listed(lister.listing)
}

/// A folder to list, and the top of its working tree.
struct Place {
    top: PathBuf,
    path: PathBuf,
    /// From the target, with a `/` after each part.
    name: String,
}

struct Lister<'a> {
    git: Git<'a>,
    hardened: GitRun,
    listing: Listing,
}

impl Lister<'_> {
    /// Adds one repository, and returns those directly inside it.
    fn list(&mut self, place: &Place) -> Answer<Vec<Place>> {
        if self.listing.repositories.len() == MAX_REPOSITORIES {
            return Err(format!("more than {MAX_REPOSITORIES} repositories"));
        }
        let files = self.run(place, FILES)?;
        let mut below = Vec::new();
        for (name, is_tracked) in nested(&files) {
            let path = place.path.join(name);
            // A submodule may be absent, or a link may stand in its place.
            if !has_repository(&path) || real(&path)? != path {
                continue;
            }
            let inner = Place { top: path.clone(), path, name: format!("{}{name}/", place.name) };
            if !is_tracked && self.is_worktree_of(&inner, place) {
                self.listing.worktrees.push(inner.name);
            } else {
                below.push(inner);
            }
        }
        // Git fails when it is asked this deep inside a folder that it ignores.
        let may_be_ignored = files.is_empty() && place.path != place.top;
        let (ignored, outer_ignore_files) = if may_be_ignored {
            Default::default()
        } else {
            (self.run(place, IGNORED)?, self.outer_ignore_files(place)?)
        };
        let folder = place.name.clone();
        self.listing.repositories.push(Repository { folder, files, ignored, outer_ignore_files });
        Ok(below)
    }

    fn run(&self, place: &Place, command: &[&str]) -> Answer<Vec<u8>> {
        let mut run = self.hardened.clone();
        run.args.extend(command.iter().map(|&argument| argument.to_owned()));
        self.git.printed(&place.top, &place.path, run)
    }

    /// For a command that prints one path.
    fn line(&self, place: &Place, command: &[&str]) -> Answer<String> {
        let out = self.run(place, command)?;
        Ok(String::from_utf8_lossy(out.strip_suffix(b"\n").unwrap_or(&out)).into_owned())
    }

    fn is_worktree_of(&self, inner: &Place, outer: &Place) -> bool {
        let common = |place: &Place| {
            let folder = self.line(place, &["rev-parse", "--git-common-dir"]).ok()?;
            real(&place.path.join(folder)).ok()
        };
        inner.path.join(".git").is_file()
            && common(inner).is_some_and(|it| common(outer) == Some(it))
    }

    fn outer_ignore_files(&self, place: &Place) -> Answer<Vec<OuterIgnoreFile>> {
        let variable = |name| env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let usual = variable("XDG_CONFIG_HOME").or_else(|| Some(env::home_dir()?.join(".config")));
        let usual = usual.map(|it| it.join("git/ignore").display().to_string()).unwrap_or_default();
        let own =
            self.line(place, &["config", "--path", "--default", &usual, "core.excludesFile"])?;
        let shared = self.line(place, &["rev-parse", "--git-path", "info/exclude"])?;
        let from_top = [place.top.join(own), place.path.join(shared)];
        // Git follows a link to these two, and not to a `.gitignore`.
        let from_top = from_top.into_iter().filter_map(|it| Some((&*place.top, real(&it).ok()?)));
        let above = place.path.ancestors().skip(1).take_while(|it| it.starts_with(&place.top));
        let files = from_top.chain(above.map(|folder| (folder, folder.join(".gitignore"))));
        let read = files.map(|(folder, file)| {
            let parts = place.path.strip_prefix(folder).into_iter().flatten();
            OuterIgnoreFile {
                way: parts.map(|part| format!("{}/", part.display())).collect(),
                content: read_selected(&file, MAX_IGNORE_FILE_BYTES),
            }
        });
        Ok(read.collect())
    }
}

/// The folders that git names and does not enter, and whether each is a submodule.
fn nested(files: &[u8]) -> BTreeSet<(&str, bool)> {
    let found = files.split(|byte| *byte == 0).filter_map(|record| match record {
        [b'?', b' ', name @ .., b'/'] => Some((str::from_utf8(name).ok()?, false)),
        [tag, b' ', rest @ ..] if *tag != b'?' && rest.starts_with(b"160000 ") => {
            Some((str::from_utf8(rest).ok()?.split_once('\t')?.1, true))
        }
        _ => None,
    });
    found.collect()
}

fn real(path: &Path) -> Answer<PathBuf> {
    let real = tool::canonical(path).map(PathBuf::from);
    real.map_err(|_| format!("{path:?} has no real path in UTF-8"))
}
