//! The judge: a decision for each part of a string. The strictest of them is the string's.
//!
//! Each invocation starts as `allow`, and each objection can only raise it, through `defer` and `ask`
//! to `deny`. `part` gathers the objections:
//!
//! - `cover` objects unless an `allow` pattern or the presets cover the program;
//! - `arguments` and the redirections put each path to the path rules;
//! - `itself` and `protections` hold what is built in, such as no forced push;
//! - last, an `ask` or `deny` rule that may match gives its own decision and reason.
//!
//! Invocations are judged in order, each knowing what the earlier ones may have written. One in a
//! loop, a pipeline or the background is judged again with the later writes too. A string with an
//! opaque part is never allowed, and `opaque` tells whether it is worth a prompt.
//!
//! With a sandbox to count on, `needs` finds what a part lacks there, and `placing` says where the
//! string runs.
//!
//! The judge does not wait for facts. It asks for all that it lacks and goes on, so that one round of
//! queries serves the whole string. A verdict that met a pending fact is therefore worth nothing: ask
//! for verdicts inside [`Queries::settled`].

mod arguments;
mod conditions;
mod cover;
mod git_config;
mod guesses;
mod heeded;
mod itself;
mod needs;
mod opaque;
mod part;
mod placing;
mod protections;
mod stakes;
mod trial;

use std::borrow::Cow;
use std::rc::Rc;

pub use heeded::{RuleEffect, try_rules};
pub use placing::Sandboxing;
pub use typed_arena::Arena;

use super::invocations::{self, Invocation};
use super::paths::{self, Change, Paths, PriorWrites, Targets, Visit};
use super::rules::{Rules, Sources};
use super::selection::Selection;
use super::shell::{self, Context, Directories, Directory, Kind, Part, Redirection, Span};
use super::shell_context::ShellContext;
use super::verdict::{Findings, Judged, Site, Use, Verdict};
use super::word::Word;
use super::work::Work;
use crate::base::path;
use crate::io::queries::Queries;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::types::Platform;

const TOO_COSTLY: &str = "it has too many parts or paths to judge under these rules";

pub struct Judge<'a> {
    queries: &'a Queries<'a>,
    shell_context: &'a ShellContext<'a>,
    rules: &'a Rules,
    rules_files: Vec<String>,
    targets: Targets,
    sandboxing: Sandboxing,
}

impl<'a> Judge<'a> {
    pub fn new(
        queries: &'a Queries<'a>,
        shell_context: &'a ShellContext<'a>,
        sources: &Sources<'_>,
        rules: &'a Rules,
    ) -> Self {
        let rules_files = sources.paths().map(str::to_owned).collect();
        let (targets, sandboxing) = (Targets::default(), Sandboxing::Ignored);
        Self { queries, shell_context, rules, rules_files, targets, sandboxing }
    }

    #[must_use]
    pub fn with(self, sandboxing: Sandboxing) -> Self {
        Self { sandboxing, ..self }
    }

    /// Asks for the facts that such a use of any path needs. A string would ask in its second round.
    pub fn prefetch(&self, access: Use) {
        self.paths(&Work::default(), None).prefetch(access);
    }

