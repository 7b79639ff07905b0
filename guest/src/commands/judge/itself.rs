//! Holdshort's own commands: whatever the rules say, they are no way to change the rules.
//!
//! `programs/data/holdshort.toml` says which subcommands need no rule, and which are denied.

use super::{cover, known};
use crate::base::path;
use crate::commands::invocations::Invocation;
use crate::commands::paths::Visit;
use crate::commands::pattern::{Subject, base_name};
use crate::commands::programs::{self, GapKind, Lack, Preset};
use crate::commands::quote::quoted;
use crate::commands::verdict::Findings;
use crate::commands::word::Word;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const NAME: &str = "holdshort";
/// These stand in for the user's trust, under any subcommand.
const DENIED_OPTIONS: [&str; 2] = ["--expect-policy", "--unconfined"];

pub fn judge(invocation: &Invocation<'_>, subject: &Subject<'_>, visit: &mut Visit<'_, '_, '_>) {
    if is_named(subject.program.text) || is_linked(invocation, subject.program.text, visit) {
        return command(subject, &mut visit.findings);
    }
    // A program that is not understood may start its arguments, as `strace` and `python -m` do.
    let effects = &invocation.effects;
    if effects.gaps.is_empty() || effects.presets.iter().any(|preset| preset != Preset::Build) {
        return;
    }
    let own = subject.arguments.iter().enumerate().take(invocation.inner_at.unwrap_or(usize::MAX));
    for (at, _) in own.filter(|(_, word)| word.text().is_some_and(is_named)) {
        let rest = subject.arguments.get(at + 1..).unwrap_or_default();
        if !subject.work.spend(rest.iter().map(|word| 256 + word.prefix().len()).sum()) {
            return;
        }
        deny(rest, &mut visit.findings);
    }
}

/// Whether a path names the Holdshort of a folder in `PATH`, which no covered command could replace.
pub fn is_installed(subject: &Subject<'_>, visit: &mut Visit<'_, '_, '_>) -> bool {
    let (text, platform) = (subject.program.text, visit.paths.shell_context.platform);
    if base_name(text) != NAME || !path::is_absolute(platform, text) {
        return false;
    }
    let search_path = visit.paths.queries.variable("PATH").ok().flatten().unwrap_or_default();
    let mut folders = search_path.split(if platform == Platform::Windows { ';' } else { ':' });
    folders.any(|folder| Some(&*path::with_slashes(platform, folder)) == path::parent(text))
        && visit.place(text).is_some_and(|place| {
            let mut ways = place.links.iter().map(String::as_str).chain([&*place.path]);
            place.kind == FileKind::Executable && !ways.any(|path| visit.is_writable(path))
        })
}

fn command(subject: &Subject<'_>, findings: &mut Findings<'_>) {
    let (arguments, effects) = (subject.arguments, programs::effects(NAME, subject.arguments));
    deny(arguments, findings);
    cover::gaps(&effects, arguments, findings);
    for gap in effects.gaps.iter().filter(|gap| gap.at.is_some()) {
        match gap.kind {
            // It could stand for one that is denied.
            GapKind::Unknown => findings.ask(|| gap.reason.clone()),
            GapKind::Unlisted => findings.defer(|| gap.reason.clone()),
            _ => {}
        }
    }
    // What is not known to work in the sandbox stays what it is without one.
    if !effects.gaps.is_empty() {
        findings.needs_outside(|| Lack::State.reason());
    }
    let subcommand = effects.subcommand.first().and_then(|at| arguments.get(*at)?.text());
    if let (Some(name @ ("status" | "verify")), [variable, ..]) = (subcommand, subject.variables) {
        findings
            .defer(|| format!("{} may change what `{NAME} {name}` trusts", quoted(variable.name)));
    }
    if let (Some(name), Decision::Allow, None) = (subcommand, findings.decision, findings.rule) {
        findings.reason = format!("`{NAME} {name}` needs no rule").into();
    }
}

fn deny(arguments: &[Word<'_>], findings: &mut Findings<'_>) {
    // A runner takes this away, as in `npm exec holdshort -- trust`.
    let effects =
        programs::effects(NAME, arguments.strip_prefix(&["--".into()]).unwrap_or(arguments));
    for gap in effects.gaps.iter().filter(|gap| gap.kind == GapKind::Denied) {
        findings.object(Decision::Deny, || format!("{}, so only the user may run it", gap.reason));
    }
    let mut names = arguments.iter().filter_map(|word| word.prefix().split('=').next());
    if let Some(option) = names.find(|name| DENIED_OPTIONS.contains(name)) {
        let reason = || format!("`{option}` stands in for trust, so only the user may give it");
        findings.object(Decision::Deny, reason);
    }
}

/// In any case, and as a package runner or a launcher script names it: `holdshort@1`, `holdshort.js`.
fn is_named(program: &str) -> bool {
    let is_ending = |rest: &str| {
        matches!(rest, "" | ".exe" | ".cmd" | ".js" | ".mjs" | ".py")
            || rest.starts_with(['@', '=', '<', '>', '~', '!', '['])
    };
    let name = base_name(program.strip_prefix("npm:").unwrap_or(program));
    name.split_at_checked(NAME.len()).is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(NAME) && is_ending(&rest.to_ascii_lowercase())
    })
}

fn is_linked(invocation: &Invocation<'_>, program: &str, visit: &mut Visit<'_, '_, '_>) -> bool {
    let leads_there = |directory: &Option<&str>| {
        let path = directory.map(|directory| {
            path::absolute(visit.paths.shell_context.platform, directory, program)
        });
        let found = path.and_then(|path| visit.paths.queries.resolve(&path).ok());
        found.is_some_and(|found| is_named(&found.path))
    };
    // Counted, so that one round asks about them all.
    program.contains('/')
        && invocation.part.directories.iter().map(known).filter(leads_there).count() > 0
}
