//! Ordinary machines and habits, under which an ordinary check must work.

use super::machine::Machine;
use super::site::{CONFINED, on};
use crate::support::BINARY;

#[test]
fn a_check_can_commit_though_the_user_signs_commits() {
    on(CONFINED, |site| {
        let settings = "[user]\nname = t\nemail = t@example.com\nsigningkey = ~/.ssh/id\n\
            [gpg]\nformat = ssh\n[commit]\ngpgSign = yes\n[tag]\ngpgSign\n";
        site.scratch.write("home/.gitconfig", settings);
        site.passes(
            "cd $TMPDIR && git init -q && git commit -q --allow-empty -m a && git tag -m a a",
        );
    });
}

#[test]
fn a_check_can_list_the_network_interfaces() {
    on(CONFINED, |site| {
        site.with_probe();
        site.passes("probe interfaces");
    });
}

#[test]
fn the_stubs_of_an_agents_sandbox_count_as_absent() {
    on(&[Machine::Whole], |site| {
        // Only the user who runs the tests is sure to reach the binary by its path.
        if !site.command("test").args(["-x", BINARY]).status().unwrap().success() {
            return;
        }
        for scope in ["git", "files"] {
            site.policy = serde_json::json!({"scope": scope});
            site.trust("true");
            site.shell(&format!(
                "unshare -Urm sh -ec 'for stub in .bashrc .mcp.json; do : > $stub; \
                 mount --bind /dev/null $stub; done; \"$0\" verify' '{BINARY}'; rm .bashrc .mcp.json"
            ));
            assert_eq!(site.run(&["status"]).status, 0);
        }
    });
}
