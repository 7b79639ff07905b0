"""Keeping the component's machine code from one process to the next.

Whoever can write that code can forge any answer. So it lies with this package's bytecode, which
Python would run just as blindly, and not in wasmtime's own cache: a check may write `~/.cache`.
"""

import hashlib
import os
from contextlib import suppress
from importlib.util import cache_from_source
from pathlib import Path

import wasmtime
from wasmtime.component import Component

from ._file import UNREADABLE, kind_of

_DIGEST_BYTES = 32


def load(engine: wasmtime.Engine, wasm: bytes) -> Component:
    """Compiles `wasm`, unless an earlier process has."""
    # wasmtime refuses code for another processor or other settings. It does not notice damage,
    # another component, or a mended release of itself.
    key = hashlib.sha256(wasm)
    key.update(b"%d" % os.stat(wasmtime.__file__).st_mtime)
    path = Path(cache_from_source(__file__)).with_name(f"evaluator.{key.hexdigest()[:32]}.cwasm")
    with suppress(*UNREADABLE, wasmtime.WasmtimeError):
        if _is_whole(path):
            return Component.deserialize_file(engine, str(path))
    component = Component(engine, wasm)
    with suppress(OSError):
        _keep(path, component.serialize())
    return component


def _is_whole(path: Path) -> bool:
    """Whether it ends in the digest of its name and code."""
    stamp = path.lstat()
    if kind_of(stamp) != "file":
        return False
    digest, rest = hashlib.sha256(path.name.encode()), stamp.st_size - _DIGEST_BYTES
    with path.open("rb") as file:
        while rest > 0 and (chunk := file.read(min(rest, 1 << 16))):
            digest.update(chunk)
            rest -= len(chunk)
        return file.read() == digest.digest()


def _keep(path: Path, code: bytearray) -> None:
    """As with bytecode, it appears whole, and is open to no one to whom the source is not."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(f".{os.urandom(8).hex()}")
    mode = os.stat(__file__).st_mode & 0o666 | 0o200
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
            file.write(code + hashlib.sha256(path.name.encode() + code).digest())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    for stale in set(path.parent.glob("evaluator.*.cwasm")) - {path}:
        stale.unlink()
