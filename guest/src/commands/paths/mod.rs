//! The path rules. The judge names a path, the host says where it leads, and these say what that means.

mod access;
mod changes;
mod find;
mod guarded;
mod ignore;
mod search;
mod trees;
mod zones;

use std::borrow::Cow;

pub use access::{Touch, is_file, is_stream};
pub use changes::{Change, How, PriorWrites};
pub use guarded::Targets;

use super::rules::PathRules;
use super::shell_context::ShellContext;
use super::verdict::Findings;
use super::work::Work;
use crate::io::queries::Queries;
use crate::protected;
use crate::wit::queries::FileKind;

/// The path rules on one machine, for one string.
pub struct Paths<'a> {
    pub queries: &'a Queries<'a>,
    pub shell_context: &'a ShellContext<'a>,
    pub rules: &'a PathRules,
    /// The files that the rules came from.
    pub rules_files: &'a [String],
    pub targets: &'a Targets,
    pub work: &'a Work,
    pub folded_home: Option<Cow<'a, str>>,
}

pub fn folded_home<'a>(shell_context: &ShellContext<'a>) -> Option<Cow<'a, str>> {
    shell_context.real_home().map(protected::fold)
}

/// Where a path leads.
#[derive(Clone)]
pub struct Place<'a> {
    pub path: Cow<'a, str>,
    pub kind: FileKind,
    pub links: Cow<'a, [String]>,
    /// Whether it was spelled with `..`.
    climbs: bool,
}

/// The judging of one invocation's paths.
pub struct Visit<'a, 'v, 'f> {
    pub paths: &'v Paths<'a>,
    pub prior_writes: PriorWrites<'v>,
    pub findings: Findings<'f>,
    /// What the invocation itself may change.
    pub changes: Vec<Change>,
}
