//! `rule add`, `rule list` and `rule remove`.

use super::read::{read_pair, read_policy};
use super::request::action_json;
use super::show;
use crate::actions::documents;
use crate::base::error::Error;
use crate::base::escape::visible;
use crate::document::diagnostic::text_of;
use crate::document::draft::{Draft, or_new, unchanged};
use crate::document::kind::Kind;
use crate::json::{self, Keyword, Positions};
use crate::wit::actions::Decision;
use crate::wit::authoring::{ActionSources, Edit, RuleChoice, Source};
use crate::wit::types::{Output, Platform};

const RULES: &str = "rules";
const NEW_POLICY: &str =
    "{\n  \"schemaVersion\": 2,\n  \"defaultDecision\": \"deny\",\n  \"rules\": []\n}\n";

/// Where a valid policy's default and rules are written.
pub struct Lines {
    path: String,
    default: usize,
    rules: Vec<usize>,
}

impl Lines {
    pub fn of(policy: &Source) -> Self {
        let text = text_of(&policy.document);
        let root = json::parse(&text, Kind::Policy.limits()).ok();
        let member = |key| root.as_ref().and_then(|root| root.get(key));
        let rules = match member(RULES).map(|rules| &rules.kind) {
            Some(json::Kind::Array(rules)) => rules.iter().map(|rule| rule.span.start).collect(),
            _ => Vec::new(),
        };
        let default = member("defaultDecision").map_or(0, |value| value.span.start);
        let positions = Positions::of(&text, rules.iter().copied().chain([default]));
        let line = |offset: usize| positions.at(offset).line;
        let (default, rules) = (line(default), rules.into_iter().map(line).collect());
        Self { path: visible(&policy.path).into_owned(), default, rules }
    }

    pub fn default(&self) -> String {
        format!("{}:{}", self.path, self.default)
    }

    pub fn rule(&self, index: usize) -> String {
        format!("rule {} ({}:{})", index + 1, self.path, self.rules.get(index).unwrap_or(&1))
    }
}

pub fn list_rules(platform: Platform, source: &Source, show_env: bool) -> Output {
    let policy = match read_policy(platform, source) {
        Ok(policy) => policy,
        Err(error) => return error.in_text(),
    };
    let lines = Lines::of(source);
    let rules = policy.rules.iter().enumerate().map(|(index, rule)| {
        let action = show::action(&rule.action, show_env);
        format!("{}: {}\n{action}\n", lines.rule(index), rule.decision.word())
    });
    let default = format!("default ({}): {}\n", lines.default(), policy.default.word());
    Output::success(rules.chain([default]).collect())
}

pub fn add_rule(platform: Platform, files: &ActionSources, decision: Decision) -> Edit {
    let files =
        ActionSources { policy: or_new(&files.policy, NEW_POLICY), request: files.request.clone() };
    try_add(platform, &files, decision).unwrap_or_else(Edit::from)
}

fn try_add(platform: Platform, files: &ActionSources, decision: Decision) -> Result<Edit, Error> {
    let (policy, action) = read_pair(platform, files)?;
    let (old, new) = (policy.decide(&action).word(), decision.word());
    let mut draft = Draft::new(&files.policy, Kind::Policy, RULES);
    let done = match policy.rule_for(&action) {
        Some(index) if old == new => {
            return Ok(unchanged(&files.policy, &format!("rule {} already says {new}", index + 1)));
        }
        Some(index) => {
            draft.set(index, "decision", new);
            format!("changed rule {} from {old} to {new}", index + 1)
        }
        None => {
            let action = action_json(&action);
            draft.append(&format!("{{\n  \"action\": {action},\n  \"decision\": \"{new}\"\n}}"));
            format!("added rule {}, which says {new}", policy.rules.len() + 1)
        }
    };
    draft.finish(|root| documents::policy(root, platform), &done)
}

pub fn remove_rule(platform: Platform, source: &Source, choice: &RuleChoice) -> Edit {
    try_remove(platform, source, choice).unwrap_or_else(Edit::from)
}

fn try_remove(platform: Platform, source: &Source, choice: &RuleChoice) -> Result<Edit, Error> {
    let (policy, index, wanted) = match choice {
        RuleChoice::Request(request) => {
            let files = ActionSources { policy: source.clone(), request: request.clone() };
            let (policy, action) = read_pair(platform, &files)?;
            let index = policy.rule_for(&action);
            (policy, index, format!("that equals {}", request.path))
        }
        RuleChoice::Number(number) => {
            (read_policy(platform, source)?, (*number as usize).checked_sub(1), number.to_string())
        }
    };
    let Some((index, rule)) = index.and_then(|index| Some((index, policy.rules.get(index)?)))
    else {
        return Err(Error::saying(
            format_args!("{} has no rule {wanted}", source.path),
            "`holdshort rule list` shows its rules, with their numbers",
        ));
    };
    let mut draft = Draft::new(source, Kind::Policy, RULES);
    draft.remove(index);
    let (said, default) = (rule.decision.word(), policy.default.word());
    let done = format!("removed rule {}, which said {said}; the default is {default}", index + 1);
    draft.finish(|root| documents::policy(root, platform), &done)
}
