//! Finding the rules files, and what counts of each.

use super::{LIMITS, Origin, Rules, RulesFile, read};
use crate::commands::setting::{Setting, Stop};
use crate::escape::visible;
use crate::places;
use crate::queries::{NoFact, Queries};
use crate::refusal::Refusal;
use crate::wit::commands::RulesSource;
use crate::wit::types::{Document, Platform, ReadFailure};

const PROJECT_FILE: &str = ".agentic/rules.json";

/// The files as observed. Nothing is parsed until [`Sources::rules`].
pub struct Sources<'a> {
    files: Vec<File<'a>>,
}

struct File<'a> {
    origin: Origin,
    /// Nothing for rules that were given as a document.
    path: Option<String>,
    document: Result<&'a Document, ReadFailure>,
}

impl<'a> Sources<'a> {
    /// Asks for what leads to the user's file, which saves a round while the project is not yet known.
    pub fn ask_early(queries: &Queries<'_>, platform: Platform, source: &RulesSource) {
        if *source == RulesSource::Usual {
            let _ = places::config_folder(queries, platform);
        }
    }

    pub fn find(
        queries: &Queries<'a>,
        setting: &Setting<'_>,
        source: &'a RulesSource,
    ) -> Result<Self, Stop> {
        let paths = match source {
            RulesSource::Given(document) => {
                let file = File { origin: Origin::Given, path: None, document: Ok(document) };
                return Ok(Self { files: vec![file] });
            }
            RulesSource::File(path) => {
                let path = places::absolute(setting.platform, setting.directory, path);
                vec![(Origin::Given, path)]
            }
            RulesSource::Usual => {
                let config = places::config_folder(queries, setting.platform);
                let config = Stop::unless(config, "XDG_CONFIG_HOME")?;
                let user = config.map(|it| (Origin::User, places::join(&it, "rules.json")));
                let project = (Origin::Project, places::join(setting.project, PROJECT_FILE));
                user.into_iter().chain([project]).collect()
            }
        };
        let reads = Vec::from_iter(paths.iter().map(|(_, path)| queries.read(path, LIMITS.bytes)));
        let mut files = Vec::new();
        for ((origin, path), read) in paths.into_iter().zip(reads) {
            let document = match read {
                Err(NoFact::Pending) => return Err(Stop::Pending),
                Err(NoFact::Failed(ReadFailure::NotFound)) if origin != Origin::Given => continue,
                Err(NoFact::Failed(failure)) => Err(failure),
                Ok(document) => Ok(document),
            };
            files.push(File { origin, path: Some(path), document });
        }
        Ok(Self { files })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().filter_map(|file| file.path.as_deref())
    }

    pub fn bytes(&self) -> usize {
        let documents = self.files.iter().filter_map(|file| file.document.ok()?.bytes().ok());
        documents.map(<[u8]>::len).sum()
    }

    /// A fault in the user's own file is an error. One in the project's only stops every `allow`,
    /// so that the user's `deny` rules still hold in a hostile clone.
    pub fn rules(&self) -> Result<Rules, Refusal> {
        let (mut joined, mut notes, mut unreadable) = (RulesFile::default(), String::new(), None);
        for file in &self.files {
            if file.origin != Origin::Project {
                joined.join(file.read()?);
                continue;
            }
            let (counted, note) = trusted_part(file.read(), &mut unreadable);
            joined.join(counted);
            notes.extend(note.map(|note| format!("note: {}\n", visible(&note))));
        }
        let mut rules = Rules::from(joined);
        (rules.notes, rules.unreadable) = (notes, unreadable);
        Ok(rules)
    }
}

impl File<'_> {
    fn read(&self) -> Result<RulesFile, Refusal> {
        let rules = match self.document {
            Ok(document) => read(document, self.origin),
            Err(failure) => read(&Document::Failed(failure), self.origin),
        };
        rules.map_err(|it| Refusal::rejected(self.path.as_deref().unwrap_or("the rules"), &it))
    }
}

/// What counts of the project's file, and what the user is told about that.
fn trusted_part(
    file: Result<RulesFile, Refusal>,
    unreadable: &mut Option<String>,
) -> (RulesFile, Option<String>) {
    match file {
        Ok(file) => {
            let note =
                format!("{PROJECT_FILE} is not trusted, so only its ask and deny rules count");
            let note = file.allows_anything().then_some(note);
            (file.restrictions(), note)
        }
        Err(refusal) => {
            *unreadable = Some(format!("{PROJECT_FILE} is invalid, so nothing is allowed"));
            (RulesFile::default(), Some(refusal.to_string()))
        }
    }
}
