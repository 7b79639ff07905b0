//! What the text of an opaque string gives away.
//!
//! Such a string is never allowed, but a prompt for each would mostly interrupt honest work. So its text
//! is cut into words with no regard for quoting, and it gets `ask` only if those words show that
//! something is at stake.

use std::collections::BTreeSet;
use std::rc::Rc;

use typed_arena::Arena;

use super::{known, protections};
use crate::commands::invocations::{self, Invocation};
use crate::commands::paths::Visit;
use crate::commands::pattern::base_name;
use crate::commands::programs::GapKind;
use crate::commands::quote::quoted;
use crate::commands::rules::Rules;
use crate::commands::shell::{Context, Directory, Kind, Span};
use crate::commands::word::{Glob, Word};

const DOWNLOADERS: [&str; 6] = ["curl", "wget", "fetch", "http", "https", "xh"];

pub fn is_opaque(invocation: &Invocation<'_>) -> bool {
    matches!(invocation.part.kind, Kind::Opaque(_)) || hides_a_command(invocation)
}

fn hides_a_command(invocation: &Invocation<'_>) -> bool {
    invocation.effects.gaps.iter().any(|gap| gap.kind == GapKind::Opaque)
}

/// Whether it runs text from its input, a variable or a substitution.
fn runs_text(invocation: &Invocation<'_>) -> bool {
    let is_builtin = |(name, _)| matches!(name, "eval" | "source" | ".");
    let is_unknown = invocation.part.words.first().is_some_and(|name| name.text().is_none());
    hides_a_command(invocation)
        || is_opaque(invocation) && (is_unknown || invocation.command().is_some_and(is_builtin))
}

/// Notes in `visit` what is at stake in `text`, whose `invocations` include an opaque one.
pub fn judge<'a>(
    rules: &'a Rules,
    text: &str,
    invocations: &[Invocation<'_>],
    context: &Context<'_>,
    visit: &mut Visit<'_, '_, 'a>,
) {
    let unquoted = without_quotes(text, context.home);
    let commands: Vec<Vec<&str>> = unquoted
        .split([';', '&', '|', '(', ')', '`', '\n'])
        .map(|command| {
            command.split([' ', '\t', '\r', '<', '>']).filter(|word| !word.is_empty()).collect()
        })
        .collect();
    let whole_words = commands.iter().flatten().copied();
    let pieces =
        whole_words.clone().flat_map(|word| word.split(['=', ',', ':', '{', '}', '[', ']', '$']));
    let words: BTreeSet<&str> = whole_words.chain(pieces).filter(|word| !word.is_empty()).collect();

    if let Some(rule) = rules.first_spoken_in(&words, context.home, visit.paths.work) {
        let list = if rule.is_deny() { "deny" } else { "ask" };
        let reason = format!("its text holds the words of the {list} rule {}", quoted(&rule.text));
        return visit.findings.suspect(rule, reason);
    }
    let downloads = words.iter().any(|word| {
        DOWNLOADERS.contains(&base_name(word))
            && commands.iter().flatten().any(|whole| whole == word)
    });
    if downloads && invocations.iter().any(runs_text) {
        return visit.findings.ask(|| "it may run a download as a script");
    }
    let directories: BTreeSet<_> = invocations
        .iter()
        .flat_map(|invocation| invocation.part.directories.iter())
        .filter_map(known)
        .collect();
    for directory in &directories {
        words.iter().for_each(|word| visit.mention(directory, word));
    }
    let arena = Arena::new();
    for command in &commands {
        for (at, name) in command.iter().enumerate() {
            if matches!(base_name(name), "git" | "rm" | "find" | "holdshort") {
                let directories =
                    directories.iter().map(|path| Directory::Known(Rc::from(*path))).collect();
                let words = command.iter().skip(at).map(|word| as_word(word)).collect();
                let part = invocations::program(Span::default(), words, directories);
                for invocation in invocations::of("", vec![part], context, &arena, visit.paths.work)
                {
                    judge_as_a_command(&invocation, visit);
                }
            }
        }
    }
}

fn judge_as_a_command(invocation: &Invocation<'_>, visit: &mut Visit<'_, '_, '_>) {
    let denied = invocation.effects.gaps.iter().find(|gap| gap.kind == GapKind::Denied);
    let breach = protections::breach(invocation, visit);
    if let Some(reason) = breach.map(|breach| breach.reason).or(denied.map(|gap| &*gap.reason)) {
        visit.findings.ask(|| format!("its text holds a command of which this is true: {reason}"));
    }
}

fn as_word(text: &str) -> Word<'_> {
    if text.ends_with('*') { Word::Glob(Glob { pattern: text.to_owned() }) } else { text.into() }
}

/// The text with no quotes or backslashes, and with the home folder spelled out.
fn without_quotes(text: &str, home: Option<&str>) -> String {
    let text = text.replace("\\\n", "").replace(['\'', '"', '\\'], "");
    let Some(home) = home else { return text };
    let text = text.replace("${HOME}", home).replace("$HOME", home);
    text.replace(" ~", &[" ", home].concat()).replace("~/", &[home, "/"].concat())
}
