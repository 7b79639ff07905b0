//! Command rules for programs that embed Holdshort.

use std::fmt;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::decider::{Decider, MAX_BYTES, MAX_INPUTS};
use crate::engine::wit::commands::{self, CommandInput, CommandString, RulesSource};
use crate::engine::wit::types::{Document, Style};
use crate::engine::{ExportSet, Image};
use crate::{Report, Undecided};

/// What command rules say about a shell string, from least to most grave.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum CommandDecision {
    /// Every program that it can start, and every path that it names, is covered.
    Allow,
    /// No rule covers some part of it.
    Defer,
    /// A person should see it first.
    Ask,
    /// A `deny` rule matches.
    Deny,
}

/// Where a shell string would run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Place {
    /// In the sandbox, as `holdshort sandbox run` starts it. An `allow` for it holds nowhere else.
    Sandbox,
    /// With all the user's rights.
    Outside,
}

/// A decision on one shell string.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct CommandVerdict {
    /// The gravest decision of any part.
    pub decision: CommandDecision,
    /// One line that names the deciding part, and is safe to show.
    pub reason: String,
    /// What `holdshort decide --format json` prints: every part, with its span and reason.
    pub json: String,
    /// What the user should be told about the rules files, or nothing.
    pub notes: String,
    /// Where it would run, after [`CommandRules::with_sandbox`].
    pub place: Option<Place>,
}

/// Command rules, and an evaluator for them. Keep one for many decisions: the first starts it.
///
/// Each decision looks at the file system and the environment anew, and runs nothing. That includes
/// the rules files, which are parsed again only if they have changed.
///
/// ```
/// use holdshort::{CommandDecision, CommandRules};
///
/// let rules = br#"{"format_version": 1, "kind": "command-rules", "deny": ["git push *"]}"#;
/// let verdict = CommandRules::from_bytes(rules).decide("ls && git push", ".")?;
/// assert_eq!(verdict.decision, CommandDecision::Deny);
/// # Ok::<(), holdshort::Undecided>(())
/// ```
pub struct CommandRules {
    source: Source,
    project: Option<PathBuf>,
    has_sandbox: bool,
    decider: Option<Decider>,
}

enum Source {
    Usual,
    File(PathBuf),
    Given(Vec<u8>),
}

impl CommandRules {
    /// The user's rules joined with the project's, as `holdshort decide` finds them.
    pub fn usual() -> Self {
        Self { source: Source::Usual, project: None, has_sandbox: false, decider: None }
    }

    /// The rules in this file alone.
    pub fn from_file(path: impl Into<PathBuf>) -> Self {
        Self { source: Source::File(anchored(path.into())), ..Self::usual() }
    }

    /// These rules alone.
    pub fn from_bytes(rules: &[u8]) -> Self {
        Self { source: Source::Given(rules.to_vec()), ..Self::usual() }
    }

    /// Names the project. Otherwise it is the working tree that holds this process's directory.
    #[must_use]
    pub fn in_project(self, project: impl Into<PathBuf>) -> Self {
        Self { project: Some(anchored(project.into())), decider: None, ..self }
    }

    /// Judges shell strings as `holdshort decide --sandbox` does, and gives each a [`Place`].
    #[must_use]
    pub fn with_sandbox(self) -> Self {
        Self { has_sandbox: true, decider: None, ..self }
    }

    /// Judges a shell string that would start in `cwd`.
    ///
    /// # Errors
    ///
    /// If the rules or the project cannot be used, or the evaluator gave no answer.
    pub fn decide(
        &mut self,
        command: &str,
        cwd: impl AsRef<Path>,
    ) -> Result<CommandVerdict, Undecided> {
        self.decide_all([(command, cwd)])?.pop().ok_or_else(Undecided::no_answer)
    }

