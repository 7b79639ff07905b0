//! This machine, made to look like those that give less.
#![expect(unsafe_code, reason = "a filter must be installed between fork and exec")]

use std::collections::BTreeMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::host::intercept::{Reply, intercept};
use crate::support::{Ran, say_skipped};

const ASK_VERSION: u64 = 1;
/// Ubuntu 24.04's.
const OLD_LANDLOCK: i64 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    Whole,
    /// The same, with the Landlock of an older kernel.
    OldLandlock,
    /// Namespaces are blocked, as by Docker's seccomp profile.
    Container,
    /// The same, on a kernel whose Landlock knows nothing of signals or Unix sockets.
    OldContainer,
    /// Without Landlock. It shows that an attempt works when nothing stops it.
    Bare,
}

impl Machine {
    pub fn level(self) -> &'static str {
        match self {
            Self::Whole | Self::OldLandlock => "isolated",
            Self::Container | Self::OldContainer => "restricted",
            Self::Bare => "none",
        }
    }

    fn is_old(self) -> bool {
        matches!(self, Self::OldLandlock | Self::OldContainer)
    }

    pub fn landlock(self) -> i64 {
        // SAFETY: this only asks for the version.
        let real = unsafe {
            libc::syscall(libc::SYS_landlock_create_ruleset, 0_usize, 0_usize, ASK_VERSION)
        };
        if self.is_old() { real.min(OLD_LANDLOCK) } else { real }
    }

    /// Found without Holdshort, so that a fault in it skips nothing. `unshare` is set up to run as the user.
    pub fn is_here(self, mut unshare: Command) -> bool {
        let is_here = match self {
            Self::Whole | Self::OldLandlock => {
                let tried = unshare.args(["-Urmpnf", "--mount-proc", "true"]).output();
                self.landlock() >= 2 && tried.is_ok_and(|it| it.status.success())
            }
            Self::Container | Self::OldContainer => self.landlock() >= 3,
            Self::Bare => true,
        };
        if !is_here {
            let test = std::thread::current().name().unwrap_or_default().to_owned();
            say_skipped(&format!("{test}: this machine cannot give {}", self.level()));
        }
        is_here
    }

    pub fn limit(self, command: &mut Command) {
        let mut calls = BTreeMap::new();
        match self {
            Self::Whole | Self::OldLandlock => return,
            Self::Container | Self::OldContainer => {
                let flag = libc::CLONE_NEWUSER as u64;
                let has_flag = SeccompCondition::new(
                    0,
                    SeccompCmpArgLen::Dword,
                    SeccompCmpOp::MaskedEq(flag),
                    flag,
                );
                calls.insert(
                    libc::SYS_clone,
                    vec![SeccompRule::new(vec![has_flag.unwrap()]).unwrap()],
                );
                calls.extend([libc::SYS_unshare, libc::SYS_mount].map(|call| (call, Vec::new())));
            }
            Self::Bare => calls.extend([(libc::SYS_landlock_create_ruleset, Vec::new())]),
        }
        refuse(command, calls);
    }

    /// `command` has been through [`Machine::limit`].
    pub fn run(self, mut command: Command) -> Ran {
        if !self.is_old() {
            return command.output().unwrap().into();
        }
        intercept(command, &[libc::SYS_landlock_create_ruleset], |call| match call.arguments[2] {
            ASK_VERSION => Reply::Return(self.landlock()),
            _ => Reply::Proceed,
        })
    }
}

/// These calls fail with EPERM. One with no rule always does.
pub fn refuse(command: &mut Command, calls: BTreeMap<i64, Vec<SeccompRule>>) {
    let (refusal, architecture) =
        (SeccompAction::Errno(libc::EPERM as u32), std::env::consts::ARCH);
    let filter =
        SeccompFilter::new(calls, SeccompAction::Allow, refusal, architecture.try_into().unwrap());
    let filter = BpfProgram::try_from(filter.unwrap()).unwrap();
    let install =
        move || seccompiler::apply_filter(&filter).map_err(|_| io::Error::last_os_error());
    // SAFETY: that makes two system calls, and nothing else.
    unsafe { command.pre_exec(install) };
}
