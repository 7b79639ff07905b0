//! The command rules that are in force for an agent.

use crate::commands::judge::{Judge, Sandboxing};
use crate::commands::rules::{Rules, Sources};
use crate::commands::shell_context::{NotReady, ShellContext};
use crate::io::queries::Queries;
use crate::wit::commands::RulesSource;
use crate::wit::types::Platform;

pub struct ActiveRules<'a> {
    pub queries: &'a Queries<'a>,
    pub shell_context: ShellContext<'a>,
    pub sources: Sources<'a>,
    pub rules: Rules,
    /// The agent was started elsewhere, so these rules judge only what reaches into their project.
    pub is_visited: bool,
    /// What the agent's commands could count on.
    pub sandboxing: Sandboxing,
}

impl<'a> ActiveRules<'a> {
    /// The user's rules and those of the project around `folder`, as `decide` finds them there.
    pub fn around(
        queries: &'a Queries<'a>,
        platform: Platform,
        folder: &str,
    ) -> Result<Self, NotReady> {
        Self::chosen(queries, platform, (folder, None), &RulesSource::Usual)
    }

    /// As [`Self::around`], with the choices that `decide` has.
    pub fn chosen(
        queries: &'a Queries<'a>,
        platform: Platform,
        (folder, project): (&str, Option<&str>),
        source: &'a RulesSource,
    ) -> Result<Self, NotReady> {
        Sources::prefetch(queries, platform, source);
        let shell_context = ShellContext::observe(queries, platform, folder, project)?;
        let sources = Sources::find(queries, &shell_context, source)?;
        Ok(Self {
            queries,
            rules: sources.rules()?,
            shell_context,
            sources,
            is_visited: false,
            sandboxing: Sandboxing::Ignored,
        })
    }

    pub fn judge(&self) -> Judge<'_> {
        Judge::new(self.queries, &self.shell_context, &self.sources, &self.rules)
    }
}
