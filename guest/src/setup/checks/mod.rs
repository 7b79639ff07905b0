//! A project's first check policy, from the manifests in it. Nothing is run to find out.
//!
//! `tools` and `trial` then tell whether a policy's checks work on this machine.

mod policy;
mod survey;
mod tools;
mod trial;

use self::survey::Tree;
pub use self::tools::missing_tools;
pub use self::trial::offer_a_trial;
use super::Proposal;
use crate::base::error::Result;
use crate::checks::fields::MAX_ITEMS;
use crate::ecosystems;
use crate::ecosystems::proposal::Proposals;
use crate::io::session::Session;
use crate::project::Project;

pub const HOW_TO_ADD: &str =
    "add a check with `holdshort checks add test -- COMMAND`, and then run `holdshort trust`";

pub async fn propose(session: &Session, project: &Project) -> Result<Proposal> {
    let tree = Tree::of(session, project).await?;
    let platform = session.platform();
    let Proposals { mut checks, mut notes, .. } = session
        .observe(|queries| {
            let mut proposals = Proposals::default();
            for name in tree.folders() {
                let folder = tree.folder(name, queries, project, platform);
                for ecosystem in ecosystems::ALL {
                    (ecosystem.propose)(&folder, &mut proposals);
                }
            }
            Ok(proposals)
        })
        .await?;
    if checks.len() > MAX_ITEMS {
        let left = checks.len() - MAX_ITEMS;
        notes.push(format!("A policy holds {MAX_ITEMS} checks, so {left} more were left out."));
        checks.sort_by_key(|check| check.purpose != "test");
        checks.truncate(MAX_ITEMS);
    }
    if checks.is_empty() {
        notes.push("No check could be proposed, so nothing holds an agent at Stop yet.".to_owned());
        return Ok(Proposal { content: None, notes });
    }
    Ok(Proposal { content: Some(policy::write(session, project, &tree, &checks).await?), notes })
}
