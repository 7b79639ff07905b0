//! A host for tests and fuzzing, whose files and variables are maps. It has no links and launches nothing.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::session::Session;
use super::task::{Exchange, Task};
use crate::base::error::Result;
use crate::base::path;
use crate::wit::effects::{Effect, EffectOutcome};
use crate::wit::execution::Answer as Typed;
use crate::wit::queries::{Answer, FileKind, ListedName, Observation, Query, Resolution};
use crate::wit::session::{Context, Progress, Reply};
use crate::wit::types::{Document, Output, Platform, ReadFailure, Runtime, Style, Terminal};

pub const HOME: &str = "/home/me";
pub const PROJECT: &str = "/home/me/app";

#[derive(Default)]
pub struct MemoryHost {
    pub files: BTreeMap<String, Vec<u8>>,
    /// What the user types at a prompt.
    pub typed: &'static str,
    /// Everything that was said or shown to the user.
    pub shown: String,
    /// Linux, if none.
    pub platform: Option<Platform>,
}

impl MemoryHost {
    /// A working tree at [`PROJECT`] that holds these files.
    pub fn with(files: &[(&str, &str)]) -> Self {
        let mut host = Self::default();
        [(".git/HEAD", "")].iter().chain(files).for_each(|(name, text)| host.write(name, text));
        host
    }

    pub fn write(&mut self, name: &str, text: &str) {
        self.files.insert(path::normal(PROJECT, name), text.into());
    }

    /// Leads a command to its end, standing in [`PROJECT`].
    pub fn run(
        &mut self,
        command: impl AsyncFnOnce(&Session) -> Result<Output> + 'static,
    ) -> Output {
        let exchange = Rc::<Exchange>::default();
        let platform = self.platform.unwrap_or(Platform::Linux);
        let session = Session::new(context(platform), Rc::clone(&exchange));
        let mut task = Task::new(exchange, Style::Text, async move { command(&session).await });
        let mut replies = Vec::new();
        loop {
            replies = match task.resume(replies) {
                Progress::Finished(output) => return output,
                Progress::Waiting(requests) => requests
                    .into_iter()
                    .map(|request| Reply {
                        id: request.id,
                        at_ms: 0,
                        outcome: self.perform(request.effect),
                    })
                    .collect(),
            };
        }
    }

    pub fn observe(&self, queries: Vec<Query>) -> Vec<Observation> {
        let observe = |query| Observation { answer: self.answer(&query), query };
        queries.into_iter().map(observe).collect()
    }

    fn perform(&mut self, effect: Effect) -> EffectOutcome {
        match effect {
            Effect::Observe(queries) => return EffectOutcome::Observed(self.observe(queries)),
            Effect::Ask(prompt) => {
                self.shown += &prompt.preview;
                return EffectOutcome::Answered(Typed::Typed(self.typed.into()));
            }
            Effect::Say(text) => self.shown += &text,
            Effect::Store(file) | Effect::StoreProgram(file) => {
                drop(self.files.insert(file.path, file.content))
            }
            Effect::Edit(file) => drop(self.files.insert(file.path, file.content)),
            Effect::Remove(paths) => {
                self.files.retain(|file, _| !paths.iter().any(|gone| path::contains(gone, file)));
            }
            Effect::Lock(_) | Effect::Prune(_) => {}
            other => return EffectOutcome::Failed(format!("a host in memory cannot do {other:?}")),
        }
        EffectOutcome::Done
    }

    fn answer(&self, query: &Query) -> Answer {
        let missing = Answer::Failed(ReadFailure::NotFound);
        match query {
            Query::Variable(name) if name == "HOME" => {
                Answer::Document(Document::Text(HOME.into()))
            }
            Query::Variable(_) | Query::Modified(_) => missing,
            Query::Read(file) => {
                let bytes = self.files.get(&file.path).cloned();
                bytes.map_or(missing, |bytes| Answer::Document(Document::Bytes(bytes)))
            }
            Query::Resolve(spelled) => {
                let path = path::normal("/", spelled);
                Answer::Resolved(Resolution { kind: self.kind(&path), path, links: Vec::new() })
            }
            Query::ListFolder(folder) => {
                let below = self.files.keys().filter_map(|file| path::below(&folder.path, file));
                let names: BTreeSet<&str> =
                    below.filter_map(|rest| rest.split('/').next()).collect();
                let listed = |name: &str| ListedName {
                    name: name.into(),
                    kind: self.kind(&path::join(&folder.path, name)),
                };
                Answer::Listed(names.into_iter().map(listed).collect())
            }
        }
    }

    fn kind(&self, place: &str) -> FileKind {
        match self.files.keys().find(|file| path::contains(place, file)) {
            Some(file) if file == place => FileKind::File,
            Some(_) => FileKind::Directory,
            None => FileKind::Missing,
        }
    }
}

fn context(platform: Platform) -> Context {
    Context {
        runtime: Runtime { platform, permission_runtime: false, child_logging: false },
        architecture: "x86_64".into(),
        terminal: Terminal { input: true, errors: true },
        folder: PROJECT.into(),
        variables: Vec::new(),
    }
}
