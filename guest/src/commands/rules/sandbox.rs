//! The `sandbox` key of a rules file. All of it loosens, so none of it counts before it is trusted.

use super::{Origin, Rule};
use crate::json::{self, Cause, Node};
use crate::wit::commands::CommandDecision as Decision;

const MAX_ENTRIES: usize = 1_000;
const MAX_PORTS: usize = 64;
const MAX_SHOWN_BYTES: usize = 4_096;

#[derive(Clone, Default)]
pub struct SandboxRules {
    /// `"sandbox": false`. Commands then run as on a machine that has no sandbox.
    pub is_off: bool,
    /// The commands that run outside. They match broadly, as `ask` rules do.
    pub outside: Vec<Rule>,
    /// The machine's loopback ports that a command may reach, sorted and each once.
    pub ports: Vec<u16>,
    /// Commands share the machine's network.
    pub network: bool,
    /// Secret files and variables that commands may see. A file counts from the project's top,
    /// unless it starts with `/` or `~/`. A bare word such as `API_KEY` stands for both.
    pub show: Vec<String>,
}

impl SandboxRules {
    /// A part with a fault reads as empty. The fault is logged, and rejects the whole file.
    pub(super) fn read(node: Node<'_>, origin: Origin) -> Self {
        match node.value().map(|value| &value.kind) {
            None => return Self::default(),
            Some(json::Kind::Bool(false)) => return Self { is_off: true, ..Self::default() },
            Some(json::Kind::Object(_)) => {}
            Some(_) => {
                let fix = "the sandbox is on unless this is false, so remove the key to keep it on";
                return node.refuse("expected false or an object", fix).unwrap_or_default();
            }
        }
        let [] = node.fields_and([], &["outside", "ports", "network", "show"]);
        let pattern = |node: Node<'_>| match Rule::new(Decision::Ask, origin, node.text()?) {
            Ok(rule) => Some(rule),
            Err((cause, fix)) => node.refuse(cause, fix),
        };
        let port = |node: Node<'_>| u16::try_from(node.unsigned(1..=u16::MAX.into())?).ok();
        Self {
            is_off: false,
            outside: node.get("outside").list(0..=MAX_ENTRIES, pattern).unwrap_or_default(),
            ports: node.get("ports").list(0..=MAX_PORTS, port).unwrap_or_default(),
            network: node.get("network").boolean() == Some(true),
            show: node.get("show").list(0..=MAX_ENTRIES, shown).unwrap_or_default(),
        }
    }

    /// What either file grants is granted.
    pub(super) fn join(&mut self, mut other: Self) {
        self.is_off |= other.is_off;
        self.network |= other.network;
        self.outside.append(&mut other.outside);
        self.show.append(&mut other.show);
        self.ports.append(&mut other.ports);
        self.ports.sort_unstable();
        self.ports.dedup();
    }

    pub(super) fn is_default(&self) -> bool {
        !(self.is_off || self.network)
            && self.outside.is_empty()
            && self.ports.is_empty()
            && self.show.is_empty()
    }
}

fn shown(node: Node<'_>) -> Option<String> {
    let text = node.text()?;
    if text.len() > MAX_SHOWN_BYTES {
        node.refuse(Cause::MoreThan(MAX_SHOWN_BYTES as u64, "bytes"), "shorten it")
    } else if text.is_empty() || text.contains(['\0', '*']) {
        node.refuse("not a file or a variable", "name one, such as \".env\" or \"API_KEY\"")
    } else if text.starts_with('$') || text.starts_with('~') && !text.starts_with("~/") {
        node.refuse("only `~/` is expanded here", "write a variable's name without `$`")
    } else {
        Some(text.to_owned())
    }
}
