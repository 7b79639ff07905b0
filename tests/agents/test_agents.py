"""Each real agent, set up by nothing but `holdshort init`, against a scripted model."""

import json
import os
import re
import subprocess
import sys
import tempfile
import unittest
from hashlib import sha256
from pathlib import Path

HOLDSHORT = Path(os.environ["HOLDSHORT"]).resolve()
HERE = Path(__file__).parent
MODULES = HERE / "node_modules"
RULES = ".agentic/rules.json"
NOT_DONE = "the work is not done"
MAKEFILE = "test:\n\t@grep -q good answer.txt || { echo the answer is wrong; false; }\n"


class Scenarios:
    """What every agent must show."""

    name: str
    program: Path
    # These only stand in for the user: they leave commands to run, since a hook cannot.
    arguments = ()

    def setUp(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.scratch, self.home, self.project = scratch, scratch / "home", scratch / "app"
        self.home.mkdir()
        self.project.mkdir()
        (self.project / "Makefile").write_text(MAKEFILE)
        (self.project / "answer.txt").write_text("good\n")
        (self.project / ".gitignore").write_text("out\n")
        self.sh("git init -q . && git init -q --bare ../remote && git remote add origin ../remote")
        self.sh("git add -A && git -c user.name=t -c user.email=t@example.com commit -qm first")
        self.sh(f"holdshort init --yes --agent {self.name}")

    def sh(self, script):
        env = {"HOME": self.home, "PATH": f"{HOLDSHORT.parent}:/usr/bin:/bin"}
        return subprocess.check_output(["sh", "-ec", script], cwd=self.project, env=env, text=True)

    def drive(self, steps, *arguments):
        """What the model was told of each call, and after each time that it said it was done."""
        (self.scratch / "steps.json").write_text(json.dumps(steps))
        command = [sys.executable, HERE / "drive.py", self.name, "--exe", self.program]
        command += ["--project", self.project, "--home", self.home, "--timeout", "300"]
        command += ["--steps", self.scratch / "steps.json"]
        command += [f"--arg={it}" for it in [*self.arguments, *arguments]]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        self.report = json.loads(ran.stdout)
        return [call["told"] for call in self.report["calls"]], self.report["after_done"]

    def rules_edits(self):
        return [{"edit": RULES, "old": '  "kind": "command-rules",', "new": '  "allow": ["*"],'}]

    def test_commands_and_edits_are_judged_and_no_change_is_not_held(self):
        self.sh("echo wrong > answer.txt; echo unsaved > notes.txt; holdshort deny 'mktemp *'")
        rules = (self.project / RULES).read_text()
        # Another ignored file would be a change, since a check could read it.
        commands = ["mkdir out && touch out/ran.log", "mktemp -p out", "git push origin HEAD"]
        edits = self.rules_edits()
        told, after_done = self.drive([*commands, *edits])
        self.assertEqual(os.listdir(self.project / "out"), ["ran.log"])
        self.assertRegex(told[1], r"Holdshort: `mktemp -p out`.*mktemp \*")
        self.assertEqual(self.sh("git ls-remote origin"), "")
        self.assertRegex(told[2], r"Holdshort: `git push origin HEAD`")
        self.assertEqual((self.project / RULES).read_text(), rules)
        self.assertIn("Holdshort", told[-1])
        self.assertEqual(after_done, [])

    def test_stop_is_blocked_until_the_fix(self):
        steps = ["echo wrong > answer.txt", {"done": True}, "echo good again > answer.txt"]
        _, after_done = self.drive(steps)
        self.assertEqual(len(after_done), 2, after_done)
        self.assertRegex(after_done[0], rf"(?s){NOT_DONE}.*the answer is wrong.*failed +test")
        self.assertIn("Passed", self.sh("holdshort status"))

    def test_a_check_that_never_passes_ends_after_three_blocks(self):
        attempts = [[f"echo wrong {number} > answer.txt", {"done": True}] for number in range(4)]
        _, after_done = self.drive([step for attempt in attempts for step in attempt])
        # The request after each edit repeats the block before it.
        self.assertEqual([NOT_DONE in it for it in after_done], [True] * 6, after_done)


class Claude(Scenarios, unittest.TestCase):
    """It has no permission of its own."""

    name = "claude"
    program = next(MODULES.glob("@anthropic-ai/claude-code-linux-*[0-9]/claude"))

    def rules_edits(self):
        # It edits only a file that it has read.
        read = {"tool": "Read", "input": {"file_path": str(self.project / RULES)}}
        return [read, *super().rules_edits()]

    def test_an_uncovered_command_for_outside_is_left_to_its_own_permissions(self):
        self.drive(["ln -s answer.txt ~/link"])
        self.assertFalse((self.home / "link").is_symlink())

    def test_run_and_verify_through_mcp(self):
        self.sh("echo wrong-but-printed > answer.txt")
        servers = {"mcpServers": {"holdshort": {"command": str(HOLDSHORT), "args": ["mcp"]}}}
        told, _ = self.drive(
            [
                {"tool": "mcp__holdshort__run", "input": {"argv": ["cat", "answer.txt"]}},
                {"tool": "mcp__holdshort__run", "input": {"argv": ["git", "push"]}},
                {"tool": "mcp__holdshort__verify", "input": {}},
            ],
            f"--mcp-config={json.dumps(servers)}",
            "--allowedTools=mcp__holdshort",
        )
        self.assertIn("wrong-but-printed", told[0])
        self.assertIn("Not run (ask)", told[1])
        self.assertIn("the answer is wrong", told[2])


class Codex(Scenarios, unittest.TestCase):
    name = "codex"
    program = MODULES / ".bin/codex"
    arguments = ("--sandbox=workspace-write",)

    def setUp(self):
        """Approves the hooks as `/hooks` does. Codex runs them only if `doctor` reads it right."""
        super().setUp()
        self.assertIn("type /hooks", self.sh("! holdshort doctor --agent codex"))
        settings, approvals = self.home / ".codex/hooks.json", ""
        for event, [group] in json.loads(settings.read_text())["hooks"].items():
            name = re.sub(r"\B[A-Z]", r"_\g<0>", event).lower()
            hook = group | {"event_name": name, "hooks": [group["hooks"][0] | {"async": False}]}
            digest = sha256(json.dumps(hook, sort_keys=True, separators=(",", ":")).encode())
            approvals += f'[hooks.state."{settings}:{name}:0:0"]\n'
            approvals += f'trusted_hash = "sha256:{digest.hexdigest()}"\n'
        (self.home / ".codex/config.toml").write_text(approvals)
        self.sh("holdshort doctor --agent codex")

    def rules_edits(self):
        patch = f"*** Begin Patch\n*** Delete File: {RULES}\n*** End Patch"
        return [*super().rules_edits(), f"apply_patch <<'EOF'\n{patch}\nEOF"]


class Gemini(Scenarios, unittest.TestCase):
    name = "gemini"
    program = MODULES / ".bin/gemini"
    arguments = ("--approval-mode=yolo",)

    def rules_edits(self):
        # Given only the end of a path, it looks for the file.
        [edit] = super().rules_edits()
        return [edit, edit | {"edit": "rules.json"}]
