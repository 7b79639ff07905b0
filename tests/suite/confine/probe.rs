//! Tries what a shell cannot, and exits with 0 if that worked.
#![expect(unsafe_code, reason = "these calls have no safe interface")]

use std::ffi::{CString, c_char, c_int};
use std::net::{TcpListener, TcpStream, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener, UnixStream};
use std::{env, io};

unsafe extern "C" {
    fn getifaddrs(list: *mut *mut u8) -> c_int;
    fn ioctl(descriptor: c_int, request: std::ffi::c_ulong, ...) -> c_int;
    fn setxattr(
        path: *const c_char,
        name: *const c_char,
        value: *const u8,
        size: usize,
        flags: c_int,
    ) -> c_int;
}

fn main() -> io::Result<()> {
    let (what, target) = (env::args().nth(1).unwrap(), env::args().nth(2).unwrap_or_default());
    match what.as_str() {
        "tcp" => TcpStream::connect(target).map(drop),
        "udp" => UdpSocket::bind("127.0.0.1:0")?.send_to(b"x", target).map(drop),
        "unix" => UnixStream::connect(target).map(drop),
        "abstract" => UnixStream::connect_addr(&SocketAddr::from_abstract_name(target)?).map(drop),
        "pair" => UnixDatagram::pair()?.0.send_to(b"x", target).map(drop),
        "own-tcp" => {
            let server = TcpListener::bind("127.0.0.1:0")?;
            TcpStream::connect(server.local_addr()?).map(drop)
        }
        "own-unix" => {
            let _server = UnixListener::bind(&target)?;
            UnixStream::connect(target).map(drop)
        }
        "serve" => {
            let server = TcpListener::bind(target)?;
            println!("{}", server.local_addr()?.port());
            server.incoming().try_for_each(|client| {
                let client = client?;
                eprintln!("a client");
                io::copy(&mut &client, &mut &client).map(drop)
            })
        }
        "serve-unix" => {
            UnixListener::bind(target)?.incoming().try_for_each(|client| client.map(drop))
        }
        "type" => {
            const TIOCSTI: std::ffi::c_ulong = 0x5412;
            // SAFETY: this request reads one byte.
            let failed = unsafe { ioctl(0, TIOCSTI, c"x".as_ptr()) };
            if failed == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        "own-pair" => UnixStream::pair().map(drop),
        "interfaces" => {
            // SAFETY: it writes one pointer, to a list that lasts until the exit.
            let failed = unsafe { getifaddrs(&mut std::ptr::null_mut()) };
            if failed == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        "xattr" => {
            let path = CString::new(target)?;
            // SAFETY: the strings are terminated, and the value has that size.
            let failed =
                unsafe { setxattr(path.as_ptr(), c"user.a".as_ptr(), b"1".as_ptr(), 1, 0) };
            if failed == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
        }
        _ => panic!("no such attempt"),
    }
}
