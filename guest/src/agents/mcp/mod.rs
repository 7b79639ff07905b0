//! `holdshort mcp`: the project's tools, for clients that have no hooks.

mod run;
mod tools;

use serde::Serialize;

use crate::base::error::Refusal;
use crate::checks::verify;
use crate::checks::verify::report::Verdict;
use crate::io::session::{Flow, Steps, refusal_apart};
use crate::json::{self, Limits, Node};
use crate::wit::agents::ProjectService;
use crate::wit::types::{Document, Output, Style};
use crate::wit::verification::Question;

const LIMITS: Limits = Limits { bytes: 1 << 20, depth: 4, values: 16_384 };

pub fn service() -> ProjectService {
    ProjectService {
        instructions: tools::INSTRUCTIONS.to_owned(),
        tools: tools::TOOLS.to_owned(),
        max_frame_bytes: LIMITS.bytes,
        max_waiting: 8,
        progress_ms: 2_000,
    }
}

pub fn call(steps: &mut Steps<'_>, name: &str, arguments: &str) -> Flow<Output> {
    let arguments = &Document::Text(arguments.to_owned());
    let called = match name {
        "run" => read(arguments, run::Request::read).and_then(|it| run::run(steps, &it)),
        "verify" => read(arguments, |root| {
            let [] = root.fields_and([], &["ids", "force", "clean"]);
            Some((Question { clean: flag(root, "clean"), ..question(root) }, flag(root, "force")))
        })
        .and_then(|(question, force)| verify::verify(steps, &question, force))
        .map(|it| judged(&it)),
        "status" => read(arguments, |root| {
            let [] = root.fields_and([], &["ids", "commit", "show_output"]);
            Some((question(root), root.get("commit").nullable(Node::os_string).flatten()))
        })
        .and_then(|(question, commit)| verify::status(steps, &question, commit.as_deref()))
        .map(|it| judged(&it)),
        _ => Err(Refusal::new(name, "no such tool", "call run, verify or status").into()),
    };
    let refused = |refusal: Refusal| result::<()>(&refusal.in_text().err, None, true);
    Ok(refusal_apart(called)?.unwrap_or_else(refused))
}

fn read<T>(arguments: &Document, schema: impl FnOnce(Node<'_>) -> Option<T>) -> Flow<T> {
    Ok(json::read(arguments, LIMITS, schema).map_err(|it| Refusal::rejected("arguments", &it))?)
}

fn question(root: Node<'_>) -> Question {
    let ids = root.get("ids").nullable(|it| it.list(0..=usize::MAX, Node::os_string));
    let (ids, show_output) = (ids.flatten().unwrap_or_default(), flag(root, "show_output"));
    Question { ids, show_output, ..Question::about_all(Style::Text) }
}

fn flag(root: Node<'_>, key: &str) -> bool {
    root.get(key).nullable(Node::boolean) == Some(Some(true))
}

fn judged(verdict: &Verdict) -> Output {
    let Output { out, err, status } = verdict.output(Style::Text);
    result(&(out + &err), Some(verdict), status != 0)
}

/// Some clients show a model only the text, and some only the structured content, so each has all.
fn result<T: Serialize>(text: &str, structured: Option<&T>, is_error: bool) -> Output {
    #[derive(Serialize)]
    struct Text<'a> {
        r#type: &'a str,
        text: &'a str,
    }
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct ToolResult<'a, T> {
        content: [Text<'a>; 1],
        #[serde(skip_serializing_if = "Option::is_none")]
        structured_content: Option<&'a T>,
        is_error: bool,
    }
    let content = [Text { r#type: "text", text }];
    Output::success(json::compact(&ToolResult {
        content,
        structured_content: structured,
        is_error,
    }))
}
