//! Holding a saved run to `--expect-settings`, even where no fresh review is compared with it.

use super::review::Setup;
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::checks::expected::check_expected;
use crate::checks::format::Format;
use crate::checks::settings::{self, ExecutionSettings};
use crate::json::{self, Keyword};
use crate::wit::gate::CompletionFacts;
use crate::wit::types::Platform;

const FLAG: &str = "--expect-settings";

pub fn check_expected_settings(
    facts: &CompletionFacts,
    run: &str,
    format: Format,
    setup: &Setup,
) -> Result<(), Error> {
    let review = &facts.review;
    let expected @ Some(_) = review.expect_settings.as_deref() else { return Ok(()) };
    let path = review.settings_path.as_deref().unwrap_or(settings::DEFAULT_PATH);
    if let Ok(bytes) = review.settings.bytes() {
        check_expected(FLAG, expected, path, Digest::of(bytes))?;
    }
    check_expected(FLAG, expected, &format!("the settings of {run}"), setup.settings_digest)?;

    // The run only claims that digest. Its values must be those of the bytes that have it.
    let used = ExecutionSettings {
        format,
        kind: settings::KIND,
        tools: setup.tools.iter().map(|(name, tool)| (name.clone(), tool.path.clone())).collect(),
        environment: setup.environment.clone(),
        pass_env: setup.pass_env.clone().unwrap_or_default(),
        max_total_ms: setup.max_total_ms,
    };
    // Settings as `init` wrote them are proved by the run's values alone.
    if Digest::of(json::pretty(&used).as_bytes()) == setup.settings_digest {
        return Ok(());
    }
    if let Err(failure) = review.settings.bytes() {
        let cause = format!(
            "{}, so the budget and environment of {run} cannot be held to {FLAG}",
            failure.cause()
        );
        return Err(Error::new(path, cause, "name the pinned file with --settings"));
    }
    let platform = Platform::ALL.iter().copied().find(|platform| platform.word() == setup.host.os);
    let pinned = settings::read(&review.settings, platform.unwrap_or(review.runtime.platform))
        .map_err(|rejection| Error::rejected(path, &rejection))?;
    let values = [
        ("max_total_ms", used.max_total_ms == pinned.max_total_ms),
        ("environment", used.environment == pinned.environment),
        ("pass_env", used.pass_env == pinned.pass_env),
        ("tools", used.tools == pinned.tools),
    ];
    match values.into_iter().find(|(_, same)| !same) {
        Some((key, _)) => Err(Error::new(
            run,
            format!("review.{key} is not that of the pinned settings"),
            "run the checks again with them",
        )),
        None => Ok(()),
    }
}
