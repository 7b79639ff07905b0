"""Running git as the evaluator asks."""

import os
import re
import subprocess
from pathlib import Path
from threading import Thread, Timer
from typing import Any

from ._engine import field
from ._facts import Exited, GitOutcome, Unfinished, bounded

_MAX_ERROR_BYTES = 64 << 10
_DROPPED = re.compile("GIT_(?!CONFIG_(GLOBAL|SYSTEM|NOSYSTEM|COUNT|KEY_|VALUE_))", re.IGNORECASE)


def run_git(root: Path, run: Any) -> GitOutcome:
    """`root` is the target's real path."""
    program = _find(root)
    if program is None:
        return Unfinished("not on PATH, outside the project")
    env = {name: value for name, value in os.environ.items() if not _DROPPED.match(name)}
    try:
        child = subprocess.Popen(
            [program, "-C", root / run.folder, *run.args],
            env=env | dict(run.variables),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )
    except OSError as error:
        return Unfinished(str(error))
    return _finish(child, field(run, "max-bytes"), field(run, "timeout-ms") / 1000)


def _finish(child: subprocess.Popen[bytes], max_bytes: int, seconds: float) -> GitOutcome:
    """`communicate` would keep output without a bound."""
    stdout, stderr = child.stdout, child.stderr
    assert stdout and stderr
    errors = bytearray()

    def keep_errors() -> None:
        while chunk := stderr.read(_MAX_ERROR_BYTES):
            errors.extend(chunk[: _MAX_ERROR_BYTES - len(errors)])

    reader, deadline = Thread(target=keep_errors), Timer(seconds, child.kill)
    with child:
        reader.start()
        deadline.start()
        try:
            out = bounded(stdout.read(max_bytes + 1), max_bytes)
            status = 0 if isinstance(out, str) else child.wait()
        finally:
            deadline.cancel()
            child.kill()
            reader.join()
    if status < 0:
        return Unfinished("it did not finish")
    return Exited(min(status, 255), out, errors.decode(errors="replace"))


def _find(root: Path) -> Path | None:
    """The first git on PATH that the project cannot have supplied."""
    for folder in map(Path, os.environ.get("PATH", "").split(os.pathsep)):
        path = folder / ("git.exe" if os.name == "nt" else "git")
        is_program = folder.is_absolute() and os.path.isfile(path) and os.access(path, os.X_OK)
        if is_program and not any(it.resolve().is_relative_to(root) for it in (folder, path)):
            return path
    return None
