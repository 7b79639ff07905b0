//! The MCP routes: servers on stdio, review brokers on loopback, and the relay to a broker.

mod broker;
mod connection;
mod endpoint;
mod handler;
mod outbox;
pub mod project;
mod relay;
pub mod stdio;
mod toolbox;

use std::future;
use std::io::{Read, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use rmcp::ErrorData;
use rmcp::model::{ErrorCode, Implementation, ServerCapabilities, ServerConfig};
use tokio::sync::Mutex;
use tokio::time::sleep;

use self::broker::Listener;
use self::connection::Connection;
use self::handler::Handler;
use self::toolbox::Toolbox;
pub use self::toolbox::{Options, Source};
use crate::cancel::Cancel;
use crate::console;
use crate::engine::wit::actions::CatalogRoute;
use crate::engine::wit::execution::{CallFacts, Closure};
use crate::engine::{Budget, Engine};
use crate::report::Report;

/// How long an idle server may miss a signal. A running call sees it on its own.
const TICK: Duration = Duration::from_millis(100);

/// Serves one connection: on stdio, or as a review broker if there is an `endpoint`.
pub fn serve(options: Options, endpoint: Option<&Path>, signals: &Cancel) -> Report {
    Report::or_unavailable(try_serve(options, endpoint, signals))
}

/// `holdshort mcp-connect`.
pub fn relay(endpoint: &Path) -> Report {
    Report::or_unavailable(endpoint::read(endpoint).and_then(|read| match read {
        Ok(endpoint) => close(relay::run(&endpoint)),
        Err(refusal) => Ok(Report::new(refusal)),
    }))
}

fn try_serve(options: Options, endpoint: Option<&Path>, signals: &Cancel) -> Result<Report> {
    let route = if endpoint.is_some() { CatalogRoute::McpReview } else { CatalogRoute::McpStdio };
    let lifetime = options.max_lifetime;
    let toolbox = match Toolbox::bind(route, options, signals)? {
        Ok(toolbox) => toolbox,
        Err(refusal) => return Ok(Report::new(refusal)),
    };
    console::note(&toolbox.service.warnings);
    let handler = Arc::new(Handler::new(toolbox, signals.child()));
    let served = async {
        tokio::select! {
            biased;
            () = expiry(lifetime) => Ok(Closure::LifetimeOver),
            closure = connect(&handler, endpoint) => closure,
        }
    };
    run(served, signals, &handler.stopping, &handler.turn)
}

/// Runs a server until it ends or a signal comes. Returns when no child is left, and none can follow.
fn run(
    served: impl Future<Output = Result<Closure>>,
    signals: &Cancel,
    stopping: &Cancel,
    turn: &Mutex<()>,
) -> Result<Report> {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_all().build() else {
        return close(Closure::TransportFailed);
    };
    let closure = runtime.block_on(async {
        let closure = tokio::select! {
            biased;
            () = cancelled(signals) => Ok(Closure::Cancelled),
            closure = served => closure,
        };
        stopping.cancel();
        drop(turn.lock().await);
        closure
    });
    // The connection may have seen a signal first, and ended as if the client had left.
    close(if signals.is_cancelled() { Closure::Cancelled } else { closure? })
}

async fn connect(handler: &Arc<Handler>, endpoint: Option<&Path>) -> Result<Closure> {
    let Some(path) = endpoint else {
        return Ok(match open(handler, stdio::Input, stdio::Output).await {
            Ok(connection) => connection.finish().await,
            Err(closure) => closure,
        });
    };
    let (mut listener, _file) = match Listener::open(path).await? {
        Ok(opened) => opened,
        Err(closure) => return Ok(closure),
    };
    while let Some((input, output)) = listener.authenticate().await {
        match open(handler, input, output).await {
            // The official TypeScript client probes through a relay of its own, then starts another.
            Ok(connection) if connection.was_probe() => {}
            Ok(connection) => {
                drop(listener);
                return Ok(connection.finish().await);
            }
            Err(closure) => return Ok(closure),
        }
    }
    Ok(Closure::AttemptsSpent)
}

async fn open(
    handler: &Arc<Handler>,
    input: impl Read + Send + 'static,
    output: impl Write + Send + 'static,
) -> Result<Connection<Arc<Handler>>, Closure> {
    let max_frame_bytes = handler.toolbox.service.max_frame_bytes as usize;
    Connection::open(Arc::clone(handler), input, output, max_frame_bytes, handler.stopping.clone())
        .await
}

/// Asks the evaluator whether a tool call may go ahead.
fn admit(facts: CallFacts) -> Result<(), ErrorData> {
    Engine::new(Budget::ACTIONS)
        .and_then(|mut engine| engine.execution(|it, store| it.call_admit_call(store, facts)))
        .map_err(|_| no_answer())?
        .map_err(|error| ErrorData::new(ErrorCode(error.code), error.message, None))
}

fn no_answer() -> ErrorData {
    ErrorData::internal_error("the evaluator gave no answer", None)
}

fn server_config() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("holdshort", env!("CARGO_PKG_VERSION")))
}

async fn cancelled(signals: &Cancel) {
    while !signals.is_cancelled() {
        sleep(TICK).await;
    }
}

async fn expiry(lifetime: Option<Duration>) {
    match lifetime {
        Some(lifetime) => sleep(lifetime).await,
        None => future::pending().await,
    }
}

fn close(why: Closure) -> Result<Report> {
    Engine::new(Budget::ACTIONS)?.execution(|it, store| it.call_close(store, why)).map(Report::new)
}
