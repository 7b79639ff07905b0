//! Fixes the evaluator's identity: a digest of its sources, its WIT and its locked dependencies.

#[path = "src/commands/programs/compile/mod.rs"]
mod programs;

use std::collections::BTreeSet;
use std::fs;
use std::io::Result;
use std::path::Path;

use sha2::{Digest, Sha256};

const SOURCES: [&str; 4] = ["../wit", "Cargo.toml", "build.rs", "src"];
const LOCK: &str = "../Cargo.lock";

fn main() -> Result<()> {
    let mut fields = Vec::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        collect(source, &mut fields)?;
    }
    println!("cargo::rerun-if-changed={LOCK}");
    fields.extend(locked_closure(&fs::read_to_string(LOCK)?));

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
    } else if [".rs", ".wit", ".toml"].iter().any(|ending| path.ends_with(ending)) {
        fields.extend([path.to_owned(), fs::read_to_string(path)?]);
    }
    Ok(())
}

/// `name version` of this package and all below it, so that a host-only update changes nothing.
fn locked_closure(lock: &str) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    let mut wanted = vec![env!("CARGO_PKG_NAME")];
    while let Some(dependency) = wanted.pop() {
        for package in lock.split("[[package]]") {
            let mut quoted = package.split('"').skip(1).step_by(2);
            let (Some(name), Some(version)) = (quoted.next(), quoted.next()) else { continue };
            let pinned = format!("{name} {version}");
            if (dependency == name || dependency == pinned) && found.insert(pinned) {
                let list = package.split_once("dependencies = [").map_or("", |(_, list)| list);
                wanted.extend(list.split('"').skip(1).step_by(2));
            }
        }
    }
    found
}
