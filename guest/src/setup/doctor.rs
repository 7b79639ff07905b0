//! `holdshort doctor`: each link between an agent's command and a verdict, and the fix for a broken one.

use super::hooks::{self, AgentConfig, Wanted};
use super::{checks, installed, machine, policy_among};
use crate::agents::adapters::Agent;
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::path;
use crate::base::summary::counted;
use crate::checks::confine::{self, Level};
use crate::checks::policy::Policy;
use crate::commands::decide::verdicts;
use crate::commands::judge::Sandboxing;
use crate::commands::shell_context::NotReady;
use crate::io::session::Session;
use crate::json::Keyword;
use crate::project::{CHECKS, Project, RULES, TO_TURN_OFF};
use crate::setup::trust::{self, Candidate};
use crate::wit::commands::{CommandFacts, CommandInput, CommandString, RulesSource};
use crate::wit::types::{Output, Style};

const SAMPLE: &str = "git status";

/// What is well, or what is not.
type Diagnosis = Result<String>;

pub async fn doctor(session: &Session, names: &[String], executable: &str) -> Result<Output> {
    let agents = hooks::chosen(session, names).await?;
    let (project, platform) = (&Project::find(session).await?, session.platform());
    project.checks_trust()?;
    let files =
        session.observe(|queries| Ok(trust::candidates(queries, platform, project))).await?;
    let policy = files.as_deref().ok().and_then(policy_among);

    let mut rows = vec![("program", program(session, project, executable).await?)];
    if agents.is_empty() {
        rows.push(("agents", Err(hooks::none_found())));
    }
    for agent in agents {
        rows.push((
            agent.name(),
            hooked(session, agent, project, policy.as_ref(), executable).await?,
        ));
        if let Ok(config) = AgentConfig::read(session, agent).await? {
            let diagnosis = hooks::proof::diagnose(session, &config, project, executable).await?;
            rows.extend(diagnosis.map(|diagnosis| ("sandbox", diagnosis)));
        }
    }
    match files {
        Ok(files) => rows.extend(files.iter().map(|file| trusted(project, file))),
        Err(error) => rows.push(("files", Err(error))),
    }
    if let Some(policy) = policy.as_ref().filter(|policy| !policy.needs_settings()) {
        rows.push(("tools", tools(session, project, policy).await));
    }
    let level = confinement(session, project, policy.as_ref(), executable).await;
    rows.extend([("confinement", level), ("decision", decision(session).await?)]);
    Ok(report(rows))
}

fn report(rows: Vec<(&str, Diagnosis)>) -> Output {
    let broken = rows.iter().filter(|(_, diagnosis)| diagnosis.is_err()).count();
    let lines = rows.into_iter().map(|(name, diagnosis)| match diagnosis {
        Ok(text) => format!("ok   {name:<11}  {}\n", visible(&text)),
        Err(error) => format!("fix  {name:<11}  {error}\n"),
    });
    let verdict = match broken {
        0 => "All is well.".to_owned(),
        _ => format!("{} to fix.", counted(broken, "thing")),
    };
    let out = format!("{}\n{verdict}\n", String::from_iter(lines));
    Output { out, err: String::new(), status: (broken > 0).into() }
}

/// The hooks need no PATH, but they tell the agent to run `holdshort verify`.
async fn program(session: &Session, project: &Project, executable: &str) -> Result<Diagnosis> {
    let platform = session.platform();
    let fix = format!("put {} first on PATH", path::parent(executable).unwrap_or(executable));
    let risk = session
        .observe(|queries| Ok(installed::risk(queries, platform, project, executable)))
        .await?;
    if let Some(risk) = risk {
        return Ok(Err(Error::saying(risk, installed::ELSEWHERE)));
    }
    let on_path = session
        .observe(|queries| Ok(machine::on_path(queries, platform, installed::PROGRAM)))
        .await?;
    let Some(path) = on_path else {
        return Ok(Err(Error::saying("holdshort is not on PATH", &fix)));
    };
    let starts_it = session
        .observe(|queries| Ok(installed::starts(queries, platform, &path, executable)))
        .await?;
    Ok(if starts_it || installed::is_working_shim(session, project, &path).await? {
        Ok(format!("{path} is on PATH"))
    } else {
        Err(Error::saying(format!("PATH leads to another copy, {path}"), &fix))
    })
}

