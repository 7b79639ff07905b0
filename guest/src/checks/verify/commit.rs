//! `status --commit`: which commit is meant, and its own policy.

use crate::refusal::Refusal;
use crate::state::project::{CHECKS, Project};
use crate::steps::{Flow, Steps};
use crate::wit::types::Document;

/// The object id of the commit that `revision` names.
pub fn resolve(steps: &mut Steps<'_>, project: &Project, revision: &str) -> Flow<String> {
    let peeled = format!("{revision}^{{commit}}");
    let printed =
        steps.git(&project.top, &["rev-parse", "--verify", "--end-of-options", &peeled])?;
    let id = printed.and_then(|bytes| {
        let id = str::from_utf8(bytes).unwrap_or_default().trim_end();
        let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_id { Ok(id.to_owned()) } else { Err("it is no single commit") }
    });
    let subject = format!("--commit {revision}");
    Ok(id.map_err(|cause| Refusal::new(subject, cause, "name a commit of this repository"))?)
}

/// Nothing if the commit holds none, and then the working tree's counts.
pub fn policy(steps: &mut Steps<'_>, project: &Project, id: &str) -> Flow<Option<Document>> {
    let refuse = |cause| Refusal::new(format_args!("{CHECKS} in {id}"), cause, "run `git fsck`");
    if steps.git(&project.top, &["ls-tree", id, "--", CHECKS])?.map_err(refuse)?.is_empty() {
        return Ok(None);
    }
    let bytes = steps.git(&project.top, &["cat-file", "blob", &format!("{id}:./{CHECKS}")])?;
    Ok(Some(Document::Bytes(bytes.map_err(refuse)?.to_vec())))
}
