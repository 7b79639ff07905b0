//! The program descriptions: their own examples, and the real programs behind the `read` ones.

mod advice;
mod credentials;
mod examples;
#[cfg(unix)]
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
    /// Every option that it lists, covered or not, in its notation.
    #[cfg_attr(windows, expect(dead_code, reason = "only the real programs are given them"))]
    options: Vec<String>,
}

fn descriptions() -> Vec<Description> {
    let mut paths: Vec<_> = fs::read_dir(DATA).unwrap().map(|it| it.unwrap().path()).collect();
    paths.sort();
    let read = |path: &std::path::PathBuf| {
        let source = fs::read_to_string(path).unwrap();
        let table = DeValue::Table(DeTable::parse(&source).unwrap().into_inner());
        let get = |key: &str| table.get(key).map(|it| it.get_ref());
        let file = path.file_stem().unwrap().to_str().unwrap().to_owned();
        let names = get("names").map_or(file.as_str(), |it| it.as_str().unwrap());
        let by_preset = get("covered").into_iter().flat_map(|it| it.as_table().unwrap());
        let covered = by_preset.flat_map(|(preset, examples)| {
            strings(examples.get_ref()).into_iter().map(|it| (it, preset.get_ref().to_string()))
        });
        Description {
            names: names.split_whitespace().map(str::to_owned).collect(),
            covered: covered.collect(),
            not_covered: strings(get("not-covered").unwrap()),
            options: options(&table),
            file,
        }
    };
    paths.iter().map(read).collect()
}

fn strings(array: &DeValue<'_>) -> Vec<String> {
    array.as_array().unwrap().iter().map(|it| it.get_ref().as_str().unwrap().to_owned()).collect()
}

fn options(value: &DeValue<'_>) -> Vec<String> {
    let of_entry = |key: &str, value: &DeValue<'_>| match (key, value.as_str()) {
        ("options" | "uncovered" | "launches", Some(list)) => {
            list.split_whitespace().map(str::to_owned).collect()
        }
        _ => options(value),
    };
    let entries = value.as_table().into_iter().flatten();
    entries.flat_map(|(key, value)| of_entry(key.get_ref(), value.get_ref())).collect()
}
