//! What the judge finds.

use std::borrow::Cow;

use serde::Serialize;

use super::programs::Presets;
use super::quote::quoted;
use super::rules::Rule;
use super::shell::{Directories, Part};
use crate::base::escape::visible;
use crate::json::{Keyword as _, words};
use crate::wit::commands::CommandDecision as Decision;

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

/// A string's parts, each with its decision.
pub struct Verdict<'a> {
    pub text: &'a str,
    pub parts: Vec<Judged<'a>>,
}

impl Verdict<'_> {
    pub fn decision(&self) -> Decision {
        self.parts.iter().map(|part| part.findings.decision).max().unwrap_or(Decision::Allow)
    }

    /// One line that names the first part with the string's decision. It is safe to show.
    pub fn reason(&self) -> String {
        let decision = self.decision();
        let deciding = self.parts.iter().find(|part| part.findings.decision == decision);
        let reason = match deciding.filter(|_| decision != Decision::Allow) {
            Some(part) => match self.text_of(part) {
                "" => part.findings.reason.to_string(),
                text => [&quoted(text), ": ", &part.findings.reason].concat(),
            },
            None => return "every part is covered".into(),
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
    pub findings: Findings<'a>,
}

pub struct Findings<'a> {
    pub decision: Decision,
    /// In plain words, not yet escaped.
    pub reason: Cow<'a, str>,
    /// The rule that decided, if one did.
    pub rule: Option<&'a Rule>,
    /// The presets that cover it, if it is allowed by them.
    pub presets: Presets,
    /// What would allow it. Nothing if no rule could.
    pub fixes: Option<Vec<Fix>>,
    pub paths: Vec<JudgedPath>,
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
}

impl Default for Findings<'_> {
    fn default() -> Self {
        Self {
            decision: Decision::Allow,
            reason: "it starts no program".into(),
            rule: None,
            presets: Presets::default(),
            fixes: Some(Vec::new()),
            paths: Vec::new(),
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

    /// Notes something that `fix` would cover.
    pub fn lacks<R: Into<Cow<'a, str>>>(
        &mut self,
        fix: impl FnOnce() -> Fix,
        reason: impl FnOnce() -> R,
    ) {
        /// A longer list would help nobody.
        const MAX_FIXES: usize = 8;
        let mut fixes = self.fixes.take();
        if self.decision == Decision::Allow {
            self.defer(reason);
        }
        if let Some(fixes) = &mut fixes {
            let fix = Some(fix()).filter(|fix| !fixes.contains(fix));
            fixes.extend(fix);
        }
        self.fixes = fixes.filter(|fixes| fixes.len() <= MAX_FIXES);
    }
}
