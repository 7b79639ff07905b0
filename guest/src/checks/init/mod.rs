//! `checks init`: a first policy and settings, with every exclude spelled out.

mod documents;
mod excludes;
pub mod gitignore;
pub mod overlap;

use excludes::Excludes;

use super::gate::settings::{self, Settings};
use super::plan::walk::Walk;
use super::plan::{DEFAULT_CONFIG, check_target};
use super::scope::Scope;
use super::tools::{Probes, Unresolved};
use super::{paths, policy};
use crate::json::{self, Limits};
use crate::refusal::Refusal;
use crate::source::kind::Kind;
use crate::summary::{self, Summary};
use crate::wit::checks::WantedFile;
use crate::wit::onboarding::{InitFacts, NewFile, Proposal, Scaffold};
use crate::wit::tree::{Entry, Node};
use crate::wit::types::{Document, Output, ReadFailure};

const GITIGNORE: &str = ".gitignore";
const GITIGNORE_LIMITS: Limits = Limits { bytes: 65_536, ..Kind::CheckPolicy.limits() };

/// A step that is not the last one, or a refusal.
type Pending<T> = Result<T, Proposal>;

impl From<Refusal> for Proposal {
    fn from(refusal: Refusal) -> Self {
        Self::Refuse(refusal.into())
    }
}

impl From<Unresolved> for Proposal {
    fn from(unresolved: Unresolved) -> Self {
        match unresolved {
            Unresolved::Probe(wanted) => Self::Probe(wanted),
            Unresolved::Refuse(refusal) => refusal.into(),
        }
    }
}

pub fn propose(facts: &InitFacts) -> Proposal {
    scaffold(facts).map_or_else(|pending| pending, Proposal::Write)
}

fn scaffold(facts: &InitFacts) -> Pending<Scaffold> {
    check_target(facts.target.as_ref().err().copied())?;
    for path in [DEFAULT_CONFIG, settings::DEFAULT_PATH] {
        match file(facts, path, 0)?.bytes() {
            Err(ReadFailure::NotFound) => {}
            Ok(_) | Err(ReadFailure::TooLarge) => {
                return Err(Refusal::new(
                    path,
                    "it exists, and init never overwrites",
                    "edit it, or remove it first",
                )
                .into());
            }
            Err(failure) => return Err(Refusal::unread(path, failure).into()),
        }
    }
    let probes = Probes { platform: facts.platform, probed: &facts.tools };
    let (argv, settings) = documents::resolve(facts, &probes)?;
    settings.fingerprint(&probes)?;

    let mut excludes = Excludes::new(&gitignore_text(facts)?, &facts.command);
    let Some(entries) = &facts.entries else {
        return Err(Proposal::ListTree(
            documents::policy(argv, excludes.for_discovery()).scope().into(),
        ));
    };
    excludes.add_private(entries);
    let policy = documents::policy(argv, excludes.patterns.clone());

    // Write only what the other commands would read.
    let files = [
        (DEFAULT_CONFIG, json::pretty(&policy)),
        (settings::DEFAULT_PATH, json::pretty(&settings)),
    ];
    let [policy_text, settings_text] =
        files.each_ref().map(|(_, text)| Document::Text(text.clone()));
    policy::read(&policy_text).map_err(|it| Refusal::rejected("the new policy", &it))?;
    settings::read(&settings_text, facts.platform)
        .map_err(|it| Refusal::rejected("the new settings", &it))?;

    let err =
        obstacle(&policy.scope(), entries).map(|it| format!("mend this before you plan: {it}\n"));
    Ok(Scaffold {
        folder: excludes::RUNS.to_owned(),
        files: files.map(|(path, text)| NewFile { path: path.to_owned(), text }).into(),
        output: Output {
            out: described(facts, &settings, &excludes, entries),
            err: err.unwrap_or_default(),
            status: 0,
        },
    })
}

fn file<'a>(facts: &'a InitFacts, path: &str, max_bytes: u32) -> Pending<&'a Document> {
    let found = facts.files.iter().find(|file| file.path == path);
    found
        .map(|file| &file.content)
        .ok_or_else(|| Proposal::Read(WantedFile { path: path.to_owned(), max_bytes }))
}

fn gitignore_text(facts: &InitFacts) -> Pending<String> {
    let document = file(facts, GITIGNORE, GITIGNORE_LIMITS.bytes)?;
    match (json::decode(document, GITIGNORE_LIMITS), document.bytes()) {
        (Ok(text), _) => Ok(text.into_owned()),
        // Git does not follow a linked one either.
        (_, Err(ReadFailure::NotFound | ReadFailure::Link)) => Ok(String::new()),
        // A comment in an old code page is harmless, and a pattern with such a byte is passed over.
        (_, Ok(bytes)) if !bytes.contains(&0) => Ok(String::from_utf8_lossy(bytes).into_owned()),
        (Err(rejection), _) => Err(Refusal::rejected(GITIGNORE, &rejection).into()),
    }
}

/// What a plan would refuse in this tree.
fn obstacle(scope: &Scope, entries: &[Entry]) -> Option<Refusal> {
    let mut walk = Walk::new(scope);
    let judged = |entry: &&Entry| {
        entry.node != Node::Skipped || paths::check(documents::FORMAT, &entry.path).is_err()
    };
    entries.iter().filter(judged).find_map(|entry| walk.admit(entry).err())
}

fn described(
    facts: &InitFacts,
    settings: &Settings,
    excludes: &Excludes,
    entries: &[Entry],
) -> String {
    let mut summary = Summary::default();
    summary.row("wrote", DEFAULT_CONFIG);
    summary.row("wrote", settings::DEFAULT_PATH);
    summary.row("check", summary::command(&facts.command));
    for (name, path) in &settings.tools {
        summary.row("tool", format_args!("{name}: {path}"));
    }
    excludes.describe(entries, &mut summary);
    let target = match facts.given_target.as_str() {
        paths::ROOT => String::new(),
        given => format!(" {}", summary::command(&[given.to_owned()])),
    };
    summary.row("next", format_args!("holdshort checks prepare{target} --format text"));
    summary.finish("Nothing was run. Read the excludes first: no digest covers what they remove.")
}

/// For a project that no repository describes.
pub fn usual_excludes() -> Vec<&'static str> {
    [&["**/.git"][..], &excludes::USUAL].concat()
}
