//! Brace expansion, where bash and zsh agree on it.

use std::borrow::Cow;

use super::{Segment, spend};
use crate::commands::shell::syntax::decimal;
use crate::commands::shell::{MAX_DEPTH, TOO_DEEP};

const DIFFERS: &str = "shells differ in how they expand these braces: quote them";
/// What one segment of one word costs.
const SEGMENT_COST: usize = 16;

type Choices<'a> = Vec<Vec<Segment<'a>>>;

/// A brace that is still open.
struct Group<'a> {
    /// The words so far, up to the brace.
    before: Choices<'a>,
    /// The alternatives that a comma has ended.
    ended: Choices<'a>,
    /// The first atom inside.
    start: usize,
}

/// The words that the braces make, or none if they are all plain text.
pub fn expand<'a>(
    segments: &[Segment<'a>],
    fragile: bool,
    budget: &mut usize,
) -> Result<Option<Choices<'a>>, &'static str> {
    let atoms = atoms(segments);
    let mut open: Vec<Group<'a>> = Vec::new();
    let mut current: Choices<'a> = vec![Vec::new()];
    let (mut expands, mut balanced) = (false, true);
    for (index, atom) in atoms.iter().enumerate() {
        match (atom, open.last_mut()) {
            (Segment::Bare("{"), _) => {
                let before = std::mem::replace(&mut current, vec![Vec::new()]);
                open.push(Group { before, ended: Vec::new(), start: index + 1 });
                if open.len() > MAX_DEPTH {
                    return Err(TOO_DEEP);
                }
            }
            (Segment::Bare(","), Some(group)) => {
                group.ended.append(&mut current);
                current.push(Vec::new());
            }
            (Segment::Bare("}"), Some(_)) => {
                let Some(Group { before, mut ended, start }) = open.pop() else { break };
                if !ended.is_empty() {
                    ended.append(&mut current);
                    expands = true;
                } else if let Some(sequence) =
                    sequence(atoms.get(start..index).unwrap_or_default())?
                {
                    spend(budget, sequence.len() * SEGMENT_COST)?;
                    ended = sequence;
                    expands = true;
                } else {
                    ended = product(&[vec![Segment::Bare("{")]], &current, budget)?;
                    append(&mut ended, atom, budget)?;
                }
                current = product(&before, &ended, budget)?;
            }
            _ => {
                balanced &= !matches!(atom, Segment::Bare("}"));
                append(&mut current, atom, budget)?;
            }
        }
    }
    let separates = |atom: &Segment<'_>| matches!(atom, Segment::Bare(text) if *text == "," || text.contains(".."));
    if !(balanced && open.is_empty()) {
        return if atoms.iter().any(separates) { Err(DIFFERS) } else { Ok(None) };
    }
    // zsh keeps an empty word, and bash drops it. A `~` may get its meaning from the next segment.
    let is_empty =
        |segment: &Segment<'_>| matches!(segment, Segment::Value(text) if text.is_empty());
    let is_unclear = |choice: &Vec<Segment<'_>>| {
        choice.iter().all(is_empty)
            || choice
                .iter()
                .skip(1)
                .any(|segment| matches!(segment, Segment::Bare(text) if text.contains('~')))
            || matches!(choice.first(), Some(Segment::Bare(text)) if text.contains("=~") || text.contains(":~"))
    };
    if expands && (fragile || current.iter().any(is_unclear)) {
        return Err(DIFFERS);
    }
    Ok(expands.then_some(current))
}

/// The segments, with each bare `{`, `,` and `}` as one of its own.
fn atoms<'a>(segments: &[Segment<'a>]) -> Vec<Segment<'a>> {
    let mut atoms = Vec::new();
    for segment in segments {
        let Segment::Bare(text) = segment else {
            atoms.push(segment.clone());
            continue;
        };
        for stretch in text.split_inclusive(['{', ',', '}']) {
            let plain = stretch.trim_end_matches(['{', ',', '}']);
            let pair = [plain, stretch.get(plain.len()..).unwrap_or_default()];
            atoms.extend(pair.into_iter().filter(|text| !text.is_empty()).map(Segment::Bare));
        }
    }
    atoms
}

/// The words of `{1..5}` or `{a..e}`, given what is between the braces, if it is a sequence.
fn sequence<'a>(inside: &[Segment<'a>]) -> Result<Option<Choices<'a>>, &'static str> {
    let [Segment::Bare(text)] = inside else {
        // zsh expands a sequence after it has filled in variables and removed quotes.
        let is_plain = |atom: &Segment<'_>| match atom {
            Segment::Bare(text) => !text.contains('.'),
            Segment::Quoted(text) | Segment::Value(text) => !text.contains('.'),
            Segment::Escapes(_) | Segment::Unknown(_) => false,
        };
        return if inside.iter().all(is_plain) { Ok(None) } else { Err(DIFFERS) };
    };
    let Some((first, last)) = text.split_once("..") else { return Ok(None) };
    let (first, last, show): (u16, u16, fn(u16) -> String) =
        match (first.as_bytes(), last.as_bytes()) {
            (&[first @ b'a'..=b'z'], &[last @ b'a'..=b'z'])
            | (&[first @ b'A'..=b'Z'], &[last @ b'A'..=b'Z']) => {
                (first.into(), last.into(), |code| String::from_utf16_lossy(&[code]))
            }
            _ => (decimal(first).ok_or(DIFFERS)?, decimal(last).ok_or(DIFFERS)?, |number| {
                number.to_string()
            }),
        };
    let values = (0..=first.abs_diff(last))
        .map(|step| if first < last { first + step } else { first - step });
    Ok(Some(values.map(|value| vec![Segment::Quoted(Cow::Owned(show(value)))]).collect()))
}

fn size(segment: &Segment<'_>) -> usize {
    SEGMENT_COST
        + match segment {
            Segment::Bare(text) | Segment::Escapes(text) => text.len(),
            Segment::Quoted(text) | Segment::Value(text) => text.len(),
            Segment::Unknown(unknown) => unknown.prefix.len(),
        }
}

fn append<'a>(
    choices: &mut Choices<'a>,
    atom: &Segment<'a>,
    budget: &mut usize,
) -> Result<(), &'static str> {
    for choice in choices {
        spend(budget, size(atom))?;
        choice.push(atom.clone());
    }
    Ok(())
}

fn product<'a>(
    heads: &[Vec<Segment<'a>>],
    tails: &Choices<'a>,
    budget: &mut usize,
) -> Result<Choices<'a>, &'static str> {
    let mut choices = Vec::new();
    for head in heads {
        for tail in tails {
            spend(budget, SEGMENT_COST + head.iter().chain(tail).map(size).sum::<usize>())?;
            choices.push([head.as_slice(), tail].concat());
        }
    }
    Ok(choices)
}
