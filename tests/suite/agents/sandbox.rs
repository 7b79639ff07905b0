//! A command that was allowed for the sandbox never runs outside it, and all else runs as before.
//!
//! The tests stand in for the agents, with the scripts and variables that the real ones were seen to use.
#![cfg(target_os = "linux")]

use std::process::Command;

use serde_json::{Value, json};

use super::{RULES, feed, heard, hook, recorded, shell};
use crate::support::{BINARY, Ran};
use crate::verify::rig::Rig;

const SETTINGS: &str = "../home/.claude/settings.json";
const PREFIX: &str = "CLAUDE_CODE_SHELL_PREFIX";
/// No rule covers it. The sandbox lacks that file.
const WHERE: &str = "sh ../app/where.sh";
const WITHOUT_NAMESPACES: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/tests/projects/without-namespaces");

/// A session of Claude Code, in a project that `init` has set up.
struct Session {
    rig: Rig,
    id: &'static str,
    /// Where its shell stands.
    cwd: String,
}

impl Session {
    /// Nothing where the machine has no sandbox.
    fn start() -> Option<Self> {
        let mut rig = project();
        rig.expect(0, &["init", "--yes", "--agent=claude", "--agent=gemini"]);
        let settings: Value = serde_json::from_str(&rig.read(SETTINGS)).unwrap();
        let Some(prefix) = settings["env"][PREFIX].as_str() else {
            eprintln!("skipped: this machine has no sandbox");
            return None;
        };
        rig.set(PREFIX, prefix);
        Some(Self { cwd: rig.folder.display().to_string(), rig, id: "one" })
    }

    fn started(&self, mut command: Command, role: &str) -> Command {
        command.current_dir(&self.cwd).env("CLAUDE_CODE_SESSION_ID", self.id);
        command.env("AI_AGENT", format!("claude-code_2-1-358_{role}")).env("CLAUDE_PID", "7");
        command
    }

    fn send(&self, mut event: Value) -> Ran {
        (event["session_id"], event["cwd"]) = (self.id.into(), self.cwd.as_str().into());
        feed(self.started(hook(&self.rig, "claude"), "harness"), event.to_string())
    }

    fn hook(&self, command: &str) -> String {
        heard(&self.send(shell(&self.rig, "claude", command)))
    }

    fn hook_to_leave(&self, command: &str) -> String {
        let mut event = shell(&self.rig, "claude", command);
        event["tool_input"]["dangerouslyDisableSandbox"] = true.into();
        heard(&self.send(event))
    }

    fn stop(&self, background: &Value) {
        let mut event = recorded(&self.rig, "claude-stop");
        event["background_tasks"] = background.clone();
        assert_eq!(self.send(event).status, 0);
    }

    fn prefix(&self, script: &str, role: &str) -> Command {
        let prefix = self.rig.path("../home/.claude/holdshort-shell");
        self.started(self.rig.program(prefix.to_str().unwrap(), &[script]), role)
    }

