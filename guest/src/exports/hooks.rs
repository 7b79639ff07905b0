//! The exports of `hooks`.

use super::Evaluator;
use crate::agents::hook;
use crate::inspect::capture;
use crate::wit::hooks::{self, HookFacts, HookStep};
use crate::wit::types::Output;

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
