//! Writing the proposed checks as a policy.

use std::collections::{BTreeMap, BTreeSet};

use super::survey::Tree;
use crate::base::error::{Error, Result};
use crate::checks::ecosystems::{self, excludes_without_git};
use crate::checks::editing::list;
use crate::checks::fields::{MAX_ID_BYTES, MAX_ITEMS};
use crate::checks::policy;
use crate::checks::proposal::{ProposedCheck, below, split};
use crate::document::draft::string;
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
        checks.iter().flat_map(|check| check.keep.iter().map(|it| below(&check.folder, it)));
    let caches = BTreeSet::from_iter(caches.filter(|it| !tree.tracked_output.contains(it)));
    let exclude = exclude(session, project, checks, &caches).await?;
    let keep: Vec<&String> = session
        .observe(|queries| {
            let is_real = |path: &&String| {
                queries.resolve(&project.path(path)).is_ok_and(|it| it.links.is_empty())
            };
            Ok(Vec::from_iter(caches.iter().filter(is_real).take(MAX_ITEMS)))
        })
        .await?;
    let versions = BTreeSet::from_iter(checks.iter().filter_map(version));
    let env = BTreeSet::from_iter(checks.iter().flat_map(|it| it.env));
    let env = Vec::from_iter(
        env.iter().map(|(name, value)| format!("{}: {}", string(name), string(value))),
    );
    let watch = watch(checks);

    let members = [
        ("format_version", Some("3".to_owned())),
        ("kind", Some(string(policy::KIND))),
        ("scope", Some(string(if project.checkout.is_some() { "git" } else { "files" }))),
        ("exclude", (!exclude.is_empty()).then(|| list(&exclude))),
        ("checks", Some(column(&entries(checks)))),
        // Without the key, the same files are watched.
        ("watch", (watch.len() <= MAX_ITEMS).then(|| column(&watch))),
        (
            "versions",
            (!versions.is_empty()).then(|| format!("[{}]", Vec::from_iter(versions).join(", "))),
        ),
        ("env", (!env.is_empty()).then(|| format!("{{{}}}", env.join(", ")))),
        ("confine", (!keep.is_empty()).then(|| format!("{{\"keep\": {}}}", list(&keep)))),
    ];
    let text =
        document(&Vec::from_iter(members.into_iter().filter_map(|(key, it)| Some((key, it?)))));
    policy::read(&Document::Text(text.clone()))
        .map_err(|it| Error::would_be_invalid(CHECKS, &it))?;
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
        caches.iter().map(|it| (format!("{it}/"), it.clone())).chain(generated),
    );
    let mut patterns = Vec::new();
    let mut ignored = String::new();
    if project.checkout.is_none() {
        patterns.extend(excludes_without_git().into_iter().map(str::to_owned));
    } else if !output.is_empty() {
        let arguments =
            ["check-ignore", "--"].into_iter().chain(output.iter().map(|it| it.0.as_str()));
        // It fails if none is ignored.
        let printed =
            session.git(&project.checks_dir, &Vec::from_iter(arguments)).await.unwrap_or_default();
        ignored = String::from_utf8_lossy(&printed).into_owned();
    }
    for (sample, pattern) in output {
        if !ignored.lines().any(|it| it == sample) && !patterns.contains(&pattern) {
            patterns.push(pattern);
        }
    }
    Ok(patterns)
}

fn version(check: &ProposedCheck) -> Option<String> {
    ecosystems::version_command(check.argv.first()?).map(list)
}

/// A policy that names its own files loses the usual ones, so these are all the usual ones.
fn watch(checks: &[ProposedCheck]) -> Vec<String> {
    let mut siblings: BTreeMap<&str, BTreeSet<&str>> = BTreeMap::new();
    for (parent, name) in
        checks.iter().filter(|it| !it.folder.is_empty()).map(|it| split(&it.folder))
    {
        siblings.entry(parent).or_default().insert(name);
    }
    let folders =
        siblings.into_iter().map(|(parent, names)| match Vec::from_iter(names).as_slice() {
            [only] => below(parent, only),
            names => below(parent, &format!("{{{}}}", names.join(","))),
        });
    [String::new()]
        .into_iter()
        .chain(folders)
        .flat_map(|it| {
            ecosystems::all(|ecosystem| ecosystem.watched)
                .map(move |glob| string(&below(&it, glob)))
        })
        .collect()
}

fn entries(checks: &[ProposedCheck]) -> Vec<String> {
    let mut taken = BTreeSet::new();
    let entry = |(index, check): (usize, &ProposedCheck)| {
        let is_alike = |other: &&ProposedCheck| {
            (&other.folder, other.purpose) == (&check.folder, check.purpose)
        };
        let tool = check.argv.first().filter(|_| checks.iter().filter(is_alike).count() > 1);
        let parts = [check.folder.as_str(), tool.map_or("", |it| split(it).1), check.purpose];
        let words = parts.iter().flat_map(|it| it.split(|it: char| !it.is_ascii_alphanumeric()));
        let mut id = Vec::from_iter(words.filter(|it| !it.is_empty())).join("-");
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
