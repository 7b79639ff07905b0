//! Format 1 outputs against Agentic Harness's own schemas, which are not part of this repository.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::project::{Project, SETTINGS};

#[test]
#[ignore = "needs UPSTREAM_SCHEMAS, a folder of Agentic Harness's schemas"]
fn format_1_outputs_fit_the_upstream_schemas() {
    let folder = PathBuf::from(std::env::var_os("UPSTREAM_SCHEMAS").unwrap());
    let schema = |name: &str| -> Value {
        serde_json::from_slice(
            &std::fs::read(folder.join(format!("{name}.v1.schema.json"))).unwrap(),
        )
        .unwrap()
    };
    let fits = |name: &str, document: Value| {
        // The execution schema refers to the plan's by its id, which a bundled copy answers.
        let mut bundled = schema(name);
        if name != "checks" {
            bundled["$defs"]["bundled"] = schema("checks");
        }
        let validator = jsonschema::validator_for(&bundled).unwrap();
        assert!(validator.is_valid(&document), "{name}: {document:#}");
        assert!(!validator.is_valid(&json!({"kind": document["kind"]})));
    };
    let project = Project::proven(1);
    fits("checks", project.run(&["checks", "plan"]).json());
    fits("checks", project.read_json("report.json"));
    fits("check-execution", project.prepare().json());
    fits("check-execution", project.read_json("run.json"));
    fits("check-completion", project.read_json("evidence.json"));
    fits("check-completion", project.complete(&[]).json());

    let troubled = Project::new(1, &["false", "yes", "kill -9 $$", "sleep 60", "true"]);
    fits(
        "check-execution",
        troubled.edit(SETTINGS, |it| it["max_total_ms"] = 3000.into()).run_checks().json(),
    );
    fits("check-execution", Project::new(1, &["true"]).use_script("\x7fELF").run_checks().json());
}
