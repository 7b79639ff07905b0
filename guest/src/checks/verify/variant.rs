//! How a check is shown other files than those of the working tree.

use std::collections::BTreeSet;

use crate::checks::confine::Level;
use crate::wit::confinement::{Access, Bounds, Layer, Place};

pub enum Variant {
    /// At the project's own path, which a virtual environment and a build cache both hold.
    Layered {
        /// The files that differ.
        folder: Option<String>,
        /// The paths that must not be there, from the checks' folder and each ended by a NUL.
        absent: Vec<u8>,
        /// Of all of those files.
        paths: BTreeSet<String>,
    },
    /// Below `isolated` there are no layers, so it runs in a copy of the working tree.
    Copy { root: String, checks_dir: String },
}

impl Variant {
    pub fn works_at(&self, level: Level) -> bool {
        matches!(self, Self::Layered { .. }) == (level == Level::Isolated)
    }

    pub fn replaces(&self, path: &str) -> bool {
        matches!(self, Self::Layered { paths, .. } if paths.contains(path))
    }

    pub fn copied_checks_dir(&self) -> Option<&str> {
        if let Self::Copy { checks_dir, .. } = self { Some(checks_dir) } else { None }
    }

    pub fn absent(&self) -> &[u8] {
        if let Self::Layered { absent, .. } = self { absent } else { &[] }
    }

    /// Changes the bounds of a check in `top`, which must keep nothing.
    pub fn adapt(&self, bounds: &mut Bounds, top: &str) {
        match self {
            Self::Layered { folder, .. } => {
                bounds.layer = folder.clone().map(|folder| Layer { folder, onto: top.to_owned() });
            }
            Self::Copy { root, .. } => {
                for place in bounds.places.iter_mut().filter(|place| place.path == top) {
                    place.access = Access::ReadOnly;
                }
                bounds.places.push(Place { path: root.clone(), access: Access::Writable });
            }
        }
    }
}
