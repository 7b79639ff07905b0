//! A confined check cannot reach the user's signing key, so its git must not ask for one.

use crate::base::error::Result;
use crate::io::session::Session;
use crate::project::Project;
use crate::sandbox::git;

const SETTINGS: [&str; 3] = ["commit.gpgsign", "tag.gpgsign", "tag.forcesignannotated"];
const ASK: [&str; 4] =
    ["config", "--type=bool", "--get-regexp", r"^(commit|tag)\.(gpgsign|forcesignannotated)$"];

/// Turns off only what is on, since a variable also overrides what a test sets in its own repository.
pub async fn turn_off(
    session: &Session,
    project: &Project,
    env: &mut Vec<(String, String)>,
) -> Result<()> {
    let mut settings = Vec::from(SETTINGS);
    // Outside a repository git is not asked.
    if project.checkout.is_some() {
        let printed = session.git(&project.checks_dir, &ASK).await.unwrap_or_default();
        let printed = String::from_utf8_lossy(&printed);
        settings.retain(|key| printed.lines().any(|line| line.strip_prefix(key) == Some(" true")));
    }
    if settings.is_empty() {
        return Ok(());
    }
    git::set(env, &Vec::from_iter(settings.into_iter().map(|key| (key, "false"))));
    Ok(())
}