    /// A shell string that starts in `cwd`. `texts` keeps what the verdict borrows.
    pub fn string<'t>(
        &'t self,
        text: &'t str,
        cwd: Option<&str>,
        texts: &'t Arena<String>,
    ) -> Verdict<'t> {
        let fresh_temp =
            text.contains("mktemp").then(|| self.paths(&Work::default(), None).fresh_temp());
        let fresh_temp = fresh_temp.flatten().map(|path| texts.alloc(path).as_str());
        let context = Context { fresh_temp, ..self.context(cwd) };
        self.parts(text, shell::read(text, &context), &context, texts)
    }

    /// One program and its arguments, which no shell reads. Its parts have empty spans.
    pub fn argv<'t>(
        &'t self,
        argv: &'t [String],
        cwd: Option<&str>,
        texts: &'t Arena<String>,
    ) -> Verdict<'t> {
        let context = self.context(cwd);
        let words =
            Vec::from_iter(argv.iter().map(|argument| Word::Known(Cow::Borrowed(argument))));
        let part = invocations::program(Span::default(), words, Rc::clone(&context.directories));
        self.parts("", vec![part], &context, texts)
    }

    /// One use of one path, by the path rules alone. `ask` means that it is secret or protected.
    pub fn path(&self, path: &str, cwd: Option<&str>, access: Use) -> Findings<'a> {
        let path = path::with_slashes(self.shell_context.platform, path);
        self.alone(&Work::default(), None, |visit| {
            for directory in self.directories(cwd).iter() {
                visit.touch_word(known(directory), &Word::from(path.as_str()), access.into());
            }
        })
    }

    /// A search of the files below `path`. `ask` means that it would read a secret.
    pub fn search(&self, path: &str, cwd: &str, selection: &Selection) -> Findings<'a> {
        let path = path::with_slashes(self.shell_context.platform, path);
        self.alone(&Work::default(), None, |visit| {
            let Some((_, directory)) = visit.find(Some(cwd), ".") else { return };
            let Some(start) = visit.find(Some(cwd), &path) else { return };
            visit.touch(&start, Use::Read.into());
            visit.search(&directory.path, &start, selection);
        })
    }

    /// What `look` finds where no other part has changed any path.
    fn alone(
        &self,
        work: &Work,
        site: Option<Site>,
        look: impl FnOnce(&mut Visit<'_, '_, 'a>),
    ) -> Findings<'a> {
        let paths = self.paths(work, site);
        let prior_writes =
            PriorWrites { changes: &[], invocation: 0, follows: 0, repeats: false, work };
        let mut visit = Visit {
            paths: &paths,
            prior_writes,
            findings: Findings::default(),
            changes: Vec::new(),
        };
        look(&mut visit);
        if work.is_spent() {
            visit.findings.ask(|| TOO_COSTLY);
        }
        visit.findings
    }

    fn parts<'t>(
        &'t self,
        text: &'t str,
        parts: Vec<Part<'t>>,
        context: &Context<'t>,
        texts: &'t Arena<String>,
    ) -> Verdict<'t> {
        let mut verdict = match self.sandboxing {
            Sandboxing::Ignored => self.parts_at(None, text, parts, context, texts),
            _ => self
                .placed(context, |site| self.parts_at(site, text, parts.clone(), context, texts)),
        };
        let findings = verdict.parts.iter_mut().map(|part| &mut part.findings);
        for findings in findings.filter(|findings| findings.decision == Decision::Defer) {
            findings.decision = self.rules.otherwise.unwrap_or(Decision::Defer);
        }
        verdict
    }

    fn parts_at<'t>(
        &'t self,
        site: Option<Site>,
        text: &'t str,
        parts: Vec<Part<'t>>,
        context: &Context<'t>,
        texts: &'t Arena<String>,
    ) -> Verdict<'t> {
        let work = Work::default();
        let invocations = invocations::of(text, parts, context, texts, &work);
        let mut findings = self.invocations(&invocations, &work, site);
        let first_opaque = invocations.iter().position(opaque::is_opaque);
        let is_stopped = findings.iter().any(|part| part.decision >= Decision::Ask);
        if let Some(part) =
            first_opaque.filter(|_| !is_stopped).and_then(|index| findings.get_mut(index))
        {
            let stake = self.alone(&work, site, |visit| {
                opaque::judge(self.rules, text, &invocations, context, visit)
            });
            part.outside = part.outside.take().or(stake.outside);
            if stake.decision == Decision::Ask {
                (part.decision, part.rule) = (Decision::Ask, stake.rule);
                part.reason = format!("{}, and {}", part.reason, stake.reason).into();
            }
        }
        let judged = |(invocation, findings): (Invocation<'t>, _)| Judged {
            awaits_commands: invocation.effects.runs_its_input && !invocation.part.has_input(),
            inner_at: invocation.inner_at,
            part: invocation.part,
            inside: invocation.inside,
            findings,
        };
        let mut parts = Vec::from_iter(invocations.into_iter().zip(findings).map(judged));
        if work.is_spent() {
            parts.retain(|judged| {
                judged.findings.rule.is_some() && judged.findings.decision == Decision::Deny
            });
            parts.push(whole(text, context, Decision::Ask, TOO_COSTLY));
        }
        if let Some((decision, reason)) = &self.rules.unreadable {
            parts.insert(0, whole(text, context, *decision, reason));
        }
        stakes::spare_a_lone_rename(&mut parts);
        Verdict { text, parts, placement: None }
    }

    fn invocations(
        &self,
        invocations: &[Invocation<'_>],
        work: &Work,
        site: Option<Site>,
    ) -> Vec<Findings<'a>> {
        let paths = self.paths(work, site);
        let is_file = |redirection: &Redirection<'_>| matches!(redirection, Redirection::Read(word) if paths::is_file(word));
        let reads_a_file =
            invocations.iter().any(|invocation| invocation.part.redirections.iter().any(is_file));
        let judge = |index: usize, invocation: &Invocation<'_>, changes: &[Change]| {
            let Part { follows, repeats, .. } = invocation.part;
            let prior_writes = PriorWrites { changes, invocation: index, follows, repeats, work };
            let mut visit = Visit {
                paths: &paths,
                prior_writes,
                findings: Findings::default(),
                changes: Vec::new(),
            };
            part::judge(self.rules, invocation, &mut visit, reads_a_file);
            (visit.findings, visit.changes)
        };
        let (mut findings, mut changes, mut own) = (Vec::new(), Vec::new(), Vec::new());
        for (index, invocation) in invocations.iter().enumerate().take_while(|_| !work.is_spent()) {
            let (found, mut changed) = judge(index, invocation, &changes);
            findings.push(found);
            own.push(changes.len()..changes.len() + changed.len());
            changes.append(&mut changed);
        }
        // In a loop, a pipeline or the background, what is listed later may happen first.
        for (index, ((invocation, findings), own)) in
            invocations.iter().zip(&mut findings).zip(own).enumerate()
        {
            let is_unordered = invocation.part.repeats || invocation.part.follows > index + 1;
            if is_unordered && own.start < changes.len() && findings.decision != Decision::Deny {
                let (found, changed) = judge(index, invocation, &changes);
                *findings = found;
                if changes.get(own) != Some(&changed) {
                    findings.defer(|| "what it writes depends on what another part does first");
                }
            }
        }
        findings
    }

    fn paths<'w>(&'w self, work: &'w Work, site: Option<Site>) -> Paths<'w> {
        Paths {
            queries: self.queries,
            shell_context: self.shell_context,
            rules: &self.rules.paths,
            shown_secrets: &self.rules.sandbox.show,
            site,
            rules_files: &self.rules_files,
            targets: &self.targets,
            work,
            folded_home: paths::folded_home(self.shell_context),
        }
    }

    fn context(&self, cwd: Option<&str>) -> Context<'a> {
        Context {
            directories: self.directories(cwd),
            cd_path: self.shell_context.cd_path,
            has_drives: self.shell_context.platform == Platform::Windows,
            ..Context::new(self.shell_context.spelled_home(), "/")
        }
    }

    /// A shell that was led to its directory through a link may remember that, and `cd ..` differs then.
    fn directories(&self, cwd: Option<&str>) -> Directories {
        let ShellContext { platform, directory, logical_directory, .. } = *self.shell_context;
        let (real, logical) = match cwd {
            None => (Some(directory), logical_directory.map(str::to_owned)),
            Some(cwd) => {
                let real =
                    |path: &str| self.queries.resolve(path).ok().map(|found| found.path.as_str());
                let spelled = path::absolute(platform, directory, cwd);
                let (found, normal) = (real(&spelled), path::normal(directory, &spelled));
                let is_another_way =
                    found.is_some_and(|target| target != normal && real(&normal) == found);
                (found, is_another_way.then_some(normal))
            }
        };
        let real = real.map_or(Directory::Unknown, |path| Directory::Known(path.into()));
        [real].into_iter().chain(logical.map(|path| Directory::Known(path.into()))).collect()
    }
}

/// An objection to the string as a whole.
fn whole<'t>(text: &str, context: &Context<'_>, decision: Decision, reason: &'t str) -> Judged<'t> {
    let span = Span { start: 0, end: text.len() };
    let part = invocations::program(span, Vec::new(), Rc::clone(&context.directories));
    let mut findings = Findings::default();
    findings.object(decision, || reason);
    Judged {
        inside: Rc::clone(&part.directories),
        awaits_commands: false,
        inner_at: None,
        part: Part { kind: Kind::Shell, ..part },
        findings,
    }
}

fn known(directory: &Directory) -> Option<&str> {
    match directory {
        Directory::Known(path) => Some(path),
        Directory::Unknown => None,
    }
}
