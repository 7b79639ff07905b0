//! `init`'s plan for the agents' commands: the sandbox where an agent can have it, and otherwise the
//! user's consent to what `build` then runs.

use super::hooks::{AgentConfig, Wrapper};
use super::machine;
use super::trust::{self, Candidate};
use crate::agents::adapters::Route;
use crate::agents::sandboxed;
use crate::base::error::Result;
use crate::base::escape::visible;
use crate::checks::confine::{self, Level};
use crate::commands::programs::Preset;
use crate::commands::rules::{self, Origin};
use crate::io::session::Session;
use crate::project::{Project, RULES};
use crate::sandbox::availability;

#[derive(Default)]
pub struct SandboxPlan {
    /// Why this machine has no sandbox.
    unavailable: Option<String>,
    /// The project's rules turn it off.
    is_off: bool,
    /// The rules have `build`, and the user has not accepted what it runs without a sandbox.
    needs_consent: bool,
    /// Those that are missing or out of date.
    wrappers: Vec<Wrapper>,
    /// Some agent will use the sandbox.
    is_used: bool,
    /// Each agent that will not, with the reason.
    without: Vec<String>,
}

impl SandboxPlan {
    /// It changes nothing, so it tries the level that the sandbox needs, and not the sandbox itself.
    pub async fn new(
        session: &Session,
        project: &Project,
        files: &[Candidate],
        executable: &str,
    ) -> Result<Self> {
        let file = files.iter().find(|file| file.path == RULES).and_then(|file| file.now.as_ref());
        let rules =
            file.and_then(|file| rules::read(file, Origin::Project).ok()).unwrap_or_default();
        let is_accepted =
            session.observe(|queries| Ok(project.accepts_unconfined(queries))).await?;
        let unavailable = match machine::confinement(session, project, executable).await {
            Ok((Level::Isolated, _)) => None,
            Ok((_, reasons)) => Some(confine::not_given(&reasons)),
            Err(error) => Some(error.to_string()),
        };
        let needs_consent = rules.presets.contains(Preset::Build) && !is_accepted;
        Ok(Self { unavailable, is_off: rules.sandbox.is_off, needs_consent, ..Self::default() })
    }

    /// Plans for one agent, whose hooks run `program`. `text` is the new text of its settings, if they
    /// change, and so is the result.
    pub async fn add(
        &mut self,
        session: &Session,
        project: &Project,
        config: &AgentConfig,
        program: &str,
        text: Option<String>,
    ) -> Result<Option<String>> {
        let (agent, platform) = (config.agent, session.platform());
        let (wrapper, has_own) = session
            .observe(|queries| {
                let has_own =
                    matches!(agent.route(queries, platform, &project.root, ""), Route::Own)
                        || agent.has_own_sandbox(queries, platform, &project.root);
                Ok((Wrapper::observe(queries, config, program), has_own))
            })
            .await?;
        let obstacle = match &wrapper {
            Some(wrapper) => self.unavailable.clone().or(wrapper.obstacle.clone()),
            // A plugin rewrites commands, and needs no other file.
            None if agent.plugin().is_some() => self.unavailable.clone(),
            None => Some("Holdshort cannot confine its commands".to_owned()),
        };
        let turned_off = self.is_off.then(|| "the rules turn it off".to_owned());
        if let Some(why) = obstacle.as_ref().or(turned_off.as_ref()).filter(|_| !has_own) {
            self.without.push(format!("{} has no sandbox: {why}", agent.name()));
        }
        self.is_used |= obstacle.is_none();
        // A file that the agent already uses must go on starting the right program.
        let is_wanted =
            |wrapper: &Wrapper| obstacle.is_none() || wrapper.is_named() && wrapper.exists();
        let Some(wrapper) = wrapper.filter(is_wanted) else { return Ok(text) };
        let with_variable =
            wrapper.with_variable(config, text.as_deref().unwrap_or(&config.text))?;
        if !wrapper.is_written() || with_variable.is_some() {
            self.wrappers.push(wrapper);
        }
        Ok(with_variable.or(text))
    }

    pub fn changes(&self) -> impl Iterator<Item = String> {
        self.wrappers.iter().map(Wrapper::describe)
    }

    /// What the user must accept, in lines that are safe to show. Empty if nothing.
    pub fn warning(&self) -> String {
        let agents = self.without.iter().filter(|_| self.needs_consent);
        let lines = String::from_iter(agents.map(|line| format!("{}.\n", visible(line))));
        match lines.is_empty() {
            true => lines,
            false => {
                lines
                    + "So the `build` preset would run the agent's code with all your rights, unasked.\n"
            }
        }
    }

    /// Before the settings are saved, which may name them.
    pub async fn write_wrappers(&self, session: &Session) -> Result<()> {
        for wrapper in &self.wrappers {
            wrapper.write(session).await?;
        }
        Ok(())
    }

    /// Once the project is trusted.
    pub async fn finish(
        &mut self,
        session: &Session,
        project: &Project,
        executable: &str,
        accepts: bool,
    ) -> Result<()> {
        if accepts && !self.warning().is_empty() {
            trust::accept_unconfined_commands(session, project).await?;
        }
        let platform = session.platform();
        let is_proved =
            session.observe(|queries| Ok(availability::can_start(queries, platform))).await?;
        if self.is_used
            && is_proved != Ok(true)
            && let Err(error) = sandboxed::probe(session, executable).await
        {
            self.without.push(format!("the sandbox did not start: {error}"));
        }
        Ok(())
    }

    pub fn left_to_do(&self, accepted: bool) -> Vec<String> {
        let is_declined = self.needs_consent && !accepted && !self.without.is_empty();
        let consent = is_declined.then(|| {
            "`build` allows nothing there until you run `holdshort trust --unconfined`".to_owned()
        });
        // A warning has given the reasons.
        let untold = self.without.iter().filter(|_| !(self.needs_consent && accepted));
        untold.cloned().chain(consent).collect()
    }
}
