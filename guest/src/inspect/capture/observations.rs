//! Observations in a capture, both ways.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::read::{ANY, document, string};
use super::write::{object, saved_as};
use crate::json::{Node, words};
use crate::project::repository;
use crate::wit::queries::{
    Answer, BoundedPath, FileKind, ListedName, Observation, Query, Resolution,
};
use crate::wit::types::{Document, ReadFailure};

words!(FileKind {
    Missing = "missing",
    File = "file",
    Executable = "executable",
    Directory = "directory",
    Link = "link",
    Special = "special",
});

saved_as!(Observation, |it, out| match &it.query {
    Query::Variable(name) => object!(out; "variable": name, "answer": it.answer),
    Query::Read(file) => object!(out; "read": file.path, "limit": file.limit, "answer": it.answer),
    Query::Resolve(path) => object!(out; "resolve": path, "answer": it.answer),
    Query::Modified(path) => object!(out; "modified": path, "answer": it.answer),
    Query::ListFolder(folder) =>
        object!(out; "list": folder.path, "limit": folder.limit, "answer": it.answer),
});
saved_as!(Answer, |it, out| match it {
    Answer::Document(document) => document.serialize(out),
    Answer::Resolved(found) =>
        object!(out; "path": found.path, "kind": found.kind, "links": found.links),
    Answer::Listed(names) => object!(out; "names": by_name(names)),
    Answer::Failed(failure) => object!(out; "failure": failure),
});
saved_as!(ListedName, |it, out| object!(out; "name": it.name, "kind": it.kind));

/// So that every host saves the same capture, in whatever order it listed.
fn by_name(names: &[ListedName]) -> Vec<&ListedName> {
    let mut sorted: Vec<_> = names.iter().collect();
    sorted.sort_by_key(|it| &it.name);
    sorted
}

pub fn observations(node: Node<'_>) -> Option<Vec<Observation>> {
    node.list(ANY, |node| {
        let (query, answer) = (query(node), answer(node.get("answer")));
        Some(Observation { query: query?, answer: answer? })
    })
}

/// How often a replay fills in what is lacking. Failed facts soon lead to no further questions.
pub const MAX_ROUNDS: usize = 64;

/// Stands in for a fact that a capture lacks, because its release did not ask for it.
///
/// It has failed, so it allows nothing. The exception is a repository's id: a release that asked
/// for none counted the trusted copy that it captured, and so does the replay.
pub fn lacking(query: Query) -> Observation {
    let answer = match &query {
        Query::Read(file) if file.path.rsplit('/').next() == Some(repository::ID) => {
            Answer::Document(Document::Text("as captured".into()))
        }
        _ => Answer::Failed(ReadFailure::Other),
    };
    Observation { query, answer }
}

fn query(node: Node<'_>) -> Option<Query> {
    let bare = |key: &'static str| string(node.fields([key, "answer"])[0]);
    let bounded = |key: &'static str| {
        let [path, limit, _] = node.fields([key, "limit", "answer"]);
        let limit = limit.unsigned(0..=u32::MAX.into())?.try_into().ok()?;
        Some(BoundedPath { path: string(path)?, limit })
    };
    if has(node, "variable") {
        bare("variable").map(Query::Variable)
    } else if has(node, "modified") {
        bare("modified").map(Query::Modified)
    } else if has(node, "read") {
        bounded("read").map(Query::Read)
    } else if has(node, "list") {
        bounded("list").map(Query::ListFolder)
    } else {
        bare("resolve").map(Query::Resolve)
    }
}

fn answer(node: Node<'_>) -> Option<Answer> {
    if has(node, "failure") {
        node.fields(["failure"])[0].word().map(Answer::Failed)
    } else if has(node, "names") {
        node.fields(["names"])[0].list(ANY, listed_name).map(Answer::Listed)
    } else if has(node, "path") {
        let [path, kind, links] = node.fields(["path", "kind", "links"]);
        let (path, kind, links) = (string(path), kind.word(), links.list(ANY, string));
        Some(Answer::Resolved(Resolution { path: path?, kind: kind?, links: links? }))
    } else {
        document(node).map(Answer::Document)
    }
}

fn listed_name(node: Node<'_>) -> Option<ListedName> {
    let [name, kind] = node.fields(["name", "kind"]);
    Some(ListedName { name: string(name)?, kind: kind.word()? })
}

fn has(node: Node<'_>, key: &str) -> bool {
    node.get(key).value().is_some()
}
