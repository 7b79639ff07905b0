//! The system calls that reach past Landlock and the namespaces.

use std::collections::BTreeMap;
use std::ffi::{c_int, c_long};
use std::{env, io};

use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition,
    SeccompFilter, SeccompRule,
};

use super::landlock;
use super::report::{Attempt, Fault};
use crate::engine::wit::confinement::Level;

/// A ring can open sockets unseen, and the kernel's keyrings hold secrets.
const REFUSED: [c_long; 4] =
    [libc::SYS_io_uring_setup, libc::SYS_add_key, libc::SYS_keyctl, libc::SYS_request_key];
/// These type into a terminal.
const PUSHES_INPUT: [c_int; 2] = [libc::TIOCSTI as c_int, libc::TIOCLINUX as c_int];
/// x86-64 has each call under a second number, with this bit set.
const X32: i64 = 0x4000_0000;
const SOCKET_TYPE: u64 = 0xf;

pub fn filter(level: Level, network: bool) -> Result<BpfProgram, Fault> {
    compile(level, network).map_err(io::Error::other).feature("seccomp")
}

fn compile(level: Level, network: bool) -> Result<BpfProgram, BackendError> {
    let isolated = level == Level::Isolated;
    let unix = isolated || landlock::guards_sockets();
    let mut families = Vec::from_iter(unix.then_some(libc::AF_UNIX));
    families.push(libc::AF_NETLINK);
    let mut sockets = Vec::new();
    if isolated || network {
        families.extend([libc::AF_INET, libc::AF_INET6]);
    } else {
        // Programs list the interfaces through this protocol. Changing one needs a capability.
        let other_protocol = argument(2, Ne, libc::NETLINK_ROUTE)?;
        sockets.push(SeccompRule::new(vec![argument(0, Eq, libc::AF_NETLINK)?, other_protocol])?);
    }
    let other_family = families.into_iter().map(|family| argument(0, Ne, family));
    sockets.push(SeccompRule::new(other_family.collect::<Result<_, _>>()?)?);

    // A call with no rule is always refused.
    let mut calls = BTreeMap::from(REFUSED.map(|call| (call, Vec::new())));
    calls.insert(libc::SYS_socket, sockets);
    let pushes = PUSHES_INPUT.map(|request| SeccompRule::new(vec![argument(1, Eq, request)?]));
    calls.insert(libc::SYS_ioctl, pushes.into_iter().collect::<Result<_, _>>()?);
    if !unix {
        // One of such a pair can still send to any named socket.
        let rule = |kind: c_int| SeccompRule::new(vec![argument(1, MaskedEq(SOCKET_TYPE), kind)?]);
        calls.insert(libc::SYS_socketpair, vec![rule(libc::SOCK_DGRAM)?, rule(libc::SOCK_RAW)?]);
    }
    if cfg!(target_arch = "x86_64") {
        calls.extend(calls.clone().into_keys().map(|call| (call | X32, Vec::new())));
    }
    let refuse = SeccompAction::Errno(libc::EPERM.cast_unsigned());
    SeccompFilter::new(calls, SeccompAction::Allow, refuse, env::consts::ARCH.try_into()?)?
        .try_into()
}

fn argument(index: u8, test: SeccompCmpOp, value: c_int) -> Result<SeccompCondition, BackendError> {
    SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value.cast_unsigned().into())
}
