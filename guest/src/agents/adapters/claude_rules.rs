//! Claude Code's permission rules. Those for `Bash(…)` match a command's text, where ours match its words.

use super::{Import, Source};
use crate::base::error::Error;
use crate::commands::pattern::base_name;
use crate::commands::rules::is_a_secret_entry;
use crate::document::foreign::{LIMITS, items};
use crate::ecosystems::{self, Name};
use crate::io::queries::{NoFact, Queries};
use crate::io::session::needed;
use crate::json::{self, Keyword, Value};
use crate::project::Project;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::{Document, ReadFailure};

const SHARED: &str = ".claude/settings.json";
const PERSONAL: &str = ".claude/settings.local.json";
const PARAMETERS: [&str; 4] =
    ["run_in_background", "timeout", "description", "dangerouslyDisableSandbox"];
/// A wildcard of Claude Code's does not cover these, or not `find -delete`.
const HELD_BACK: [&str; 5] = ["find", "watch", "setsid", "ionice", "flock"];
const SHELL_SYNTAX: &str = "it holds shell syntax, and a pattern is one command's words";

pub fn sources(queries: &Queries<'_>, project: &Project) -> Vec<Source> {
    let source = |path: &str| match queries.read(&project.path(path), LIMITS.bytes) {
        Err(NoFact::Failed(ReadFailure::NotFound)) => Ok(Vec::new()),
        read => imports(path, needed(path, read)?),
    };
    // What is approved in passing often holds a token, and the rules file is committed.
    let has_personal = source(PERSONAL).is_ok_and(|rules| !rules.is_empty());
    let personal = has_personal.then(|| {
        let fix = "its rules still count in Claude Code";
        (PERSONAL.to_owned(), Err(Error::new(PERSONAL, "it is yours alone", fix)))
    });
    [(SHARED.to_owned(), source(SHARED))].into_iter().chain(personal).collect()
}

fn imports(path: &str, document: &Document) -> Result<Vec<Import>, Error> {
    let text =
        json::decode(document, LIMITS).map_err(|rejection| Error::rejected(path, &rejection))?;
    let root = json::parse(&text, LIMITS).map_err(|rejection| Error::rejected(path, &rejection))?;
    let lists = [Decision::Allow, Decision::Ask, Decision::Deny].map(|decision| {
        let rules =
            items(root.get("permissions").and_then(|permissions| permissions.get(decision.word())));
        rules.iter().filter_map(Value::as_str).map(move |rule| import(decision, rule))
    });
    Ok(lists.into_iter().flatten().collect())
}

fn import(decision: Decision, rule: &str) -> Import {
    let (tool, rest) = rule.split_once('(').unwrap_or((rule, "*)"));
    match (tool, rest.strip_suffix(')')) {
        (_, None) => Import::left_out(decision, rule, "it lacks its closing `)`"),
        ("Bash", Some(body)) => command(decision, rule, body),
        // Holdshort grants nothing to another tool, so it has no use for these.
        _ if decision == Decision::Allow => Import::new(decision, rule),
        ("Read", Some(glob)) => secret(decision, rule, glob),
        ("Edit" | "Write" | "MultiEdit" | "NotebookEdit", _) => {
            let why = "no rule here makes a path read-only, so only Claude Code holds to it";
            Import::left_out(decision, rule, why)
        }
        _ => Import::left_out(decision, rule, "it is for a tool that only Claude Code judges"),
    }
}

/// Claude Code's globs are those of a `.gitignore`, but `//` starts at the root and `~/` at home.
fn secret(decision: Decision, rule: &str, glob: &str) -> Import {
    let entry = match glob.strip_prefix('/') {
        Some(absolute) if absolute.starts_with('/') => absolute.to_owned(),
        Some(in_project) => format!("./{in_project}"),
        None if glob.starts_with("~/") || glob.starts_with("./") => glob.to_owned(),
        None if glob.trim_end_matches('/').contains('/') => format!("./{glob}"),
        None => format!("./**/{glob}"),
    };
    let entry = entry.trim_end_matches("/**").trim_end_matches('/');
    let why = if entry.trim_matches(['.', '/', '*', '~']).is_empty() || entry.contains("..") {
        "it covers a whole project or home folder"
    } else if entry.split('/').any(is_needed_to_build) {
        "a build needs those files, and a secret is hidden from it"
    } else if glob.starts_with('!') || !is_a_secret_entry(entry) {
        "it is no glob that `paths.secret` takes"
    } else {
        let why = "it is now in `paths.secret`, where a use gets ask";
        let difference = (decision == Decision::Deny).then_some(why);
        return Import {
            secret: Some(entry.to_owned()),
            difference,
            ..Import::new(decision, rule)
        };
    };
    Import::left_out(decision, rule, why)
}

/// Such a denial only keeps bulk from the model.
fn is_needed_to_build(name: &str) -> bool {
    let mut known = ecosystems::all(|ecosystem| ecosystem.dependencies)
        .chain(ecosystems::all(|ecosystem| ecosystem.project_caches));
    known.any(|known| matches!(known, Name::Folder(names) if names.contains(&name)))
        || [".git", "build", "dist", "out", "coverage", "go.sum"].contains(&name)
        || name.split(['.', '-']).skip(1).any(|word| word.starts_with("lock"))
}

