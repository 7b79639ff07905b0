//! Whether a check can read a secret that the sandbox hides. A command can change the code that a check
//! runs, so it must not get to see what such a check prints.

use super::environment;
use super::repositories;
use super::sandbox::Sandbox;
use super::secrets::{self, OUTSIDE_DEPTH, SecretNames};
use super::survey::{Scope, Survey};
use crate::agents::log::mask::holds_a_credential;
use crate::base::error::Result;
use crate::base::path::{below, contains};
use crate::checks::verify::check_set::CheckSet;
use crate::io::queries::Queries;
use crate::sandbox::{LINUX, found, git, hidden, home};
use crate::wit::sandbox::FoundKind;

/// Names one such secret, if there is any.
pub async fn secret_in_reach(sandbox: &Sandbox<'_>, set: &CheckSet) -> Result<Option<String>> {
    let (session, root) = (sandbox.session, sandbox.project.root.as_str());
    let (top, confine) = (set.project.checks_dir.as_str(), &set.policy.confine);
    if set.checks().any(|check| check.unconfined) {
        return Ok(Some("your home folder".to_owned()));
    }
    let (_, withheld) = environment::of(session, &sandbox.rules.sandbox.show, root);
    if let Some(name) = withheld.into_iter().find(|name| set.policy.pass_env.contains(name)) {
        return Ok(Some(name));
    }
    let survey = Survey::take(sandbox, &mut sandbox.record().await?, Scope::Secrets).await?;
    let home = sandbox.home.as_deref();
    let look = |queries: &Queries<'_>| {
        let shown = confine.show.iter().filter_map(|entry| home::expanded(queries, top, entry));
        let shown =
            Vec::from_iter(shown.filter_map(|path| Some(found(queries, &path)?.path.clone())));
        let mut of_git = git::own_files(queries, LINUX, home);
        of_git.extend(repositories::configurations(queries, sandbox, &survey.tops));
        let mut settings = git::named(queries, of_git, home, root).files;
        settings.extend(home::tools_settings(queries));
        let settings = settings.iter().filter_map(|file| Some(found(queries, file)?.path.clone()));
        let masked =
            settings.filter(|file| git::text(queries, file).is_some_and(holds_a_credential));
        Ok((shown, Vec::from_iter(masked), hidden::secrets(queries, top, &confine.hide)?))
    };
    let (shown, mut reached, hidden) = session.observe(look).await?;
    reached.extend(survey.masks.secrets.into_iter().chain(survey.closed));
    let names = SecretNames::of(sandbox);
    for path in shown.into_iter().filter(|path| !contains(root, path)) {
        let inner = secrets::within(sandbox, &names, &path, OUTSIDE_DEPTH).await?;
        reached.extend(inner.into_iter().map(|secret| secret.path));
        reached.extend(names.has(&path, &path, FoundKind::File).then_some(path));
    }
    let secret = reached.iter().find(|path| !hidden.iter().any(|hidden| contains(hidden, path)));
    Ok(secret.map(|path| below(root, path).unwrap_or(path).to_owned()))
}
