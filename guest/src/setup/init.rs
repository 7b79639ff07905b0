//! `holdshort init`: show all that would change, ask once, and then change exactly that.

use super::hooks::{self, Settings, Wanted};
use super::{Proposal, checks, installed, machine, policy_among, rules};
use crate::agents::Agent;
use crate::base::error::Refusal;
use crate::base::escape::visible;
use crate::checks::confine::{self, Level};
use crate::io::folders;
use crate::io::session::{Flow, Steps, needed, refusal_apart};
use crate::json::Word;
use crate::project::{CHECKS, Project, RULES};
use crate::setup::trust::{self, Candidate};
use crate::wit::setup::Consent;
use crate::wit::steps::{EditedFile, Order};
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
    hooks: Vec<(Settings, String)>,
    /// Why some agent's settings are left alone.
    faults: Vec<Refusal>,
    /// What the user must accept besides, where no check can be confined.
    unconfined: Option<String>,
}

pub fn init(
    steps: &mut Steps<'_>,
    names: &[String],
    consent: Consent,
    executable: &str,
) -> Flow<Output> {
    let agents = hooks::chosen(steps, names)?;
    let project = Project::find(steps)?.whole();
    refuse_home(steps, &project)?;
    let mut plan = Plan::default();
    plan.add_files(steps, &project)?;
    plan.add_confinement(steps, &project, executable)?;
    plan.add_hooks(steps, &project, &agents, executable)?;
    let preview = steps.fold(|_| Ok(plan.preview()))?;
    let warning = plan.unconfined.clone().unwrap_or_default();
    let (top, is_idle) = (visible(&project.checks_dir), preview.is_empty());

    let (mut out, mut accepts) = (format!("{preview}{warning}"), plan.unconfined.is_some());
    match consent {
        Consent::DryRun => return Ok(plan.output(out + "A dry run: nothing was changed.\n")),
        Consent::Given => {}
        Consent::Ask => {
            if !is_idle && !trust::ask(steps, COMMAND, &preview, &format!("Set {top} up so?"))? {
                return Ok(Output {
                    out: String::new(),
                    err: "Nothing was changed.\n".into(),
                    status: 1,
                });
            }
            accepts = accepts && trust::ask(steps, COMMAND, &warning, "Accept that?")?;
            out.clear();
        }
    }
    plan.carry_out(steps, &project, accepts)?;
    out += &match (plan.faults.is_empty(), is_idle && !accepts) {
        (true, true) => format!("Nothing to change: {top} is set up.\n"),
        (true, false) => format!("{top} is set up.\n"),
        (false, _) => {
            format!("The files of {top} are trusted, but not every agent has the hooks.\n")
        }
    };
    for step in plan.left_to_do(steps, &project, &agents, accepts)? {
        out += &format!("next: {}\n", visible(&step));
    }
    Ok(plan.output(out))
}

/// Rules there would make all that the user owns writable.
fn refuse_home(steps: &mut Steps<'_>, project: &Project) -> Flow<()> {
    let platform = steps.platform();
    steps.observe(|queries| {
        let Some(home) = needed("HOME", folders::home(queries, platform))? else { return Ok(()) };
        if needed("HOME", queries.resolve(&home))?.path == project.checks_dir {
            let fix = "go to a project's folder, and run `git init` there if it has no repository";
            return Err(Refusal::new(&project.checks_dir, "your home folder is no project", fix));
        }
        Ok(())
    })
}

impl Plan {
    fn add_files(&mut self, steps: &mut Steps<'_>, project: &Project) -> Flow<()> {
        let platform = steps.platform();
        self.files = steps.observe(|it| trust::candidates(it, platform, project))?;
        for file in self.files.iter_mut().filter(|file| file.now.is_none()) {
            let Proposal { content, mut notes } = match file.path {
                CHECKS => steps.fold(|steps| checks::propose(steps, project))?,
                RULES => steps.fold(|steps| rules::propose(steps, project))?,
                _ => continue,
            };
            self.notes.append(&mut notes);
            let Some(content) = content else { continue };
            // A clone could aim a link at the user's own rules.
            steps.observe(|queries| {
                let path = project.path(file.path);
                let Some(link) = needed(file.path, queries.resolve(&path))?.links.first() else {
                    return Ok(());
                };
                Err(Refusal::new(link, "init writes through no link in a project", "remove it"))
            })?;
            (file.now, file.is_trusted) = (Some(Document::Text(content.clone())), false);
            self.new_files.push((file.path, content));
        }
        if self.files.iter().any(|file| !file.is_trusted && rules::has_build(file)) {
            self.notes.push("The `build` preset lets the agent run code that it can edit.".into());
        }
        Ok(())
    }

