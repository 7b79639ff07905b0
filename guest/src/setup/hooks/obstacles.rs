//! Why an agent would not call hooks that are in its settings.

use serde_json::{Map, json};
use toml::de::DeValue;

use super::AgentConfig;
use super::entries::{self, Entry};
use crate::agents::Agent;
use crate::base::digest::Digest;
use crate::base::error::Error;
use crate::base::path::{self, join};
use crate::io::queries::Queries;
use crate::json::{self, Kind, Value};
use crate::project::Project;
use crate::setup::{LIMITS, in_toml, items, text, toml};

pub fn obstacle(queries: &Queries<'_>, config: &AgentConfig, project: &Project) -> Option<Error> {
    let root = config.root().ok()?;
    let entries = entries::find(&root, config.agent);
    let files = |in_project: &[&str]| {
        let in_project = in_project.iter().map(|name| join(&project.root, name));
        Vec::from_iter(in_project.chain([config.path.clone()]))
    };
    match config.agent {
        _ if entries.is_empty() => None,
        Agent::Claude | Agent::Codex if config.has_comments() => {
            let cause = "it has comments, which only Gemini CLI takes in its settings";
            Some(Error::new(&config.path, cause, "remove them"))
        }
        Agent::Claude => {
            let files = files(&[".claude/settings.local.json", ".claude/settings.json"]);
            let (path, is_off) = flag(queries, &files, &["disableAllHooks"])?;
            is_off.then(|| switched_off(path, "disableAllHooks"))
        }
        Agent::Gemini => {
            let files = files(&[".gemini/settings.json"]);
            let switch = flag(queries, &files, &["hooksConfig", "enabled"]);
            let switch = switch.filter(|(_, is_on)| !is_on);
            distrusted_by_gemini(queries, config, project)
                .or(switch.map(|(path, _)| switched_off(path, "hooksConfig.enabled")))
                .or_else(|| files.iter().find_map(|path| disabled_by_name(queries, path, &entries)))
        }
        Agent::Codex => {
            let own = join(path::parent(&config.path)?, "config.toml");
            let files = [join(&project.root, ".codex/config.toml"), own];
            let switch = files.iter().find_map(|path| codex_switch(queries, path));
            switch.or_else(|| unapproved(queries, config, &entries))
        }
    }
}

/// Gemini joins the lists of all its settings files.
fn disabled_by_name(queries: &Queries<'_>, path: &str, entries: &[Entry<'_, '_>]) -> Option<Error> {
    let text = text(queries, path)?;
    let root = json::parse_with_comments(&text, LIMITS).ok()?;
    let disabled = items(root.get("hooksConfig")?.get("disabled"));
    let mut names = entries.iter().flat_map(|entry| {
        ["name", "command"].into_iter().filter_map(|key| entry.handler.get(key)?.as_str())
    });
    let is_listed = names.any(|name| disabled.iter().any(|item| item.as_str() == Some(name)));
    let fix = "take Holdshort's command out of that list";
    is_listed.then(|| Error::new(path, "hooksConfig.disabled switches the hooks off", fix))
}

/// Gemini loads no hook in a folder that its user distrusts. The longest rule that fits counts.
/// About a folder with no rule it asks, or refuses to start.
fn distrusted_by_gemini(
    queries: &Queries<'_>,
    config: &AgentConfig,
    project: &Project,
) -> Option<Error> {
    let own = std::slice::from_ref(&config.path);
    let is_asked =
        flag(queries, own, &["security", "folderTrust", "enabled"]).is_none_or(|(_, is_on)| is_on);
    if !is_asked || queries.variable("GEMINI_CLI_TRUST_WORKSPACE") == Ok(Some("true")) {
        return None;
    }
    let path = match queries.variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH").ok()? {
        Some(moved) if !moved.is_empty() => moved.to_owned(),
        _ => join(path::parent(&config.path)?, "trustedFolders.json"),
    };
    let text = text(queries, &path)?;
    let Kind::Object(rules) = json::parse_with_comments(&text, LIMITS).ok()?.kind else {
        return None;
    };
    let fitting = rules.iter().filter_map(|rule| {
        let level = rule.value.as_str()?;
        let named = &queries.resolve(&rule.key.replace('\\', "/")).ok()?.path;
        let folder = if level == "TRUST_PARENT" { path::parent(named)? } else { named };
        path::contains(folder, &project.root).then_some((named.len(), level == "DO_NOT_TRUST"))
    });
    let (_, is_distrusted) = fitting.max()?;
    let cause = "Gemini CLI does not trust this folder, and runs no hook in it";
    is_distrusted.then(|| Error::new(&path, cause, "start Gemini CLI here, and type /permissions"))
}

/// `codex_hooks` is the older name.
fn codex_switch(queries: &Queries<'_>, path: &str) -> Option<Error> {
    let text = text(queries, path)?;
    let parsed = toml(&text)?;
    let (key, is_on) = ["hooks", "codex_hooks"]
        .into_iter()
        .find_map(|key| Some((key, in_toml(&parsed, &["features", key])?.as_bool()?)))?;
    (!is_on).then(|| switched_off(path, &format!("features.{key}")))
}

fn switched_off(path: &str, key: &str) -> Error {
    Error::new(path, format_args!("{key} switches the hooks off"), "remove that key")
}

/// The first of `files` that sets this key, and its value there.
fn flag<'f>(queries: &Queries<'_>, files: &'f [String], keys: &[&str]) -> Option<(&'f str, bool)> {
    files.iter().find_map(|path| {
        let text = text(queries, path)?;
        let root = json::parse_with_comments(&text, LIMITS).ok()?;
        match keys.iter().try_fold(&root, |value, key| value.get(key))?.kind {
            Kind::Bool(value) => Some((path.as_str(), value)),
            _ => None,
        }
    })
}

/// Codex skips a hook, with no warning, unless its `config.toml` holds that hook's digest.
fn unapproved(
    queries: &Queries<'_>,
    config: &AgentConfig,
    entries: &[Entry<'_, '_>],
) -> Option<Error> {
    let folder = path::parent(&config.path)?;
    let path = join(folder, "config.toml");
    let real_folder = queries.resolve(folder).map_or(folder, |it| &it.path);
    let text = text(queries, &path).unwrap_or_default();
    let parsed = toml(&text);
    let at = |keys: &[&str]| in_toml(parsed.as_ref()?, keys);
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
        Error::saying("Codex skips the hooks until they are approved as they stand", fix)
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
