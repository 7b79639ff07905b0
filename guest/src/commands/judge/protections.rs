//! The protections that hold under any rules: no forced push, no discarding of uncommitted work, and no
//! removal of the project or a home folder.
//!
//! They are code and not patterns in a rules file, so that they see options as the program parses
//! them, and so that an upgrade improves them. An `allow` or `ask` rule that spells out the deciding
//! word, as `git reset --hard *` does, takes a protection's place.

use super::known;
use crate::commands::invocations::Invocation;
use crate::commands::paths::Visit;
use crate::commands::pattern::{Subject, base_name};
use crate::commands::programs::Effects;
use crate::commands::rules::Rules;
use crate::commands::verdict::Findings;
use crate::commands::word::Word;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::queries::FileKind;

const FORCED_PUSH: &str =
    "a forced push can overwrite other people's commits. Use --force-with-lease.";
const DISCARDS: &str = "it discards uncommitted work. Use git stash, or name the files.";
const MAY_DISCARD: &str =
    "unless a branch has this name, it discards the changes in that folder. Use git switch.";
const CLEANS: &str = "it removes untracked files for good. Remove them by name.";
const DROPS_STASHES: &str = "it drops every stash. Drop them one at a time.";
const REMOVES: &str = "it removes the project or a home folder. Name the project's own files.";

pub struct Breach {
    /// The argument that makes the command harmful.
    at: usize,
    decision: Decision,
    pub reason: &'static str,
}

impl Breach {
    fn at(at: Option<usize>, reason: &'static str) -> Option<Self> {
        Some(Self { at: at?, decision: Decision::Deny, reason })
    }

    /// Objects, unless the user has written a rule for this very thing.
    pub fn note<'a>(&self, rules: &'a Rules, subject: &Subject<'_>, findings: &mut Findings<'a>) {
        if let Some(rule) = rules.first_default_catching(subject) {
            return findings.matched(rule, true);
        }
        let word = subject.arguments.get(self.at).and_then(Word::text);
        if !word.is_some_and(|word| rules.spell_out(subject, word)) {
            findings.object(self.decision, || self.reason);
        }
    }
}

pub fn breach(invocation: &Invocation<'_>, visit: &mut Visit<'_, '_, '_>) -> Option<Breach> {
    let (program, arguments) = invocation.command()?;
    let command = Command { invocation, arguments, effects: &invocation.effects };
    match base_name(program) {
        "git" => command.git(visit),
        "rm" if command.effects.has_option("-r -R --recursive") => command.removal(visit),
        "find" if command.effects.removes_all_it_finds => command.removal(visit),
        _ => None,
    }
}

struct Command<'c> {
    invocation: &'c Invocation<'c>,
    arguments: &'c [Word<'c>],
    effects: &'c Effects<'c>,
}

