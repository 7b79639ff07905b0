//! A refusal names the path and the true cause, and what can be excluded is not refused.

use serde_json::json;

use super::project::{POLICY, Project, SETTINGS};
use crate::support::{Ran, Scratch};

#[test]
fn every_command_names_a_missing_target() {
    let project = Project::proven(2);
    let (digest, approval) = (project.digest_of("evidence.json"), project.approval());
    for command in [
        &["plan", "gone"][..],
        &["prepare", "gone"],
        &["run", "gone", "--allow-unsandboxed", "--approve-review", &approval],
        &["evidence", "gone", "--run", "run.json"],
        &["complete", "gone", "--evidence", "evidence.json", "--approve-evidence", &digest],
        &["diff", "run.json", "gone"],
        &["init", "gone", "--", "true"],
    ] {
        project.run(&[&["checks"], command].concat()).assert_refused("no such directory: gone; ");
    }
}

#[test]
fn a_later_version_of_any_document_says_to_upgrade_whatever_its_other_keys() {
    let deep = (0..20).fold(json!(1), |inner, _| json!([inner]));
    let scratch = Scratch::new();
    let kinds = [
        "check-policy",
        "check-execution-settings",
        "check-plan",
        "check-execution-review",
        "check-run",
        "check-evidence-manifest",
        "governance-evidence",
        "capture",
        "new",
    ];
    let documents = kinds.map(|kind| json!({"new": 1, "format_version": 9, "kind": kind}));
    let actions = ["rules", "action", "actions", "port", "zzz"]
        .map(|key| json!({key: [], "schemaVersion": 9}));
    for mut document in documents.into_iter().chain(actions) {
        for extra in [json!(1), deep.clone()] {
            document["extra"] = extra;
            let ran = scratch.write_json("d.json", &document).run(&["validate", "d.json"]);
            let text = ran.stdout + &ran.stderr;
            assert!(
                ran.status == 2 && text.contains("upgrade") && !text.contains("unknown key"),
                "{document}: {text}"
            );
        }
    }

    let project = Project::proven(2);
    for name in ["report.json", "run.json", SETTINGS, POLICY] {
        project.edit(name, |it| (it["format_version"], it["a"]) = (9.into(), 1.into()));
        let ran = match name {
            SETTINGS | POLICY => project.prepare(),
            _ => project.bind(&["--governance", "report.json"]),
        };
        ran.assert_refused(name);
        ran.assert_refused("upgrade");
    }
}

#[test]
fn only_format_2_takes_lower_case_variables() {
    let project = Project::new(2, &["test \"$http_proxy $no_proxy\" = 'a b'"]);
    project.edit(SETTINGS, |it| {
        (it["pass_env"], it["environment"]["no_proxy"]) = (json!(["http_proxy"]), "b".into())
    });
    let ran = Ran::from(
        project.run_command(&project.approval(), &[]).env("http_proxy", "a").output().unwrap(),
    );
    project.write("run.json", ran.stdout);
    project.bind(&[]);
    assert_eq!(project.complete(&[]).status, 0);

    let project = Project::new(1, &["true"]);
    project.edit(SETTINGS, |it| it["environment"]["no_proxy"] = "b".into());
    project.prepare().assert_refused("\"format_version\": 2 allows this");
}

#[test]
fn a_missing_path_is_not_mended_with_an_empty_one() {
    let project = Project::new(2, &["true"]);
    project.edit(SETTINGS, |it| it["environment"] = json!({}));
    project.prepare().assert_refused("as in \"/usr/bin:/bin\"");
}

#[cfg(target_os = "linux")]
mod bytes {
    use std::ffi::OsStr;
    use std::fs;
    use std::os::unix::ffi::OsStrExt;

    use super::*;

    #[test]
    fn a_fifo_or_a_name_that_is_not_utf_8_can_be_excluded() {
        let project = Project::new(2, &["true"]);
        let plan = || project.run(&["checks", "plan"]);
        let before = plan().json()["source_digest"].clone();
        for name in [&b"caf\xe9.tmp"[..], b"\xff.tmp"] {
            fs::write(project.path("src").join(OsStr::from_bytes(name)), "").unwrap();
        }
        let made = std::process::Command::new("mkfifo").arg(project.path("src/pipe")).status();
        assert!(made.unwrap().success());
        plan().assert_refused(r#"src/caf\xe9.tmp: the name is not UTF-8; list it under "exclude""#);
        project.edit(POLICY, |it| it["exclude"] = json!(["**/*.tmp"]));
        plan().assert_refused(
            "src/pipe: a FIFO, socket or device, not a regular file; list it under",
        );
        project.edit(POLICY, |it| it["exclude"] = json!(["**/*.tmp", "src/pipe"]));
        let plan = plan().json();
        assert_eq!(plan["excluded"], json!([r"src/\xff.tmp", r"src/caf\xe9.tmp", "src/pipe"]));
        assert_eq!(plan["source_digest"], before);
    }

    #[test]
    fn init_names_a_path_entry_that_is_not_utf_8() {
        let scratch = Scratch::new();
        let init = |program| {
            let mut command = scratch.command(&["checks", "init", "--", program]);
            Ran::from(command.env("PATH", OsStr::from_bytes(b"/caf\xe9:/bin")).output().unwrap())
        };
        let cause = r"the PATH entry /caf\xe9 is not UTF-8";
        init("absent").assert_refused(cause);
        let ran = init("sh");
        assert!(ran.status == 0 && ran.stderr.contains(cause), "{ran:?}");
    }
}
