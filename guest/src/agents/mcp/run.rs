//! The tool `run`: one program, if the command rules allow it, and in the sandbox where it can be.

use serde::Serialize;

use crate::agents::active_rules::ActiveRules;
use crate::agents::log::{Entry, Tool};
use crate::agents::sandboxed::{self, Streams};
use crate::agents::wrapper::{ASK_THE_USER, probe_if_unknown};
use crate::base::error::{Error, Result};
use crate::base::escape::visible;
use crate::base::excerpt::excerpt;
use crate::base::path;
use crate::base::search_path;
use crate::base::summary::command;
use crate::checkpoints::{Label, Why, save_stakes};
use crate::commands::judge::{Arena, Sandboxing};
use crate::commands::verdict::Site;
use crate::document::variables::PATH;
use crate::io::process::{Ending, Launch, Outcome};
use crate::io::queries::Queries;
use crate::io::session::{Session, needed};
use crate::json::{Keyword, Node};
use crate::project::Project;
use crate::sandbox::availability;
use crate::wit::commands::CommandDecision as Decision;
use crate::wit::effects::{Effect, LaunchEffect};
use crate::wit::queries::FileKind;
use crate::wit::types::{Output, Platform};

const TIMEOUT_MS: u64 = 600_000;
const MAX_OUTPUT_BYTES: u64 = 64 << 20;
const TAIL_BYTES: u32 = 32 << 10;

pub struct Request {
    argv: Vec<String>,
    cwd: Option<String>,
}

#[derive(Serialize)]
struct Report {
    decision: Decision,
    ran: bool,
    summary: String,
    exit_code: Option<i32>,
    output: String,
}

impl Request {
    pub fn read(root: Node<'_>) -> Option<Self> {
        let [argv] = root.fields_and(["argv"], &["cwd"]);
        let cwd = root.get("cwd").nullable(Node::os_string).flatten();
        Some(Self { argv: argv.list(1..=4_096, Node::os_string)?, cwd })
    }

    /// As a shell would need it, so that the log can be judged again.
    fn as_string(&self) -> String {
        let word = |argument: &String| match command(std::slice::from_ref(argument)) {
            plain if plain == *argument && !argument.is_empty() => plain,
            _ => format!("'{}'", argument.replace('\'', r"'\''")),
        };
        Vec::from_iter(self.argv.iter().map(word)).join(" ")
    }
}

pub async fn run(session: &Session, request: &Request) -> Result<Output> {
    let (platform, context) = (session.platform(), &*session.context);
    context.runtime.require_supported()?;
    // Its reply also tells the time.
    session.say(format!("running {}\n", visible(&command(&request.argv)))).await;
    let at_ms = session.now_ms();
    let program = request.argv.first().map_or("", String::as_str);
    probe_if_unknown(session).await?;
    let (decision, reason, cwd, executable, log, stakes, placement) = session
        .observe(|queries| {
            let mut active = ActiveRules::around(queries, platform, &session.folder)?;
            let cwd = folder(queries, &active, request.cwd.as_deref())?;
            let can_start = availability::can_start(queries, platform) == Ok(true);
            active.sandboxing = if can_start { Sandboxing::InForce } else { Sandboxing::Absent };
            let (judge, texts) = (active.judge().with(active.sandboxing), Arena::new());
            let verdict = judge.argv(&request.argv, Some(cwd), &texts);
            let (decision, reason) = (verdict.decision(), verdict.reason());
            let entry = Entry {
                at_ms,
                agent: "mcp".into(),
                project: active.shell_context.project.into(),
                cwd: cwd.into(),
                tool: Tool::Run,
                subject: request.as_string().into(),
                decision: decision.word().into(),
                reason: reason.as_str().into(),
            };
            let log = entry.line(queries, &active);
            let reason = format!("{reason}\n{}", active.rules.notes);
            let (executable, stakes) = (find(queries, platform, cwd, program), verdict.stakes());
            let placement = verdict.placement.filter(|placement| placement.site == Site::Sandbox);
            Ok((decision, reason, cwd.to_owned(), executable, log, stakes, placement))
        })
        .await?;
    if let Some(line) = log {
        let _ = session.perform(Effect::Log(line)).await;
    }
    let mut report = Report {
        decision,
        ran: false,
        summary: String::new(),
        exit_code: None,
        output: String::new(),
    };
    if decision != Decision::Allow {
        let advice =
            if decision == Decision::Deny { "" } else { "Ask the user to run it, or to allow it." };
        report.summary = format!("Not run ({}): {reason}{advice}", decision.word());
        return Ok(report.result());
    }
    if !stakes.is_empty() && placement.is_none() {
        let label = Label { why: Why::Command, agent: "mcp".into(), session: String::new() };
        let project = Project::find(session).await?.root.to_string();
        let saved = save_stakes(session, &label, &[project], &stakes).await;
        saved.map_err(|error| error.and("it could not be undone, so it did not run"))?;
    }
    let inherited = context.variables.iter().filter(|variable| variable.name != "PWD");
    let inherited =
        inherited.filter_map(|variable| Some((variable.name.clone(), variable.value.clone()?)));
    let launch = Launch {
        executable: executable?,
        args: request.argv.iter().skip(1).cloned().collect(),
        env: inherited.chain([("PWD".to_owned(), cwd.clone())]).collect(),
        cwd,
        timeout_ms: TIMEOUT_MS,
        max_output_bytes: MAX_OUTPUT_BYTES,
    };
    let (outcome, tail, notes) = match placement {
        Some(placement) => {
            let argv = [std::slice::from_ref(&launch.executable), &launch.args].concat();
            let request = sandboxed::Request {
                argv: &argv,
                cwd: &launch.cwd,
                reads_only: placement.only_reads,
                streams: Streams::Captured {
                    timeout_ms: TIMEOUT_MS,
                    max_output_bytes: MAX_OUTPUT_BYTES,
                    tail_bytes: TAIL_BYTES,
                },
                how_to_leave: ASK_THE_USER,
                writable_files: &[],
            };
            let ran = sandboxed::run(session, &request).await?;
            (ran.outcome, ran.tail, ran.notes)
        }
        None => {
            let launch = launch.clone().into();
            let effect = LaunchEffect {
                guard: None,
                launch,
                bounds: None,
                show_output: false,
                head_bytes: 0,
                tail_bytes: TAIL_BYTES,
            };
            let launched = session.launch(effect).await?;
            (Outcome::from(&launched.outcome), launched.tail, String::new())
        }
    };
    report.ran = outcome.ending != Ending::SpawnFailed;
    report.exit_code = outcome.exit_code.filter(|_| outcome.ending == Ending::Exited);
    report.summary = format!("{}\n{notes}", ending(&outcome, &launch)).trim_end().to_owned();
    report.output = excerpt(&tail, outcome.out.bytes.saturating_add(outcome.err.bytes));
    Ok(report.result())
}

