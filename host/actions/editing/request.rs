//! `request`.

use std::env;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::path_search::find_on_path;
use crate::engine::wit::authoring::{DraftAction, Variable};
use crate::engine::{Budget, Engine};
use crate::observe::{paths, probe};
use crate::report::Report;

/// Each of `variables` is `NAME=VALUE`, or a `NAME` of this process's environment.
pub fn request(cwd: &Path, variables: &[OsString], command: &[OsString]) -> Result<Report> {
    let (program, arguments) = command.split_first().context("no command was given")?;
    let engine = &mut Engine::new(Budget::ACTIONS)?;
    let action = DraftAction {
        executable: paths::absolute_text(&locate(engine, program, cwd)?)?,
        cwd: paths::absolute_text(cwd)?,
        args: arguments.iter().map(|it| paths::text(it)).collect::<Result<_>>()?,
        env: variables.iter().map(|it| variable(it)).collect::<Result<_>>()?,
    };
    let presence = Some(paths::look_for(&action.executable, &action.cwd));
    engine
        .authoring(|it, store| it.call_write_request(store, probe::PLATFORM, &action, presence))
        .map(Report::new)
}

/// A bare name is searched for. A path counts from the action's own directory.
fn locate(engine: &mut Engine, program: &OsStr, cwd: &Path) -> Result<PathBuf> {
    if program.to_string_lossy().contains(std::path::is_separator) {
        return Ok(cwd.join(program));
    }
    let found = find_on_path(engine, program)?.with_context(|| {
        let fix = if program.as_encoded_bytes().contains(&b' ') {
            "give the program and each argument as separate words, since no shell splits them"
        } else {
            "give its path; a shell's aliases, functions and built-ins are not programs"
        };
        format!("{program:?} was not found on PATH\n  help: {fix}")
    })?;
    found.parent().map_or(Ok(()), require_utf8_entry)?;
    Ok(found)
}

fn require_utf8_entry(folder: &Path) -> Result<()> {
    ensure!(
        folder.to_str().is_some(),
        "the PATH entry {folder:?} is not UTF-8, so a JSON document cannot hold it\n  \
         help: rename that folder, or take it out of PATH"
    );
    Ok(())
}

fn variable(given: &OsStr) -> Result<Variable> {
    let given =
        given.to_str().context("an --env is not UTF-8, so a JSON document cannot hold it")?;
    if let Some((name, value)) = given.split_once('=') {
        return Ok(Variable { name: name.into(), value: value.into() });
    }
    let value = env::var_os(given).with_context(|| {
        format!("the variable {given:?} is not set\n  help: export it, or write --env NAME=VALUE")
    })?;
    if given == "PATH" {
        env::split_paths(&value).try_for_each(|folder| require_utf8_entry(&folder))?;
    }
    let value =
        value.into_string().ok().with_context(|| format!("the value of {given:?} is not UTF-8"))?;
    Ok(Variable { name: given.into(), value })
}
