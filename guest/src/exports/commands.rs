//! The exports for command rules.

use super::Evaluator;
use crate::commands;
use crate::commands::judge::Sandboxing;
use crate::inspect::capture;
use crate::wit::commands::{CommandFacts, CommandStep, CommandVerdict, Guest};
use crate::wit::types::Output;

impl Guest for Evaluator {
    fn max_line_bytes() -> u32 {
        commands::LINE_LIMITS.bytes
    }

    fn decide(facts: CommandFacts) -> Result<CommandStep, CommandVerdict> {
        commands::decide(&facts, Sandboxing::Ignored)
    }

    fn decide_sandboxed(facts: CommandFacts) -> Result<CommandStep, CommandVerdict> {
        commands::decide(&facts, Sandboxing::InForce)
    }

    fn capture_decide(facts: CommandFacts) -> String {
        capture::decide(&facts)
    }

    fn capture_decide_sandboxed(facts: CommandFacts) -> String {
        capture::decide_sandboxed(&facts)
    }

    fn programs(name: Option<String>) -> Output {
        commands::describe(name.as_deref())
    }
}
