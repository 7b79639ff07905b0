//! The endpoint file, through which a relay finds a review broker. It cannot name a host.

use super::server::{interrupted, stop};
use crate::actions::guard;
use crate::document::kind::Kind;
use crate::json::Node;
use crate::wit::actions::Interruption;
use crate::wit::execution::{Broker, Endpoint, EndpointObservation};
use crate::wit::types::{Output, Runtime};

const TOKEN_DIGITS: usize = 64;
const MAX_ATTEMPTS: u32 = 8;
const MAX_PENDING: u32 = 4;
const GREETING_MS: u32 = 3_000;

pub fn open_broker(port: u16, secret: (u64, u64, u64, u64)) -> Broker {
    let token = <[u64; 4]>::from(secret).map(|part| format!("{part:016x}")).concat();
    Broker {
        file: format!("{{\"schemaVersion\":1,\"port\":{port},\"token\":\"{token}\"}}\n"),
        endpoint: at(port, &token),
        ready: Output {
            out: "{\"mode\":\"action-mcp-review\",\"ready\":true}\n".to_owned(),
            err: "Waiting for a client. Each of its calls is shown here for you to confirm.\n"
                .to_owned(),
            status: 0,
        },
        max_attempts: MAX_ATTEMPTS,
        max_pending: MAX_PENDING,
        greeting_timeout_ms: GREETING_MS,
    }
}

pub fn read_endpoint(
    runtime: Runtime,
    observation: &EndpointObservation,
) -> Result<Endpoint, Output> {
    guard(runtime).ok_or_else(|| interrupted(Interruption::Guarded))?;
    match observation {
        EndpointObservation::Interrupted(interruption) => Err(interrupted(*interruption)),
        EndpointObservation::Read(file) => {
            Kind::Endpoint.read(file, endpoint).map_err(|rejection| {
                stop(&format!("endpoint: {}; a running review broker writes it", rejection.first()))
            })
        }
    }
}

/// The schema of an endpoint file.
pub fn endpoint(root: Node<'_>) -> Option<Endpoint> {
    let [schema_version, port, token_node] = root.fields(["schemaVersion", "port", "token"]);
    schema_version.version(1);
    let (port, token) = (port.unsigned(1..=u16::MAX.into()), token(token_node));
    Some(at(port?.try_into().ok()?, token?))
}

fn token(node: Node<'_>) -> Option<&str> {
    let token = node.text()?;
    let is_hex = token.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    if is_hex && token.len() == TOKEN_DIGITS {
        return Some(token);
    }
    node.refuse("expected 64 lowercase hex digits", "let the review broker write this file")
}

fn at(port: u16, token: &str) -> Endpoint {
    Endpoint { port, greeting: format!("{token}\n") }
}
