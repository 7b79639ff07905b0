//! Following advice in a rules file, and taking it back. Every other byte stays as it was saved.

use super::Key;
use crate::base::error::Error;
use crate::commands::rules::{self, Origin};
use crate::document::draft::Draft;
use crate::document::kind::Kind;
use crate::json::Keyword as _;
use crate::wit::authoring::{Edit, RulesEntry, Source};

pub fn add_to_rules(source: &Source, entries: &[RulesEntry]) -> Edit {
    change(source, entries, |draft, keys, value| draft.include(keys, value))
        .unwrap_or_else(Edit::from)
}

pub fn remove_from_rules(source: &Source, entries: &[RulesEntry]) -> Edit {
    change(source, entries, |draft, keys, value| draft.exclude(keys, value))
        .unwrap_or_else(Edit::from)
}

fn change(
    source: &Source,
    entries: &[RulesEntry],
    apply: fn(&mut Draft<'_>, &[&str], &str),
) -> Result<Edit, Error> {
    rules::read(&source.document, Origin::Given)
        .map_err(|rejection| Error::every_fault(source, Kind::Rules, &rejection))?;
    let mut draft = Draft::new(source, Kind::Rules, Key::Allow.word());
    for RulesEntry { key, value } in entries {
        if !Key::WORDS.contains(&key.as_str()) {
            let fix = format!("use one of {}", Key::WORDS.join(", "));
            return Err(Error::new(key, "not a list that advice adds to", fix));
        }
        apply(&mut draft, &Vec::from_iter(key.split('.')), value);
    }
    draft.finish(|root| Some(rules::rules_file(root, Origin::Given)), "edited")
}
