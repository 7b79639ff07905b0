//! Codex's `prefix_rule`s: a command's first words, exactly.

use super::starlark::{self, Call, Literal};
use super::{Import, Source};
use crate::base::error::Error;
use crate::commands::pattern::spell;
use crate::document::diagnostic::text_of;
use crate::document::foreign::LIMITS;
use crate::io::queries::Queries;
use crate::io::session::needed;
use crate::project::Project;
use crate::wit::commands::CommandDecision as Decision;

const FOLDER: &str = ".codex/rules";
const FUNCTION: &str = "prefix_rule";
const KEYS: [&str; 5] = ["pattern", "decision", "justification", "match", "not_match"];
const MAX_FILES: u32 = 256;
const MAX_REASON_CHARACTERS: usize = 250;

pub fn sources(queries: &Queries<'_>, project: &Project) -> Vec<Source> {
    let names = queries.list(&project.path(FOLDER), MAX_FILES).unwrap_or_default().iter();
    let names = names.filter(|listed| listed.name.ends_with(".rules"));
    let mut paths = Vec::from_iter(names.map(|listed| format!("{FOLDER}/{}", listed.name)));
    paths.sort();
    let read = |path: &str| -> Result<Vec<Import>, Error> {
        let text = text_of(needed(path, queries.read(&project.path(path), LIMITS.bytes))?);
        Ok(starlark::calls(&text, FUNCTION).iter().map(import).collect())
    };
    paths.into_iter().map(|path| (path.clone(), read(&path))).collect()
}

fn import(call: &Call<'_>) -> Import {
    let original = format!("{FUNCTION} on line {}", call.line);
    literal(call, &original).unwrap_or_else(|| {
        Import::left_out(
            Decision::Defer,
            &original,
            "it is not a plain call with all its words written out",
        )
    })
}

fn literal(call: &Call<'_>, original: &str) -> Option<Import> {
    let arguments = call
        .arguments
        .as_ref()
        .filter(|arguments| arguments.iter().all(|(key, _)| KEYS.contains(key)))?;
    let get = |name: &str| arguments.iter().find(|(key, _)| *key == name).map(|(_, value)| value);
    let decision = match get("decision").map_or(Some("allow"), text)? {
        "allow" => Decision::Allow,
        "prompt" => Decision::Ask,
        "forbidden" => Decision::Deny,
        _ => return None,
    };
    let Literal::List(words) = get("pattern")? else { return None };
    let words: Vec<String> = words.iter().map(word).collect::<Option<_>>()?;
    // A pattern would take it for a variable, and the next word for the program.
    words.first().filter(|program| !program.contains('='))?;
    let reason = get("justification").and_then(text).filter(|_| decision != Decision::Allow);
    Some(Import {
        secret: None,
        decision,
        original: original.to_owned(),
        patterns: vec![format!("{} *", words.join(" "))],
        reason: reason.map(|reason| reason.chars().take(MAX_REASON_CHARACTERS).collect()),
        difference: None,
    })
}

fn word(literal: &Literal) -> Option<String> {
    match literal {
        Literal::Text(word) => Some(spell(word).into_owned()),
        Literal::List(choices) => {
            // Between braces a comma would part one choice into two.
            let choice = |choice: &str| {
                spell(choice).replace(',', if spell(choice) == choice { "\\," } else { "," })
            };
            let choices: Vec<String> =
                choices.iter().map(|item| text(item).map(choice)).collect::<Option<_>>()?;
            match choices.as_slice() {
                [] => None,
                [only] => Some(only.clone()),
                _ => Some(format!("{{{}}}", choices.join(","))),
            }
        }
    }
}

fn text(literal: &Literal) -> Option<&str> {
    let Literal::Text(text) = literal else { return None };
    Some(text)
}
