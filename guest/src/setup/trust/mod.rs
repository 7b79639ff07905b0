//! `holdshort trust`: nothing in a project's files runs or allows until the user has seen it.

mod difference;

use crate::base::error::Refusal;
use crate::base::escape::visible;
use crate::checks::approval::settings;
use crate::checks::policy;
use crate::commands::judge::{RuleEffect, try_rules};
use crate::commands::rules::{self, Origin};
use crate::document::kind::Kind;
use crate::io::queries::{NoFact, Queries};
use crate::io::session::{Flow, Steps, needed};
use crate::project::binding::{bind, forget, keep, trusts};
use crate::project::trust::{REVOKED, Trust, UNCONFINED};
use crate::project::{CHECKS, Project, RULES};
use crate::wit::authoring::Source;
use crate::wit::execution::{Answer, Prompt};
use crate::wit::types::{Document, Output, Platform, ReadFailure};

const ANSWER_MS: u32 = 3_600_000;
const MAX_ANSWER_BYTES: u32 = 128;
const WARNING: &str = "With --unconfined, checks may run with all your rights where this machine \
    cannot confine them.\n";

/// A file of the project, beside the copy that was last trusted. Either may be absent.
pub struct Candidate {
    pub path: &'static str,
    kind: Kind,
    pub now: Option<Document>,
    pub before: Option<Document>,
    /// These very bytes need no new yes.
    pub is_trusted: bool,
}

pub fn trust(steps: &mut Steps<'_>, yes: bool, unconfined: bool) -> Flow<Output> {
    let (project, platform) = (Project::find(steps)?, steps.platform());
    let trust = project.checks_trust()?;
    let (files, was_unconfined) = steps.observe(|queries| {
        Ok((candidates(queries, platform, &project)?, trust.allows_unconfined(queries)))
    })?;
    if files.iter().all(|file| file.now.is_none() && file.before.is_none()) {
        let cause = format!("it has neither {CHECKS} nor {RULES}");
        let fix = "start with `holdshort checks add test -- COMMAND`";
        return Err(Refusal::new(&project.checks_dir, cause, fix).into());
    }
    let warning = if unconfined && !was_unconfined { WARNING } else { "" };
    let ignored = ignored_rules(steps, &project, &files)?;
    let shown = steps.fold(|_| Ok(news(&files) + &ignored + warning))?;
    let top = visible(&project.checks_dir);
    let question = format!("Trust this, for {top}?");
    if !(shown.is_empty() || yes || ask(steps, "holdshort trust", &shown, &question)?) {
        return Ok(Output { out: String::new(), err: "Nothing was trusted.\n".into(), status: 1 });
    }
    accept(steps, &project, &files, unconfined)?;
    Ok(Output::success(match (shown.is_empty(), yes) {
        (true, _) => format!("Nothing is new: {top} is trusted as it stands.\n"),
        (false, true) => format!("{shown}Trusted, for {top}.\n"),
        (false, false) => format!("Trusted, for {top}.\n"),
    }))
}

/// A line for each rule of a changed file that can have no effect.
fn ignored_rules(steps: &mut Steps<'_>, project: &Project, files: &[Candidate]) -> Flow<String> {
    let changed = files.iter().find(|file| file.path == RULES && !file.is_trusted);
    let Some(file) = changed.and_then(|file| file.now.as_ref()) else { return Ok(String::new()) };
    let platform = steps.platform();
    let effects = steps
        .observe(|queries| Ok(try_rules(queries, platform, &project.root, file, |_| true)?))?;
    let line = |(pattern, effect): (String, RuleEffect)| match effect {
        RuleEffect::Ignored(reason) => {
            Some(format!("The rule `{}` has no effect: {reason}\n", visible(&pattern)))
        }
        _ => None,
    };
    Ok(effects.into_iter().filter_map(line).collect())
}

/// Each file that is not trusted, as a difference from what was.
pub fn news(files: &[Candidate]) -> String {
    let news = files.iter().filter(|file| !file.is_trusted);
    news.map(|it| difference::show(it.path, it.before.as_ref(), it.now.as_ref())).collect()
}

