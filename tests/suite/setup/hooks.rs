//! The hooks in each agent's settings: adding, updating and removing them.

use std::fs;

use serde_json::{Value, json};

use super::{CLAUDE, CODEX, GEMINI, INIT, INIT_ALL, json, project};
use crate::support::{BINARY, Ran};
use crate::verify::rig::{POLICY, Rig, check, policy, with};

const REMOVE: &[&str] = &["hook", "remove"];
const BUSY: &str = r#"{
  "model": "caf\u00e9",
  "hooks": {
    "Stop": [{"hooks": [{"type": "command", "command": "other hook claude"}]}],
    "PreToolUse": [
      {"matcher": "Bash", "hooks": [{"type": "command", "command": "holdshort log", "timeout": 1.50}]}
    ]
  },
  "after": [1e3, null]
}
"#;

fn handler(rig: &Rig, file: &str, event: &str) -> Value {
    let groups = json(rig, file)["hooks"][event].clone();
    assert_eq!(groups.as_array().unwrap().len(), 1, "{groups}");
    groups[0]["hooks"][0].clone()
}

#[test]
fn each_agent_gets_its_three_hooks() {
    let rig = project();
    rig.expect(0, INIT_ALL);
    let expected = |agent: &str, timeout: u64| json!({"type": "command", "command": format!("{BINARY} hook {agent}"), "timeout": timeout});
    for (agent, file) in [("claude", CLAUDE), ("codex", CODEX)] {
        let blocking = with(expected(agent, 30), "onFailure", json!("block"));
        assert_eq!(handler(&rig, file, "PreToolUse"), blocking);
        assert_eq!(handler(&rig, file, "UserPromptSubmit"), expected(agent, 60));
        assert_eq!(handler(&rig, file, "Stop"), expected(agent, 86_400));
    }
    for (event, ms) in [("BeforeTool", 30_000), ("BeforeAgent", 60_000), ("AfterAgent", 86_400_000)]
    {
        assert_eq!(handler(&rig, GEMINI, event), expected("gemini", ms));
    }
    assert_eq!(json(&rig, CODEX)["hooks"]["PreToolUse"][0]["matcher"], "Bash|Edit|Write");
    rig.expect(0, &["hook", "remove", "--agent", "codex"]);
    assert_eq!((rig.read(CODEX).as_str(), rig.read(CLAUDE).contains(BINARY)), ("{}\n", true));
}

#[test]
fn agents_are_found_by_their_folders_and_programs_wherever_variables_put_them() {
    let mut rig = project();
    rig.script("../bin/gemini", "").sh("ln -s \"$(command -v git)\" ../bin; mkdir ../codex");
    rig.set("PATH", &rig.scratch.path("bin").display().to_string());
    for (name, folder) in [("CODEX_HOME", "codex"), ("CLAUDE_CONFIG_DIR", "claude")] {
        rig.set(name, &rig.scratch.path(folder).display().to_string());
    }
    rig.expect(0, &["init", "--yes"]);
    let made = || {
        ["../codex/hooks.json", GEMINI, "../claude/settings.json"].map(|it| rig.path(it).exists())
    };
    assert_eq!(made(), [true, true, false]);
    rig.expect(0, INIT);
    assert_eq!(made(), [true; 3]);
    assert!(!rig.path(CLAUDE).exists() && !rig.path(CODEX).exists());
}

#[test]
fn removing_the_hooks_gives_back_every_byte() {
    let rig = project();
    let layouts = [
        BUSY.to_owned(),
        BUSY.replace("  ", "\t").replace('\n', "\r\n"),
        format!("\u{feff}{}", BUSY.replace("  ", "    ")),
        BUSY.replace('\n', ""),
        "{}".to_owned(),
        "{\n  \"a\": {}\n}".to_owned(),
    ];
    for before in layouts {
        rig.write(CLAUDE, &before).sh(&format!("chmod 600 {CLAUDE}")).expect(0, INIT);
        let parse = |text: &str| -> Value {
            serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap()
        };
        let (old, text) = (parse(&before), rig.read(CLAUDE));
        let stop = parse(&text)["hooks"]["Stop"].as_array().unwrap().clone();
        let (ours, theirs) = stop.split_last().unwrap();
        assert_eq!(ours["hooks"][0]["command"], format!("{BINARY} hook claude"));
        assert_eq!(theirs, old["hooks"]["Stop"].as_array().map_or(&[][..], |it| it));
        assert!(!before.contains('\r') || !text.replace("\r\n", "").contains('\n'), "{text}");
        rig.says(0, REMOVE, "removed the hooks").says(0, REMOVE, "no hooks to remove");
        assert_eq!(rig.read(CLAUDE), before);
        rig.sh(&format!("ls -l {CLAUDE} | grep -q '^-rw-------'"));
    }
}

