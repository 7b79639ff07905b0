//! `checks evidence` and `checks complete`.

use std::path::{Path, PathBuf};

use super::review::Reviewed;
use crate::cancel::Cancel;
use crate::checks::project::{self, UNREAD, answer};
use crate::engine::wit::checks::WantedFile;
use crate::engine::wit::gate::{CompletionFacts, EvidencePaths, ProjectFile, Reference};
use crate::engine::wit::types::Style;
use crate::observe::{Folder, probe, tool};
use crate::report::Report;

#[derive(clap::Args)]
pub struct Evidence {
    /// The project's directory. The other paths are relative to it
    #[arg(default_value = ".")]
    target: PathBuf,
    /// What `checks run` printed
    #[arg(long, value_name = "PATH")]
    run: String,
    /// A governance report; may be repeated
    #[arg(long, value_name = "PATH")]
    governance: Vec<String>,
    /// A file that a report cites by NAME; may be repeated
    #[arg(long, value_name = "NAME=PATH", value_parser = reference)]
    reference: Vec<Reference>,
}

fn reference(given: &str) -> Result<Reference, &'static str> {
    let (name, path) = given.split_once('=').ok_or("write it as NAME=PATH")?;
    Ok(Reference { name: name.to_owned(), path: path.to_owned() })
}

impl Evidence {
    pub fn run(self) -> Report {
        let paths = EvidencePaths {
            run: self.run,
            governance: self.governance,
            references: self.reference,
        };
        answer(|engine| {
            let files = read_all(
                &self.target,
                engine.gate(|it, store| it.call_evidence_files(store, &paths))?,
            );
            engine.gate(|it, store| {
                it.call_evidence(store, Folder::open(&self.target).err(), &paths, &files)
            })
        })
    }
}

#[derive(clap::Args)]
pub struct Completion {
    #[command(flatten)]
    reviewed: Reviewed,
    /// The manifest that `checks evidence` printed, relative to TARGET
    #[arg(long, value_name = "PATH")]
    evidence: String,
    /// The SHA-256 of the manifest's exact bytes, as `sha256:…`
    #[arg(long, value_name = "DIGEST")]
    approve_evidence: String,
    /// Accept a format 2 run from another checkout, machine or version. Tools and host are not compared
    #[arg(long)]
    any_host: bool,
}

impl Completion {
    pub fn run(self, style: Style) -> Report {
        let (target, cancel) = (&self.reviewed.project.target, &Cancel::new());
        answer(|engine| {
            let wanted = engine.gate(|it, store| it.call_locate_manifest(store, &self.evidence))?;
            let content = wanted.map_or(UNREAD, |wanted| project::read(target, wanted).content);
            let facts = CompletionFacts {
                files: read_all(
                    target,
                    engine.gate(|it, store| it.call_manifest_files(store, &content))?,
                ),
                manifest: ProjectFile { path: self.evidence, content },
                review: if self.any_host {
                    self.reviewed.observe_documents(engine, cancel)?
                } else {
                    self.reviewed.observe(engine, tool::this_executable(), cancel)?
                },
                approval: self.approve_evidence,
                any_host: self.any_host,
                now_ms: probe::now_ms(),
            };
            engine.gate(|it, store| it.call_complete(store, &facts, style))
        })
    }
}

fn read_all(target: &Path, wanted: Vec<WantedFile>) -> Vec<ProjectFile> {
    wanted.into_iter().map(|wanted| project::read(target, wanted)).collect()
}
