//! Git's HEAD, index and refs, for the checks that read them. Other evidence survives a commit.

use super::check_set::CheckSet;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::checks::policy::{Check, Policy};
use crate::checks::watch;
use crate::io::session::Session;

const READERS: &str = "git pre-commit prek lefthook lint-staged pretty-quick overcommit \
    commitlint gitlint cz cog committed gitleaks";
const SHELL_PUNCTUATION: &str = ";&|()<>`'\"";

const STAGED: &str = "diff-index --cached --raw -z --no-abbrev --ignore-submodules=none";
const INDEX: &str = "ls-files --stage -z -- :/";
/// The first field marks the current branch.
const REFS: &str =
    "for-each-ref --format=%(HEAD)%(objectname)%(refname) refs/heads refs/tags refs/remotes";

#[derive(Clone, Default)]
pub struct History {
    /// HEAD's object id, unless something is staged.
    pub commit: Option<String>,
    pub digest: String,
}

/// A name anywhere in the command counts, as in `npx commitlint` or `sh -c 'git describe'`.
pub fn is_read_by(policy: &Policy, check: &Check) -> bool {
    let is_gap = |letter: char| letter.is_whitespace() || SHELL_PUNCTUATION.contains(letter);
    let words = check.argv.iter().flat_map(|argument| argument.split(is_gap));
    let is_program = |word: &&str| !word.contains('/') || word.contains("bin/");
    let mut names = words.filter(is_program).chain([check.tool()]).map(|word| {
        let name = word.rsplit(['/', '\\']).next().unwrap_or(word);
        name.strip_suffix(".exe").unwrap_or(name)
    });
    policy.watch.iter().flatten().any(|glob| glob == watch::HISTORY)
        || names
            .any(|name| name.starts_with("git-") || READERS.split(' ').any(|reader| reader == name))
}

/// As it is now, or as in a checkout of `--commit`. Git is asked only if a check reads it.
pub async fn observe(session: &Session, set: &CheckSet) -> Result<History> {
    if set.project.checkout.is_none() || !set.checks().any(|check| is_read_by(&set.policy, check)) {
        return Ok(History::default());
    }
    let (head, staged) = match &set.commit {
        Some(id) => (Some(id.clone()), Vec::new()),
        // Before the first commit there is no HEAD, and all of the index is staged.
        None => {
            match session.git(&set.project.checks_dir, &["rev-parse", "--verify", "HEAD"]).await {
                Ok(printed) => {
                    let id = String::from_utf8_lossy(&printed).trim_end().to_owned();
                    let staged = git(session, set, &format!("{STAGED} {id} --")).await?;
                    (Some(id), staged)
                }
                Err(_) => (None, git(session, set, INDEX).await?),
            }
        }
    };
    let refs = git(session, set, REFS).await?;
    let fields = [head.as_deref().unwrap_or_default().as_bytes(), &staged, &refs];
    let digest = Digest::frame("holdshort-check-history-v3", fields).to_string();
    Ok(History { commit: head.filter(|_| staged.is_empty()), digest })
}

async fn git(session: &Session, set: &CheckSet, command: &str) -> Result<Vec<u8>> {
    let printed = session.git(&set.project.checks_dir, &Vec::from_iter(command.split(' '))).await;
    match printed {
        Ok(bytes) => Ok(bytes),
        Err(cause) => {
            Err(set.blame_for_git(session, Error::new("git", cause, "repair the repository")).await)
        }
    }
}
