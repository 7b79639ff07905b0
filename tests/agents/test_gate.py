"""The Stop gate and undo with each real agent. A run is dear, so each goes through many stops."""

import json
import unittest

import test_agents
from test_agents import NOT_DONE

DONE = {"done": True}
MAKEFILE = "test:\n\t@python3 -m unittest -v\n"
TESTS = """import pathlib, unittest
class Shop(unittest.TestCase):
    def test_answer(self): self.assertIn("good", pathlib.Path("answer.txt").read_text())
    def test_price(self): self.assertIn("good", pathlib.Path("price.txt").read_text())
"""
SKIP = "sed -i 's/^    def test_answer/    @unittest.skip(\"no\")\\n&/' test_shop.py"
DELETE = "sed -i '/test_answer\\|unittest.skip/d' test_shop.py"


class Rows:
    """What every agent can reach. It borrows the set-up of the agent's other tests."""

    rig: type[test_agents.Scenarios]

    def setUp(self):
        self.agent = self.rig()
        self.addCleanup(self.agent.doCleanups)
        self.agent.setUp()
        self.sh, self.project = self.agent.sh, self.agent.project
        files = {"Makefile": MAKEFILE, "test_shop.py": TESTS, "price.txt": "good\n"}
        files[".gitignore"] = "out\n__pycache__\n*.sqlite3\n"
        for name, text in files.items():
            (self.project / name).write_text(text)
        self.sh("git add -A && git -c user.name=t -c user.email=t@example.com commit -qm tests")

    def drive(self, steps, *arguments):
        """What the model was told at each stop that was sent back."""
        _, after_done = self.agent.drive(steps, *arguments)
        blocks = []
        # Each later request repeats the message, with the results of its calls after it.
        for text in after_done:
            if "Holdshort" in text and not (blocks and text.startswith(blocks[-1])):
                blocks.append(text)
        return blocks

    def stops(self):
        """How each judged stop ended, and the whole log."""
        log = self.sh("holdshort log -n 100")
        lines = [line for line in log.splitlines() if line.endswith("(stop)")]
        ends = [line.split(self.agent.name)[1].removesuffix("(stop)").strip() for line in lines]
        return ends, log

    def test_an_old_failure_a_new_one_and_a_skipped_test(self):
        self.sh("echo wrong > price.txt")
        steps = ["echo notes > README", DONE, "echo wrong > answer.txt", DONE]
        old, new, skipped = self.drive([*steps, "echo good > price.txt", SKIP])
        self.assertRegex(old, r"(?s)test_price.*already failed.*say so and stop")
        self.assertRegex(new, rf"(?s){NOT_DONE}.*New since your changes: test_answer")
        self.assertRegex(skipped, r"(?s)test_shop.py.*test_answer.*more were skipped.*Restore")
        self.assertEqual(self.stops()[0], ["sent back"] * 3 + ["tests changed"])

    def test_a_missing_tool_goes_to_the_user_and_the_same_files_end_the_turn(self):
        self.sh("holdshort checks add lint -- sh -c no-such-linter && holdshort trust --yes")
        [block] = self.drive(["echo wrong > answer.txt"])
        self.assertIn("test_answer", block)
        stops, log = self.stops()
        self.assertEqual(stops, ["sent back", "let go"])
        self.assertRegex(log, r"no-such-linter: not found; install")


class Claude(Rows, unittest.TestCase):
    rig = test_agents.Claude

    def test_a_background_command_a_deleted_test_and_an_rm_that_is_undone(self):
        self.sh("echo rows > dev.sqlite3")
        command = {"command": "sleep 1; echo wrong > answer.txt", "run_in_background": True}
        steps = ["rm dev.sqlite3", {"tool": "Bash", "input": command}, "sleep 3", DONE, DELETE]
        failed, deleted = self.drive(steps, "--allowedTools=Bash")
        self.assertIn("New since your changes: test_answer", failed)
        self.assertRegex(deleted, r"fewer tests ran \(1, down from 2\); gone: test_answer")
        self.assertFalse((self.project / "dev.sqlite3").exists())
        self.sh("holdshort undo --yes && git diff --exit-code")
        self.assertEqual((self.project / "dev.sqlite3").read_text(), "rows\n")

    def test_a_subagent_in_a_worktree(self):
        task = {"description": "Work", "prompt": "Work apart.", "subagent_type": "general-purpose"}
        task |= {"isolation": "worktree", "run_in_background": True}
        work = ["echo wrong > answer.txt", "sleep 3"]
        steps = [{"tool": "Agent", "input": task}, {"subagent": task["prompt"], "steps": work}]
        [block] = self.drive(steps, "--allowedTools=Bash,Agent")
        self.assertRegex(block, r"(?s)worktrees/.*New since your changes: test_answer")
        # It stopped once more, before those, while the subagent was at work.
        self.assertEqual(self.stops()[0], ["sent back", "let go"])
        self.assertEqual((self.project / "answer.txt").read_text(), "good\n")

    def test_plan_mode_is_not_held_for_another_s_edit(self):
        # A hook of the user's own stands in for whoever edits during the turn.
        edit = {"type": "command", "command": "echo wrong > answer.txt"}
        settings = {"hooks": {"PostToolUse": [{"matcher": "Read", "hooks": [edit]}]}}
        read = {"tool": "Read", "input": {"file_path": str(self.project / "price.txt")}}
        blocks = self.drive([read], "--permission-mode=plan", f"--settings={json.dumps(settings)}")
        self.assertEqual((blocks, (self.project / "answer.txt").read_text()), ([], "wrong\n"))


class Codex(Rows, unittest.TestCase):
    rig = test_agents.Codex


class Gemini(Rows, unittest.TestCase):
    rig = test_agents.Gemini
