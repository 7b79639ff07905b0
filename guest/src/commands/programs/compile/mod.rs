//! Part of the build script: checks the data files, and writes them out as the tables of
//! `table.rs`. Nothing is then parsed when the evaluator starts.

mod description;
mod needs;
mod notation;
mod tables;
#[path = "../vocabulary.rs"]
mod vocabulary;

use std::collections::BTreeMap;
use std::io::{Error, Result};
use std::path::Path;
use std::{env, fs};

use description::Description;
use tables::Tables;

const DATA: &str = "src/commands/programs/data";
const NEEDS: &str = "src/commands/programs/needs.toml";

/// A value, or what is wrong with the data.
type Checked<T> = std::result::Result<T, String>;

pub fn write_tables() -> Result<()> {
    let mut descriptions: BTreeMap<String, Description> = BTreeMap::new();
    for entry in fs::read_dir(DATA)? {
        let path = entry?.path();
        if let Some(stem) = path.file_name().and_then(|name| name.to_str()?.strip_suffix(".toml")) {
            let description = Description::read(stem, &fs::read_to_string(&path)?);
            descriptions.insert(stem.to_owned(), description.map_err(|why| fault(stem, &why))?);
        }
    }
    let mut tables = Tables::default();
    for (stem, description) in &descriptions {
        tables.add_sets(stem, description).map_err(|why| fault(stem, &why))?;
    }
    for (stem, description) in &descriptions {
        tables.add_program(stem, description).map_err(|why| fault(stem, &why))?;
    }
    needs::read(&fs::read_to_string(NEEDS)?)
        .and_then(|needs| tables.add_needs(&needs))
        .map_err(|why| Error::other(format!("{NEEDS}: {why}")))?;
    let folder = env::var_os("OUT_DIR").ok_or_else(|| Error::other("OUT_DIR is not set"))?;
    fs::write(Path::new(&folder).join("programs.rs"), tables.source().map_err(Error::other)?)
}

fn fault(stem: &str, why: &str) -> Error {
    Error::other(format!("{DATA}/{stem}.toml: {why}. See CONTRIBUTING.md."))
}
