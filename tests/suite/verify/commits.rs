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
    rig.sh("git update-index --chmod=-x run; git commit -qm mode").says(
        3,
        HEAD,
        "changed the mode of run",
    );
    rig.says(3, HEAD, "make the modes agree");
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
        let said = rig.expect(3, HEAD);
        assert!(
            said.contains("a checkout may convert src/a") && !said.contains("holdshort verify"),
            "{said}"
        );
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

#[test]
fn the_commits_own_script_counts() {
    let rig = Rig::bare();
    rig.script("src/test.sh", "#!/bin/sh\n");
    let check = json!({"id": "test", "argv": ["./test.sh"], "cwd": "src"});
    rig.trust(&policy(&[check])).commit().expect(0, &["verify"]);
    rig.sh("rm -r src").expect(0, HEAD);
    rig.script("src/test.sh", "#!/bin/sh\nfalse\n").expect(0, HEAD);
    rig.commit().says(3, HEAD, "src/test.sh");
}

#[test]
fn a_link_to_an_ignored_file_vouches_for_no_commit() {
    let rig = Rig::with(&policy(&[check("test", "cat src/link")]));
    rig.write(".git/info/exclude", "made\n").write("made", "").write("node_modules/a", "");
    rig.sh("ln -s ../made src/link").commit().expect(0, &["verify"]);
    rig.sh("rm made").says(3, HEAD, "a clone lacks: made");
    let watching = with(policy(&[check("test", "cat src/link")]), "watch", json!(["made"]));
    rig.write("made", "").trust(&watching).commit().expect(0, &["verify"]);
    rig.expect(0, HEAD);
    rig.sh("ln -sf ../node_modules/a src/link; ln -s src folder; ln -s . top").commit();
    rig.expect(0, &["verify"]);
    rig.expect(0, HEAD);
}

#[test]
fn line_endings_that_git_hides_are_named() {
    let rig = Rig::new();
    rig.write(".gitattributes", "* text=auto\n")
        .write("src/a", "good\r\n")
        .commit()
        .expect(0, &["verify"]);
    let said = rig.expect(3, HEAD);
    assert!(
        said.contains("src/a has CRLF line endings") && !said.contains("holdshort verify"),
        "{said}"
    );
    rig.sh("rm src/a; git checkout src/a").expect(0, &["verify"]);
    rig.expect(0, HEAD);
}
