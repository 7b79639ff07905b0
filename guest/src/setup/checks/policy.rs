//! Writing the proposed checks as a policy, which holds only what differs from the defaults.

use std::collections::BTreeSet;

use super::survey::Tree;
use crate::base::error::{Error, Result};
use crate::checks::editing::list;
use crate::checks::fields::{MAX_ID_BYTES, MAX_ITEMS};
use crate::checks::policy;
use crate::document::draft::string;
use crate::ecosystems::excludes_without_git;
use crate::ecosystems::proposal::{ProposedCheck, below, split};
use crate::io::session::Session;
use crate::project::{CHECKS, Project};
use crate::setup::{column, document};
use crate::wit::types::Document;

pub async fn write(
    session: &Session,
    project: &Project,
    tree: &Tree,
    checks: &[ProposedCheck],
) -> Result<String> {
    let caches =
        checks.iter().flat_map(|check| check.keep.iter().map(|name| below(&check.folder, name)));
    let caches = BTreeSet::from_iter(caches.filter(|cache| !tree.tracked_output.contains(cache)));
    let exclude = exclude(session, project, checks, &caches).await?;
    let keep: Vec<&String> = session
        .observe(|queries| {
            let is_real = |path: &&String| {
                queries.resolve(&project.path(path)).is_ok_and(|real| real.links.is_empty())
            };
            Ok(Vec::from_iter(caches.iter().filter(is_real).take(MAX_ITEMS)))
        })
        .await?;
    let env = BTreeSet::from_iter(checks.iter().flat_map(|check| check.env));
    let env = Vec::from_iter(
        env.iter().map(|(name, value)| format!("{}: {}", string(name), string(value))),
    );

    let members = [
        ("format_version", Some("3".to_owned())),
        ("kind", Some(string(policy::KIND))),
        ("scope", Some(string(if project.checkout.is_some() { "git" } else { "files" }))),
        ("exclude", (!exclude.is_empty()).then(|| list(&exclude))),
        ("checks", Some(column(&entries(checks)))),
        ("env", (!env.is_empty()).then(|| format!("{{{}}}", env.join(", ")))),
        ("confine", (!keep.is_empty()).then(|| format!("{{\"keep\": {}}}", list(&keep)))),
    ];
    let text = document(&Vec::from_iter(
        members.into_iter().filter_map(|(key, value)| Some((key, value?))),
    ));
    policy::read(&Document::Text(text.clone()))
        .map_err(|fault| Error::would_be_invalid(CHECKS, &fault))?;
    Ok(text)
}

/// What the checks write and git does not ignore. As an input, it would void each run.
async fn exclude(
    session: &Session,
    project: &Project,
    checks: &[ProposedCheck],
    caches: &BTreeSet<String>,
) -> Result<Vec<String>> {
    let generated = checks.iter().flat_map(|check| {
        check.generated.iter().map(|pattern| {
            let from = if pattern.starts_with("**") { "" } else { &check.folder };
            (below(&check.folder, split(pattern).1) + "/", below(from, pattern))
        })
    });
    let output = BTreeSet::from_iter(
        caches.iter().map(|cache| (format!("{cache}/"), cache.clone())).chain(generated),
    );
    let mut patterns = Vec::new();
    let mut ignored = String::new();
    if project.checkout.is_none() {
        patterns.extend(excludes_without_git().into_iter().map(str::to_owned));
    } else if !output.is_empty() {
        let arguments = ["check-ignore", "--"]
            .into_iter()
            .chain(output.iter().map(|(sample, _)| sample.as_str()));
        // It fails if none is ignored.
        let printed =
            session.git(&project.checks_dir, &Vec::from_iter(arguments)).await.unwrap_or_default();
        ignored = String::from_utf8_lossy(&printed).into_owned();
    }
    for (sample, pattern) in output {
        if !ignored.lines().any(|line| line == sample) && !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    Ok(patterns)
}

fn entries(checks: &[ProposedCheck]) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let entry = |(index, check): (usize, &ProposedCheck)| {
        let is_alike = |other: &&ProposedCheck| {
            (&other.folder, other.purpose) == (&check.folder, check.purpose)
        };
        let tool = check.argv.first().filter(|_| checks.iter().filter(is_alike).count() > 1);
        let parts = [check.folder.as_str(), tool.map_or("", |path| split(path).1), check.purpose];
        let words = parts
            .iter()
            .flat_map(|part| part.split(|letter: char| !letter.is_ascii_alphanumeric()));
        let mut id = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
        if id.len() > MAX_ID_BYTES || !taken.insert(id.clone()) {
            id = format!("{}.{index}", check.purpose);
        }
        let cwd =
            (!check.folder.is_empty()).then(|| format!(", \"cwd\": {}", string(&check.folder)));
        format!(
            "{{\"id\": {}, \"argv\": {}{}}}",
            string(&id),
            list(&check.argv),
            cwd.unwrap_or_default()
        )
    };
    checks.iter().enumerate().map(entry).collect()
}
