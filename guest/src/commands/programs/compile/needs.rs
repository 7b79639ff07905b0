//! `needs.toml`, read and checked.

use toml::de::{DeTable, DeValue};

use super::Checked;
use super::description::{known_keys, text, words};
use super::vocabulary::{Circumstance, Lack};

/// One line of a table, for one of its programs.
pub struct Need {
    pub program: String,
    /// The rest of its pattern.
    pub arguments: String,
    pub lack: Lack,
    pub only_if: Option<Circumstance>,
    pub unless: String,
}

/// Sorted by program, for a binary search.
pub fn read(source: &str) -> Checked<Vec<Need>> {
    let file =
        DeValue::Table(DeTable::parse(source).map_err(|error| error.to_string())?.into_inner());
    let tables = file.get("needs").and_then(|value| value.get_ref().as_array());
    let mut needs = Vec::new();
    for table in tables.ok_or("it has no `needs`")? {
        let table = table.get_ref();
        known_keys(table, &["lacks only-if unless commands"])?;
        let lack = text(table, "lacks")?.and_then(Lack::named).ok_or("`lacks` is no known word")?;
        let circumstance =
            |name: &str| Circumstance::named(name).ok_or(format!("`{name}` is no circumstance"));
        let only_if = text(table, "only-if")?.map(circumstance).transpose()?;
        let unless = words(table, "unless")?.join(" ");
        for line in text(table, "commands")?.ok_or("a table has no `commands`")?.lines() {
            let (programs, arguments) = line.split_once(' ').unwrap_or((line, ""));
            needs.extend(programs.split('|').map(|program| Need {
                program: program.to_owned(),
                arguments: arguments.to_owned(),
                lack,
                only_if,
                unless: unless.clone(),
            }));
        }
    }
    needs.sort_by(|first, second| first.program.cmp(&second.program));
    Ok(needs)
}
