//! Exactly how a request differs from a rule.

use std::collections::BTreeSet;

use super::show::{env_value, quoted};
use crate::actions::documents::{Action, Rule};
use crate::base::escape::is_hidden;

/// One part that differs. A side that lacks the part holds nothing.
pub struct Difference<'a> {
    part: Part<'a>,
    ruled: Option<&'a str>,
    requested: Option<&'a str>,
}

#[derive(Clone, Copy)]
enum Part<'a> {
    Executable,
    Cwd,
    /// Counted from 1: in the request if it is there, else in the rule.
    Argument(usize),
    Variable(&'a str),
}

/// The index of the rule most like `action`, and how they differ. A rule for the same program
/// comes before any other; then the fewest differences win, then the smallest.
pub fn nearest<'a>(rules: &'a [Rule], action: &'a Action) -> Option<(usize, Vec<Difference<'a>>)> {
    let program = |path: &'a str| path.rsplit(['/', '\\']).find(|name| !name.is_empty());
    let distance = |rule: &'a Rule, found: &[Difference<'_>]| {
        let other_program = program(&rule.action.executable) != program(&action.executable);
        (other_program, found.len(), found.iter().map(Difference::size).sum::<usize>())
    };
    rules
        .iter()
        .enumerate()
        .map(|(index, rule)| (index, rule, differences(&rule.action, action)))
        .min_by_key(|(_, rule, found)| distance(rule, found))
        .map(|(index, _, found)| (index, found))
}

fn differences<'a>(rule: &'a Action, request: &'a Action) -> Vec<Difference<'a>> {
    let both = |part, ruled: &'a str, requested: &'a str| Difference {
        part,
        ruled: Some(ruled),
        requested: Some(requested),
    };
    let value = |action: &'a Action, name: &str| {
        action.env.iter().find(|(key, _)| key == name).map(|(_, value)| value.as_str())
    };
    let mut found = vec![both(Part::Executable, &rule.executable, &request.executable)];
    found.extend(aligned(&rule.args, &request.args));
    found.push(both(Part::Cwd, &rule.cwd, &request.cwd));
    let names: BTreeSet<_> = rule.env.iter().chain(&request.env).map(|(name, _)| name).collect();
    found.extend(names.into_iter().map(|name| Difference {
        part: Part::Variable(name),
        ruled: value(rule, name),
        requested: value(request, name),
    }));
    found.retain(|row| row.ruled != row.requested);
    found
}

/// Pairs the arguments at the least cost, so that one inserted flag is one difference.
#[expect(clippy::indexing_slicing, reason = "the table is one wider than each list")]
fn aligned<'a>(rule: &'a [String], request: &'a [String]) -> Vec<Difference<'a>> {
    const UNPAIRED: usize = 100;
    // Pairing always beats leaving both out, the more so the more alike they are.
    let pairing = |a: &str, b: &str| match unshared(a, b) {
        0 => 0,
        bytes => UNPAIRED + (UNPAIRED - 1) * bytes / (a.len() + b.len()),
    };
    let mut cost = vec![vec![0; request.len() + 1]; rule.len() + 1];
    for i in (0..=rule.len()).rev() {
        for j in (0..=request.len()).rev() {
            cost[i][j] = match (rule.get(i), request.get(j)) {
                (Some(a), Some(b)) => (pairing(a, b) + cost[i + 1][j + 1])
                    .min(UNPAIRED + cost[i + 1][j].min(cost[i][j + 1])),
                _ => UNPAIRED * (rule.len() - i + request.len() - j),
            };
        }
    }
    let (mut i, mut j, mut pairs) = (0, 0, Vec::new());
    loop {
        let (ruled, requested) = match (rule.get(i), request.get(j)) {
            (None, None) => return pairs,
            (Some(a), Some(b)) if cost[i][j] < pairing(a, b) + cost[i + 1][j + 1] => {
                if cost[i][j + 1] < cost[i + 1][j] { (None, Some(b)) } else { (Some(a), None) }
            }
            pair => pair,
        };
        i += usize::from(ruled.is_some());
        j += usize::from(requested.is_some());
        pairs.push(Difference {
            part: Part::Argument(if requested.is_some() { j } else { i }),
            ruled: ruled.map(String::as_str),
            requested: requested.map(String::as_str),
        });
    }
}

