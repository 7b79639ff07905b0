//! Finding the tools that a policy's required checks lack, also behind a script or `python -m`.
//!
//! None of the project's code is run to find out. A tool is reported only where it is sure to be
//! needed and sure to be absent.

use super::survey::Tree;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::path::{self, join};
use crate::base::platform::path_separator;
use crate::checks::paths::ROOT;
use crate::checks::policy::{Check, Policy};
use crate::document::foreign::text;
use crate::document::variables::PATH;
use crate::ecosystems::proposal::{Folder, below, is_in};
use crate::ecosystems::scripts::{Command, reached};
use crate::io::session::Session;
use crate::project::Project;
use crate::setup::machine;
use crate::wit::queries::FileKind;
use crate::wit::types::Platform;

const SHELL_BUILTINS: &str = "echo printf exit true false test set unset shift read trap wait umask \
    ulimit pwd return pushd popd shopt local alias del dir rmdir mkdir copy";
/// What `python -m` may name. Any other module may be the project's, or Python's own.
const PYTHON_TOOLS: &str = "pytest mypy ruff tox nox coverage flake8 pylint black isort pyright";
const FIND_MODULE: &str =
    "import sys, importlib.util; print('found', bool(importlib.util.find_spec(sys.argv[1])))";
const MAX_NAMES: u32 = 256;

/// What a command needs, as far as files can tell.
enum Need {
    Missing(String),
    /// A Python outside the project, which alone knows whether it has this module.
    Module {
        python: String,
        name: String,
    },
}

/// The id of each required check that lacks a tool, with the error that says which.
pub async fn missing_tools(
    session: &Session,
    project: &Project,
    policy: &Policy,
) -> Result<Vec<(String, Error)>> {
    let (tree, platform) = (Tree::of(session, project).await?, session.platform());
    let needs: Vec<(&Check, Vec<Need>)> = session
        .observe(|queries| {
            let inherited = queries.variable(PATH).ok().flatten().unwrap_or_default();
            let inherited = policy.env.get(PATH).map_or(inherited, String::as_str);
            let of = |check: &Check| {
                let name = if check.cwd == ROOT { "" } else { &check.cwd };
                let folder = tree.folder(name, queries, project, platform);
                let commands = reached(&folder, &check.argv);
                let certain = commands.iter().enumerate().filter(|(_, command)| command.is_certain);
                let need = |(index, command): (usize, &Command)| {
                    need(&folder.at(&command.folder), inherited, command, index == 0)
                };
                certain.filter_map(need).collect()
            };
            let required = policy.checks.iter().filter(|check| check.required);
            Ok(required.map(|check| (check, of(check))).collect())
        })
        .await?;
    let mut missing = Vec::new();
    for (check, needs) in needs {
        for need in needs {
            let name = match need {
                Need::Missing(name) => name,
                Need::Module { python, name } => {
                    let said =
                        machine::printed(session, &python, &["-c", FIND_MODULE, &name]).await;
                    if !said.is_ok_and(|said| said.contains("found False")) {
                        continue;
                    }
                    name
                }
            };
            let cause = format!("the check {} needs {name}, which is not installed", check.id);
            let error = Error::saying(cause, "install it, or the project's dependencies");
            missing.push((check.id.clone(), error.of_kind(ErrorKind::MissingTool)));
            break;
        }
    }
    Ok(missing)
}

/// `is_first` for the check's own command, which no shell reads.
fn need(
    folder: &Folder<'_, '_>,
    inherited: &str,
    command: &Command,
    is_first: bool,
) -> Option<Need> {
    let (word, platform) = (command.words.first()?, folder.platform);
    let is_installed = word.contains("node_modules/") || word.contains("venv/");
    let is_plain = word.chars().all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    // Any other path may be built first. Yarn's Plug'n'Play keeps no programs in a folder.
    let is_found_elsewhere = || folder.upwards().any(|above| above.holds(".pnp.cjs"));
    let is_known = is_installed && !word.contains('$') || is_plain && !is_in(SHELL_BUILTINS, word);
    if !is_first && (!is_known || is_found_elsewhere()) {
        return None;
    }
    let here = path::normal(&folder.project.checks_dir, folder.name);
    let found = match path::with_slashes(platform, word).rsplit_once('/') {
        Some((place, name)) => {
            let place = path::normal(&here, &format!("{place}/"));
            machine::in_folders(folder.queries, platform, &place, name)
        }
        None => {
            machine::in_folders(folder.queries, platform, &search_path(folder, inherited), word)
        }
    };
    let Some(python) = found else { return Some(Need::Missing(word.clone())) };
    let [option, name, ..] = command.arguments() else { return None };
    if !(command.program().starts_with("python") && option == "-m" && is_in(PYTHON_TOOLS, name)) {
        return None;
    }
    let has_it = if path::contains(&folder.project.root, &python) {
        has_module(folder, path::parent(path::parent(&python)?)?, name)?
    } else if python.contains("/shims/") {
        // The project picks the Python behind a shim, and each of their tools has a shim too.
        machine::in_folders(folder.queries, platform, path::parent(&python)?, name).is_some()
    } else {
        return Some(Need::Module { python, name: name.clone() });
    };
    (!has_it).then(|| Need::Missing(name.clone()))
}

/// The folders of the project's installed tools, and then those that a check inherits.
fn search_path(folder: &Folder<'_, '_>, inherited: &str) -> String {
    let python = if folder.platform == Platform::Windows { ".venv/Scripts" } else { ".venv/bin" };
    let own = folder.upwards().flat_map(|above| {
        [python, "node_modules/.bin"].map(|name| folder.project.path(&below(above.name, name)))
    });
    let folders: Vec<String> = own.chain([inherited.to_owned()]).collect();
    folders.join(&path_separator(folder.platform).to_string())
}

/// Whether the virtual environment at `prefix` has a module. Nothing if it sees the system's too.
fn has_module(folder: &Folder<'_, '_>, prefix: &str, name: &str) -> Option<bool> {
    let queries = folder.queries;
    let settings = text(queries, &join(prefix, "pyvenv.cfg"))?;
    if settings.contains("include-system-site-packages = true") {
        return None;
    }
    let versions = queries.list(&join(prefix, "lib"), MAX_NAMES).unwrap_or_default();
    let libraries = versions.iter().map(|version| format!("lib/{}", version.name));
    let is_there = |library: String| {
        let found = queries.resolve(&join(prefix, &format!("{library}/site-packages/{name}")));
        found.is_ok_and(|found| found.kind != FileKind::Missing)
    };
    Some(libraries.chain(["Lib".to_owned()]).any(is_there))
}
