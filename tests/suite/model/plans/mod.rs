//! Properties of check plans.

mod generate;
mod rules;

use std::collections::HashMap;

use fastrand::Rng;
use holdshort::Report;
use serde_json::{Value, json};

use self::rules::{Node, Project, digest, within};
use super::cases::{Draw, check};
use super::saving::{Saved, replay};

/// What a host would find at a path.
fn observed(project: &Project, path: &str) -> Value {
    match project.tree.get(path) {
        None => json!({"path": path, "kind": "failed", "failure": "not-found"}),
        Some(Node::Directory) => json!({"path": path, "kind": "directory"}),
        Some(Node::Special) => json!({"path": path, "kind": "special"}),
        Some(Node::Link(target)) => {
            json!({"path": path, "kind": "link", "target": {"text": target}})
        }
        Some(Node::File { content, size, mode }) => json!({
            "path": path, "kind": "file", "size": size, "executable": mode & 0o100 != 0,
            "digest": digest(content),
        }),
    }
}

/// Plans from a walk in any order that went on past every fault, so the evaluator must find them.
fn replayed(project: &Project, policy: &Saved, rng: &mut Rng) -> Report {
    let inputs = &project.inputs;
    let roots =
        inputs.iter().filter(|it| inputs.iter().filter(|outer| within(it, outer)).count() == 1);
    let mut entries: Vec<_> = (project.walked().map(|(path, _)| path))
        .chain(roots.filter(|root| !project.tree.contains_key(*root)))
        .map(|path| match project.excludes(path) {
            true => json!({"path": path, "kind": "skipped"}),
            false => observed(project, path),
        })
        .collect();
    rng.mix(&mut entries);
    let mut facts = json!({
        "style": "json", "target_failure": null, "config": null, "changed": [],
        "policy": policy.captured(), "policy_again": policy.captured(),
        "working_directories": [observed(project, &project.cwd)],
    });
    facts["entries"] = entries.into();
    replay("checks plan", facts)
}

/// Asserts that the report is the model's, and gives the outcome.
fn compare(project: &Project, policy: &Saved, report: &Report) -> &'static str {
    let entries = match project.snapshot() {
        Ok(entries) => entries,
        Err(cause) => {
            assert_eq!((report.status, report.stdout.as_str()), (2, ""), "{cause}: {project:#?}");
            let diagnostic: Value = serde_json::from_str(&report.stderr).unwrap();
            assert_eq!(diagnostic["code"], "invalid-input", "{diagnostic}");
            assert!(!report.stderr.contains("capture"), "{diagnostic}");
            return cause;
        }
    };
    assert_eq!((report.status, report.stderr.as_str()), (0, ""), "{project:#?}");
    let plan: Value = serde_json::from_str(&report.stdout).unwrap();
    let inputs = entries.iter().map(|(path, kind, covered)| {
        json!({"path": path, "kind": kind, "digest": covered.as_ref().map(digest)})
    });
    assert_eq!(plan["inputs"], inputs.collect::<Value>(), "{project:#?}");
    let planner = plan["planner_digest"].as_str().unwrap().to_owned();
    let digests = [digest(&policy.bytes), project.source_digest(&entries), planner];
    assert_eq!([&plan["policy_digest"], &plan["source_digest"]], [&digests[0], &digests[1]]);
    assert_eq!(plan["review_digest"], project.review_digest(digests));
    if project.format == 1 {
        return "format 1";
    }
    let excluded = project.walked().map(|it| it.0.as_str()).filter(|path| project.excludes(path));
    assert_eq!(plan["excluded"], excluded.collect::<Value>(), "{project:#?}");
    "format 2"
}

#[test]
fn a_plan_holds_exactly_the_declared_tree() {
    let outcomes = ["format 1", "format 2", "bad name", "bad kind", "bad input", "over a bound"];
    check("plans", 58, &outcomes, |rng| {
        let mut project = generate::project(rng);
        if rng.one_in(16) {
            generate::stretch(&mut project, rng);
        }
        let policy = Saved::new(generate::policy(&project), rng);
        compare(&project, &policy, &replayed(&project, &policy, rng))
    });
}

#[test]
fn distinct_trees_have_distinct_digests() {
    let mut trees = HashMap::new();
    check("pairs of trees", 25, &["same", "distinct"], |rng| {
        let pair = loop {
            let before = generate::project(rng);
            let mut after = before.clone();
            generate::edit(&mut after, rng);
            if before.tree != after.tree && before.snapshot().and(after.snapshot()).is_ok() {
                break [before, after];
            }
        };
        let [before, after] = pair.each_ref().map(|project| {
            let report = replayed(project, &Saved::new(generate::policy(project), rng), rng);
            let plan: Value = serde_json::from_str(&report.stdout).expect(&report.stderr);
            let (digest, tree) = (plan["source_digest"].to_string(), project.snapshot());
            // Against every tree so far, not only its twin.
            assert_eq!(*trees.entry(digest.clone()).or_insert_with(|| tree.clone()), tree);
            (digest, tree)
        });
        assert_eq!(before.0 == after.0, before.1 == after.1, "{pair:#?}");
        if before.0 == after.0 { "same" } else { "distinct" }
    });
}

/// Other systems fold the case or the accents of these names.
#[cfg(target_os = "linux")]
#[test]
fn a_replayed_plan_equals_the_live_one() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    use rustix::fs::{CWD, Mode, mkfifoat};

    use crate::support::{Ran, Scratch};

    check("live plans", 1, &["format 1", "format 2"], |rng| {
        let (scratch, mut project) = (Scratch::new(), generate::project(rng));
        let text = super::saving::compact(&generate::policy(&project), rng);
        let policy = Saved { bytes: text.clone().into_bytes(), value: None };
        project.tree.insert(".agentic".to_owned(), Node::Directory);
        project.tree.insert(".agentic/checks.json".to_owned(), generate::file(&text, 0o644));
        for (name, node) in &project.tree {
            let path = scratch.path(name);
            match node {
                Node::Directory => fs::create_dir_all(path).unwrap(),
                Node::Link(target) => symlink(target, path).unwrap(),
                Node::Special => mkfifoat(CWD, path, Mode::RUSR).unwrap(),
                Node::File { content, mode, .. } => {
                    scratch.write(name, content);
                    fs::set_permissions(path, fs::Permissions::from_mode(*mode)).unwrap();
                }
            }
        }
        let library = holdshort::plan_checks(scratch.root(), None);
        let capture = scratch.run(&["capture", "checks", "plan"]);
        assert_eq!(holdshort::replay(capture.stdout.as_bytes()), library, "{project:#?}");
        let outcome = compare(&project, &policy, &library);
        let Report { status, stdout, stderr, .. } = library;
        assert_eq!(scratch.run(&["checks", "plan"]), Ran { status: status.into(), stdout, stderr });
        outcome
    });
}
