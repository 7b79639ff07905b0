//! `checks init`: a first policy and settings, with every exclude spelled out.

#![allow(
    clippy::result_large_err,
    reason = "the error is the answer to the host, made once a call"
)]

mod documents;
mod excludes;
pub mod ignore_files;
pub mod overlap;
mod report;

use std::collections::{BTreeMap, BTreeSet};

use self::documents::SearchPath;
use self::excludes::Excludes;
use self::ignore_files::Guesses;
use crate::base::error::Error;
use crate::base::summary::{self, Summary};
use crate::checks::git::{self, GitPaths};
use crate::checks::plan::walk::Walk;
use crate::checks::plan::{DEFAULT_CONFIG, check_target};
use crate::checks::scope::Scope;
use crate::checks::settings::{self, ExecutionSettings};
use crate::checks::tools::{Probes, Unresolved};
use crate::checks::{paths, policy};
use crate::json;
use crate::wit::checks::WantedFile;
use crate::wit::git::Listing;
use crate::wit::onboarding::{InitFacts, NewFile, Proposal, Scaffold};
use crate::wit::tree::{Entry, Node};
use crate::wit::types::{Document, Output, ReadFailure};

const GITIGNORE: &str = ".gitignore";
const MAX_IGNORE_FILE_BYTES: u32 = 65_536;
const MAX_IGNORE_FILES: usize = 1_024;

/// A step that is not the last one, or an error.
type Pending<T> = Result<T, Proposal>;

impl From<Error> for Proposal {
    fn from(error: Error) -> Self {
        Self::Refuse(error.into())
    }
}

impl From<Unresolved> for Proposal {
    fn from(unresolved: Unresolved) -> Self {
        match unresolved {
            Unresolved::Probe(wanted) => Self::Probe(wanted),
            Unresolved::Refuse(error) => error.into(),
        }
    }
}

pub fn propose(facts: &InitFacts) -> Proposal {
    scaffold(facts).map_or_else(|step| step, Proposal::Write)
}

fn scaffold(facts: &InitFacts) -> Pending<Scaffold> {
    let search_path = SearchPath::new(facts.platform, &facts.search_path);
    check_target(facts.target.as_ref().err().copied(), Some(&facts.given_target))?;
    for path in [DEFAULT_CONFIG, settings::DEFAULT_PATH] {
        match file(facts, path, 0)?.bytes() {
            Err(ReadFailure::NotFound) => {}
            Ok(_) | Err(ReadFailure::TooLarge) => {
                return Err(Error::new(
                    path,
                    "it exists, and init never overwrites",
                    "edit it, or remove it first",
                )
                .into());
            }
            Err(failure) => return Err(Error::unread(path, failure).into()),
        }
    }
    let probes = Probes { platform: facts.platform, probed: &facts.tools };
    let (argv, settings) = documents::resolve(facts, &search_path, &probes)?;
    settings.fingerprint(&probes)?;

    let gitignore = file(facts, GITIGNORE, MAX_IGNORE_FILE_BYTES)?.bytes();
    let has_gitignore = !matches!(gitignore, Ok([]) | Err(ReadFailure::NotFound));
    let listing = git::listing(
        facts.git.as_ref().ok_or_else(|| Proposal::AskGit(crate::io::git::hardened(&[])))?,
    )?;
    let git = listing.map(GitPaths::of).transpose()?.unwrap_or_default();
    let guesses =
        listing.map(|listing| guesses(facts, listing, &git)).transpose()?.unwrap_or_default();
    let mut excludes =
        Excludes::new(&git, &guesses, excludes::usual(has_gitignore, &facts.command));
    let Some(entries) = &facts.entries else {
        let scope = documents::policy(argv, excludes.for_discovery()).scope();
        return Err(Proposal::ListTree(scope.into()));
    };
    if has_gitignore && listing.is_none() {
        excludes
            .passed_over
            .insert(GITIGNORE.to_owned(), "no git repository covers this folder".to_owned());
    }
    excludes.add_private(entries);
    let policy = documents::policy(argv, excludes.patterns.clone());

    // Write only what the other commands would read.
    let files = [
        (DEFAULT_CONFIG, json::pretty(&policy)),
        (settings::DEFAULT_PATH, json::pretty(&settings)),
    ];
    let [policy_text, settings_text] =
        files.each_ref().map(|(_, text)| Document::Text(text.clone()));
    policy::read(&policy_text).map_err(|fault| Error::rejected("the new policy", &fault))?;
    settings::read(&settings_text, facts.platform)
        .map_err(|fault| Error::rejected("the new settings", &fault))?;

    let mut err = search_path.warning() + &report::warnings(&excludes.patterns, &git);
    err.extend(
        obstacle(&policy.scope(), entries)
            .map(|fault| format!("fix this before you plan: {fault}\n")),
    );
    Ok(Scaffold {
        folder: excludes::RUNS.to_owned(),
        files: files.map(|(path, text)| NewFile { path: path.to_owned(), text }).into(),
        output: Output { out: described(facts, &settings, &excludes, entries), err, status: 0 },
    })
}

