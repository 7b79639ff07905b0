//! `holdshort doctor`: each link between an agent's command and a verdict, and the fix for a broken one.

use super::hooks::{self, Settings, Wanted};
use super::{checks, installed, machine, policy_among};
use crate::agents::Agent;
use crate::base::error::Refusal;
use crate::base::escape::visible;
use crate::base::path;
use crate::base::summary::counted;
use crate::checks::confine::{self, Level};
use crate::checks::policy::Policy;
use crate::commands::decide::verdicts;
use crate::commands::setting::Stop;
use crate::io::session::{Flow, Steps, refusal_apart};
use crate::json::Word;
use crate::project::{CHECKS, Project, RULES};
use crate::setup::trust::{self, Candidate};
use crate::wit::commands::{CommandFacts, CommandInput, CommandString, RulesSource};
use crate::wit::types::{Output, Style};

const SAMPLE: &str = "git status";

/// What is well, or what is not.
type Finding = Result<String, Refusal>;

pub fn doctor(steps: &mut Steps<'_>, names: &[String], executable: &str) -> Flow<Output> {
    let agents = hooks::chosen(steps, names)?;
    let (project, platform) = (&Project::find(steps)?, steps.platform());
    project.checks_trust()?;
    let files = steps.observe(|it| Ok(trust::candidates(it, platform, project)))?;
    let policy = files.as_deref().ok().and_then(policy_among);

    let mut rows = vec![("program", program(steps, project, executable)?)];
    if agents.is_empty() {
        rows.push(("agents", Err(Refusal::worded(hooks::NONE_FOUND))));
    }
    for agent in agents {
        rows.push((agent.word(), hooked(steps, agent, project, policy.as_ref(), executable)?));
    }
    match files {
        Ok(files) => rows.extend(files.iter().map(|file| trusted(project, file))),
        Err(refusal) => rows.push(("files", Err(refusal))),
    }
    let level = refusal_apart(confinement(steps, project, policy.as_ref(), executable))?;
    rows.extend([("confinement", level), ("decision", decision(steps)?)]);
    Ok(report(rows))
}

fn report(rows: Vec<(&str, Finding)>) -> Output {
    let broken = rows.iter().filter(|(_, finding)| finding.is_err()).count();
    let lines = rows.into_iter().map(|(name, finding)| match finding {
        Ok(text) => format!("ok   {name:<11}  {}\n", visible(&text)),
        Err(refusal) => format!("fix  {name:<11}  {refusal}\n"),
    });
    let verdict = match broken {
        0 => "All is well.".to_owned(),
        _ => format!("{} to fix.", counted(broken, "thing")),
    };
    let out = format!("{}\n{verdict}\n", String::from_iter(lines));
    Output { out, err: String::new(), status: (broken > 0).into() }
}

/// The hooks need no PATH, but they tell the agent to run `holdshort verify`.
fn program(steps: &mut Steps<'_>, project: &Project, executable: &str) -> Flow<Finding> {
    let platform = steps.platform();
    let fix = format!("put {} first on PATH", path::parent(executable).unwrap_or(executable));
    let risk = steps.observe(|it| Ok(installed::risk(it, platform, project, executable)))?;
    if let Some(risk) = risk {
        return Ok(Err(Refusal::saying(risk, installed::ELSEWHERE)));
    }
    let on_path = steps.observe(|it| Ok(machine::on_path(it, platform, hooks::PROGRAM)))?;
    let Some(path) = on_path else {
        return Ok(Err(Refusal::saying("holdshort is not on PATH", &fix)));
    };
    let starts_it = steps.observe(|it| Ok(installed::starts(it, platform, &path, executable)))?;
    Ok(if starts_it || installed::is_working_shim(steps, project, &path)? {
        Ok(format!("{path} is on PATH"))
    } else {
        Err(Refusal::saying(format!("PATH leads to another copy, {path}"), &fix))
    })
}

