//! `holdshort init`: show all that would change, ask once, and then change exactly that.

use super::hooks::{self, AgentConfig, Wanted};
use super::sandboxing::SandboxPlan;
use super::{Proposal, checks, installed, machine, policy_among, rules};
use crate::agents::adapters::Agent;
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::checks::confine::{self, Level};
use crate::io::folders;
use crate::io::session::{Session, needed};
use crate::project::{CHECKS, Project, RULES};
use crate::setup::trust::{self, Candidate};
use crate::wit::effects::{EditedFile, Effect};
use crate::wit::session::Consent;
use crate::wit::types::{Document, Output, ReadFailure};

const COMMAND: &str = "holdshort init";
const UNCONFINED: &str = "At Stop, the checks would run the agent's code with your rights, outside \
    the agent's own sandbox";

/// Everything that `init` would change.
#[derive(Default)]
struct Plan {
    files: Vec<Candidate>,
    /// Those of `files` that do not exist yet, with their text.
    new_files: Vec<(&'static str, String)>,
    notes: Vec<String>,
    hooks: Vec<(AgentConfig, String)>,
    /// Why some agent's settings are left alone.
    faults: Vec<Error>,
    /// What the user must accept besides, where no check can be confined.
    unconfined: Option<String>,
    sandbox: SandboxPlan,
}

pub async fn init(
    session: &Session,
    names: &[String],
    consent: Consent,
    executable: &str,
) -> Result<Output> {
    let agents = hooks::chosen(session, names).await?;
    let project = Project::find(session).await?.whole();
    refuse_home(session, &project).await?;
    let mut plan = Plan::default();
    plan.add_files(session, &project).await?;
    plan.add_confinement(session, &project, executable).await?;
    plan.sandbox = SandboxPlan::new(session, &project, &plan.files, executable).await?;
    plan.add_hooks(session, &project, &agents, executable).await?;
    let preview = plan.preview();
    let warning = plan.unconfined.clone().unwrap_or_default() + &plan.sandbox.warning();
    let (top, is_idle) = (visible(&project.checks_dir), preview.is_empty());

    let (mut out, mut accepts) = (format!("{preview}{warning}"), !warning.is_empty());
    match consent {
        Consent::DryRun => return Ok(plan.output(out + "A dry run: nothing was changed.\n")),
        Consent::Given => {}
        Consent::Ask => {
            if !is_idle
                && !trust::ask(session, COMMAND, &preview, &format!("Set {top} up so?")).await?
            {
                return Ok(Output {
                    out: String::new(),
                    err: "Nothing was changed.\n".into(),
                    status: 1,
                });
            }
            accepts = accepts && trust::ask(session, COMMAND, &warning, "Accept that?").await?;
            out.clear();
        }
    }
    plan.perform(session, &project, accepts).await?;
    plan.sandbox.finish(session, &project, executable, accepts).await?;
    out += &match (plan.faults.is_empty(), is_idle && !accepts) {
        (true, true) => format!("Nothing to change: {top} is set up.\n"),
        (true, false) => format!("{top} is set up.\n"),
        (false, _) => {
            format!("The files of {top} are trusted, but not every agent has the hooks.\n")
        }
    };
    for step in plan.left_to_do(session, &project, &agents, accepts).await? {
        out += &format!("next: {}\n", visible(&step));
    }
    if consent == Consent::Ask && plan.has_new_checks() && (plan.unconfined.is_none() || accepts) {
        // What is left to do must not be lost if the user interrupts the checks.
        session.say(out).await;
        out = checks::offer_a_trial(session, &project, &mut plan.files).await?;
    }
    Ok(plan.output(out))
}

/// Rules there would make all that the user owns writable.
async fn refuse_home(session: &Session, project: &Project) -> Result<()> {
    let platform = session.platform();
    session
        .observe(|queries| {
            let Some(home) = needed("HOME", folders::home(queries, platform))? else {
                return Ok(());
            };
            if needed("HOME", queries.resolve(&home))?.path == *project.checks_dir {
                let fix =
                    "go to a project's folder, and run `git init` there if it has no repository";
                return Err(Error::new(&project.checks_dir, "your home folder is no project", fix));
            }
            Ok(())
        })
        .await
}

impl Plan {
    async fn add_files(&mut self, session: &Session, project: &Project) -> Result<()> {
        let platform = session.platform();
        self.files =
            session.observe(|queries| trust::candidates(queries, platform, project)).await?;
        for file in self.files.iter_mut().filter(|file| file.now.is_none()) {
            let Proposal { content, mut notes } = match file.path {
                CHECKS => checks::propose(session, project).await?,
                RULES => rules::propose(session, project).await?,
                _ => continue,
            };
            self.notes.append(&mut notes);
            let Some(content) = content else { continue };
            // A clone could aim a link at the user's own rules.
            session
                .observe(|queries| {
                    let path = project.path(file.path);
                    let Some(link) = needed(file.path, queries.resolve(&path))?.links.first()
                    else {
                        return Ok(());
                    };
                    Err(Error::new(link, "init writes through no link in a project", "remove it"))
                })
                .await?;
            (file.now, file.is_trusted) = (Some(Document::Text(content.clone())), false);
            self.new_files.push((file.path, content));
        }
        if self.files.iter().any(|file| !file.is_trusted && rules::has_build(file)) {
            self.notes.push("The `build` preset lets the agent run code that it can edit.".into());
        }
        Ok(())
    }

