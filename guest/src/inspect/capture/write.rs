//! Facts to JSON.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::ser::SerializeMap;
use serde::{Serialize, Serializer};

use super::words::{Command, NodeKind};
use crate::PLANNER_DIGEST;
use crate::VERSION;
use crate::base::digest::Digest;
use crate::checks::plan::git::UNASKED;
use crate::json;
use crate::wit::actions::{
    ActionFiles, CatalogFacts, CatalogFiles, CatalogObservation, RouteFacts, RouteObservation,
};
use crate::wit::checks::PlanFacts;
use crate::wit::sources::Source;
use crate::wit::tree::{Content, Entry, Node};
use crate::wit::types::{Document, Runtime, Style, Terminal};

/// Serialises an object of these keys and values.
macro_rules! object {
    ($serializer:expr; $($key:literal: $value:expr),+ $(,)?) => {{
        let mut map = $serializer.serialize_map(None)?;
        $(map.serialize_entry($key, &$value)?;)+
        map.end()
    }};
}

/// Gives a type of the boundary its form in a capture.
macro_rules! saved_as {
    ($name:ty, |$it:ident, $serializer:ident| $form:expr) => {
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, $serializer: S) -> Result<S::Ok, S::Error> {
                let $it = self;
                $form
            }
        }
    };
}

pub(super) use {object, saved_as};

pub fn route_check(facts: &RouteFacts) -> String {
    envelope(Command::RouteCheck, facts)
}

pub fn catalog_check(facts: &CatalogFacts) -> String {
    envelope(Command::CatalogCheck, facts)
}

pub fn plan(facts: &PlanFacts, source: &Source, style: Style) -> String {
    #[derive(Serialize)]
    struct Sourced<'a> {
        #[serde(flatten)]
        plan: StyledPlan<'a>,
        #[serde(skip_serializing_if = "Option::is_none")]
        source: Option<&'a Source>,
    }
    let source = Some(source).filter(|source| **source != UNASKED);
    envelope(Command::Plan, &Sourced { plan: StyledPlan(facts, style), source })
}

pub(super) fn envelope(command: Command, facts: &impl Serialize) -> String {
    #[derive(Serialize)]
    struct Evaluator {
        version: &'static str,
        digest: &'static str,
    }
    #[derive(Serialize)]
    struct Capture<F> {
        format_version: u8,
        kind: &'static str,
        evaluator: Evaluator,
        command: Command,
        facts: F,
    }
    let evaluator = Evaluator { version: VERSION, digest: PLANNER_DIGEST };
    json::line(&Capture { format_version: 1, kind: super::KIND, evaluator, command, facts })
}

struct Bytes<'a>(&'a [u8]);
struct StyledPlan<'a>(&'a PlanFacts, Style);

saved_as!(Bytes<'_>, |it, out| match str::from_utf8(it.0) {
    Ok(text) => object!(out; "text": text),
    Err(_) => object!(out; "base64": BASE64_STANDARD.encode(it.0)),
});
saved_as!(Document, |it, out| match it.bytes() {
    Ok(bytes) => Bytes(bytes).serialize(out),
    Err(failure) => object!(out; "failure": failure),
});
saved_as!(Runtime, |it, out| object!(out;
    "platform": it.platform,
    "permission_runtime": it.permission_runtime,
    "child_logging": it.child_logging,
));
saved_as!(Terminal, |it, out| object!(out; "stdin": it.input, "stderr": it.errors));
saved_as!(ActionFiles, |it, out| object!(out; "policy": it.policy, "request": it.request));
saved_as!(CatalogFiles, |it, out| object!(out;
    "manifest": it.manifest,
    "bound": it.bound,
    "judged": it.judged,
    "confirmed": it.confirmed,
));
saved_as!(RouteObservation, |it, out| match it {
    RouteObservation::Read(files) => files.serialize(out),
    RouteObservation::Interrupted(why) => why.serialize(out),
});
saved_as!(CatalogObservation, |it, out| match it {
    CatalogObservation::Read(files) => files.serialize(out),
    CatalogObservation::Interrupted(why) => why.serialize(out),
});
saved_as!(RouteFacts, |it, out| object!(out;
    "route": it.route,
    "runtime": it.runtime,
    "terminal": it.terminal,
    "observation": it.observation,
));
saved_as!(CatalogFacts, |it, out| object!(out;
    "route": it.route,
    "runtime": it.runtime,
    "terminal": it.terminal,
    "observation": it.observation,
));
saved_as!(StyledPlan<'_>, |it, out| object!(out;
    "style": it.1,
    "target_failure": it.0.target_failure,
    "config": it.0.config,
    "policy": it.0.policy,
    "working_directories": by_path(&it.0.working_directories),
    "entries": by_path(&it.0.snapshot.entries),
    "changed": it.0.snapshot.changed,
    "policy_again": it.0.policy_again,
));
saved_as!(Entry, |it, out| match &it.node {
    Node::Directory => object!(out; "path": it.path, "kind": NodeKind::Directory),
    Node::Special => object!(out; "path": it.path, "kind": NodeKind::Special),
    Node::Skipped => object!(out; "path": it.path, "kind": NodeKind::Skipped),
    Node::Link(target) =>
        object!(out; "path": it.path, "kind": NodeKind::Link, "target": Bytes(target)),
    Node::ForeignName(name) =>
        object!(out; "path": it.path, "kind": NodeKind::ForeignName, "name": Bytes(name)),
    Node::Failed(failure) =>
        object!(out; "path": it.path, "kind": NodeKind::Failed, "failure": failure),
    Node::File(file) => object!(out;
        "path": it.path,
        "kind": NodeKind::File,
        "size": file.size,
        "executable": file.executable,
        "digest": match &file.content {
            Content::Unread => None,
            Content::Bytes(bytes) => (bytes.len() as u64 == file.size).then(|| Digest::of(bytes)),
            Content::Digest(hex) => Digest::from_hex(hex),
        },
    ),
});

/// So that every host saves the same capture, in whatever order it walked.
fn by_path(entries: &[Entry]) -> Vec<&Entry> {
    let mut sorted: Vec<_> = entries.iter().collect();
    sorted.sort_by_key(|entry| &entry.path);
    sorted
}
