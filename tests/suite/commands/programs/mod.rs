//! The program descriptions: their own examples, and the real programs behind the `read` ones.

mod advice;
mod credentials;
mod examples;
#[cfg(target_os = "linux")]
mod harmless;
mod patterns;
mod project;

use std::fs;

use toml::de::{DeTable, DeValue};

const DATA: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/guest/src/commands/programs/data");
const PRESETS: [&str; 5] = ["read", "build", "edit", "commit", "github"];

/// What the tests need of one data file.
struct Description {
    file: String,
    names: Vec<String>,
    /// Each example, with the preset that covers it.
    covered: Vec<(String, String)>,
    not_covered: Vec<String>,
}

fn descriptions() -> Vec<Description> {
    let mut paths: Vec<_> = fs::read_dir(DATA).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let read = |path: &std::path::PathBuf| {
        let file = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let source = source(&file);
        let table = parse(&source);
        let get = |key: &str| table.get(key).map(|it| it.get_ref());
        let names = get("names").map_or(file.as_str(), |it| it.as_str().unwrap());
        let by_preset = get("covered").into_iter().flat_map(|it| it.as_table().unwrap());
        let covered = by_preset.flat_map(|(preset, examples)| {
            strings(examples.get_ref()).into_iter().map(|it| (it, preset.get_ref().to_string()))
        });
        Description {
            names: names.split_whitespace().map(str::to_owned).collect(),
            covered: covered.collect(),
            not_covered: strings(get("not-covered").unwrap()),
            file,
        }
    };
    paths.iter().map(read).collect()
}

fn source(file: &str) -> String {
    fs::read_to_string(format!("{DATA}/{file}.toml")).unwrap()
}

fn parse(source: &str) -> DeValue<'_> {
    DeValue::Table(DeTable::parse(source).unwrap().into_inner())
}

fn strings(array: &DeValue<'_>) -> Vec<String> {
    array.as_array().unwrap().iter().map(|it| it.get_ref().as_str().unwrap().to_owned()).collect()
}
