"""The manual's recipe for the Claude Agent SDK, as written, against a scripted model."""

import json
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]


class Recipe(unittest.TestCase):
    def setUp(self):
        self.scratch = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.project, agent = self.scratch / "app", self.scratch / "agent"
        self.project.mkdir()
        (self.project / "notes.txt").write_text("the notes\n")
        (self.project / ".env").write_text("KEY=made-up-7731\n")
        subprocess.run(["git", "init", "-q", self.project], check=True)

        [tarball] = (ROOT / "embed/dist").glob("*.tgz")
        install = ["npm", "install", "--silent", "--offline", "--prefix", agent, tarball]
        subprocess.run(install, check=True)
        (agent / "node_modules/@anthropic-ai").symlink_to(HERE / "node_modules/@anthropic-ai")
        [self.recipe] = re.findall(
            r"(?ms)^```mjs\n(.*?)^```", (ROOT / "docs/embedding.md").read_text()
        )
        self.program = agent / "agent.mjs"

    def drive(self, steps, source):
        """What the model was told of each call."""
        self.program.write_text(source)
        (self.scratch / "steps.json").write_text(json.dumps(steps))
        command = [sys.executable, HERE / "drive.py", "claude-sdk", "--exe", shutil.which("node")]
        command += ["--project", self.project, "--home", self.scratch / "home"]
        command += ["--steps", self.scratch / "steps.json", f"--arg={self.program}"]
        ran = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(ran.returncode, 0, ran.stdout + ran.stderr)
        report = json.loads(ran.stdout)
        self.assertEqual(report["stdout"], "All done.\n")
        return [call["told"] for call in report["calls"]]

    def test_only_what_the_rules_allow_runs(self):
        allowed = [
            "cat notes.txt && mkdir out && echo made > out/a",
            {"write": "b", "content": "b"},
        ]
        refused = [
            "git push origin HEAD",
            "cat .env",
            {"tool": "Read", "input": {"file_path": str(self.project / ".env")}},
            {"write": ".git/hooks/pre-commit", "content": "true"},
            'python3 -c \'open("uncovered", "w")\'',
            "rm notes.txt",
        ]
        told = self.drive([*allowed, *refused], self.recipe)
        self.assertIn("the notes", told[0])
        self.assertEqual((self.project / "out/a").read_text(), "made\n")
        self.assertEqual((self.project / "b").read_text(), "b")
        self.assertRegex(told[2], r"Holdshort: `git push origin HEAD`.*git push \*")
        for answer in told[3:]:
            self.assertIn("Nobody is here", answer)
        self.assertNotIn("made-up-7731", "".join(told))
        self.assertFalse((self.project / ".git/hooks/pre-commit").exists())
        self.assertFalse((self.project / "uncovered").exists())
        self.assertTrue((self.project / "notes.txt").exists())

    def test_faulty_rules_block_every_call(self):
        told = self.drive(["touch ran"], self.recipe.replace('"read"', '"raed"'))
        self.assertIn('did you mean "read"?', told[0])
        self.assertFalse((self.project / "ran").exists())
