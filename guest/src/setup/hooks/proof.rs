//! `doctor`'s line on what confines an agent's commands. It proves a sandbox with a real command.

use super::wrapper::{self, Wrapper};
use super::{AgentConfig, command};
use crate::agents::active_rules::ActiveRules;
use crate::agents::adapters::{CONFINE, HookPoint, READ_ONLY, Script, shell_word};
use crate::agents::sandboxed;
use crate::agents::wrapper::tickets::{
    self, PROCESS_VARIABLE, Place, SESSION_VARIABLE, Ticket, TicketFile,
};
use crate::base::error::{Error, Result};
use crate::base::path::{self, join};
use crate::commands::pattern::base_name;
use crate::commands::shell::{self, Context};
use crate::document::foreign::{LIMITS, items, text};
use crate::io::process::Launch;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::json;
use crate::project::Project;
use crate::sandbox::LINUX;
use crate::wit::effects::{Effect, LaunchEffect};

const PROOF_MS: u64 = 60_000;
const CONFINED: &str = "confined";
/// Programs whose hooks are known to rewrite commands.
const REWRITERS: [&str; 1] = ["rtk"];

/// What is in force, or what is broken. Nothing for an agent that Holdshort does not confine.
pub async fn diagnose(
    session: &Session,
    config: &AgentConfig,
    project: &Project,
    executable: &str,
) -> Result<Option<Result<String>>> {
    let (name, program) = (config.agent.name(), config.program());
    let Some(program) = program.as_deref() else { return Ok(None) };
    let platform = session.platform();
    let observed = session
        .observe(|queries| {
            let wrapper = Wrapper::observe(queries, config, program);
            // A plugin rewrites commands, and needs no other file.
            if wrapper.is_none() && config.agent.plugin().is_none() {
                return Ok(None);
            }
            let files = settings_files(config, project);
            let rules = ActiveRules::around(queries, platform, &project.root)
                .ok()
                .map(|active| active.rules);
            let why_not = match rules {
                _ if platform != LINUX => Some("only Linux has one".to_owned()),
                _ if config.agent.has_own_sandbox(queries, platform, &project.root) => {
                    Some("its own sandbox is on, and decides".to_owned())
                }
                Some(rules) if rules.sandbox.is_off => {
                    Some("the rules say \"sandbox\": false".to_owned())
                }
                Some(rules) if !rules.are_untrusted => {
                    wrapper.as_ref().and_then(|wrapper| wrapper.obstacle.clone())
                }
                _ => Some("no trusted rules apply here".to_owned()),
            };
            let fault = wrapper.as_ref().and_then(|wrapper| {
                rewriting_hook(queries, config, wrapper, &files).or_else(|| {
                    replaced_prefix(queries, wrapper, &files).filter(|_| why_not.is_none())
                })
            });
            Ok(Some((wrapper, why_not, fault, project.accepts_unconfined(queries))))
        })
        .await?;
    let Some((wrapper, why_not, fault, is_accepted)) = observed else { return Ok(None) };
    let run_init = format!("run `holdshort init --agent {name}`");
    let none = |why: String| {
        let build = match is_accepted {
            true => "`build` runs the agent's code with your rights, as you accepted",
            false => "`build` allows nothing unless you run `holdshort trust --unconfined`",
        };
        Ok(Some(Ok(format!("none for {name}: {why}. {build}"))))
    };
    let is_used = |wrapper: &&Wrapper| {
        wrapper.is_named() && (wrapper.kind.variable.is_some() || wrapper.exists())
    };
    if let Some(wrapper) = wrapper.as_ref().filter(is_used).filter(|wrapper| !wrapper.is_written())
    {
        return Ok(Some(Err(Error::new(&wrapper.path, "it is missing or out of date", run_init))));
    }
    if let Some(fault) = fault {
        return Ok(Some(Err(fault)));
    }
    if let Some(why) = why_not {
        return none(why);
    }
    if let Err(error) = sandboxed::probe(session, executable).await {
        return none(error.to_string());
    }
    if wrapper.as_ref().is_some_and(|wrapper| !(wrapper.is_named() && wrapper.is_written())) {
        return none(format!("this machine has one, so {run_init}"));
    }
    let path = wrapper.as_ref().map_or(program, |wrapper| &wrapper.path);
    let is_prefix = wrapper.as_ref().is_some_and(|wrapper| wrapper.kind.variable.is_some());
    let proved = prove(session, project, path, is_prefix, program).await;
    Ok(Some(proved.map(|()| format!("a command through {path} ran in the sandbox"))))
}

