//! The path rules. The judge names a path, the host says where it leads, and these say what that means.
//!
//! A rule that allows a program does not allow it every file. For each word that is a path, `find`
//! lists the places that it may name, through globs and links, and `access` judges the use of each.
//! `zones` says which real paths may be read or written, and `guarded` which are secret or protected
//! even there. Some uses reach further than their word: `trees` covers copying or moving a folder,
//! and `search`, with `ignore`, covers the files that a recursive search would open.
//!
//! The host's facts describe the disk before the string runs, but in `ln -s ~/.ssh a; cat a/key` the
//! first part changes what the second one reads. So each invocation records what it may change, and
//! the others consult those [`PriorWrites`] before they rely on a fact.
//!
//! [`Paths`] holds what is the same for a whole string, and a [`Visit`] is one invocation's share.

mod access;
mod changes;
mod find;
mod guarded;
mod ignore;
mod search;
mod stakes;
mod trees;
mod zones;

use std::borrow::Cow;

pub use access::{Touch, is_file, is_stream};
pub use changes::{Change, How, PriorWrites};
pub use guarded::Targets;

use super::rules::PathRules;
use super::shell_context::ShellContext;
use super::verdict::{Findings, Site};
use super::work::Work;
use crate::io::queries::Queries;
use crate::protected;
use crate::wit::queries::FileKind;

/// The path rules on one machine, for one string.
pub struct Paths<'a> {
    pub queries: &'a Queries<'a>,
    pub shell_context: &'a ShellContext<'a>,
    pub rules: &'a PathRules,
    /// `sandbox.show`.
    pub shown_secrets: &'a [String],
    /// Where the string is taken to run, if it is being placed.
    pub site: Option<Site>,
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
