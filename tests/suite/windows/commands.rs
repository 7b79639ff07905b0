//! `decide` and `hook`, on the paths of Git Bash.

use serde_json::{Value, json};

use super::{Machine, guarded};
use crate::support::Ran;

/// `C:\a` as `/c/a`.
fn in_git_bash(path: &str) -> String {
    format!("/{}{}", path[..1].to_lowercase(), path[2..].replace('\\', "/"))
}

#[track_caller]
fn expect(machine: &Machine, decision: &str, string: &str) {
    let ran = Ran::from(machine.command(&["decide", string]).output().unwrap());
    assert!(ran.stdout.starts_with(decision), "{string}: wanted {decision}, got {ran:?}");
}

#[test]
fn every_spelling_of_a_path_gets_the_same_decision() {
    let machine = guarded();
    let native = machine.home();
    let slashed = native.replace('\\', "/");
    let (lower, upper) = (slashed.to_lowercase(), slashed.to_uppercase());
    for home in [in_git_bash(&native), slashed, lower, upper, native] {
        for (decision, string) in [
            ("allow", "cat '@/app/src/a.txt'"),
            ("allow", "echo x > '@/APP/new.txt'"),
            ("allow", "cd '@/app/src' && rm a.txt && cd .. && ls src/*"),
            ("defer", "cat '@/diary.txt'"),
            ("defer", "cd '@' && cat diary.txt"),
            ("defer", "cd '@/app' && cd .. && rm diary.txt"),
            ("deny", "rm -r '@/App'"),
            ("ask", "cat '@/.ssh/id_ed25519'"),
            ("ask", "echo x > '@/app/.Agentic/rules.json'"),
        ] {
            expect(&machine, decision, &string.replace('@', &home));
        }
    }
}

#[test]
fn a_path_that_git_bash_and_windows_read_differently_is_never_allowed() {
    let machine = guarded();
    let diary = in_git_bash(&machine.home()) + "/diary.txt";
    let to_the_top = "../".repeat(machine.project().matches('\\').count() + 1);
    expect(&machine, "defer", &format!("cat {to_the_top}{}", &diary[1..]));
    expect(&machine, "defer", &format!("cd {to_the_top} && cat {}", &diary[1..]));
    expect(&machine, "defer", &format!("cat /z/..{diary}"));
    for path in
        ["/etc/passwd", "//host/share/a", "C:a", "src/a.txt:x", "src/a.txt.", r"'..\diary.txt'"]
    {
        expect(&machine, "defer", &format!("cat {path}"));
    }
    expect(&machine, "defer", "cat '.en*'");
    expect(&machine, "defer", r"cd 'src\..\..' && cd .. && cat diary.txt");
}

#[test]
fn a_tilde_is_unknown_when_home_is_not_the_profile() {
    let machine = guarded();
    for (home, decision) in [(machine.home(), "allow"), (machine.project(), "defer")] {
        let ran = machine.command(&["decide", "rm ~/app/src/a.txt"]).env("HOME", home).output();
        assert!(Ran::from(ran.unwrap()).stdout.starts_with(decision));
    }
}

#[test]
fn a_batch_file_is_denied_by_its_name_and_allowed_by_no_preset() {
    let machine = guarded();
    expect(&machine, "deny", "NPM.CMD publish");
    expect(&machine, "allow", "npm test");
    expect(&machine, "defer", "npm.cmd test");
}

#[test]
fn the_hook_decides_and_logs() {
    let machine = guarded();
    let on = |tool: &str, input: Value| {
        let event =
            json!({"hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": input});
        machine.hook(event).json()["hookSpecificOutput"]["permissionDecision"].clone()
    };
    let list = format!("cd {} && ls src", in_git_bash(&machine.project()));
    assert_eq!(on("Bash", json!({"command": list})), "allow");
    assert_eq!(on("PowerShell", json!({"command": "npm publish"})), "deny");
    assert_eq!(on("Read", json!({"file_path": machine.home() + r"\.ssh\id_ed25519"})), "ask");
    for path in [r".agentic\rules.json".to_owned(), machine.project() + r"\.git\config"] {
        assert_eq!(on("Write", json!({"file_path": path})), "ask", "{path}");
    }
    machine.says(0, &["log"], "npm publish");
}

#[test]
fn init_installs_a_hook_that_can_be_removed() {
    let machine = Machine::new();
    machine.write("go.mod", "module a\n").says(0, &["init", "--agent", "claude", "--yes"], "");
    assert!(machine.read("../.claude/settings.json").contains("holdshort.exe"));
    machine.says(0, &["hook", "remove"], "");
    assert!(!machine.read("../.claude/settings.json").contains("holdshort"));
    assert_eq!(machine.names_in("../.claude"), ["settings.json"]);
    assert_eq!(machine.names_in(".agentic"), ["checks.json", "rules.json"]);
}