#[test]
fn entries_that_were_changed_by_hand_are_put_right() {
    let rig = project();
    let ours = json!({"type": "command", "command": "holdshort hook claude", "async": true});
    let theirs = json!({"type": "command", "command": "holdshort hook claude | tee log"});
    let hooks = json!({
        "PreToolUse": [{"matcher": "Bash", "hooks": [ours, theirs]}],
        "Stop": [{"hooks": [with(ours.clone(), "onFailure", json!("block"))]}, {"hooks": [ours]}],
    });
    rig.write(CLAUDE, json!({"hooks": hooks}).to_string()).says(0, INIT, "update the hooks");
    let stop =
        json!({"type": "command", "command": format!("{BINARY} hook claude"), "timeout": 86_400});
    assert_eq!(handler(&rig, CLAUDE, "Stop"), stop);
    rig.expect(0, &["doctor", "--agent", "claude"]);
    rig.expect(0, REMOVE);
    assert_eq!(
        json(&rig, CLAUDE),
        json!({"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [theirs]}]}})
    );
}

#[test]
fn a_moved_program_updates_its_entries_and_any_path_survives_the_shell() {
    let rig = project();
    rig.expect(0, INIT);
    let moved = rig.scratch.path("it's \"a\" $HOME `x` \\ é!/holdshort");
    fs::create_dir(moved.parent().unwrap()).unwrap();
    // A copy made here could still be open in another test's child, and then could not be run.
    assert!(rig.program("cp", &[BINARY, moved.to_str().unwrap()]).status().unwrap().success());
    let run = |arguments: &[&str]| {
        Ran::from(rig.program(moved.to_str().unwrap(), arguments).output().unwrap())
    };
    assert_eq!(run(INIT).status, 0);
    assert!(run(INIT).stdout.contains("Nothing to change"));
    rig.says(1, &["doctor", "--agent", "claude"], "which is not this program");
    let command = handler(&rig, CLAUDE, "Stop")["command"].as_str().unwrap().to_owned();
    let words = rig.program("sh", &["-c", &format!("printf '%s\\n' {command}")]).output().unwrap();
    assert_eq!(Ran::from(words).stdout, format!("{}\nhook\nclaude\n", moved.display()));
    rig.expect(0, REMOVE);
    assert_eq!(rig.read(CLAUDE), "{}\n");
}

#[test]
fn a_link_on_path_is_named_in_place_of_its_target() {
    let mut rig = project();
    rig.sh(&format!("mkdir ../bin && ln -s '{BINARY}' ../bin/holdshort"));
    rig.set("PATH", &format!("{}:/usr/bin:/bin", rig.scratch.path("bin").display()));
    rig.expect(0, INIT);
    let link = rig.scratch.path("bin/holdshort");
    assert_eq!(handler(&rig, CLAUDE, "Stop")["command"], format!("{} hook claude", link.display()));
    rig.env.pop();
    rig.says(0, INIT, "Nothing to change");
}

#[test]
fn the_stop_timeout_is_above_the_budget_and_never_falls() {
    let rig = Rig::bare();
    let slow =
        ["a", "b", "c", "d"].map(|id| with(check(id, "true"), "timeout_ms", json!(21_600_000)));
    for checks in [&slow[..], &slow[..1]] {
        rig.write(POLICY, policy(checks).to_string()).expect(0, INIT);
        assert_eq!(handler(&rig, CLAUDE, "Stop")["timeout"], 2 * 86_400);
    }
}

#[test]
fn faulty_settings_are_left_alone_and_the_rest_is_done() {
    let faults: [(&[u8], &str); 6] = [
        (b"{\"a\": 1,}", "comma"),
        (b"{\"a\": 1, \"a\": 2}", "duplicate key"),
        (b"[]", "not a JSON object"),
        (b"{\"hooks\": []}", "not an object"),
        (b"{\"hooks\": {\"Stop\": {}}}", "hooks.Stop is not a list"),
        (b"\xff\xfe{\0}\0", "save it as UTF-8"),
    ];
    for (bytes, cause) in faults {
        let rig = project();
        rig.write(CLAUDE, bytes).says(2, INIT_ALL, cause).says(2, INIT, "left alone");
        rig.run(REMOVE);
        assert_eq!(fs::read(rig.path(CLAUDE)).unwrap(), bytes);
        assert!(rig.path(GEMINI).exists() && rig.path(POLICY).exists());
    }
}

#[test]
fn settings_in_a_repository_get_hooks_that_work_on_another_machine() {
    let rig = project();
    rig.write("../dotfiles/claude.json", BUSY).sh("git init -q ../dotfiles; mkdir ../home/.claude");
    rig.sh(&format!(
        "git -C ../dotfiles add claude.json; ln -s ../../dotfiles/claude.json {CLAUDE}"
    ));
    rig.expect(0, INIT);
    assert!(rig.path(CLAUDE).is_symlink() && rig.read("../dotfiles/claude.json").contains(BINARY));
    rig.write(CLAUDE, rig.read(CLAUDE).replace(BINARY, "/elsewhere/holdshort"));
    rig.says(0, INIT, "Nothing to change");
    assert_allows(&rig);
    rig.expect(0, REMOVE);
    assert_eq!(rig.read(CLAUDE), BUSY);
}

#[track_caller]
fn assert_allows(rig: &Rig) {
    let command = handler(rig, CLAUDE, "UserPromptSubmit")["command"].as_str().unwrap().to_owned();
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}});
    rig.sh(&format!("echo '{event}' | {command} | grep -q '\"allow\"'"));
}

