//! `confine.keep`.

use serde_json::json;

use super::site::{ALL, CONFINED, assert_says, on};

#[test]
fn it_is_made_and_lasts_from_run_to_run() {
    on(CONFINED, |site| {
        site.policy = json!({"confine": {"keep": ["src/out"]}});
        site.passes("echo run >> src/out/log");
        site.passes("echo run >> src/out/log");
        assert_eq!(site.read("project/src/out/log"), "run\nrun\n");
    });
}

#[test]
fn a_link_out_of_the_project_is_refused_and_nothing_runs() {
    for kept in ["out", "out/below"] {
        on(ALL, |site| {
            site.shell("ln -s ~ out");
            site.policy = json!({"confine": {"keep": [kept]}});
            assert_says(&site.verify("echo > out/planted"), 2, &["keep: out", "is a link"]);
            assert!(!site.has("home/planted") && !site.has("home/below"));
        });
    }
}

#[test]
fn one_that_holds_an_input_is_refused() {
    on(CONFINED, |site| {
        site.policy = json!({"confine": {"keep": ["src"]}});
        assert_says(&site.verify("true"), 2, &["keep: src", "holds an input, src/a"]);
    });
}

#[test]
fn one_that_holds_the_state_folder_is_refused() {
    on(CONFINED, |site| {
        site.variables.push(("XDG_STATE_HOME", site.path("project/out/state")));
        site.policy = json!({"confine": {"keep": ["out"]}});
        assert_says(&site.verify("true"), 2, &["keep: ", "which is hidden"]);
    });
}