/// Sends the wrapper a command as the agent would. It looks for the state folder, which the sandbox hides.
async fn prove(
    session: &Session,
    project: &Project,
    wrapper: &str,
    is_prefix: bool,
    program: &str,
) -> Result<()> {
    const SESSION: &str = "doctor";
    let state = project.state.as_ref().ok_or_else(Error::protocol)?;
    let process = session.now_ms().to_string();
    let file = TicketFile::of(state, Some(SESSION), Some(&process));
    let test = format!("test -e {} || echo {CONFINED}", shell_word(&file.path));
    let place = Place::Sandbox { project: project.root.to_string(), reads_only: true };
    let ticket = file.issue(Ticket { command: tickets::name_of(&test), session: None, place });
    let unwritable = |cause| Error::new("the state folder", cause, "make it writable");
    session.perform(Effect::Log(ticket)).await.map_err(unwritable)?;
    let (executable, args) = match is_prefix {
        true => (wrapper, vec![Script::of_command(&test, "/dev/null")]),
        false => (program, [CONFINE, READ_ONLY, &project.root, &test].map(str::to_owned).into()),
    };
    let own = [(SESSION_VARIABLE, SESSION), (PROCESS_VARIABLE, &process)];
    let inherited = session.context.variables.iter();
    let inherited = inherited.filter(|variable| own.iter().all(|(name, _)| *name != variable.name));
    let inherited =
        inherited.filter_map(|variable| Some((variable.name.clone(), variable.value.clone()?)));
    let launch = Launch {
        executable: executable.to_owned(),
        args,
        cwd: project.root.to_string(),
        env: inherited
            .chain(own.map(|(name, value)| (name.to_owned(), value.to_owned())))
            .collect(),
        timeout_ms: PROOF_MS,
        max_output_bytes: 64 << 10,
    };
    let effect = LaunchEffect {
        launch: launch.into(),
        bounds: None,
        guard: None,
        show_output: false,
        head_bytes: 0,
        tail_bytes: 4 << 10,
    };
    let launched = session.launch(effect).await;
    let _ = session.perform(Effect::Remove(vec![file.path])).await;
    let printed = String::from_utf8_lossy(&launched?.tail).into_owned();
    if printed.lines().any(|line| line == CONFINED) {
        return Ok(());
    }
    let cause = format!("a command through it did not run in the sandbox ({})", printed.trim());
    Err(Error::new(wrapper, cause, "fix that, or run `holdshort init`"))
}

/// The project's, which override the last, the user's own.
fn settings_files(config: &AgentConfig, project: &Project) -> [String; 3] {
    let folder = join(&project.root, config.agent.installation().folder);
    [join(&folder, "settings.local.json"), join(&folder, "settings.json"), config.path.clone()]
}

fn replaced_prefix(queries: &Queries<'_>, wrapper: &Wrapper, files: &[String]) -> Option<Error> {
    let name = wrapper.kind.variable.filter(|_| wrapper.is_named())?;
    let (file, is_ours) = files.iter().find_map(|file| {
        let text = text(queries, file)?;
        let root = json::parse_with_comments(&text, LIMITS).ok()?;
        Some((file, wrapper::value_in(&root, name)?.as_str() == Some(&wrapper.path)))
    })?;
    let cause = format!("it sets {name}, so commands here get no sandbox");
    (!is_ours).then(|| Error::new(file, cause, "remove that key"))
}

/// No hook is run to find out. One counts if it is a known rewriter, or if its command or a script
/// that this names holds the key with which a hook rewrites.
fn rewriting_hook(
    queries: &Queries<'_>,
    config: &AgentConfig,
    wrapper: &Wrapper,
    files: &[String],
) -> Option<Error> {
    let (key, event) = (wrapper.kind.rewriting_key, config.agent.event_name(HookPoint::BeforeTool));
    let home = queries.variable("HOME").ok().flatten();
    let top = path::parent(path::parent(files.first()?)?)?;
    let rewrites = |hook: &str| {
        let hook = ["CLAUDE", "GEMINI"].iter().fold(hook.to_owned(), |hook, agent| {
            hook.replace(&format!("${{{agent}_PROJECT_DIR}}"), top)
                .replace(&format!("${agent}_PROJECT_DIR"), top)
        });
        let parts = shell::read(&hook, &Context::new(home, top));
        let words = parts.iter().flat_map(|part| &part.words).filter_map(|word| word.text());
        let is_telling = |word: &&str| {
            REWRITERS.contains(&base_name(word))
                || word.contains('/')
                    && text(queries, &path::normal(top, word))
                        .is_some_and(|script| script.contains(key))
        };
        hook.contains(key) || words.filter(is_telling).count() > 0
    };
    files.iter().find_map(|file| {
        let text = text(queries, file)?;
        let root = json::parse_with_comments(&text, LIMITS).ok()?;
        let groups = items(root.get("hooks")?.get(event)).iter();
        let handlers = groups.flat_map(|group| items(group.get("hooks")));
        let hooks = handlers.filter_map(|handler| handler.get("command")?.as_str());
        let hook = hooks
            .filter(|hook| command::program(hook, config.agent).is_none())
            .find(|hook| rewrites(hook))?;
        let cause =
            format!("the hook `{hook}` may rewrite commands, so what runs is not what was judged");
        Some(Error::new(file, cause, "remove it, or have the agent write those commands itself"))
    })
}