impl Command<'_> {
    fn git(&self, visit: &mut Visit<'_, '_, '_>) -> Option<Breach> {
        let subcommand_at = *self.effects.subcommand.first()?;
        let force = self.option("-f --force --discard-changes");
        let is_dry_run = self.option("-n --dry-run").is_some()
            && !self.arguments.iter().any(|word| word.prefix().starts_with("--no-d"));
        let is_interactive = self.option("-p --patch -i --interactive").is_some();
        match self.arguments.get(subcommand_at)?.text()? {
            _ if is_dry_run || is_interactive || self.option("-h --help").is_some() => None,
            "push" => {
                let forced_ref = self.operands().find(|(_, word)| word.prefix().starts_with('+'));
                Breach::at(
                    force.or(self.option("--mirror")).or(forced_ref.map(|(at, _)| at)),
                    FORCED_PUSH,
                )
            }
            "reset" => Breach::at(self.option("--hard"), DISCARDS),
            "read-tree" => Breach::at(self.option("-u").and(self.option("--reset")), DISCARDS),
            "switch" => Breach::at(force, DISCARDS),
            "checkout-index" => Breach::at(self.option("-a --all").and(force), DISCARDS),
            "checkout" => self.checkout(force, visit),
            "restore"
                if self.option("-S --staged").is_some()
                    && self.option("-W --worktree").is_none() =>
            {
                None
            }
            "restore" => Breach::at(self.whole_folder(visit), DISCARDS),
            "rm" if self.option("--cached").is_none() => {
                Breach::at(force.and_then(|_| self.whole_folder(visit)), DISCARDS)
            }
            "clean" => Breach::at(force.or(Some(subcommand_at)), CLEANS),
            "stash" => {
                let clears = self.arguments.get(subcommand_at + 1)?.text() == Some("clear");
                Breach::at(clears.then_some(subcommand_at + 1), DROPS_STASHES)
            }
            _ => None,
        }
    }

    fn checkout(&self, force: Option<usize>, visit: &mut Visit<'_, '_, '_>) -> Option<Breach> {
        let dashes = self.arguments.iter().position(|word| word.text() == Some("--"));
        let names_files = dashes.is_some_and(|at| at + 1 < self.arguments.len());
        if force.is_some() && !names_files || self.option("-b -B --orphan --detach").is_some() {
            return Breach::at(force, DISCARDS);
        }
        let at = self.whole_folder(visit)?;
        let name = self.arguments.get(at)?.text().unwrap_or("*");
        let may_be_a_branch = dashes.is_none()
            && self.effects.operands.first() == Some(&at)
            && !name.starts_with(['.', '/', ':'])
            && !name.ends_with(['/', '*']);
        match may_be_a_branch {
            true => Some(Breach { at, decision: Decision::Ask, reason: MAY_DISCARD }),
            false => Breach::at(Some(at), DISCARDS),
        }
    }

    /// A pathspec that stands for all the files of a folder.
    fn whole_folder(&self, visit: &mut Visit<'_, '_, '_>) -> Option<usize> {
        let dashes = self.arguments.iter().position(|word| word.text() == Some("--"));
        let mut pathspecs =
            self.operands().filter(|(at, _)| dashes.is_none_or(|dashes| *at > dashes));
        let found = pathspecs.find(|(_, word)| match word {
            Word::Known(path) if matches!(&**path, "." | "./" | ".." | ":/" | ":/." | ":(top)") => {
                true
            }
            Word::Known(path) if all_entries_of(path).is_none() => {
                self.invocation.inside.iter().any(|directory| {
                    visit
                        .peek(known(directory), path)
                        .is_some_and(|place| place.kind == FileKind::Directory)
                })
            }
            Word::Known(_) => true,
            Word::Glob(glob) => all_entries_of(&glob.pattern).is_some(),
            _ => false,
        });
        found.map(|(at, _)| at)
    }

    fn removal(&self, visit: &mut Visit<'_, '_, '_>) -> Option<Breach> {
        let mut paths = self.effects.paths.iter().filter(|path| path.recursive);
        let found = paths.find(|path| {
            let folder = match &path.path {
                Word::Known(folder) => Some(&**folder).filter(|folder| !folder.is_empty()),
                Word::Glob(glob) => all_entries_of(&glob.pattern),
                _ => None,
            };
            let mut directories = self.invocation.inside.iter().map(known);
            folder.is_some_and(|folder| {
                directories.any(|directory| visit.is_irreplaceable(directory, folder))
            })
        });
        Breach::at(found.map(|path| path.at.unwrap_or_default()), REMOVES)
    }

    /// Where one of these options stands after the subcommand.
    fn option(&self, names: &str) -> Option<usize> {
        let subcommand_at = self.effects.subcommand.first()?;
        let mut options = self.effects.options.iter().filter(|option| option.at > *subcommand_at);
        options.find(|option| option.is_among(names)).map(|option| option.at)
    }

    fn operands(&self) -> impl Iterator<Item = (usize, &Word<'_>)> {
        self.effects.operands.iter().filter_map(|at| Some((*at, self.arguments.get(*at)?)))
    }
}

/// The folder, with its `/`, if the glob names everything in it.
fn all_entries_of(glob: &str) -> Option<&str> {
    let folder = glob.strip_suffix('*')?.trim_end_matches('*');
    let is_plain = folder.ends_with('/') && !folder.contains(['*', '?', '[', '\\']);
    if folder.is_empty() { Some("./") } else { is_plain.then_some(folder) }
}
