//! Telling from a failed command's last words whether the sandbox was the likely cause.

use super::Request;
use super::sandbox::Sandbox;
use super::survey::Survey;
use super::view::View;
use crate::base::path::{self, below};
use crate::io::process::Outcome;
use crate::io::queries::Queries;
use crate::sandbox::{access_at, found, home};
use crate::wit::confinement::Access;
use crate::wit::sandbox::{SandboxEffect, SandboxOutcome};

/// All in lower case.
const NOT_WRITTEN: [&str; 5] =
    ["read-only file system", "erofs", "resource busy", "ebusy", "readonly database"];
const NO_NETWORK: [&str; 10] = [
    "could not resolve",
    "couldn't resolve",
    "network is unreachable",
    "failure in name resolution",
    "failure resolving",
    "name or service not known",
    "eai_again",
    "enetunreach",
    "getaddrinfo enotfound",
    "dial tcp: lookup",
];
const REFUSED: [&str; 4] =
    ["connection refused", "econnrefused", "failed to connect", "could not connect"];
const NOT_FOUND: [&str; 6] =
    ["no such file", "enoent", "not found", "cannot find", "can't cd", "does not exist"];
/// Words of an error, and what the sandbox lacks.
const LACKING: [(&str, &str); 7] = [
    ("failed to sign", "has no signing key"),
    ("couldn't load public key", "has no signing key"),
    ("docker daemon", "cannot reach Docker"),
    ("docker.sock", "cannot reach Docker"),
    ("no new privileges", "cannot gain privileges"),
    ("connection to your authentication agent", "cannot reach ssh-agent"),
    ("connecting to agent", "cannot reach ssh-agent"),
];
/// A silent `curl` says only by these that it found no host, or could not connect.
const CURL_NO_HOST: i32 = 6;
const CURL_NO_CONNECTION: i32 = 7;
const MAX_PATHS: usize = 32;

pub struct Failure<'a> {
    pub request: &'a Request<'a>,
    pub outcome: &'a Outcome,
    pub tail: &'a [u8],
    /// The variables that it did not get.
    pub withheld: &'a [String],
}

/// Git says that it has set up tracking, and exits with 0, though it could not write its configuration.
pub fn is_a_quiet_failure(tail: &[u8]) -> bool {
    let said = String::from_utf8_lossy(tail);
    said.contains("error: could not write config file") && said.contains("set up to track")
}

