//! The committed component is what it claims to be.

use wasmparser::{Parser, Payload};

use crate::support::{Scratch, check_policy};

#[test]
fn has_no_imports() {
    assert!(Parser::is_component(holdshort::COMPONENT));
    let (mut imports, mut exports) = (0, 0);
    for payload in Parser::new(0).parse_all(holdshort::COMPONENT) {
        match payload.unwrap() {
            // Nested components only re-export the module's functions, and stand after it.
            Payload::ComponentSection { .. } => break,
            Payload::ComponentImportSection(section) => imports += section.count(),
            Payload::ImportSection(section) => imports += section.count(),
            Payload::ExportSection(section) => exports += section.count(),
            _ => {}
        }
    }
    assert_eq!(imports, 0);
    assert!(exports > 0);
}

#[test]
fn matches_its_sources() {
    let scratch = Scratch::new();
    scratch.write("src/a", "a").write_json(".agentic/checks.json", &check_policy(1, &["src"]));
    let plan = scratch.run(&["checks", "plan"]).json();
    assert_eq!(plan["planner_digest"], holdshort_evaluator::PLANNER_DIGEST, "run `just component`");
    let package = format!("package {};", plan["generator"]["sources"]["wit"].as_str().unwrap());
    assert!(holdshort::WIT.contains(&package));
}

#[test]
fn is_written_out_with_its_interface() {
    let scratch = Scratch::new();
    assert_eq!(scratch.command(&["component"]).output().unwrap().stdout, holdshort::COMPONENT);
    let wit = scratch.run(&["component", "--wit"]).stdout;
    assert!(wit.contains("world evaluator") && wit.contains("interface actions"));
}
