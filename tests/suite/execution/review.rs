//! The review broker and its relay. Every socket here leads to a broker that the test started.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::{Child, Command};

use serde_json::{Value, json};

use super::client::{Client, SELECTED, frame, hello, inline, report};
use super::pty::{PATIENCE, Pty};
use super::rig::*;
use super::terminal::yes;
use crate::support::{Ran, Scratch};

pub struct Broker<'a> {
    scratch: &'a Scratch,
    pub pty: Pty,
    pub process: Child,
    endpoint: Value,
}

impl<'a> Broker<'a> {
    pub fn start(scratch: &'a Scratch) -> Self {
        Self::from(scratch, route(scratch, "mcp-review", &["e.json"]))
    }

    fn from(scratch: &'a Scratch, command: Command) -> Self {
        let mut pty = Pty::new();
        let process = pty.spawn(command);
        pty.expect("Waiting for a client");
        let endpoint = serde_json::from_slice(&fs::read(scratch.path("e.json")).unwrap()).unwrap();
        Self { scratch, pty, process, endpoint }
    }

    pub fn relay(&self) -> Command {
        self.scratch.command(&["mcp-connect", "e.json"])
    }

    fn knock(&self, text: &str) -> TcpStream {
        let port = self.endpoint["port"].as_u64().unwrap() as u16;
        let mut socket = TcpStream::connect(("127.0.0.1", port)).unwrap();
        socket.set_read_timeout(Some(PATIENCE)).unwrap();
        socket.write_all(text.as_bytes()).unwrap();
        socket
    }

    pub fn confirm(&mut self) {
        let yes = yes(&mut self.pty);
        self.pty.press(&yes);
    }

    /// Waits for its end, which must take the endpoint file along.
    pub fn finish(mut self) -> Ran {
        let ran = self.pty.finish(self.process);
        assert!(!self.scratch.path("e.json").exists());
        ran
    }
}

#[track_caller]
fn assert_closed(mut socket: TcpStream) {
    let read = socket.read(&mut [0]).map_err(|error| error.kind());
    assert!(matches!(read, Ok(0) | Err(std::io::ErrorKind::ConnectionReset)), "{read:?}");
}

#[test]
fn each_call_needs_its_own_yes() {
    let scratch = cataloged(&[("a", MARK, "allow"), ("q", MARK, "ask"), ("d", MARK, "deny")]);
    let command = scratch.command(&["--action-mcp-catalog-review", "c.json", "e.json"]);
    let mut broker = Broker::from(&scratch, command);
    assert_eq!(fs::metadata(scratch.path("e.json")).unwrap().permissions().mode() & 0o777, 0o600);
    let mut client = Client::ready(broker.relay());
    assert_not_started(&client.run("aegis_action_d"), "policy-deny");
    assert!(!broker.pty.expect("result: policy-deny").contains("RUN"));
    for (tool, decision) in [("aegis_action_a", "allow"), ("aegis_action_q", "ask")] {
        client.begin(tool);
        broker.confirm();
        let report = report(&client.receive());
        assert!(report["authorization"] == "operator-confirmed");
        assert_eq!(report["policyDecision"], decision);
        broker.pty.expect("result: child-exited, exit code 0");
    }
    client.begin("aegis_action_a");
    yes(&mut broker.pty);
    broker.pty.press("no\n");
    assert_not_started(&report(&client.receive()), "confirmation-denied");
    assert_eq!((client.disconnect().status, runs(&scratch)), (0, 2));
    let ran = broker.finish();
    assert_eq!(
        (ran.status, &*ran.stdout),
        (0, "{\"mode\":\"action-mcp-review\",\"ready\":true}\n")
    );
}

#[test]
fn a_cancelled_calls_prompt_is_withdrawn() {
    let scratch = scripted(MARK, "ask");
    let mut broker = Broker::start(&scratch);
    let mut client = Client::ready(broker.relay());
    let id = client.begin(SELECTED);
    let late = yes(&mut broker.pty);
    client.notify("notifications/cancelled", json!({"requestId": id}));
    broker.pty.expect("result: action-cancelled");
    broker.pty.press(&late);
    broker.pty.expect(late.trim_end());
    client.begin(SELECTED);
    broker.confirm();
    assert_eq!(report(&client.receive())["reason"], "child-exited");
    client.begin(SELECTED);
    yes(&mut broker.pty);
    client.disconnect();
    assert_eq!((broker.finish().status, runs(&scratch)), (0, 1));
}

#[test]
fn a_change_seen_after_a_no_still_revokes() {
    let scratch = scripted(MARK, "ask");
    let mut broker = Broker::start(&scratch);
    let mut client = Client::ready(broker.relay());
    client.begin(SELECTED);
    yes(&mut broker.pty);
    scratch.write("p.json", "");
    broker.pty.press("no\n");
    assert_not_started(&report(&client.receive()), "confirmation-denied");
    select(&scratch, &shell(&scratch, MARK), "ask");
    assert_not_started(&client.run(SELECTED), "configuration-changed");
    client.disconnect();
    broker.finish();
}

#[test]
fn a_killed_relay_or_ctrl_c_ends_the_group() {
    for is_relay_killed in [true, false] {
        let scratch = scripted(FAMILY, "ask");
        let mut broker = Broker::start(&scratch);
        let mut client = Client::ready(broker.relay());
        client.begin(SELECTED);
        broker.confirm();
        let pids = family(&scratch);
        if is_relay_killed {
            client.server.kill().unwrap();
        } else {
            broker.pty.press("\x03");
        }
        let statuses = (broker.finish().status, client.wait().status);
        assert_eq!(statuses, if is_relay_killed { (0, -1) } else { (2, 2) });
        assert_gone(&pids);
    }
}

