//! `status --commit`: which commit is meant, and its own policy and scripts.

use super::check_set::CheckSet;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::search_path;
use crate::checks::policy::Check;
use crate::checks::shebang::MAX_LINE_BYTES;
use crate::io::session::Session;
use crate::project::{CHECKS, Project};
use crate::wit::gate::{ToolFile, ToolState};
use crate::wit::types::Document;

/// A larger program is no script, and is taken from the working tree.
const MAX_SCRIPT_BYTES: u64 = 4 << 20;

/// The object id of the commit that `revision` names.
pub async fn resolve(session: &Session, project: &Project, revision: &str) -> Result<String> {
    let peeled = format!("{revision}^{{commit}}");
    let printed = session
        .git(&project.checks_dir, &["rev-parse", "--verify", "--end-of-options", &peeled])
        .await;
    let id = printed.and_then(|bytes| {
        let id = str::from_utf8(&bytes).unwrap_or_default().trim_end();
        let is_id = !id.is_empty() && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        if is_id { Ok(id.to_owned()) } else { Err("it is no single commit".to_owned()) }
    });
    let subject = format!("--commit {revision}");
    id.map_err(|cause| Error::new(subject, cause, "name a commit of this repository"))
}

/// Nothing if the commit holds none, and then the working tree's counts.
pub async fn policy(session: &Session, project: &Project, id: &str) -> Result<Option<Document>> {
    let refuse = |cause| Error::new(format_args!("{CHECKS} in {id}"), cause, "run `git fsck`");
    if session
        .git(&project.checks_dir, &["ls-tree", id, "--", CHECKS])
        .await
        .map_err(refuse)?
        .is_empty()
    {
        return Ok(None);
    }
    let bytes =
        session.git(&project.checks_dir, &["cat-file", "blob", &format!("{id}:./{CHECKS}")]).await;
    Ok(Some(Document::Bytes(bytes.map_err(refuse)?)))
}

/// The files that git stores with LF, and that have CRLF here.
pub async fn crlf_in_working_tree(session: &Session, set: &CheckSet) -> Vec<String> {
    let printed = session
        .git(&set.project.checks_dir, &["ls-files", "-z", "--eol"])
        .await
        .unwrap_or_default();
    let printed = String::from_utf8_lossy(&printed);
    let paths = printed.split_terminator('\0').filter_map(|record| {
        let (endings, path) = record.split_once('\t')?;
        let mut endings = endings.split_whitespace();
        let pair = (endings.next()?, endings.next()?);
        matches!(pair, ("i/lf", "w/crlf" | "w/mixed")).then(|| path.to_owned())
    });
    paths.collect()
}

/// The check's tool as `--commit` holds it, if that is a file of the project.
pub async fn tool(session: &Session, set: &CheckSet, check: &Check) -> Result<Option<ToolState>> {
    let (Some(id), Some(path)) = (&set.commit, check.project_tool()) else { return Ok(None) };
    if search_path::endings(session.platform(), path.as_bytes()) != [""] {
        let fix = "write its ending in the policy, as in `./check.cmd`";
        return Err(Error::new(&path, "which file of the commit this is cannot be told", fix));
    }
    let top = &set.project.checks_dir;
    let refuse = |cause| Error::new(&path, cause, "run `git fsck`");
    let list = ["--literal-pathspecs", "ls-tree", "-l", id, "--", &path];
    let listed = session.git(top, &list).await.map_err(refuse)?;
    let listed = String::from_utf8_lossy(&listed);
    let (mode, blob, size) = match Vec::from_iter(listed.split_whitespace())[..] {
        ["100755", _, blob, size, ..] => (0o755, blob, size),
        ["100644", _, blob, size, ..] => (0o644, blob, size),
        _ => return Ok(None),
    };
    let Some(size) = size.parse::<u64>().ok().filter(|size| *size <= MAX_SCRIPT_BYTES) else {
        return Ok(None);
    };
    let bytes = session.git(top, &["cat-file", "blob", blob]).await.map_err(refuse)?;
    let head = bytes.get(..MAX_LINE_BYTES).unwrap_or(&bytes).to_vec();
    let digest = Digest::of(&bytes).hex().to_owned();
    let canonical_path = set.project.path(&path);
    Ok(Some(ToolState::Found(ToolFile {
        canonical_path,
        size,
        mode,
        runnable: true,
        digest,
        head,
    })))
}
