//! Why a digest changed.

use std::fs;

use serde_json::{Value, json};

use super::project::{POLICY, Project, SETTINGS};

fn paths(diff: &Value) -> Value {
    json!([diff["added"], diff["removed"], diff["changed"]])
}

#[test]
fn editing_renaming_or_removing_any_kind_of_name_shows() {
    let project = Project::new(2, &["true"]);
    let names = [
        "[id].tsx",
        "+page.svelte",
        "$param.tsx",
        "a@b.snap",
        ".env.example",
        " a \"b\".",
        "日本語",
        "a\u{202e}b",
    ];
    let names = names.map(|name| format!("src/{name}"));
    names.iter().for_each(|name| _ = project.write(name, "x"));
    project.write("plan.json", project.run(&["checks", "plan"]).stdout);
    let diff = |status: i32| {
        let ran = project.run(&["checks", "diff", "plan.json"]);
        assert!(ran.status == status && !ran.stdout.contains('\u{202e}'), "{ran:?}");
        paths(&ran.json())
    };
    for name in &names {
        assert_eq!(diff(0), json!([[], [], []]));
        project.write(name, "y");
        assert_eq!(diff(1), json!([[], [], [name]]));
        fs::rename(project.path(name), project.path("src/moved")).unwrap();
        assert_eq!(diff(1), json!([["src/moved"], [name], []]));
        fs::remove_file(project.path("src/moved")).unwrap();
        assert_eq!(diff(1), json!([[], [name], []]));
        project.write(name, "x");
    }
    project.chmod("src/a", 0o664);
    diff(0);
    project.chmod("src/a", 0o755);
    std::os::unix::fs::symlink("a", project.path("src/link")).unwrap();
    assert_eq!(diff(1), json!([["src/link"], [], ["src/a"]]));
}

#[test]
fn a_review_or_run_is_compared_with_its_tools_and_settings() {
    let project = Project::new(2, &["true"]);
    project.use_script("#!/bin/sh\n").run_checks();
    project.write("review.json", project.prepare().stdout);
    project.use_script("#!/bin/sh\ntrue\n").edit(POLICY, |it| it["description"] = "new".into());
    for saved in ["run.json", "review.json"] {
        let ran = project.run(&["checks", "diff", saved, ".", "--format", "text"]);
        assert_eq!(
            (ran.status, ran.stdout.as_str()),
            (1, "differs   the policy\ndiffers   the tool sh\n")
        );
    }
    project.edit(SETTINGS, |it| it["max_total_ms"] = 5.into());
    assert_eq!(project.run(&["checks", "diff", "run.json"]).json()["settings_changed"], true);
    assert_eq!(project.run(&["checks", "diff", "run.json", "--against", "review.json"]).status, 0);
}

#[test]
fn two_saved_plans_are_compared_without_the_project() {
    let project = Project::new(1, &["true"]);
    project.write("old.json", project.run(&["checks", "plan"]).stdout).write("src/b", "");
    project.write("new.json", project.run(&["checks", "plan"]).stdout);
    fs::remove_dir_all(project.path("src")).unwrap();
    let diff = project.run(&["checks", "diff", "old.json", "--against", "new.json"]).json();
    assert_eq!((paths(&diff), &diff["tools_changed"]), (json!([["src/b"], [], []]), &json!(null)));

    project.edit("new.json", |plan| {
        plan["planner_digest"] = plan["policy_digest"].clone();
        let mut framed = b"ah-check-plan-v1\0".to_vec();
        for key in ["policy_digest", "source_digest", "planner_digest"] {
            framed
                .extend(71_u64.to_be_bytes().iter().chain(plan[key].as_str().unwrap().as_bytes()));
        }
        plan["review_digest"] = super::project::sha256(&framed).into();
    });
    assert_eq!(
        project.run(&["checks", "diff", "old.json", "--against", "new.json"]).json()["evaluator_changed"],
        true
    );

    project.run(&["checks", "diff", "old.json"]).assert_refused("src: not found");
    project.run(&["checks", "diff", "gone.json"]).assert_refused("gone.json: not found");
    project.run(&["checks", "diff", POLICY]).assert_refused("expected \"check-plan\"");
}

#[test]
fn it_says_when_only_line_endings_differ() {
    let project = Project::new(2, &["true"]);
    project.write("src/a", "1\n2").write("src/b", "1\r\n2\r\n").write("src/c", "1\n");
    project.write("src/d", "1\n");
    project.run_checks();
    project.write("plan.json", project.run(&["checks", "plan"]).stdout);
    project.write("src/a", "1\r\n2").write("src/b", "1\n2\n").write("src/c", "2\r\n");
    project.chmod("src/d", 0o755);
    for saved in ["plan.json", "run.json"] {
        let diff = project.run(&["checks", "diff", saved]).json();
        assert_eq!(diff["changed"], json!(["src/a", "src/b", "src/c", "src/d"]));
        assert_eq!(diff["only_line_endings"], json!(["src/a", "src/b"]));
    }
    let ran = project.run(&["checks", "diff", "plan.json", "--format", "text"]);
    assert!(ran.stdout.contains("src/b (only its line endings)\nchanged   src/c\n"), "{ran:?}");
}
