//! The review and its approval digest.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use super::project::{POLICY, Project, SETTINGS, sha256};
use crate::support::BINARY;

#[test]
fn the_approval_digest_is_as_specified() {
    for (format, domain) in
        [(1, "ah-check-execution-review-v1"), (2, "holdshort-check-execution-review-v2")]
    {
        let project = Project::new(format, &["true"]);
        let mut review = project.prepare().json();
        review.sort_all_objects();
        let fields = [
            review["plan"]["review_digest"].as_str().unwrap(),
            &project.digest_of(SETTINGS),
            POLICY,
            SETTINGS,
            project.root().to_str().unwrap(),
            std::env::consts::OS,
            std::env::consts::ARCH,
            &sha256(&fs::read(BINARY).unwrap()),
            &review["tools"].to_string(),
        ];
        let mut framed = format!("{domain}\0").into_bytes();
        for field in fields {
            framed.extend((field.len() as u64).to_be_bytes().iter().chain(field.as_bytes()));
        }
        assert_eq!(review["approval_digest"], sha256(&framed));
        assert_eq!(review["tools"]["sh"]["sha256"], sha256(&fs::read("/bin/sh").unwrap()));
        assert_eq!(
            review["tools"]["sh"]["canonical_path"],
            json!(fs::canonicalize("/bin/sh").unwrap())
        );
    }
}

#[test]
fn bad_settings_are_refused_by_cause() {
    let cases = [
        ("/tools", json!({"other": "/bin/sh"}), "lacks sh"),
        ("/tools", json!({"sh": "/bin/sh", "spare": "/bin/sh"}), "has spare, which no check runs"),
        ("/tools/sh", json!("sh"), "expected an absolute path"),
        ("/tools/sh", json!("/no/such/sh"), "/no/such/sh: not found"),
        ("/tools/sh", json!("/bin"), "a directory"),
        ("/tools/sh", json!("/dev/null"), "device"),
        ("/environment", json!({"HOME": "/"}), "missing key \"PATH\""),
        ("/environment", json!({"PATH": "", "lower": "CANARY"}), "invalid variable name"),
        ("/environment/PATH", json!("/CANARY:"), "empty or relative entry"),
        ("/environment/PATH", json!("/bin:CANARY"), "empty or relative entry"),
        ("/max_total_ms", json!(900001), "\"format_version\": 2 allows this"),
        ("/format_version", json!(2), "give both the same"),
    ];
    for (pointer, value, cause) in cases {
        let project = Project::new(1, &["true"]);
        let ran = project.edit(SETTINGS, |it| *it.pointer_mut(pointer).unwrap() = value).prepare();
        ran.assert_refused(cause);
        assert!(!ran.stderr.contains("CANARY"), "{ran:?}");
    }
}

#[test]
fn a_tool_must_be_an_executable_program_within_the_limit() {
    let project = Project::new(1, &["true"]);
    project.use_script("#!/bin/sh\n").prepare().assert_refused("\"format_version\": 2 allows this");
    project.use_script("echo\n").prepare().assert_refused("not an ELF, PE or Mach-O program");
    project.use_script("\x7fELF").chmod("bin/tool", 0o644);
    project.prepare().assert_refused("no execute bit");
    fs::File::create(project.path("bin/tool")).unwrap().set_len((256 << 20) + 1).unwrap();
    project.prepare().assert_refused("more than 268435456 bytes");
}

#[test]
fn a_script_is_bound_with_its_interpreters_from_the_declared_path() {
    let project = Project::new(2, &["true"]);
    let path = format!("{0}/missing:{0}/plain:{0}/real", project.root().display());
    project.write("plain/shell", "not executable").write("real/.keep", "");
    symlink("/bin/sh", project.path("real/shell")).unwrap();
    project.edit(SETTINGS, |it| it["environment"]["PATH"] = path.into());
    let interpreters = |line: &str| -> Vec<Value> {
        let review = project.use_script(line).prepare().json();
        review["tools"]["sh"]["interpreters"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["path"].clone())
            .collect()
    };
    let through_env = [json!("/usr/bin/env"), json!(project.path("real/shell"))];
    assert_eq!(interpreters("#!/usr/bin/env shell\n"), through_env);
    assert_eq!(interpreters("#! /usr/bin/env -S shell -e\n"), through_env);
    assert_eq!(interpreters("#!/bin/sh -e\n"), [json!("/bin/sh")]);

    // A program that now comes first on PATH would run instead, so the approval is void.
    let approval = project.use_script("#!/usr/bin/env shell\n").approval();
    project.write("plain/shell", "#!/bin/sh\n");
    project.chmod("plain/shell", 0o755);
    project.run_approved(&approval, &[]).assert_refused("does not match");

    for (line, cause) in [
        ("#!/usr/bin/env absent\n", "absent is not on the declared PATH"),
        ("#!/usr/bin/env PATH=/tmp shell\n", "neither `env NAME` nor"),
        ("#!/bin/sh\r\n", "carriage return"),
        ("#!sh\n", "no absolute interpreter"),
        (&format!("#!{}\n", project.path("bin/tool").display()), "more than 8 interpreters"),
    ] {
        project.use_script(line).prepare().assert_refused(cause);
    }
}

#[test]
fn a_swapped_command_fails_all_three_commands_under_expect_policy() {
    let project = Project::new(1, &["false"]);
    let kept = project.digest_of(POLICY);
    assert_eq!(project.run(&["checks", "prepare", "--expect-policy", &kept]).status, 0);
    project.edit(POLICY, |it| it["checks"][0]["argv"][2] = "true".into());
    project.run_checks();
    project.bind(&[]);
    assert_eq!(project.complete(&[]).status, 0);
    for flag in ["--expect-policy", "--expect-settings"] {
        project.run(&["checks", "prepare", flag, &kept]).assert_refused(flag);
        project.run_approved(&project.approval(), &[flag, &kept]).assert_refused(flag);
        project.complete(&[flag, &kept]).assert_refused(flag);
    }
    project.run(&["checks", "prepare", "--expect-policy", ""]).assert_refused("not a digest");
}

#[test]
fn text_summaries_escape_what_they_quote() {
    let project = Project::new(2, &["echo \u{202e}evil"]);
    project.edit(SETTINGS, |it| it["environment"]["NOTE"] = "a\u{2028}b".into());
    project.run_checks();
    project.bind(&[]);
    let text = ["--format", "text"];
    let review = project.run(&["checks", "prepare", "--format", "text"]);
    assert!(
        review.stdout.contains("env       NOTE=a\\u{2028}b\n")
            && review.stdout.contains(&project.approval())
    );
    let run = project.run_approved(&project.approval(), &text);
    assert!(run.stdout.contains("result    c0: passed in "), "{run:?}");
    for ran in
        [project.run(&["checks", "plan", "--format", "text"]), review, run, project.complete(&text)]
    {
        assert!(ran.stdout.contains("check     c0: sh -c \"echo \\u{202e}evil\"\n"), "{ran:?}");
        assert!(ran.stdout.is_ascii() && ran.status == 0, "{ran:?}");
    }
}
