//! Why an agent would not call hooks that are in its settings.

use serde_json::{Map, json};
use toml::de::DeValue;

use super::Settings;
use super::entries::{self, Entry};
use crate::agents::Agent;
use crate::agents::setup::{LIMITS, in_toml, items, text, toml};
use crate::digest::Digest;
use crate::json::{self, Kind, Value};
use crate::places::{self, join};
use crate::queries::Queries;
use crate::refusal::Refusal;
use crate::state::project::Project;

pub fn obstacle(queries: &Queries<'_>, settings: &Settings, project: &Project) -> Option<Refusal> {
    let root = settings.root().ok()?;
    let entries = entries::find(&root, settings.agent);
    // The first file that sets the key counts.
    let switch = |in_project: &[&str], keys: &[&str], off: bool| {
        let paths = in_project.iter().map(|it| project.path(it)).chain([settings.path.clone()]);
        let set =
            Vec::from_iter(paths.filter_map(|path| Some((flag(queries, &path, keys)?, path))));
        let (_, path) = set.into_iter().next().filter(|(value, _)| *value == off)?;
        Some(switched_off(&path, &keys.join(".")))
    };
    match settings.agent {
        _ if entries.is_empty() => None,
        Agent::Claude => switch(
            &[".claude/settings.local.json", ".claude/settings.json"],
            &["disableAllHooks"],
            true,
        ),
        Agent::Gemini => switch(&[".gemini/settings.json"], &["hooksConfig", "enabled"], false)
            .or_else(|| {
                let disabled = items(root.get("hooksConfig")?.get("disabled"));
                let commands = entries.iter().filter_map(|it| it.handler.get("command")?.as_str());
                let is_listed =
                    |command: &str| disabled.iter().any(|it| it.as_str() == Some(command));
                commands
                    .into_iter()
                    .any(is_listed)
                    .then(|| switched_off(&settings.path, "hooksConfig.disabled"))
            }),
        Agent::Codex => unapproved(queries, settings, &entries),
    }
}

fn switched_off(path: &str, key: &str) -> Refusal {
    Refusal::new(path, format_args!("{key} switches the hooks off"), "remove that key")
}

fn flag(queries: &Queries<'_>, path: &str, keys: &[&str]) -> Option<bool> {
    let text = text(queries, path)?;
    let root = json::parse(&text, LIMITS).ok()?;
    let Kind::Bool(value) = keys.iter().try_fold(&root, |it, key| it.get(key))?.kind else {
        return None;
    };
    Some(value)
}

/// Codex skips a hook, with no warning, unless its `config.toml` holds that hook's digest.
fn unapproved(
    queries: &Queries<'_>,
    settings: &Settings,
    entries: &[Entry<'_, '_>],
) -> Option<Refusal> {
    let folder = places::parent(&settings.path)?;
    let path = join(folder, "config.toml");
    let real_folder = queries.resolve(folder).map_or(folder, |it| &it.path);
    let text = text(queries, &path).unwrap_or_default();
    let config = toml(&text);
    let at = |keys: &[&str]| in_toml(config.as_ref()?, keys);
    if at(&["features", "hooks"]).and_then(DeValue::as_bool) == Some(false) {
        return Some(switched_off(&path, "features.hooks"));
    }
    let is_approved = |entry: &Entry<'_, '_>| {
        let (event, (group, handler)) = (snake_case(entry.event), entry.position);
        [folder, real_folder].iter().any(|folder| {
            let key = format!("{}:{event}:{group}:{handler}", join(folder, "hooks.json"));
            let state = |name: &str| at(&["hooks", "state", &key, name]);
            let approved = state("trusted_hash").and_then(DeValue::as_str);
            state("enabled").and_then(DeValue::as_bool) != Some(false)
                && approved == Some(digest(entry, &event).as_str())
        })
    };
    (!entries.iter().all(is_approved)).then(|| {
        let fix = "start Codex, type /hooks, and approve Holdshort's three";
        Refusal::saying("Codex skips the hooks until they are approved as they stand", fix)
    })
}

/// The format is Codex's own. The tests with the real one show whether it still holds.
fn digest(entry: &Entry<'_, '_>, event: &str) -> Digest {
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
    hook.extend(said(entry.group, "matcher").map(|it| ("matcher".to_owned(), it)));
    Digest::of(json::compact(&hook).as_bytes())
}

fn snake_case(event: &str) -> String {
    let words =
        event.chars().map(|it| if it.is_uppercase() { format!("_{it}") } else { it.into() });
    String::from_iter(words).trim_start_matches('_').to_lowercase()
}
