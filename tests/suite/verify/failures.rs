//! What `verify` says of a failure.

use serde_json::json;

use super::rig::{Rig, check, policy};

#[test]
fn an_early_failure_is_named_and_shown_however_much_follows_it() {
    let script = r"printf '1..2\n\033[31mnot ok 1 - total\033[0m\n# got 2\nok 2 - empty\n'
        yes $(seq -s - 300) | head -c 20000000; echo; echo the end; false";
    let rig = Rig::with(&policy(&[check("test", script)]));
    let said = rig.expect(1, &["verify"]);
    assert!(said.contains("failing: total\n\nnot ok 1 - total\n# got 2\n"), "{said}");
    assert!(said.contains("tests: 1 failed, 1 passed") && !said.contains("confine"), "{said}");
    assert!(said.contains("run `holdshort status --show-output`"), "{said}");
    let all = rig.expect(1, &["status", "--show-output"]);
    assert!(all.contains("ok 2 - empty") && all.contains("the end") && all.len() < 2 << 20);
    assert_eq!(
        rig.run(&["status", "--format", "json"]).json()["checks"][0]["tests"],
        json!({"passed": 1, "failed": 1, "skipped": 0, "failing": ["total"]})
    );
}

#[test]
fn the_values_of_secret_files_are_neither_shown_nor_kept() {
    let script = "cat .env web/secrets.yaml; . ./.env; echo 1..1; echo not ok 1 $PAY; false";
    let rig = Rig::with(&policy(&[check("test", script)]));
    rig.write(".env", "PAY=made-up-7731\n").write("web/secrets.yaml", "db: made-up-5512\n");
    for command in [&["verify"][..], &["verify", "--show-output"], &["status", "--show-output"]] {
        let said = rig.expect(1, command);
        assert!(said.contains("[masked]") && !said.contains("made-up"), "{said}");
    }
    rig.sh(&format!("! grep -r made-up {:?}", rig.state("v1/output")));
}

#[test]
fn a_withheld_variable_is_named_if_the_check_misses_it() {
    let mut rig = Rig::with(&policy(&[check("test", ": ${DATABASE_URL?}")]));
    assert!(!rig.expect(1, &["verify"]).contains("pass_env"));
    rig.set("DATABASE_URL", "db");
    rig.says(1, &["verify"], "it did not get your DATABASE_URL; pass_env");
}
