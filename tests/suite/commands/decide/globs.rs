//! Globs, and words that are only partly known, as paths.

use serde_json::json;

use super::{Machine, all_presets, presets_and};

#[test]
fn a_glob_names_its_matches_or_else_itself() {
    let machine = Machine::new();
    machine.write("ab src/z.pem deep/a/b/site.pem hid/.h/a/site.pem", "");
    machine.link("me/app/a[b]", ".env");
    machine.link("me/app/plain", ".env");
    machine.link("me/app/way/in", "../deep");
    machine.link("me/app/sub/gone", "../../elsewhere/gone");
    machine.expect(
        &all_presets(),
        "ask   cat a[b]
         ask   rm a[b]
         ask   touch .git/new*
         allow cat *.pem s*/.env /etc/host?
         ask   cat plai?
         ask   cat src/*
         ask   cat sub/../.en?
         defer touch su?/gone
         ask   cat deep/**/*.pem
         allow cat deep/*/*.pem
         allow cat hid/**/*.pem
         allow cat way/**/*.pem
         allow cd src && cat **/y
         defer cd src && cat **/-y
         allow touch src/-y; cd sub && cat ?y
         allow echo x > log$?
         defer rm log$?
         defer cat $?",
    );
}

#[test]
fn a_glob_that_could_become_an_option_or_goes_too_deep_is_not_allowed() {
    let machine = Machine::new();
    machine.write("-x", "").write(&("d/".repeat(33) + "a"), "");
    let rules = presets_and(&json!({"allow": ["mytool *"]}));
    machine.expect(
        &rules,
        "defer cat ?x
         defer cat **/?x
         defer cat **/**/a.rs
         defer mytool ?x
         allow cat *.txt
         allow touch src/-y; cat ?y
         defer touch ./-y; cat ?y
         defer cat d/**/a
         defer git -C sub log -- src/*.rs",
    );
}

#[test]
fn git_shows_a_link_that_a_pathspec_matches_without_following_it() {
    let machine = Machine::new();
    machine.link("me/app/plain", ".env");
    machine.expect(
        &all_presets(),
        "allow git log -p -- 'pla*'
         ask   git log -p -- pla*
         ask   git log -p -- '.en*'
         ask   cat pla*",
    );
}

#[test]
fn a_glob_that_is_removed_names_itself_only_if_nothing_matches() {
    let rules = presets_and(&json!({"paths": {"write": ["ca.pem"]}}));
    Machine::new().write("ca.pem", "").expect(&rules, "allow rm *.pem\n ask rm *.key");
}
