//! `holdshort mcp`: the project's tools. Calls take turns, and a long one reports progress.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::{Mutex, Semaphore, watch};
use tokio::time::sleep;

use super::connection::Connection;
use super::{admit, run, server_config, stdio};
use crate::cancel::Cancel;
use crate::engine::wit::execution::CallFacts;
use crate::engine::wit::session::{Command, ProjectService, ToolCall};
use crate::engine::{Budget, Engine};
use crate::report::Report;
use crate::session::{self, User};

struct Handler {
    service: ProjectService,
    tools: Vec<Tool>,
    stopping: Cancel,
    /// For the running call and those that wait.
    places: Semaphore,
    /// Held until a call's children are gone. It is given in the order asked.
    turn: Arc<Mutex<()>>,
}

/// Passes on what a call says that it is doing.
struct McpProgress(watch::Sender<String>);

impl User for McpProgress {
    fn tell(&mut self, bytes: &[u8]) {
        self.0.send_replace(String::from_utf8_lossy(bytes).trim_end().to_owned());
    }
}

pub fn serve(signals: &Cancel) -> Result<Report> {
    let service =
        Engine::new(Budget::ACTIONS)?.session(|it, store| it.call_describe_service(store))?;
    let handler = Arc::new(Handler {
        tools: serde_json::from_str(&service.tools)?,
        stopping: signals.child(),
        places: Semaphore::new(service.max_waiting as usize + 1),
        turn: Arc::default(),
        service,
    });
    let served = async {
        let (tools, stopping) = (Arc::clone(&handler), handler.stopping.clone());
        let max_bytes = handler.service.max_frame_bytes as usize;
        Ok(match Connection::open(tools, stdio::Input, stdio::Output, max_bytes, stopping).await {
            Ok(connection) => connection.finish().await,
            Err(closure) => closure,
        })
    };
    run(served, signals, &handler.stopping, &handler.turn)
}

impl Handler {
    async fn call(
        &self,
        request: CallToolRequestParams,
        cancel: Cancel,
        mut progress: McpProgress,
    ) -> Result<CallToolResult, ErrorData> {
        let turn = Arc::clone(&self.turn).lock_owned().await;
        let arguments = serde_json::Value::from(request.arguments.unwrap_or_default()).to_string();
        let work = tokio::task::spawn_blocking(move || {
            let _turn = turn;
            let call = Command::CallTool(ToolCall { name: request.name.into(), arguments });
            session::drive(&call, Path::new("."), &mut progress, &cancel)
        });
        let failed = |cause: String| ErrorData::internal_error(cause, None);
        let report = work.await.map_err(|error| failed(error.to_string()))?;
        serde_json::from_str(&report.stdout).map_err(|_| failed(report.stderr))
    }

    /// Never returns.
    async fn report_progress(
        &self,
        context: &RequestContext<RoleServer>,
        said: watch::Receiver<String>,
    ) {
        let interval = Duration::from_millis(self.service.progress_ms.into());
        for count in 1_u32.. {
            sleep(interval).await;
            if let Some(token) = context.meta.get_progress_token() {
                let progress = ProgressNotificationParam::new(token, count.into());
                let progress = progress.with_message(said.borrow().clone());
                let _ = context.peer.notify_progress(progress).await;
            }
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        server_config().with_instructions(&self.service.instructions)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.tools.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let place = self.places.try_acquire();
        admit(CallFacts {
            known_tool: self.tools.iter().any(|tool| tool.name == request.name),
            // These tools take arguments, and `call-tool` judges them.
            has_arguments: false,
            busy: place.is_err(),
            calls: 0,
            max_calls: None,
        })?;
        let (cancel, (sender, said)) =
            (self.stopping.child(), watch::channel("waiting".to_owned()));
        let result = tokio::select! {
            result = self.call(request, cancel.clone(), McpProgress(sender)) => Some(result),
            () = context.ct.cancelled() => None,
            () = self.report_progress(&context, said) => None,
        };
        // A call that is left behind keeps its turn until it has ended.
        cancel.cancel();
        result.unwrap_or_else(|| Err(ErrorData::internal_error("cancelled", None))).map(Into::into)
    }
}
