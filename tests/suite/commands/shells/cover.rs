//! Whether what a shell did is among the parts that the reader gave.

use std::path::{Path, PathBuf};

use holdshort_evaluator::commands::shell::{
    self, Context, Dialect, Directory, Kind, Part, Redirection,
};
use holdshort_evaluator::commands::word::{Glob, Source, Word};

use super::sandbox::Started;

/// Calls `visit` with each part, those in the scripts of `bash -c` and `dash -c` included, and with
/// whether the variable `v` may be exported to it. Says whether any call gave true.
pub fn any_part(
    text: &str,
    context: &Context<'_>,
    visit: &mut dyn FnMut(&Part<'_>, bool) -> bool,
) -> bool {
    shell::read(text, context).iter().any(|part| {
        let exports = part.assignments.iter().any(|assignment| assignment.name == "v");
        let script = match &part.words[..] {
            [name, option, script, ..] if option.text() == Some("-c") => {
                dialect(name).zip(script.text())
            }
            _ => None,
        };
        match script {
            Some((dialect, script)) => {
                visit(part, exports)
                    || any_part(script, &context.inside(part, dialect), &mut |part, more| {
                        visit(part, exports || more)
                    })
            }
            None => visit(part, exports),
        }
    })
}

fn dialect(name: &Word<'_>) -> Option<Dialect> {
    match name.text()? {
        "bash" => Some(Dialect::Bash),
        "dash" => Some(Dialect::Dash),
        _ => None,
    }
}

/// Whether the part is opaque, or starts a shell whose script is not known.
pub fn is_unseen(part: &Part<'_>) -> bool {
    let hides_script = match &part.words[..] {
        [name, rest @ ..] if part.kind == Kind::Program && dialect(name).is_some() => {
            !matches!(rest, [option, Word::Known(script), ..] if option.text() == Some("-c") && !script.starts_with(['-', '+']))
        }
        _ => false,
    };
    hides_script || matches!(part.kind, Kind::Opaque(_))
}

/// Whether the part may write somewhere that is not known, or is not below `top`.
pub fn may_escape(part: &Part<'_>, top: &Path) -> bool {
    writes(part).any(|target| {
        part.directories.iter().any(|directory| match (target, directory) {
            (Word::Known(target), _) if target == "/dev/null" => false,
            (Word::Known(target), Directory::Known(directory)) => {
                resolve(&Path::new(&**directory).join(&**target))
                    .is_some_and(|path| !path.starts_with(top))
            }
            _ => *target != Word::Pipe,
        })
    })
}

pub fn starts(part: &Part<'_>, exports: bool, started: &Started) -> bool {
    let is_there = |directory: &Directory| match directory {
        Directory::Known(path) => {
            Path::new(&**path).canonicalize().is_ok_and(|path| path == started.directory)
        }
        Directory::Unknown => true,
    };
    part.kind == Kind::Program
        && (exports || !started.got_variable)
        && fits(&part.words, &started.argv)
        && part.directories.iter().any(is_there)
}

/// Whether the part is told to get an inherited variable, which it could pass on as its output.
pub fn gets_secret(part: &Part<'_>) -> bool {
    let is_secret =
        |it: &Redirection<'_>| matches!(it, Redirection::Text(text) if text.may_be_secret());
    let prints_all = matches!(&part.words[..], [Word::Known(it)] if it == "export" || it == "set");
    part.kind == Kind::Program && (prints_all || part.words.iter().any(Word::may_be_secret))
        || part.redirections.iter().any(is_secret)
}

pub fn opens(part: &Part<'_>, written: &Path) -> bool {
    let leads_there = |target: &Word<'_>, directory: &str| {
        let directory = Path::new(directory);
        match target {
            Word::Known(path) => resolve(&directory.join(&**path)).is_some_and(|it| it == written),
            Word::Unknown(unknown) if unknown.source == Source::Number => {
                let path = resolve(&directory.join(format!("{}0", unknown.prefix)));
                let stem = |path: &Path| {
                    path.to_string_lossy().trim_end_matches(char::is_numeric).to_owned()
                };
                path.is_some_and(|path| stem(&path) == stem(written))
            }
            // Only the last name is compared, since the folders may be reached through links.
            Word::Glob(glob) => {
                let pattern = glob.pattern.rsplit('/').next().unwrap().to_owned();
                becomes(
                    &Word::Glob(Glob { pattern }),
                    true,
                    &written.file_name().unwrap().to_string_lossy(),
                )
            }
            _ => false,
        }
    };
    writes(part).any(|target| {
        part.directories
            .iter()
            .any(|it| matches!(it, Directory::Known(it) if leads_there(target, it)))
    })
}

fn writes<'a, 'b>(part: &'a Part<'b>) -> impl Iterator<Item = &'a Word<'b>> {
    part.redirections
        .iter()
        .filter_map(|it| if let Redirection::Write(target) = it { Some(target) } else { None })
}

fn resolve(path: &Path) -> Option<PathBuf> {
    Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?))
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
                characters
                    .next()
                    .and_then(|it| if it == '\\' { characters.next() } else { Some(it) })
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
                unknown.source != Source::Number || rest.bytes().all(|it| it.is_ascii_digit())
            })
        }
    }
}