    fn add_confinement(&mut self, steps: &mut Steps<'_>, project: &Project, own: &str) -> Flow<()> {
        let (Some(policy), trust) = (policy_among(&self.files), project.checks_trust()?) else {
            return Ok(());
        };
        if steps.observe(|queries| Ok(trust.allows_unconfined(queries)))? {
            return Ok(());
        }
        // A level that is there and fails is no reason to do without. `verify` says what failed.
        let given = refusal_apart(machine::confinement(steps, project, own))?;
        let Ok((Level::None, reasons)) = given else { return Ok(()) };
        let warning = format!("{UNCONFINED}: {}.", confine::not_given(&reasons));
        match policy.confine.level {
            // To trust such a policy is to accept.
            Level::None => self.notes.push(warning),
            _ => self.unconfined = Some(format!("{}\n", visible(&warning))),
        }
        Ok(())
    }

    fn add_hooks(
        &mut self,
        steps: &mut Steps<'_>,
        project: &Project,
        agents: &[Agent],
        executable: &str,
    ) -> Flow<()> {
        let policy = policy_among(&self.files);
        for &agent in agents {
            let change = match Settings::read(steps, agent)? {
                Ok(settings) => {
                    let wanted =
                        Wanted::of(steps, &settings, project, policy.as_ref(), executable)?;
                    settings.with_hooks(&wanted).map(|text| text.map(|it| (settings, it)))
                }
                Err(refusal) => Err(refusal),
            };
            match change {
                Ok(change) => self.hooks.extend(change),
                Err(refusal) => self.faults.push(refusal),
            }
        }
        if !self.hooks.is_empty() {
            let platform = steps.platform();
            let risk =
                steps.observe(|it| Ok(installed::risk(it, platform, project, executable)))?;
            self.notes.extend(risk.map(|it| format!("{it}; {}.", installed::ELSEWHERE)));
        }
        Ok(())
    }

    /// Empty if there is nothing to agree to.
    fn preview(&self) -> String {
        let hooks = self.hooks.iter().map(|(settings, text)| settings.describe(text));
        let (news, hooks) = (trust::news(&self.files), Vec::from_iter(hooks));
        if news.is_empty() && hooks.is_empty() {
            return news;
        }
        let lines = self.notes.iter().chain(&hooks).map(|line| format!("{}\n", visible(line)));
        let lines = String::from_iter(lines);
        format!("{news}{lines}{}", if lines.is_empty() { "" } else { "\n" })
    }

    fn carry_out(
        &mut self,
        steps: &mut Steps<'_>,
        project: &Project,
        unconfined: bool,
    ) -> Flow<()> {
        for (name, content) in &self.new_files {
            let (path, before) = (project.path(name), Document::Failed(ReadFailure::NotFound));
            let order =
                || Order::Edit(EditedFile { path, before, content: content.clone().into() });
            let refuse =
                |cause| Refusal::new(name, cause, "it was not written; mend that and try again");
            steps.carry_out(order)?.map_err(refuse)?;
        }
        trust::accept(steps, project, &self.files, unconfined)?;
        for (settings, text) in &self.hooks {
            self.faults.extend(settings.save(steps, text)?.err());
        }
        Ok(())
    }

    fn left_to_do(
        &self,
        steps: &mut Steps<'_>,
        project: &Project,
        agents: &[Agent],
        accepted: bool,
    ) -> Flow<Vec<String>> {
        let mut left = Vec::from_iter(agents.is_empty().then(|| hooks::NONE_FOUND.to_owned()));
        for &agent in agents {
            let Ok(settings) = Settings::read(steps, agent)? else { continue };
            match steps.observe(|queries| Ok(hooks::obstacle(queries, &settings, project)))? {
                Some(obstacle) => left.push(obstacle.to_string()),
                None if self.hooks.iter().any(|(it, _)| it.agent == agent) => {
                    left.push(format!("restart {} if it is running", agent.word()));
                }
                None => {}
            }
        }
        let is_new = |file: &Candidate| file.path == CHECKS && !file.is_trusted;
        left.extend(match policy_among(&self.files) {
            None => Some(checks::HOW_TO_ADD.to_owned()),
            Some(_) if self.unconfined.is_some() && !accepted => {
                Some("no check will run here until you run `holdshort trust --unconfined`".into())
            }
            Some(_) => self.files.iter().any(is_new).then(|| {
                "install the project's dependencies, which a check may not fetch, and try `holdshort verify`".into()
            }),
        });
        Ok(left)
    }

    fn output(self, out: String) -> Output {
        if self.faults.is_empty() {
            return Output::success(out);
        }
        Output { out, ..Refusal::from_iter(self.faults).in_text() }
    }
}
