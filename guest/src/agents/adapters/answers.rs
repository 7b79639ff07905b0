//! The forms of answer that several agents share. Add no key to one: Codex takes an answer with a
//! key that it does not know for consent.

use serde::Serialize;

use crate::json;
use crate::wit::commands::CommandDecision as Decision;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Permission<'a> {
    pub permission_decision: Decision,
    pub permission_decision_reason: &'a str,
}

pub fn pre_tool_use(decision: Decision, reason: &str) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Answer<'a> {
        hook_specific_output: Specific<'a>,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Specific<'a> {
        hook_event_name: &'a str,
        #[serde(flatten)]
        permission: Permission<'a>,
    }
    let permission =
        Permission { permission_decision: decision, permission_decision_reason: reason };
    let specific = Specific { hook_event_name: "PreToolUse", permission };
    json::line(&Answer { hook_specific_output: specific })
}

pub fn decision(decision: &str, reason: &str) -> String {
    #[derive(Serialize)]
    struct Answer<'a> {
        decision: &'a str,
        reason: &'a str,
    }
    json::line(&Answer { decision, reason })
}

pub fn system_message(message: &str) -> String {
    json::line(&serde_json::json!({ "systemMessage": message }))
}
