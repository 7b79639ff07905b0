//! The exports of `authoring`.

use super::Evaluator;
use crate::actions::editing;
use crate::commands;
use crate::document::kind::Kind;
use crate::inspect;
use crate::json::Keyword as _;
use crate::wit::actions::Decision;
use crate::wit::authoring::{
    ActionPaths, ActionPresence, ActionSources, DraftAction, Edit, ExplainFacts, Explanation,
    Guest, RuleChoice, RulesEntry, Source, Validation,
};
use crate::wit::types::{Document, Output, Platform};

impl Guest for Evaluator {
    fn max_document_bytes() -> u32 {
        crate::document::limits::ANY_DOCUMENT.bytes
    }

    fn validate(platform: Platform, file: Source, entries: Vec<ActionSources>) -> Vec<Validation> {
        inspect::validate(platform, &file, &entries)
    }

    fn validate_as(platform: Platform, file: Source, kind: String) -> Option<Validation> {
        let kind = Kind::ALL.iter().find(|known| known.word() == kind)?;
        Some(inspect::validate_as(*kind, platform, &file))
    }

    fn add_to_rules(rules: Source, entries: Vec<RulesEntry>) -> Edit {
        commands::add_to_rules(&rules, &entries)
    }

    fn remove_from_rules(rules: Source, entries: Vec<RulesEntry>) -> Edit {
        commands::remove_from_rules(&rules, &entries)
    }

    fn report_validations(validations: Vec<Validation>) -> Output {
        inspect::report_validations(&validations)
    }

    fn requested_paths(platform: Platform, request: Document) -> Option<ActionPaths> {
        editing::requested_paths(platform, &request)
    }

    fn explain(facts: ExplainFacts) -> Explanation {
        editing::explain(&facts)
    }

    fn path_candidates(platform: Platform, search_path: Vec<u8>, name: Vec<u8>) -> Vec<Vec<u8>> {
        crate::base::search_path::candidates(platform, &search_path, &name)
    }

    fn write_request(
        platform: Platform,
        action: DraftAction,
        presence: Option<ActionPresence>,
    ) -> Output {
        editing::write_request(platform, action, presence)
    }

    fn list_rules(platform: Platform, policy: Source, show_env: bool) -> Output {
        editing::list_rules(platform, &policy, show_env)
    }

    fn add_rule(platform: Platform, files: ActionSources, decision: Decision) -> Edit {
        editing::add_rule(platform, &files, decision)
    }

    fn remove_rule(platform: Platform, policy: Source, rule: RuleChoice) -> Edit {
        editing::remove_rule(platform, &policy, &rule)
    }

    fn add_entry(platform: Platform, catalog: Source, id: String, files: ActionSources) -> Edit {
        editing::add_entry(platform, &catalog, &id, &files)
    }

    fn remove_entry(platform: Platform, catalog: Source, id: String) -> Edit {
        editing::remove_entry(platform, &catalog, &id)
    }
}
