//! The folders that a command searches or stages, and which files in them it takes.

use super::{Access, Effects, OptionUse};
use crate::commands::selection::{Entries, Filter, GitUse, IgnoreFiles, Selection};
use crate::commands::word::Word;

pub struct Search<'a> {
    pub start: Start<'a>,
    pub selection: Selection,
}

pub enum Start<'a> {
    Path(Word<'a>),
    WorkingTreeTop,
}

/// What the command inherits, as far as that changes a search.
pub struct Surroundings<'a> {
    /// Its standard input is a pipe, which ripgrep and ag search in place of the working directory.
    pub is_piped: bool,
    /// The options that ripgrep would add from its configuration file.
    pub ripgrep_options: &'a dyn Fn() -> Vec<String>,
}

pub fn searches<'a>(
    program: &str,
    arguments: &[Word<'a>],
    effects: &Effects<'a>,
    surroundings: &Surroundings<'_>,
) -> Vec<Search<'a>> {
    let prefers_input = matches!(program, "rg" | "ag") && surroundings.is_piped;
    let mut folders = effects
        .paths
        .iter()
        .filter(|path| path.recursive && path.access == Access::Read)
        .filter(|path| path.at.is_some() || !prefers_input)
        .peekable();
    let selection = match program {
        "git" => return git(arguments, effects),
        _ if folders.peek().is_none() => return Vec::new(),
        "grep" | "egrep" | "fgrep" => grep(arguments, effects),
        "rg" => ripgrep(arguments, effects, &(surroundings.ripgrep_options)()),
        // It reads ignore files in a way of its own, and many of its options take in hidden files.
        "ag" => Selection {
            skips_hidden: effects.gaps.is_empty() && !effects.has_option("--hidden"),
            follows_links: effects.has_option("-f --follow"),
            ..Selection::default()
        },
        _ => return Vec::new(),
    };
    let search = |path: Word<'a>| Search { start: Start::Path(path), selection: selection.clone() };
    folders.map(|folder| search(folder.path.clone())).collect()
}