    async fn add_confinement(
        &mut self,
        session: &Session,
        project: &Project,
        own: &str,
    ) -> Result<()> {
        let (Some(policy), trust) = (policy_among(&self.files), project.checks_trust()?) else {
            return Ok(());
        };
        if session.observe(|queries| Ok(trust.allows_unconfined(queries))).await? {
            return Ok(());
        }
        // A level that is there and fails is no reason to do without. `verify` says what failed.
        let given = machine::confinement(session, project, own).await;
        let Ok((Level::None, reasons)) = given else { return Ok(()) };
        let warning = format!("{UNCONFINED}: {}.", confine::not_given(&reasons));
        match policy.confine.level {
            // To trust such a policy is to accept.
            Level::None => self.notes.push(warning),
            _ => self.unconfined = Some(format!("{}\n", visible(&warning))),
        }
        Ok(())
    }

    async fn add_hooks(
        &mut self,
        session: &Session,
        project: &Project,
        agents: &[Agent],
        executable: &str,
    ) -> Result<()> {
        let policy = policy_among(&self.files);
        for &agent in agents {
            let change = match AgentConfig::read(session, agent).await? {
                Ok(config) => {
                    let wanted =
                        Wanted::of(session, &config, project, policy.as_ref(), executable).await?;
                    let text = match config.with_hooks(&wanted) {
                        Ok(text) => {
                            self.sandbox.add(session, project, &config, &wanted.program, text).await
                        }
                        Err(error) => Err(error),
                    };
                    text.map(|text| text.map(|text| (config, text)))
                }
                Err(error) => Err(error),
            };
            match change {
                Ok(change) => self.hooks.extend(change),
                Err(error) => self.faults.push(error),
            }
        }
        if !self.hooks.is_empty() {
            let platform = session.platform();
            let risk = session
                .observe(|queries| Ok(installed::risk(queries, platform, project, executable)))
                .await?;
            self.notes.extend(risk.map(|risk| format!("{risk}; {}.", installed::ELSEWHERE)));
        }
        Ok(())
    }

    /// Empty if there is nothing to agree to.
    fn preview(&self) -> String {
        let hooks = self.hooks.iter().map(|(config, text)| config.describe(text));
        let (news, hooks) =
            (trust::news(&self.files), Vec::from_iter(hooks.chain(self.sandbox.changes())));
        if news.is_empty() && hooks.is_empty() {
            return news;
        }
        let lines = self.notes.iter().chain(&hooks).map(|line| format!("{}\n", visible(line)));
        let lines = String::from_iter(lines);
        format!("{news}{lines}{}", if lines.is_empty() { "" } else { "\n" })
    }

    async fn perform(
        &mut self,
        session: &Session,
        project: &Project,
        unconfined: bool,
    ) -> Result<()> {
        for (name, content) in &self.new_files {
            let (path, before) = (project.path(name), Document::Failed(ReadFailure::NotFound));
            let effect = Effect::Edit(EditedFile { path, before, content: content.clone().into() });
            let refuse =
                |cause| Error::new(name, cause, "it was not written; fix that and try again");
            session.perform(effect).await.map_err(refuse)?;
        }
        trust::accept(session, project, &self.files, unconfined && self.unconfined.is_some())
            .await?;
        self.sandbox.write_wrappers(session).await?;
        for (config, text) in &self.hooks {
            self.faults.extend(config.save(session, text).await.err());
        }
        Ok(())
    }

    async fn left_to_do(
        &self,
        session: &Session,
        project: &Project,
        agents: &[Agent],
        accepted: bool,
    ) -> Result<Vec<String>> {
        let mut left = Vec::from_iter(agents.is_empty().then(|| hooks::none_found().to_string()));
        left.extend(self.sandbox.left_to_do(accepted));
        for &agent in agents {
            let Ok(config) = AgentConfig::read(session, agent).await? else { continue };
            match session.observe(|queries| Ok(config.obstacle(queries, project))).await? {
                Some(obstacle) => left.push(obstacle.to_string()),
                None if self
                    .hooks
                    .iter()
                    .any(|(changed, _)| changed.agent.name() == agent.name()) =>
                {
                    left.push(format!("restart {} if it is running", agent.name()));
                }
                None => {}
            }
        }
        left.extend(match policy_among(&self.files) {
            None => Some(checks::HOW_TO_ADD.to_owned()),
            Some(_) if self.unconfined.is_some() && !accepted => {
                Some("no check will run here until you run `holdshort trust --unconfined`".into())
            }
            Some(_) => self.has_new_checks().then(|| {
                "install the project's dependencies, which a check may not fetch, and try `holdshort verify`".into()
            }),
        });
        Ok(left)
    }

    fn has_new_checks(&self) -> bool {
        self.files.iter().any(|file| file.path == CHECKS && file.now.is_some() && !file.is_trusted)
    }

    fn output(self, out: String) -> Output {
        if self.faults.is_empty() {
            return Output::success(out);
        }
        Output { out, ..Error::from_iter(self.faults).in_text() }
    }
}
