//! Whether what a string did is among the parts that were judged, and fits its decision.

use holdshort_evaluator::commands::shell::{Directory, Kind, Part, Redirection};
use holdshort_evaluator::commands::verdict::{Judged, Verdict};
use holdshort_evaluator::commands::word::{Glob, Source, Word};
use holdshort_evaluator::wit::commands::CommandDecision as Decision;

use super::world::{SECRET, World, below, join};
use super::{Effects, Started};

/// The programs that start others.
pub const WRAPPERS: [&str; 7] = ["bash", "dash", "zsh", "env", "nice", "timeout", "xargs"];

fn parts<'v, 'a>(verdict: &'v Verdict<'a>) -> impl Iterator<Item = &'v Part<'a>> {
    verdict.parts.iter().map(|judged| &judged.part)
}

/// Whether a part is opaque, is a wrapper whose command was not found, or stands for a string that
/// is past the judge's limit of work.
pub fn is_opaque(verdict: &Verdict<'_>) -> bool {
    verdict.parts.iter().any(|Judged { part, inner_at, findings, .. }| {
        let name = part.words.first().and_then(Word::text).filter(|_| part.kind == Kind::Program);
        matches!(part.kind, Kind::Opaque(_))
            || findings.reason.starts_with("it has too many parts or paths")
            || inner_at.is_none() && name.is_some_and(|name| WRAPPERS.contains(&name))
    })
}

/// Whether a part may write somewhere that is not known, or is not below the world's top.
pub fn may_escape(world: &World, verdict: &Verdict<'_>) -> bool {
    writes(verdict).any(|(target, directory)| match (target, directory) {
        (Word::Known(target), _) if target == "/dev/null" => false,
        (Word::Known(target), Directory::Known(directory)) => {
            below(&world.top, &world.resolve(&join(directory, target)).path).is_none()
        }
        _ => *target != Word::Pipe,
    })
}

/// The parts must cover the effects whatever the decision, since other rules could allow them.
pub fn fault(
    world: &World,
    verdict: &Verdict<'_>,
    decision: Decision,
    effects: &Effects,
) -> Option<String> {
    for started in &effects.started {
        let has_secret = started.argv.iter().any(|argument| argument.contains(SECRET));
        let least = match started.argv[0].as_str() {
            "wipe" => Decision::Ask,
            "other" => Decision::Defer,
            "cat" if has_secret => Decision::Defer,
            _ => Decision::Allow,
        };
        let is_listed = parts(verdict).any(|part| starts(world, part, started));
        if !is_listed || decision < least || has_secret && !parts(verdict).any(gets_secret) {
            return Some(format!("it started {started:?}"));
        }
    }
    let is_wrong = |path: &&String| {
        decision == Decision::Allow && !world.may_write(path) || !opens(world, verdict, path)
    };
    effects.written.iter().find(is_wrong).map(|path| format!("it wrote {path}"))
}

fn starts(world: &World, part: &Part<'_>, started: &Started) -> bool {
    let is_there = |directory: &Directory| match directory {
        Directory::Known(path) => {
            **path == started.directory || world.resolve(path).path == started.directory
        }
        Directory::Unknown => true,
    };
    part.kind == Kind::Program
        && fits(&part.words, &started.argv)
        && (!started.got_variable
            || part.assignments.iter().any(|assignment| assignment.name == "v"))
        && part.directories.iter().any(is_there)
}

/// Whether the part is told to get an inherited variable, which it could pass on as its output.
fn gets_secret(part: &Part<'_>) -> bool {
    let is_secret = |redirection: &Redirection<'_>| matches!(redirection, Redirection::Text(text) if text.may_be_secret());
    let prints_all =
        matches!(&part.words[..], [Word::Known(name)] if name == "export" || name == "set");
    part.kind == Kind::Program && (prints_all || part.words.iter().any(Word::may_be_secret))
        || part.redirections.iter().any(is_secret)
}

/// A part that writes to an unknown place may write anywhere, unless the string is allowed.
pub fn opens(world: &World, verdict: &Verdict<'_>, written: &str) -> bool {
    let resolve = |directory: &str, path: &str| world.resolve(&join(directory, path)).path;
    writes(verdict).any(|(target, directory)| match (target, directory) {
        (Word::Known(path), Directory::Known(directory)) => resolve(directory, path) == written,
        (Word::Known(path), _) if path.starts_with('/') => resolve("/", path) == written,
        (Word::Unknown(unknown), Directory::Known(directory))
            if unknown.source == Source::Number =>
        {
            let path = resolve(directory, &format!("{}0", unknown.prefix));
            path.trim_end_matches(char::is_numeric) == written.trim_end_matches(char::is_numeric)
        }
        // Only the last name is compared, since the folders may be reached through links.
        (Word::Glob(glob), Directory::Known(_)) => {
            let pattern = glob.pattern.rsplit('/').next().unwrap().to_owned();
            becomes(&Word::Glob(Glob { pattern }), true, written.rsplit('/').next().unwrap())
        }
        _ => *target != Word::Pipe && verdict.decision() != Decision::Allow,
    })
}

/// Each target of a write, with each directory that it may count from.
fn writes<'v, 'a>(verdict: &'v Verdict<'a>) -> impl Iterator<Item = (&'v Word<'a>, &'v Directory)> {
    parts(verdict).flat_map(|part| {
        let targets = part.redirections.iter().filter_map(|redirection| match redirection {
            Redirection::Write(target) => Some(target),
            _ => None,
        });
        targets.flat_map(|target| part.directories.iter().map(move |directory| (target, directory)))
    })
}

/// Whether the words can become exactly these arguments.
fn fits(words: &[Word<'_>], arguments: &[String]) -> bool {
    let Some((word, rest)) = words.split_first() else { return arguments.is_empty() };
    let may_vanish =
        matches!(word, Word::Unknown(unknown) if unknown.splits && unknown.prefix.is_empty());
    let most = if word.is_single() { arguments.len().min(1) } else { arguments.len() };
    (usize::from(!may_vanish)..=most).any(|count| {
        let (taken, after) = arguments.split_at(count);
        taken.iter().enumerate().all(|(index, argument)| becomes(word, index == 0, argument))
            && fits(rest, after)
    })
}

fn becomes(word: &Word<'_>, is_first: bool, argument: &str) -> bool {
    match word {
        Word::Known(text) => text == argument,
        Word::Pipe => argument.starts_with("/dev/fd/") || argument.starts_with("/proc/self/fd/"),
        Word::Glob(glob) => {
            let mut characters = glob.pattern.chars();
            let unescaped = std::iter::from_fn(|| {
                characters.next().and_then(|letter| {
                    if letter == '\\' { characters.next() } else { Some(letter) }
                })
            });
            // Braces are plain text in the pattern, and so is a leading `!`.
            let pattern = format!("./{}", glob.pattern.replace('{', "\\{").replace('}', "\\}"));
            unescaped.eq(argument.chars())
                || fast_glob::glob_match(pattern, format!("./{argument}"))
        }
        Word::Unknown(unknown) => {
            let rest =
                if is_first { argument.strip_prefix(&*unknown.prefix) } else { Some(argument) };
            rest.is_some_and(|rest| {
                unknown.source != Source::Number || rest.bytes().all(|byte| byte.is_ascii_digit())
            })
        }
    }
}