impl Failure<'_> {
    /// A sentence on what was refused. Nothing for an ordinary failure.
    pub async fn refusal(
        &self,
        sandbox: &Sandbox<'_>,
        view: &View,
        survey: &Survey,
    ) -> Option<String> {
        let Request { argv, cwd, reads_only, .. } = *self.request;
        let root = sandbox.project.root.as_str();
        let said = match &self.outcome.start_failure {
            Some(_) => format!("{cwd} {}: not found", argv.first()?),
            None => String::from_utf8_lossy(self.tail).into_owned(),
        };
        let lower = said.to_ascii_lowercase();
        let lines_with = |signs: &[&str]| {
            let lines = said
                .lines()
                .zip(lower.lines())
                .filter(|(_, lower)| signs.iter().any(|sign| lower.contains(sign)));
            Vec::from_iter(lines.map(|(line, _)| line))
        };
        let paths_in = |lines: &[&str]| {
            let paths = lines
                .iter()
                .rev()
                .flat_map(|line| words(line))
                .filter(|word| word.contains(['/', '.']));
            Vec::from_iter(paths.take(MAX_PATHS).map(|word| path::normal(cwd, word)))
        };
        let name = |path: &str| {
            below(root, path).filter(|name| !name.is_empty()).unwrap_or(path).to_owned()
        };
        let curl = self
            .outcome
            .exit_code
            .filter(|_| argv.iter().any(|argument| argument.contains("curl")));

        let unwritten = lines_with(&NOT_WRITTEN);
        if !unwritten.is_empty() {
            let named = unwritten.iter().flat_map(|line| words(line));
            let mut named = named.map(|word| path::normal(cwd, word)).filter(|path| path != root);
            let pinned = named.find_map(|folder| {
                let may_move =
                    sandbox.holds(&folder) && access_at(&view.places, &folder) == Access::Writable;
                let mut inner =
                    view.places.keys().filter(|path| may_move && below(&folder, path).is_some());
                Some((name(inner.find(|path| **path != folder)?), name(&folder)))
            });
            if let Some((held, folder)) = pinned.filter(|_| lower.contains("busy")) {
                return Some(format!(
                    "the sandbox cannot move or remove {folder}, since {held} is protected, secret, or more than a checkpoint can restore."
                ));
            }
            let paths = paths_in(&unwritten);
            let kept = paths.iter().find(|path| {
                sandbox.holds(path) && access_at(&view.places, path) != Access::Writable
            });
            return Some(match kept {
                Some(_) if reads_only => "the sandbox kept the project read-only, since this command was only to read.".to_owned(),
                Some(path) => format!("the sandbox keeps {} read-only, since it is protected, secret, or more than a checkpoint can restore.", name(path)),
                None => "the sandbox can write only the project and the temp folder, and no protected path.".to_owned(),
            });
        }
        if let Some((_, lack)) = LACKING.iter().find(|(sign, _)| lower.contains(sign)) {
            return Some(format!("the sandbox {lack}."));
        }
        if !sandbox.rules.sandbox.network {
            if curl == Some(CURL_NO_HOST) || !lines_with(&NO_NETWORK).is_empty() {
                return Some("the sandbox has no network but its own loopback.".to_owned());
            }
            if let Some(port) = self
                .closed_port(sandbox, &lines_with(&REFUSED), curl == Some(CURL_NO_CONNECTION))
                .await
            {
                return Some(format!(
                    "the sandbox cannot reach the machine's port {port}, unless the rules list it in sandbox.ports."
                ));
            }
        }
        let missed = paths_in(&lines_with(&NOT_FOUND));
        let hidden = |queries: &Queries<'_>| {
            let absent = missed.iter().filter(|path| {
                home::is_absent(&view.places, path) && !view.places.contains_key(*path)
            });
            Ok(Vec::from_iter(absent.filter(|path| found(queries, path).is_some()))
                .first()
                .copied()
                .cloned())
        };
        if let Some(path) = sandbox.session.observe(hidden).await.ok()? {
            return Some(format!("the sandbox does not show {path}."));
        }
        let is_named = |name: &str| {
            words(&said).any(|word| word == name || word.rsplit('/').next() == Some(name))
        };
        let mut secrets = survey
            .masks
            .secrets
            .iter()
            .filter(|path| path.rsplit('/').next().is_some_and(is_named));
        let secret = secrets
            .next()
            .map(|path| name(path))
            .or_else(|| self.withheld.iter().find(|name| is_named(name)).cloned())?;
        Some(format!("the sandbox hides {secret}, unless the rules list it in sandbox.show."))
    }

    /// A port that the command named, and that only the machine listens on.
    async fn closed_port(
        &self,
        sandbox: &Sandbox<'_>,
        refusals: &[&str],
        was_refused: bool,
    ) -> Option<u16> {
        (was_refused || !refusals.is_empty()).then_some(())?;
        let texts = refusals.iter().copied().chain(self.request.argv.iter().map(String::as_str));
        let mut named = texts
            .flat_map(|text| text.split(|letter: char| !letter.is_ascii_digit()))
            .filter_map(|digits| digits.parse().ok());
        let SandboxOutcome::Ports(open) =
            sandbox.perform(SandboxEffect::MachinePorts).await.ok()?
        else {
            return None;
        };
        named.find(|port| open.contains(port) && !sandbox.rules.sandbox.ports.contains(port))
    }
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| letter.is_whitespace() || "'\"`‘’:,()[]=".contains(letter))
        .filter(|word| !word.is_empty())
}
