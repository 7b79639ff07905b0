//! CheckState a check's program, with the fingerprints that a review would take.

use std::collections::BTreeMap;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path;
use crate::checks::format::Format;
use crate::checks::tools::{Lookup, Probes, Tool, Unresolved};
use crate::io::session::Session;
use crate::wit::gate::{ToolProbe, ToolState, WantedTool};
use crate::wit::types::Platform;

/// Where programs are looked for, and what has been seen there. No file is hashed twice.
#[derive(Default)]
pub struct Programs {
    seen: BTreeMap<String, ToolState>,
}

/// A command's first word, and where it is given.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub word: &'a str,
    pub folder: &'a str,
    pub project: &'a str,
    pub search_path: &'a str,
    pub format: Format,
}

impl Programs {
    /// `given` stands in for the file that a path names, though not for its interpreters.
    pub async fn find(
        &mut self,
        session: &Session,
        wanted: Wanted<'_>,
        mut given: Option<ToolState>,
    ) -> Result<Tool> {
        let platform = session.platform();
        let mut probed = Vec::new();
        loop {
            let next = match resolve(&Probes { platform, probed: &probed }, wanted) {
                Ok(tool) => return Ok(tool),
                Err(Unresolved::Refuse(error)) => return Err(error),
                Err(Unresolved::Probe(next)) => next,
            };
            let state = match given.take() {
                Some(state) => state,
                None => self.state(session, &next, wanted.search_path).await?,
            };
            probed.push(ToolProbe { path: next.path, state });
        }
    }

    async fn state(
        &mut self,
        session: &Session,
        file: &WantedTool,
        search_path: &str,
    ) -> Result<ToolState> {
        if !self.seen.contains_key(&file.path) {
            self.rule_out_namesakes(session, &file.path, search_path).await?;
        }
        if let Some(state) = self.seen.get(&file.path) {
            return Ok(state.clone());
        }
        let state = session.fingerprint(vec![file.clone()]).await?.pop();
        let state = state.ok_or_else(Error::protocol)?;
        self.seen.insert(file.path.clone(), state.clone());
        Ok(state)
    }

    /// A search would ask about each folder of PATH in turn. This asks once, and reads nothing.
    async fn rule_out_namesakes(
        &mut self,
        session: &Session,
        path: &str,
        search_path: &str,
    ) -> Result<()> {
        let name = path.rsplit('/').next().unwrap_or_default();
        let folders = search_path.split(crate::base::platform::path_separator(session.platform()));
        let paths = Vec::from_iter(folders.map(|folder| path::join(folder, name)));
        if paths.first().is_none_or(|first| first != path) {
            return Ok(());
        }
        let glance = |path: &String| WantedTool { path: path.clone(), max_bytes: 0, head_bytes: 0 };
        let states = session.fingerprint(paths.iter().map(glance).collect()).await?;
        let absent = paths.into_iter().zip(states);
        self.seen.extend(absent.filter(|(_, state)| matches!(state, ToolState::Absent(_))));
        Ok(())
    }
}

fn resolve(probes: &Probes<'_>, wanted: Wanted<'_>) -> Result<Tool, Unresolved> {
    let Wanted { word, folder, project, search_path, format } = wanted;
    let is_path = word.contains('/') || probes.platform == Platform::Windows && word.contains('\\');
    let path = if is_path {
        let word = path::with_slashes(probes.platform, word);
        probes.complete(path::absolute(probes.platform, folder, word.trim_start_matches("./")))?
    } else {
        probes.search(search_path, word)?.ok_or_else(|| {
            let cause = "not found in the project's .venv or node_modules/.bin, nor on PATH";
            Error::new(word, cause, "install it, or give its path in the policy")
                .of_kind(ErrorKind::MissingTool)
        })?
    };
    match probes.fingerprint(Lookup { format, search_path }, word, &path) {
        // Nothing in the project can fix a program of the machine, or its interpreter.
        Err(Unresolved::Refuse(error)) if !path::contains(project, &path) => {
            Err(error.of_kind(ErrorKind::MissingTool).into())
        }
        result => result,
    }
}

/// The tool, and then all that runs it.
pub fn chain(tool: &Tool) -> impl Iterator<Item = &Tool> {
    std::iter::once(tool).chain(tool.interpreters.iter().flatten())
}