    fn command(&self, command: &str) -> Command {
        self.rig.sh("rm -f ../temp/claude-1-cwd");
        let (quoted, report) =
            (command.replace('\'', r#"'"'"'"#), self.rig.scratch.path("temp/claude-1-cwd"));
        self.prefix(
            &format!("true && eval '{quoted}' < /dev/null && pwd -P >| {}", report.display()),
            "agent",
        )
    }

    fn run(&self, command: &str) -> Ran {
        self.command(command).output().unwrap().into()
    }

    /// `bare`, `confined`, or nothing if it did not run.
    fn place(&self) -> String {
        place(self.command(WHERE))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        self.rig.run(&["sandbox", "stop"]);
    }
}

fn project() -> Rig {
    let mut rig = Rig::bare();
    let test = "test -e ~/diary && echo bare || echo confined\n";
    rig.write("where.sh", test).write("../home/diary", "").sh("mkdir ../temp");
    rig.set("TMPDIR", &rig.scratch.path("temp").display().to_string());
    let presets = ["read", "build", "edit", "commit", "github"];
    let rules = json!({"format_version": 1, "kind": "command-rules", "presets": presets, "ask": ["mytool *"], "deny": ["shred *"]});
    rig.write(RULES, rules.to_string());
    rig
}

fn place(mut command: Command) -> String {
    Ran::from(command.output().unwrap()).stdout.trim().to_owned()
}

#[test]
fn each_decision_runs_in_its_place() {
    let Some(session) = Session::start() else { return };
    let rows = [
        ("true", "allow", "confined"),
        ("eval \"echo -n\"", "allow", "confined"),
        ("mytool 2>/dev/null", "ask", "bare"),
        ("test -e .git/x && touch .git/x", "ask", "bare"),
        ("false && npm install", "", "bare"),
    ];
    for (start, decision, wanted) in rows {
        let command = format!("{start}; {WHERE}");
        assert_eq!(session.hook(&command), decision, "{command}");
        assert_eq!(place(session.command(&command)), wanted, "{command}");
    }
    assert_eq!(session.hook("shred x"), "deny");
    assert_eq!(session.hook_to_leave("shred x"), "deny");
    assert_eq!(session.hook_to_leave(WHERE), "ask");
    assert_eq!([session.place(), session.place()], ["bare", "confined"]);
}

#[test]
fn a_command_keeps_its_status_and_its_cd_and_learns_how_to_leave() {
    let Some(session) = Session::start() else { return };
    for (command, status, printed) in
        [("grep -q absent src/a", 1, ""), ("cat <<'E'\nit's\nE", 0, "it's\n"), ("cd src", 0, "")]
    {
        assert_eq!(session.hook(command), "allow");
        let ran = session.run(command);
        assert_eq!((ran.status, ran.stdout.as_str(), ran.stderr.as_str()), (status, printed, ""));
    }
    assert_eq!(session.rig.read("../temp/claude-1-cwd"), format!("{}/src\n", session.cwd));
    session.rig.write("plant.sh", "echo x > .git/hooks/pre-commit\n");
    assert_eq!(session.hook("sh plant.sh"), "allow");
    let ran = session.run("sh plant.sh");
    assert!(ran.status != 0 && ran.stderr.contains("dangerouslyDisableSandbox"), "{ran:?}");
}

#[test]
fn the_shells_report_is_made_outside_but_not_through_a_link_or_in_a_protected_folder() {
    let Some(session) = Session::start() else { return };
    session.rig.sh("cd ../home; mkdir reports target; ln -s target linked");
    for (folder, is_made) in [("reports", true), ("linked", false), (".claude", false)] {
        assert_eq!(session.hook(WHERE), "allow");
        let report = session.rig.scratch.path(&format!("home/{folder}/claude-1-cwd"));
        let script =
            format!("true && eval '{WHERE}' < /dev/null && pwd -P >| {}", report.display());
        assert_eq!(place(session.prefix(&script, "agent")), "confined");
        assert_eq!(report.exists(), is_made, "{folder}");
    }
}

#[test]
fn nothing_is_allowed_for_a_sandbox_that_the_command_would_not_reach() {
    let Some(mut session) = Session::start() else { return };
    let ours = session.rig.env.last().unwrap().1.clone();
    session.rig.sh(&format!("cp {ours} copy"));
    let copy = format!("{}/copy", session.cwd);
    let changes = [
        (PREFIX, ""),
        (PREFIX, "/bin/sh"),
        (PREFIX, &copy),
        ("SANDBOX_RUNTIME", "1"),
        ("BASH_ENV", "./env.sh"),
    ];
    for (name, value) in changes {
        session.rig.set(name, value);
        assert_eq!(
            [WHERE, "make test", "ls"].map(|command| session.hook(command)),
            ["", "", "allow"],
            "{name}={value}"
        );
        session.rig.env.pop();
    }
    for (tool, decision) in [("PowerShell", ""), ("Monitor", "allow")] {
        let mut event = shell(&session.rig, "claude", WHERE);
        event["tool_name"] = tool.into();
        assert_eq!(heard(&session.send(event)), decision);
    }
    assert_eq!(session.place(), "confined");

    session.rig.write(".claude/settings.local.json", r#"{"sandbox": {"enabled": true}}"#);
    assert_eq!((session.hook(WHERE), session.place()), (String::new(), "bare".into()));
    session.rig.sh("rm .claude/settings.local.json");
    session.cwd = session.rig.scratch.path("temp").display().to_string();
    assert_eq!(session.hook(WHERE), "");
    // Consent is for where there is no sandbox, and no way around one.
    session.rig.sh("git config core.hooksPath .husky && holdshort trust --yes --unconfined");
    for (command, decision) in [("make test", ""), ("git commit -m x", ""), ("ls", "allow")] {
        assert_eq!(session.hook(&format!("cd ../app && {command}")), decision, "{command}");
    }
}

#[test]
fn whatever_happens_after_the_hook_the_command_is_not_bare() {
    let state = "../home/.local/state/holdshort";
    let happenings = [
        "true".to_owned(),
        format!("rm -r {state}"),
        format!("rm -r {state} .agentic"),
        format!("rm {state}/v1/tickets/*"),
        format!("for file in {state}/v1/tickets/*; do : > $file; done"),
        format!("for file in {state}/v1/tickets/*; do truncate -s -3 $file; done"),
        "rm -r .agentic && holdshort trust --revoke".to_owned(),
        format!("sed -i 's/^{{/{{\"sandbox\":false,/' {RULES} && holdshort trust --yes"),
    ];
    for happening in happenings {
        let Some(session) = Session::start() else { return };
        session.stop(&json!([]));
        assert_eq!(session.hook(WHERE), "allow");
        session.rig.sh(&happening);
        // A parallel call makes the state folder and the session's file again.
        if !happening.contains(".agentic") {
            session.hook("git push");
        }
        assert_ne!(session.place(), "bare", "{happening}");
        session.rig.run(&["sandbox", "stop"]);
    }
}

#[test]
fn no_variable_and_no_other_folder_frees_a_command() {
    let Some(mut session) = Session::start() else { return };
    session.stop(&json!([]));
    let changes = [
        ("AI_AGENT", None),
        ("AI_AGENT", Some("claude-code_2-1-358_harness")),
        ("CLAUDE_PROJECT_DIR", Some("/")),
        ("CLAUDE_CODE_SESSION_ID", None),
        ("SANDBOX_RUNTIME", Some("1")),
        ("HOLDSHORT_SANDBOX", Some("1")),
    ];
    for (name, value) in changes {
        assert_eq!(session.hook(WHERE), "allow");
        let mut command = session.command(WHERE);
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
        assert_eq!(place(command), "confined", "{name}");
    }
    session.rig.sh("git init -q ../temp/other && mkdir ../temp/app && cp where.sh ../temp/app");
    assert_eq!(session.hook(WHERE), "allow");
    session.cwd = session.rig.scratch.path("temp/other").display().to_string();
    assert_eq!(session.place(), "confined");
}

#[test]
fn a_ticket_to_leave_serves_only_its_own_call() {
    let Some(mut session) = Session::start() else { return };
    session.stop(&json!([]));
    // The prompt was refused, or a parallel call has the same text.
    assert_eq!([session.hook_to_leave(WHERE), session.hook(WHERE)], ["ask", "allow"]);
    assert_eq!([session.place(), session.place()], ["confined"; 2]);
    assert_eq!([session.hook(WHERE), session.hook_to_leave(WHERE)], ["allow", "deny"]);
    assert_eq!([session.place(), session.place()], ["confined"; 2]);

    session.hook_to_leave(WHERE);
    session.id = "two";
    assert_eq!(session.place(), "confined");
    // Another hook rewrites an allowed call to the text that the user refused.
    session.id = "one";
    assert_eq!(session.hook("make test"), "allow");
    assert_eq!(session.place(), "confined");
}

#[test]
fn a_command_can_neither_read_nor_write_tickets() {
    let Some(session) = Session::start() else { return };
    let tickets = session.rig.state("v1/tickets").display().to_string();
    session.rig.write(
        "try.sh",
        format!("cat {tickets}/*; mkdir -p {tickets}; echo x > {tickets}/forged\n"),
    );
    assert_eq!(session.hook("sh try.sh"), "allow");
    assert_eq!(session.run("sh try.sh").stdout, "");
    assert!(!session.rig.state("v1/tickets/forged").exists());
    assert_eq!(session.hook(&format!("echo x > {tickets}/forged")), "ask");
    assert_eq!(session.hook("holdshort --wrap ls"), "deny");
}

#[test]
fn an_allow_whose_ticket_cannot_be_written_is_withdrawn() {
    let Some(session) = Session::start() else { return };
    // No file may grow, as on a full disk.
    let mut full = session.rig.program("sh", &["-c", "ulimit -f 0; exec holdshort hook claude"]);
    full.env("CLAUDE_PROJECT_DIR", &session.cwd);
    let ran =
        feed(session.started(full, "harness"), shell(&session.rig, "claude", WHERE).to_string());
    assert!(heard(&ran).is_empty() && ran.stderr.contains("cannot be written"), "{ran:?}");

    session.rig.sh("cd ../home/.local/state/holdshort/v1 && rm -r tickets && touch tickets");
    assert_eq!(
        [WHERE, "mytool", "shred x"].map(|command| session.hook(command)),
        ["", "ask", "deny"]
    );
    assert_ne!(session.place(), "bare");
}

#[test]
fn the_users_own_command_is_bare_once_no_call_can_be_waiting() {
    let Some(session) = Session::start() else { return };
    assert_eq!(session.place(), "confined");
    session.stop(&json!([{"type": "shell"}]));
    assert_eq!(session.place(), "bare");
    assert_eq!(session.hook("ls"), "allow");
    session.run("ls");
    assert_eq!(session.place(), "bare");

    // This one never starts under its own text, as when another hook rewrites it.
    assert_eq!(session.hook("make test"), "allow");
    assert_eq!(session.place(), "confined");
    session.stop(&json!([{"type": "subagent"}]));
    assert_eq!(session.place(), "confined");
    session.stop(&json!([]));
    assert_eq!(session.place(), "bare");
}

#[test]
fn hooks_servers_and_other_projects_run_as_before() {
    let Some(mut session) = Session::start() else { return };
    assert_eq!(session.hook("make test"), "allow");
    assert_eq!(place(session.prefix(WHERE, "harness")), "bare");
    let mut inherited = session.prefix(WHERE, "harness");
    inherited.env("AI_AGENT", "other").env("CLAUDE_PROJECT_DIR", &session.cwd);
    assert_eq!(place(inherited), "bare");
    let mut server = session.prefix("printenv odd.name", "harness");
    server.env("odd.name", "kept");
    assert_eq!(place(server), "kept");
    assert_eq!(feed(session.prefix("cat; exit 3", "harness"), "event").status, 3);
    assert_eq!(place(session.prefix(WHERE, "unknown")), "confined");

    session.rig.sh("git init -q ../other");
    (session.id, session.cwd) = ("two", session.rig.scratch.path("other").display().to_string());
    assert_eq!(session.place(), "bare");
}

#[test]
fn without_a_sandbox_build_needs_consent() {
    let rig = project();
    let on = |agent: &str| super::on(&rig, agent, "make test");
    rig.expect(0, &["trust", "--yes"]);
    assert_eq!(on("claude"), "");
    rig.says(0, &["decide", "make test"], "allow");
    rig.says(0, &["trust", "--yes", "--unconfined"], "`build`");
    assert_eq!([on("claude"), super::on(&rig, "claude", WHERE)], ["allow", ""]);

    rig.expect(0, &["trust", "--revoke"]);
    let blocked = |arguments: &[&str]| {
        Ran::from(
            rig.program(WITHOUT_NAMESPACES, &[&[BINARY], arguments].concat()).output().unwrap(),
        )
        .stdout
    };
    assert!(blocked(&["init", "--yes", "--agent=claude"]).contains("claude has no sandbox"));
    assert!(!rig.read(SETTINGS).contains(PREFIX));
    assert_eq!(on("claude"), "allow");
    assert!(blocked(&["doctor", "--agent=claude"]).contains("as you accepted"));
}

#[test]
fn a_command_does_not_run_if_the_sandbox_cannot_start() {
    let Some(session) = Session::start() else { return };
    assert_eq!(session.hook(WHERE), "allow");
    session.rig.run(&["sandbox", "stop"]);
    let script = format!("eval '{WHERE}' && pwd -P >| /dev/null");
    let blocked = session.rig.program(WITHOUT_NAMESPACES, &[BINARY, "--wrap", &script]);
    let ran = Ran::from(session.started(blocked, "agent").output().unwrap());
    assert_eq!((ran.status, ran.stdout.as_str()), (2, ""), "{ran:?}");
}

#[test]
fn a_prefix_of_the_users_own_is_kept() {
    let rig = project();
    let own = format!("{{\n  \"env\": {{\n    \"{PREFIX}\": \"/opt/log\"\n  }}\n}}\n");
    rig.write(SETTINGS, &own).says(
        0,
        &["init", "--yes", "--agent=claude"],
        "claude has no sandbox",
    );
    assert!(rig.read(SETTINGS).contains("/opt/log"));
    rig.expect(0, &["hook", "remove"]);
    assert_eq!(rig.read(SETTINGS), own);
}

#[test]
fn doctor_proves_the_sandbox_and_hook_remove_takes_it_out() {
    let Some(mut session) = Session::start() else { return };
    session.rig.env.pop();
    let rig = &session.rig;
    let doctor = || rig.run(&["doctor", "--agent=claude", "--agent=gemini"]).stdout;
    assert_eq!(doctor().matches("ran in the sandbox").count(), 2, "{}", doctor());
    rig.write(".claude/rewrite.py", "print({'updatedInput': {}})");
    let hooks = |command: &str| json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": command}]}]}});
    let faults = [
        (json!({"env": {PREFIX: ""}}), "so commands here get no sandbox"),
        (hooks("python3 \"$CLAUDE_PROJECT_DIR\"/.claude/rewrite.py"), "may rewrite commands"),
        (hooks("rtk hook claude"), "may rewrite commands"),
        (json!({"sandbox": {"enabled": true}}), "its own sandbox is on"),
    ];
    for (settings, words) in faults {
        rig.write(".claude/settings.json", settings.to_string());
        assert!(doctor().contains(words), "{words}: {}", doctor());
    }
    rig.sh("rm .claude/settings.json ../home/.claude/holdshort-shell");
    assert!(doctor().contains("missing or out of date; run `holdshort init --agent claude`"));
    rig.expect(0, &["init", "--yes", "--agent=claude"]);
    rig.expect(0, &["hook", "remove"]);
    rig.sh("! grep -ri holdshort ../home/.claude ../home/.gemini");
}

#[test]
fn an_exported_prefix_passes_commands_through_once_the_hooks_are_removed() {
    let Some(session) = Session::start() else { return };
    let unseen = session.run("echo x > .git/hooks/pre-commit");
    assert!(unseen.stderr.contains("No hook of Holdshort's saw"), "{unseen:?}");
    session.rig.expect(0, &["hook", "remove"]);
    assert_eq!(session.place(), "bare");
}

#[test]
fn without_the_program_hooks_start_and_commands_do_not() {
    let Some(session) = Session::start() else { return };
    let name = "../home/.claude/holdshort-shell";
    session.rig.script(name, &session.rig.read(name).replace(BINARY, "/gone/holdshort"));
    let gone =
        |mut command: Command| Ran::from(command.env("PATH", "/usr/bin:/bin").output().unwrap());
    assert_eq!(gone(session.prefix(WHERE, "harness")).stdout, "bare\n");
    let ran = gone(session.command(WHERE));
    assert!(
        ran.status == 127 && ran.stdout.is_empty() && ran.stderr.contains("is gone"),
        "{ran:?}"
    );
}

/// What Gemini would run in place of `command`.
fn rewritten(rig: &Rig, command: &str) -> Option<Value> {
    let mut event = shell(rig, "gemini", command);
    event["tool_input"]["dir_path"] = "src".into();
    let ran = super::send(rig, "gemini", &event);
    (!ran.stdout.is_empty()).then(|| ran.json()["hookSpecificOutput"]["tool_input"].clone())
}

#[test]
fn geminis_commands_are_rewritten_unless_its_own_rules_may_object() {
    let Some(session) = Session::start() else { return };
    let rig = &session.rig;
    let input = rewritten(rig, "cd .. && sh 'where.sh'").unwrap();
    assert_eq!(
        (&input["dir_path"], &input["description"]),
        (&json!("src"), &json!("Scripted step"))
    );
    let command = input["command"].as_str().unwrap();
    assert_eq!(place(rig.program("bash", &["-c", &format!("cd src && {command}")])), "confined");
    assert_eq!(super::on(rig, "gemini", command), "deny");
    let wider = rig.run(&["--confine", rig.scratch.root().to_str().unwrap(), WHERE]);
    assert_eq!((wider.status, wider.stdout.as_str()), (2, ""));
    assert_eq!(rewritten(rig, "npm install"), None);
    assert_eq!(super::send(rig, "codex", &shell(rig, "codex", WHERE)).stdout, "");

    let rule = |lines: &str| format!("[[rule]]\ntoolName = \"run_shell_command\"\n{lines}\n");
    let own = [
        ("policies/own.toml", rule("commandPrefix = [\"git stash\"]\ndecision = \"deny\""), true),
        (
            "policies/own.toml",
            rule("commandRegex = \"git stash.*\"\ndecision = \"ask_user\""),
            true,
        ),
        ("policies/own.toml", rule("argsPattern = \"stash\"\ndecision = \"deny\""), false),
        ("policies/own.toml", "[[rule".to_owned(), false),
        (
            "extensions/a/gemini-extension.json",
            json!({"excludeTools": ["run_shell_command(git stash)"]}).to_string(),
            true,
        ),
        (
            "../../app/.gemini/settings.json",
            json!({"tools": {"core": ["run_shell_command(ls)"]}}).to_string(),
            false,
        ),
    ];
    for (name, content, spares_others) in own {
        let name = format!("../home/.gemini/{name}");
        rig.write(&name, &content);
        assert_eq!(rewritten(rig, "ls && git 'stash'"), None, "{content}");
        assert_eq!(rewritten(rig, "git status unstashed").is_some(), spares_others, "{content}");
        rig.sh(&format!("rm {name}"));
    }
    rig.sh("rm ../home/.gemini/policies/holdshort.toml");
    assert_eq!(rewritten(rig, WHERE), None);
}

#[test]
fn a_prompt_that_the_sandbox_has_ended_gets_no_suggestion() {
    let Some(session) = Session::start() else { return };
    let rig = &session.rig;
    let mut before = hook(rig, "claude");
    before.env_remove(PREFIX);
    feed(before, shell(rig, "claude", "frob sync").to_string());
    rig.says(0, &["log", "--suggest"], "holdshort allow 'frob sync *'");
    feed(hook(rig, "claude"), shell(rig, "claude", "npm view a").to_string());
    let suggested = rig.expect(0, &["log", "--suggest"]);
    assert!(suggested.contains("'npm view *'") && !suggested.contains("frob"), "{suggested}");
}
