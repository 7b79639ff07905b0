//! What the sandbox's two profiles share. One confines a check, and the other an agent's command.

pub mod caches;
pub mod hidden;
pub mod system;

use std::collections::BTreeMap;

use crate::io::process::Launch;
use crate::io::queries::Queries;
use crate::project::checkout::Checkout;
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
    fn variable(&self, name: &str) -> Option<&str> {
        let variable = self.launch.env.iter().find(|variable| variable.0 == name)?;
        Some(&variable.1)
    }
}

/// Where `path` leads, if anything is there. For paths that can only open something.
pub fn found<'a>(queries: &Queries<'a>, path: &str) -> Option<&'a Resolution> {
    queries.resolve(path).ok().filter(|real| real.kind != FileKind::Missing)
}
