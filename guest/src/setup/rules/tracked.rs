//! Entries of `paths` for the tracked files that have a secret's or a protected name, and are neither.

use std::collections::BTreeSet;

use crate::agents::log::mask;
use crate::base::error::Result;
use crate::document::foreign::text;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::project::Project;
use crate::protected::{AGENT_FOLDERS, is_secret_name};

/// A longer list would not be read before it is accepted.
const MAX_ENTRIES: usize = 200;
const TEST_FOLDERS: [&str; 8] =
    ["test", "tests", "testdata", "__tests__", "fixtures", "__fixtures__", "spec", "examples"];
/// These hold real settings even where someone has committed them by mistake.
const LIVE_NAMES: [&str; 7] =
    ["local", "prod", "production", "staging", "live", "tfstate", "secrets"];

#[derive(Default)]
pub struct Entries {
    pub read: Vec<String>,
    pub write: Vec<String>,
    /// Tracked files that may hold a real credential, and so stay secret.
    pub withheld: Vec<String>,
}

pub async fn entries(session: &Session, project: &Project) -> Result<Entries> {
    if project.checkout.is_none() {
        return Ok(Entries::default());
    }
    let listed = session.git(&project.root, &["ls-files", "-z"]).await.unwrap_or_default();
    let paths = listed.split(|byte| *byte == 0).filter_map(|path| str::from_utf8(path).ok());
    // An entry with these would not name that path.
    let paths = paths.filter(|path| !path.contains('*') && !path.starts_with(['~', '$']));
    let skills: BTreeSet<&str> = paths.clone().filter_map(skills_folder).collect();
    let secrets: Vec<&str> = paths.filter(|path| is_secret_name(path)).take(MAX_ENTRIES).collect();
    session
        .observe(|queries| {
            let named = secrets.iter().map(|path| (*path).to_owned());
            let (read, withheld) = named.partition(|path| is_public(queries, project, path));
            Ok(Entries {
                read,
                withheld,
                write: skills.iter().map(|path| (*path).to_owned()).collect(),
            })
        })
        .await
}

fn skills_folder(path: &str) -> Option<&str> {
    let (folder, _) = path.split_once("/skills/")?;
    path.get(..folder.len() + "/skills".len()).filter(|_| AGENT_FOLDERS.contains(&folder))
}

fn is_public(queries: &Queries<'_>, project: &Project, path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    if path.split('/').any(|folder| TEST_FOLDERS.contains(&folder)) {
        return true;
    }
    if name == ".env" || name.split(['.', '-', '_']).any(|word| LIVE_NAMES.contains(&word)) {
        return false;
    }
    let Some(text) = text(queries, &crate::base::path::join(&project.root, path)) else {
        return false;
    };
    // A key in no known format may still be a private one.
    let is_settings =
        text.lines().all(|line| line.contains(['=', ' ', '#', '[']) || line.trim().len() < 16);
    let is_certificate = text.contains("-----BEGIN ") && !text.contains("PRIVATE KEY");
    is_certificate
        || is_settings
            && !text.contains(['\0', '\u{fffd}'])
            && !name.ends_with(".key")
            && !mask::holds_a_credential(&text)
}
