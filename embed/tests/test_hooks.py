"""Hooks: both packages answer as the binary does, and fail closed where it would act."""

import json
import subprocess

import holdshort
import pytest
from holdshort import Report
from hosts import binary, lay_out, node

RULES = json.dumps(
    {
        "format_version": 1,
        "kind": "command-rules",
        "presets": ["read", "build", "edit"],
        "deny": ["git push *"],
    }
)


@pytest.fixture
def app(tmp_path, monkeypatch):
    home = tmp_path.resolve() / "home"
    files = {"app/notes": "text", "app/.env": "KEY=made-up-7731", "app/src/a": "", "other/a": ""}
    lay_out(home, {".config/holdshort/rules.json": RULES, **files})
    for name in ("XDG_CONFIG_HOME", "XDG_STATE_HOME", "CLAUDE_CONFIG_DIR", "CDPATH", "PWD"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.delenv("CLAUDE_PROJECT_DIR", raising=False)
    monkeypatch.setenv("HOME", str(home))
    for project in ("app", "other"):
        subprocess.run(["git", "init", "-q", home / project], check=True)
    monkeypatch.chdir(home / "app")
    return home / "app"


def event(cwd, name="PreToolUse", **members):
    return json.dumps({"hook_event_name": name, "session_id": "s", "cwd": str(cwd), **members})


def shell(cwd, command):
    return event(cwd, tool_name="Bash", tool_input={"command": command})


def from_both(app, text, agent="claude", **options):
    report = holdshort.CommandRules(**options).answer_hook(agent, text)
    options = {name.replace("_file", "File"): value for name, value in options.items()}
    assert Report(**node(app, "CommandRules.answerHook", options, agent, text)) == report
    return report


def decision(report):
    assert report.status == 0, report.stderr
    return report.stdout and json.loads(report.stdout)["hookSpecificOutput"]["permissionDecision"]


def test_a_tool_call_gets_the_binary_s_answer(app):
    read = event(app, tool_name="Read", tool_input={"file_path": str(app / ".env")})
    commands = ["cat notes | wc -l", "git push", "cat .env", "frob", "cargo test", "echo \ud800"]
    events = [*(shell(app, command) for command in commands), read]
    reports = [from_both(app, text) for text in events]
    assert reports == [binary(app, "hook", "claude", stdin=text.encode()) for text in events]
    assert [decision(report) for report in reports[:5]] == ["allow", "deny", "ask", "", ""]
    assert decision(reports[-1]) == "ask"


def test_another_agent_gets_its_own_form(app):
    call = {"tool_name": "run_shell_command", "tool_input": {"command": "git push"}}
    text = event(app, "BeforeTool", **call)
    report = from_both(app, text, "gemini")
    assert report == binary(app, "hook", "gemini", stdin=text.encode())
    assert json.loads(report.stdout)["decision"] == "deny"


@pytest.mark.parametrize("text", ["", "{", '{"hook_event_name": "PreToolUse", "tool_name": 1}'])
def test_a_faulty_event_blocks(app, text):
    report = from_both(app, text)
    assert (report.status, report) == (2, binary(app, "hook", "claude", stdin=text.encode()))


def test_an_unknown_agent_and_unusable_rules_block(app):
    assert from_both(app, shell(app, "ls"), "clod").status == 2
    for options in ({"rules": "{"}, {"rules_file": "absent"}, {"project": "absent"}):
        report = from_both(app, shell(app, "ls"), **options)
        assert (report.status, report.stdout) == (2, "")


@pytest.mark.parametrize("command", ["rm notes", "echo > notes", "cp src/a notes"])
def test_what_no_checkpoint_saves_is_asked_about(app, command):
    assert decision(from_both(app, shell(app, command))) == "ask"
    assert decision(binary(app, "hook", "claude", stdin=shell(app, command).encode())) == "allow"


def test_no_answer_counts_on_a_sandbox(app):
    text = shell(app, "python3 -c 'print(1)'")
    assert decision(from_both(app, text, sandbox=True)) == ""
    assert decision(from_both(app, text, rules=RULES, sandbox=True)) == ""
    assert decision(from_both(app, shell(app, "cargo test"), rules=RULES)) == "allow"


def test_the_project_does_not_follow_the_agent(app, monkeypatch):
    other = app.with_name("other")
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(other))
    assert decision(from_both(app, shell(other, "touch new"), rules=RULES)) == ""
    assert decision(from_both(app, shell(other, "touch new"), project="../other")) == "allow"
    for command, expected in [("touch src/new", "allow"), ("touch new", "")]:
        assert decision(from_both(app, shell(app, command), rules=RULES, project="src")) == expected


def test_a_stop_never_passes_for_checked(app):
    assert from_both(app, event(app, "Stop")) == Report("", "", 0)
    lay_out(app, {".agentic/checks.json": "{}"})
    held = from_both(app, event(app, "Stop"))
    assert held.status == 2
    assert "holdshort hook" in held.stderr
    again = from_both(app, event(app, "Stop", stop_hook_active=True))
    assert again.status == 0
    assert "could not run the checks" in again.stdout
    assert from_both(app, event(app, "UserPromptSubmit", prompt="go")) == Report("", "", 0)


def test_a_directory_that_is_gone_holds_no_prompt(app, monkeypatch):
    loaded = holdshort.CommandRules()
    (app / "gone").mkdir()
    monkeypatch.chdir("gone")
    (app / "gone").rmdir()
    assert loaded.answer_hook("claude", shell(app, "ls")).status == 2
    assert loaded.answer_hook("claude", event(app, "UserPromptSubmit", prompt="go")).status == 0
