//! The exports of `hooks` and `agents`.

use super::Evaluator;
use crate::agents::{hook, log, mcp, rule_edits};
use crate::inspect::capture;
use crate::io::session::next_order;
use crate::wit::agents::{self, ProjectService, RuleEdit};
use crate::wit::hooks::{self, HookFacts, HookStep};
use crate::wit::steps::{Order, Session};
use crate::wit::types::{Document, Output, Style};

impl hooks::Guest for Evaluator {
    fn max_event_bytes() -> u32 {
        hook::EVENT_LIMITS.bytes
    }

    fn hook(facts: HookFacts) -> HookStep {
        hook::step(&facts)
    }

    fn capture_hook(facts: HookFacts) -> Output {
        capture::hook(&facts)
    }
}

impl agents::Guest for Evaluator {
    fn turn(agent: String, event: Document, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| hook::turn(steps, &agent, &event))
    }

    fn show_log(count: u32, everywhere: bool, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| log::show(steps, count as usize, everywhere))
    }

    fn suggest_rules(session: Session) -> Order {
        next_order(&session, Style::Text, log::suggest)
    }

    fn edit_rules(edit: RuleEdit, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| rule_edits::edit(steps, &edit))
    }

    fn describe_service() -> ProjectService {
        mcp::service()
    }

    fn call_tool(name: String, arguments: String, session: Session) -> Order {
        next_order(&session, Style::Text, |steps| mcp::call(steps, &name, &arguments))
    }
}
