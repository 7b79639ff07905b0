//! What the judge finds.

use std::borrow::Cow;

use serde::Serialize;

use super::programs::{Preset, Presets};
use super::quote::quoted;
use super::rules::Rule;
use super::shell::{Directories, Part};
use super::word::Word;
use crate::base::escape::visible;
use crate::base::path;
use crate::json::{Keyword as _, words};
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::hooks::Stake;

words!(Decision { Allow = "allow", Defer = "defer", Ask = "ask", Deny = "deny" });

words!(
    /// What a part does to a path.
    pub enum Use {
        List = "list",
        Read = "read",
        Write = "write",
        Remove = "remove",
        Run = "run",
        Named = "named",
    }
);

words!(
    /// Where a string runs.
    pub enum Site {
        Sandbox = "sandbox",
        Outside = "outside",
    }
);

pub struct Placement {
    pub site: Site,
    /// Why it is outside. It is safe to show.
    pub why: String,
    /// It is inside, and the `read` preset covers all of it.
    pub only_reads: bool,
}

/// A string's parts, each with its decision.
pub struct Verdict<'a> {
    pub text: &'a str,
    pub parts: Vec<Judged<'a>>,
    /// Nothing if the judge was to ignore the sandbox.
    pub placement: Option<Placement>,
}

impl Verdict<'_> {
    #[must_use]
    pub(super) fn at(self, site: Site, why: &str) -> Self {
        let placement = Placement { site, why: visible(why).into_owned(), only_reads: false };
        Self { placement: Some(placement), ..self }
    }

    pub fn site(&self) -> Option<Site> {
        self.placement.as_ref().map(|placement| placement.site)
    }

    /// What must be saved before it runs. The sandbox takes a checkpoint of its own.
    pub fn stakes(&self) -> Vec<Stake> {
        let parts = self.parts.iter().filter(|_| self.site() != Some(Site::Sandbox));
        parts.flat_map(|part| part.findings.stakes.iter().cloned()).collect()
    }

    pub fn decision(&self) -> Decision {
        self.parts.iter().map(|part| part.findings.decision).max().unwrap_or(Decision::Allow)
    }

    /// One line that names the first part with the string's decision. It is safe to show.
    pub fn reason(&self) -> String {
        let decision = self.decision();
        let deciding = self.parts.iter().find(|part| part.findings.decision == decision);
        match deciding.filter(|_| decision != Decision::Allow) {
            Some(part) => self.reason_of(part),
            None if self.site() == Some(Site::Sandbox) => "it runs in the sandbox".into(),
            None => "every part is covered".into(),
        }
    }

    /// One line that names a part, and says why it has its decision. It is safe to show.
    pub fn reason_of(&self, part: &Judged<'_>) -> String {
        let reason = match self.text_of(part) {
            "" => part.findings.reason.to_string(),
            text => [&quoted(text), ": ", &part.findings.reason].concat(),
        };
        visible(&reason).into_owned()
    }

    pub fn text_of(&self, Judged { part, .. }: &Judged<'_>) -> &str {
        self.text.get(part.span.start..part.span.end).unwrap_or_default()
    }
}

/// One part's decision, and what led to it.
pub struct Judged<'a> {
    pub part: Part<'a>,
    /// Where it works: the part's directories, after options such as `git -C`.
    pub inside: Directories,
    /// It is a shell that the string gives no script, so it would run what is typed into it later.
    pub awaits_commands: bool,
    /// The first argument that belongs to a command that it starts.
    pub inner_at: Option<usize>,
    pub findings: Findings<'a>,
}

impl Judged<'_> {
    /// Whether the `read` preset alone covers it. `holdshort verify` needs no preset, and may write.
    pub(super) fn only_reads(&self) -> bool {
        let findings = &self.findings;
        let program = self.part.words.first().and_then(Word::text);
        findings.decision == Decision::Allow
            && findings.rule.is_none()
            && findings.presets.iter().all(|preset| preset == Preset::Read)
            && !program.is_some_and(|program| program.ends_with("holdshort"))
    }
}

pub struct Findings<'a> {
    pub decision: Decision,
    /// In plain words, not yet escaped.
    pub reason: Cow<'a, str>,
    /// The rule that decided, if one did.
    pub rule: Option<&'a Rule>,
    /// The presets that cover it, if it is allowed by them.
    pub presets: Presets,
    /// What it is seen to lack, from which `advice` starts. Nothing if more is wrong than that.
    pub fixes: Option<Vec<Fix>>,
    /// It uses a guarded path so harmlessly that its ask became a defer.
    pub is_spared_a_prompt: bool,
    pub paths: Vec<JudgedPath>,
    /// What it would destroy.
    pub stakes: Vec<Stake>,
    /// Its first stake only gets a new name, where a checkpoint would look for it.
    pub renames: bool,
    /// Why it cannot run in the sandbox, if it is being placed. Not yet escaped.
    pub outside: Option<Cow<'a, str>>,
    /// Known only for a string that is placed outside.
    pub runs_project_code: bool,
}

