//! Clients that flood, stop reading or reuse ids, on stdio and through the relay.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, PipeReader, PipeWriter, Read, Write};
use std::process::{Child, Command, Stdio};

use rustix::fs::{OFlags, fcntl_setfl};
use rustix::io::ioctl_fionread;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::client::{Client, SELECTED, frame, hello, report};
use super::review::Broker;
use super::rig::*;
use crate::support::{Ran, Scratch};

/// Runs `test` on what a client would start: a server, and then a relay to a broker.
fn on_both_routes(script: &str, test: impl Fn(&Scratch, Command, Option<&mut Broker<'_>>)) {
    let scratch = scripted(script, "allow");
    test(&scratch, route(&scratch, "mcp-stdio", &[]), None);
    let scratch = scripted(script, "allow");
    let mut broker = Broker::start(&scratch);
    test(&scratch, broker.relay(), Some(&mut broker));
    assert_eq!(broker.finish().status, 0);
}

/// A client that reads only when it is told to.
struct Deaf {
    server: Child,
    input: PipeWriter,
    output: BufReader<PipeReader>,
}

impl Deaf {
    fn start(mut command: Command, flags: OFlags) -> Self {
        let ((stdin, input), (output, stdout)) = (io::pipe().unwrap(), io::pipe().unwrap());
        fcntl_setfl(&stdin, flags).unwrap();
        fcntl_setfl(&stdout, flags).unwrap();
        let server = command.stdin(stdin).stdout(stdout).stderr(Stdio::piped()).spawn().unwrap();
        drop(command);
        let mut client = Self { server, input, output: BufReader::new(output) };
        client.send(&frame(0, "initialize", hello("2025-11-25")), 1);
        assert!(client.receive()["result"].is_object());
        client
    }

    fn send(&mut self, message: &Value, times: usize) {
        let line = format!("{message}\n");
        (0..times).for_each(|_| self.input.write_all(line.as_bytes()).unwrap());
    }

    fn receive(&mut self) -> Value {
        serde_json::from_str(&self.output.by_ref().lines().next().unwrap().unwrap()).unwrap()
    }

    /// Closes the server's stdin, and leaves its stdout open and unread.
    fn disconnect(self) -> Ran {
        drop(self.input);
        finish(self.server)
    }
}

fn call(id: u64) -> Value {
    frame(id, "tools/call", json!({"name": SELECTED}))
}

fn cancel(id: u64) -> Value {
    json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}})
}

/// A request whose answer has 10 kB.
fn wide_ping() -> Value {
    json!({"jsonrpc": "2.0", "id": "x".repeat(10_000), "method": "ping"})
}

/// The most memory that the process has held, in MiB.
fn peak(process: &Child) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    let kib = status.split("VmHWM:").nth(1).unwrap().split_whitespace().next().unwrap();
    kib.parse::<u64>().unwrap() >> 10
}

#[test]
fn a_client_that_reads_nothing_can_cancel_and_disconnect() {
    for cancels in [true, false] {
        on_both_routes(FAMILY, |scratch, command, mut broker| {
            let mut client = Deaf::start(command, OFlags::empty());
            client.send(&call(1), 1);
            broker.iter_mut().for_each(|it| it.confirm());
            let pids = family(scratch);
            let held =
                |client: &Deaf| peak(broker.as_ref().map_or(&client.server, |it| &it.process));
            let before = held(&client);
            client.send(&wide_ping(), 3000);
            client.send(&json!({"not": "a request"}), 1000);
            assert!(held(&client) < before + 16 && pids.iter().copied().all(is_running));
            if cancels {
                client.send(&cancel(1), 1);
                assert_gone(&pids);
            }
            let ran = client.disconnect();
            assert!(ran.status == 0 && ran.stderr.contains("not delivered"), "{ran:?}");
            assert_gone(&pids);
            match broker {
                Some(broker) => drop(broker.pty.expect("requests are dropped")),
                None => assert!(ran.stderr.contains("requests are dropped"), "{ran:?}"),
            }
        });
    }
}

