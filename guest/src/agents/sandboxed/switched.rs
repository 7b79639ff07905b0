//! Git cannot rewrite a protected file inside, yet it switches branches and exits with 0.

use super::sandbox::Sandbox;
use super::staged::TO_REVIEW;
use super::survey::Survey;
use crate::base::path::{below, join};
use crate::base::summary::shortened;
use crate::io::queries::Queries;
use crate::project::checkout::pointer;
use crate::sandbox::{LINUX, git};

const MAX_FILES: usize = 16;

/// The commit that is checked out, or the name of a branch that has no file of its own.
#[derive(PartialEq, Eq)]
pub struct Head(String);

impl Head {
    pub async fn read(sandbox: &Sandbox<'_>) -> Option<Self> {
        let (root, common) = (&sandbox.project.root, sandbox.git_folder.as_ref()?);
        let read = |queries: &Queries<'_>| {
            let own = pointer(queries, LINUX, root, ".git", "gitdir: ").ok()?.unwrap_or(common);
            let head = git::text(queries, &join(own, "HEAD"))?.trim();
            let branch = head.strip_prefix("ref: ");
            let commit = branch.and_then(|branch| git::text(queries, &join(common, branch)));
            Some(Self(commit.or(branch).unwrap_or(head).trim().to_owned()))
        };
        sandbox.session.observe(|queries| Ok(read(queries))).await.ok()?
    }

    /// A sentence that names the protected files which are not as the new commit has them, and not yet in `notes`.
    pub async fn left_behind(
        &self,
        sandbox: &Sandbox<'_>,
        survey: &Survey,
        notes: &str,
    ) -> Option<String> {
        let (session, root) = (sandbox.session, sandbox.project.root.as_str());
        let held = survey
            .protected
            .keys()
            .chain(survey.masks.contents.keys())
            .filter_map(|path| below(root, path));
        let held = Vec::from_iter(held.filter(|path| path.split('/').all(|name| name != ".git")));
        if held.is_empty() || Self::read(sandbox).await? == *self {
            return None;
        }
        let compare = [
            "--literal-pathspecs",
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--end-of-options",
            &self.0,
            "HEAD",
            "--",
        ];
        let changed = session.git(root, &[&compare, held.as_slice()].concat()).await.ok()?;
        let changed = String::from_utf8_lossy(&changed);
        let mut stale = Vec::new();
        for name in
            changed.split_terminator('\0').filter(|name| !notes.contains(name)).take(MAX_FILES)
        {
            let committed =
                session.git(root, &["cat-file", "blob", &format!("HEAD:{name}")]).await.ok();
            let differs = |queries: &Queries<'_>| {
                // A link's blob is its target, which `staged` compares.
                let is_link =
                    queries.resolve(&join(root, name)).is_ok_and(|real| !real.links.is_empty());
                let present = queries.read(&join(root, name), git::MAX_BYTES).ok();
                let present = present.and_then(|file| file.bytes().ok());
                Ok(present != committed.as_deref() && !(is_link && committed.is_some()))
            };
            stale.extend(session.observe(differs).await.ok()?.then_some(name));
        }
        let names = Some(shortened(&stale)).filter(|_| !stale.is_empty())?;
        Some(format!(
            "git could not update {names}, which the sandbox protects and HEAD has in another version. {TO_REVIEW}"
        ))
    }
}
