//! What a check may touch.

mod advice;
mod bounds;
mod changes;
pub(crate) mod guarded;
mod keep;
pub(crate) mod signing;

use serde::{Deserialize, Serialize};

pub(crate) use self::advice::{closed, not_given, too_low};
pub use self::bounds::MAX_MOUNTED_FILES;
pub(crate) use self::bounds::{Subject, bounds};
pub(crate) use self::changes::changed_inputs;
pub(crate) use self::keep::kept_folder;
use super::fields::{self, MAX_ITEMS};
use super::format::Format;
use crate::json::{Keyword, Node, words};
pub(crate) use crate::sandbox::caches::is_in_a_cache;
pub(crate) use crate::sandbox::hidden::secrets;
pub(crate) use crate::sandbox::system::adapt_variables;
use crate::wit::confinement;

words!(
    /// From least to most confined.
    pub enum Level {
        None = "none",
        Restricted = "restricted",
        Isolated = "isolated",
    }
);

impl Level {
    pub fn to_apply(self) -> Option<confinement::Level> {
        match self {
            Self::None => None,
            Self::Restricted => Some(confinement::Level::Restricted),
            Self::Isolated => Some(confinement::Level::Isolated),
        }
    }
}

impl<'de> Deserialize<'de> for Level {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let word = String::deserialize(deserializer)?;
        let level = Self::ALL.iter().find(|level| level.word() == word);
        level.copied().ok_or_else(|| serde::de::Error::custom("unknown level"))
    }
}

/// A policy's `confine`.
#[derive(Clone, Serialize, PartialEq, Eq)]
pub struct Confine {
    /// The least that will do.
    pub level: Level,
    pub network: bool,
    pub keep: Vec<String>,
    pub hide: Vec<String>,
    /// Left out when empty, so that a policy without it keeps its digests.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub show: Vec<String>,
}

impl Default for Confine {
    fn default() -> Self {
        Self {
            level: Level::Restricted,
            network: false,
            keep: Vec::new(),
            hide: Vec::new(),
            show: Vec::new(),
        }
    }
}

/// The schema. An absent key has its default.
pub fn confine(node: Node<'_>, format: Format) -> Confine {
    node.fields_and([], &["level", "network", "keep", "hide", "show"]);
    let (default, paths) = (Confine::default(), 0..=MAX_ITEMS);
    let kept = |node: Node<'_>| fields::path(node, format);
    Confine {
        level: node.get("level").word().unwrap_or(default.level),
        network: node.get("network").boolean().unwrap_or(default.network),
        keep: node.get("keep").list(paths.clone(), kept).unwrap_or_default(),
        hide: node.get("hide").list(paths.clone(), fields::text).unwrap_or_default(),
        show: node.get("show").list(paths, fields::text).unwrap_or_default(),
    }
}
