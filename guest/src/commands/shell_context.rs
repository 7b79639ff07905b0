//! What holds for every string of one decision: the project, and the user's folders.

use super::windows;
use crate::base::error::Error;
use crate::base::path;
use crate::io::folders;
use crate::io::queries::{Fact, NoFact, Queries};
use crate::project::Project;
use crate::wit::queries::FileKind;
use crate::wit::types::{Platform, ReadFailure};

/// Why there is no verdict in this round.
pub enum NotReady {
    /// Facts have been asked for.
    Pending,
    Refused(Error),
}

impl From<Error> for NotReady {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// For `Session::observe`, which asks again and drops an error that only waits.
impl From<NotReady> for Error {
    fn from(stop: NotReady) -> Self {
        match stop {
            NotReady::Pending => Error::protocol(),
            NotReady::Refused(error) => error,
        }
    }
}

impl NotReady {
    /// A fact about `subject` without which nothing can be decided.
    pub fn unless<T>(fact: Fact<T>, subject: &str) -> Result<T, Self> {
        fact.map_err(|missing| match missing {
            NoFact::Pending => Self::Pending,
            NoFact::Failed(failure) => Self::Refused(Error::unread(subject, failure)),
        })
    }
}

pub struct ShellContext<'a> {
    pub platform: Platform,
    /// The real path of the working directory.
    pub directory: &'a str,
    /// The same directory as `$PWD` spells it, if that is through a link.
    pub logical_directory: Option<&'a str>,
    /// A real path.
    pub project: &'a str,
    /// `$HOME` as it is spelled, and its real path.
    pub home: Option<(String, &'a str)>,
    /// On Windows the home is `USERPROFILE`, but Git Bash's `~` is `HOME` if that is set.
    has_another_home: bool,
    /// Whether `CDPATH` is set.
    pub cd_path: bool,
}

impl<'a> ShellContext<'a> {
    pub fn observe(
        queries: &Queries<'a>,
        platform: Platform,
        directory: &str,
        project: Option<&str>,
    ) -> Result<Self, NotReady> {
        if !path::is_absolute(platform, directory) {
            let (cause, fix) = ("it has no full path in UTF-8", "go to one that exists");
            return Err(NotReady::Refused(Error::new("the working directory", cause, fix)));
        }
        // All are asked for before any is waited for.
        let real = folder(queries, directory);
        let project =
            project.map(|given| folder(queries, &path::absolute(platform, directory, given)));
        let project = project.unwrap_or_else(|| {
            let real = queries.resolve(directory).map(|found| found.path.as_str());
            NotReady::unless(real.and_then(|real| Project::root_around(queries, real)), directory)
        });
        let home = folders::home(queries, platform).and_then(|home| {
            home.map(|home| Ok((queries.resolve(&home)?.path.as_str(), home))).transpose()
        });
        let shell_home = (platform == Platform::Windows).then(|| queries.variable("HOME"));
        let cd_path = queries.variable("CDPATH");
        let logical = queries.variable("PWD").and_then(|logical| {
            let other = logical
                .filter(|spelled| *spelled != directory && path::is_absolute(platform, spelled));
            other.map(|spelled| Ok((spelled, queries.resolve(spelled)?.path.as_str()))).transpose()
        });
        let real = real?;
        if matches!(logical, Err(NoFact::Pending)) || cd_path == Err(NoFact::Pending) {
            return Err(NotReady::Pending);
        }
        let inherited = logical.ok().flatten().filter(|(_, leads_to)| *leads_to == real);
        let home = NotReady::unless(home, "HOME")?.map(|(real, spelled)| (spelled, real));
        let shell_home = NotReady::unless(shell_home.unwrap_or(Ok(None)), "HOME")?;
        Ok(Self {
            platform,
            directory: real,
            logical_directory: inherited
                .map(|(logical, _)| logical)
                .filter(|spelled| *spelled != real),
            project: project?,
            has_another_home: shell_home.is_some_and(|shell_home| {
                windows::with_drive(shell_home).as_ref()
                    != home.as_ref().map(|(spelled, _)| spelled)
            }),
            home,
            cd_path: !matches!(cd_path, Ok(None | Some(""))),
        })
    }

    /// What `~` expands to.
    pub fn spelled_home(&self) -> Option<&str> {
        self.home.as_ref().filter(|_| !self.has_another_home).map(|(spelled, _)| spelled.as_str())
    }

    pub fn real_home(&self) -> Option<&'a str> {
        self.home.as_ref().map(|(_, real)| *real)
    }
}

fn folder<'a>(queries: &Queries<'a>, path: &str) -> Result<&'a str, NotReady> {
    let found = NotReady::unless(queries.resolve(path), path)?;
    match found.kind {
        FileKind::Directory => Ok(&found.path),
        FileKind::Missing => Err(NotReady::Refused(Error::unread(path, ReadFailure::NotFound))),
        _ => Err(NotReady::Refused(Error::new(path, "not a folder", "name a folder"))),
    }
}
