//! What differs between two lists of inputs.

use std::cmp::Ordering;

use serde::Serialize;

use super::snapshot::Input;
use crate::base::summary::shortened;

#[derive(Serialize, Default)]
pub struct InputChanges<'a> {
    pub added: Vec<&'a str>,
    pub removed: Vec<&'a str>,
    pub changed: Vec<&'a str>,
}

impl<'a> InputChanges<'a> {
    /// Both lists are in path order.
    pub fn between(before: &'a [Input<'a>], after: &'a [Input<'a>]) -> Self {
        let mut changes = Self::default();
        let (mut before, mut after) = (before.iter().peekable(), after.iter().peekable());
        while let (Some(old), Some(new)) = (before.peek().copied(), after.peek().copied()) {
            let order = old.path.cmp(&new.path);
            match order {
                Ordering::Less => changes.removed.push(&old.path),
                Ordering::Greater => changes.added.push(&new.path),
                Ordering::Equal => changes.changed.extend((old != new).then_some(&*new.path)),
            }
            before.next_if(|_| order.is_le());
            after.next_if(|_| order.is_ge());
        }
        changes.removed.extend(before.map(|input| &*input.path));
        changes.added.extend(after.map(|input| &*input.path));
        changes
    }

    pub fn by_verb(&self) -> [(&'static str, &[&'a str]); 3] {
        [("changed", &self.changed), ("added", &self.added), ("removed", &self.removed)]
    }

    /// One phrase that names the changes, or nothing if there are none.
    pub fn phrase(&self) -> Option<String> {
        let found = self.by_verb().into_iter().filter(|(_, paths)| !paths.is_empty());
        let parts =
            Vec::from_iter(found.map(|(verb, paths)| format!("{verb} {}", shortened(paths))));
        (!parts.is_empty()).then(|| parts.join("; "))
    }
}
