//! Fixes the evaluator's identity: a digest of its sources, its WIT and its locked dependencies.

#[path = "src/commands/programs/compile/mod.rs"]
mod programs;

use std::collections::BTreeSet;
use std::fs;
use std::io::{Error, Result};
use std::path::Path;

use sha2::{Digest, Sha256};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

const SOURCES: [&str; 4] = ["../wit", "Cargo.toml", "build.rs", "src"];
const LOCK: &str = "../Cargo.lock";

fn main() -> Result<()> {
    let mut fields = Vec::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        collect(source, &mut fields)?;
    }
    println!("cargo::rerun-if-changed={LOCK}");
    let lock = fs::read_to_string(LOCK)?;
    let lock = DeTable::parse(&lock).map_err(|error| Error::other(error.to_string()))?;
    fields.extend(locked_closure(&DeValue::Table(lock.into_inner())));

    let mut hasher = Sha256::new_with_prefix("ah-check-planner-v1\0");
    for field in fields {
        hasher.update((field.len() as u64).to_be_bytes());
        hasher.update(field);
    }
    let hex: String = hasher.finalize().iter().map(|byte| format!("{byte:02x}")).collect();
    println!("cargo::rustc-env=PLANNER_DIGEST=sha256:{hex}");
    programs::write_tables()
}

/// Adds the name and text of each source file at or below `path`, in name order.
fn collect(path: &str, fields: &mut Vec<String>) -> Result<()> {
    if Path::new(path).is_dir() {
        let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name()));
        for name in names.collect::<Result<BTreeSet<_>>>()? {
            collect(&format!("{path}/{}", name.display()), fields)?;
        }
    } else if [".rs", ".wit", ".toml", ".js"].iter().any(|ending| path.ends_with(ending)) {
        fields.extend([path.to_owned(), fs::read_to_string(path)?]);
    }
    Ok(())
}

/// `name version` of this package and all below it, so that a host-only update changes nothing.
fn locked_closure(lock: &DeValue<'_>) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut wanted = vec![env!("CARGO_PKG_NAME")];
    while let Some(dependency) = wanted.pop() {
        // A version follows the name only where the name alone would be unclear.
        let mut words = dependency.split(' ');
        let (wanted_name, wanted_version) = (words.next(), words.next());
        for package in items(lock, "package") {
            let text = |key: &str| package.get(key).and_then(|value| value.get_ref().as_str());
            let (Some(name), Some(version)) = (text("name"), text("version")) else { continue };
            let is_wanted =
                wanted_name == Some(name) && wanted_version.is_none_or(|it| it == version);
            if is_wanted && found.insert(format!("{name} {version}")) {
                wanted.extend(items(package, "dependencies").filter_map(DeValue::as_str));
            }
        }
    }
    found
}

fn items<'a>(table: &'a DeValue<'a>, key: &str) -> impl Iterator<Item = &'a DeValue<'a>> {
    let array = table.get(key).and_then(|value| value.get_ref().as_array());
    array.into_iter().flatten().map(Spanned::get_ref)
}
