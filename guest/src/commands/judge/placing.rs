//! Where a string runs, and what that does to its decision.
//!
//! The string is first judged as if it ran in the sandbox, where a search need not be checked for the
//! secrets that are hidden there. It stays inside unless a part gets `ask` or `deny`, or is known to
//! need what the sandbox lacks. Inside, no part needs a rule.
//!
//! Otherwise it is judged again, with nothing left to the sandbox. One more objection applies then:
//! an agent could take any code outside by putting `gh pr list;` before it. So where a part runs the
//! project's code, no preset counts for that part, nor for the one that takes the string outside.

use super::Judge;
use crate::base::path;
use crate::commands::programs::Preset;
use crate::commands::quote::quoted;
use crate::commands::shell::Context;
use crate::commands::verdict::{Fix, Placement, Site, Verdict};
use crate::commands::work::Work;
use crate::project::Project;
use crate::wit::commands::CommandDecision as Decision;

/// What a verdict may count on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Sandboxing {
    /// The string is judged by the rules alone, and gets no place.
    Ignored,
    InForce,
    /// It is in force, but the wrapper would not take a string from where this one starts.
    Elsewhere,
    /// The string would run bare, so `build` counts only if the user has accepted that.
    Absent,
}

impl Judge<'_> {
    /// `judge` gives the verdict for a site, before `otherwise` replaces any `defer`.
    pub(super) fn placed<'t>(
        &self,
        context: &Context<'_>,
        judge: impl Fn(Option<Site>) -> Verdict<'t>,
    ) -> Verdict<'t> {
        if let Some(why) = self.why_no_sandbox() {
            let mut verdict = judge(None);
            self.require_consent_to_build(&mut verdict);
            return verdict.at(Site::Outside, why);
        }
        let mut inside = None;
        let why = self.queries.settled(|| {
            if self.sandboxing == Sandboxing::Elsewhere || !self.starts_in_project(context) {
                return Some("it starts outside the project".to_owned());
            }
            let verdict = inside.insert(judge(Some(Site::Sandbox)));
            self.why_outside(verdict)
        });
        match (why.flatten(), inside) {
            // That includes a verdict that waits for facts, which nobody will read.
            (None, Some(verdict)) => self.confined(verdict),
            (why, _) => {
                let mut verdict = judge(Some(Site::Outside));
                require_rules_for_code(&mut verdict);
                verdict.at(Site::Outside, &why.unwrap_or_default())
            }
        }
    }

    fn why_no_sandbox(&self) -> Option<&'static str> {
        let project = self.shell_context.project;
        if self.sandboxing == Sandboxing::Absent {
            Some("no sandbox is in force")
        } else if self.rules.sandbox.is_off {
            Some("the rules turn the sandbox off")
        } else if self.rules.are_untrusted {
            Some("no trusted rules apply here")
        } else if !self.paths(&Work::default(), None).is_in_project(project) {
            Some("a home folder or the root is no project")
        } else {
            None
        }
    }

    /// Anywhere else, `sandbox run` would enter another project's sandbox.
    fn starts_in_project(&self, context: &Context<'_>) -> bool {
        let real = context.directories.first().and_then(super::known);
        real.is_some_and(|start| path::contains(self.shell_context.project, start))
    }

    fn why_outside(&self, verdict: &Verdict<'_>) -> Option<String> {
        let needing = verdict.parts.iter().find_map(|part| {
            Some(format!("{}: {}", quoted(verdict.text_of(part)), part.findings.outside.as_ref()?))
        });
        if verdict.decision() == Decision::Deny {
            Some("only the user can run it".into())
        } else if verdict.decision() == Decision::Ask {
            Some("it runs only if the user agrees".into())
        } else if self.rules.unreadable.is_some() {
            Some("the rules cannot be read".into())
        } else {
            needing
        }
    }

    fn confined<'t>(&self, mut verdict: Verdict<'t>) -> Verdict<'t> {
        let only_reads = verdict.parts.iter().all(|part| part.only_reads());
        if self.rules.otherwise.is_none_or(|otherwise| otherwise == Decision::Defer) {
            let findings = verdict.parts.iter_mut().map(|part| &mut part.findings);
            for findings in findings.filter(|findings| findings.decision == Decision::Defer) {
                findings.decision = Decision::Allow;
                findings.reason = "it needs no rule in the sandbox".into();
                findings.fixes = Some(Vec::new());
            }
        }
        verdict.placement = Some(Placement { site: Site::Sandbox, why: String::new(), only_reads });
        verdict
    }

    fn require_consent_to_build(&self, verdict: &mut Verdict<'_>) {
        let findings = verdict.parts.iter_mut().map(|part| &mut part.findings);
        let mut building =
            findings.filter(|findings| findings.presets.contains(Preset::Build)).peekable();
        let is_accepted = || {
            let context = self.shell_context;
            Project::around(self.queries, context.platform, context.directory)
                .is_ok_and(|project| project.accepts_unconfined(self.queries))
        };
        if building.peek().is_some() && !is_accepted() {
            building.for_each(|findings| {
                findings.defer(
                    || "it would run the project's code with no sandbox; see `holdshort doctor`",
                );
            });
        }
    }
}

fn require_rules_for_code(verdict: &mut Verdict<'_>) {
    let runs_code = verdict.parts.iter().any(|part| part.findings.runs_project_code);
    if !runs_code || verdict.decision() != Decision::Allow {
        return;
    }
    for findings in verdict.parts.iter_mut().map(|part| &mut part.findings) {
        let is_involved = findings.runs_project_code || findings.outside.is_some();
        if is_involved && findings.rule.is_none() {
            findings.lacks(
                || Fix::Unadvised,
                || {
                    "no preset lets a string both leave the sandbox and run the project's code; \
                 send the two apart"
                },
            );
        }
    }
}
