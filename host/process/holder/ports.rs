//! Relaying TCP between the sandbox's loopback and the machine's.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::io::{self, ErrorKind};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fs, thread};

use super::{calls, wire};

const LOOPBACKS: [IpAddr; 2] = [IpAddr::V4(Ipv4Addr::LOCALHOST), IpAddr::V6(Ipv6Addr::LOCALHOST)];
/// A socket's state in the kernel's tables.
const LISTENING: &str = "0A";
const MAX_PUBLISHED: usize = 256;
const AFTER_SHORTAGE: Duration = Duration::from_millis(50);

pub struct Relay {
    /// The holder makes the sockets that belong to the sandbox's network.
    holder: Mutex<UnixStream>,
    /// That network's `/proc/net`.
    tables: PathBuf,
    inwards: Vec<u16>,
    published: Mutex<BTreeMap<u16, Vec<Door>>>,
}

/// A listener whose thread ends when this is dropped.
struct Door(TcpStream);

impl Relay {
    pub fn new(holder: UnixStream, tables: PathBuf, inwards: Vec<u16>) -> Self {
        Self { holder: Mutex::new(holder), tables, inwards, published: Mutex::default() }
    }

    pub fn open_inwards(&self) -> io::Result<()> {
        for &port in &self.inwards {
            for address in LOOPBACKS.map(|ip| SocketAddr::new(ip, port)) {
                let listener = self.socket_inside(address);
                match listener.and_then(|socket| calls::listen(&socket, address).map(|()| socket)) {
                    Ok(socket) => {
                        let addresses = LOOPBACKS.map(|ip| SocketAddr::new(ip, port));
                        pass_each(socket.into(), move || TcpStream::connect(&addresses[..]))?;
                    }
                    // The machine may have no IPv6.
                    Err(_) if address.is_ipv6() => {}
                    Err(error) => return Err(error),
                }
            }
        }
        Ok(())
    }

    /// Makes the machine's loopback follow the listeners inside. Gives each, and whether it is published.
    pub fn publish(&'static self, is_empty: bool) -> Vec<(u16, bool)> {
        let mut published = self.published.lock().unwrap_or_else(PoisonError::into_inner);
        let mut ports = if is_empty { Vec::new() } else { listening(&self.tables) };
        ports.retain(|port| !self.inwards.contains(port));
        published.retain(|port, _| ports.contains(port));
        for &port in ports.iter().take(MAX_PUBLISHED) {
            if let Entry::Vacant(place) = published.entry(port)
                && let Ok(doors) = self.doors(port)
            {
                place.insert(doors);
            }
        }
        ports.into_iter().map(|port| (port, published.contains_key(&port))).collect()
    }

    /// Both or neither: with only one, the sandbox could take another program's `localhost` clients.
    fn doors(&'static self, port: u16) -> io::Result<Vec<Door>> {
        let mut listeners = Vec::new();
        for ip in LOOPBACKS {
            match TcpListener::bind((ip, port)) {
                Err(error) if ip.is_ipv6() && error.kind() != ErrorKind::AddrInUse => {}
                listener => listeners.push(listener?),
            }
        }
        let open = |listener: TcpListener| {
            let door = Door(OwnedFd::from(listener.try_clone()?).into());
            pass_each(listener, move || self.connect_inside(port)).map(|()| door)
        };
        listeners.into_iter().map(open).collect()
    }

    fn connect_inside(&self, port: u16) -> io::Result<TcpStream> {
        let connect = |ip| {
            let socket = self.socket_inside(SocketAddr::new(ip, port))?;
            calls::connect(&socket, SocketAddr::new(ip, port)).map(|()| socket.into())
        };
        let [first, second] = LOOPBACKS;
        connect(first).or_else(|_| connect(second))
    }

    fn socket_inside(&self, address: SocketAddr) -> io::Result<OwnedFd> {
        let holder = self.holder.lock().unwrap_or_else(PoisonError::into_inner);
        wire::send(&holder, &address.is_ipv6(), &[])?;
        let ((), [socket]) = wire::receive_exactly(&holder)?;
        Ok(socket)
    }
}

impl Drop for Door {
    /// That frees the port, and fails the `accept` that waits on it.
    fn drop(&mut self) {
        let _ = self.0.shutdown(Shutdown::Both);
    }
}

fn pass_each(
    listener: TcpListener,
    connect: impl Fn() -> io::Result<TcpStream> + Copy + Send + 'static,
) -> io::Result<()> {
    let accept = move || {
        for client in listener.incoming() {
            let pass = |client| thread::Builder::new().spawn(move || join(&client, &connect()?));
            match client.and_then(pass) {
                Err(error) if error.kind() == ErrorKind::InvalidInput => return,
                Err(_) => thread::sleep(AFTER_SHORTAGE),
                Ok(_) => {}
            }
        }
    };
    thread::Builder::new().spawn(accept).map(drop)
}

/// Each direction ends by itself, since a client may close its half and wait for the answer.
fn join(client: &TcpStream, server: &TcpStream) -> io::Result<()> {
    let pass = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = to.set_nodelay(true);
        let ended = io::copy(&mut from, &mut to).map_or(Shutdown::Both, |_| Shutdown::Write);
        let _ = to.shutdown(ended);
    };
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || pass(client, server))?;
        pass(server, client);
        Ok(())
    })
}

pub fn machine_ports() -> Vec<u16> {
    listening("/proc/self/net".as_ref())
}

fn listening(tables: &Path) -> Vec<u16> {
    let tables =
        ["tcp", "tcp6"].map(|name| fs::read_to_string(tables.join(name)).unwrap_or_default());
    let mut ports =
        Vec::from_iter(tables.iter().flat_map(|table| table.lines()).filter_map(|line| {
            let mut fields = line.split_whitespace();
            let (local, state) = (fields.nth(1)?, fields.nth(1)?);
            u16::from_str_radix(local.rsplit(':').next()?, 16).ok().filter(|_| state == LISTENING)
        }));
    ports.sort_unstable();
    ports.dedup();
    ports
}
