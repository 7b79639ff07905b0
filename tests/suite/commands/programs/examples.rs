//! Every data file's examples, through the whole decision.

use serde_json::json;

use super::project::Project;
use super::{PRESETS, descriptions};

#[test]
fn a_covered_example_needs_its_preset_and_no_other_but_read() {
    let (project, mut surprises) = (Project::new(), Vec::new());
    let covered: Vec<(String, String)> =
        descriptions().into_iter().flat_map(|it| it.covered).collect();
    assert!(covered.iter().all(|(_, preset)| PRESETS.contains(&preset.as_str())));
    for preset in PRESETS {
        let examples = Vec::from_iter(covered.iter().filter(|it| it.1 == preset).map(|it| &it.0));
        assert!(examples.len() >= 5, "{preset} has too few examples");
        let with = Vec::from_iter(PRESETS.into_iter().filter(|it| [preset, "read"].contains(it)));
        let without = Vec::from_iter(PRESETS.into_iter().filter(|it| *it != preset));
        surprises.extend(project.surprises(json!({"presets": with}), &examples, true));
        surprises.extend(project.surprises(json!({"presets": without}), &examples, false));
    }
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn no_preset_allows_an_example_that_is_not_covered() {
    let examples: Vec<String> = descriptions().into_iter().flat_map(|it| it.not_covered).collect();
    assert!(examples.len() >= 400);
    let surprises = Project::new().surprises(json!({"presets": PRESETS}), &examples, false);
    assert!(surprises.is_empty(), "{}", surprises.join("\n"));
}

#[test]
fn every_file_is_about_its_programs() {
    let descriptions = descriptions();
    assert!(descriptions.len() >= 120);
    for description in descriptions {
        let names_one = |example: &String| description.names.iter().any(|it| example.contains(it));
        assert!(!description.not_covered.is_empty(), "{}", description.file);
        for example in description.covered.iter().map(|it| &it.0).chain(&description.not_covered) {
            assert!(names_one(example), "{}: {example}", description.file);
        }
    }
}

#[test]
fn the_manual_shows_each_program() {
    let project = Project::new();
    let overview = project.scratch.run(&["programs"]).stdout;
    for name in descriptions().iter().flat_map(|it| &it.names) {
        assert!(overview.lines().any(|line| line.split(' ').next() == Some(name)), "{name}");
    }
    let sort = project.scratch.run(&["programs", "sort"]).stdout;
    for text in ["Preset: read", " --output=WRITE", "Launching: --compress-program=TEXT"] {
        assert!(sort.contains(text), "{text} is not in {sort}");
    }
}

#[test]
fn the_manual_suggests_a_name_in_plain_text() {
    let ran = Project::new().scratch.run(&["programs", "gti"]);
    let expected = "error: gti: not a described program\n  help: did you mean `git`?\n";
    assert_eq!((ran.status, ran.stderr.as_str()), (2, expected));
}