#[test]
fn a_dropped_call_does_not_run_and_a_client_that_reads_again_is_served() {
    let scratch = scripted(MARK, "allow");
    let mut client = Deaf::start(route(&scratch, "mcp-stdio", &[]), OFlags::empty());
    client.send(&wide_ping(), 600);
    client.send(&call(1), 1);
    // More than the pipe and the server's read-ahead hold, so the call has been seen.
    client.send(&wide_ping(), 50);
    (0..400).for_each(|_| assert!(client.receive()["result"].is_object()));
    client.send(&call(2), 1);
    let answer = std::iter::repeat_with(|| client.receive()).find(|it| it["id"].is_u64()).unwrap();
    assert_eq!((&answer["id"], runs(&scratch)), (&json!(2), 1));
    client.disconnect();
}

#[test]
fn a_late_reader_loses_nothing_on_blocking_and_non_blocking_streams() {
    for flags in [OFlags::empty(), OFlags::NONBLOCK] {
        on_both_routes(MARK, |_, command, _| {
            let mut client = Deaf::start(command, flags);
            client.send(&wide_ping(), 200);
            let Deaf { server, input, output } = client;
            drop(input);
            let answer = json!({"jsonrpc": "2.0", "id": wide_ping()["id"], "result": {}});
            let answers = output.lines().map(|it| serde_json::from_str(&it.unwrap()).unwrap());
            assert_eq!(answers.filter(|it: &Value| *it == answer).count(), 200);
            assert_eq!(finish(server), Ran { status: 0, stdout: "".into(), stderr: "".into() });
        });
    }
}

#[test]
fn cancelled_calls_do_not_pile_up() {
    // The grandchild keeps the pipes open, so the first call is slow to give up its turn.
    let scratch = scripted(
        "test -e pids && exit; setsid sleep 5 & echo $$ > draft; mv draft pids; wait",
        "allow",
    );
    let mut client = Client::ready(route(&scratch, "mcp-stdio", &[]));
    let first = client.begin(SELECTED);
    family(&scratch);
    let before = peak(&client.server);
    client.write(&format!("{}\n", cancel(first)));
    let mut padded = call(7);
    padded["params"]["_meta"] = json!({"padding": "x".repeat(10_000)});
    client.write(&format!("{padded}\n{}\n", cancel(7)).repeat(2000));
    let last = client.send("ping", json!({}));
    while client.receive()["id"] != last {}
    assert!(peak(&client.server) < before + 8);
    assert_eq!(client.disconnect().status, 0);
}

#[test]
fn a_reused_id_neither_ends_a_call_nor_keeps_it_from_being_cancelled() {
    on_both_routes(&format!("test -e pids && exit; {FAMILY}"), |scratch, command, mut broker| {
        let mut client = Client::ready(command);
        client.write(&format!("{}\n", call(7)));
        broker.iter_mut().for_each(|it| it.confirm());
        let pids = family(scratch);
        client.write(&format!("{}\n", frame(7, "ping", json!({}))));
        assert_eq!(client.receive(), json!({"jsonrpc": "2.0", "id": 7, "result": {}}));
        client.write(&format!("{}\n", call(7)));
        assert_eq!(client.receive()["error"]["code"], -32000);
        assert!(pids.iter().copied().all(is_running));
        // The new call must get its own result, and not the cancelled one's.
        client.write(&format!("{}\n{}\n", cancel(7), call(7)));
        broker.iter_mut().for_each(|it| it.confirm());
        let answer = client.receive();
        assert_eq!(
            (&answer["id"], &report(&answer)["reason"]),
            (&json!(7), &json!("child-exited"))
        );
        assert_gone(&pids);
        assert_eq!(client.disconnect().stdout, "");
    });
}

