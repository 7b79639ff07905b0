//! What this machine has: programs on PATH, and a level of confinement.

use crate::base::error::{Error, Result};
use crate::base::path;
use crate::base::search_path;
use crate::checks::confine::{self, Confine, Level, Subject};
use crate::document::variables::PATH;
use crate::io::process::Launch;
use crate::io::queries::Queries;
use crate::io::session::Session;
use crate::json::Keyword;
use crate::project::Project;
use crate::wit::confinement::{Access, Achieved};
use crate::wit::effects::LaunchEffect;
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const PROBE_MS: u64 = 60_000;

/// The first program of this name on PATH, as PATH spells it.
pub fn on_path(queries: &Queries<'_>, platform: Platform, name: &str) -> Option<String> {
    in_folders(queries, platform, queries.variable(PATH).ok()??, name)
}

/// As [`on_path`], in a list of folders that is written as PATH is.
pub fn in_folders(
    queries: &Queries<'_>,
    platform: Platform,
    folders: &str,
    name: &str,
) -> Option<String> {
    let paths = search_path::candidates(platform, folders.as_bytes(), name.as_bytes());
    let paths = paths
        .iter()
        .map(|candidate| path::with_slashes(platform, &String::from_utf8_lossy(candidate)));
    let paths = paths.filter(|path| path::is_absolute(platform, path));
    Vec::from_iter(paths.filter(|path| program(queries, path).is_some())).into_iter().next()
}

/// The real path of the program at `path`, if there is one.
pub fn program<'a>(queries: &Queries<'a>, path: &str) -> Option<&'a str> {
    let found = queries.resolve(path).ok().filter(|found| found.kind == FileKind::Executable)?;
    Some(&found.path)
}

/// The end of what one of the user's programs prints. It runs in its own folder, where it cannot
/// pick anything that the project names.
pub async fn printed(session: &Session, program: &str, arguments: &[&str]) -> Result<String> {
    let variables = session.context.variables.iter();
    let launch = Launch {
        executable: program.to_owned(),
        args: arguments.iter().map(|argument| (*argument).to_owned()).collect(),
        cwd: path::parent(program).unwrap_or("/").to_owned(),
        env: variables
            .filter_map(|variable| Some((variable.name.clone(), variable.value.clone()?)))
            .collect(),
        timeout_ms: PROBE_MS,
        max_output_bytes: 64 << 10,
    };
    let effect = LaunchEffect {
        guard: None,
        launch: launch.into(),
        bounds: None,
        show_output: false,
        head_bytes: 0,
        tail_bytes: 4 << 10,
    };
    Ok(String::from_utf8_lossy(&session.launch(effect).await?.tail).into_owned())
}

/// The best level that a check would get, and why it is no better. Only Holdshort itself is launched.
pub async fn confinement(
    session: &Session,
    project: &Project,
    executable: &str,
) -> Result<(Level, Vec<String>)> {
    let mut reasons = Vec::new();
    if session.platform() != Platform::Linux {
        return Ok((Level::None, reasons));
    }
    let launch = Launch {
        executable: executable.to_owned(),
        args: vec!["--version".to_owned()],
        cwd: project.checks_dir.to_string(),
        env: Vec::new(),
        timeout_ms: PROBE_MS,
        max_output_bytes: 1 << 10,
    };
    let (confine, top, checkout) =
        (&Confine::default(), &project.checks_dir, project.checkout.as_ref());
    let subject =
        Subject { confine, top, checkout, launch: &launch, files: &[], kept: &[], absent: &[] };
    for (level, to_apply) in
        Level::ALL.iter().rev().filter_map(|level| Some((*level, level.to_apply()?)))
    {
        let mut bounds =
            session.observe(|queries| confine::bounds(queries, &subject, to_apply)).await?;
        // A missing cache would be made, and a dry run makes nothing.
        let is_open = |access: Access| matches!(access, Access::Writable | Access::Overlaid);
        bounds.places.retain(|place| {
            place.path == top.as_str() || place.path.starts_with("/dev/") || !is_open(place.access)
        });
        let (launch, bounds) = (launch.clone().into(), Some(bounds));
        let effect = LaunchEffect {
            launch,
            bounds,
            guard: None,
            show_output: false,
            head_bytes: 0,
            tail_bytes: 0,
        };
        match &session.launch(effect).await?.confinement {
            Some(Achieved::Unavailable(why)) => reasons.push(format!("`{}` ({why})", level.word())),
            Some(Achieved::Failed(cause)) => {
                return Err(Error::new("confinement", cause, "fix that, and try again"));
            }
            Some(Achieved::Applied(_)) | None => return Ok((level, reasons)),
        }
    }
    Ok((Level::None, reasons))
}
