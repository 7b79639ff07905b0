"""Times the Python package, for the figures in bench/README.md."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import holdshort

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"


def show(label: str, work: Callable[[], object], runs: int = 9) -> None:
    """The median processor time, which other programs disturb less than the clock's."""
    times = []
    for _ in range(runs):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    print(f"{label}: {sorted(times)[runs // 2] * 1000:.1f} ms")


def show_start(label: str, bytecode: str, runs: int) -> None:
    """By the clock: starting Python, the import and one decision."""
    code = f"import holdshort; holdshort.decide('linux', {policy!r}, {request!r})"
    command = [sys.executable, "-X", f"pycache_prefix={bytecode}", "-c", code]
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
    times = []
    for _ in range(runs):
        started = time.perf_counter()
        subprocess.run(command, env=environment, check=True)
        times.append((time.perf_counter() - started) * 1000)
    print(f"{label}: {sorted(times)[runs // 2]:.0f} ms ({min(times):.0f} to {max(times):.0f})")


policy = (FIXTURES / "actions/policy.json").read_text()
request = (FIXTURES / "actions/request.json").read_text()
as_text, as_bytes = policy.ljust(65536).encode(), policy.ljust(32767).encode("utf-16")

with tempfile.TemporaryDirectory() as empty:
    show_start("first process, which compiles the component", empty, runs=1)
    show_start("a later process", empty, runs=21)
holdshort.identify()
show("decide, small policy", lambda: holdshort.decide("linux", policy, request))
show("decide, 64 KiB as a string", lambda: holdshort.decide("linux", as_text, request))
show("decide, 64 KiB as a list of bytes", lambda: holdshort.decide("linux", as_bytes, request))

rules = '{"format_version": 1, "kind": "command-rules", "presets": ["read"]}'
commands = [f"cat src/{index} | wc -l" for index in range(256)]
show("decide_command", lambda: holdshort.decide_command(commands[0], rules=rules))
show("decide_commands, 256 strings", lambda: holdshort.decide_commands(commands, rules=rules), 1)

with tempfile.TemporaryDirectory() as folder:
    checks = json.loads((FIXTURES / "project/.agentic/checks.json").read_text())
    Path(folder, "checks.json").write_text(json.dumps({**checks, "inputs": ["src"]}))
    Path(folder, "src").mkdir()
    for index in range(9999):
        Path(folder, f"src/{index}").write_bytes(bytes(1024))
    show(
        "plan_checks, 10,000 entries",
        lambda: holdshort.plan_checks(folder, config="checks.json"),
        1,
    )
