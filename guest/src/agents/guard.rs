//! The command rules that are in force for an agent.

use crate::commands::judge::Judge;
use crate::commands::rules::{Rules, Sources};
use crate::commands::setting::{Setting, Stop};
use crate::io::queries::Queries;
use crate::wit::commands::RulesSource;
use crate::wit::types::Platform;

pub struct Guard<'a> {
    pub queries: &'a Queries<'a>,
    pub setting: Setting<'a>,
    pub sources: Sources<'a>,
    pub rules: Rules,
    /// The agent was started elsewhere, so these rules judge only what reaches into their project.
    pub is_visited: bool,
}

impl<'a> Guard<'a> {
    /// The user's rules and those of the project around `folder`, as `decide` finds them there.
    pub fn around(
        queries: &'a Queries<'a>,
        platform: Platform,
        folder: &str,
    ) -> Result<Self, Stop> {
        Sources::ask_early(queries, platform, &RulesSource::Usual);
        let setting = Setting::observe(queries, platform, folder, None)?;
        let sources = Sources::find(queries, &setting, &RulesSource::Usual)?;
        Ok(Self { queries, rules: sources.rules()?, setting, sources, is_visited: false })
    }

    /// With no rules. Judging under it asks for most of the facts that any rules will need.
    pub fn scout(queries: &'a Queries<'a>, platform: Platform, folder: &str) -> Option<Self> {
        let setting = Setting::observe(queries, platform, folder, None).ok()?;
        Some(Self {
            queries,
            setting,
            sources: Sources::default(),
            rules: Rules::default(),
            is_visited: false,
        })
    }

    pub fn judge(&self) -> Judge<'_> {
        Judge::new(self.queries, &self.setting, &self.sources, &self.rules)
    }
}
