//! New namespaces, in which the user is still themselves.

use std::os::unix::net::UnixDatagram;
use std::{fs, io};

use rustix::process::{Pid, getegid, geteuid};
use rustix::thread::{CapabilitySet, capabilities};

use super::report::{Attempt, Fault};
use super::sys;

/// Nothing in the child.
pub fn fork(network: bool) -> Result<Option<Pid>, Fault> {
    let always = libc::CLONE_NEWUSER | libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC;
    let namespaces = if network { always } else { always | libc::CLONE_NEWNET };
    sys::fork_into(namespaces).feature("making namespaces")
}

pub fn map_users(child: Pid) -> Result<(), Fault> {
    let write = |file: &str, text: &str| fs::write(format!("/proc/{child}/{file}"), text);
    let map = || -> io::Result<()> {
        // Root maps everyone, or it could not use a project that another user owns.
        if capabilities(None)?.effective.contains(CapabilitySet::SETUID | CapabilitySet::SETGID) {
            write("uid_map", &everyone("uid_map")?)?;
            return write("gid_map", &everyone("gid_map")?);
        }
        write("setgroups", "deny")?;
        write("uid_map", &format!("{0} {0} 1", geteuid().as_raw()))?;
        write("gid_map", &format!("{0} {0} 1", getegid().as_raw()))
    };
    map().feature("mapping the user into a namespace")
}

/// A map of each id that this process's namespace has, to itself.
fn everyone(file: &str) -> io::Result<String> {
    let own = fs::read_to_string(format!("/proc/self/{file}"))?;
    let ranges = own.lines().filter_map(|line| {
        let mut numbers = line.split_whitespace();
        Some(format!("{0} {0} {1}\n", numbers.next()?, numbers.last()?))
    });
    Ok(ranges.collect())
}

pub fn raise_loopback() -> Result<(), Fault> {
    UnixDatagram::unbound().and_then(|it| sys::raise_loopback(&it)).feature("starting a loopback")
}
