//! What Holdshort keeps for its user, below `$XDG_STATE_HOME/holdshort`.

use crate::base::digest::Digest;
use crate::base::path;
use crate::io::folders;
use crate::io::queries::{Fact, Queries};
use crate::wit::types::Platform;

/// A release that changes the layout takes a new folder, so that neither misreads the other's.
const VERSION: &str = "v1";

/// This version's part of the state folder.
#[derive(Clone)]
pub struct State {
    folder: String,
}

impl State {
    /// Nothing if the user has no home folder.
    pub fn find(queries: &Queries<'_>, platform: Platform) -> Fact<Option<Self>> {
        let folder = folders::state_folder(queries, platform)?;
        Ok(folder.map(|folder| Self { folder: path::join(&folder, VERSION) }))
    }

    pub fn path(&self, below: &str) -> String {
        path::join(&self.folder, below)
    }
}

/// A file name that stands for these texts.
pub fn name_for(texts: &[&str]) -> String {
    Digest::frame("holdshort-state-name-v1", texts.iter().map(|it| it.as_bytes())).hex().to_owned()
}
