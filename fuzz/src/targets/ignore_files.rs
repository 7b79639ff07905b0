//! Ignore files: `git add` is allowed only if git would leave the secret out.
//!
//! What git leaves out is worked out here a second time, from the rules of gitignore(5).

use holdshort_evaluator::io::memory_host::MemoryHost;
use holdshort_evaluator::wit::commands::CommandDecision as Decision;

use crate::judging::{decision, rules_file};
use crate::wildcards::{Step, take_all};

/// The bytes that one step of a name takes.
type Class = [bool; 256];

pub fn check(bytes: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(bytes) else { return false };
    let rules = rules_file(r#""presets": ["read", "edit", "commit"]"#);
    let is_allowed = |secret: &str| {
        let host = MemoryHost::with(&[(".gitignore", text), (secret, "KEY=0123456789")]);
        let is_allowed = decision(&host, &rules, "git add .") == Decision::Allow;
        assert!(!is_allowed || is_ignored(text, secret), "git would add {secret}");
        is_allowed
    };
    is_allowed(".env") | is_allowed("a/b/.env")
}

/// A file in an ignored folder is ignored, and otherwise the last line that matches decides.
pub fn is_ignored(file: &str, path: &str) -> bool {
    let names = Vec::from_iter(path.split('/'));
    let lines = file.strip_prefix('\u{feff}').unwrap_or(file).split('\n');
    (1..=names.len()).any(|depth| {
        let mut lines = lines.clone().rev();
        lines.find_map(|line| says(line, &names[..depth], depth < names.len())) == Some(true)
    })
}

/// Whether the line ignores the path or keeps it, if it matches.
fn says(line: &str, names: &[&str], is_folder: bool) -> Option<bool> {
    let line = line.strip_suffix('\r').unwrap_or(line).split('\0').next()?;
    // An escaped space would stay, but no name here has one, and a last `\` matches nothing.
    let line = Some(line.trim_end_matches(' ')).filter(|line| !line.starts_with('#'))?;
    let (ignores, line) = line.strip_prefix('!').map_or((true, line), |rest| (false, rest));
    let pattern = line
        .strip_suffix('/')
        .filter(|_| is_folder)
        .or(Some(line).filter(|line| !line.ends_with('/')))?;
    let is_anchored = pattern.contains('/');
    let mut steps = steps(pattern.strip_prefix('/').unwrap_or(pattern), is_anchored)?;
    if !is_anchored {
        steps.insert(0, Step::Any);
    }
    let fits = |steps: &Vec<Step<Class>>, name: &&str| {
        take_all(steps, name.as_bytes(), |class, byte| class[usize::from(*byte)])
    };
    take_all(&steps, names, fits).then_some(ignores)
}

/// One step for each name. Nothing if the pattern is malformed.
fn steps(pattern: &str, is_anchored: bool) -> Option<Vec<Step<Vec<Step<Class>>>>> {
    let (mut names, mut rest) = (vec![Vec::new()], pattern.as_bytes());
    while let Some((&byte, after)) = rest.split_first() {
        rest = after;
        let step = match byte {
            b'*' => Step::Any,
            b'?' => Step::One([true; 256]),
            b'[' => Step::One(class(&mut rest)?),
            _ => match unescaped(byte, &mut rest)? {
                b'/' => {
                    names.push(Vec::new());
                    continue;
                }
                byte => Step::One(std::array::from_fn(|other| other == usize::from(byte))),
            },
        };
        names.last_mut()?.push(step);
    }
    let is_any_depth = |name: &Vec<Step<Class>>| {
        is_anchored && name.len() > 1 && name.iter().all(|step| matches!(step, Step::Any))
    };
    // A last `**` stands for at least one name.
    if names.last().is_some_and(is_any_depth) {
        names.push(vec![Step::Any]);
    }
    let step = |name| if is_any_depth(&name) { Step::Any } else { Step::One(name) };
    Some(names.into_iter().map(step).collect())
}

fn unescaped(byte: u8, rest: &mut &[u8]) -> Option<u8> {
    if byte == b'\\' { rest.split_off_first().copied() } else { Some(byte) }
}

/// Takes what follows a `[`. A named class, such as `[:alpha:]`, is not read.
fn class(rest: &mut &[u8]) -> Option<Class> {
    let is_negated = matches!(rest, [b'!' | b'^', ..]);
    *rest = &rest[usize::from(is_negated)..];
    let mut class = [is_negated; 256];
    loop {
        let low = unescaped(*rest.split_off_first()?, rest)?;
        class[usize::from(low)] = !is_negated;
        if let [b'-', high, after @ ..] = *rest
            && *high != b']'
        {
            *rest = after;
            (low..=unescaped(*high, rest)?).for_each(|byte| class[usize::from(byte)] = !is_negated);
        }
        if let [b']', after @ ..] = *rest {
            *rest = after;
            return Some(class);
        }
    }
}