fn hooked(
    steps: &mut Steps<'_>,
    agent: Agent,
    project: &Project,
    policy: Option<&Policy>,
    executable: &str,
) -> Flow<Finding> {
    let settings = match Settings::read(steps, agent)? {
        Ok(settings) => settings,
        Err(refusal) => return Ok(Err(refusal)),
    };
    let wanted = Wanted::of(steps, &settings, project, policy, executable)?;
    let cause = match (settings.with_hooks(&wanted), settings.program()) {
        (Err(refusal), _) => return Ok(Err(refusal)),
        (Ok(None), _) => {
            let obstacle = steps.observe(|it| Ok(hooks::obstacle(it, &settings, project)))?;
            return Ok(obstacle.map_or_else(|| Ok(format!("{} has the hooks", settings.path)), Err));
        }
        (_, None) => "it lacks the hooks".to_owned(),
        (_, Some(other)) if other != wanted.program => {
            format!("its hooks run {other}, which is not this program")
        }
        _ => "its hooks are incomplete or out of date".to_owned(),
    };
    let fix = format!("run `holdshort init --agent {}`", agent.word());
    Ok(Err(Refusal::new(&settings.path, cause, fix)))
}

fn trusted(project: &Project, file: &Candidate) -> (&'static str, Finding) {
    let (name, if_missing) = match file.path {
        CHECKS => ("checks", format!("run `holdshort init`, or {}", checks::HOW_TO_ADD)),
        RULES => ("rules", "run `holdshort init`".to_owned()),
        _ => ("settings", "write it, or move the policy to format 3".to_owned()),
    };
    // `init` sets up the root, and no subproject.
    let is_for_init = file.path == RULES || project.checks_dir == project.root;
    let finding = match (&file.now, file.is_trusted) {
        (None, _) => Err(Refusal::new(file.path, "not found", if_missing)),
        (Some(_), false) if file.before.is_none() && is_for_init => {
            Err(Refusal::new(file.path, "not trusted yet", "run `holdshort init`"))
        }
        (Some(_), false) => {
            Err(Refusal::new(file.path, "not trusted as it stands", "run `holdshort trust`"))
        }
        (Some(_), true) => Ok(format!("{} is trusted", file.path)),
    };
    (name, finding)
}

fn confinement(
    steps: &mut Steps<'_>,
    project: &Project,
    policy: Option<&Policy>,
    executable: &str,
) -> Flow<String> {
    let trust = project.checks_trust()?;
    let accepts_less = steps.observe(|queries| Ok(trust.allows_unconfined(queries)))?;
    let (level, reasons) = machine::confinement(steps, project, executable)?;
    match policy.map(|it| it.confine.level) {
        Some(least) if level < least && !accepts_less => {
            Err(confine::too_low(least, &reasons).into())
        }
        _ if level == Level::Isolated => Ok(level.word().to_owned()),
        _ => Ok(format!("{}: {}", level.word(), confine::not_given(&reasons))),
    }
}

/// It reads the rules that a hook would, the user's own among them.
fn decision(steps: &mut Steps<'_>) -> Flow<Finding> {
    let facts = CommandFacts {
        platform: steps.platform(),
        directory: steps.session.folder.clone(),
        project: None,
        rules: RulesSource::Usual,
        style: Style::Text,
        inputs: vec![CommandInput::Command(CommandString { text: SAMPLE.to_owned(), cwd: None })],
        observations: Vec::new(),
    };
    steps.observe(|queries| {
        Ok(match verdicts(&facts, queries).map(|all| all.into_iter().flatten().next()) {
            Ok(Some(verdict)) => Ok(format!("`{SAMPLE}` gets {}", verdict.decision.word())),
            Err(Stop::Refused(refusal)) => Err(refusal),
            Ok(None) | Err(Stop::Pending) => Err(Refusal::new(SAMPLE, "no verdict", "try again")),
        })
    })
}
