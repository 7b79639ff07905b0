//! JSON to facts.

use std::ops::RangeInclusive;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::words::{Command, NodeKind};
use crate::checks::fields;
use crate::digest::Digest;
use crate::json::Node;
use crate::wit::actions::{
    ActionFiles, CatalogFacts, CatalogFiles, CatalogObservation, RouteFacts, RouteObservation,
};
use crate::wit::checks::PlanFacts;
use crate::wit::commands::CommandFacts;
use crate::wit::tree::{self, Content, Entry, File, Snapshot};
use crate::wit::types::{Document, Runtime, Style, Terminal};

/// The judges apply their own limits, and must see a list that breaks them.
pub(super) const ANY: RangeInclusive<usize> = 0..=usize::MAX;

pub struct Capture {
    pub version: String,
    pub digest: Digest,
    pub facts: Facts,
}

pub enum Facts {
    RouteCheck(RouteFacts),
    CatalogCheck(CatalogFacts),
    Plan(PlanFacts, Style),
    Decide(CommandFacts),
}

pub fn capture(root: Node<'_>) -> Option<Capture> {
    let [format, kind, evaluator, command, facts] =
        root.fields(["format_version", "kind", "evaluator", "command", "facts"]);
    format.version(1);
    kind.one_of(&[super::KIND]);
    let [version, digest] = evaluator.fields(["version", "digest"]);
    let (version, digest) = (fields::text(version), fields::digest(digest));
    let facts = match command.word()? {
        Command::RouteCheck => Facts::RouteCheck(route_facts(facts)?),
        Command::CatalogCheck => Facts::CatalogCheck(catalog_facts(facts)?),
        Command::Plan => plan_facts(facts)?,
        Command::Decide => Facts::Decide(super::commands::facts(facts)?),
    };
    Some(Capture { version: version?, digest: digest?, facts })
}

const CHECK_KEYS: [&str; 4] = ["route", "runtime", "terminal", "observation"];

fn route_facts(node: Node<'_>) -> Option<RouteFacts> {
    let [route, probed, streams, seen] = node.fields(CHECK_KEYS);
    let observation = match seen.value()?.as_str() {
        Some(_) => RouteObservation::Interrupted(seen.word()?),
        None => RouteObservation::Read(action_files(seen)?),
    };
    Some(RouteFacts {
        route: route.word()?,
        runtime: runtime(probed)?,
        terminal: terminal(streams)?,
        observation,
    })
}

fn catalog_facts(node: Node<'_>) -> Option<CatalogFacts> {
    let [route, probed, streams, seen] = node.fields(CHECK_KEYS);
    let observation = match seen.value()?.as_str() {
        Some(_) => CatalogObservation::Interrupted(seen.word()?),
        None => CatalogObservation::Read(catalog_files(seen)?),
    };
    Some(CatalogFacts {
        route: route.word()?,
        runtime: runtime(probed)?,
        terminal: terminal(streams)?,
        observation,
    })
}

fn runtime(node: Node<'_>) -> Option<Runtime> {
    let [platform, permission, logging] =
        node.fields(["platform", "permission_runtime", "child_logging"]);
    Some(Runtime {
        platform: platform.word()?,
        permission_runtime: permission.boolean()?,
        child_logging: logging.boolean()?,
    })
}

fn terminal(node: Node<'_>) -> Option<Terminal> {
    let [input, errors] = node.fields(["stdin", "stderr"]);
    Some(Terminal { input: input.boolean()?, errors: errors.boolean()? })
}

fn action_files(node: Node<'_>) -> Option<ActionFiles> {
    let [policy, request] = node.fields(["policy", "request"]);
    Some(ActionFiles { policy: document(policy)?, request: document(request)? })
}

fn catalog_files(node: Node<'_>) -> Option<CatalogFiles> {
    let [manifest, bound, judged, confirmed] =
        node.fields(["manifest", "bound", "judged", "confirmed"]);
    Some(CatalogFiles {
        manifest: document(manifest)?,
        bound: bound.list(ANY, action_files)?,
        judged: judged.list(ANY, action_files)?,
        confirmed: confirmed.list(ANY, action_files)?,
    })
}

fn plan_facts(node: Node<'_>) -> Option<Facts> {
    let [style, target_failure, config, policy, directories, entries, changed, policy_again] = node
        .fields([
            "style",
            "target_failure",
            "config",
            "policy",
            "working_directories",
            "entries",
            "changed",
            "policy_again",
        ]);
    let facts = PlanFacts {
        target_failure: target_failure.nullable(Node::word)?,
        config: config.nullable(string)?,
        policy: document(policy)?,
        working_directories: directories.list(ANY, entry)?,
        snapshot: Snapshot {
            entries: entries.list(ANY, entry)?,
            changed: changed.list(ANY, string)?,
        },
        policy_again: document(policy_again)?,
    };
    Some(Facts::Plan(facts, style.word()?))
}

fn entry(node: Node<'_>) -> Option<Entry> {
    let bare = |found: tree::Node| {
        node.fields(["path", "kind"]);
        found
    };
    let with = |key: &'static str| node.fields(["path", "kind", key])[2];
    let found = match node.get("kind").word() {
        Some(NodeKind::Directory) => bare(tree::Node::Directory),
        Some(NodeKind::Skipped) => bare(tree::Node::Skipped),
        // Without a kind, `bare` logs the fault.
        Some(NodeKind::Special) | None => bare(tree::Node::Special),
        Some(NodeKind::Link) => tree::Node::Link(bytes(with("target"))?),
        Some(NodeKind::ForeignName) => tree::Node::ForeignName(bytes(with("name"))?),
        Some(NodeKind::Failed) => tree::Node::Failed(with("failure").word()?),
        Some(NodeKind::File) => tree::Node::File(file(node)?),
    };
    Some(Entry { path: string(node.get("path"))?, node: found })
}

fn file(node: Node<'_>) -> Option<File> {
    let [_, _, size, executable, digest] =
        node.fields(["path", "kind", "size", "executable", "digest"]);
    let content = match digest.nullable(fields::digest)? {
        Some(digest) => Content::Digest(digest.hex().to_owned()),
        None => Content::Unread,
    };
    Some(File { size: size.unsigned(0..=u64::MAX)?, executable: executable.boolean()?, content })
}

pub(super) fn document(node: Node<'_>) -> Option<Document> {
    if node.get("failure").value().is_none() {
        return bytes(node).map(Document::Bytes);
    }
    let [failure] = node.fields(["failure"]);
    failure.word().map(Document::Failed)
}

fn bytes(node: Node<'_>) -> Option<Vec<u8>> {
    if node.get("base64").value().is_none() {
        let [text] = node.fields(["text"]);
        return string(text).map(String::into_bytes);
    }
    let [encoded] = node.fields(["base64"]);
    let decoded = BASE64_STANDARD.decode(encoded.text()?).ok();
    decoded.or_else(|| encoded.refuse("expected base64", "use the standard alphabet, with padding"))
}

pub(super) fn string(node: Node<'_>) -> Option<String> {
    node.text().map(str::to_owned)
}
