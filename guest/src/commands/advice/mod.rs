//! What to add to the rules so that a string is allowed. All such advice comes from here.
//!
//! The judge notes what each part lacks, but one objection can hide the next, and a part that could be
//! covered is no use beside one that cannot. So nothing is advised on the strength of those notes. The
//! additions are read as a rules file and the string is judged again with them, until it is allowed
//! or nothing more can be added. That asks for facts too, so call this inside [`Queries::settled`].
//!
//! [`Queries::settled`]: crate::io::queries::Queries::settled

mod addition;
mod edit;
mod reach;

pub use addition::{Addition, Key, Members};
pub use edit::{add_to_rules, remove_from_rules};
pub use reach::{allows_any_code, generalised};

use super::judge::{Arena, Judge};
use super::quote::quoted;
use super::verdict::{Fix, Judged, Verdict};
use crate::base::escape::visible;
use crate::wit::commands::CommandDecision as Decision;

/// A longer list would help nobody.
const MAX_ADDITIONS: usize = 24;
const MAX_TRIALS: usize = 5;

pub enum Advice {
    /// Each addition, with the index of a part that needs it. Together they allow the string.
    Add(Vec<(usize, Addition)>),
    Obstacle(Obstacle),
}

pub struct Obstacle {
    /// No addition would help. Otherwise one might, as for a secret, but only the user should think of it.
    is_final: bool,
    /// It is safe to show.
    pub why: String,
}

/// How much an advised `allow` pattern covers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Breadth {
    Command,
    /// Other uses of the same program and subcommand too.
    Subcommand,
}

impl Advice {
    /// For the `verdict` that `judge` gave on a string that starts in `cwd`. Nothing if that allows it.
    pub fn on(
        judge: &Judge<'_>,
        verdict: &Verdict<'_>,
        cwd: Option<&str>,
        breadth: Breadth,
    ) -> Option<Self> {
        if verdict.decision() == Decision::Allow {
            return None;
        }
        match search(judge, verdict, cwd, breadth) {
            Ok(needs) => Some(Self::Add(needs)),
            Err(_) if breadth == Breadth::Subcommand => {
                Self::on(judge, verdict, cwd, Breadth::Command)
            }
            Err(obstacle) => Some(Self::Obstacle(obstacle)),
        }
    }

    /// Each once, and no path that another covers.
    pub fn additions(&self) -> Vec<&Addition> {
        match self {
            Self::Add(needs) => distinct(needs),
            Self::Obstacle(_) => Vec::new(),
        }
    }

    pub fn for_part(&self, index: usize) -> Vec<&Addition> {
        let Self::Add(needs) = self else { return Vec::new() };
        distinct(needs.iter().filter(|(part, _)| *part == index))
    }
}

impl Obstacle {
    fn unadvised(why: &str) -> Self {
        Self { is_final: false, why: visible(why).into_owned() }
    }

    fn at(verdict: &Verdict<'_>, part: &Judged<'_>) -> Self {
        let findings = &part.findings;
        let only_defers = findings.decision == Decision::Defer && !findings.is_spared_a_prompt;
        let is_final = findings.fixes.is_none() && (only_defers || findings.rule.is_some());
        Self { is_final, why: verdict.reason_of(part) }
    }

    pub fn summary(&self) -> &'static str {
        if self.is_final { "no rule can allow it" } else { "no rule is advised" }
    }
}

fn search(
    judge: &Judge<'_>,
    verdict: &Verdict<'_>,
    cwd: Option<&str>,
    breadth: Breadth,
) -> Result<Vec<(usize, Addition)>, Obstacle> {
    let mut needs = Vec::new();
    extend(&mut needs, judge, verdict, breadth)?;
    for _ in 0..MAX_TRIALS {
        let additions = distinct(&needs);
        if additions.len() > MAX_ADDITIONS {
            break;
        }
        let file = Members::of(&additions).as_rules().ok_or_else(|| {
            Obstacle::unadvised("a rules file cannot hold one of its words or paths")
        })?;
        let (rules, texts) = (judge.rules().with(file), Arena::new());
        let judge = judge.under(&rules);
        let trial = judge.string(verdict.text, cwd, &texts);
        if trial.decision() == Decision::Allow {
            return Ok(needs);
        }
        extend(&mut needs, &judge, &trial, breadth)?;
    }
    Err(Obstacle::unadvised("it needs too many"))
}

/// Adds what the parts of `verdict` lack first.
fn extend(
    needs: &mut Vec<(usize, Addition)>,
    judge: &Judge<'_>,
    verdict: &Verdict<'_>,
    breadth: Breadth,
) -> Result<(), Obstacle> {
    let parts = verdict.parts.iter().enumerate();
    let open = Vec::from_iter(parts.filter(|(_, part)| part.findings.decision != Decision::Allow));
    let stuck = open
        .iter()
        .map(|(_, part)| *part)
        .filter(|part| fixes(part).is_empty() || fixes(part).contains(&Fix::Unadvised));
    if let Some(part) = stuck.rev().max_by_key(|part| part.findings.decision) {
        return Err(Obstacle::at(verdict, part));
    }
    let is_path = |fix: &Fix| matches!(fix, Fix::Read(_) | Fix::Write(_));
    let is_pattern = |fix: &Fix| matches!(fix, Fix::Allow(_));
    // With its paths, a string may fit in the sandbox, and there it needs nothing else.
    let paths_first =
        verdict.site().is_some() && open.iter().any(|(_, part)| fixes(part).iter().any(is_path));
    let tried = needs.len();
    for (index, part) in open {
        // A pattern also covers the paths that it spells out.
        let pattern_first = fixes(part).iter().any(is_pattern);
        let is_due = |fix: &&Fix| match paths_first {
            true => is_path(fix),
            false => !pattern_first || is_pattern(fix),
        };
        for mut addition in fixes(part).iter().filter(is_due).flat_map(Addition::all_of) {
            if addition.key == Key::Allow && breadth == Breadth::Subcommand {
                addition.value = generalised(&addition.value).unwrap_or(addition.value);
            }
            if addition.is_path() && !judge.may_advise(&addition.value) {
                let path = quoted(&addition.value);
                return Err(Obstacle::unadvised(&format!(
                    "{path} is or holds a home folder, a secret or a protected path"
                )));
            }
            if needs.iter().take(tried).any(|(_, earlier)| *earlier == addition) {
                return Err(Obstacle::at(verdict, part));
            }
            needs.push((index, addition));
            if needs.len() > 16 * MAX_ADDITIONS {
                return Err(Obstacle::unadvised("it needs too many"));
            }
        }
    }
    Ok(())
}

fn fixes<'a>(part: &'a Judged<'_>) -> &'a [Fix] {
    part.findings.fixes.as_deref().unwrap_or_default()
}

fn distinct<'a>(needs: impl IntoIterator<Item = &'a (usize, Addition)>) -> Vec<&'a Addition> {
    let mut kept: Vec<&Addition> = Vec::new();
    for (_, addition) in needs {
        if !kept.iter().any(|earlier| earlier.covers(addition)) {
            kept.retain(|earlier| !addition.covers(earlier));
            kept.push(addition);
        }
    }
    kept
}
