//! The tasks of make and just, and telling whether any task can be a check.

use super::survey::{Folder, below, is_in};
use super::{Check, Found};

/// Each tool, and its files in the order that it looks for them.
const TOOLS: [(&str, &str); 2] =
    [("just", "justfile Justfile .justfile"), ("make", "GNUmakefile makefile Makefile")];
const NAMES: [&str; 2] = ["test", "check"];
const WATCHING: &str = "--watch --watchAll --watch=true --watchAll=true --watch-all --ui watch nodemon \
    watchexec entr ptw pytest-watch cargo-watch";
const RUNS_ONCE: &str = "--watch=false --no-watch --single-run --singleRun";
const REWRITING: &str = "--fix --write --apply --update-snapshots --updateSnapshot";

pub fn add(folder: &Folder<'_, '_>, found: &mut Found) {
    for (tool, files) in TOOLS {
        let is_above = |it: &Check| {
            it.argv.first().is_some_and(|it| it == tool)
                && folder.upwards().any(|above| above.name == it.folder)
        };
        let file = files
            .split(' ')
            .find(|it| folder.has(it))
            .filter(|_| !found.checks.iter().any(is_above));
        let Some((file, text)) = file.and_then(|it| Some((it, folder.read(it)?))) else { continue };
        let Some((name, commands)) = NAMES.iter().find_map(|it| Some((it, recipe(&text, it)?)))
        else {
            continue;
        };
        let Some(fault) = unfit(&commands) else {
            return found.checks.push(Check::test(folder, &format!("{tool} {name}")));
        };
        found
            .notes
            .push(format!("{}: `{name}` is no check, since {fault}.", below(folder.name, file)));
    }
}

/// The first line and the commands of a task that needs no argument.
fn recipe(text: &str, name: &str) -> Option<String> {
    let starts = |line: &&str| {
        let Some((head, rest)) = line.trim_start_matches('@').split_once(':') else { return false };
        let mut words = head.split(' ');
        words.next() == Some(name)
            && words
                .all(|it| it.is_empty() || it.starts_with('*') || it.len() > 1 && it.contains('='))
            && !rest.trim_start_matches(':').starts_with('=')
    };
    let mut lines = text.lines().skip_while(|line| !starts(line));
    let first = lines.next()?.split_once(':')?.1;
    let body = lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t']));
    Some(Vec::from_iter([first].into_iter().chain(body)).join("\n"))
}

/// Why a task with these commands would not end, not pass, or pass whatever the code does.
pub fn unfit(commands: &str) -> Option<&'static str> {
    let commands = Vec::from_iter(commands.split(['\n', '&', '|', ';']).filter_map(|command| {
        let words = command.split([' ', '\t', '"', '\'', '@']).filter(|it| !it.is_empty());
        Some(Vec::from_iter(words.take_while(|it| !it.starts_with('#'))))
            .filter(|it| !it.is_empty())
    }));
    let has = |words: &[&str], any: &str| words.iter().any(|word| is_in(any, word));
    let watches = |words: &Vec<&str>| {
        let follows = |first: &str, second: &str| {
            words.windows(2).any(|it| matches!(it, [a, b] if is_in(first, a) && is_in(second, b)))
        };
        let by_default = follows("ng", "test") || follows("karma", "start");
        (has(words, WATCHING) || by_default)
            && !has(words, RUNS_ONCE)
            && !follows(WATCHING, "false")
            || follows("cypress", "open")
            || follows("vitest", "dev")
            || has(words, "tsc mocha vitest ava") && has(words, "-w")
    };
    if commands
        .iter()
        .all(|words| words.first().is_some_and(|it| is_in("echo exit true false :", it)))
    {
        Some("it runs no test")
    } else if commands.iter().any(watches) {
        Some("it would not end by itself")
    } else if commands.iter().any(|words| has(words, REWRITING)) {
        Some("it rewrites the files that it checks")
    } else if commands
        .iter()
        .any(|words| words.first().is_some_and(|it| is_in("docker docker-compose", it)))
    {
        Some("a confined check cannot reach Docker")
    } else {
        None
    }
}
