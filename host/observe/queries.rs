//! Answering the evaluator's queries.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::{self, FileType};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::time::UNIX_EPOCH;
use std::{env, mem};

use super::folder::failure;
use super::read_selected;
use crate::engine::wit::queries::{
    Answer, BoundedPath, FileKind, ListedName, Observation, Query, Resolution,
};
use crate::engine::wit::types::{Document, ReadFailure};

/// Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// What was found in one round, whose paths mostly share their folders.
type Seen = HashMap<OsString, FileKind>;

/// Answers one round's queries.
pub fn observe_all(queries: Vec<Query>) -> impl Iterator<Item = Observation> {
    let mut seen = Seen::new();
    queries.into_iter().map(move |query| Observation { answer: answer(&query, &mut seen), query })
}

fn answer(query: &Query, seen: &mut Seen) -> Answer {
    let answer = match query {
        Query::Variable(name) => variable(name).map(Answer::Document),
        Query::Modified(path) => modified(path).map(Answer::Document),
        Query::Read(file) => read(file).map(Answer::Document),
        Query::Resolve(path) => resolve(path.as_ref(), seen).map(Answer::Resolved),
        Query::ListFolder(folder) => list(folder).map(Answer::Listed),
    };
    answer.unwrap_or_else(Answer::Failed)
}

/// Empty if there is none, which the evaluator refuses.
pub fn working_directory() -> String {
    env::current_dir().ok().and_then(|directory| spelled(directory).ok()).unwrap_or_default()
}

/// A path as queries spell it.
pub fn spelled(path: PathBuf) -> Result<String, ReadFailure> {
    let text = path.into_os_string().into_string().map_err(|_| ReadFailure::Other)?;
    if !cfg!(windows) {
        return Ok(text);
    }
    let mut text = text.trim_start_matches(r"\\?\").replace('\\', "/");
    text.get_mut(..1).map(str::make_ascii_uppercase);
    Ok(text)
}

fn variable(name: &str) -> Result<Document, ReadFailure> {
    let value = env::var_os(name).ok_or(ReadFailure::NotFound)?;
    Ok(Document::Bytes(value.into_encoded_bytes()))
}

fn modified(path: &str) -> Result<Document, ReadFailure> {
    let modified = fs::metadata(path).and_then(|found| found.modified()).map_err(failure)?;
    let since_1970 = modified.duration_since(UNIX_EPOCH).unwrap_or_default();
    Ok(Document::Bytes(since_1970.as_nanos().to_string().into_bytes()))
}

fn read(file: &BoundedPath) -> Result<Document, ReadFailure> {
    Ok(match read_selected(file.path.as_ref(), file.limit) {
        Document::Failed(ReadFailure::Link) => {
            read_selected(&fs::canonicalize(&file.path).map_err(failure)?, file.limit)
        }
        document => document,
    })
}

/// `fs::canonicalize` stops at a missing name, and does not tell which links it followed.
fn resolve(path: &Path, seen: &mut Seen) -> Result<Resolution, ReadFailure> {
    let (mut real, mut rest) = (PathBuf::new(), path.to_owned());
    let (mut kind, mut links) = (FileKind::Directory, Vec::new());
    'path: loop {
        let mut names = rest.components();
        while let Some(name) = names.next() {
            match name {
                Component::CurDir => {}
                Component::Prefix(_) | Component::RootDir => real.push(name),
                Component::ParentDir => {
                    real.pop();
                    kind = kind_at(&real, seen)?;
                }
                Component::Normal(name) if kind == FileKind::Missing => real.push(name),
                Component::Normal(name) => {
                    real.push(name);
                    kind = kind_at(&real, seen)?;
                    if cfg!(windows) && !matches!(kind, FileKind::Missing | FileKind::Link) {
                        respell(&mut real);
                    }
                }
            }
            if kind == FileKind::Link {
                if links.len() == MAX_LINKS {
                    return Err(ReadFailure::Other);
                }
                rest = fs::read_link(&real).map_err(failure)?.join(names.as_path());
                let folder = real.parent().map(Path::to_owned).unwrap_or_default();
                links.push(spelled(mem::replace(&mut real, folder))?);
                kind = FileKind::Directory;
                continue 'path;
            }
        }
        return Ok(Resolution { path: spelled(real)?, kind, links });
    }
}

/// Gives the last name as the disk spells it: in its own case, and never in its short form.
fn respell(path: &mut PathBuf) {
    if let Some(name) = fs::canonicalize(&path).ok().as_deref().and_then(Path::file_name) {
        path.set_file_name(name);
    }
}

fn kind_at(path: &Path, seen: &mut Seen) -> Result<FileKind, ReadFailure> {
    if let Some(kind) = seen.get(path.as_os_str()) {
        return Ok(*kind);
    }
    let kind = match fs::symlink_metadata(path) {
        Ok(found) if found.is_file() && is_executable(&found) => FileKind::Executable,
        Ok(found) => kind_of(found.file_type()),
        Err(error) if is_absence(&error) => FileKind::Missing,
        Err(error) => return Err(failure(error)),
    };
    seen.insert(path.into(), kind);
    Ok(kind)
}

fn is_absence(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}

#[cfg(unix)]
fn is_executable(file: &fs::Metadata) -> bool {
    std::os::unix::fs::MetadataExt::mode(file) & 0o111 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &fs::Metadata) -> bool {
    true
}

fn kind_of(found: FileType) -> FileKind {
    if found.is_symlink() {
        FileKind::Link
    } else if found.is_dir() {
        FileKind::Directory
    } else if found.is_file() {
        FileKind::File
    } else {
        FileKind::Special
    }
}

fn list(folder: &BoundedPath) -> Result<Vec<ListedName>, ReadFailure> {
    let mut names = Vec::new();
    for entry in fs::read_dir(&folder.path).map_err(failure)? {
        if names.len() == folder.limit as usize {
            return Err(ReadFailure::TooLarge);
        }
        let entry = entry.map_err(failure)?;
        let name = entry.file_name().into_string().map_err(|_| ReadFailure::Other)?;
        names.push(ListedName { name, kind: kind_of(entry.file_type().map_err(failure)?) });
    }
    Ok(names)
}
