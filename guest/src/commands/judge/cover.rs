//! Whether a pattern or the presets cover a program, and if not, which rule would.

use std::borrow::Cow;

use super::{conditions, itself};
use crate::base::path;
use crate::base::search_path::is_batch_file;
use crate::commands::invocations::Invocation;
use crate::commands::paths::Visit;
use crate::commands::pattern::{Pattern, Subject, base_name, spell};
use crate::commands::programs::{Effects, GapKind, Preset, Presets, is_inert};
use crate::commands::quote::quoted;
use crate::commands::rules::Rules;
use crate::commands::verdict::{Findings, Fix};
use crate::commands::word::Word;
use crate::json::Keyword as _;
use crate::wit::commands::CommandDecision as Decision;

/// Where a project keeps the tools that it builds with. `build` runs the project's code anyway.
const TOOL_FOLDERS: [&str; 4] = ["/.venv/bin", "/venv/bin", "/node_modules/.bin", "/vendor/bin"];
const BUILD_WRAPPERS: [&str; 2] = ["gradlew", "mvnw"];

pub struct Cover<'a> {
    /// Every `allow` pattern that matches.
    pub patterns: Vec<&'a Pattern>,
    /// Whether it is the program that its description is of.
    pub is_described: bool,
}

pub fn program<'a>(
    rules: &'a Rules,
    invocation: &Invocation<'_>,
    subject: &Subject<'_>,
    visit: &mut Visit<'_, '_, 'a>,
) -> Cover<'a> {
    let effects = &invocation.effects;
    let is_bare = subject.program.bare_name().is_some() || itself::is_installed(subject, visit);
    let is_described = effects.described && (is_bare || is_project_tool(subject, visit));
    let patterns = patterns(rules, subject, &mut visit.findings);
    if patterns.is_empty() {
        let mut presets = effects.presets;
        if !is_bare {
            presets.insert(Preset::Build);
        }
        match obstacle(invocation, subject, is_described, visit) {
            Some(reason) => {
                let reason = || near_miss(rules, subject).unwrap_or(reason);
                visit.findings.lacks(|| Fix::Allow(narrowest(subject)), reason);
            }
            None => by_presets(rules, presets, &mut visit.findings),
        }
    }
    gaps(effects, subject.arguments, &mut visit.findings);
    conditions::credentials(invocation, visit);
    Cover { patterns, is_described }
}

/// The gaps that no pattern covers.
pub fn gaps(effects: &Effects<'_>, arguments: &[Word<'_>], findings: &mut Findings<'_>) {
    for gap in &effects.gaps {
        let argument = gap.at.and_then(|at| arguments.get(at));
        match gap.kind {
            GapKind::Guarded => findings.ask(|| gap.reason.clone()),
            GapKind::Launches if argument.is_none_or(|word| word.text().is_some()) => {}
            GapKind::Launches | GapKind::Unknown | GapKind::Opaque => {
                findings.defer(|| gap.reason.clone())
            }
            // `itself` denies.
            GapKind::Unlisted | GapKind::Denied => {}
        }
    }
}

/// If a pattern covers the command up to and past its first gap, then the later words are at fault.
fn near_miss(rules: &Rules, subject: &Subject<'_>) -> Option<String> {
    /// Each costs another search of the rules.
    const TRIES: usize = 3;
    let gaps = &subject.effects.gaps;
    let first = gaps.first().filter(|_| gaps.iter().all(|gap| gap.kind == GapKind::Unlisted))?;
    (first.at.map_or(0, |at| at + 1)..subject.arguments.len()).take(TRIES).find_map(|count| {
        let (arguments, rest) = subject.arguments.split_at_checked(count)?;
        let shorter = Subject { arguments, program: subject.program.clone(), ..*subject };
        let (rule, _) = rules.covering(&shorter).next()?;
        let next = rest.first()?.text().map_or("the next word".into(), quoted);
        Some(format!("the allow rule {} ends before {next}", quoted(&rule.text)))
    })
}

/// `cd` and its like.
pub fn builtin<'a>(rules: &'a Rules, subject: Option<&Subject<'_>>, findings: &mut Findings<'a>) {
    if subject.is_none_or(|subject| patterns(rules, subject, findings).is_empty()) {
        by_presets(rules, Presets::from_iter([Preset::Read]), findings);
    }
}