/// The bytes left once a shared start and end are set aside.
fn unshared(a: &str, b: &str) -> usize {
    let start = a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count();
    let end = a.bytes().rev().zip(b.bytes().rev()).take_while(|(a, b)| a == b).count();
    a.len() + b.len() - 2 * (start + end).min(a.len()).min(b.len())
}

/// What explains several differences among the arguments at once.
pub fn rearrangement(rule: &[String], request: &[String]) -> Option<&'static str> {
    let sorted = |arguments: &[String]| {
        let mut arguments = arguments.to_vec();
        arguments.sort_unstable();
        arguments
    };
    if rule == request {
        None
    } else if sorted(rule) == sorted(request) {
        Some("the arguments are the same, in another order")
    } else if rule.join(" ") == request.join(" ") {
        Some("the words are the same, but split into arguments differently")
    } else {
        None
    }
}

impl Difference<'_> {
    fn size(&self) -> usize {
        unshared(self.ruled.unwrap_or_default(), self.requested.unwrap_or_default())
    }

    /// Indented lines.
    pub fn describe(&self, show_env: bool) -> String {
        let part = match self.part {
            Part::Executable => "executable".into(),
            Part::Cwd => "cwd".into(),
            Part::Argument(number) => format!("argument {number}"),
            Part::Variable(name) => format!("variable {name}"),
        };
        let shown = show_env || !matches!(self.part, Part::Variable(_));
        let show = |text| if shown { quoted(text) } else { env_value(text, show_env) };
        match (self.ruled, self.requested) {
            (Some(ruled), Some(requested)) => {
                let how = hint(ruled, requested)
                    .or_else(|| lookalike(ruled, requested).filter(|_| shown))
                    .map_or(" differs".into(), |hint| format!(": {hint}"));
                if !shown {
                    return format!("  {part}{how} (--show-env shows the values)\n");
                }
                let (ruled, requested) = (show(ruled), show(requested));
                format!("  {part}{how}\n    rule     {ruled}\n    request  {requested}\n")
            }
            (Some(only), None) => format!("  {part} is only in the rule: {}\n", show(only)),
            (None, Some(only)) => format!("  {part} is only in the request: {}\n", show(only)),
            (None, None) => String::new(),
        }
    }
}

/// Names a difference that is easy to overlook, without giving the text away.
fn hint(ruled: &str, requested: &str) -> Option<String> {
    let same = |tidy: fn(&str) -> String| tidy(ruled) == tidy(requested);
    let longer = if requested.len() > ruled.len() { "request" } else { "rule" };
    let (_, in_rule, in_request) = first_difference(ruled, requested);
    let hidden = [("request", in_request), ("rule", in_rule)]
        .into_iter()
        .find_map(|(side, character)| Some((side, character.filter(|letter| is_hidden(*letter))?)));
    Some(if let Some((side, character)) = hidden {
        format!("the {side} has an invisible character, {}", code_point(character))
    } else if same(|text| text.trim_end_matches(['/', '\\']).into())
        && ruled.len() != requested.len()
    {
        format!("the {longer} has a trailing slash")
    } else if same(|text| text.trim_matches(' ').into()) {
        "only spaces at the start or end differ".into()
    } else if ruled.eq_ignore_ascii_case(requested) {
        "only letter case differs".into()
    } else if same(|text| text.replace('\\', "/")) {
        "only the slant of slashes differs".into()
    } else {
        return None;
    })
}

/// Outside ASCII, two texts can look alike and differ.
fn lookalike(ruled: &str, requested: &str) -> Option<String> {
    let (index, in_rule, in_request) = first_difference(ruled, requested);
    let name = |character: Option<char>| character.map_or("absent".into(), code_point);
    in_rule.iter().chain(&in_request).any(|letter| !letter.is_ascii()).then(|| {
        let (number, ruled, requested) = (index + 1, name(in_rule), name(in_request));
        format!("character {number} is {ruled} in the rule and {requested} in the request")
    })
}

fn first_difference(a: &str, b: &str) -> (usize, Option<char>, Option<char>) {
    let index = a.chars().zip(b.chars()).take_while(|(a, b)| a == b).count();
    (index, a.chars().nth(index), b.chars().nth(index))
}

fn code_point(character: char) -> String {
    format!("U+{:04X}", u32::from(character))
}
