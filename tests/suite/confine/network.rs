//! Sockets, against servers that each test runs on the loopback and in its own folder.

use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use serde_json::json;

use super::site::{ALL, Site, on};

/// Since these versions, Landlock tells a check's own sockets from those outside.
const ABSTRACT_SOCKETS: i64 = 6;
const NAMED_SOCKETS: i64 = 9;

fn with_and_without_network(test: impl Fn(&mut Site, bool)) {
    on(ALL, |site| {
        site.with_probe();
        for network in [false, true] {
            site.policy = json!({"confine": {"network": network}});
            test(site, network);
        }
    });
}

#[test]
fn tcp_and_udp_reach_an_outside_server_only_with_the_network_key() {
    with_and_without_network(|site, network| {
        let (tcp, udp) =
            (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
        let open = network || site.is_bare();
        site.assert_works(&[
            (&format!("probe tcp {}", tcp.local_addr().unwrap()), open),
            // A datagram to a private loopback is sent, and lost.
            (&format!("probe udp {}", udp.local_addr().unwrap()), open || site.is_isolated()),
        ]);
        udp.set_nonblocking(true).unwrap();
        assert_eq!(udp.recv(&mut [0]).is_ok(), open);
    });
}

#[test]
fn outside_unix_sockets_are_closed_either_way() {
    with_and_without_network(|site, network| {
        let [named, datagram, agent] =
            ["named", "datagram", "agent"].map(|it| site.path(&format!("{it}-{network}")));
        let _servers = (
            UnixListener::bind(&named).unwrap(),
            UnixDatagram::bind(&datagram).unwrap(),
            UnixListener::bind(&agent).unwrap(),
            UnixListener::bind_addr(&SocketAddr::from_abstract_name(&named).unwrap()).unwrap(),
        );
        site.variables.push(("SSH_AUTH_SOCK", agent.clone()));
        let open_before = |version: i64| site.is_isolated() && site.machine.landlock() < version;
        site.assert_works(&[
            (&format!("probe unix {agent}"), site.is_bare()),
            (&format!("probe unix {named}"), site.is_bare() || open_before(NAMED_SOCKETS)),
            (&format!("probe pair {datagram}"), site.is_bare() || open_before(NAMED_SOCKETS)),
            (
                &format!("probe abstract {named}"),
                site.is_bare() || network && open_before(ABSTRACT_SOCKETS),
            ),
        ]);
    });
}

#[test]
fn an_outside_socket_in_the_project_is_closed_too() {
    on(ALL, |site| {
        site.with_probe();
        let _server = UnixListener::bind(site.path("project/socket.tmp")).unwrap();
        site.assert_works(&[("probe unix socket.tmp", site.is_bare())]);
    });
}

#[test]
fn a_checks_own_servers_work_where_they_can_be_told_apart() {
    with_and_without_network(|site, network| {
        let has_sockets = site.is_isolated() || site.is_bare();
        site.assert_works(&[
            ("probe own-tcp", has_sockets || network),
            (
                "rm -f s.tmp; probe own-unix s.tmp",
                has_sockets || site.machine.landlock() >= NAMED_SOCKETS,
            ),
            ("probe own-pair", true),
        ]);
    });
}
