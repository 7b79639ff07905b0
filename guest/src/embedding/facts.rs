//! Queries and their answers in JSON. They are far shorter than a capture's, since every round
//! repeats them all.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::json::Keyword;
use crate::wit::queries::{
    Answer, BoundedPath, FileKind, ListedName, Observation, Query, Resolution,
};
use crate::wit::types::{Document, ReadFailure};

/// A case of one of the WIT's enums, spelled as there.
pub struct Word<T>(pub T);

impl<'de, T: Keyword> Deserialize<'de> for Word<T> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        let word = <&str>::deserialize(json)?;
        let case = T::ALL.iter().find(|case| case.word() == word);
        case.copied().map(Self).ok_or_else(|| D::Error::custom("an unknown word"))
    }
}

/// A query's case, its name or path, and its limit or else 0.
#[derive(Deserialize, Serialize)]
pub struct Question(Sort, String, u32);

#[derive(Clone, Copy, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Sort {
    Variable,
    Read,
    Resolve,
    ListFolder,
    Modified,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Bytes {
    Text(String),
    Base64(String),
    Failure(Word<ReadFailure>),
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Found {
    // What is at a path that leads through no link, and is its own real path.
    Missing,
    File,
    Executable,
    Directory,
    Special,
    /// Any other path's real path, kind and links.
    Resolved(String, Word<FileKind>, Vec<String>),
    Names(Vec<(String, Word<FileKind>)>),
    Text(String),
    Base64(String),
    Failure(Word<ReadFailure>),
}

#[derive(Deserialize)]
pub struct Observed(Question, Found);

impl From<Query> for Question {
    fn from(query: Query) -> Self {
        match query {
            Query::Variable(name) => Self(Sort::Variable, name, 0),
            Query::Read(file) => Self(Sort::Read, file.path, file.limit),
            Query::Resolve(path) => Self(Sort::Resolve, path, 0),
            Query::ListFolder(folder) => Self(Sort::ListFolder, folder.path, folder.limit),
            Query::Modified(path) => Self(Sort::Modified, path, 0),
        }
    }
}

impl From<Bytes> for Document {
    fn from(bytes: Bytes) -> Self {
        match bytes {
            Bytes::Text(text) => Self::Text(text),
            Bytes::Base64(text) => {
                BASE64_STANDARD.decode(text).map_or(Self::Failed(ReadFailure::Other), Self::Bytes)
            }
            Bytes::Failure(Word(failure)) => Self::Failed(failure),
        }
    }
}

impl From<Observed> for Observation {
    fn from(Observed(Question(sort, path, limit), found): Observed) -> Self {
        let in_place =
            |kind| Answer::Resolved(Resolution { path: path.clone(), kind, links: Vec::new() });
        let answer = match found {
            Found::Missing => in_place(FileKind::Missing),
            Found::File => in_place(FileKind::File),
            Found::Executable => in_place(FileKind::Executable),
            Found::Directory => in_place(FileKind::Directory),
            Found::Special => in_place(FileKind::Special),
            Found::Resolved(path, Word(kind), links) => {
                Answer::Resolved(Resolution { path, kind, links })
            }
            Found::Names(names) => Answer::Listed(
                names.into_iter().map(|(name, Word(kind))| ListedName { name, kind }).collect(),
            ),
            Found::Text(text) => Answer::Document(Bytes::Text(text).into()),
            Found::Base64(text) => Answer::Document(Bytes::Base64(text).into()),
            Found::Failure(Word(failure)) => Answer::Failed(failure),
        };
        let query = match sort {
            Sort::Variable => Query::Variable(path),
            Sort::Read => Query::Read(BoundedPath { path, limit }),
            Sort::Resolve => Query::Resolve(path),
            Sort::ListFolder => Query::ListFolder(BoundedPath { path, limit }),
            Sort::Modified => Query::Modified(path),
        };
        Self { query, answer }
    }
}