#[derive(PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct JudgedPath {
    /// Where it really leads.
    pub path: String,
    pub access: Use,
    pub recursive: bool,
}

/// An addition to a rules file.
#[derive(PartialEq, Eq)]
pub enum Fix {
    Presets(Presets),
    Allow(String),
    Read(String),
    Write(String),
    /// A pattern would cover it, but would give away more than the user can see.
    Unadvised,
}

impl Fix {
    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Read(folder), Self::Read(path)) | (Self::Write(folder), Self::Write(path)) => {
                path::contains(folder, path)
            }
            _ => self == other,
        }
    }
}

impl Default for Findings<'_> {
    fn default() -> Self {
        Self {
            decision: Decision::Allow,
            reason: "it starts no program".into(),
            rule: None,
            presets: Presets::default(),
            fixes: Some(Vec::new()),
            is_spared_a_prompt: false,
            paths: Vec::new(),
            stakes: Vec::new(),
            renames: false,
            outside: None,
            runs_project_code: false,
        }
    }
}

impl<'a> Findings<'a> {
    /// Notes something that no rule can cover. The first of the gravest gives the reason.
    pub fn object<R: Into<Cow<'a, str>>>(
        &mut self,
        decision: Decision,
        reason: impl FnOnce() -> R,
    ) {
        if decision > self.decision || decision == self.decision && self.fixes.is_some() {
            (self.decision, self.reason) = (decision, reason().into());
            (self.rule, self.presets) = (None, Presets::default());
        }
        self.fixes = None;
    }

    /// Notes an `ask` or `deny` rule that matches, or that a word of unknown value could complete.
    pub fn matched(&mut self, rule: &'a Rule, is_certain: bool) {
        let named = format!("the {} rule {}", rule.decision.word(), quoted(&rule.text));
        let (decision, mut reason) = match is_certain {
            true => (rule.decision, named + " matches"),
            false => (Decision::Ask, format!("a word of unknown value could complete {named}")),
        };
        if let Some(own) = &rule.reason {
            reason.extend([": ", own]);
        }
        self.caught(decision, rule, reason);
    }

    /// Notes an `ask` or `deny` rule that an opaque string may hide a match for.
    pub fn suspect(&mut self, rule: &'a Rule, reason: String) {
        self.caught(Decision::Ask, rule, reason);
    }

    /// A rule explains more than anything else as grave.
    fn caught(&mut self, decision: Decision, rule: &'a Rule, reason: String) {
        if decision >= self.decision {
            (self.decision, self.reason, self.rule) = (decision, reason.into(), Some(rule));
        }
        (self.presets, self.fixes) = (Presets::default(), None);
    }

    pub fn defer<R: Into<Cow<'a, str>>>(&mut self, reason: impl FnOnce() -> R) {
        self.object(Decision::Defer, reason);
    }

    pub fn ask<R: Into<Cow<'a, str>>>(&mut self, reason: impl FnOnce() -> R) {
        self.object(Decision::Ask, reason);
    }

    /// Notes something that the sandbox lacks. The first gives the reason.
    pub fn needs_outside<R: Into<Cow<'a, str>>>(&mut self, reason: impl FnOnce() -> R) {
        self.outside.get_or_insert_with(|| reason().into());
    }

    /// Notes something that `fix` would cover.
    pub fn lacks<R: Into<Cow<'a, str>>>(
        &mut self,
        fix: impl FnOnce() -> Fix,
        reason: impl FnOnce() -> R,
    ) {
        /// A glob may name any number of paths. Advice finds the others by trying these.
        const MAX_FIXES: usize = 8;
        let mut fixes = self.fixes.take();
        if self.decision == Decision::Allow {
            self.defer(reason);
        }
        if let Some(fixes) = &mut fixes {
            let fix = fix();
            if !fixes.iter().any(|earlier| earlier.covers(&fix)) {
                fixes.retain(|earlier| !fix.covers(earlier));
                fixes.push(fix);
                fixes.truncate(MAX_FIXES);
            }
        }
        self.fixes = fixes;
    }
}