fn file<'a>(facts: &'a InitFacts, path: &str, max_bytes: u32) -> Pending<&'a Document> {
    let found = facts.files.iter().find(|file| file.path == path);
    found
        .map(|file| &file.content)
        .ok_or_else(|| Proposal::Read(vec![WantedFile { path: path.to_owned(), max_bytes }]))
}

/// An ignore file that cannot be read only costs its guesses.
fn guesses(facts: &InitFacts, listing: &Listing, git: &GitPaths<'_>) -> Pending<Guesses> {
    let listed = git.tracked.iter().chain(&git.untracked).chain(&git.ignored);
    let paths = listed.filter_map(|path| {
        let path = str::from_utf8(path).ok()?;
        let folder = path
            .strip_suffix(GITIGNORE)
            .filter(|folder| folder.is_empty() || folder.ends_with('/'))?;
        let bare = folder.trim_end_matches('/').as_bytes();
        // A folder that is ignored with its own `.gitignore` is excluded by name.
        let is_ignored = git.ignored.binary_search_by(|ignored| (**ignored).cmp(bare)).is_ok();
        (!is_ignored && paths::check(documents::FORMAT, path).is_ok()).then_some((folder, path))
    });
    let paths = Vec::from_iter(BTreeSet::from_iter(paths).into_iter().take(MAX_IGNORE_FILES));
    let read: BTreeMap<_, _> =
        facts.files.iter().map(|file| (&*file.path, &file.content)).collect();
    let unread = paths.iter().filter(|(_, path)| !read.contains_key(path));
    let wanted =
        Vec::from_iter(unread.map(|&(_, path)| WantedFile {
            path: path.to_owned(),
            max_bytes: MAX_IGNORE_FILE_BYTES,
        }));
    if !wanted.is_empty() {
        return Err(Proposal::Read(wanted));
    }
    let inner = paths.iter().filter_map(|&(folder, path)| Some((*read.get(path)?, folder, "")));
    let outer = listing.repositories.iter().flat_map(|repository| {
        repository
            .outer_ignore_files
            .iter()
            .map(|file| (&file.content, &*repository.folder, &*file.way))
    });
    let mut guesses = Guesses::default();
    for (document, folder, way) in inner.chain(outer) {
        guesses.add(document.bytes().unwrap_or_default(), folder, way);
    }
    Ok(guesses)
}

/// What a plan would refuse in this tree.
fn obstacle(scope: &Scope, entries: &[Entry]) -> Option<Error> {
    let mut walk = Walk::new(scope);
    let judged = |entry: &&Entry| {
        entry.node != Node::Skipped || paths::check(documents::FORMAT, &entry.path).is_err()
    };
    entries.iter().filter(judged).find_map(|entry| walk.admit(entry).err())
}

fn described(
    facts: &InitFacts,
    settings: &ExecutionSettings,
    excludes: &Excludes<'_>,
    entries: &[Entry],
) -> String {
    let mut summary = Summary::default();
    summary.row("wrote", DEFAULT_CONFIG);
    summary.row("wrote", settings::DEFAULT_PATH);
    summary.row("check", summary::command(&facts.command));
    for (name, path) in &settings.tools {
        summary.row("tool", format_args!("{name}: {path}"));
    }
    report::describe(excludes, entries, &mut summary);
    let target = match facts.given_target.as_str() {
        paths::ROOT => String::new(),
        given => format!(" {}", summary::pasteable(facts.platform, given, "TARGET")),
    };
    summary.row("next", format_args!("holdshort checks prepare{target} --format text"));
    summary.finish("Nothing was run. Read the excludes first: no digest covers what they remove.")
}
