//! What the sandbox's two profiles share. One confines a check, and the other an agent's command.

pub mod availability;
pub mod caches;
pub mod git;
pub mod git_settings;
pub mod hidden;
pub mod home;
pub mod placeholders;
pub mod system;

use std::collections::BTreeMap;

use crate::base::path;
use crate::io::process::Launch;
use crate::io::queries::Queries;
use crate::project::checkout::Checkout;
use crate::project::store::{State, name_for};
use crate::wit::confinement::Access;
use crate::wit::queries::{FileKind, Resolution};
use crate::wit::types::Platform;

/// No other has a sandbox.
pub const LINUX: Platform = Platform::Linux;

/// By real path, so a folder comes before what it holds.
pub type Places = BTreeMap<String, Access>;

/// A launch, and the project that it is for.
pub struct Occupant<'a> {
    /// A real path.
    pub top: &'a str,
    pub checkout: Option<&'a Checkout>,
    pub launch: &'a Launch,
    /// It shares the machine's network.
    pub network: bool,
}

impl Occupant<'_> {
    pub fn variable(&self, name: &str) -> Option<&str> {
        let variable = self.launch.env.iter().find(|variable| variable.0 == name)?;
        Some(&variable.1)
    }
}

/// That of the nearest place at or above a real path.
pub fn access_at(places: &Places, path: &str) -> Access {
    let mut above = std::iter::successors(Some(path), |path| path::parent(path));
    above.find_map(|path| places.get(path).copied()).unwrap_or(Access::ReadOnly)
}

/// Where the sandbox for commands keeps what it has of the project at `root`.
pub fn folder_of(state: &State, root: &str) -> String {
    state.path(&format!("sandbox/{}", name_for(&[root])))
}

/// Where `path` leads, if anything is there. For paths that can only open something.
pub fn found<'a>(queries: &Queries<'a>, path: &str) -> Option<&'a Resolution> {
    queries.resolve(path).ok().filter(|real| real.kind != FileKind::Missing)
}
