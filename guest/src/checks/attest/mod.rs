//! Signed evidence: `attest`, and `status --attestation`. A signature shows who vouches, and no more.

mod accept;
mod envelope;
mod sign;
mod signers;
mod statement;

pub use accept::{check, status};
pub use sign::attest;

use crate::base::path;
use crate::io::queries::Queries;
use crate::project::Project;

/// Where `path` lies from the project's top, if it is in the project.
fn in_project(queries: &Queries<'_>, project: &Project, path: &str) -> Option<String> {
    path::below(&project.checks_dir, &queries.resolve(path).ok()?.path).map(str::to_owned)
}
