"""Runs one test with one mutant on, where a broken guard can do no harm."""

import hashlib
import os
import re
import struct
import subprocess
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from scratch_copy import COPY

# The start of `Switch` in switch.rs: steps, their limit, and the active mutant.
HEADER = struct.Struct("=QQI")
SWITCH_BYTES = 0x8000
CHANGED = 2
# A test can write only its own /tmp and /dev/shm, has only a loopback, and leaves no process.
NAMESPACES = ["unshare", "--mount", "--net", "--pid", "--fork", "--kill-child", "--mount-proc"]
SET_UP = """set -e
mount --bind "$0" /tmp; mount -t tmpfs shm /dev/shm; ip link set lo up
for place in $READ_ONLY; do mount -o remount,bind,ro "$place"; done
"$@"; exit"""
MOUNTS = {
    subprocess.check_output(["stat", "--format=%m", place], text=True).strip()
    for place in ("/", Path.home(), Path(__file__).parent)
}


@dataclass(frozen=True)
class Test:
    program: Path
    name: str
    is_native: bool
    # It changes with the test's file, so that an edited test is measured and tried again.
    key: str


@dataclass
class Outcome:
    # Where the test failed, or how it was ended.
    failure: str | None
    cpu_seconds: float
    seconds: float
    steps: int
    marks: bytes


def list_tests(programs: dict[str, Path]) -> list[Test]:
    tests = []
    folders = {"holdshort_evaluator": "guest/src", "native": "guest/tests/native"}
    for target, folder in (folders | {"suite": "tests/suite"}).items():
        listed = subprocess.check_output([programs[target], "--list"], text=True)
        for name in re.findall(r"^(\S+): test$", listed, re.MULTILINE):
            module = COPY / folder / Path(*name.split("::")[:-1])
            files = [
                file for file in (module.with_suffix(".rs"), module / "mod.rs") if file.exists()
            ]
            digest = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
            tests.append(Test(programs[target], name, target != "suite", f"{name} {digest[:8]}"))
    return tests


def run(test: Test, mutant: int, timeout: float, step_limit: int = 0) -> Outcome:
    """Mutant 0 is the original."""
    with tempfile.TemporaryDirectory(dir="/dev/shm", ignore_cleanup_errors=True) as folder:
        return run_in(Path(folder), test, mutant, timeout, step_limit)


def run_in(folder: Path, test: Test, mutant: int, timeout: float, step_limit: int) -> Outcome:
    folder.chmod(0o1777)
    switch = folder / "switch"
    switch.write_bytes(HEADER.pack(0, step_limit, mutant).ljust(SWITCH_BYTES, b"\0"))
    switch.chmod(0o666)
    variables = {"READ_ONLY": " ".join(MOUNTS), "TMPDIR": "/tmp", "RUST_BACKTRACE": "0"}
    started = time.monotonic()
    with tempfile.TemporaryFile(dir=folder) as output:
        child = subprocess.Popen(
            [*NAMESPACES, "sh", "-c", SET_UP, folder, test.program, "--exact", test.name],
            cwd=COPY / "guest" if test.is_native else COPY,
            env=os.environ | variables,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            # Ctrl-C would fail the test, and pass for a kill.
            start_new_session=True,
        )
        timer = threading.Timer(timeout, child.kill)
        timer.start()
        _, status, usage = os.wait4(child.pid, 0)
        child.returncode = status
        timer.cancel()
        output.seek(0)
        place = re.search(rb"panicked at (\S+):", output.read())
    memory = switch.read_bytes()
    steps = HEADER.unpack_from(memory)[0]
    failure = place[1].decode() if place else f"status {status}"
    if 0 < step_limit < steps:
        failure = "a loop"
    cpu_seconds, seconds = usage.ru_utime + usage.ru_stime, time.monotonic() - started
    return Outcome(failure if status else None, cpu_seconds, seconds, steps, memory[HEADER.size :])
