//! Judging one part: its rules, its program, its paths and its redirections.

use super::arguments::Arguments;
use super::{cover, itself, known, needs, protections, stakes};
use crate::base::path;
use crate::commands::invocations::Invocation;
use crate::commands::paths::{Visit, is_file, is_stream};
use crate::commands::pattern::{Certainty, Program, Subject};
use crate::commands::programs::{Access, Preset, Presets, is_inert};
use crate::commands::quote::quoted;
use crate::commands::rules::Rules;
use crate::commands::shell::{self, Kind, Redirection};
use crate::commands::verdict::{Fix, Site, Use};
use crate::commands::word::Word;
use crate::json::Keyword as _;
use crate::wit::commands::CommandDecision as Decision;

/// `reads_a_file` tells whether any part of the string has a file opened for it to read.
pub fn judge<'a>(
    rules: &'a Rules,
    invocation: &Invocation<'_>,
    visit: &mut Visit<'_, '_, 'a>,
    reads_a_file: bool,
) {
    let (part, paths) = (&invocation.part, visit.paths);
    let subject = invocation.command().map(|(text, arguments)| Subject {
        program: program(visit, invocation, text),
        arguments,
        variables: &part.assignments,
        effects: &invocation.effects,
        project: paths.shell_context.project,
        home: paths.shell_context.spelled_home(),
        work: paths.work,
    });
    let caught = subject.as_ref().and_then(|subject| rules.catching(subject));
    match (&part.kind, &subject) {
        (Kind::Opaque(reason), _) if shell::is_limit(reason) => visit.findings.ask(|| *reason),
        (Kind::Opaque(reason), _) => visit.findings.defer(|| *reason),
        (Kind::Program, None) => visit.findings.defer(|| "the program's name is not known"),
        (Kind::Program, Some(subject)) => {
            let cover = cover::program(rules, invocation, subject, visit);
            Arguments { invocation, subject, cover }.judge(visit);
            stakes::note(invocation, subject, visit);
            itself::judge(invocation, subject, visit);
            if let Some(breach) = protections::breach(invocation, visit) {
                breach.note(rules, subject, &mut visit.findings);
            }
            if paths.site.is_some() {
                needs::note(rules, invocation, subject, visit);
            }
            if paths.site == Some(Site::Outside) {
                visit.findings.runs_project_code |=
                    needs::runs_project_code(invocation, subject, visit);
            }
        }
        (Kind::Move(directories), _) => {
            cover::builtin(rules, subject.as_ref(), &mut visit.findings);
            for directory in directories.iter() {
                match known(directory) {
                    Some(path) => visit.touch_word(None, &path.into(), Use::List.into()),
                    None => visit.findings.defer(|| "where it leads is not known"),
                }
            }
        }
        (Kind::Shell, _) => {
            // An agent may keep its shell open, and then an export reaches its later strings.
            for variable in part
                .assignments
                .iter()
                .filter(|variable| !is_inert(None, variable.name, &variable.value))
            {
                visit
                    .findings
                    .defer(|| format!("{} may change later commands", quoted(variable.name)));
            }
            for glob in part.words.iter().filter(|word| matches!(word, Word::Glob(_))) {
                touch(visit, invocation, glob, Use::List);
            }
        }
    }
    let of_the_program = visit.findings.stakes.len();
    redirections(rules, invocation, visit);
    if part.only_appends {
        visit.findings.stakes.truncate(of_the_program);
    }
    visit.require_stakes_in_project();
    if reads_a_file && writes_a_stream(invocation) {
        // After `<file`, writing /dev/stdin opens that file for writing.
        visit
            .findings
            .defer(|| "the stream that it writes could be a file that is open for reading");
    }
    if let Some((rule, certainty)) = caught {
        visit.findings.matched(rule, certainty == Certainty::Yes);
    }
}

/// A program that is given as a path has the paths that name it from every possible directory.
fn program<'s>(
    visit: &mut Visit<'_, '_, '_>,
    invocation: &Invocation<'_>,
    text: &'s str,
) -> Program<'s> {
    let mut program = Program { text, paths: Vec::new() };
    let Some((folder, name)) = text.rsplit_once('/') else { return program };
    if program.bare_name().is_some() {
        program.paths.push(text.to_owned());
        return program;
    }
    let from_each = invocation.part.directories.iter().map(|directory| {
        let whole =
            visit.find(known(directory), text).filter(|(spelled, _)| !spelled.contains("/.."));
        let folder = visit.find(known(directory), &[folder, "/"].concat());
        let real = folder.map(|(_, folder)| path::join(&folder.path, name));
        Vec::from_iter(
            real.into_iter().chain(whole.map(|(spelled, _)| path::normal("/", &spelled))),
        )
    });
    let common = from_each.reduce(|mut all, one| {
        all.retain(|path| one.contains(path));
        all
    });
    program.paths = common.unwrap_or_default();
    program
}

fn redirections(rules: &Rules, invocation: &Invocation<'_>, visit: &mut Visit<'_, '_, '_>) {
    for redirection in &invocation.part.redirections {
        let (word, access, preset) = match redirection {
            Redirection::Write(word) => (word, Use::Write, Some(Preset::Edit)),
            // Whatever covers a program lets it read, but `$(<file)` has no program.
            Redirection::Read(word) => {
                (word, Use::Read, (invocation.part.kind != Kind::Program).then_some(Preset::Read))
            }
            Redirection::Text(word) if word.may_be_secret() => {
                visit
                    .findings
                    .defer(|| "its input holds an inherited variable, which may be a secret");
                continue;
            }
            Redirection::Text(_) => continue,
        };
        if let Some(preset) = preset.filter(|_| is_file(word)) {
            if !rules.presets.contains(preset) {
                let reason = || format!("its redirection needs the {} preset", preset.word());
                visit.findings.lacks(|| Fix::Presets(Presets::from_iter([preset])), reason);
            } else if visit.findings.decision == Decision::Allow {
                visit.findings.presets.insert(preset);
            }
        }
        touch(visit, invocation, word, access);
    }
}

fn touch(visit: &mut Visit<'_, '_, '_>, invocation: &Invocation<'_>, word: &Word<'_>, access: Use) {
    for directory in invocation.part.directories.iter() {
        visit.touch_word(known(directory), word, access.into());
    }
}

fn writes_a_stream(invocation: &Invocation<'_>) -> bool {
    let is_redirected = |redirection: &Redirection<'_>| matches!(redirection, Redirection::Write(word) if is_stream(word));
    invocation.part.redirections.iter().any(is_redirected)
        || invocation
            .effects
            .paths
            .iter()
            .any(|path| path.access == Access::Write && is_stream(&path.path))
}
