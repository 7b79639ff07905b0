//! Git's answers in a capture, both ways.

use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::read::{ANY, document, string};
use super::write::{object, saved_as};
use crate::json::{Node, record};
use crate::wit::sources::{Commit, GitAnswer, GitExit, GitOutcome, Source};

saved_as!(Source, |it, out| match it {
    Source::Git(answers) => object!(out; "git": answers),
    Source::Tracked(paths) => object!(out; "tracked": paths),
    Source::Commit(commit) =>
        object!(out; "commit": commit.id, "platform": commit.platform, "git": commit.answers),
});
saved_as!(GitAnswer, |it, out| match &it.outcome {
    GitOutcome::Exited(exit) => object!(out;
        "folder": it.folder,
        "topic": it.topic,
        "status": exit.status,
        "out": exit.out,
        "err": exit.err,
    ),
    GitOutcome::NoFolder(failure) =>
        object!(out; "folder": it.folder, "topic": it.topic, "no_folder": failure),
    GitOutcome::Failed(why) => object!(out; "folder": it.folder, "topic": it.topic, "failed": why),
});

pub fn source(node: Node<'_>) -> Option<Source> {
    if node.get("tracked").value().is_some() {
        record!(node => tracked).tracked.list(ANY, string).map(Source::Tracked)
    } else if node.get("commit").value().is_some() {
        let it = record!(node => commit, platform, git);
        let (id, platform, answers) =
            (string(it.commit), it.platform.word(), it.git.list(ANY, answer));
        Some(Source::Commit(Commit { id: id?, platform: platform?, answers: answers? }))
    } else {
        record!(node => git).git.list(ANY, answer).map(Source::Git)
    }
}

fn answer(node: Node<'_>) -> Option<GitAnswer> {
    let outcome = if node.get("no_folder").value().is_some() {
        GitOutcome::NoFolder(record!(node => folder, topic, no_folder).no_folder.word()?)
    } else if node.get("failed").value().is_some() {
        GitOutcome::Failed(string(record!(node => folder, topic, failed).failed)?)
    } else {
        let it = record!(node => folder, topic, status, out, err);
        GitOutcome::Exited(GitExit {
            status: it.status.unsigned(0..=u8::MAX.into())?.try_into().ok()?,
            out: document(it.out)?,
            err: string(it.err)?,
        })
    };
    Some(GitAnswer {
        folder: string(node.get("folder"))?,
        topic: string(node.get("topic"))?,
        outcome,
    })
}
