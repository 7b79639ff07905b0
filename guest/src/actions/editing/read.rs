//! Reading action documents for their owner, with every fault named.

use crate::actions::documents::{self, Action, Policy};
use crate::base::error::Error;
use crate::document::kind::Kind;
use crate::document::read;
use crate::document::recognise::recognise_small;
use crate::wit::authoring::{ActionSources, Source};
use crate::wit::types::Platform;

pub fn read_policy(platform: Platform, source: &Source) -> Result<Policy, Error> {
    read(source, Kind::Policy, |root| documents::policy(root, platform))
}

/// Both files, or the faults of both.
pub fn read_pair(platform: Platform, files: &ActionSources) -> Result<(Policy, Action), Error> {
    let ActionSources { policy, request } = files;
    let is = |source: &Source, kind| recognise_small(&source.document) == Some(kind);
    let action = read(request, Kind::Request, |root| documents::request(root, platform));
    match (read_policy(platform, policy), action) {
        (Ok(policy), Ok(action)) => Ok((policy, action)),
        _ if is(policy, Kind::Request) && is(request, Kind::Policy) => Err(Error::new(
            "the files are swapped",
            format_args!("{} is a request, and {} is a policy", policy.path, request.path),
            "give the policy first, then the request",
        )),
        (policy, action) => Err(action.err().into_iter().chain(policy.err()).collect()),
    }
}
