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
use crate::checks::format::Format;
use crate::checks::paths::{self, ROOT};
use crate::checks::policy::{self, Policy};
use crate::wit::sources::{Listed, Source, Wanted};
use crate::wit::types::Document;

/// The source of a host that did not ask git.
pub static UNASKED: Source = Source::Git(Vec::new());

/// What becomes of a name with a backslash, a control character or a byte that is not UTF-8.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum OddNames {
    /// For a plan, whose paths any host must be able to open as they are.
    Refused,
    /// For a snapshot in format 3. Each such byte is spelled `\xNN`, which no other path can hold.
    Escaped,
}

pub fn survey(
    config: Option<&str>,
    document: &Document,
    source: &Source,
    odd_names: OddNames,
) -> Option<Wanted> {
    let (_, policy) = read_policy(config, document).ok()?;
    let listing = match source {
        Source::Commit(commit) => Err(commit::admit(&policy, commit, odd_names).err()?),
        _ if policy.source == policy::Source::Files => return None,
        _ => Listing::of(&policy, source, odd_names),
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

impl OddNames {
    fn under(self, policy: &Policy) -> Self {
        let is_open =
            policy.format.features().self_contained && policy.source == policy::Source::Git;
        if is_open { self } else { Self::Refused }
    }

    /// The path of the input that git listed by this name in `folder`. `plain` is its [`path_of`].
    fn input<'a>(
        self,
        folder: &str,
        name: &[u8],
        plain: Cow<'a, str>,
    ) -> Result<Cow<'a, str>, Error> {
        match self {
            Self::Refused => require_text(folder, name).map(|()| plain),
            Self::Escaped if name.iter().all(|byte| matches!(byte, b' '..=b'[' | b']'..=b'~')) => {
                Ok(plain)
            }
            Self::Escaped => {
                Ok(path_of(folder, paths::escaped(name).as_bytes()).into_owned().into())
            }
        }
    }

    /// The path rule, which lets the backslashes of an escaped name pass.
    fn check(self, format: Format, path: &str) -> Result<(), Error> {
        let checked = match self {
            Self::Escaped if path.contains('\\') => {
                paths::check_tracked(format, &path.replace('\\', "_"))
            }
            _ => paths::check_tracked(format, path),
        };
        checked.map_err(|fault| fault.error(path))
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
