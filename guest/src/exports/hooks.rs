//! The exports of `hooks`.

use super::Evaluator;
use crate::agents::{hook, wrapper};
use crate::inspect::capture;
use crate::wit::hooks::{self, HookFacts, HookStep, WrapperFacts, WrapperStep};
use crate::wit::types::Output;

impl hooks::Guest for Evaluator {
    fn max_event_bytes() -> u32 {
        hook::EVENT_LIMITS.bytes
    }

    fn hook(facts: HookFacts) -> HookStep {
        hook::step(&facts)
    }

    fn wrap(facts: WrapperFacts) -> WrapperStep {
        wrapper::step(&facts)
    }

    fn capture_hook(facts: HookFacts) -> Output {
        capture::hook(&facts)
    }
}