/// An option's value as a glob. The shell leaves `--include=*.rs` as it is, or makes a narrower one of it.
fn glob_of<'g>(option: &'g OptionUse<'_>, arguments: &'g [Word<'_>]) -> Option<&'g str> {
    match arguments.get(option.at) {
        Some(Word::Glob(glob)) => glob.pattern.split_once('=').map(|(_, value)| value),
        _ => option.value.as_ref()?.text(),
    }
}

/// GNU grep reads a file that matches no filter unless the first filter is an `--include`. The other
/// greps read no more than that.
fn grep(arguments: &[Word<'_>], effects: &Effects<'_>) -> Selection {
    let follows_links = effects.has_option("-R --dereference-recursive -S");
    let mut selection = Selection { follows_links, ..Selection::default() };
    let mut first_includes = None;
    for option in &effects.options {
        // They differ on braces, slashes and a leading `!` or `^`.
        let glob = glob_of(option, arguments).filter(|glob| !glob.contains(['/', '!', '^', '\\']));
        let certain = glob.filter(|glob| !glob.contains('{'));
        let (glob, includes, applies_to) = match option.name {
            "--include" => (Some(glob.unwrap_or("*")), true, Entries::Files),
            "--exclude" => (certain, false, Entries::Files),
            "--exclude-from" => (None, false, Entries::Files),
            "--exclude-dir" => (certain, false, Entries::Folders),
            _ => continue,
        };
        if applies_to == Entries::Files {
            first_includes.get_or_insert(includes);
        }
        selection.filters.extend(glob.map(|glob| Filter {
            glob: glob.into(),
            includes,
            applies_to,
        }));
    }
    selection.needs_a_filter = first_includes == Some(true);
    selection
}

fn ripgrep(arguments: &[Word<'_>], effects: &Effects<'_>, configured: &[String]) -> Selection {
    let mut selection =
        Selection { follows_links: effects.has_option("-L --follow"), ..Selection::ripgrep() };
    for line in configured.iter().filter(|_| !effects.has_option("--no-config")) {
        let widens = ["--no-ignore", "--unrestricted", "-u", "--glob", "--iglob", "-g"];
        if widens.iter().any(|option| line.starts_with(option)) && !line.contains("=!") {
            selection.ignore_files = IgnoreFiles::Unread;
            selection.skips_hidden = false;
        }
        selection.skips_hidden &= !matches!(line.as_str(), "--hidden" | "-.");
    }
    let mut unrestricted = 0;
    for option in &effects.options {
        match option.name {
            "-g" | "--glob" | "--iglob" => selection.add_glob(glob_of(option, arguments)),
            "-u" | "--unrestricted" => unrestricted += 1,
            // A `!` line in an ignore file takes a hidden file in.
            "-." | "--hidden" | "--ignore-file" => selection.skips_hidden = false,
            "--no-ignore-messages" => {}
            name if name.starts_with("--no-ignore") => selection.ignore_files = IgnoreFiles::Unread,
            _ => {}
        }
    }
    if unrestricted > 0 {
        selection.ignore_files = IgnoreFiles::Unread;
        selection.skips_hidden &= unrestricted < 2;
    }
    let is_redefined = effects.has_option("--type-add");
    let types = effects.options.iter().filter(|option| matches!(option.name, "-t" | "--type"));
    selection
        .keep_to_types(types.map(|option| glob_of(option, arguments).filter(|_| !is_redefined)));
    selection
}

fn git<'a>(arguments: &[Word<'a>], effects: &Effects<'a>) -> Vec<Search<'a>> {
    let word = |at: &usize| arguments.get(*at);
    let has = |options: &str| effects.has_option(options);
    let mut selection = Selection { ignore_files: IgnoreFiles::Git, ..Selection::default() };
    let (pathspecs, whole): (Vec<_>, _) =
        match effects.subcommand.first().and_then(word).and_then(Word::text) {
            Some("add" | "stage") if !has("-n --dry-run") => {
                selection.git = Some(GitUse { untracked: !has("-u --update"), stages: true });
                let whole = has("-A --all -u --update --pathspec-from-file");
                (
                    effects.operands.iter().filter_map(word).collect(),
                    whole.then_some(Start::WorkingTreeTop),
                )
            }
            Some("grep") => {
                let untracked = has("--untracked --no-index");
                selection.git = Some(GitUse { untracked, stages: false });
                // Before `--`, a word may be a revision, and then all of its files are searched.
                let after_dashes = arguments.iter().skip_while(|word| word.text() != Some("--"));
                let has_pattern =
                    effects.operands.len() >= after_dashes.clone().count() || has("-e -f");
                let pathspecs = after_dashes.skip(if has_pattern { 1 } else { 2 }).collect();
                let here = Start::Path(".".into());
                let outside = effects.operands.iter().filter_map(word).any(leaves_the_folder);
                (pathspecs, Some(if outside { Start::WorkingTreeTop } else { here }))
            }
            _ => return Vec::new(),
        };
    let is_staging = selection.git.is_some_and(|git| git.stages);
    if has("--no-index --no-exclude-standard") || is_staging && has("-f --force") {
        selection.ignore_files = IgnoreFiles::Unread;
    }
    let (excluded, included): (Vec<_>, Vec<_>) =
        pathspecs.into_iter().partition(|word| exclusion(word).is_some());
    let mut searches: Vec<_> =
        included.iter().map(|word| pathspec(word, selection.clone())).collect();
    if searches.is_empty() {
        let start = whole.or((!excluded.is_empty()).then_some(Start::WorkingTreeTop));
        searches.extend(start.map(|start| Search { start, selection }));
    }
    for search in &mut searches {
        search.selection.filters.extend(excluded.iter().filter_map(|word| exclusion(word)).map(
            |path| {
                // In a pathspec, `*` crosses folders too.
                let anchor = if path.starts_with('*') { "" } else { "/" };
                let glob = [anchor, path.trim_start_matches("./").trim_end_matches('/')].concat();
                Filter { glob, includes: false, applies_to: Entries::All }
            },
        ));
    }
    searches
}

fn leaves_the_folder(word: &Word<'_>) -> bool {
    word.prefix().starts_with(['/', ':']) && exclusion(word).is_none()
        || word.prefix().starts_with("..")
}

fn exclusion<'w>(pathspec: &'w Word<'_>) -> Option<&'w str> {
    let text = pathspec.text()?;
    [":!", ":^", ":(exclude)"].iter().find_map(|magic| text.strip_prefix(magic))
}

fn pathspec<'a>(word: &Word<'a>, mut selection: Selection) -> Search<'a> {
    const WILDCARDS: [char; 5] = ['*', '?', '[', ']', '\\'];
    let start = match word.text() {
        Some(text) if text.starts_with(':') => Start::WorkingTreeTop,
        Some(text) if text.contains(WILDCARDS) => {
            let before = text.split(WILDCARDS).next().unwrap_or_default();
            let ending = text.rsplit(WILDCARDS).next().and_then(|rest| rest.rsplit('/').next());
            let glob = ["*", ending.unwrap_or_default()].concat();
            selection.filters.push(Filter { glob, includes: true, applies_to: Entries::Files });
            selection.needs_a_filter = true;
            let folder = before.rfind('/').and_then(|end| before.get(..=end)).unwrap_or(".");
            Start::Path(Word::Known(folder.to_owned().into()))
        }
        _ => Start::Path(word.clone()),
    };
    Search { start, selection }
}
