//! A rule's `matches` and `misses`. They are tried on no machine, so a file is valid everywhere or nowhere.

use typed_arena::Arena;

use super::Rule;
use crate::base::path;
use crate::commands::invocations::{self, Invocation};
use crate::commands::pattern::{Certainty, Mistake, Program, Subject};
use crate::commands::shell::{self, Context, Kind};
use crate::commands::work::Work;
use crate::wit::commands::CommandDecision as Decision;

const HOME: &str = "/home/user";
const PROJECT: &str = "/home/user/project";

pub fn check(rule: &Rule, example: &str, expected: bool, work: &Work) -> Result<(), Mistake> {
    const TOO_COSTLY: Mistake = ("the examples cost too much to try", "keep fewer or shorter ones");
    if !work.spend(example.len()) {
        return Err(TOO_COSTLY);
    }
    let (texts, context) = (Arena::new(), Context::new(Some(HOME), PROJECT));
    let invocations =
        invocations::of(example, shell::read(example, &context), &context, &texts, work);
    let matches = invocations.iter().any(|invocation| matches(rule, invocation, work));
    let is_opaque =
        || invocations.iter().any(|invocation| matches!(invocation.part.kind, Kind::Opaque(_)));
    match (expected, matches) {
        _ if work.is_spent() => Err(TOO_COSTLY),
        (true, false) if is_opaque() => Err(("the example is opaque", "write a plain command")),
        (true, false) => Err(("the pattern misses this example", "correct one or the other")),
        (false, true) => Err(("the pattern matches this example", "correct one or the other")),
        _ => Ok(()),
    }
}

fn matches(rule: &Rule, invocation: &Invocation<'_>, work: &Work) -> bool {
    let (Some((text, arguments)), Some(pattern)) = (invocation.command(), rule.pattern()) else {
        return false;
    };
    let paths = match invocation.directory().filter(|_| text.contains('/')) {
        Some(directory) => vec![path::normal(directory, text)],
        None => Vec::new(),
    };
    let subject = Subject {
        program: Program { text, paths },
        arguments,
        variables: &invocation.part.assignments,
        effects: &invocation.effects,
        project: PROJECT,
        home: Some(HOME),
        work,
    };
    match rule.decision {
        Decision::Allow => pattern.must_match(&subject),
        _ => pattern.may_match(&subject) == Certainty::Yes,
    }
}
