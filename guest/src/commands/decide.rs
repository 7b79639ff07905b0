//! `decide` and `programs`.

use std::borrow::Cow;

use super::advice::{Advice, Breadth};
use super::judge::{Arena, Judge, Sandboxing};
use super::rules::Sources;
use super::shell_context::{NotReady, ShellContext};
use super::verdict::{Site, Use};
use super::{prefetch, programs, report};
use crate::base::error::Error;
use crate::io::folders;
use crate::io::queries::Queries;
use crate::json::{self, Limits};
use crate::wit::commands::{
    CommandDecision as Decision, CommandFacts, CommandInput, CommandStep, CommandString,
    CommandVerdict,
};
use crate::wit::types::{Document, Output, Style};

/// A line has room for the longest string that is read, with every byte escaped.
pub const LINE_LIMITS: Limits = Limits { bytes: 2 << 20, depth: 8, values: 1_024 };
/// From so many strings on, judging them once more costs more than facts that none of them needs.
const MANY_STRINGS: usize = 16;

pub fn decide(facts: &CommandFacts, sandboxing: Sandboxing) -> Result<CommandStep, CommandVerdict> {
    let queries = Queries::new(&facts.observations);
    let verdicts = match verdicts(facts, &queries, sandboxing) {
        Ok(verdicts) => verdicts,
        Err(NotReady::Pending) => vec![None; facts.inputs.len()],
        Err(NotReady::Refused(error)) => {
            let reason = error.to_string();
            let output = error.in_style(facts.style);
            return Err(CommandVerdict { decision: Decision::Ask, reason, output });
        }
    };
    Ok(CommandStep { verdicts, queries: queries.wanted() })
}

pub fn describe(name: Option<&str>) -> Output {
    let Some(name) = name else { return Output::success(programs::overview()) };
    programs::manual(name).map_or_else(Error::in_text, Output::success)
}

pub(crate) fn verdicts<'a>(
    facts: &'a CommandFacts,
    queries: &Queries<'a>,
    sandboxing: Sandboxing,
) -> Result<Vec<Option<CommandVerdict>>, NotReady> {
    let shell_context =
        ShellContext::observe(queries, facts.platform, &facts.directory, facts.project.as_deref());
    Sources::prefetch(queries, facts.platform, &facts.rules);
    let is_many = facts.inputs.len() >= MANY_STRINGS;
    let strings = || facts.inputs.iter().map(string);
    let shell_context = shell_context?;
    let sources = Sources::find(queries, &shell_context, &facts.rules)?;
    let rules = sources.rules().map_err(NotReady::Refused)?;
    let judge = Judge::new(queries, &shell_context, &sources, &rules).with(sandboxing);
    if facts.inputs.is_empty() {
        // A host that judges many strings learns here what nearly all of them will ask.
        judge.prefetch(Use::Read);
        queries.prefetch(|| folders::config_folder(queries, facts.platform));
        queries.prefetch(|| queries.variable("TMPDIR"));
    } else if is_many && queries.settled(|| judge.prefetch(Use::Write)).is_none() {
        strings().flatten().for_each(|string| prefetch::paths(queries, &shell_context, &string));
        return Err(NotReady::Pending);
    }
    let verdict = |string: Result<Cow<'_, CommandString>, Error>| {
        let texts = Arena::new();
        let (decision, reason, out) = match &string {
            Ok(string) => {
                let cwd = string.cwd.as_deref();
                let mut verdict = queries.settled(|| judge.string(&string.text, cwd, &texts))?;
                queries.settled(|| judge.foresee_unsaved(&mut verdict))?;
                let advice =
                    queries.settled(|| Advice::on(&judge, &verdict, cwd, Breadth::Command))?;
                let (decision, reason) = (verdict.decision(), verdict.reason());
                let out = match facts.style {
                    Style::Json => report::as_json(&verdict, &reason, advice.as_ref()),
                    Style::Text => report::as_text(&verdict, &reason, advice.as_ref()),
                };
                (decision, reason, out)
            }
            Err(error) => {
                let site = (sandboxing != Sandboxing::Ignored).then_some(Site::Outside);
                let out = match facts.style {
                    Style::Json => report::refusal_as_json(site, &error.to_string()),
                    Style::Text => format!("ask: {error}\n"),
                };
                (Decision::Ask, error.to_string(), out)
            }
        };
        let output =
            Output { out, err: rules.notes.clone(), status: (decision != Decision::Allow).into() };
        Some(CommandVerdict { decision, reason, output })
    };
    Ok(strings().map(verdict).collect())
}

fn string(input: &CommandInput) -> Result<Cow<'_, CommandString>, Error> {
    match input {
        CommandInput::Command(string) => Ok(Cow::Borrowed(string)),
        CommandInput::Line(line) => read_line(line).map(Cow::Owned),
    }
}

/// Other keys are left for the caller's own use.
fn read_line(line: &Document) -> Result<CommandString, Error> {
    let read = json::read(line, LINE_LIMITS, |root| {
        let keys = root.map(0..=usize::MAX, |member, _| Some(&*member.key))?;
        if !keys.contains(&"command") {
            return root.refuse(json::Cause::MissingKey("command"), "write {\"command\": \"ls\"}");
        }
        let cwd = match root.get("cwd").value() {
            Some(_) => root.get("cwd").nullable(|cwd| cwd.text().map(str::to_owned))?,
            None => None,
        };
        Some(CommandString { text: root.get("command").text()?.to_owned(), cwd })
    });
    read.map_err(|rejection| Error::rejected("the line", &rejection))
}
