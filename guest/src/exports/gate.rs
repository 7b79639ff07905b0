//! The exports of `gate`, `changes` and `onboarding`.

use super::Evaluator;
use crate::checks::approval::{self, init};
use crate::checks::settings;
use crate::document::kind::Kind;
use crate::wit;
use crate::wit::changes::{Counterpart, Side};
use crate::wit::checks::WantedFile;
use crate::wit::gate::{
    CompletionFacts, EvidencePaths, ProjectFile, ReviewFacts, RunFacts, RunStep, ToolProbe,
    WantedTool,
};
use crate::wit::onboarding::{InitFacts, Proposal};
use crate::wit::sources::Source;
use crate::wit::types::{Document, Output, Platform, ReadFailure, Style};

impl wit::gate::Guest for Evaluator {
    fn locate_settings(settings: Option<String>) -> Option<WantedFile> {
        settings::locate_settings(settings.as_deref())
    }

    fn next_tool(
        platform: Platform,
        settings: Document,
        probed: Vec<ToolProbe>,
    ) -> Option<WantedTool> {
        approval::next_tool(platform, &settings, &probed)
    }

    fn prepare(facts: ReviewFacts, style: Style) -> Output {
        approval::prepare(&facts, style)
    }

    fn run(facts: RunFacts, style: Style) -> RunStep {
        approval::run(&facts, style)
    }

    fn evidence_files(paths: EvidencePaths) -> Vec<WantedFile> {
        approval::evidence_files(&paths)
    }

    fn evidence(
        target_failure: Option<ReadFailure>,
        paths: EvidencePaths,
        files: Vec<ProjectFile>,
    ) -> Output {
        approval::evidence(target_failure, &paths, &files)
    }

    fn locate_manifest(path: String) -> Option<WantedFile> {
        approval::locate_manifest(&path)
    }

    fn manifest_files(manifest: Document) -> Vec<WantedFile> {
        approval::manifest_files(&manifest)
    }

    fn complete(facts: CompletionFacts, style: Style) -> Output {
        approval::complete(&facts, style)
    }
}

impl wit::changes::Guest for Evaluator {
    fn max_saved_bytes() -> u32 {
        Kind::Run.limits().bytes
    }

    fn counterpart_of(saved: Document) -> Option<Counterpart> {
        approval::counterpart_of(&saved)
    }

    fn changed_files(before: Document, after: Side) -> Vec<WantedFile> {
        approval::changed_files(&before, &after)
    }

    fn diff(before: ProjectFile, after: Option<Side>, source: Source, style: Style) -> Output {
        approval::diff(&before, after.as_ref(), &source, style)
    }
}

impl wit::onboarding::Guest for Evaluator {
    fn propose(facts: InitFacts) -> Proposal {
        init::propose(&facts)
    }
}