    /// As [`Self::decide`] for each string and its directory, in less time.
    ///
    /// # Errors
    ///
    /// As for [`Self::decide`].
    pub fn decide_all(
        &mut self,
        commands: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<Path>)>,
    ) -> Result<Vec<CommandVerdict>, Undecided> {
        let mut decider = self.decider.take().map_or_else(|| self.start(), Ok)?;
        let (mut commands, mut verdicts) = (commands.into_iter().peekable(), Vec::new());
        while commands.peek().is_some() {
            let (mut inputs, mut bytes) = (Vec::new(), 0);
            while let Some((command, cwd)) =
                commands.next_if(|_| inputs.len() < MAX_INPUTS && bytes < MAX_BYTES)
            {
                let string =
                    CommandString { text: command.as_ref().into(), cwd: Some(text(cwd.as_ref())?) };
                bytes += string.text.len();
                inputs.push(CommandInput::Command(string));
            }
            // An instance that trapped is not put back.
            let decided = decider.decide(inputs).map_err(|_| Undecided::no_answer())?;
            for decided in decided.map_err(|refusal| Undecided::new(refusal.reason))? {
                verdicts.push(verdict(decided, self.has_sandbox)?);
            }
        }
        self.decider = Some(decider);
        Ok(verdicts)
    }

    /// What `holdshort hook AGENT` answers to an event. Pass all of the report on to the agent.
    ///
    /// The library confines no command, takes no checkpoint and runs no check. So no answer counts
    /// on a sandbox, a command that would destroy a file gets `ask`, and a stop is sent back if the
    /// project has checks. Any failure gives status 2, which blocks.
    ///
    /// ```
    /// let rules = br#"{"format_version": 1, "kind": "command-rules", "deny": ["git push *"]}"#;
    /// let event = br#"{"hook_event_name": "PreToolUse", "tool_name": "Bash",
    ///     "tool_input": {"command": "git push"}}"#;
    /// let report = holdshort::CommandRules::from_bytes(rules).answer_hook("claude", event);
    /// assert!(report.stdout.contains(r#""permissionDecision":"deny""#));
    /// ```
    pub fn answer_hook(&mut self, agent: &str, event: &[u8]) -> Report {
        let decider = self.decider.take().map_or_else(|| self.start(), Ok);
        Report::or_unavailable(decider.map_err(Into::into).and_then(|mut decider| {
            let report = decider.answer_hook(agent, event)?;
            self.decider = Some(decider);
            Ok(report)
        }))
    }

    fn start(&self) -> Result<Decider, Undecided> {
        Image::as_data().install();
        let rules = match &self.source {
            Source::Usual => RulesSource::Usual,
            Source::File(path) => RulesSource::File(text(path)?),
            Source::Given(bytes) => RulesSource::Given(Document::Bytes(bytes.clone())),
        };
        let project = self.project.as_deref().map(text).transpose()?;
        let started =
            Decider::new(ExportSet::Whole, rules, project, Style::Json).and_then(|decider| {
                let mut decider = decider.sandboxed(self.has_sandbox);
                // Each later decision refuses for itself, if the rules are still unusable by then.
                let _refusal = decider.decide(Vec::new())?;
                Ok(decider)
            });
        started.map_err(|_| Undecided::no_answer())
    }
}

impl fmt::Debug for CommandRules {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("CommandRules").finish_non_exhaustive()
    }
}

/// So that a later change of directory does not lead to other rules.
fn anchored(path: PathBuf) -> PathBuf {
    std::path::absolute(&path).unwrap_or(path)
}

fn text(path: &Path) -> Result<String, Undecided> {
    path.to_str().map(str::to_owned).ok_or_else(|| Undecided::new("a path is not UTF-8".into()))
}

fn verdict(
    verdict: commands::CommandVerdict,
    is_placed: bool,
) -> Result<CommandVerdict, Undecided> {
    #[derive(Deserialize)]
    struct Placed {
        place: Place,
    }
    let decision = match verdict.decision {
        commands::CommandDecision::Allow => CommandDecision::Allow,
        commands::CommandDecision::Defer => CommandDecision::Defer,
        commands::CommandDecision::Ask => CommandDecision::Ask,
        commands::CommandDecision::Deny => CommandDecision::Deny,
    };
    let (json, notes) = (verdict.output.out, verdict.output.err);
    let placed = is_placed.then(|| serde_json::from_str::<Placed>(&json));
    let place = placed.transpose().map_err(|_| Undecided::no_answer())?.map(|placed| placed.place);
    Ok(CommandVerdict { decision, reason: verdict.reason, json, notes, place })
}
