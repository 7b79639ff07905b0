//! `status --commit`.

use serde_json::json;

use super::rig::{POLICY, Rig, TEST, check, policy, with};

const HEAD: &[&str] = &["status", "--commit", "HEAD"];

#[test]
fn a_good_working_tree_does_not_vouch_for_a_broken_commit() {
    let rig = Rig::new();
    rig.write("src/a", "bad\n").commit().write("src/a", "mended\n").expect(0, &["verify"]);
    rig.says(3, HEAD, "changed src/a").commit().says(0, HEAD, "passed on commit");
    rig.write("src/a", "bad\n").expect(1, &["verify"]);
    rig.expect(0, HEAD);
    rig.expect(1, &["status", "--commit", "HEAD~"]);
}

#[test]
fn a_file_that_was_never_added_is_missed() {
    let rig = Rig::new();
    rig.write("src/new", "").expect(0, &["verify"]);
    rig.says(3, HEAD, "removed src/new");
}

#[test]
fn modes_and_links_match_a_checkout() {
    let rig = Rig::new();
    rig.script("run", "#!/bin/sh\n").sh("ln -s src/a link").commit().expect(0, &["verify"]);
    rig.expect(0, HEAD);
    rig.sh("git update-index --chmod=-x run; git commit -qm mode").says(3, HEAD, "changed run");
}

#[test]
fn the_commits_own_policy_counts() {
    let narrowed = |script| policy(&[with(check("test", script), "inputs", json!(["src"]))]);
    let rig = Rig::with(&narrowed("false"));
    rig.trust(&narrowed(TEST)).expect(0, &["verify"]);
    rig.says(3, HEAD, "its definition changed");
    rig.write(POLICY, narrowed("true").to_string()).commit().says(2, HEAD, "holdshort trust");
}

#[test]
fn bytes_that_a_checkout_would_convert_never_pass() {
    for attribute in ["eol=crlf", "ident", "filter=upper"] {
        let rig = Rig::new();
        rig.sh("git config filter.upper.smudge 'touch ../ran; tr a-z A-Z'");
        rig.write(".gitattributes", format!("src/a {attribute}\n")).commit().expect(0, &["verify"]);
        rig.expect(3, HEAD);
        assert!(!rig.scratch.path("ran").exists());
    }
}

#[test]
fn a_revision_must_name_a_commit() {
    let rig = Rig::new();
    for revision in ["nothing", "HEAD:src/a", "HEAD..HEAD", "--all"] {
        rig.says(2, &["status", &format!("--commit={revision}")], "name a commit");
    }
}