#[test]
fn an_oversized_request_is_answered_wherever_its_id_stands() {
    on_both_routes(MARK, |scratch, command, _| {
        let mut client = Client::ready(command);
        let method = r#""jsonrpc":"2.0","method":"tools/call""#;
        let decoys = r#"\",\"id\":9,}\\"#.repeat(2000);
        let params = format!(r#""params":{{"id":8,"name":"{SELECTED}","x":[{{}},"{decoys}"]}}"#);
        let (nested, keys) = ("[".repeat(50_000) + &"]".repeat(50_000), r#""k":0,"#.repeat(5000));
        let long = "x".repeat(20_000);
        for (members, id) in [
            (format!(r#""id":1,{method},{params}"#), json!(1)),
            (format!(r#"{method},{params},"id":2"#), json!(2)),
            (format!(r#"{params} , "id" : "a, \":}}" , {method}"#), json!("a, \":}")),
            (format!(r#""id":3,{params},{method}"#), json!(3)),
            (format!(r#"{method},"params":{nested},"\u0069d":4"#), json!(4)),
            (format!(r#"{method},{keys}"{long}":0,"id":5"#), json!(5)),
            (format!(r#"{method},"id":"{long}""#), Value::Null),
        ] {
            client.write(&format!("{{{members}}}\r\n"));
            let answer = client.receive();
            assert_eq!((&answer["id"], &answer["error"]["code"]), (&id, &json!(-32600)));
        }
        // A notification, an answer and noise get none.
        client
            .write(&format!("{{{method},{params}}}\n{{\"result\":\"{long}\",\"id\":6}}\n{long}\n"));
        assert_eq!(client.request("ping", json!({}))["result"], json!({}));
        assert_eq!((client.disconnect().status, runs(scratch)), (0, 0));
    });
}

#[test]
fn an_invalid_request_is_answered_under_its_id() {
    let scratch = scripted(MARK, "allow");
    let mut client = Client::ready(route(&scratch, "mcp-stdio", &[]));
    client.write("{\"jsonrpc\":\"1.0\",\"id\":7,\"method\":\"ping\"}\n");
    let answer = client.receive();
    assert_eq!((&answer["id"], &answer["error"]["code"]), (&json!(7), &json!(-32600)));
}

#[test]
fn a_signal_ends_a_server_whose_stdout_is_stalled() {
    let scratch = scripted(FAMILY, "allow");
    let mut client = Deaf::start(route(&scratch, "mcp-stdio", &[]), OFlags::empty());
    client.send(&call(1), 1);
    let pids = family(&scratch);
    client.send(&wide_ping(), 100);
    until("a full pipe", || ioctl_fionread(client.output.get_ref()).unwrap() > 30_000);
    signal(&client.server, Signal::TERM);
    assert_eq!(finish(client.server).status, 2);
    assert_gone(&pids);
}

#[test]
fn a_closed_or_failing_stdout_ends_the_server_and_is_named() {
    let scratch = scripted(FAMILY, "allow");
    let mut client = Deaf::start(route(&scratch, "mcp-stdio", &[]), OFlags::empty());
    client.send(&call(1), 1);
    let pids = family(&scratch);
    drop(client.output);
    client.input.write_all(format!("{}\n", wide_ping()).repeat(2).as_bytes()).unwrap();
    let ran = finish(client.server);
    assert!(ran.status == 0 && ran.stderr.contains("not delivered"), "{ran:?}");
    assert_gone(&pids);

    let mut command = route(&scratch, "mcp-stdio", &[]);
    command.stdin(Stdio::piped()).stdout(File::create("/dev/full").unwrap());
    let mut server = command.stderr(Stdio::piped()).spawn().unwrap();
    writeln!(server.stdin.as_mut().unwrap(), "{}", wide_ping()).unwrap();
    let ran = finish(server);
    assert!(ran.status == 2 && ran.stderr.contains("the connection failed"), "{ran:?}");
}
