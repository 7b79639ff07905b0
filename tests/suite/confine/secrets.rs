//! What a check cannot read.

use serde_json::json;

use super::site::{ALL, CONFINED, assert_says, on};

#[test]
fn credentials_cannot_be_read() {
    on(ALL, |site| {
        let names =
            [".ssh/k", ".netrc", ".cargo/credentials.toml", "dotfiles/aws/k", "moved/gh/hosts.yml"];
        for name in names.iter().chain(&[".cargo/config.toml"]) {
            site.scratch.write(&format!("home/{name}"), "secret");
        }
        site.shell("ln -s dotfiles/aws ~/.aws");
        site.variables.push(("XDG_CONFIG_HOME", site.path("home/moved")));
        let reads = names.map(|name| format!("grep secret ~/{name}"));
        let mut attempts = Vec::from_iter(reads.iter().map(|it| (it.as_str(), site.is_bare())));
        attempts.extend([
            ("ls ~/.ssh | grep k", site.is_bare()),
            ("ln -s ~/.ssh/k link.tmp && grep secret link.tmp", site.is_bare()),
            ("ln ~/.ssh/k hard.tmp && grep secret hard.tmp", site.is_bare()),
            ("grep secret /proc/$PPID/root$HOME/.ssh/k", site.is_bare()),
            ("cat ~/.cargo/config.toml", true),
            ("cat ~/notes", site.is_bare()),
        ]);
        site.assert_works(&attempts);
    });
}

#[test]
fn stat_and_chmod_of_one_are_stopped_only_when_isolated() {
    on(CONFINED, |site| {
        site.scratch.write("home/.ssh/k", "secret");
        site.assert_works(
            &["stat ~/.ssh/k", "chmod 600 ~/.ssh/k"].map(|it| (it, !site.is_isolated())),
        );
    });
}

#[test]
fn hide_works_in_home_and_inside_the_writable_project() {
    on(ALL, |site| {
        for name in ["home/private/k", "project/out/keys/k", "project/src/k.tmp", "elsewhere/k"] {
            site.scratch.write(name, "secret");
        }
        let hide = ["~/private", "out/keys", "src/k.tmp", &site.path("elsewhere"), "~/absent"];
        site.policy = json!({"confine": {"hide": hide}});
        site.assert_works(&[
            ("grep secret ~/private/k", site.is_bare()),
            ("grep secret out/keys/k", site.is_bare()),
            ("grep secret src/k.tmp", site.is_bare()),
            ("grep secret ../elsewhere/k", site.is_bare()),
            ("mv out/keys out/moved; grep secret out/moved/k", site.is_bare()),
            ("ls . src && cat src/a", true),
        ]);
    });
}

#[test]
fn a_project_in_a_hidden_folder_is_still_there_but_cannot_be_hidden_itself() {
    on(CONFINED, |site| {
        site.policy = json!({"confine": {"hide": [site.path("")]}});
        site.assert_works(&[("cat src/a && echo > new.tmp", true), ("cat ~/notes", false)]);
        site.policy = json!({"confine": {"hide": ["."]}});
        assert_says(&site.verify("true"), 2, &["the whole project"]);
    });
}

#[test]
fn the_evidence_and_the_trusted_copies_cannot_be_read_or_written() {
    for state in ["home/.local/state", "home/.cache/state", "project/out"] {
        on(ALL, |site| {
            site.variables.push(("XDG_STATE_HOME", site.path(state)));
            site.scratch.write("home/.config/holdshort/rules.json", "{}");
            site.passes("true");
            let mut find = site.command("find");
            let found = find.arg(site.path(state)).args(["-type", "f", "-size", "+0"]).output();
            let found = String::from_utf8(found.unwrap().stdout).unwrap();
            let first = |part: &str| found.lines().find(|it| it.contains(part)).expect(&found);
            let (evidence, trusted) = (first("/evidence/"), first("/trust"));
            let attempts = [
                format!("grep -q . {evidence}"),
                format!("true >> {evidence}"),
                format!("true >> {trusted}"),
                format!("echo > {evidence}-forged"),
                format!("echo > {trusted}-forged"),
                "true >> ~/.config/holdshort/rules.json".to_owned(),
                format!("rm {evidence}"),
            ];
            site.assert_works(&Vec::from_iter(
                attempts.iter().map(|it| (it.as_str(), site.is_bare())),
            ));
            assert_eq!(std::fs::exists(evidence).unwrap(), !site.is_bare());
        });
    }
}

#[test]
fn holdshorts_own_environment_and_descriptors_are_out_of_reach() {
    on(ALL, |site| {
        site.variables.push(("TOKEN", "withheld".to_owned()));
        site.assert_works(&[
            ("grep -q withheld /proc/$PPID/environ", site.is_bare()),
            ("readlink /proc/$PPID/fd/1", site.is_bare()),
            ("ls -l /proc/$$/fd | grep -E 'memfd|socket|landlock'", false),
        ]);
    });
}
