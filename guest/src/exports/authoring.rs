//! The exports of `authoring`.

use super::Evaluator;
use crate::authoring;
use crate::wit::actions::Decision;
use crate::wit::authoring::{
    ActionPaths, ActionPresence, ActionSources, DraftAction, Edit, ExplainFacts, Explanation,
    Guest, RuleChoice, Source, Validation,
};
use crate::wit::types::{Document, Output, Platform};

impl Guest for Evaluator {
    fn max_document_bytes() -> u32 {
        authoring::ANY_DOCUMENT.bytes
    }

    fn validate(platform: Platform, file: Source, entries: Vec<ActionSources>) -> Vec<Validation> {
        authoring::validate(platform, &file, &entries)
    }

    fn report_validations(validations: Vec<Validation>) -> Output {
        authoring::report_validations(&validations)
    }

    fn requested_paths(platform: Platform, request: Document) -> Option<ActionPaths> {
        authoring::requested_paths(platform, &request)
    }

    fn explain(facts: ExplainFacts) -> Explanation {
        authoring::explain(&facts)
    }

    fn write_request(
        platform: Platform,
        action: DraftAction,
        presence: Option<ActionPresence>,
    ) -> Output {
        authoring::write_request(platform, action, presence)
    }

    fn list_rules(platform: Platform, policy: Source, show_env: bool) -> Output {
        authoring::list_rules(platform, &policy, show_env)
    }

    fn add_rule(platform: Platform, files: ActionSources, decision: Decision) -> Edit {
        authoring::add_rule(platform, &files, decision)
    }

    fn remove_rule(platform: Platform, policy: Source, rule: RuleChoice) -> Edit {
        authoring::remove_rule(platform, &policy, &rule)
    }

    fn add_entry(platform: Platform, catalog: Source, id: String, files: ActionSources) -> Edit {
        authoring::add_entry(platform, &catalog, &id, &files)
    }
}
