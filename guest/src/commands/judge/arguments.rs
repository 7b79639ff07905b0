//! The paths among a program's arguments.

use super::cover::{Cover, narrowest};
use super::known;
use crate::base::path;
use crate::commands::invocations::Invocation;
use crate::commands::paths::{Change, How, Touch, Visit};
use crate::commands::pattern::{Subject, base_name};
use crate::commands::programs::{self, Access, PathUse, Preset, Start, Surroundings, Whole};
use crate::commands::quote::quoted;
use crate::commands::verdict::{Fix, Use};
use crate::commands::word::Word;
use crate::io::queries::Queries;
use crate::wit::queries::FileKind;

pub struct Arguments<'s> {
    pub invocation: &'s Invocation<'s>,
    pub subject: &'s Subject<'s>,
    pub cover: Cover<'s>,
}

impl Arguments<'_> {
    pub fn judge(&self, visit: &mut Visit<'_, '_, '_>) {
        let (paths, guessed) = (&self.invocation.effects.paths, self.guessed());
        self.globs(&guessed, visit);
        let copies = paths.iter().any(|path| path.entry_named_after.is_some());
        for directory in self.invocation.inside.iter().map(known) {
            self.directory(directory, visit);
            let is_outside_git = self.is_outside_git(directory, visit);
            for path in paths {
                match &path.entry_named_after {
                    Some(source) => self.destination(directory, path, source, visit),
                    None => {
                        let is_whole = path.whole == Whole::Always
                            || path.whole == Whole::OutsideGit && is_outside_git;
                        self.path(directory, path, copies || is_whole, visit);
                    }
                }
            }
            guessed.iter().for_each(|word| self.guess(directory, word, visit));
            self.searches(directory, visit);
        }
    }

    /// Looks for a secret among the files that the command searches or stages.
    fn searches(&self, directory: Option<&str>, visit: &mut Visit<'_, '_, '_>) {
        let queries = visit.paths.queries;
        let surroundings = Surroundings {
            is_piped: self.invocation.part.is_piped,
            ripgrep_options: &|| ripgrep_options(queries),
        };
        let program = base_name(self.subject.program.text);
        for search in programs::searches(
            program,
            self.subject.arguments,
            &self.invocation.effects,
            &surroundings,
        ) {
            let Some((_, here)) = visit.find(directory, ".") else { return };
            let start = match search.start {
                Start::Path(word) => word,
                Start::WorkingTreeTop => visit.working_tree_top(&here.path).unwrap_or(".").into(),
            };
            for target in visit.targets(directory, &start, Use::Read.into()) {
                visit.search(&here.path, &target, &search.selection);
            }
        }
    }

    /// The shell expands a glob where the part starts, whatever folder the program then enters.
    fn globs(&self, guessed: &[&Word<'_>], visit: &mut Visit<'_, '_, '_>) {
        let effects = &self.invocation.effects;
        let guessed = guessed.iter().filter_map(|word| match word {
            Word::Glob(glob) if word.may_be_option() => Some(glob),
            _ => None,
        });
        for glob in effects.operand_globs.iter().chain(guessed) {
            let mut directories = self.invocation.part.directories.iter().map(known);
            if directories.any(|directory| visit.may_be_option(directory, &glob.pattern)) {
                visit
                    .findings
                    .defer(|| format!("{} could become an option", quoted(&glob.pattern)));
            }
        }
        let is_relative =
            |word: &Word<'_>| matches!(word, Word::Glob(it) if !it.pattern.starts_with('/'));
        if !effects.folders.is_empty() && self.subject.arguments.iter().any(is_relative) {
            visit.findings.defer(|| "a glob is expanded in one folder and used in another");
        }
    }

    /// Most programs with subcommands look at their working directory without being told to.
    fn directory(&self, directory: Option<&str>, visit: &mut Visit<'_, '_, '_>) {
        let effects = &self.invocation.effects;
        let is_simple = self.cover.is_described
            && effects.gaps.is_empty()
            && effects.subcommand.is_empty()
            && effects.folders.is_empty();
        if is_simple && !effects.replaces_tree {
            return;
        }
        let Some(folder) = visit.find(directory, ".") else { return };
        let is_here = |path: &PathUse<'_>| path.at.is_none() && path.path.text() == Some(".");
        if !effects.paths.iter().any(is_here) {
            visit.touch(&folder, Use::List.into());
        }
        if effects.replaces_tree {
            let top = visit.working_tree_top(&folder.1.path).unwrap_or(&folder.1.path);
            visit.changes.push(Change::new(visit.prior_writes.invocation, How::Refilled, top));
        }
    }

    /// Whether `git diff` may act as with `--no-index`. Git tells that from the paths as they are spelled.
    fn is_outside_git(&self, directory: Option<&str>, visit: &mut Visit<'_, '_, '_>) -> bool {
        let paths =
            self.invocation.effects.paths.iter().filter(|path| path.whole == Whole::OutsideGit);
        let mut words = paths.map(|path| &path.path).peekable();
        let folder = words.peek().and_then(|_| visit.find(directory, "."));
        let Some((_, folder)) = folder else { return false };
        let Some(top) = visit.working_tree_top(&folder.path) else { return true };
        words.any(|word| match word {
            Word::Known(path) => {
                let path = path::with_slashes(visit.paths.shell_context.platform, path);
                !path::contains(top, &path::normal(&folder.path, &path))
            }
            Word::Glob(glob) => {
                path::below_root(&glob.pattern).is_some()
                    || glob.pattern.split('/').any(|name| name.starts_with(['.', '[', '\\']))
            }
            Word::Pipe | Word::Unknown(_) => true,
        })
    }

    fn path(
        &self,
        directory: Option<&str>,
        path: &PathUse<'_>,
        is_whole: bool,
        visit: &mut Visit<'_, '_, '_>,
    ) {
        let folder = path.from_top.then(|| visit.find(directory, ".")).flatten();
        let top = folder.as_ref().and_then(|(_, folder)| visit.working_tree_top(&folder.path));
        let directory = top.or(directory);
        let touch = self.touch(directory, path);
        let program = base_name(self.subject.program.text);
        for target in visit.targets(directory, &path.path, touch) {
            // Git matches a quoted pathspec against names, and shows a link without following it.
            let is_pathspec =
                program == "git" && matches!(path.path, Word::Glob(_)) && self.is_literal(path.at);
            let is_a_link = target
                .1
                .links
                .last()
                .is_some_and(|link| link.rsplit('/').next() == target.0.rsplit('/').next());
            if is_pathspec && is_a_link && path.access == Access::Read {
                continue;
            }
            // An empty folder runs nothing, and nor does the lack of a lock that git left behind.
            let is_a_lock =
                path.access == Access::Remove && target.1.path.ends_with("/.git/index.lock");
            if program == "mkdir" || is_a_lock {
                visit.without_a_prompt(|visit| visit.touch(&target, touch));
                visit.note_if_protected(&target.1);
            } else {
                visit.touch(&target, touch);
            }
            if !path.recursive {
                continue;
            }
            let is_written = matches!(path.access, Access::Write | Access::Remove);
            if is_whole {
                visit.touch_below(&target, touch.access);
            } else if is_written
                && program == "find"
                && !self.invocation.effects.removes_all_it_finds
            {
                visit.without_a_prompt(|visit| visit.remove_below(&target));
            } else if is_written && !self.invocation.effects.presets.contains(Preset::Build) {
                visit.remove_below(&target);
            }
            if path.access == Access::Remove
                && self.cover.patterns.is_empty()
                && !visit.is_temp(&target.1)
            {
                let reason = || "no preset removes a whole folder outside the temp folder";
                visit.findings.lacks(|| Fix::Allow(narrowest(self.subject)), reason);
            }
        }
    }

    fn is_literal(&self, at: Option<usize>) -> bool {
        at.and_then(|at| self.subject.arguments.get(at)?.text()).is_some()
    }

    /// Where `cp` or `mv` puts one source: at the path, or in it if it is a folder by then.
    fn destination(
        &self,
        directory: Option<&str>,
        path: &PathUse<'_>,
        source: &Word<'_>,
        visit: &mut Visit<'_, '_, '_>,
    ) {
        let touch = self.touch(directory, path);
        let found = visit.targets(directory, source, Use::Read.into());
        let mut sources = Vec::from_iter(
            found.iter().map(|target| (source.text().unwrap_or(&target.0), Some(target))),
        );
        if sources.is_empty() {
            // A stream, or a pipe such as /dev/fd/63.
            sources.push((source.text().unwrap_or("63"), None));
        }
        for target in visit.targets(directory, &path.path, touch) {
            let may_differ = visit.prior_writes.may_have_changed_kind(&target.1);
            let is_folder = target.1.kind == FileKind::Directory;
            for (spelled, found) in sources.iter().take_while(|_| visit.paths.work.spend(64)) {
                let name = spelled.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
                // `cp -R a/. b`, and on BSD `cp -R a/ b`, copy what is in `a`.
                let is_nameless = matches!(name, "" | "." | "..");
                let has_slash = spelled.ends_with('/')
                    || matches!(source, Word::Glob(it) if it.pattern.ends_with('/'));
                let may_enter = (is_folder || may_differ) && !is_nameless;
                if let Some(entry) = may_enter.then(|| visit.find(Some(&target.0), name)).flatten()
                {
                    visit.copy(*found, &entry, touch);
                }
                if !is_folder || may_differ {
                    visit.copy(*found, &target, touch);
                } else if is_nameless || has_slash && path.recursive {
                    visit.copy(*found, &target, Touch { replaces: false, ..touch });
                    visit.changes.push(Change::new(
                        visit.prior_writes.invocation,
                        How::Refilled,
                        &target.1.path,
                    ));
                }
            }
        }
    }

    fn touch(&self, directory: Option<&str>, path: &PathUse<'_>) -> Touch {
        let access = match path.access {
            Access::List => Use::List,
            Access::Read => Use::Read,
            Access::Write => Use::Write,
            Access::Remove => Use::Remove,
            Access::Run => Use::Run,
        };
        let argument = path.at.and_then(|at| self.subject.arguments.get(at));
        let spelled_out = argument
            .is_some_and(|argument| self.is_spelled_out(directory, argument, path.path.prefix()));
        Touch { access, recursive: path.recursive, replaces: path.replaces, spelled_out }
    }

    /// Whether a pattern writes the argument out, and its path means here what it means there.
    pub(super) fn is_spelled_out(
        &self,
        directory: Option<&str>,
        argument: &Word<'_>,
        path: &str,
    ) -> bool {
        let is_spelled = |text: &str| {
            self.cover.patterns.iter().any(|pattern| pattern.spells(self.subject, text))
        };
        (path.starts_with('/') || directory == Some(self.subject.project))
            && argument.text().is_some_and(is_spelled)
    }
}

/// The lines of the file that `RIPGREP_CONFIG_PATH` names.
fn ripgrep_options(queries: &Queries<'_>) -> Vec<String> {
    const MAX_BYTES: u32 = 1 << 20;
    let path = queries.variable("RIPGREP_CONFIG_PATH").ok().flatten();
    let bytes = path.and_then(|path| queries.read(path, MAX_BYTES).ok()?.bytes().ok());
    String::from_utf8_lossy(bytes.unwrap_or_default())
        .lines()
        .map(|line| line.trim().to_owned())
        .collect()
}
