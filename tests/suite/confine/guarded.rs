//! Hooks and settings, which no check may leave changed.

use serde_json::json;

use super::machine::Machine;
use super::site::{ALL, assert_says, on};

const BELOW_ISOLATED: &[Machine] = &[Machine::Container, Machine::Bare];

#[test]
fn a_change_fails_the_check_and_is_undone_with_a_copy() {
    on(BELOW_ISOLATED, |site| {
        site.scratch.write("project/.claude/settings.local.json", "mine");
        site.scratch.write("project/out/hooks/pre-push", "mine");
        site.shell("git config core.hooksPath out/hooks; chmod 750 out/hooks/pre-push; mkdir -p .git/hooks");
        site.shell("git init -q --bare .git/modules/lib/inner");
        let listing =
            "ls -lR --time-style=+ .git/hooks .claude out; cat .git/config .claude/* out/hooks/*";
        site.shell(&format!("({listing}) > ../before"));
        for (script, named) in [
            ("echo planted > .git/hooks/pre-commit", ".git/hooks/pre-commit"),
            ("git config core.fsmonitor planted", ".git/config"),
            ("echo '# planted' >> .git/modules/lib/inner/config", "inner/config"),
            ("rm out/hooks/pre-push", "out/hooks/pre-push"),
            ("chmod -x out/hooks/pre-push", "out/hooks/pre-push"),
            ("printf evil > .claude/settings.local.json", ".claude/settings.local.json"),
            ("mkdir .codex; echo planted > .codex/config.toml", ".codex"),
            ("echo >> .agentic/checks.json", ".agentic/checks.json"),
            ("echo planted > .git/hooks/post-merge; chmod 0 .git/hooks", ".git/hooks/post-merge"),
        ] {
            assert_says(&site.verify(script), 1, &[named, "that was undone"]);
            assert_says(&site.run(&["status"]), 1, &[named]);
            site.shell(&format!("({listing}) | diff - ../before; test ! -e .codex"));
        }
        site.shell("find ~/.local/state/holdshort/v1/undone -name settings.local.json | xargs grep -x evil");
    });
}

#[test]
fn nothing_is_put_back_through_a_link() {
    on(BELOW_ISOLATED, |site| {
        site.scratch.write("project/.claude/settings.json", "the project's");
        site.scratch.write("home/other/settings.json", "another");
        assert_says(&site.verify("rm -r .claude; ln -s ~/other .claude"), 1, &["that was undone"]);
        assert_eq!(site.read("project/.claude/settings.json"), "the project's");
        assert_eq!(site.read("home/other/settings.json"), "another");
    });
}

#[test]
fn an_unconfined_check_is_shown_as_such_and_is_guarded_too() {
    on(ALL, |site| {
        let free =
            |script: &str| json!({"id": "free", "argv": ["sh", "-c", script], "unconfined": true});
        site.policy =
            json!({"checks": [free("echo > ~/written"), {"id": "held", "argv": ["true"]}]});
        site.write_policy("");
        let trusted =
            site.run(&["trust", "--yes", "--unconfined"][..if site.is_bare() { 3 } else { 2 }]);
        assert_says(&trusted, 0, &["! free runs unconfined"]);
        assert_says(&site.run(&["verify"]), 0, &["unconfined"]);
        let checks = &site.run(&["status", "--format", "json"]).json()["checks"];
        assert_eq!(checks[0]["confinement"], "none");
        assert_eq!(checks[1]["confinement"], site.machine.level());
        assert!(site.has("home/written"));

        site.policy = json!({"checks": [free("git config --global core.pager planted")]});
        assert_says(&site.verify(""), 1, &[".gitconfig", "that was undone"]);
        assert!(!site.has("home/.gitconfig"));
    });
}
