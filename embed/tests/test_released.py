"""The programs that were written against each release still type-check and run."""

import os
import shutil
import subprocess
import sys

import pytest
from hosts import EMBED

RELEASES = sorted(path.parent for path in (EMBED.parent / "tests/released").glob("*/api.py"))
assert RELEASES
ENVIRONMENT = {**os.environ, "PYTHONPATH": str(EMBED / "python"), "MYPYPATH": str(EMBED / "python")}


@pytest.fixture(params=RELEASES, ids=lambda release: release.name)
def release(request, tmp_path):
    return shutil.copytree(request.param, tmp_path.resolve() / "release", symlinks=True)


def run(release, *command):
    options = {"cwd": release / "files", "env": ENVIRONMENT, "stdin": subprocess.DEVNULL}
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr


def test_javascript(release):
    (release / "node_modules").mkdir()
    (release / "node_modules/holdshort").symlink_to(EMBED / "js")
    types = ("--types", "node", "--typeRoots", EMBED / "node_modules/@types", "--skipLibCheck")
    options = ("--strict", "--module", "nodenext", "--target", "es2022", *types)
    run(release, EMBED / "node_modules/.bin/tsc", *options, "../api.mts")
    run(release, "node", "../api.mjs")


def test_python(release):
    run(release, sys.executable, "-m", "mypy", "--strict", "../api.py")
    run(release, sys.executable, "../api.py")