#[test]
fn an_empty_git_folder_above_the_settings_is_no_obstacle() {
    let rig = project();
    rig.sh("mkdir ../home/.git").expect(0, INIT);
    assert_allows(&rig);
}

#[test]
fn the_hooks_outlast_an_upgrade_by_a_version_manager() {
    let mut rig = project();
    rig.sh(&format!("mkdir -p ../tools/0.1.0 && cp '{BINARY}' ../tools/0.1.0/holdshort"));
    rig.set("PATH", &format!("{}:/usr/bin:/bin", rig.scratch.path("tools/0.1.0").display()));
    rig.sh("holdshort init --yes --agent claude && mv ../tools/0.1.0 ../tools/9.0.0");
    rig.set("PATH", &format!("{}:/usr/bin:/bin", rig.scratch.path("tools/9.0.0").display()));
    assert_allows(&rig);
    rig.sh("holdshort doctor --agent claude | grep -q '^ok  *claude'");
}

#[test]
fn comments_stay_where_they_were_written() {
    let rig = project();
    for before in [
        "// mine\n{\n  /* a, b */ \"ui\": {\"url\": \"http://a\"} // beside ui, }\n}\n",
        "{\r\n\t// nothing yet\r\n}",
        "{\"a\": 1 /* , */} // end",
        "{\n  \"hooks\": {\n    \"BeforeTool\": [\n      // none, so far\n    ]\n  }\n}\n",
    ] {
        rig.write(GEMINI, before).expect(0, &["init", "--yes", "--agent=gemini"]);
        rig.says(0, &["doctor", "--agent=gemini"], "has the hooks");
        assert!(!before.contains("beside") || rig.read(GEMINI).contains("}, // beside ui, }\n"));
        rig.expect(0, REMOVE);
        assert_eq!(rig.read(GEMINI), before);
    }
    rig.write(GEMINI, "{ /* open }").says(2, &["init", "--yes", "--agent=gemini"], "comment");
}