fn command(decision: Decision, rule: &str, body: &str) -> Import {
    if body.split_once(':').is_some_and(|(name, value)| PARAMETERS.contains(&name) && value != "*")
    {
        return Import::left_out(decision, rule, "it is about the tool, not about a command");
    }
    let body = body.strip_suffix(":*").map_or(body.to_owned(), |prefix| format!("{prefix} *"));
    let (words, is_whole) = words(&body);
    let (patterns, difference) = match decision {
        Decision::Allow if !is_whole => (Vec::new(), Some(SHELL_SYNTAX)),
        Decision::Allow => narrowed(&words),
        _ if is_whole => widened(&words),
        _ if words.iter().all(|word| word.contains('*')) => (Vec::new(), Some(SHELL_SYNTAX)),
        _ => {
            let why = "it holds shell syntax, so it now matches whatever follows its first words";
            (widened(&[&words[..], &["*"]].concat()).0, Some(why))
        }
    };
    Import { patterns, difference, ..Import::new(decision, rule) }
}

/// The leading words that mean the same to a shell and in a pattern, and whether those are all.
fn words(body: &str) -> (Vec<&str>, bool) {
    let (mut words, mut start, mut quote) = (Vec::new(), 0, None);
    for (at, character) in body.char_indices().chain([(body.len(), ' ')]) {
        match (quote, character) {
            (None, ' ') => {
                words.extend(body.get(start..at).filter(|word| !word.is_empty()));
                start = at + 1;
            }
            (None, '\'' | '"') => quote = Some(character),
            (Some(open), _) if open == character => quote = None,
            (None, '~')
                if at == start
                    && body
                        .get(at + 1..)
                        .is_some_and(|rest| rest.is_empty() || rest.starts_with(['/', ' '])) => {}
            (None, _) if character.is_alphanumeric() || "*_-./:=@,+%^".contains(character) => {}
            (None, '~')
                if body.get(..at).is_some_and(|before| before.ends_with(char::is_alphanumeric)) => {
            }
            (Some(_), _) if !"*$`\\".contains(character) => {}
            _ => return (words, false),
        }
    }
    (words, quote.is_none())
}

type Carried = (Vec<String>, Option<&'static str>);

/// A pattern that matches nothing that the words did not.
fn narrowed(words: &[&str]) -> Carried {
    let at = words.iter().position(|word| !word.contains('=')).unwrap_or(words.len());
    let (variables, command) = words.split_at(at);
    let Some(program) = command.first() else { return (Vec::new(), Some("it names no program")) };
    let stars: usize = words.iter().map(|word| word.matches('*').count()).sum();
    let name = if command.len() == 1 { program.trim_end_matches('*') } else { program };
    if name.is_empty()
        || name.contains('*')
        || variables.iter().any(|variable| variable.contains('*'))
    {
        return (Vec::new(), Some("it leaves the program open, so it allows any code at all"));
    }
    if stars > 0 && HELD_BACK.contains(&base_name(&name.replace(['\'', '"'], ""))) {
        let why = "as a pattern it would cover what Claude Code holds back, such as `find -delete`";
        return (Vec::new(), Some(why));
    }
    if name != *program && !name.ends_with('/') {
        let pattern = [variables, &[name, "*"]].concat().join(" ");
        return (vec![pattern], Some("it now names one program, not all that start so"));
    }
    let last = words.len() - 1;
    let carried = words.iter().enumerate().map(|(index, word)| match *word {
        "*" if index == last && stars == 1 => "*".to_owned(),
        // Between its spaces there was at least one word, and a lone `*` of ours may be none.
        "*" => "** *".to_owned(),
        _ if index == last && word.ends_with('*') => format!("{word} *"),
        _ => (*word).to_owned(),
    });
    let is_inside = |(index, word): (usize, &&str)| {
        *word != "*" && if index == last { word.trim_end_matches('*') } else { word }.contains('*')
    };
    let difference = words.iter().enumerate().any(is_inside);
    (
        vec![Vec::from_iter(carried).join(" ")],
        difference.then_some("a `*` inside a word now stays within it"),
    )
}

/// Patterns in which a `*` at the edge of a word also stands for the words beside it.
fn widened(words: &[&str]) -> Carried {
    let mut carried: Vec<String> = Vec::new();
    let mut is_split = false;
    for word in words {
        // `a*b` matched `ab` and `a b`. Only the part before the `*` is sure to start a word.
        let inner = word.trim_matches('*').find('*');
        let lead = word.len() - word.trim_start_matches('*').len();
        let word = inner.and_then(|at| word.get(..=lead + at)).unwrap_or(word);
        is_split |= inner.is_some();
        let before = (word.starts_with('*') && !carried.is_empty()).then_some("*");
        carried.extend(
            [before, Some(word), word.ends_with('*').then_some("*")]
                .into_iter()
                .flatten()
                .map(str::to_owned),
        );
    }
    carried.dedup_by(|a, b| a == "*" && b == "*");
    let pattern = carried.join(" ");
    let elsewhere = carried
        .first()
        .is_some_and(|first| first != "*" && first.starts_with('*'))
        .then(|| format!("* {pattern}"));
    let difference = is_split.then_some("it now matches whatever follows a `*` inside a word");
    ([pattern].into_iter().chain(elsewhere).collect(), difference)
}
