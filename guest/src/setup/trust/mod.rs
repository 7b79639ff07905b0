//! `holdshort trust`: nothing in a project's files runs or allows until the user has seen it.

mod difference;

use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::checks::policy;
use crate::checks::settings;
use crate::commands::judge::{RuleEffect, try_rules};
use crate::commands::rules::{self, Origin};
use crate::document::kind::Kind;
pub use crate::io::consent::{answer, ask};
use crate::io::queries::{NoFact, Queries};
use crate::io::session::{Session, needed};
use crate::project::binding::{bind, forget, keep, trusts};
use crate::project::trust::{REVOKED, Trust, UNCONFINED, UNCONFINED_COMMANDS};
use crate::project::{CHECKS, Project, RULES};
use crate::wit::authoring::Source;
use crate::wit::types::{Document, Output, Platform, ReadFailure};

const WARNING: &str = "With --unconfined, checks and the commands that `build` covers may run with \
    all your rights where they cannot be confined.\n";

/// A file of the project, beside the copy that was last trusted. Either may be absent.
pub struct Candidate {
    pub path: &'static str,
    kind: Kind,
    pub now: Option<Document>,
    pub before: Option<Document>,
    /// These very bytes need no new yes.
    pub is_trusted: bool,
}

pub async fn trust(session: &Session, yes: bool, unconfined: bool) -> Result<Output> {
    let (project, platform) = (Project::find(session).await?, session.platform());
    let trust = project.checks_trust()?;
    let (files, was_unconfined) = session
        .observe(|queries| {
            Ok((candidates(queries, platform, &project)?, trust.allows_unconfined(queries)))
        })
        .await?;
    // The user's own rules may have `build` in a project with no files.
    if !unconfined && files.iter().all(|file| file.now.is_none() && file.before.is_none()) {
        let cause = format!("it has neither {CHECKS} nor {RULES}");
        let fix = "start with `holdshort checks add test -- COMMAND`";
        return Err(Error::new(&project.checks_dir, cause, fix));
    }
    let warning = if unconfined && !was_unconfined { WARNING } else { "" };
    let ignored = ignored_rules(session, &project, &files).await?;
    let shown = news(&files) + &ignored + warning;
    let top = visible(&project.checks_dir);
    let question = format!("Trust this, for {top}?");
    if !(shown.is_empty() || yes || ask(session, "holdshort trust", &shown, &question).await?) {
        return Ok(Output { out: String::new(), err: "Nothing was trusted.\n".into(), status: 1 });
    }
    accept(session, &project, &files, unconfined).await?;
    Ok(Output::success(match (shown.is_empty(), yes) {
        (true, _) => format!("Nothing is new: {top} is trusted as it stands.\n"),
        (false, true) => format!("{shown}Trusted, for {top}.\n"),
        (false, false) => format!("Trusted, for {top}.\n"),
    }))
}

/// A line for each rule of a changed file that can have no effect.
async fn ignored_rules(
    session: &Session,
    project: &Project,
    files: &[Candidate],
) -> Result<String> {
    let changed = files.iter().find(|file| file.path == RULES && !file.is_trusted);
    let Some(file) = changed.and_then(|file| file.now.as_ref()) else { return Ok(String::new()) };
    let platform = session.platform();
    let effects = session
        .observe(|queries| Ok(try_rules(queries, platform, &project.root, file, |_| true)?))
        .await?;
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
    news.map(|file| difference::show(file.path, file.before.as_ref(), file.now.as_ref())).collect()
}

pub async fn accept(
    session: &Session,
    project: &Project,
    files: &[Candidate],
    unconfined: bool,
) -> Result<()> {
    for trust in trusts(project)? {
        bind(session, trust).await?;
    }
    // What is kept is what was shown, whatever the files hold by now.
    for file in files.iter().filter(|file| file.now != file.before || !file.is_trusted) {
        let trust = project.trust_for(file.path)?;
        let bytes =
            file.now.as_ref().and_then(|document| document.bytes().ok()).unwrap_or_default();
        if stays_trusted(file.kind) && file.now.is_some() {
            keep(session, trust, &Trust::name_of(bytes), bytes).await?;
        }
        keep(session, trust, Trust::name_of_latest(file.path), bytes).await?;
    }
    if unconfined {
        keep(session, project.checks_trust()?, UNCONFINED, &[]).await?;
    }
    Ok(())
}

