//! Whether a rule would have any effect, so that none is accepted and then ignored.

use super::{Arena, Judge};
use crate::commands::rules::Rule;
use crate::commands::verdict::Fix;
use crate::wit::commands::CommandDecision as Decision;

pub enum Effect {
    Obeyed,
    /// It allows its command only with these additions.
    Needs(Vec<Fix>),
    /// No command that it matches would get its decision, for this reason.
    Ignored(String),
}

impl Judge<'_> {
    /// Tries the plainest commands that `rule` matches. It must be among the judge's rules.
    pub fn effect_of(&self, rule: &Rule) -> Effect {
        let mut effect = None;
        for filler in ["", "x"] {
            let command = rule.pattern().map(|pattern| pattern.example(filler)).unwrap_or_default();
            let texts = Arena::new();
            let verdict = self.string(&command, Some(self.setting.project), &texts);
            let (decision, reason) = (verdict.decision(), verdict.reason());
            let is_allow = rule.decision == Decision::Allow;
            if decision == rule.decision || !is_allow && decision > rule.decision {
                return Effect::Obeyed;
            }
            let fixes: Option<Vec<_>> = verdict.parts.into_iter().map(|part| part.findings.fixes).collect();
            match fixes {
                Some(fixes) if is_allow && filler.is_empty() => {
                    effect = Some(Effect::Needs(fixes.into_iter().flatten().collect()));
                }
                Some(_) if is_allow => effect = effect.filter(Effect::is_heeded).or(Some(Effect::Obeyed)),
                _ if is_allow => effect = effect.or(Some(Effect::Ignored(reason))),
                _ => effect = Some(Effect::Ignored("the shell starts no program with these words".into())),
            }
        }
        effect.unwrap_or(Effect::Obeyed)
    }
}

impl Effect {
    fn is_heeded(&self) -> bool {
        !matches!(self, Self::Ignored(_))
    }
}
