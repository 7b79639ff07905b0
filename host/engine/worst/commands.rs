//! The costliest strings and rules files, on a machine where every path is a folder of three.

use serde_json::{Value, json};

use super::measured;
use crate::engine::Budget;
use crate::engine::wit::commands::{
    CommandDecision, CommandFacts, CommandInput, CommandString, RulesSource,
};
use crate::engine::wit::queries::{Answer, FileKind, ListedName, Observation, Query, Resolution};
use crate::engine::wit::types::{Document, Platform, ReadFailure, Style};
use crate::engine::{Engine, ExportSet};

const MAX_STRING_BYTES: usize = 256 << 10;

fn observe(query: Query) -> Observation {
    let kind = FileKind::Directory;
    let answer = match &query {
        Query::Resolve(path) => {
            let path = Some(path.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or("/");
            Answer::Resolved(Resolution { path: path.into(), kind, links: Vec::new() })
        }
        Query::ListFolder(_) => {
            Answer::Listed(["a", "b", "c"].map(|it| ListedName { name: it.into(), kind }).into())
        }
        Query::Variable(_) | Query::Modified(_) | Query::Read(_) => {
            Answer::Failed(ReadFailure::NotFound)
        }
    };
    Observation { query, answer }
}

/// Measures the last round, which has the most facts. `None` means that the rules are refused.
fn decide(name: &str, mut rules: Value, text: String) -> Option<CommandDecision> {
    (rules["format_version"], rules["kind"]) = (json!(1), json!("command-rules"));
    rules["presets"] = json!(["read", "edit"]);
    let mut facts = CommandFacts {
        platform: Platform::Linux,
        directory: "/srv/app".into(),
        project: None,
        rules: RulesSource::Given(Document::Text(rules.to_string())),
        style: Style::Json,
        inputs: vec![CommandInput::Command(CommandString { text, cwd: None })],
        observations: Vec::new(),
    };
    let call = |engine: &mut Engine, facts: &CommandFacts| {
        engine.commands(|it, store| it.call_decide(store, facts))
    };
    let mut engine = Engine::with(ExportSet::Whole, Budget::COMMANDS).unwrap();
    while let Some(step) =
        call(&mut engine, &facts).unwrap().ok().filter(|it| !it.queries.is_empty())
    {
        facts.observations.extend(step.queries.into_iter().map(observe));
    }
    let step = measured(name, Budget::COMMANDS, |engine| call(engine, &facts)).ok()?;
    step.verdicts.into_iter().flatten().next().map(|verdict| verdict.decision)
}

fn filled(start: &str, unit: impl Fn(usize) -> String) -> String {
    let mut text = start.to_owned();
    for unit in (0..).map(unit) {
        if text.len() + unit.len() > MAX_STRING_BYTES {
            break;
        }
        text += &unit;
    }
    text
}

#[test]
#[ignore = "slow"]
fn worst_strings_and_rules_fit() {
    let costly = |pattern: &str| json!({"deny": vec![pattern; 10_000]});
    let stars = format!("a * {}b", "*a".repeat(45));
    let example = json!({"pattern": "a *", "matches": vec!["a {1..99}{1..9}"; 50_000]});
    let cases = [
        ("the most parts", json!({}), filled("", |_| "a;".into())),
        ("the most paths", json!({}), filled("cat", |it| format!(" {it:x}"))),
        ("the most moves", json!({}), filled(":", |it| format!("|rm {it:x}"))),
        ("the deepest wrappers", json!({}), filled(&"nice ".repeat(31), |_| "a ".into())),
        ("the most Holdshorts", json!({}), filled("a", |_| " holdshort".into())),
        ("an endless copy", json!({}), "cp -r a b".into()),
        ("an endless glob", json!({}), "cat **/**/**/a".into()),
        ("most parts, most patterns", costly("* x"), filled("", |_| "a;".into())),
        ("most words, most stars", costly(&stars), filled("a", |_| " aaa".into())),
        ("one word, most stars", costly(&stars), filled("a ", |_| "a".into())),
        (
            "most paths, most secrets",
            json!({"paths": {"secret": vec!["**/*a*/**/*b"; 1_000]}}),
            filled("cat", |it| format!(" {it:x}")),
        ),
    ];
    for (name, rules, text) in cases {
        assert!(text.len() <= MAX_STRING_BYTES, "{name} would be refused unread");
        assert!(decide(name, rules, text).is_some(), "{name}");
    }
    decide("the most examples", json!({"deny": [example]}), "a".into());
}
