"""Both packages give the command's plan for scope `git`, on disk and in memory."""

import json
import subprocess

import holdshort
import pytest
from documents import CONFIG
from holdshort import Report
from hosts import agreed, lay_out, node

CHECKS = [{"id": "unit", "argv": ["./t"], "inputs": ["src"]}]
POLICY = {"format_version": 3, "kind": "check-policy", "scope": "git", "checks": CHECKS}
TRACKED = {
    CONFIG: json.dumps({**POLICY, "exclude": ["out"]}),
    ".gitignore": "*.log\n",
    "out/kept": "",
    "src/.env": "A=1\n",
    "src/é": "a\n",
    "t": "",
}
SUBMODULE = "git clone -q . ../other; git submodule add -q ../other sub; git commit -qm sub;"
CHANGES = {
    "untracked": ("touch new a.log .env out/made; ln -s t link; chmod +x t", '"out/made"'),
    "missing": ("rm t", "check-plan"),
    "submodule": (f"{SUBMODULE} touch sub/new", '"sub/new"'),
    "empty submodule": (f"{SUBMODULE} git submodule deinit -q -f sub", "check-plan"),
    "absent submodule": (f"{SUBMODULE} rm -r sub", "check-plan"),
    "filled submodule": (f"{SUBMODULE} rm sub/.git", "git does not list"),
    "nested": ("git worktree add -q tree; git clone -q . clone", '"clone/t"'),
    "link": ("mv out ..; ln -s ../out out", "now a symbolic link"),
    "too large": ("truncate -s 5G big", "bytes in a file"),
    "foreign name": ("touch \"$(printf 'caf\\351')\"", "not UTF-8"),
    "monitor": ("git config core.fsmonitor 'touch src/ran'", "check-plan"),
    "no repository": ("rm -rf .git", "not a git repository"),
}


def shell(root, script):
    subprocess.run(["sh", "-ec", script], cwd=root, check=True, capture_output=True)


@pytest.fixture
def root(tmp_path, monkeypatch):
    config = '[user]\nname = t\nemail = t@example.com\n[protocol "file"]\nallow = always\n'
    lay_out(tmp_path, {"config": config})
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    lay_out(tmp_path / "project", TRACKED)
    shell(tmp_path / "project", "git init -q; git add -A; git commit -qm all")
    return tmp_path / "project"


@pytest.mark.parametrize(("script", "words"), CHANGES.values(), ids=CHANGES)
def test_on_disk(root, monkeypatch, script, words):
    shell(root, script)
    monkeypatch.setenv("GIT_DIR", "elsewhere")
    report = agreed(root, "checks plan", ".")
    assert words in report.stdout + report.stderr
    assert not (root / "src/ran").exists()


def test_a_tree_in_memory_counts_as_tracked(root):
    expected = agreed(root, "checks plan", ".")
    assert '"src/.env"' in expected.stdout
    assert holdshort.evaluate_plan({**TRACKED, "empty": holdshort.Directory()}) == expected
    assert Report(**node(root, "evaluatePlan", TRACKED)) == expected


def test_the_projects_own_git_is_not_run(root, monkeypatch):
    lay_out(root, {"git": {"text": "#!/bin/sh\nexit 1\n", "mode": 0o755}})
    monkeypatch.setenv("PATH", f".:{root}", prepend=":")
    assert agreed(root, "checks plan", ".").status == 0