async fn hooked(
    session: &Session,
    agent: Agent,
    project: &Project,
    policy: Option<&Policy>,
    executable: &str,
) -> Result<Diagnosis> {
    let config = match AgentConfig::read(session, agent).await? {
        Ok(config) => config,
        Err(error) => return Ok(Err(error)),
    };
    let wanted = Wanted::of(session, &config, project, policy, executable).await?;
    let cause = match (config.with_hooks(&wanted), config.program()) {
        (Err(error), _) => return Ok(Err(error)),
        (Ok(None), _) => {
            let obstacle = session.observe(|queries| Ok(config.obstacle(queries, project))).await?;
            return Ok(obstacle.map_or_else(|| Ok(format!("{} has the hooks", config.path)), Err));
        }
        (_, None) => "it lacks the hooks".to_owned(),
        (_, Some(other)) if other != wanted.program => {
            format!("its hooks run {other}, which is not this program")
        }
        _ => "its hooks are incomplete or out of date".to_owned(),
    };
    let fix = format!("run `holdshort init --agent {}`", agent.name());
    Ok(Err(Error::new(&config.path, cause, fix)))
}

fn trusted(project: &Project, file: &Candidate) -> (&'static str, Diagnosis) {
    let (name, if_missing) = match file.path {
        CHECKS => ("checks", format!("run `holdshort init`, or {}", checks::HOW_TO_ADD)),
        RULES => ("rules", "run `holdshort init`".to_owned()),
        _ => ("settings", "write it, or move the policy to format 3".to_owned()),
    };
    // `init` sets up the root, and no subproject.
    let is_for_init = file.path == RULES || project.checks_dir == project.root;
    let diagnosis = match (&file.now, file.is_trusted) {
        (None, _) if file.before.is_some() => Err(Error::new(
            file.path,
            "it was deleted, but its trusted copy still counts",
            TO_TURN_OFF,
        )),
        (None, _) => Err(Error::new(file.path, "not found", if_missing)),
        (Some(_), false) if file.before.is_none() && is_for_init => {
            Err(Error::new(file.path, "not trusted yet", "run `holdshort init`"))
        }
        (Some(_), false) => {
            Err(Error::new(file.path, "not trusted as it stands", "run `holdshort trust`"))
        }
        (Some(_), true) => Ok(format!("{} is trusted", file.path)),
    };
    (name, diagnosis)
}

async fn tools(session: &Session, project: &Project, policy: &Policy) -> Diagnosis {
    let missing = checks::missing_tools(session, project, policy).await?;
    if missing.is_empty() {
        return Ok("no required check lacks a tool".to_owned());
    }
    Err(missing.into_iter().map(|(_, error)| error).collect())
}

async fn confinement(
    session: &Session,
    project: &Project,
    policy: Option<&Policy>,
    executable: &str,
) -> Result<String> {
    let trust = project.checks_trust()?;
    let accepts_less = session.observe(|queries| Ok(trust.allows_unconfined(queries))).await?;
    let (level, reasons) = machine::confinement(session, project, executable).await?;
    match policy.map(|policy| policy.confine.level) {
        Some(least) if level < least && !accepts_less => Err(confine::too_low(least, &reasons)),
        _ if level == Level::Isolated => Ok(level.word().to_owned()),
        _ => Ok(format!("{}: {}", level.word(), confine::not_given(&reasons))),
    }
}

/// It reads the rules that a hook would, the user's own among them.
async fn decision(session: &Session) -> Result<Diagnosis> {
    let facts = CommandFacts {
        platform: session.platform(),
        directory: session.folder.clone(),
        project: None,
        rules: RulesSource::Usual,
        style: Style::Text,
        inputs: vec![CommandInput::Command(CommandString { text: SAMPLE.to_owned(), cwd: None })],
        observations: Vec::new(),
    };
    session
        .observe(|queries| {
            Ok(
                match verdicts(&facts, queries, Sandboxing::Ignored)
                    .map(|all| all.into_iter().flatten().next())
                {
                    Ok(Some(verdict)) => Ok(format!("`{SAMPLE}` gets {}", verdict.decision.word())),
                    Err(NotReady::Refused(error)) => Err(error),
                    Ok(None) | Err(NotReady::Pending) => {
                        Err(Error::new(SAMPLE, "no verdict", "try again"))
                    }
                },
            )
        })
        .await
}
