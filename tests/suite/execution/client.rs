//! A bare MCP client, which can send what no SDK would.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use serde_json::{Value, json};

use super::pty::PATIENCE;
use super::rig;
use crate::support::Ran;

pub const SELECTED: &str = "aegis_execute_selected";

pub struct Client {
    pub server: Child,
    lines: Receiver<String>,
    last_id: u64,
}

impl Client {
    pub fn start(mut command: Command) -> Self {
        command.stdin(Stdio::piped());
        let mut server = rig::start(command);
        let output = BufReader::new(server.stdout.take().unwrap());
        let (sender, lines) = mpsc::channel();
        thread::spawn(move || output.lines().try_for_each(|line| sender.send(line.unwrap())));
        Self { server, lines, last_id: 0 }
    }

    /// Started, and past the handshake.
    pub fn ready(command: Command) -> Self {
        let mut client = Self::start(command);
        assert_eq!(client.initialize("2025-11-25")["protocolVersion"], "2025-11-25");
        client
    }

    pub fn initialize(&mut self, version: &str) -> Value {
        let answer = self.request("initialize", hello(version));
        self.notify("notifications/initialized", json!({}));
        answer["result"].clone()
    }

    pub fn write(&mut self, text: &str) {
        self.server.stdin.as_mut().unwrap().write_all(text.as_bytes()).unwrap();
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.write(&format!("{}\n", json!({"jsonrpc": "2.0", "method": method, "params": params})));
    }

    /// Sends a request and returns its id.
    pub fn send(&mut self, method: &str, params: Value) -> u64 {
        self.last_id += 1;
        self.write(&format!("{}\n", frame(self.last_id, method, params)));
        self.last_id
    }

    #[track_caller]
    pub fn receive(&mut self) -> Value {
        serde_json::from_str(&self.lines.recv_timeout(PATIENCE).unwrap()).unwrap()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        let answer = self.receive();
        assert_eq!(answer["id"], id, "{answer}");
        answer
    }

    pub fn begin(&mut self, tool: &str) -> u64 {
        self.send("tools/call", json!({"name": tool}))
    }

    /// The whole answer to a call.
    pub fn call(&mut self, tool: &str) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": {}}))
    }

    /// The report of a call.
    #[track_caller]
    pub fn run(&mut self, tool: &str) -> Value {
        report(&self.call(tool))
    }

    pub fn disconnect(mut self) -> Ran {
        drop(self.server.stdin.take());
        self.wait()
    }

    /// Waits for a server that ends by itself. `stdout` is what was not received yet.
    pub fn wait(self) -> Ran {
        let ran = rig::finish(self.server);
        Ran { stdout: self.lines.iter().collect(), ..ran }
    }
}

pub fn frame(id: u64, method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub fn hello(version: &str) -> Value {
    json!({"protocolVersion": version, "capabilities": {}, "clientInfo": {"name": "t", "version": "1"}})
}

/// The parameters of a request in the protocol that has no handshake.
pub fn inline(version: &str) -> Value {
    json!({"_meta": {
        "io.modelcontextprotocol/protocolVersion": version,
        "io.modelcontextprotocol/clientCapabilities": {},
        "io.modelcontextprotocol/clientInfo": {"name": "t", "version": "1"},
    }})
}

/// The report in an answer, whose text, structure and `isError` must agree.
#[track_caller]
pub fn report(answer: &Value) -> Value {
    let result = &answer["result"];
    let text = result["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer}"));
    let report: Value = serde_json::from_str(text).unwrap();
    let mut structured = report.clone();
    if let Some(output) = result["content"][1].get("text") {
        structured["output"] = output.clone();
    }
    assert_eq!(result["structuredContent"], structured);
    assert_eq!(result["isError"], report["execution"]["exitCode"] != 0);
    report
}
