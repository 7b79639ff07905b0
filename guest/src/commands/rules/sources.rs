//! Finding the rules files, and what counts of each.

use super::project::ProjectRules;
use super::{LIMITS, Origin, Rules, RulesFile, loaded, read};
use crate::base::error::Error;
use crate::base::path;
use crate::commands::shell_context::{NotReady, ShellContext};
use crate::io::folders;
use crate::io::queries::{NoFact, Queries};
use crate::wit::commands::RulesSource;
use crate::wit::queries::FileKind;
use crate::wit::types::{Document, Platform, ReadFailure};

/// The files as observed. Nothing is parsed until [`Sources::rules`].
#[derive(Default)]
pub struct Sources<'a> {
    files: Vec<File<'a>>,
    project: Option<ProjectRules<'a>>,
}

struct File<'a> {
    origin: Origin,
    /// Nothing for rules that were given as a document.
    path: Option<String>,
    document: Result<&'a Document, ReadFailure>,
}

impl<'a> Sources<'a> {
    /// Asks for what leads to the user's file, which saves a round while the project is not yet known.
    pub fn prefetch(queries: &Queries<'_>, platform: Platform, source: &RulesSource) {
        if *source == RulesSource::Usual {
            queries.prefetch(|| folders::config_folder(queries, platform));
            queries.prefetch(|| folders::state_folder(queries, platform));
        }
    }

    pub fn find(
        queries: &Queries<'a>,
        shell_context: &ShellContext<'_>,
        source: &'a RulesSource,
    ) -> Result<Self, NotReady> {
        let paths = match source {
            RulesSource::Given(document) => {
                let file = File { origin: Origin::Given, path: None, document: Ok(document) };
                return Ok(Self { files: vec![file], project: None });
            }
            RulesSource::File(path) => {
                let path = path::absolute(shell_context.platform, shell_context.directory, path);
                vec![(Origin::Given, path)]
            }
            RulesSource::Usual => {
                let path = folders::user_rules(queries, shell_context.platform);
                Vec::from_iter(
                    NotReady::unless(path, "XDG_CONFIG_HOME")?.map(|path| (Origin::User, path)),
                )
            }
        };
        let reads = Vec::from_iter(paths.iter().map(|(_, path)| queries.read(path, LIMITS.bytes)));
        let users = paths.iter().find(|(origin, _)| *origin == Origin::User);
        let is_dangling = queries.settled(|| users.is_some_and(|(_, path)| dangles(queries, path)));
        let project =
            (*source == RulesSource::Usual).then(|| ProjectRules::find(queries, shell_context));
        let project = project.map(|found| found.ok_or(NotReady::Pending)).transpose()?;
        let mut files = Vec::new();
        for ((origin, path), read) in paths.into_iter().zip(reads) {
            let document = match read {
                Err(NoFact::Pending) => return Err(NotReady::Pending),
                Err(NoFact::Failed(ReadFailure::NotFound)) if origin != Origin::Given => {
                    if is_dangling.ok_or(NotReady::Pending)? {
                        let fix = "restore what the link led to, or remove the link";
                        return Err(Error::new(&path, "a link to it leads nowhere", fix).into());
                    }
                    continue;
                }
                Err(NoFact::Failed(failure)) => Err(failure),
                Ok(document) => Ok(document),
            };
            files.push(File { origin, path: Some(path), document });
        }
        Ok(Self { files, project })
    }

    pub fn paths(&self) -> impl Iterator<Item = &str> {
        let project = self.project.iter().map(|project| project.path.as_str());
        self.files.iter().filter_map(|file| file.path.as_deref()).chain(project)
    }

    /// Whether there is no file, nor a trusted copy of one.
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.project.as_ref().is_none_or(ProjectRules::is_absent)
    }

    /// A fault in the user's own file is an error.
    pub fn rules(&self) -> Result<Rules, Error> {
        let files = self.files.iter().map(|file| (file.origin, file.document.map(Some)));
        let project = self.project.iter().flat_map(ProjectRules::documents);
        let files = files.chain(project.map(|read| (Origin::Project, read)));
        let files = Vec::from_iter(files.map(|(origin, read)| {
            (origin, read.and_then(|document| document.map(Document::bytes).transpose()))
        }));
        loaded::unless_loaded(&files, || self.parse())
    }

    fn parse(&self) -> Result<Rules, Error> {
        let mut joined = RulesFile::default();
        for file in &self.files {
            joined.join(file.read()?);
        }
        let mut rules = match &self.project {
            Some(project) => project.join(joined),
            None => joined.into(),
        };
        rules.are_untrusted = self.files.is_empty()
            && !self.project.as_ref().is_some_and(ProjectRules::has_trusted_copy);
        Ok(rules)
    }
}

/// Whether the file or its folder is a link that leads nowhere, as when dotfiles have moved. Taking
/// that for no rules at all would end the user's `deny` rules without a word.
fn dangles(queries: &Queries<'_>, file: &str) -> bool {
    let is_a_dead_link = |path: &str| {
        let name = path.rsplit('/').next();
        queries.resolve(path).is_ok_and(|found| {
            found.kind == FileKind::Missing
                && found.links.iter().any(|link| link.rsplit('/').next() == name)
        })
    };
    // Both are looked at, so that one round asks about them.
    is_a_dead_link(file) | path::parent(file).is_some_and(is_a_dead_link)
}

impl File<'_> {
    fn read(&self) -> Result<RulesFile, Error> {
        let rules = match self.document {
            Ok(document) => read(document, self.origin),
            Err(failure) => read(&Document::Failed(failure), self.origin),
        };
        rules.map_err(|rejection| {
            Error::rejected(self.path.as_deref().unwrap_or("the rules"), &rejection)
        })
    }
}
