//! Listing and calling tools, one call at a time.

use std::sync::{Arc, Mutex, PoisonError};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, JsonObject,
    ListToolsResult, PaginatedRequestParams, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};
use tokio::sync::OwnedMutexGuard;

use super::toolbox::{Called, Toolbox};
use crate::actions::execution::unavailable;
use crate::cancel::Cancel;
use crate::engine::wit::execution::CallFacts;

pub struct Handler {
    pub toolbox: Arc<Toolbox>,
    /// Cancels the running call and all later ones.
    pub stopping: Cancel,
    calls: Mutex<Calls>,
    /// Held from before an attempt until its child is gone.
    pub turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Calls {
    admitted: u64,
    /// Cancelled once that call is over, if not before.
    latest: Option<Cancel>,
}

impl Handler {
    pub fn new(toolbox: Toolbox, stopping: Cancel) -> Self {
        Self { toolbox: Arc::new(toolbox), stopping, calls: Mutex::default(), turn: Arc::default() }
    }

    /// The tool's index, and what cancels this call.
    fn admit(&self, request: &CallToolRequestParams) -> Result<(usize, Cancel), ErrorData> {
        let index = self.toolbox.service.tools.iter().position(|tool| tool.name == request.name);
        let mut calls = self.calls.lock().unwrap_or_else(PoisonError::into_inner);
        let facts = CallFacts {
            known_tool: index.is_some(),
            has_arguments: request.arguments.as_ref().is_some_and(|given| !given.is_empty()),
            busy: calls.latest.as_ref().is_some_and(|latest| !latest.is_cancelled()),
            calls: calls.admitted,
            max_calls: self.toolbox.max_calls,
        };
        super::admit(facts)?;
        let index = index.ok_or_else(super::no_answer)?;
        calls.admitted += 1;
        Ok((index, calls.latest.insert(self.stopping.child()).clone()))
    }

    /// The turn is over when the child is gone.
    async fn run(&self, turn: OwnedMutexGuard<()>, index: usize, cancel: Cancel) -> Called {
        let toolbox = Arc::clone(&self.toolbox);
        let work = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            toolbox.call(index, &cancel)
        });
        work.await.unwrap_or_else(|_| (unavailable::after_launch(), None))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        super::server_config()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let no_arguments = JsonObject::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), json!({})),
            ("additionalProperties".to_owned(), json!(false)),
        ]);
        let hints = ToolAnnotations::new()
            .read_only(false)
            .destructive(true)
            .idempotent(false)
            .open_world(true);
        let tools = self.toolbox.service.tools.iter().map(|tool| {
            Tool::new(tool.name.clone(), tool.description.clone(), no_arguments.clone())
                .with_annotations(hints.clone())
        });
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (index, cancel) = self.admit(&request)?;
        // The only wait is for a cancelled call, whose child is being ended. Calls that are
        // cancelled meanwhile must not line up behind it.
        let Some(turn) = context.ct.run_until_cancelled(Arc::clone(&self.turn).lock_owned()).await
        else {
            cancel.cancel();
            return Err(ErrorData::internal_error("cancelled", None));
        };
        let mut running = std::pin::pin!(self.run(turn, index, cancel.clone()));
        let finished = context.ct.run_until_cancelled(&mut running).await;
        cancel.cancel();
        let called = match finished {
            Some(called) => called,
            None => running.await,
        };
        Ok(result(called).into())
    }
}

fn result((report, output): Called) -> CallToolResult {
    let mut structured: Option<Value> = serde_json::from_str(&report.stdout).ok();
    // Some clients show a model only the structured content.
    if let (Some(Value::Object(members)), Some(output)) = (&mut structured, &output) {
        members.insert("output".to_owned(), output.as_str().into());
    }
    let texts = [Some(report.stdout.trim_end().to_owned()), output];
    let mut result =
        CallToolResult::success(texts.into_iter().flatten().map(ContentBlock::text).collect());
    result.structured_content = structured;
    result.is_error = Some(report.status != 0);
    result
}
