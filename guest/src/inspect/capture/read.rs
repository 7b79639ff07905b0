//! JSON to facts.

use std::ops::RangeInclusive;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::words::{Command, NodeKind};
use crate::base::digest::Digest;
use crate::checks::fields;
use crate::checks::plan::git::UNASKED;
use crate::commands::judge::Sandboxing;
use crate::json::{Node, record};
use crate::wit::actions::{
    ActionFiles, CatalogFacts, CatalogFiles, CatalogObservation, RouteFacts, RouteObservation,
};
use crate::wit::checks::PlanFacts;
use crate::wit::commands::CommandFacts;
use crate::wit::hooks::HookFacts;
use crate::wit::sources::Source;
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
    Plan(PlanFacts, Source, Style),
    Decide(CommandFacts, Sandboxing),
    Hook(HookFacts),
}

pub fn capture(root: Node<'_>) -> Option<Capture> {
    let it = record!(root => format_version, kind, evaluator, command, facts);
    it.format_version.version(1);
    it.kind.one_of(&[super::KIND]);
    let evaluator = record!(it.evaluator => version, digest);
    let (version, digest) = (fields::text(evaluator.version), fields::digest(evaluator.digest));
    let facts = match it.command.word()? {
        Command::RouteCheck => Facts::RouteCheck(route_facts(it.facts)?),
        Command::CatalogCheck => Facts::CatalogCheck(catalog_facts(it.facts)?),
        Command::Plan => plan_facts(it.facts)?,
        Command::Decide => Facts::Decide(super::commands::facts(it.facts)?, Sandboxing::Ignored),
        Command::DecideSandboxed => {
            Facts::Decide(super::commands::facts(it.facts)?, Sandboxing::InForce)
        }
        Command::Hook => Facts::Hook(super::hooks::facts(it.facts)?),
    };
    Some(Capture { version: version?, digest: digest?, facts })
}

fn route_facts(node: Node<'_>) -> Option<RouteFacts> {
    let it = record!(node => route, runtime, terminal, observation);
    let observation = match it.observation.value()?.as_str() {
        Some(_) => RouteObservation::Interrupted(it.observation.word()?),
        None => RouteObservation::Read(action_files(it.observation)?),
    };
    Some(RouteFacts {
        route: it.route.word()?,
        runtime: runtime(it.runtime)?,
        terminal: terminal(it.terminal)?,
        observation,
    })
}

fn catalog_facts(node: Node<'_>) -> Option<CatalogFacts> {
    let it = record!(node => route, runtime, terminal, observation);
    let observation = match it.observation.value()?.as_str() {
        Some(_) => CatalogObservation::Interrupted(it.observation.word()?),
        None => CatalogObservation::Read(catalog_files(it.observation)?),
    };
    Some(CatalogFacts {
        route: it.route.word()?,
        runtime: runtime(it.runtime)?,
        terminal: terminal(it.terminal)?,
        observation,
    })
}

fn runtime(node: Node<'_>) -> Option<Runtime> {
    let it = record!(node => platform, permission_runtime, child_logging);
    Some(Runtime {
        platform: it.platform.word()?,
        permission_runtime: it.permission_runtime.boolean()?,
        child_logging: it.child_logging.boolean()?,
    })
}

fn terminal(node: Node<'_>) -> Option<Terminal> {
    let it = record!(node => stdin, stderr);
    Some(Terminal { input: it.stdin.boolean()?, errors: it.stderr.boolean()? })
}

fn action_files(node: Node<'_>) -> Option<ActionFiles> {
    let it = record!(node => policy, request);
    Some(ActionFiles { policy: document(it.policy)?, request: document(it.request)? })
}

fn catalog_files(node: Node<'_>) -> Option<CatalogFiles> {
    let it = record!(node => manifest, bound, judged, confirmed);
    Some(CatalogFiles {
        manifest: document(it.manifest)?,
        bound: it.bound.list(ANY, action_files)?,
        judged: it.judged.list(ANY, action_files)?,
        confirmed: it.confirmed.list(ANY, action_files)?,
    })
}

fn plan_facts(node: Node<'_>) -> Option<Facts> {
    let it = record!(node =>
        style, target_failure, config, policy, working_directories, entries, changed, policy_again;
        &["source"]
    );
    let facts = PlanFacts {
        target_failure: it.target_failure.nullable(Node::word)?,
        config: it.config.nullable(string)?,
        policy: document(it.policy)?,
        working_directories: it.working_directories.list(ANY, entry)?,
        snapshot: Snapshot {
            entries: it.entries.list(ANY, entry)?,
            changed: it.changed.list(ANY, string)?,
        },
        policy_again: document(it.policy_again)?,
    };
    let source = match node.get("source") {
        saved if saved.value().is_some() => super::source::source(saved)?,
        _ => UNASKED.clone(),
    };
    Some(Facts::Plan(facts, source, it.style.word()?))
}

fn entry(node: Node<'_>) -> Option<Entry> {
    let bare = |found: tree::Node| {
        node.fields(["path", "kind"]);
        found
    };
    let found = match node.get("kind").word() {
        Some(NodeKind::Directory) => bare(tree::Node::Directory),
        Some(NodeKind::Skipped) => bare(tree::Node::Skipped),
        // Without a kind, `bare` logs the fault.
        Some(NodeKind::Special) | None => bare(tree::Node::Special),
        Some(NodeKind::Link) => {
            tree::Node::Link(bytes(record!(node => path, kind, target).target)?)
        }
        Some(NodeKind::ForeignName) => {
            tree::Node::ForeignName(bytes(record!(node => path, kind, name).name)?)
        }
        Some(NodeKind::Failed) => {
            tree::Node::Failed(record!(node => path, kind, failure).failure.word()?)
        }
        Some(NodeKind::File) => tree::Node::File(file(node)?),
    };
    Some(Entry { path: string(node.get("path"))?, node: found })
}

fn file(node: Node<'_>) -> Option<File> {
    let it = record!(node => path, kind, size, executable, digest);
    let content = match it.digest.nullable(fields::digest)? {
        Some(digest) => Content::Digest(digest.hex().to_owned()),
        None => Content::Unread,
    };
    Some(File {
        size: it.size.unsigned(0..=u64::MAX)?,
        executable: it.executable.boolean()?,
        content,
    })
}

pub(super) fn document(node: Node<'_>) -> Option<Document> {
    if node.get("failure").value().is_none() {
        return bytes(node).map(Document::Bytes);
    }
    record!(node => failure).failure.word().map(Document::Failed)
}

fn bytes(node: Node<'_>) -> Option<Vec<u8>> {
    if node.get("base64").value().is_none() {
        return string(record!(node => text).text).map(String::into_bytes);
    }
    let encoded = record!(node => base64).base64;
    let decoded = BASE64_STANDARD.decode(encoded.text()?).ok();
    decoded.or_else(|| encoded.refuse("expected base64", "use the standard alphabet, with padding"))
}

pub(super) fn string(node: Node<'_>) -> Option<String> {
    node.text().map(str::to_owned)
}
