//! Whether a rule would have any effect, so that none is accepted and then ignored.

use super::{Arena, Judge};
use crate::commands::rules::{self, Origin, Rule, Rules, Sources};
use crate::commands::shell_context::{NotReady, ShellContext};
use crate::io::queries::Queries;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Document, Platform};

/// Each is judged as a string or two, so a huge file is tried only in part.
const MAX_TRIED: usize = 500;

pub enum RuleEffect {
    Obeyed,
    /// This command, which it matches, needs more rules than this one.
    Needs(String),
    /// No command that it matches would get its decision, for this reason.
    Ignored(String),
}

/// The pattern and the effect of each wanted rule of a valid rules file, in the project around `folder`.
pub fn try_rules(
    queries: &Queries<'_>,
    platform: Platform,
    folder: &str,
    file: &Document,
    is_wanted: impl Fn(&Rule) -> bool,
) -> Result<Vec<(String, RuleEffect)>, NotReady> {
    let shell_context = ShellContext::observe(queries, platform, folder, None)?;
    let rules = Rules::from(rules::read(file, Origin::Given).unwrap_or_default());
    let judge = Judge::new(queries, &shell_context, &Sources::default(), &rules);
    let wanted = rules.all().iter().filter(|rule| is_wanted(rule)).take(MAX_TRIED);
    Ok(wanted.map(|rule| (rule.text.clone(), judge.effect_of(rule))).collect())
}

impl Judge<'_> {
    /// Tries the rule's pattern with nothing for its wildcards, and then with a word.
    fn effect_of(&self, rule: &Rule) -> RuleEffect {
        if rule.decision != Decision::Allow {
            return self.effect_on_example(rule, "x");
        }
        let bare = self.effect_on_example(rule, "");
        if !matches!(bare, RuleEffect::Ignored(_)) {
            return bare;
        }
        match self.effect_on_example(rule, "x") {
            RuleEffect::Ignored(_) => bare,
            // What the made-up word needs is of no interest.
            _ => RuleEffect::Obeyed,
        }
    }

    fn effect_on_example(&self, rule: &Rule, filler: &str) -> RuleEffect {
        let command = rule.pattern().map(|pattern| pattern.example(filler)).unwrap_or_default();
        let texts = Arena::new();
        let verdict = self.string(&command, Some(self.shell_context.project), &texts);
        let reason = verdict.reason();
        if rule.decision != Decision::Allow {
            return match verdict.decision() >= rule.decision {
                true => RuleEffect::Obeyed,
                false => RuleEffect::Ignored("the shell starts no program with these words".into()),
            };
        }
        if verdict.parts.iter().any(|part| part.findings.fixes.is_none()) {
            RuleEffect::Ignored(reason)
        } else if verdict.decision() == Decision::Allow {
            RuleEffect::Obeyed
        } else {
            RuleEffect::Needs(command.clone())
        }
    }
}
