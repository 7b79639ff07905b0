//! `holdshort mcp`: the project's tools, for clients that have no hooks.

mod run;
mod tools;

use serde::Serialize;

use crate::base::error::{Error, Result};
use crate::checks::verify;
use crate::checks::verify::report::Verdict;
use crate::io::session::Session;
use crate::json::{self, Limits, Node};
use crate::wit::session::ProjectService;
use crate::wit::session::VerifyOptions;
use crate::wit::types::{Document, Output, Style};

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

pub async fn call(session: &Session, name: &str, arguments: &str) -> Output {
    let called = call_tool(session, name, &Document::Text(arguments.to_owned())).await;
    called.unwrap_or_else(|error| result::<()>(&error.in_text().err, None, true))
}

async fn call_tool(session: &Session, name: &str, arguments: &Document) -> Result<Output> {
    match name {
        "run" => run::run(session, &read(arguments, run::Request::read)?).await,
        "verify" => {
            let (options, force) = read(arguments, |root| {
                let [] = root.fields_and([], &["ids", "force", "clean"]);
                Some((
                    VerifyOptions { clean: flag(root, "clean"), ..options(root) },
                    flag(root, "force"),
                ))
            })?;
            Ok(judged(
                &verify::verify(session, &options, verify::Pace { force, ..Default::default() })
                    .await?,
            ))
        }
        "status" => {
            let (options, commit) = read(arguments, |root| {
                let [] = root.fields_and([], &["ids", "commit", "show_output"]);
                Some((options(root), root.get("commit").nullable(Node::os_string).flatten()))
            })?;
            Ok(judged(&verify::status(session, &options, commit.as_deref()).await?))
        }
        _ => Err(Error::new(name, "no such tool", "call run, verify or status")),
    }
}

fn read<T>(arguments: &Document, schema: impl FnOnce(Node<'_>) -> Option<T>) -> Result<T> {
    json::read(arguments, LIMITS, schema)
        .map_err(|rejection| Error::rejected("arguments", &rejection))
}

fn options(root: Node<'_>) -> VerifyOptions {
    let ids = root.get("ids").nullable(|ids| ids.list(0..=usize::MAX, Node::os_string));
    let (ids, show_output) = (ids.flatten().unwrap_or_default(), flag(root, "show_output"));
    VerifyOptions { ids, show_output, ..VerifyOptions::about_all(Style::Text) }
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