/// For the agents' commands alone. Call it after [`accept`].
pub async fn accept_unconfined_commands(session: &Session, project: &Project) -> Result<()> {
    keep(session, project.trust_for(RULES)?, UNCONFINED_COMMANDS, &[]).await
}

pub async fn revoke(session: &Session) -> Result<Output> {
    let project = Project::find(session).await?;
    for trust in trusts(&project)? {
        forget(session, trust).await?;
        if project.checkout.as_ref().is_some_and(|checkout| checkout.main.is_some()) {
            keep(session, trust, REVOKED, &[]).await?;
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
) -> Result<Vec<Candidate>> {
    let candidate = |path: &'static str, kind: Kind| {
        let trust = project.trust_for(path)?;
        let max_bytes = kind.limits().bytes;
        // A copy that cannot be read is shown as none, and replaced.
        let before = trust.latest(queries, path, max_bytes).ok().flatten().cloned();
        let now = match queries.read(&project.path(path), max_bytes) {
            Err(NoFact::Failed(ReadFailure::NotFound)) => None,
            read => Some(needed(path, read)?.clone()),
        };
        let is_trusted = match now.as_ref().and_then(|document| document.bytes().ok()) {
            Some(bytes) if stays_trusted(kind) => trust.covers(queries, bytes),
            _ => now == before,
        };
        Ok::<_, Error>(Candidate { path, kind, now, before, is_trusted })
    };
    let (checks, rules) = (candidate(CHECKS, Kind::CheckPolicy), candidate(RULES, Kind::Rules));
    let (checks, rules) = (checks?, rules?);
    rules.read(|document| rules::read(document, Origin::Project))?;
    let policy = checks.read(policy::read)?;
    let mut files = vec![checks, rules];
    if policy.is_some_and(|policy| policy.needs_settings()) {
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
    ) -> Result<Option<T>> {
        let Some(document) = &self.now else { return Ok(None) };
        read(document).map(Some).map_err(|rejection| {
            let source =
                Source { path: self.path.into(), document: document.clone(), real_path: None };
            Error::every_fault(&source, self.kind, &rejection)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::io::memory_host::MemoryHost;

    const POLICY: &str = r#"{"format_version": 3, "kind": "check-policy", "scope": "git",
        "checks": [{"id": "test", "argv": ["make", "test"]}]}"#;

    fn answer(host: &mut MemoryHost, typed: &'static str) -> Output {
        host.typed = typed;
        host.shown.clear();
        host.run(async |session| trust(session, false, false).await)
    }

    #[test]
    fn a_no_writes_nothing() {
        let mut host = MemoryHost::with(&[(CHECKS, POLICY)]);
        let files = host.files.clone();
        assert_eq!(answer(&mut host, "n").status, 1);
        assert!(host.shown.contains("make"), "{}", host.shown);
        assert_eq!(host.files, files);
    }

    #[test]
    fn a_yes_holds_until_the_file_changes_or_is_revoked() {
        let mut host = MemoryHost::with(&[(CHECKS, POLICY)]);
        assert_eq!(answer(&mut host, "y").status, 0);
        assert!(answer(&mut host, "n").out.starts_with("Nothing is new"));

        host.write(CHECKS, &POLICY.replace("make", "just"));
        assert_eq!(answer(&mut host, "n").status, 1);
        assert!(host.shown.contains("has changed since it was trusted"), "{}", host.shown);

        host.write(CHECKS, POLICY);
        assert_eq!(host.run(revoke).status, 0);
        assert_eq!(answer(&mut host, "n").status, 1);
    }

    #[test]
    fn a_faulty_file_is_never_offered() {
        let mut host = MemoryHost::with(&[(CHECKS, "{")]);
        let output = answer(&mut host, "y");
        assert_eq!((output.status, host.shown.as_str()), (2, ""));
        assert!(output.err.contains(CHECKS), "{}", output.err);
    }
}
