//! Inputs that git names: scope `git`, and the files of a commit.

pub mod commit;
mod conversion;
mod listing;
pub(in crate::checks) mod runs;
pub mod working_tree;

use std::borrow::Cow;

use self::listing::Listing;
use self::runs::Halt;
use super::{read_policy, working_directories};
use crate::base::error::Error;
use crate::base::escape::visible_bytes;
use crate::checks::paths::ROOT;
use crate::checks::policy;
use crate::wit::sources::{Listed, Source, Wanted};
use crate::wit::types::Document;

/// The source of a host that did not ask git.
pub static UNASKED: Source = Source::Git(Vec::new());

pub fn survey(config: Option<&str>, document: &Document, source: &Source) -> Option<Wanted> {
    let (_, policy) = read_policy(config, document).ok()?;
    let listing = match source {
        Source::Commit(commit) => Err(commit::admit(&policy, commit).err()?),
        _ if policy.source == policy::Source::Files => return None,
        _ => Listing::of(&policy, source),
    };
    let bounds = policy.format.bounds();
    match listing {
        Ok(listing) => Some(Wanted::Look(Listed {
            working_directories: working_directories(&policy),
            paths: listing.paths.into_iter().map(Cow::into_owned).collect(),
            max_file_bytes: bounds.file_bytes,
            max_total_bytes: bounds.total_bytes,
        })),
        Err(Halt::Run(runs)) => Some(Wanted::Run(runs)),
        Err(Halt::Refuse(_)) => None,
    }
}

/// A name that git listed in `folder`, as a path from the target. What is not UTF-8 is replaced, so
/// an input must also pass [`require_text`].
fn path_of<'a>(folder: &str, name: &'a [u8]) -> Cow<'a, str> {
    let name = str::from_utf8(name).map_or_else(|_| String::from_utf8_lossy(name), Cow::from);
    if folder == ROOT { name } else { [folder, "/", &name].concat().into() }
}

fn require_text(folder: &str, name: &[u8]) -> Result<(), Error> {
    if name.is_ascii() || str::from_utf8(name).is_ok() {
        return Ok(());
    }
    let subject = format!("{folder}/{}", visible_bytes(name));
    Err(Error::new(subject, "the name is not UTF-8", "rename it"))
}
