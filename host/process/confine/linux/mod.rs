//! Confinement on Linux. The launcher's child becomes three processes:
//!
//! - the *stand-in*, which the launcher signals and waits for, and which ends as the program did;
//! - the *reaper*, which sets the bounds up and ends every descendant. At `isolated` it is PID 1.
//!   It has its own session, so it survives the launcher's SIGKILL for long enough to do that;
//! - the program.
//!
//! All three are plain forks, so no hidden command exists that could be run with other bounds. They
//! allocate, which glibc and musl allow after a fork, and take no other lock.

pub mod changes;
pub mod landlock;
pub mod mounts;
pub mod namespaces;
mod reaper;
pub mod report;
pub mod seccomp;
pub mod stand_in;
pub mod sys;
pub mod temp;

use std::fs::{self, File};
use std::io;
use std::os::unix::net::UnixStream;

use rustix::process::{self, DumpableBehavior, Signal};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities};
use seccompiler::BpfProgram;

use self::report::{Attempt, Fault, Report};
use self::temp::TempFolder;
use crate::engine::wit::confinement::{Access, Achieved, Bounds, Level, Place};

pub struct Confinement {
    bounds: Bounds,
    filter: BpfProgram,
    temp: Option<TempFolder>,
    report: Report,
}

impl Confinement {
    /// All that comes before the fork.
    pub fn prepare(mut bounds: Bounds, env: &mut Vec<(String, String)>) -> Result<Self, Achieved> {
        landlock::require(bounds.level)?;
        let filter = seccomp::filter(bounds.level, bounds.network)?;
        for Place { path, access } in &bounds.places {
            if matches!(access, Access::Writable | Access::Overlaid) {
                // One that stays missing is left out, which opens nothing.
                let _ = fs::create_dir_all(path);
            }
        }
        let temp = bounds.temp_parent.as_deref().map(TempFolder::new_in).transpose()?;
        if let Some(path) = temp.as_ref().map(TempFolder::path) {
            env.retain(|(name, _)| name != "TMPDIR");
            env.push(("TMPDIR".to_owned(), path.to_owned()));
            bounds.places.push(Place { path: path.to_owned(), access: Access::Writable });
        }
        Ok(Self { bounds, filter, temp, report: Report::new()? })
    }

    /// For the launcher's child, before its exec. This succeeds only in the program's process.
    pub fn enter(&self) -> io::Result<()> {
        self.split().map_err(|fault| {
            self.report.write_fault(fault);
            io::Error::from_raw_os_error(libc::EPERM)
        })
    }

    /// Once the launcher is done.
    pub fn achieved(self) -> Achieved {
        self.report.read()
    }

    fn split(&self) -> Result<(), Fault> {
        let isolated = self.bounds.level == Level::Isolated;
        sys::block_signals();
        let (outer, inner) = UnixStream::pair().step("making a socket pair")?;
        let reaper = match isolated {
            true => namespaces::fork(self.bounds.network)?,
            false => sys::fork().step("starting a process")?,
        };
        if let Some(reaper) = reaper {
            drop(inner);
            if isolated {
                namespaces::map_users(reaper)?;
            }
            stand_in::run(reaper, outer);
        }
        drop(outer);
        reaper::begin(&inner, isolated).step("starting the reaper")?;
        if isolated && !self.bounds.network {
            namespaces::raise_loopback()?;
        }
        let overlays = if isolated { mounts::arrange(&self.bounds, None)? } else { Vec::new() };
        // This process holds a copy of Holdshort's memory, with its whole environment.
        process::set_dumpable_behavior(DumpableBehavior::NotDumpable).step("hiding the reaper")?;
        let Some(program) = sys::fork().step("starting a process")? else { return self.restrict() };
        let folders = overlays.iter().flat_map(changes::Overlay::descriptors);
        sys::close_all_but(folders.chain([self.report.descriptor(), sys::number(&inner)]));
        let status = reaper::outlast(program);
        if let Some(changed) = changes::list(&overlays) {
            self.report.write_changes(changed);
        }
        self.temp.iter().for_each(TempFolder::remove);
        reaper::end(&inner, status)
    }

    fn restrict(&self) -> Result<(), Fault> {
        process::setsid().step("making a session")?;
        process::set_parent_process_death_signal(Some(Signal::KILL)).step("tying to the reaper")?;
        // The one that it has lies outside the read-only mounts, where root could change its mode.
        File::open("/dev/null").and_then(sys::make_stdin).step("opening /dev/null")?;
        landlock::restrict(&self.bounds)?;
        drop_capabilities(CapabilitySet::DAC_OVERRIDE).step("dropping capabilities")?;
        seccompiler::apply_filter(&self.filter).map_err(io::Error::other).feature("seccomp")?;
        sys::unblock_signals();
        Ok(())
    }
}

/// Root may still use other users' files within the bounds, as in a container over a mounted
/// project. Anyone else loses that too, at the exec. No-new-privs keeps the rest from coming back.
pub fn drop_capabilities(but: CapabilitySet) -> io::Result<()> {
    let kept = capabilities(None)?.permitted & but;
    let inheritable = CapabilitySet::empty();
    Ok(set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable })?)
}
