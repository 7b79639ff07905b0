//! Answering the runs that `sources.survey` asks for.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use tempfile::TempDir;

use super::program::{Answer, Git};
use crate::cancel::Cancel;
use crate::engine::wit::sources::{GitAnswer, GitExit, GitOutcome, GitRun};
use crate::observe::{Folder, parallel};

pub struct Runner<'a> {
    path: &'a Path,
    target: &'a Folder,
    cancel: &'a Cancel,
    git: OnceLock<Option<Git<'a>>>,
    /// By the folder that git runs in.
    scratch: Mutex<BTreeMap<String, TempDir>>,
}

impl<'a> Runner<'a> {
    pub fn new(path: &'a Path, target: &'a Folder, cancel: &'a Cancel) -> Self {
        Self { path, target, cancel, git: OnceLock::new(), scratch: Mutex::default() }
    }

    /// Makes the runs side by side.
    pub fn answers(&self, runs: &[GitRun]) -> Vec<GitAnswer> {
        let mut answers = vec![None; runs.len()];
        parallel::for_each(
            runs.iter().zip(&mut answers),
            || (),
            |(), (run, answer)| {
                let outcome = match self.target.descend(&run.folder) {
                    Ok(_) => {
                        self.run(run.clone()).map_or_else(GitOutcome::Failed, GitOutcome::Exited)
                    }
                    Err(failure) => GitOutcome::NoFolder(failure),
                };
                let (folder, topic) = (run.folder.clone(), run.topic.clone());
                *answer = Some(GitAnswer { folder, topic, outcome });
            },
        );
        answers.into_iter().flatten().collect()
    }

    fn run(&self, mut run: GitRun) -> Answer<GitExit> {
        let git = self.git.get_or_init(|| Git::find(self.path, self.cancel)).as_ref();
        let git = git.ok_or("not on PATH, outside the project")?;
        if run.scratch_index {
            let index = self.scratch_index(&run.folder).map_err(|error| error.to_string())?;
            run.variables.push(("GIT_INDEX_FILE".to_owned(), index.display().to_string()));
        }
        git.run(&self.path.join(&run.folder), run)
    }

    fn scratch_index(&self, folder: &str) -> io::Result<PathBuf> {
        let mut scratch = self.scratch.lock().unwrap_or_else(PoisonError::into_inner);
        let made = scratch.remove(folder).map_or_else(tempfile::tempdir, Ok)?;
        std::path::absolute(scratch.entry(folder.to_owned()).or_insert(made).path().join("index"))
    }
}
