//! The evaluator's imports run one way.

use std::fs;
use std::path::Path;

const SUBJECTS: u8 = 2;

fn layer(module: &str) -> u8 {
    match module {
        "exports" | "lib" => 6,
        "documents" => 5,
        "agents" => 4,
        "trust" => 3,
        "actions" | "checks" | "commands" => SUBJECTS,
        "source" => 1,
        _ => 0,
    }
}

fn text_below(path: &Path) -> String {
    if path.is_dir() {
        fs::read_dir(path).unwrap().map(|entry| text_below(&entry.unwrap().path())).collect()
    } else {
        fs::read_to_string(path).unwrap()
    }
}

/// The first name of each path that starts at the crate's root.
fn imported(text: &str) -> Vec<&str> {
    let paths = text.split("crate::").skip(1).flat_map(|rest| match rest.strip_prefix('{') {
        Some(group) => group.split('}').next().unwrap().split(',').collect(),
        None => vec![rest],
    });
    paths
        .filter_map(|path| path.trim_start().split(|it: char| !it.is_alphanumeric()).next())
        .collect()
}

#[test]
fn no_module_imports_one_above_it_and_no_subject_another() {
    let mut subject_imports = 0;
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/guest/src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        for other in imported(&text_below(&path)).into_iter().filter(|other| *other != module) {
            let both_lowest = layer(module) == 0 && layer(other) == 0;
            assert!(layer(other) < layer(module) || both_lowest, "{module} imports {other}");
            subject_imports += usize::from(layer(other) == SUBJECTS);
        }
    }
    assert!(subject_imports > 0, "no import was recognised");
}
