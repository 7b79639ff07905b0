//! Codex.

use serde_json::{Map, json};
use toml::de::DeValue;

use super::installation::switched_off;
use super::{
    Adapter, FolderVariable, Installation, Installed, InstalledHook, Protocol, Route, Source,
    StartFolder, answers, codex_rules,
};
use crate::agents::tool_call::{Call, Tool};
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::base::path::{self, join};
use crate::document::foreign::{in_toml, text, toml};
use crate::io::queries::Queries;
use crate::json::{self, Kind, Node, Value};
use crate::project::Project;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::Platform;

const HOOKS_FILE: &str = "hooks.json";

pub struct Codex;

impl Protocol for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn start_folder(&self) -> StartFolder {
        StartFolder::OfTheHook
    }

    fn read_call(&self, payload: Node<'_>, platform: Platform) -> Option<Option<Call>> {
        let Some(tool) = Tool::read(payload, &[], platform)? else { return Some(None) };
        let mut call = tool.call(tool.input)?;
        if let Some(Call::Shell(shell)) = &mut call {
            shell.takes_unseen_input = true;
        }
        Some(call)
    }

    /// A rewritten command would need a rule that takes it out of Codex's own sandbox.
    fn route(
        &self,
        _queries: &Queries<'_>,
        _platform: Platform,
        _started: &str,
        _command: &str,
    ) -> Route {
        Route::Own
    }

    /// It would run the command.
    fn can_ask(&self, _event_name: &str) -> bool {
        false
    }

    fn answer_tool(&self, decision: Decision, reason: &str) -> String {
        match decision {
            Decision::Allow => String::new(),
            _ => answers::pre_tool_use(decision, reason),
        }
    }
}

impl Adapter for Codex {
    fn installation(&self) -> Installation {
        Installation {
            folder: ".codex",
            moved_by: FolderVariable::Folder("CODEX_HOME"),
            file: HOOKS_FILE,
            takes_comments: false,
            matcher: "Bash|Edit|Write",
            timeout_units: 1,
            takes_on_failure: true,
            uses_powershell: false,
        }
    }

    fn obstacle(&self, queries: &Queries<'_>, installed: &Installed<'_>) -> Option<Error> {
        let own = join(path::parent(installed.path)?, "config.toml");
        let files = [join(&installed.project.root, ".codex/config.toml"), own];
        let switch = files.iter().find_map(|path| feature_switch(queries, path));
        switch.or_else(|| unapproved(queries, installed))
    }

    fn own_rules(&self, queries: &Queries<'_>, project: &Project) -> Vec<Source> {
        codex_rules::sources(queries, project)
    }
}

/// `codex_hooks` is the older name.
fn feature_switch(queries: &Queries<'_>, path: &str) -> Option<Error> {
    let text = text(queries, path)?;
    let parsed = toml(&text)?;
    let (key, is_on) = ["hooks", "codex_hooks"]
        .into_iter()
        .find_map(|key| Some((key, in_toml(&parsed, &["features", key])?.as_bool()?)))?;
    (!is_on).then(|| switched_off(path, &format!("features.{key}")))
}

/// Codex skips a hook, with no warning, unless its `config.toml` holds that hook's digest.
fn unapproved(queries: &Queries<'_>, installed: &Installed<'_>) -> Option<Error> {
    let folder = path::parent(installed.path)?;
    let path = join(folder, "config.toml");
    let real_folder = queries.resolve(folder).map_or(folder, |found| &found.path);
    let text = text(queries, &path).unwrap_or_default();
    let parsed = toml(&text);
    let at = |keys: &[&str]| in_toml(parsed.as_ref()?, keys);
    let is_approved = |entry: &InstalledHook<'_, '_>| {
        let (event, (group, handler)) = (snake_case(entry.event), entry.position);
        [folder, real_folder].iter().any(|folder| {
            let key = format!("{}:{event}:{group}:{handler}", join(folder, HOOKS_FILE));
            let state = |name: &str| at(&["hooks", "state", &key, name]);
            let approved = state("trusted_hash").and_then(DeValue::as_str);
            state("enabled").and_then(DeValue::as_bool) != Some(false)
                && approved == Some(digest(entry, &event).as_str())
        })
    };
    (!installed.hooks.iter().all(is_approved)).then(|| {
        let fix = "start Codex, type /hooks, and approve Holdshort's three";
        Error::saying("Codex skips the hooks until they are approved as they stand", fix)
    })
}

/// The format is Codex's own. The tests with the real one show whether it still holds.
fn digest(entry: &InstalledHook<'_, '_>, event: &str) -> Digest {
    let said = |value: &Value<'_>, key: &str| match &value.get(key)?.kind {
        Kind::String(text) => Some(json!(text)),
        Kind::Number(digits) => Some(json!(digits.parse::<u64>().ok()?)),
        _ => None,
    };
    let keys = ["command", "onFailure", "timeout", "type"];
    let mut handler = Map::from_iter([("async".to_owned(), json!(false))]);
    handler
        .extend(keys.iter().filter_map(|key| Some(((*key).to_owned(), said(entry.handler, key)?))));
    let mut hook = Map::from_iter([
        ("event_name".to_owned(), json!(event)),
        ("hooks".to_owned(), json!([handler])),
    ]);
    hook.extend(said(entry.group, "matcher").map(|matcher| ("matcher".to_owned(), matcher)));
    Digest::of(json::compact(&hook).as_bytes())
}

fn snake_case(event: &str) -> String {
    let words = event
        .chars()
        .map(|letter| if letter.is_uppercase() { format!("_{letter}") } else { letter.into() });
    String::from_iter(words).trim_start_matches('_').to_lowercase()
}
