//! The exports of `session`.

use std::cell::RefCell;
use std::rc::Rc;

use super::Evaluator;
use crate::agents::{hook, log, mcp, sandboxed, stop, wrapper};
use crate::base::error::{Error, Result};
use crate::checkpoints::undo;
use crate::checks::verify::Pace;
use crate::checks::{attest, editing, verify};
use crate::io::session::Session;
use crate::io::task::{Exchange, Task, apart};
use crate::setup::{self, rule_edits, trust};
use crate::wit::session::{
    Command, Context, Guest, InitCommand, Installation, Progress, ProjectService, Reply,
    StatusCommand, VerifyCommand,
};
use crate::wit::types::{Output, Style};

thread_local! {
    /// The command that is suspended. A WIT resource would hold it too, but would add imports.
    static TASK: RefCell<Option<Task>> = const { RefCell::new(None) };
}

impl Guest for Evaluator {
    fn start(command: Command, context: Context) -> Progress {
        let style = match &command {
            Command::Verify(VerifyCommand { options, .. })
            | Command::Status(StatusCommand { options, .. }) => options.style,
            Command::ListCheckpoints(style) => *style,
            _ => Style::Text,
        };
        let exchange = Rc::<Exchange>::default();
        let session = Session::new(context, Rc::clone(&exchange));
        TASK.set(Some(Task::new(exchange, style, async move { run(&session, command).await })));
        Self::resume(Vec::new())
    }

    fn resume(replies: Vec<Reply>) -> Progress {
        let Some(mut task) = TASK.take() else {
            return Progress::Finished(Error::protocol().in_text());
        };
        let progress = task.resume(replies);
        TASK.set(matches!(progress, Progress::Waiting(_)).then_some(task));
        progress
    }

    fn cancel() -> Output {
        TASK.take().map_or_else(|| Error::protocol().in_text(), Task::cancel)
    }

    fn describe_service() -> ProjectService {
        mcp::service()
    }
}

async fn run(session: &Session, command: Command) -> Result<Output> {
    match command {
        Command::Verify(VerifyCommand { options, force, jobs }) => {
            Ok(apart(verify::verify(session, &options, Pace { force, jobs, ..Pace::default() }))
                .await?
                .output(options.style))
        }
        Command::Status(StatusCommand { options, commit, signed }) => {
            let commit = commit.as_deref();
            let verdict = match signed {
                Some(files) => {
                    apart(attest::status(
                        session,
                        &options,
                        commit,
                        &files.attestation,
                        &files.signers,
                    ))
                    .await
                }
                None => apart(verify::status(session, &options, commit)).await,
            };
            Ok(verdict?.output(options.style))
        }
        Command::Attest(command) => {
            apart(attest::attest(session, &command.key, command.bundle)).await
        }
        Command::Trust(command) => {
            apart(trust::trust(session, command.yes, command.unconfined)).await
        }
        Command::Sandbox(command) => apart(sandboxed::command(session, command)).await,
        Command::RevokeTrust => apart(trust::revoke(session)).await,
        Command::AddCheck(check) => apart(editing::add(session, &check.id, &check.argv)).await,
        Command::RemoveCheck(id) => apart(editing::remove(session, &id)).await,
        Command::Init(InitCommand {
            installation: Installation { agents, executable },
            consent,
        }) => apart(setup::init(session, &agents, consent, &executable)).await,
        Command::TurnOff(consent) => apart(setup::turn_off(session, consent)).await,
        Command::Doctor(Installation { agents, executable }) => {
            apart(setup::doctor(session, &agents, &executable)).await
        }
        Command::RemoveHooks(agents) => apart(setup::remove_hooks(session, &agents)).await,
        Command::ShowLog(command) => {
            apart(log::show(session, command.count as usize, command.everywhere)).await
        }
        Command::SuggestRules => apart(log::suggest(session)).await,
        Command::EditRules(edit) => apart(rule_edits::edit(session, &edit)).await,
        Command::Turn(turn) => apart(stop::turn(session, &turn.agent, &turn.event)).await,
        Command::Undo(command) => {
            apart(undo::undo(session, &command, &sandboxed::ForUndo(session))).await
        }
        Command::ListCheckpoints(style) => apart(undo::list(session, style)).await,
        Command::Save(saving) => apart(hook::save(session, saving)).await,
        Command::Confine(command) => apart(wrapper::confine(session, &command)).await,
        Command::CallTool(call) => Ok(apart(mcp::call(session, &call.name, &call.arguments)).await),
    }
}
