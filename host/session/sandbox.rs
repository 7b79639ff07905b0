//! The `sandbox` effect.

use std::io;

use crate::cancel::Cancel;
use crate::engine::wit::sandbox::{SandboxEffect as Effect, SandboxOutcome as Outcome};
use crate::observe::search;
use crate::process::holder::{self, Fault, Visit};

/// `visit` holds the sandbox's lock from one effect to the next.
pub fn perform(visit: &mut Option<Visit>, effect: Effect, cancel: &Cancel) -> io::Result<Outcome> {
    let not_open = || io::Error::other("the sandbox is not open");
    let outcome = match effect {
        Effect::Open(holder) => {
            locked(visit, &holder.folder, cancel)?.open(&holder).map(Outcome::Activity)
        }
        Effect::Look(folder) => Ok(Outcome::Activity(locked(visit, &folder, cancel)?.look()?)),
        Effect::Stop(folder) => Ok(Outcome::Activity(locked(visit, &folder, cancel)?.stop()?)),
        Effect::Release => {
            *visit = None;
            Ok(Outcome::Done)
        }
        Effect::Renew(renewal) => {
            visit.as_ref().ok_or_else(not_open)?.renew(&renewal).map(|()| Outcome::Done)
        }
        Effect::Run(entry) => {
            let ran = visit.take().ok_or_else(not_open)?.run(entry, cancel);
            ran.map(|(outcome, tail)| Outcome::Ran((outcome.fact(), tail)))
        }
        Effect::Search(wanted) => Ok(Outcome::Found(search::search(&wanted)?)),
        Effect::SetAside(removal) => Ok(Outcome::Undone(holder::set_aside(&removal))),
        Effect::Reopen(folders) => {
            holder::reopen(&folders);
            Ok(Outcome::Done)
        }
        Effect::RemoveIfEmpty(folder) => {
            let _ = std::fs::remove_dir(folder);
            Ok(Outcome::Done)
        }
        Effect::MachinePorts => Ok(Outcome::Ports(holder::machine_ports())),
    };
    outcome.or_else(|fault| match fault {
        Fault::Unavailable(reason) => Ok(Outcome::Unavailable(reason)),
        Fault::Failed(cause) => Err(io::Error::other(cause)),
    })
}

fn locked<'v>(
    visit: &'v mut Option<Visit>,
    folder: &str,
    cancel: &Cancel,
) -> io::Result<&'v mut Visit> {
    let held = visit.take().filter(|held| held.folder == folder);
    Ok(visit.insert(held.map_or_else(|| Visit::lock(folder, cancel), Ok)?))
}