#[test]
fn a_wrong_token_or_none_closes_only_that_socket() {
    let scratch = scripted(MARK, "ask");
    let broker = Broker::start(&scratch);
    let token = broker.endpoint["token"].as_str().unwrap();
    for wrong in [format!("{}\n", "0".repeat(64)), format!("{token}x"), "\n".into(), "".into()] {
        assert_closed(broker.knock(&wrong));
    }
    let socket =
        broker.knock(&format!("{token}\n{}\n", frame(1, "initialize", hello("2025-11-25"))));
    let mut answer = String::new();
    BufReader::new(&socket).read_line(&mut answer).unwrap();
    assert!(answer.contains("\"protocolVersion\":\"2025-11-25\""));
    drop(socket);
    assert_eq!(broker.finish().status, 0);
}

#[test]
fn a_fifth_pending_connection_is_closed_and_eight_attempts_end_the_broker() {
    let scratch = scripted(MARK, "ask");
    let broker = Broker::start(&scratch);
    let silent = [0; 4].map(|_| broker.knock(""));
    assert_closed(broker.knock(&format!("{}\n", broker.endpoint["token"].as_str().unwrap())));
    silent.into_iter().for_each(assert_closed);
    (0..3).for_each(|_| assert_closed(broker.knock("wrong\n")));
    let ran = broker.finish();
    assert!(ran.status == 2 && ran.stderr.contains("too many connections"), "{ran:?}");
}

#[test]
fn a_discovery_probe_does_not_spend_the_one_connection() {
    let scratch = scripted(MARK, "deny");
    let broker = Broker::start(&scratch);
    let mut probe = Client::start(broker.relay());
    assert!(probe.request("server/discover", inline("2026-07-28"))["result"].is_object());
    probe.disconnect();
    let mut client = Client::ready(broker.relay());
    assert_not_started(&client.run(SELECTED), "policy-deny");
    let second = Client::start(broker.relay()).wait();
    assert!(second.status == 2 && second.stderr.contains("no broker listens"), "{second:?}");
    client.disconnect();
    assert_eq!(broker.finish().status, 0);
}

#[test]
fn an_endpoint_that_is_not_ours_is_left_alone() {
    let scratch = scripted(MARK, "ask");
    scratch.write("taken", "mine");
    symlink("target", scratch.path("link")).unwrap();
    for (name, words) in [("taken", "exists"), ("link", "exists"), ("no/e", "not be created")] {
        let mut pty = Pty::new();
        let process = pty.spawn(route(&scratch, "mcp-review", &[name]));
        let ran = pty.finish(process);
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(words), "{ran:?}");
    }
    assert_eq!(fs::read(scratch.path("taken")).unwrap(), b"mine");
    assert_eq!(fs::read_dir(scratch.root()).unwrap().count(), 4);

    for is_replaced in [true, false] {
        let Broker { mut pty, process, .. } = Broker::start(&scratch);
        let path = scratch.path("e.json");
        if is_replaced {
            fs::copy(&path, scratch.path("twin")).unwrap();
            fs::rename(scratch.path("twin"), &path).unwrap();
        } else {
            fs::write(&path, "rewritten").unwrap();
        }
        pty.press("\x03");
        pty.finish(process);
        fs::remove_file(path).expect("the file is still there");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_ready_line_that_is_stuck_or_lost_is_named_and_holds_nothing_up() {
    for stdout in ["exec >/dev/full", "mkfifo full; exec 1<>full; head -c 65536 /dev/zero"] {
        let scratch = scripted(MARK, "ask");
        let mut command = Command::new("/bin/sh");
        let script = format!("{stdout}; exec \"$0\" mcp-review p.json r.json e.json");
        command.args(["-c", &script, crate::support::BINARY]).current_dir(scratch.root());
        let mut broker = Broker::from(&scratch, command);
        broker.pty.press("\x03");
        let ran = broker.finish();
        assert!(ran.status == 2 && ran.stderr.contains("ready line was not delivered"), "{ran:?}");
    }
}

#[test]
fn a_broker_needs_a_terminal() {
    let scratch = scripted(MARK, "ask");
    let ran = finish(start(route(&scratch, "mcp-review", &["e.json"])));
    assert!(
        ran.status == 2 && ran.stdout.is_empty() && ran.stderr.starts_with("terminal-required")
    );
    assert!(!scratch.path("e.json").exists());
}

#[test]
fn the_relay_refuses_a_bad_endpoint_file_and_reports_a_refused_token() {
    let scratch = scripted(MARK, "ask");
    let mut broker = Broker::start(&scratch);
    for (key, value, words) in [
        ("host", json!("127.0.0.1"), "unknown key"),
        ("port", json!("CANARY"), "expected an unsigned integer"),
        ("token", json!("CANARY"), "expected 64 lowercase hex digits"),
        ("token", json!("0".repeat(64)), "refused the token"),
    ] {
        let mut endpoint = broker.endpoint.clone();
        endpoint[key] = value;
        scratch.write_json("bad.json", &endpoint);
        let ran = Client::start(scratch.command(&["mcp-connect", "bad.json"])).wait();
        assert!(ran.status == 2 && ran.stdout.is_empty() && ran.stderr.contains(words), "{ran:?}");
        assert!(!ran.stderr.contains("CANARY"));
    }
    broker.pty.press("\x03");
    broker.finish();
}
