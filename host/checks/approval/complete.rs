//! `checks evidence` and `checks complete`.

use std::path::Path;

use super::review::Subject;
use crate::cancel::Cancel;
use crate::engine::wit::checks::WantedFile;
use crate::engine::wit::gate::{CompletionFacts, EvidencePaths, ProjectFile};
use crate::engine::wit::types::{Document, Style};
use crate::observe::{Folder, probe, tool};
use crate::project::{self, UNREAD, answer};
use crate::report::Report;

pub fn evidence(target: &Path, paths: &EvidencePaths) -> Report {
    answer(|engine| {
        let failure = Folder::open(target).err();
        let files = match failure.map(Document::Failed) {
            Some(content) => vec![ProjectFile { path: target.display().to_string(), content }],
            None => {
                read_all(target, engine.gate(|it, store| it.call_evidence_files(store, paths))?)
            }
        };
        engine.gate(|it, store| it.call_evidence(store, failure, paths, &files))
    })
}

/// The evidence to judge.
pub struct Completion {
    /// The manifest's path, relative to the target.
    pub evidence: String,
    /// The manifest's digest.
    pub approval: String,
    /// Tools and host are not compared.
    pub any_host: bool,
}

pub fn complete(subject: &Subject, completion: Completion, style: Style) -> Report {
    let Completion { evidence, approval, any_host } = completion;
    let (target, cancel) = (&subject.project.target, &Cancel::new());
    answer(|engine| {
        let wanted = engine.gate(|it, store| it.call_locate_manifest(store, &evidence))?;
        let content = wanted.map_or(UNREAD, |wanted| project::read(target, wanted).content);
        let facts = CompletionFacts {
            files: read_all(
                target,
                engine.gate(|it, store| it.call_manifest_files(store, &content))?,
            ),
            manifest: ProjectFile { path: evidence, content },
            review: if any_host {
                subject.observe_documents(engine, cancel)?
            } else {
                subject.observe(engine, tool::this_executable(), cancel)?
            },
            approval,
            any_host,
            now_ms: probe::now_ms(),
        };
        engine.gate(|it, store| it.call_complete(store, &facts, style))
    })
}

fn read_all(target: &Path, wanted: Vec<WantedFile>) -> Vec<ProjectFile> {
    wanted.into_iter().map(|wanted| project::read(target, wanted)).collect()
}
