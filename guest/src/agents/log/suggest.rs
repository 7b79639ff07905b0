//! `holdshort log --suggest`. Commands are judged anew, so a rule that was added since drops out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::mask::{MASK, mask};
use super::{CUT, Tool};
use crate::agents::active_rules::ActiveRules;
use crate::base::error::Result;
use crate::base::escape::visible;
use crate::base::summary::{counted, pasteable};
use crate::commands::judge::Arena;
use crate::commands::verdict::{Fix, Verdict};
use crate::document::draft::string;
use crate::io::session::Session;
use crate::json::Keyword;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Output, Platform};

/// The latest that were not allowed.
const MAX_JUDGED: usize = 500;
const MAX_SHOWN: usize = 10;

/// All that one command lacks, each as an instruction.
type Remedy = BTreeSet<String>;

pub async fn suggest(session: &Session) -> Result<Output> {
    let (project, entries) = super::read(session).await?;
    let prompts = entries.iter().rev().filter(|entry| {
        let is_whole =
            matches!(entry.tool, Tool::Shell | Tool::Run) && !entry.subject.ends_with(CUT);
        is_whole && entry.project == project && entry.decision != "allow"
    });
    let mut commands = BTreeMap::<_, usize>::new();
    // A rule must hold neither a credential nor its mask.
    let is_plain = |subject: &str| !mask(subject, "").0.contains(MASK);
    for entry in prompts.take(MAX_JUDGED).filter(|entry| is_plain(&entry.subject)) {
        *commands.entry((&entry.subject, &entry.cwd)).or_default() += 1;
    }
    let platform = session.platform();
    let remedies = session
        .observe(|queries| {
            let active = ActiveRules::around(queries, platform, &project)?;
            let (judge, mut remedies) = (active.judge(), BTreeMap::<_, usize>::new());
            for ((text, cwd), count) in &commands {
                if let Some(remedy) =
                    remedy(platform, &judge.string(text, Some(cwd), &Arena::new()))
                {
                    *remedies.entry(remedy).or_default() += count;
                }
            }
            Ok(remedies)
        })
        .await?;
    Ok(Output::success(match rank(remedies) {
        text if text.is_empty() => "No narrow rule would have saved a prompt here.\n".to_owned(),
        text => format!("Each would have saved this many prompts, given those above it:\n\n{text}"),
    }))
}

/// Nothing if it is allowed by now, or if no rule could allow it.
fn remedy(platform: Platform, verdict: &Verdict<'_>) -> Option<Remedy> {
    let mut remedy = Remedy::new();
    for part in verdict.parts.iter().filter(|part| part.findings.decision != Decision::Allow) {
        let fixes = part.findings.fixes.as_ref().filter(|fixes| !fixes.is_empty())?;
        remedy.extend(fixes.iter().map(|fix| instruction(platform, fix)));
    }
    (!remedy.is_empty()).then_some(remedy)
}

/// How the user makes one addition to the rules.
pub fn instruction(platform: Platform, fix: &Fix) -> String {
    let add = |item: &str, list: &str| format!("add {} to {list}", string(item));
    match fix {
        Fix::Allow(pattern) => match pasteable(platform, pattern, "") {
            word if word.is_empty() || pattern.starts_with('-') => add(pattern, "allow"),
            word => format!("holdshort allow {word}"),
        },
        Fix::Presets(presets) => {
            let names = Vec::from_iter(presets.iter().map(|preset| string(preset.word())));
            format!("add {} to presets", names.join(", "))
        }
        Fix::Read(path) => add(path, "paths.read"),
        Fix::Write(path) => add(path, "paths.write"),
    }
}

/// Takes the remedy that saves the most for each rule that it adds, again and again.
fn rank(mut remedies: BTreeMap<Remedy, usize>) -> String {
    let mut text = String::new();
    for _ in 0..MAX_SHOWN {
        let saved = |remedy: &Remedy| -> usize {
            remedies
                .iter()
                .filter(|(other, _)| other.is_subset(remedy))
                .map(|(_, count)| count)
                .sum()
        };
        let scored = remedies.keys().map(|remedy| (saved(remedy), remedy));
        let best =
            scored.min_by_key(|(saved, remedy)| (Reverse(60 * saved / remedy.len()), remedy.len()));
        let Some((saved, best)) = best.map(|(saved, best)| (saved, best.clone())) else { break };
        let mut label = counted(saved, "prompt");
        for instruction in &best {
            let _ = writeln!(text, "{label:>12}  {}", visible(instruction));
            label = "and".to_owned();
        }
        for (remedy, count) in std::mem::take(&mut remedies) {
            if !remedy.is_subset(&best) {
                *remedies.entry(&remedy - &best).or_default() += count;
            }
        }
    }
    text
}
