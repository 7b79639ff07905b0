"""The examples of docs/embedding.md, run as written in new projects outside the checkout.

An example is a code block whose next block, of `text`, is what it prints.
"""

import os
import re
import shutil
import subprocess
import sys

import pytest
from hosts import BINARY, EMBED

ROOT = EMBED.parent
MANUAL = (ROOT / "docs/embedding.md").read_text()
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}


def examples(language):
    blocks = re.findall(r"^```(\w+)\n(.*?)^```$", MANUAL, re.MULTILINE | re.DOTALL)
    found = [(it[1], blocks[index + 1]) for index, it in enumerate(blocks) if it[0] == language]
    assert found and all(kind == "text" for _, (kind, _) in found)
    return [(code, printed) for code, (_, printed) in found]


@pytest.fixture
def run(tmp_path):
    for name in ("actions", "project"):
        shutil.copytree(ROOT / "fixtures" / name, tmp_path / name)

    def run(*command):
        options = {"cwd": tmp_path, "env": ENVIRONMENT, "stdin": subprocess.DEVNULL}
        done = subprocess.run(command, capture_output=True, text=True, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    capture = ("capture", "route-check", "direct", "actions/policy.json", "actions/request.json")
    (tmp_path / "capture.json").write_text(run(BINARY, *capture))
    return run


def built(pattern):
    [path] = (EMBED / "dist").glob(pattern)
    return path


def test_the_tarball(tmp_path, run):
    (tmp_path / "package.json").write_text("{}")
    run("npm", "install", "--offline", "--no-audit", built("*.tgz"))
    names = []
    for index, (code, printed) in enumerate(examples("js")):
        names.append(f"example{index}.mjs")
        (tmp_path / names[-1]).write_text(code)
        assert run("node", names[-1]) == printed

    tools = EMBED / "node_modules"
    tsc = [tools / ".bin/tsc", "--noEmit", "--strict", "--allowJs", "--checkJs"]
    tsc += ["--module", "nodenext", "--lib", "es2022", "--types", "node"]
    run(*tsc, "--typeRoots", tools / "@types", *names)
    # A bundler for browsers fails on any import of Node's.
    (tmp_path / "browser.js").write_text('export * from "holdshort";')
    assert "evaluateRoute" in run(tools / ".bin/esbuild", "--bundle", "--format=esm", "browser.js")


def test_the_wheel(tmp_path, run):
    run(sys.executable, "-m", "venv", "venv")
    python = tmp_path / "venv/bin/python"
    run(python, "-m", "pip", "install", built("*.whl"))
    names = []
    for index, (code, printed) in enumerate(examples("python")):
        names.append(f"example{index}.py")
        (tmp_path / names[-1]).write_text(code)
        assert run(python, names[-1]) == printed

    run(sys.executable, "-m", "mypy", "--strict", "--python-executable", python, *names)
    [component] = tmp_path.glob("venv/lib/*/site-packages/holdshort/evaluator.wasm")
    assert component.read_bytes() == (ROOT / "host/evaluator.wasm").read_bytes()
    assert len(list(component.parent.glob("__pycache__/evaluator.*.cwasm"))) == 1


def test_a_rust_program(tmp_path, run):
    # With the checkout's versions, profiles and target folder, most crates are already built.
    profiles = re.findall(r"^\[profile\.dev.*\n(?:.+\n)*", (ROOT / "Cargo.toml").read_text(), re.M)
    manifest = '[package]\nname = "embedding-example"\nedition = "2024"\n'
    manifest += f'[dependencies]\nholdshort = {{ path = "{ROOT}", default-features = false }}\n'
    # The example does not use this one. It gives the shared crates the checkout's features.
    manifest += f'holdshort-evaluator = {{ path = "{ROOT}/guest" }}\n'
    (tmp_path / "Cargo.toml").write_text(manifest + "".join(profiles))
    shutil.copy(ROOT / "Cargo.lock", tmp_path)
    (tmp_path / "src").mkdir()
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    for code, printed in examples("rust"):
        (tmp_path / "src/main.rs").write_text(code)
        assert run("cargo", "run", "--quiet", "--target-dir", target) == printed
