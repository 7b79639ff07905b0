"""The component's machine code: from a platform's wheel, from an earlier process, or compiled now.

Whoever can write that code can forge any answer. So it lies with this package's source or bytecode,
which Python runs just as blindly, and not in wasmtime's own cache: a check may write `~/.cache`.
"""

import hashlib
import os
from contextlib import suppress
from importlib.metadata import version
from importlib.util import cache_from_source
from pathlib import Path

import wasmtime
from wasmtime.component import Component

from ._file import UNREADABLE, kind_of

_DIGEST_BYTES = 32
# wasmtime's default of 4 GiB fails under `ulimit -v`.
_RESERVATION = 64 << 20


def new_engine() -> wasmtime.Engine:
    """It compiles in a third of the usual time, to code that takes twice as long."""
    config = _config()
    config.cranelift_opt_level = "none"
    config.cranelift_flag_set("regalloc_algorithm", "single_pass")
    # Such code has large frames. The most deeply nested strings need up to 768 KiB.
    config.max_wasm_stack = 1 << 20
    # A pool of compiling threads would be missing in a child after `fork`.
    config.parallel_compilation = False
    return wasmtime.Engine(config)


def load(engine: wasmtime.Engine, wasm: bytes) -> Component:
    """Compiles `wasm`, unless the wheel's builder or an earlier process has."""
    name = _name(wasm)
    cached = Path(cache_from_source(__file__)).with_name(name)
    for path in (Path(__file__).with_name(name), cached):
        with suppress(*UNREADABLE, wasmtime.WasmtimeError):
            if _is_whole(path):
                return Component.deserialize_file(engine, str(path))
    component = Component(engine, wasm)
    with suppress(OSError):
        _keep(cached, component.serialize())
    return component


def precompile(triple: str) -> None:
    """Puts optimised code beside this file, for every processor of that Rust target."""
    config = _config()
    config.target = triple
    wasm = Path(__file__).with_name("evaluator.wasm").read_bytes()
    code = Component(wasmtime.Engine(config), wasm).serialize()
    _keep(Path(__file__).with_name(_name(wasm)), code)


def _config() -> wasmtime.Config:
    """What code must have been compiled for, wherever it comes from."""
    config = wasmtime.Config()
    config.memory_reservation = _RESERVATION
    config.memory_reservation_for_growth = _RESERVATION
    # Explicit checks instead of signal handlers, which belong to the embedding program.
    config.memory_guard_size = 0
    config.signals_based_traps = False
    return config


def _name(wasm: bytes) -> str:
    """wasmtime refuses code for another processor or other settings.

    It does not notice damage, another component, or a mended release of itself.
    """
    key = hashlib.sha256(wasm + version("wasmtime").encode())
    return f"evaluator.{key.hexdigest()[:32]}.cwasm"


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
