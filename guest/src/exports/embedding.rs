//! The exports of `embedding`.

use super::Evaluator;
use crate::agents::hook;
use crate::wit::embedding::{EmbeddedHook, Guest};
use crate::wit::queries::Query;
use crate::wit::types::Output;

impl Guest for Evaluator {
    fn answer_hook(hook: EmbeddedHook) -> Result<Output, Vec<Query>> {
        hook::embedded(&hook)
    }

    fn round(request: String) -> String {
        crate::embedding::round(&request)
    }
}