fn patterns<'a>(
    rules: &'a Rules,
    subject: &Subject<'_>,
    findings: &mut Findings<'a>,
) -> Vec<&'a Pattern> {
    let mut patterns = Vec::new();
    for (rule, pattern) in rules.covering(subject) {
        if patterns.is_empty() && findings.decision == Decision::Allow {
            findings.reason = format!("the allow rule {} covers it", quoted(&rule.text)).into();
            findings.rule = Some(rule);
        }
        patterns.push(pattern);
    }
    patterns
}

fn by_presets(rules: &Rules, needed: Presets, findings: &mut Findings<'_>) {
    let lacking = needed.without(rules.presets);
    if !lacking.is_empty() {
        findings.lacks(|| Fix::Presets(lacking), || named("it needs the ", lacking));
    } else if findings.decision == Decision::Allow {
        findings.presets = needed;
        findings.reason = if needed.is_empty() {
            "it grants nothing, so it needs no rule".into()
        } else {
            named("covered by the ", needed).into()
        };
    }
}

fn named(start: &str, presets: Presets) -> String {
    let mut text = String::with_capacity(64) + start;
    for (index, preset) in presets.iter().enumerate() {
        text.extend([if index == 0 { "" } else { " and " }, preset.word()]);
    }
    text + if presets.iter().count() == 1 { " preset" } else { " presets" }
}

/// Why no preset can cover it.
fn obstacle(
    invocation: &Invocation<'_>,
    subject: &Subject<'_>,
    is_described: bool,
    visit: &mut Visit<'_, '_, '_>,
) -> Option<String> {
    let (effects, text) = (&invocation.effects, subject.program.text);
    if effects.described && !is_described {
        return Some(format!("{} is not the system's {}", quoted(text), quoted(base_name(text))));
    }
    if effects.described && is_batch_file(text) {
        return Some(format!("{} is a batch file, so cmd reads its arguments again", quoted(text)));
    }
    // A pattern that lacks the launching option is the likeliest surprise.
    let launching = effects.gaps.iter().find(|gap| gap.kind == GapKind::Launches);
    if let Some(gap) = launching.or(effects.gaps.first()) {
        return Some(gap.reason.clone());
    }
    // The commands that a wrapper starts answer for its variables.
    let variables =
        if invocation.hands_over && effects.presets.is_empty() { &[] } else { subject.variables };
    match variables
        .iter()
        .find(|variable| !is_inert(Some(base_name(text)), variable.name, &variable.value))
    {
        Some(variable) => Some(format!("{} may change what it does", quoted(variable.name))),
        None => conditions::unmet(invocation, base_name(text), visit),
    }
}

fn is_project_tool(subject: &Subject<'_>, visit: &Visit<'_, '_, '_>) -> bool {
    let is_tool = |(folder, name): (&str, &str)| {
        BUILD_WRAPPERS.contains(&name) || TOOL_FOLDERS.iter().any(|tools| folder.ends_with(tools))
    };
    let paths = &subject.program.paths;
    paths.iter().all(|path| visit.is_in_project(path))
        && paths.iter().filter_map(|path| path.rsplit_once('/')).any(is_tool)
}

/// The pattern that covers this command and little else.
pub fn narrowest(subject: &Subject<'_>) -> String {
    /// A longer argument is a message or the like, and would not come again.
    const LONGEST_WORD: usize = 80;
    let name = subject.program.bare_name();
    let variables =
        subject.variables.iter().filter(|variable| !is_inert(name, variable.name, &variable.value));
    let variables = variables.map(|variable| {
        [variable.name, "=", &variable.value.text().map_or("*".into(), spell)].concat()
    });
    let program = match (name, subject.program.paths.first()) {
        (None, Some(path)) => match path::below(subject.project, path) {
            Some(inside) => spell(&["./", inside].concat()).into_owned(),
            None => spell(path).into_owned(),
        },
        _ => spell(name.unwrap_or(subject.program.text)).into_owned(),
    };
    let launches = subject.effects.gaps.iter().any(|gap| gap.kind == GapKind::Launches);
    let is_short = |text: &&str| launches || text.len() <= LONGEST_WORD && !text.contains('\n');
    let arguments = subject
        .arguments
        .iter()
        .map(|argument| argument.text().filter(is_short).map_or("*".into(), spell));
    let mut words: Vec<Cow<'_, str>> =
        variables.chain([program]).map(Cow::Owned).chain(arguments).collect();
    words.dedup_by(|a, b| a == "*" && b == "*");
    words.join(" ")
}