pub fn accept(
    steps: &mut Steps<'_>,
    project: &Project,
    files: &[Candidate],
    unconfined: bool,
) -> Flow<()> {
    for trust in trusts(project)? {
        bind(steps, trust)?;
    }
    // What is kept is what was shown, whatever the files hold by now.
    for file in files.iter().filter(|file| file.now != file.before || !file.is_trusted) {
        let trust = project.trust_for(file.path)?;
        let bytes = file.now.as_ref().and_then(|it| it.bytes().ok()).unwrap_or_default();
        if stays_trusted(file.kind) && file.now.is_some() {
            keep(steps, trust, &Trust::name_of(bytes), bytes)?;
        }
        keep(steps, trust, Trust::name_of_latest(file.path), bytes)?;
    }
    if unconfined {
        keep(steps, project.checks_trust()?, UNCONFINED, &[])?;
    }
    Ok(())
}

pub fn revoke(steps: &mut Steps<'_>) -> Flow<Output> {
    let project = Project::find(steps)?;
    for trust in trusts(&project)? {
        forget(steps, trust)?;
        if project.checkout.as_ref().is_some_and(|checkout| checkout.main.is_some()) {
            keep(steps, trust, REVOKED, &[])?;
        }
    }
    Ok(Output::success(format!("Nothing in {} is trusted now.\n", visible(&project.checks_dir))))
}

/// Switching branches should ask nothing. Older rules, though, could allow what was since withdrawn.
fn stays_trusted(kind: Kind) -> bool {
    kind != Kind::Rules
}

pub fn candidates(
    queries: &Queries<'_>,
    platform: Platform,
    project: &Project,
) -> Result<Vec<Candidate>, Refusal> {
    let candidate = |path: &'static str, kind: Kind| {
        let trust = project.trust_for(path)?;
        let max_bytes = kind.limits().bytes;
        // A copy that cannot be read is shown as none, and replaced.
        let before = trust.latest(queries, path, max_bytes).ok().flatten().cloned();
        let now = match queries.read(&project.path(path), max_bytes) {
            Err(NoFact::Failed(ReadFailure::NotFound)) => None,
            read => Some(needed(path, read)?.clone()),
        };
        let is_trusted = match now.as_ref().and_then(|it| it.bytes().ok()) {
            Some(bytes) if stays_trusted(kind) => trust.covers(queries, bytes),
            _ => now == before,
        };
        Ok::<_, Refusal>(Candidate { path, kind, now, before, is_trusted })
    };
    let (checks, rules) = (candidate(CHECKS, Kind::CheckPolicy), candidate(RULES, Kind::Rules));
    let (checks, rules) = (checks?, rules?);
    rules.read(|document| rules::read(document, Origin::Project))?;
    let policy = checks.read(policy::read)?;
    let mut files = vec![checks, rules];
    if policy.is_some_and(|policy| !policy.format.features().self_contained) {
        let settings = candidate(settings::DEFAULT_PATH, Kind::Settings)?;
        settings.read(|document| settings::read(document, platform))?;
        files.push(settings);
    }
    Ok(files)
}

impl Candidate {
    /// A faulty file is never trusted.
    fn read<T>(
        &self,
        read: impl FnOnce(&Document) -> Result<T, crate::json::Rejection>,
    ) -> Result<Option<T>, Refusal> {
        let Some(document) = &self.now else { return Ok(None) };
        read(document).map(Some).map_err(|rejection| {
            let source =
                Source { path: self.path.into(), document: document.clone(), real_path: None };
            Refusal::every_fault(&source, self.kind, &rejection)
        })
    }
}

pub fn ask(steps: &mut Steps<'_>, command: &str, shown: &str, question: &str) -> Flow<bool> {
    if !steps.session.terminal.is_available() {
        let fix = "run it in a terminal, or read the files and pass --yes";
        return Err(Refusal::new(command, "there is no terminal to ask at", fix).into());
    }
    let answer = steps.ask(|| Prompt {
        preview: shown.to_owned(),
        question: format!("{question} [y/N] "),
        max_answer_bytes: MAX_ANSWER_BYTES,
        timeout_ms: ANSWER_MS,
    })?;
    let Answer::Typed(line) = answer else { return Ok(false) };
    Ok(matches!(&line.trim_ascii().to_ascii_lowercase()[..], b"y" | b"yes"))
}
