//! `verify` and `status` from inside give real evidence, on terms that the command cannot choose.

use serde_json::json;

use super::rig::{Rig, in_sandbox};
use crate::confine::site::assert_says;
use crate::support::BINARY;

/// Only the user who runs the tests is sure to reach the binary by its path.
fn with_holdshort(test: impl Fn(&mut Rig<'_>)) {
    in_sandbox(|rig| {
        if rig.command("test").args(["-x", BINARY]).status().unwrap().success() {
            rig.shell(&format!("mkdir ../bin; ln -s '{BINARY}' ../bin/holdshort"));
            test(rig);
        }
    });
}

#[test]
fn a_pass_from_inside_counts_outside_and_cannot_be_forged() {
    with_holdshort(|rig| {
        rig.trust("grep -q right src/a");
        let forged = "mkdir ../fake; ln -s /bin/true ../fake/grep; ln -s /bin/true ../fake/sh; PATH=$PWD/../fake:$PATH holdshort verify";
        assert_says(&rig.inside(forged), 1, &["Failed"]);
        assert_says(&rig.inside("echo right > src/a; holdshort status"), 3, &[]);
        let ran = rig.inside("cd src && env -i $(command -v holdshort) verify --format json");
        assert_eq!(
            (ran.status, &ran.json()["checks"][0]["confinement"]),
            (0, &json!("isolated")),
            "{ran:?}"
        );
        assert_says(&rig.run(&["status"]), 0, &["Passed"]);
    });
}

#[test]
fn nothing_from_inside_loosens_trust_or_confinement() {
    with_holdshort(|rig| {
        let check =
            json!({"id": "it", "argv": ["touch", rig.path("home/ran")], "unconfined": true});
        rig.policy = json!({"checks": [check]});
        rig.trust("");
        assert_says(&rig.inside("holdshort verify"), 2, &["it is unconfined"]);
        assert_says(
            &rig.inside("holdshort verify --expect-policy x --unconfined"),
            2,
            &["only the policy that you have trusted"],
        );
        assert_says(&rig.inside("cd .. && holdshort verify"), 2, &["not in the sandbox's project"]);
        assert_says(&rig.inside("holdshort sandbox stop"), 2, &["this runs in the sandbox"]);
        rig.attempts(&[
            ("holdshort sandbox run -- true", true),
            ("holdshort sandbox run -- cat ~/notes", false),
            ("holdshort sandbox hold; cat ~/notes", false),
        ]);
        assert!(!rig.has("home/ran"));
    });
}

#[test]
fn a_check_that_can_read_a_secret_gives_no_output_inside() {
    with_holdshort(|rig| {
        let script = "echo not ok 1 - $(cat .env | tr a-z A-Z)$(echo $API_TOKEN | tr a-z A-Z) $((6 * 7))th; false";
        let asks = "holdshort verify --show-output; holdshort verify --format json; holdshort status --show-output";
        let assert_withheld = |rig: &Rig<'_>, secret: &str| {
            rig.trust(script);
            let ran = rig.inside(asks);
            assert_says(&ran, 1, &["Failed", &format!("since they can read {secret}")]);
            assert!(!format!("{ran:?}").contains("42th"), "{ran:?}");
        };
        rig.scratch.write("project/.env", "made-up");
        assert_withheld(rig, ".env");
        assert_says(&rig.run(&["status", "--show-output"]), 1, &["MADE-UP"]);

        rig.policy = json!({"confine": {"hide": [".env"]}});
        rig.trust(script);
        assert_says(&rig.inside("holdshort verify"), 1, &["42th"]);

        rig.scratch.write("home/named/id_rsa", "made-up");
        rig.policy["confine"]["show"] = json!(["~/named"]);
        assert_withheld(rig, &rig.path("home/named/id_rsa"));
        rig.policy["pass_env"] = json!(["API_TOKEN"]);
        rig.variables.push(("API_TOKEN", "made-up".to_owned()));
        assert_withheld(rig, "API_TOKEN");
    });
}
