//! `checks init`: observe what the evaluator asks for, then write what it proposes.

use std::path::Path;
use std::{env, fs, io};

use anyhow::Result;

use crate::cancel::Cancel;
use crate::engine::wit::onboarding::{InitFacts, NewFile, Proposal, Scaffold};
use crate::engine::{Budget, Engine};
use crate::observe::{self, Folder, Progress, git, probe, tool};
use crate::project;
use crate::replace::{Draft, Readers};
use crate::report::Report;

pub fn init(target: &Path, command: Vec<String>) -> Report {
    Report::or_unavailable(propose(target, command))
}

fn propose(target: &Path, command: Vec<String>) -> Result<Report> {
    let engine = &mut Engine::new(Budget::TREES)?;
    let folder = Folder::open(target);
    let mut facts = InitFacts {
        platform: probe::PLATFORM,
        target: folder.as_ref().map_err(|failure| *failure).and_then(|_| tool::canonical(target)),
        given_target: target.display().to_string(),
        command,
        variables: probe::variables(),
        search_path: env::var_os("PATH").unwrap_or_default().into_encoded_bytes(),
        git: None,
        files: Vec::new(),
        tools: Vec::new(),
        entries: None,
    };
    loop {
        match engine.onboarding(|it, store| it.call_propose(store, &facts))? {
            Proposal::AskGit(run) => facts.git = Some(git::list(target, run, &Cancel::new())),
            Proposal::Read(wanted) => {
                facts.files.extend(wanted.into_iter().map(|file| project::read(target, file)))
            }
            Proposal::Probe(wanted) => facts.tools.push(tool::probe(wanted)),
            Proposal::ListTree(scope) => {
                let Ok(folder) = &folder else {
                    anyhow::bail!("asked to list a target that is not open")
                };
                let walk = observe::walk(
                    engine,
                    folder,
                    &scope,
                    &Cancel::new(),
                    &Progress::on_terminal(),
                )?;
                facts.entries = Some(walk.found.into_iter().map(|found| found.entry).collect());
            }
            Proposal::Refuse(output) => return Ok(Report::new(output)),
            Proposal::Write(scaffold) => {
                return Ok(match write(target, &scaffold) {
                    Ok(()) => Report::new(scaffold.output),
                    Err(error) => Report::diagnostic(
                        "output-failed",
                        &format!("no file was written: {}", error.kind()),
                    ),
                });
            }
        }
    }
}

fn write(target: &Path, scaffold: &Scaffold) -> io::Result<()> {
    // With a handler in place, a signal cannot come between the two files.
    crate::signals::catch_endings()?;
    let staging = target.join(&scaffold.folder);
    fs::create_dir_all(&staging)?;
    for (index, file) in scaffold.files.iter().enumerate() {
        if let Err(error) = create(target, &staging, file) {
            for written in scaffold.files.iter().take(index) {
                fs::remove_file(target.join(&written.path))?;
            }
            return Err(error);
        }
    }
    Ok(())
}

/// The file appears whole or not at all, and replaces nothing.
fn create(target: &Path, staging: &Path, file: &NewFile) -> io::Result<()> {
    let draft = Draft::new(staging, file.text.as_bytes(), Readers::Usual)?;
    draft.file().sync_all()?;
    draft.create(&target.join(&file.path)).map(drop)
}
