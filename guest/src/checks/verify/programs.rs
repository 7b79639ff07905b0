//! Finding a check's program, with the fingerprints that a review would take.

use std::collections::BTreeMap;

use crate::base::error::Refusal;
use crate::base::path;
use crate::checks::format::Format;
use crate::checks::tools::{Lookup, Probes, Tool, Unresolved};
use crate::io::session::{Flow, Steps};
use crate::wit::gate::{ToolProbe, ToolState, WantedTool};
use crate::wit::types::Platform;

/// Where programs are looked for, and what has been seen there. No file is hashed twice.
#[derive(Default)]
pub struct Programs<'a> {
    seen: BTreeMap<String, &'a ToolState>,
}

/// A command's first word, and where it is given.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub word: &'a str,
    pub folder: &'a str,
    pub search_path: &'a str,
    pub format: Format,
}

impl<'a> Programs<'a> {
    /// `given` stands in for the file that a path names, though not for its interpreters.
    pub fn find(
        &mut self,
        steps: &mut Steps<'a>,
        wanted: Wanted<'_>,
        mut given: Option<ToolState>,
    ) -> Flow<Tool> {
        let (platform, mut probed) = (steps.platform(), Vec::new());
        loop {
            let next = match resolve(&Probes { platform, probed: &probed }, wanted) {
                Ok(tool) => return Ok(tool),
                Err(Unresolved::Refuse(refusal)) => return Err(refusal.into()),
                Err(Unresolved::Probe(next)) => next,
            };
            let state = match given.take() {
                Some(state) => state,
                None => self.state(steps, &next, wanted.search_path)?.clone(),
            };
            probed.push(ToolProbe { path: next.path, state });
        }
    }

    fn state(
        &mut self,
        steps: &mut Steps<'a>,
        file: &WantedTool,
        search_path: &str,
    ) -> Flow<&'a ToolState> {
        if !self.seen.contains_key(&file.path) {
            self.rule_out_namesakes(steps, &file.path, search_path)?;
        }
        if let Some(state) = self.seen.get(&file.path) {
            return Ok(state);
        }
        let state = steps.fingerprint(vec![file.clone()])?.first();
        let state = state.ok_or_else(|| Refusal::new(&file.path, "not observed", "try again"))?;
        self.seen.insert(file.path.clone(), state);
        Ok(state)
    }

    /// A search would ask about each folder of PATH in turn. This asks once, and reads nothing.
    fn rule_out_namesakes(
        &mut self,
        steps: &mut Steps<'a>,
        path: &str,
        search_path: &str,
    ) -> Flow<()> {
        let name = path.rsplit('/').next().unwrap_or_default();
        let folders = search_path.split(crate::base::platform::path_separator(steps.platform()));
        let paths = Vec::from_iter(folders.map(|folder| path::join(folder, name)));
        if paths.first().is_none_or(|first| first != path) {
            return Ok(());
        }
        let glance = |path: &String| WantedTool { path: path.clone(), max_bytes: 0, head_bytes: 0 };
        let states = steps.fingerprint(paths.iter().map(glance).collect())?;
        let absent = paths.into_iter().zip(states);
        self.seen.extend(absent.filter(|(_, state)| matches!(state, ToolState::Absent(_))));
        Ok(())
    }
}

fn resolve(probes: &Probes<'_>, wanted: Wanted<'_>) -> Result<Tool, Unresolved> {
    let Wanted { word, folder, search_path, format } = wanted;
    let is_path = word.contains('/') || probes.platform == Platform::Windows && word.contains('\\');
    let path = if is_path {
        let word = path::with_slashes(probes.platform, word);
        probes.complete(path::absolute(probes.platform, folder, word.trim_start_matches("./")))?
    } else {
        probes.search(search_path, word)?.ok_or_else(|| {
            let cause = "not found in the project's .venv or node_modules/.bin, nor on PATH";
            Refusal::new(word, cause, "install it, or give its path in the policy").for_the_user()
        })?
    };
    probes.fingerprint(Lookup { format, search_path }, word, &path)
}

/// The tool, and then all that runs it.
pub fn chain(tool: &Tool) -> impl Iterator<Item = &Tool> {
    std::iter::once(tool).chain(tool.interpreters.iter().flatten())
}
