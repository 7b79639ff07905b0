//! What moves a session's base, and which projects it answers for.

use serde_json::json;

use super::{Session, background, planning};
use crate::agents::{feed, heard, hook, start};
use crate::verify::rig::{check, policy};

const NOTIFICATION: &str = "<task-notification>\n<task-id>t</task-id>\n</task-notification>";
const NEW: &str = "New since your changes: tests/a.sh.";

#[test]
fn no_prompt_in_the_middle_of_a_turn_moves_it() {
    let session = Session::new();
    session.prompt().edit("src/a", "bad").prompt().says(NOTIFICATION);
    let text = session.stop().blocks(&[NEW]).text;
    session.says(&text).edit("README", "").stop().blocks(&[NEW]);
}

#[test]
fn what_a_background_command_writes_after_a_stop_is_judged() {
    for prompt in [NOTIFICATION, "go on"] {
        let session = Session::new();
        session.prompt().stop_with(background("shell")).says_nothing();
        session.edit("src/a", "bad").says(prompt).stop().blocks(&[NEW]);
    }
}

#[test]
fn it_moves_past_the_user_s_edits_even_while_the_agent_s_are_unjudged() {
    let session = Session::new();
    session.prompt().stop().says_nothing();
    session.edit("src/b", "bad").prompt().stop().says_nothing();
    session.prompt().edit("src/a", "bad").stop_with(planning()).says_nothing();
    session.edit("src/c", "bad").prompt().stop().blocks(&[NEW]);
}

#[test]
fn work_in_a_worktree_is_judged_from_before_its_first_change() {
    let session = Session::new();
    session.edit("src/b", "bad").commit();
    session.prompt().sh("git worktree add -q .claude/worktrees/one");
    let cwd = session.path(".claude/worktrees/one");
    for text in ["bad", "still bad"] {
        let input = json!({"file_path": cwd.join("src/a")});
        session.send("PreToolUse", json!({"cwd": cwd, "tool_name": "Write", "tool_input": input}));
        session.edit(".claude/worktrees/one/src/a", text);
    }
    session.stop().blocks(&["worktrees/one: ", NEW]).after_runs(2);
    session.sh("git worktree remove --force .claude/worktrees/one");
    session.stop().says_nothing();
}

#[test]
fn a_worktree_that_one_command_makes_and_changes_is_judged_too() {
    let session = Session::new();
    let command = "git worktree add -q ../fix && cd ../fix && echo bad > src/a";
    session.prompt();
    session.send("PreToolUse", json!({"tool_name": "Bash", "tool_input": {"command": command}}));
    session.sh(command);
    session.stop().blocks(&["fix: ", "tests/a.sh", "cannot tell"]);
}

#[test]
fn a_subagent_with_a_session_of_its_own_works_for_its_parent() {
    let session = Session::new();
    let copilot = |name: &str, id: &str, parent: Option<&str>| {
        let event = json!({"hook_event_name": name, "session_id": id, "parent_agent_id": parent,
            "timestamp": "2026-01-01T00:00:00Z", "cwd": session.folder, "prompt": "go"});
        heard(&feed(hook(&session, "claude"), event.to_string()))
    };
    copilot("UserPromptSubmit", "main", None);
    session.edit("src/a", "bad");
    assert_eq!(
        [copilot("UserPromptSubmit", "sub", None), copilot("Stop", "sub", Some("main"))],
        ["", ""]
    );
    assert_eq!(copilot("Stop", "main", None), "block");
}

#[test]
fn with_its_checkpoint_gone_all_the_work_is_judged() {
    let session = Session::new();
    session.edit("src/a", "bad").prompt().edit("README", "");
    std::fs::remove_dir_all(session.state("v1/checkpoints")).unwrap();
    session.stop().blocks(&["tests/a.sh", "cannot tell"]);
    session.stop().tells(&["tests/a.sh"]).after_runs(0);
}

#[test]
fn work_after_the_end_of_a_turn_is_not_taken_for_the_user_s() {
    let session = Session::new();
    session.prompt().stop().says_nothing();
    let input = json!({"file_path": session.path("src/a")});
    session.send("PreToolUse", json!({"tool_name": "Write", "tool_input": input}));
    session.edit("src/a", "bad").prompt().stop().blocks(&[NEW]);
}

#[test]
fn a_lost_record_excuses_nothing() {
    let session = Session::new();
    session.prompt().edit("src/a", "bad");
    session
        .sh(&format!("find {:?} -type f ! -name '*.session' -delete", session.state("v1/turns")));
    session.prompt().stop().blocks(&["cannot tell"]);
}

#[test]
fn a_check_that_could_not_run_judges_the_work_once_it_can() {
    let session = Session::with(json!({"id": "test", "argv": ["tester"], "inputs": ["src"]}));
    session.prompt().sh("mv src/b src/d");
    session.edit("src/a", "bad").stop().tells(&["tester"]);
    session.prompt().stop().says_nothing();
    session.script("node_modules/.bin/tester", "#!/bin/sh\nsh tests/a.sh\n");
    session.prompt().stop().blocks(&["cannot tell"]);
}

#[test]
fn a_build_folder_that_no_checkpoint_holds_is_judged_and_makes_no_failure_old() {
    let session = Session::with(json!({"id": "test", "argv": ["grep", "good", "dist/a"]}));
    session.edit(".gitignore", "dist\nout").edit("dist/a", "good").prompt().stop().says_nothing();
    session.prompt().sh("sleep 0.05; echo bad > dist/a");
    session.stop().blocks(&["not done"]);
    session.edit("src/a", "bad").stop().blocks(&["not done"]);
}

#[test]
fn only_the_user_s_own_prompt_moves_it_after_a_turn() {
    let session = Session::new();
    session.prompt().stop().says_nothing();
    session.edit("src/a", "bad").says(NOTIFICATION).stop().blocks(&[NEW]);
}

#[test]
fn a_new_worktree_is_held_to_the_session_s_policy_and_not_to_the_committed_one() {
    let session = Session::new();
    session.trust(&policy(&[check("lint", "! grep -r TODO src")]));
    session.prompt().sh("git worktree add -q ../fix");
    let input = json!({"file_path": session.scratch.path("fix/src/a")});
    session.send("PreToolUse", json!({"tool_name": "Write", "tool_input": input}));
    session.edit("../fix/src/a", "good TODO").stop().blocks(&["failed   lint"]);
}

#[test]
fn a_call_that_enters_a_worktree_waits_for_another_that_is_taking_its_base() {
    let session = Session::new();
    session.prompt().sh("git worktree add -q ../fix");
    let event = json!({"hook_event_name": "PreToolUse", "session_id": "s", "cwd": session.folder,
        "tool_name": "Write", "tool_input": {"file_path": session.scratch.path("fix/src/a")}});
    feed(hook(&session, "claude"), event.to_string());
    std::fs::remove_dir_all(session.state("v1/turns")).unwrap();
    let locks = session.state("v1/locks").read_dir().unwrap().map(Result::unwrap);
    let locks = locks.filter(|lock| lock.file_name().to_string_lossy().starts_with("entry-"));
    let locks = Vec::from_iter(locks.map(|lock| std::fs::File::open(lock.path()).unwrap()));
    locks.iter().for_each(|lock| lock.lock().unwrap());
    let mut call = start(hook(&session, "claude"), event.to_string().as_bytes());
    std::thread::sleep(std::time::Duration::from_millis(300));
    let has_waited = call.try_wait().unwrap().is_none();
    locks.iter().for_each(|lock| lock.unlock().unwrap());
    assert!(call.wait().unwrap().success() && has_waited && !locks.is_empty());
}
