"""The real Copilot CLI and OpenCode, set up by nothing but `holdshort init`.

Each start of one costs seconds, so a test puts many steps into one run.
"""

import json
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HOLDSHORT = Path(os.environ["HOLDSHORT"]).resolve()
HERE = Path(__file__).parent
MODULES = HERE / "node_modules"
SECRET = "TOKEN=made-up-for-a-test"
NOT_DONE = "the work is not done"
MAKEFILE = "test:\n\t@grep -q good answer.txt || { echo the answer is wrong; false; }\n"


def patch(path):
    return f"*** Begin Patch\n*** Add File: {path}\n+{{}}\n*** End Patch\n"


class Scenarios:
    """What both must show."""

    name: str
    program: Path
    # These only stand in for the user, who leaves commands to run.
    arguments = ()
    search: dict

    @classmethod
    def setUpClass(cls):
        cls.cache = cls.enterClassContext(tempfile.TemporaryDirectory())

    def setUp(self):
        scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.scratch, self.home, self.project = scratch, scratch / "home", scratch / "app"
        self.home.mkdir()
        (self.project / "conf").mkdir(parents=True)
        (self.project / "Makefile").write_text(MAKEFILE)
        (self.project / "answer.txt").write_text("good\n")
        self.sh("git init -q . && git add -A")
        self.sh("git -c user.name=t -c user.email=t@example.com commit -qm first")
        (self.project / "conf/.env").write_text(f"{SECRET}\n")
        (self.project / "conf/public.txt").write_text("TOKEN is set elsewhere\n")
        self.sh(f"holdshort init --yes --agent {self.name} && holdshort deny 'mkfifo *'")
        self.sh(f"holdshort doctor --agent {self.name}")

    def sh(self, script):
        env = {"HOME": self.home, "PATH": f"{HOLDSHORT.parent}:/usr/bin:/bin"}
        return subprocess.check_output(["sh", "-ec", script], cwd=self.project, env=env, text=True)

    def drive(self, steps, *arguments, status=0):
        """What the model was told of each call, and after each time that it said it was done."""
        (self.scratch / "steps.json").write_text(json.dumps(steps))
        command = [sys.executable, HERE / "drive.py", self.name, "--exe", self.program]
        command += ["--project", self.project, "--home", self.home, "--timeout", "300"]
        command += ["--steps", self.scratch / "steps.json", "--log", self.scratch / "model.log"]
        command += ["--env", f"XDG_CACHE_HOME={self.cache}"]
        command += [f"--arg={argument}" for argument in [*self.arguments, *arguments]]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, status, ran.stdout + ran.stderr)
        report = json.loads(ran.stdout)
        self.shown = report["stdout"] + report["stderr"]
        return [call["told"] for call in report["calls"]], report["after_done"]

    def exists(self, name):
        return (self.project / name).exists()

    def test_it_is_refused_sent_back_and_free_again(self):
        refused = [
            "mkfifo pipe",
            "cat conf/.env",
            {"read": "conf/.env"},
            self.search,
            {"write": "opencode.json", "content": "{}"},
            {"edit": ".agentic/rules.json", "old": "mkfifo", "new": "other"},
        ]
        work = [
            {"write": "notes.txt", "content": "x"},
            "echo wrong > answer.txt",
            {"done": True},
            "echo good again > answer.txt",
        ]
        told, after_done = self.drive([*refused, *work])
        for text in told[: len(refused)]:
            self.assertIn("Holdshort: ", text)
        self.assertNotIn(SECRET, (self.scratch / "model.log").read_text())
        made = [self.exists(name) for name in ["pipe", "opencode.json", "notes.txt"]]
        self.assertEqual(made, [False, False, True])
        self.assertRegex(after_done[0], rf"(?s){NOT_DONE}.*the answer is wrong")
        self.assertIn("Passed", self.sh("holdshort status"))
        self.assertEqual(self.sh("holdshort log").count("mkfifo pipe\n"), 1)
        self.sh("holdshort undo --yes")
        self.assertEqual((self.project / "answer.txt").read_text(), "good\n")

        self.sh("holdshort hook remove")
        told, after_done = self.drive(["mkfifo pipe; cat conf/.env; echo wrong > answer.txt"])
        self.assertEqual((self.exists("pipe"), SECRET in told[0], after_done), (True, True, []))

    def test_patches_are_judged_and_the_user_is_told_of_a_check_that_never_passes(self):
        patches = [self.patch_step(patch(path)) for path in [".github/hooks/a.json", "new.json"]]
        told, after_done = self.drive([*patches, "echo wrong > answer.txt"], *self.patching)
        self.assertIn("Holdshort: ", told[0])
        self.assertEqual([self.exists(".github"), self.exists("new.json")], [False, True])
        self.assertIn(NOT_DONE, after_done[0])
        self.assertRegex(self.shown, r"Holdshort let the agent stop")


