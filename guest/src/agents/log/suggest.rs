//! `holdshort log --suggest`. Commands are judged anew, so a rule that was added since drops out.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use super::mask::{MASK, mask};
use super::{CUT, Line, Tool};
use crate::agents::active_rules::ActiveRules;
use crate::base::error::Result;
use crate::base::summary::counted;
use crate::commands::advice::{Addition, Advice, Breadth};
use crate::commands::judge::{Arena, Judge};
use crate::io::session::Session;
use crate::wit::types::{Output, Platform};

/// The latest that were not allowed.
const MAX_JUDGED: usize = 500;
const MAX_SHOWN: usize = 10;

/// All that one command lacks.
type Remedy = BTreeSet<Addition>;

pub async fn suggest(session: &Session) -> Result<Output> {
    let (project, mut lines) = super::read(session).await?;
    lines.retain(|Line { entry, .. }| {
        matches!(entry.tool, Tool::Shell | Tool::Run) && entry.project == project
    });
    // What an agent had last, it will have next time. So a prompt that the sandbox has ended drops out too.
    let sandboxing =
        BTreeMap::from_iter(lines.iter().map(|line| (&line.entry.agent, line.sandboxing())));
    let entries = lines.iter().rev().map(|line| &line.entry);
    let prompts =
        entries.filter(|entry| entry.decision != "allow" && !entry.subject.ends_with(CUT));
    let mut commands = BTreeMap::<_, usize>::new();
    // A rule must hold neither a credential nor its mask.
    let is_plain = |subject: &str| !mask(subject, "").0.contains(MASK);
    for entry in prompts.take(MAX_JUDGED).filter(|entry| is_plain(&entry.subject)) {
        *commands.entry((&entry.agent, &entry.subject, &entry.cwd)).or_default() += 1;
    }
    let platform = session.platform();
    let remedies = session
        .observe(|queries| {
            let active = ActiveRules::around(queries, platform, &project)?;
            let mut remedies = BTreeMap::<_, usize>::new();
            for (agent, sandboxing) in &sandboxing {
                let judge = active.judge().with(*sandboxing);
                for ((_, text, cwd), count) in commands.iter().filter(|((by, ..), _)| by == agent) {
                    *remedies.entry(remedy(&judge, text, cwd)).or_default() += count;
                }
            }
            remedies.remove(&Remedy::new());
            Ok(by_folder(&active.judge(), remedies))
        })
        .await?;
    Ok(Output::success(match rank(platform, remedies) {
        text if text.is_empty() => "No narrow rule would have saved a prompt here.\n".to_owned(),
        text => format!("Each would have saved this many prompts, given those above it:\n\n{text}"),
    }))
}

/// Empty if it is allowed by now, or if no rule is advised.
fn remedy(judge: &Judge<'_>, text: &str, cwd: &str) -> Remedy {
    let texts = Arena::new();
    let verdict = judge.string(text, Some(cwd), &texts);
    let advice = Advice::on(judge, &verdict, Some(cwd), Breadth::Subcommand);
    advice.iter().flat_map(Advice::additions).cloned().collect()
}

/// Puts a folder in the place of its entries, where the remedies name several, or the folder too.
fn by_folder(judge: &Judge<'_>, remedies: BTreeMap<Remedy, usize>) -> BTreeMap<Remedy, usize> {
    let paths: BTreeSet<_> = remedies.keys().flatten().filter(|item| item.is_path()).collect();
    let folder_of = |path: &Addition| {
        let (folder, _) = path.value.rsplit_once('/')?;
        // A folder just below the root, such as `/etc`, is as little one project's as the root is.
        let is_deep = folder.trim_start_matches('/').contains('/');
        is_deep.then(|| Addition { key: path.key, value: folder.to_owned() })
    };
    let widened = |addition: &Addition| {
        let folder = Some(addition).filter(|item| item.is_path()).and_then(folder_of);
        let is_shared = |folder: &Addition| {
            let is_beside =
                |path: &&&Addition| **path == folder || folder_of(path).as_ref() == Some(folder);
            paths.iter().filter(is_beside).count() > 1 && judge.may_advise(&folder.value)
        };
        folder.filter(is_shared).unwrap_or_else(|| addition.clone())
    };
    let mut grouped = BTreeMap::new();
    for (remedy, count) in &remedies {
        *grouped.entry(remedy.iter().map(widened).collect()).or_default() += count;
    }
    grouped
}

/// Takes the remedy that saves the most for each rule that it adds, again and again.
fn rank(platform: Platform, mut remedies: BTreeMap<Remedy, usize>) -> String {
    let mut text = String::new();
    for _ in 0..MAX_SHOWN {
        let saved = |remedy: &Remedy| -> usize {
            remedies
                .iter()
                .filter(|(other, _)| other.iter().all(|needed| is_met(needed, remedy)))
                .map(|(_, count)| count)
                .sum()
        };
        let scored = remedies.keys().map(|remedy| (saved(remedy), remedy));
        let best =
            scored.min_by_key(|(saved, remedy)| (Reverse(60 * saved / remedy.len()), remedy.len()));
        let Some((saved, best)) = best.map(|(saved, best)| (saved, best.clone())) else { break };
        let mut label = counted(saved, "prompt");
        for addition in &best {
            let _ = writeln!(text, "{label:>12}  {}", addition.as_command(platform));
            label = "and".to_owned();
        }
        for (mut remedy, count) in std::mem::take(&mut remedies) {
            remedy.retain(|needed| !is_met(needed, &best));
            if !remedy.is_empty() {
                *remedies.entry(remedy).or_default() += count;
            }
        }
    }
    text
}

fn is_met(needed: &Addition, remedy: &Remedy) -> bool {
    remedy.iter().any(|addition| addition.covers(needed))
}
