//! `request`, and an action as JSON.

use super::presence;
use crate::actions::documents::{self, Action};
use crate::base::error::Error;
use crate::document::draft::string;
use crate::document::kind::Kind;
use crate::wit::authoring::{ActionPresence, DraftAction};
use crate::wit::types::{Document, Output, Platform};

pub fn write_request(
    platform: Platform,
    draft: DraftAction,
    presence: Option<ActionPresence>,
) -> Output {
    let DraftAction { executable, cwd, args, env } = draft;
    let mut env: Vec<_> = env.into_iter().map(|variable| (variable.name, variable.value)).collect();
    env.sort_unstable();
    let action = action_json(&Action { executable, cwd, args, env });
    let out = format!("{{\n  \"schemaVersion\": 1,\n  \"action\": {action}\n}}\n");
    let written = Document::Text(out.clone());
    match Kind::Request.read(&written, |root| documents::request(root, platform)) {
        Ok(action) => Output { out, err: presence::warnings(&action, presence), status: 0 },
        Err(rejection) => Error::would_be_invalid("the request", &rejection).in_text(),
    }
}

/// Indented as the value of a member of the outermost object.
pub fn action_json(action: &Action) -> String {
    let args: Vec<_> = action.args.iter().map(|argument| string(argument)).collect();
    let env: Vec<_> = action
        .env
        .iter()
        .map(|(name, value)| format!("{}: {}", string(name), string(value)))
        .collect();
    format!(
        "{{\n    \"executable\": {},\n    \"cwd\": {},\n    \"args\": [{}],\n    \"env\": {{{}}}\n  }}",
        string(&action.executable),
        string(&action.cwd),
        args.join(", "),
        env.join(", "),
    )
}