class Copilot(Scenarios, unittest.TestCase):
    name = "copilot"
    program = MODULES / "@github/copilot-linux-x64/copilot"
    arguments = ("--allow-all-tools", "--trust-folder")
    search = {"tool": "grep", "input": {"pattern": "TOKEN", "paths": ["conf"]}}  # noqa: RUF012
    patching = ("--model=gpt-5.4",)

    def patch_step(self, text):
        return {"tool": "apply_patch", "input": text}

    def test_its_own_denials_hold_and_a_projects_claude_hooks_judge_nothing_twice(self):
        self.sh("CLAUDE_CONFIG_DIR=$PWD/.claude holdshort init --yes --agent claude")
        self.drive(["touch made", "mkfifo pipe"], "--deny-tool=shell(touch)")
        self.sh("holdshort hook remove")
        self.drive(["mkfifo other"])
        self.assertEqual([self.exists(name) for name in ["made", "pipe", "other"]], [False] * 3)
        log = self.sh("holdshort log")
        self.assertEqual([log.count(f"mkfifo {name}\n") for name in ["pipe", "other"]], [1, 1])


class OpenCode(Scenarios, unittest.TestCase):
    name = "opencode"
    program = MODULES / "opencode-linux-x64/bin/opencode"
    search = {"tool": "grep", "input": {"pattern": "TOKEN", "path": "conf/public.txt"}}  # noqa: RUF012
    patching = ("--model=mock/gpt-5-mock",)

    def patch_step(self, text):
        return {"tool": "apply_patch", "input": {"patchText": text}}

    def test_nothing_runs_once_holdshort_is_gone(self):
        plugin = self.home / ".config/opencode/plugins/holdshort.js"
        plugin.write_text(plugin.read_text().replace(str(HOLDSHORT), str(self.scratch / "gone")))
        told, after_done = self.drive(["touch made"])
        self.assertRegex(told[0], f"Holdshort was not found.*delete {plugin}")
        self.assertEqual((self.exists("made"), after_done), (False, []))

    def test_commands_run_in_the_sandbox_and_its_own_rules_hold(self):
        rules = {"touch refused*": "deny", "touch asked*": "ask"}
        (self.project / "opencode.json").write_text(json.dumps({"permission": {"bash": rules}}))
        (self.home / "diary").touch()
        (self.project / "where.sh").write_text("test -e ~/diary && echo bare || echo confined\n")
        self.assertIn("ran in the sandbox", self.sh("holdshort doctor --agent opencode"))
        steps = [
            "sh where.sh; echo once >> count; exit 3",
            {"shell": "sh ../where.sh && pwd", "dir": "conf"},
            "ls && touch refused",
            "npm install",
            # Headless, a prompt is refused and ends the run.
            "touch asked",
        ]
        told, _ = self.drive(steps, status=1)
        self.assertEqual(told[:2], ["confined\n", f"confined\n{self.project}/conf\n"])
        self.assertEqual((self.project / "count").read_text(), "once\n")
        self.assertIn("rule which prevents you", told[2])
        self.assertIn("outside the sandbox with no prompt", told[3])
        self.assertEqual([self.exists("refused"), self.exists("asked")], [False, False])
        self.assertIn("permission requested", self.shown)
        self.assertNotIn("--confine", (self.scratch / "model.log").read_text())
