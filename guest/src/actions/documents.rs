//! The schemas of an action, a request and a policy.

use crate::document::platform::absolute_path;
use crate::document::variables::{self, Letters};
use crate::json::{Kind, Member, Node, words};
use crate::wit::actions::Decision;
use crate::wit::types::Platform;

pub const MAX_RULES: usize = 32;
const MAX_ARGS: usize = 128;
const MAX_VARIABLES: usize = 64;
/// Node writes coverage files wherever this points, so it is always empty in a child.
pub const COVERAGE_VARIABLE: &str = "NODE_V8_COVERAGE";

words!(Decision { Allow = "allow", Ask = "ask", Deny = "deny" });

/// One exact command. It has no `Display`, `Debug` or `Serialize`, so it cannot slip into a report.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct Action {
    pub args: Vec<String>,
    pub executable: String,
    pub cwd: String,
    /// Sorted by name.
    pub env: Vec<(String, String)>,
}

pub struct Rule {
    pub action: Action,
    pub decision: Decision,
}

pub struct Policy {
    pub default: Decision,
    pub rules: Vec<Rule>,
}

impl Policy {
    /// The index of the rule that equals `action`.
    pub fn rule_for(&self, action: &Action) -> Option<usize> {
        self.rules.iter().position(|rule| rule.action == *action)
    }

    pub fn decide(&self, action: &Action) -> Decision {
        let rule = self.rule_for(action).and_then(|index| self.rules.get(index));
        rule.map_or(self.default, |rule| rule.decision)
    }
}

pub fn request(root: Node<'_>, platform: Platform) -> Option<Action> {
    if root.get("rules").value().is_some() {
        return root
            .refuse("this is a policy, not a request", "give the policy first, then the request");
    }
    let [schema_version, requested] = root.fields(["schemaVersion", "action"]);
    version(schema_version, 1.0, "expected schemaVersion 1");
    action(requested, platform)
}

pub fn policy(root: Node<'_>, platform: Platform) -> Option<Policy> {
    let [schema_version, default, rules] =
        root.fields(["schemaVersion", "defaultDecision", "rules"]);
    version(schema_version, 2.0, "expected schemaVersion 2");
    let default = default_decision(default);
    let rules = rules.distinct(
        0..=MAX_RULES,
        |node| rule(node, platform),
        |rule| &rule.action,
        "duplicate rule: an earlier one has an equal action",
    );
    Some(Policy { default: default?, rules: rules? })
}

fn default_decision(node: Node<'_>) -> Option<Decision> {
    if node.text()?.eq_ignore_ascii_case("allow") {
        return node
            .refuse("the default cannot be allow", "use \"deny\" or \"ask\", and allow by rule");
    }
    node.one_of(&["deny", "ask"])?;
    node.word()
}

fn rule(node: Node<'_>, platform: Platform) -> Option<Rule> {
    let [ruled, decision] = node.fields(["action", "decision"]);
    let (action, decision) = (action(ruled, platform), decision.word());
    Some(Rule { action: action?, decision: decision? })
}

fn action(node: Node<'_>, platform: Platform) -> Option<Action> {
    let [executable, cwd, args, env] = node.fields(["executable", "cwd", "args", "env"]);
    let executable = absolute_path(executable, platform);
    let cwd = absolute_path(cwd, platform);
    let args = args.list(0..=MAX_ARGS, Node::os_string);
    let mut env = env.map(0..=MAX_VARIABLES, variable)?;
    env.sort_unstable();
    Some(Action { executable: executable?, cwd: cwd?, args: args?, env })
}

fn variable(member: &Member<'_>, node: Node<'_>) -> Option<(String, String)> {
    let value = node.os_string();
    let name = variables::name(member, node, Letters::UpperCase)?;
    if name == COVERAGE_VARIABLE && !value.as_ref()?.is_empty() {
        return node.refuse("NODE_V8_COVERAGE may only be empty", "remove the variable");
    }
    Some((name, value?))
}

/// Versions compare as numbers, so `2.0` is 2.
pub(super) fn version(node: Node<'_>, expected: f64, cause: &'static str) -> Option<()> {
    match node.value()?.kind {
        Kind::Number(text) if text.parse() == Ok(expected) => Some(()),
        _ => node.refuse(cause, "write that number, without quotes"),
    }
}
