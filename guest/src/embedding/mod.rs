//! `decide` and the hook as the JavaScript and Python packages call them: JSON in, and JSON out.
//!
//! A request has a `setting`, a `task` and the `observations` so far:
//!
//! ```json
//! {"setting": {"platform": "linux", "directory": "/app", "project": null, "rules": "usual"},
//!  "task": {"decide": {"sandbox": false, "strings": [["cat notes", null]]}},
//!  "observations": [[["resolve", "/app", 0], "directory"], [["variable", "HOME", 0], {"text": "/me"}]]}
//! ```
//!
//! The reply has `queries` to observe, and `verdicts`, an `output` or a `refusal`. Only a package of
//! the same release writes a request, so a faulty one is refused as a whole, with no advice.

mod facts;

use serde::{Deserialize, Serialize};

use self::facts::{Bytes, Observed, Question, Word};
use crate::agents::hook;
use crate::commands::{self, judge::Sandboxing};
use crate::json;
use crate::wit::commands::{
    CommandDecision, CommandFacts, CommandInput, CommandString, CommandVerdict, RulesSource,
};
use crate::wit::embedding::EmbeddedHook;
use crate::wit::hooks::HookFacts;
use crate::wit::types::{Output, Platform, Style};

#[derive(Deserialize)]
struct Request {
    setting: Setting,
    task: Task,
    observations: Vec<Observed>,
}

#[derive(Deserialize)]
struct Setting {
    platform: Word<Platform>,
    directory: String,
    project: Option<String>,
    rules: Rules,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Rules {
    Usual,
    File(String),
    Given(Bytes),
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Task {
    /// Each string comes with the directory that it starts in.
    Decide {
        sandbox: bool,
        strings: Vec<(String, Option<String>)>,
    },
    Hook {
        agent: String,
        event: Bytes,
    },
}

#[derive(Default, Serialize)]
struct Reply {
    queries: Vec<Question>,
    /// For each string: its decision, reason, report and notes, or nothing while it waits.
    verdicts: Vec<Option<(CommandDecision, String, String, String)>>,
    /// A hook's stdout, stderr and exit status.
    output: Option<(String, String, u8)>,
    refusal: Option<String>,
}

pub fn round(request: &str) -> String {
    let reply =
        serde_json::from_str(request).ok().map_or_else(|| refuse("a faulty request"), reply);
    json::compact(&reply)
}

fn reply(Request { setting, task, observations }: Request) -> Reply {
    let Setting { platform: Word(platform), directory, project, rules } = setting;
    let observations = observations.into_iter().map(Into::into).collect();
    let rules = match rules {
        Rules::Usual => RulesSource::Usual,
        Rules::File(path) => RulesSource::File(path),
        Rules::Given(bytes) => RulesSource::Given(bytes.into()),
    };
    match task {
        Task::Decide { sandbox, strings } => {
            let input = |(text, cwd)| CommandInput::Command(CommandString { text, cwd });
            let (inputs, style) = (strings.into_iter().map(input).collect(), Style::Json);
            let facts =
                CommandFacts { platform, directory, project, rules, style, inputs, observations };
            let sandboxing = if sandbox { Sandboxing::InForce } else { Sandboxing::Ignored };
            let row = |CommandVerdict { decision, reason, output }| {
                (decision, reason, output.out, output.err)
            };
            match commands::decide(&facts, sandboxing) {
                Ok(step) => Reply {
                    queries: step.queries.into_iter().map(Into::into).collect(),
                    verdicts: step.verdicts.into_iter().map(|verdict| verdict.map(row)).collect(),
                    ..Reply::default()
                },
                Err(refusal) => refuse(&refusal.reason),
            }
        }
        Task::Hook { agent, event } => {
            let event = event.into();
            // Only the log has a use for the time, and a package writes none.
            let facts = HookFacts { platform, agent, event, directory, now_ms: 0, observations };
            match hook::embedded(&EmbeddedHook { facts, rules, project }) {
                Ok(Output { out, err, status }) => {
                    Reply { output: Some((out, err, status)), ..Reply::default() }
                }
                Err(queries) => Reply {
                    queries: queries.into_iter().map(Into::into).collect(),
                    ..Reply::default()
                },
            }
        }
    }
}

fn refuse(reason: &str) -> Reply {
    Reply { refusal: Some(reason.to_owned()), ..Reply::default() }
}