impl Report {
    fn result(&self) -> Output {
        let text = format!("{}\n{}", self.summary.trim_end(), self.output);
        super::result(&text, Some(self), self.exit_code != Some(0))
    }
}

fn folder<'a>(
    queries: &Queries<'a>,
    active: &ActiveRules<'_>,
    cwd: Option<&str>,
) -> Result<&'a str> {
    let (top, given) = (active.shell_context.project, cwd.unwrap_or("."));
    let found =
        needed(given, queries.resolve(&path::absolute(active.shell_context.platform, top, given)))?;
    if found.kind != FileKind::Directory || !path::contains(top, &found.path) {
        let fix = format!("name a folder below {top}");
        return Err(Error::new(format_args!("cwd: {given}"), "not a folder of the project", fix));
    }
    Ok(&found.path)
}

/// A relative folder of PATH is passed over: the rules took the name for an installed program.
fn find(queries: &Queries<'_>, platform: Platform, cwd: &str, program: &str) -> Result<String> {
    let program = path::with_slashes(platform, program);
    if program.contains('/') {
        return Ok(path::absolute(platform, cwd, &program));
    }
    let folders = needed(PATH, queries.variable(PATH))?.unwrap_or_default();
    let paths = search_path::candidates(platform, folders.as_bytes(), program.as_bytes());
    let paths = paths
        .iter()
        .map(|candidate| path::with_slashes(platform, &String::from_utf8_lossy(candidate)));
    let paths = paths.filter(|path| path::is_absolute(platform, path));
    let looks = Vec::from_iter(paths.map(|path| (queries.resolve(&path), path)));
    let found = looks
        .into_iter()
        .find(|(look, _)| look.is_ok_and(|found| found.kind == FileKind::Executable));
    let missing = || Error::new(&program, "not found on PATH", "name a program; there is no shell");
    found.map(|(_, path)| path).ok_or_else(missing)
}

fn ending(outcome: &Outcome, launch: &Launch) -> String {
    match (outcome.ending, outcome.exit_code, outcome.signal) {
        (Ending::SpawnFailed, ..) => outcome
            .why_not_started(&launch.executable, &launch.cwd)
            .map_or_else(|| "It could not be started.".to_owned(), |error| error.to_string()),
        (Ending::TimedOut, ..) => "It ran too long, and was ended.".to_owned(),
        (Ending::OutputLimit, ..) => "It wrote too much, and was ended.".to_owned(),
        (Ending::Cancelled, ..) => "It was cancelled.".to_owned(),
        (Ending::Exited, Some(code), _) => format!("Exit code {code}."),
        (Ending::Exited, None, Some(signal)) => format!("It was ended by signal {signal}."),
        (Ending::Exited, None, None) => "Its end was not seen.".to_owned(),
    }
}
