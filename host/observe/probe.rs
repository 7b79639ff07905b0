//! The facts about this process.

use std::env;
use std::io::{self, IsTerminal};
use std::time::SystemTime;

use crate::engine::wit::gate::Variable;
use crate::engine::wit::types::{Platform, Runtime, Terminal};

pub const PLATFORM: Platform = if cfg!(target_os = "linux") {
    Platform::Linux
} else if cfg!(target_os = "macos") {
    Platform::Macos
} else if cfg!(windows) {
    Platform::Windows
} else {
    Platform::Other
};

pub fn runtime() -> Runtime {
    Runtime { platform: PLATFORM, permission_runtime: is_set_id(), child_logging: is_traced() }
}

/// A terminal that has hung up is no longer one.
pub fn terminal() -> Terminal {
    Terminal { input: io::stdin().is_terminal(), errors: io::stderr().is_terminal() }
}

pub fn variables() -> Vec<Variable> {
    let named = env::vars_os().filter_map(|(name, value)| Some((name.into_string().ok()?, value)));
    named.map(|(name, value)| Variable { name, value: value.into_string().ok() }).collect()
}

/// Since 1970.
pub fn now_ms() -> u64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |since| since.as_millis() as u64)
}

#[cfg(unix)]
fn is_set_id() -> bool {
    use rustix::process::{getegid, geteuid, getgid, getuid};
    getuid() != geteuid() || getgid() != getegid()
}

#[cfg(not(unix))]
fn is_set_id() -> bool {
    false
}

/// Only Linux tells, and only where `/proc` is mounted.
fn is_traced() -> bool {
    use std::io::Read;
    if !cfg!(target_os = "linux") {
        return false;
    }
    // The line is among the first ten, and the process's name above it need not be UTF-8.
    let mut status = [0; 512];
    let read = std::fs::File::open("/proc/self/status").and_then(|mut file| file.read(&mut status));
    let mut lines = status.split(|byte| *byte == b'\n');
    read.is_ok()
        && lines
            .find_map(|line| line.strip_prefix(b"TracerPid:"))
            .is_some_and(|pid| pid.trim_ascii() != b"0")
}
