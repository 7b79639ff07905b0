//! `explain`.

use super::difference::{nearest, rearrangement};
use super::read::read_pair;
use super::rules::Lines;
use super::{presence, show};
use crate::actions::documents::{Action, Policy};
use crate::actions::route::Handling;
use crate::base::summary::pasteable;
use crate::json::Keyword;
use crate::wit::actions::{Decision, Route};
use crate::wit::authoring::{ActionSources, ExplainFacts, Explanation};
use crate::wit::types::{Output, Platform, Runtime};

pub fn explain(facts: &ExplainFacts) -> Explanation {
    let (policy, action) = match read_pair(facts.runtime.platform, &facts.files) {
        Ok(pair) => pair,
        Err(error) => return Explanation { decision: None, output: error.in_text() },
    };
    let decision = policy.decide(&action);
    let lines = Lines::of(&facts.files.policy);
    let matched = policy.rule_for(&action);
    let ground = match matched {
        Some(index) => format!("{} equals the request", lines.rule(index)),
        None => format!("no rule equals the request, so the default decides ({})", lines.default()),
    };
    let mut paragraphs = vec![
        format!("{}: {ground}\n", decision.word()),
        format!("Request:\n{}", show::action(&action, facts.show_env)),
    ];
    if matched.is_none() {
        paragraphs.push(nearest_rule(&policy, &action, &lines, facts.show_env));
    }
    paragraphs.push(routes(decision));
    paragraphs.push(presence::warnings(&action, facts.presence) + &runtime_warning(facts.runtime));
    if matched.is_none() {
        paragraphs.push(remedy(facts.runtime.platform, &facts.files));
    }
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Explanation { decision: Some(decision), output: Output::success(paragraphs.join("\n")) }
}

fn nearest_rule(policy: &Policy, action: &Action, lines: &Lines, show_env: bool) -> String {
    let found = nearest(&policy.rules, action);
    let found = found.and_then(|(index, found)| Some((index, policy.rules.get(index)?, found)));
    let Some((index, rule, differences)) = found else {
        return "The policy has no rules.\n".into();
    };
    let mut text =
        format!("Nearest is {}, which says {}:\n", lines.rule(index), rule.decision.word());
    text.extend(rearrangement(&rule.action.args, &action.args).map(|hint| format!("  {hint}\n")));
    text.extend(differences.iter().map(|difference| difference.describe(show_env)));
    text
}

fn routes(decision: Decision) -> String {
    let line = |(command, route): (&str, Route)| {
        let handling = match route.handling(decision) {
            Handling::Run => "runs it",
            Handling::Confirm => "asks at the terminal, and runs it on a yes",
            Handling::Unasked => "does not run it, having nobody to ask",
            Handling::Deny if route.needs_terminal() => "does not ask, and does not run it",
            Handling::Deny => "does not run it",
        };
        format!("  {command:<11} {handling}\n")
    };
    let commands = [
        ("exec", Route::Direct),
        ("confirm", Route::Terminal),
        ("mcp-stdio", Route::McpStdio),
        ("mcp-review", Route::McpReview),
    ];
    format!("Routes:\n{}", commands.map(line).concat())
}

fn runtime_warning(runtime: Runtime) -> String {
    let cause = match runtime {
        _ if runtime.is_supported() => return String::new(),
        Runtime { permission_runtime: true, .. } => "it is set-id, or under a permission model",
        Runtime { child_logging: true, .. } => "a tracer or debug log would record the child",
        _ => "the platform is not supported",
    };
    format!("warning: no route runs anything from a process like this one: {cause}\n")
}

fn remedy(platform: Platform, files: &ActionSources) -> String {
    format!(
        "To allow exactly this request:\n  holdshort rule add {} {} --decision allow\n",
        pasteable(platform, &files.policy.path, "POLICY"),
        pasteable(platform, &files.request.path, "REQUEST"),
    )
}
