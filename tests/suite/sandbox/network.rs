//! Its own loopback, the ports that are relayed, and other programs' sockets.

use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use serde_json::json;

use super::rig::{Rig, eventually, in_sandbox};
use crate::confine::machine::Machine;
use crate::confine::site::assert_says;
use crate::support::Ran;

fn listen(rig: &Rig<'_>, name: &str) -> UnixListener {
    let listener = UnixListener::bind(rig.path(name)).unwrap();
    fs::set_permissions(rig.path(name), Permissions::from_mode(0o777)).unwrap();
    listener
}

#[test]
fn a_server_serves_the_next_command_and_the_machine_until_it_is_killed() {
    in_sandbox(|rig| {
        rig.with_probe();
        // It keeps the command's output open, and writes to it for each client.
        let mut server =
            rig.start("probe serve 127.0.0.1:0 > port & until [ -s port ]; do sleep 0.02; done");
        assert!(server.wait().unwrap().success());
        drop(server);
        let port: u16 = rig.read("project/port").trim().parse().unwrap();
        rig.prints(&format!("probe tcp 127.0.0.1:{port}"));
        let status = rig.status();
        assert_eq!(status["ports"], json!([{"port": port, "published": true}]));
        let mut client = TcpStream::connect(("127.0.0.1", port)).unwrap();
        client.write_all(b"hello").unwrap();
        client.shutdown(std::net::Shutdown::Write).unwrap();
        let mut answer = String::new();
        client.read_to_string(&mut answer).unwrap();
        assert_eq!(answer, "hello");
        assert_says(
            &rig.run(&["sandbox", "status"]),
            0,
            &["probe serve", &format!("127.0.0.1:{port}")],
        );
        // As `lsof` finds it.
        let id = &status["processes"][0]["pid"];
        rig.prints(&format!("ls -l /proc/{id}/fd | grep socket; kill {id}"));
        eventually("the port is free", || rig.status()["ports"] == json!([]));
    });
}

#[test]
fn the_machines_ports_are_closed_unless_the_rules_open_them() {
    in_sandbox(|rig| {
        rig.with_probe();
        let servers = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [listed, other] = servers.each_ref().map(|server| server.local_addr().unwrap());
        let [to_listed, to_other] = [listed, other].map(|address| format!("probe tcp {address}"));
        assert_says(
            &rig.inside(&to_listed),
            1,
            &[&format!("the machine's port {}", listed.port())],
        );

        rig.rules(&json!({"sandbox": {"ports": [listed.port()]}}));
        rig.attempts(&[(&to_listed, true), (&to_other, false)]);
        servers[0].accept().unwrap();
        rig.prints(&format!(
            "probe serve {other} > port 2>&1 & until [ -s port ]; do sleep 0.02; done"
        ));
        assert_eq!(rig.status()["ports"], json!([{"port": other.port(), "published": false}]));

        rig.rules(&json!({"sandbox": {"network": true}}));
        assert_says(
            &rig.inside(&to_other),
            0,
            &["the sandbox was restarted, which ended 1 command"],
        );
        servers[1].accept().unwrap();
    });
}

#[test]
fn only_the_sandboxs_own_sockets_can_be_reached() {
    for machine in [Machine::Whole, Machine::OldLandlock] {
        in_sandbox(|rig| {
            rig.with_probe();
            rig.scratch.write("run/a", "");
            let _early = listen(rig, "run/early");
            let name = rig.path("abstract");
            let _abstract =
                UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
            // The holder takes its Landlock when it starts.
            let own = "probe serve-unix ../own > /dev/null 2>&1 & until [ -e ../own ]; do sleep 0.02; done";
            assert_eq!(machine.run(rig.script(own)).status, 0);
            rig.attempts(&[
                ("probe unix ../own && probe own-unix ../another && probe own-pair", true),
                ("probe unix ../run/early", false),
                ("rm ../run/early", false),
                ("mv ../run ../moved", false),
                (&format!("probe abstract {name}"), false),
            ]);
            let waiting = rig.start("read go; probe unix ../run/late");
            let _late = listen(rig, "run/late");
            let ran = Ran::from(waiting.wait_with_output().unwrap());
            assert_eq!(ran.status == 0, machine.landlock() < 9, "{ran:?}");
        });
    }
}
