//! Checks that read git's HEAD, index or refs.

use serde_json::json;

use super::rig::{Rig, TEST, check, policy, with};

const HEAD: &[&str] = &["status", "--commit", "HEAD"];

#[test]
fn only_a_check_that_reads_git_depends_on_it() {
    let staged = json!({"id": "staged", "argv": ["git", "diff", "--cached", "--check"]});
    let plain = json!({"id": "plain", "argv": ["true", "tests/git", ".gitignore"]});
    let rig = Rig::with(&policy(&[staged, check("script", "true&&git log"), plain]));
    rig.write("src/a", "space \n").expect(0, &["verify"]);
    rig.sh("git add -A").says(3, &["status"], "it reads git").expect(1, &["verify"]);
    for change in ["commit -qm a", "commit --amend -qm b", "tag v1", "switch -qc other"] {
        assert_eq!(rig.sh(&format!("git {change}")).ran(&[]), ["staged", "script"], "{change}");
    }
    rig.sh("touch src/a; git status; git notes add -m note").expect(0, &["status"]);
}

#[test]
fn a_commit_needs_a_run_on_that_commit_with_nothing_staged() {
    let rig = Rig::with(&policy(&[check("message", "! git log -1 | grep WIP")]));
    rig.sh("git rm -q --cached src/a").expect(0, &["verify"]);
    rig.says(3, HEAD, "it reads git").sh("git reset -q").expect(0, &["verify"]);
    rig.expect(0, HEAD);
    rig.sh("git commit -q --amend -m WIP").says(3, HEAD, "it reads git");
}

#[test]
fn watch_names_git_for_other_checks_even_before_the_first_commit() {
    let rig = Rig::bare();
    rig.sh("rm -rf .git; git init -q");
    rig.trust(&with(policy(&[check("test", TEST)]), "watch", json!([".git"])))
        .expect(0, &["verify"]);
    rig.sh("git add src").says(3, &["status"], "it reads git").expect(0, &["verify"]);
    rig.write("node_modules/.package-lock.json", "").says(3, &["status"], "a watched file");
}
