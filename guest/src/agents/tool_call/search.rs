//! What an agent's search tool would read.

use crate::agents::payload::first;
use crate::base::path::join;
use crate::commands::selection::{IgnoreFiles, Selection};
use crate::json::Node;

const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
/// Of the names that one glob's braces give. Past this, the walk of the folder still finds a secret.
const MAX_CHOICES: usize = 64;

pub struct Search {
    /// Where it starts, and each glob as if it were a path, so that `*.pem` is a secret.
    pub named: Vec<String>,
    pub folders: Vec<(String, Selection)>,
    /// Given a file, it searches the whole folder that holds it.
    pub takes_a_files_folder: bool,
}

impl Search {
    /// Claude Code's `Grep` and Gemini's `grep_search`, which run ripgrep on hidden files too.
    pub fn of_lines(input: Node<'_>) -> Self {
        let start = first(input, &["path", "dir_path"]).os_string().filter(|path| !path.is_empty());
        let start = start.unwrap_or_else(|| ".".to_owned());
        let list =
            first(input, &["glob", "include_pattern", "include"]).os_string().unwrap_or_default();
        let reads_ignore_files = first(input, &["no_ignore"]).boolean() != Some(true);
        let file_type = first(input, &["type"]).text().filter(|name| !name.is_empty());
        Self::ripgrep(vec![start], globs(&list), file_type, reads_ignore_files)
    }

    /// A run of ripgrep that takes hidden files too.
    pub fn ripgrep<'g>(
        starts: Vec<String>,
        globs: impl IntoIterator<Item = &'g str>,
        file_type: Option<&str>,
        reads_ignore_files: bool,
    ) -> Self {
        let mut selection = selection(reads_ignore_files);
        let mut named = starts.clone();
        for glob in globs {
            selection.add_glob(Some(glob));
            for name in names_in(glob) {
                named.extend(starts.iter().map(|start| join(start, &name)));
            }
        }
        selection.keep_to_types(file_type.into_iter().map(Some));
        let folders = starts.into_iter().map(|start| (start, selection.clone())).collect();
        Self { named, folders, takes_a_files_folder: false }
    }

    /// Gemini's `read_many_files`, whose entries are paths or globs.
    pub fn of_files(input: Node<'_>) -> Self {
        let options = first(input, &["file_filtering_options"]);
        let ignores = options.value().is_none()
            || first(options, &["respect_git_ignore"]).boolean() != Some(false);
        let entries = first(input, &["include", "paths"])
            .list(0..=usize::MAX, Node::os_string)
            .unwrap_or_default();
        let folder = |entry: &String| {
            let mut selection = Selection { filters_override: false, ..selection(ignores) };
            let Some(wildcard) = entry.find(WILDCARDS) else { return (entry.clone(), selection) };
            let end = entry.get(..wildcard).and_then(|plain| plain.rfind('/'));
            selection.add_glob(entry.rsplit('/').next().filter(|name| !name.contains(['}', '!'])));
            (end.and_then(|end| entry.get(..=end)).unwrap_or(".").to_owned(), selection)
        };
        Self {
            named: entries.iter().flat_map(|entry| names_in(entry)).collect(),
            folders: entries.iter().map(folder).collect(),
            takes_a_files_folder: false,
        }
    }
}

fn selection(reads_ignore_files: bool) -> Selection {
    let ignore_files = if reads_ignore_files { IgnoreFiles::Ripgrep } else { IgnoreFiles::Unread };
    Selection { skips_hidden: false, ignore_files, ..Selection::ripgrep() }
}

/// Claude Code splits its list at spaces, and at commas where there are no braces.
fn globs(list: &str) -> impl Iterator<Item = &str> {
    let globs = list.split_whitespace().flat_map(|word| {
        let has_braces = word.contains('{') && word.contains('}');
        word.split(move |character| character == ',' && !has_braces)
    });
    globs.filter(|glob| !glob.is_empty())
}

/// The names that a glob aims at: one for each choice of its braces, without a last `*`.
fn names_in(glob: &str) -> Vec<String> {
    let (mut open, mut names) = (vec![glob.to_owned()], Vec::new());
    while let Some(glob) = open.pop().filter(|_| open.len() + names.len() < MAX_CHOICES) {
        let braces =
            glob.split_once('}').and_then(|(head, tail)| Some((head.rsplit_once('{')?, tail)));
        match braces {
            Some(((head, choices), tail)) => {
                open.extend(
                    choices
                        .split(',')
                        .take(MAX_CHOICES)
                        .map(|choice| [head, choice, tail].concat()),
                );
            }
            None => names.push(glob.trim_end_matches('*').to_owned()),
        }
    }
    names.retain(|name| !name.is_empty() && !name.starts_with('!'));
    names
}
