//! Writes to inputs that only the overlay saw.

use std::collections::HashSet;

use crate::base::path;
use crate::base::summary::shortened;
use crate::checks::paths::{escaped, folders_above};

/// A phrase that names them, if there are any. `changed` are the host's paths; `inputs` are below `top`.
pub fn changed_inputs<'a>(
    top: &str,
    changed: &[String],
    inputs: impl Iterator<Item = &'a str>,
) -> Option<String> {
    let changed = changed.iter().filter_map(|path| path::below(top, path));
    let changed: HashSet<String> = changed.map(|path| escaped(path.as_bytes())).collect();
    if changed.is_empty() {
        return None;
    }
    let is_changed =
        |input: &&str| folders_above(input).chain([*input]).any(|path| changed.contains(path));
    let inputs = Vec::from_iter(inputs.filter(is_changed));
    (!inputs.is_empty())
        .then(|| format!("it changed {}, which was thrown away", shortened(&inputs)))
}
