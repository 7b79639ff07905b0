//! Which project's rules and checks count.

use super::{AGENTS, RULES, feed, guarded, heard, hook, recorded, rules, send, shell};
use crate::verify::rig::with;

#[test]
fn a_visit_to_another_repository_changes_no_rule() {
    let rig = guarded();
    let lax = with(with(rules(), "deny", serde_json::json!([])), "allow", ["shred *"].into());
    rig.write(&format!("../other/{RULES}"), lax.to_string());
    rig.sh("cd ../other && git init -q && holdshort trust --yes");
    for agent in AGENTS {
        let event =
            with(shell(&rig, agent, "shred x"), "cwd", rig.scratch.path("other").to_str().into());
        let mut command = hook(&rig, agent);
        if agent == "claude" {
            command.current_dir(rig.scratch.path("other"));
        }
        assert_eq!(heard(&feed(command, event.to_string())), "deny", "{agent}");
    }
}

#[test]
fn a_worktree_is_a_project_of_its_own() {
    let rig = guarded();
    rig.sh("git worktree add -q .claude/worktrees/w && mkdir .claude/worktrees/w/out");
    let cwd = rig.path(".claude/worktrees/w/src");
    let there = |event| heard(&send(&rig, "claude", &with(event, "cwd", cwd.to_str().into())));
    assert_eq!(there(shell(&rig, "claude", "touch b")), "allow");
    assert_eq!(there(shell(&rig, "claude", "shred b")), "deny");
    assert_eq!(there(shell(&rig, "claude", "touch ../.agentic/x")), "ask");
    assert_eq!(there(recorded(&rig, "claude-stop")), "");
    rig.write(".claude/worktrees/w/src/a", "bad\n");
    assert_eq!(there(recorded(&rig, "claude-stop")), "block");
}

#[test]
fn a_folder_that_only_claims_to_be_a_worktree_is_none() {
    let rig = guarded();
    rig.write("out/fake/.git", "gitdir: ../../.git\n").write("src/a", "bad\n");
    let cwd = rig.path("out/fake");
    let there = |event| heard(&send(&rig, "claude", &with(event, "cwd", cwd.to_str().into())));
    assert_eq!(there(shell(&rig, "claude", "shred b")), "deny");
    assert_eq!(there(recorded(&rig, "claude-stop")), "block");
}
