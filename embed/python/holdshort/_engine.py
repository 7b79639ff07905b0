"""Starting and calling the evaluator, and what is reported when it gives no answer."""

import json
import os
import sys
import threading
from functools import cache
from pkgutil import get_data
from typing import Any, Literal

import wasmtime
from wasmtime import Store, Trap, WasmtimeError
from wasmtime.component import Component, Func, Linker, Record, Variant

from ._compiled import load, new_engine
from ._facts import Read
from ._types import Report

NO_ANSWER = (Trap, WasmtimeError, MemoryError)

_MEMORY_BYTES = 2_000 << 20
# wasmtime's conversions keep their state in a global.
_LOCK = threading.Lock()
if sys.platform != "win32":
    # A child has none of the other threads, so it must not inherit the lock from one of them.
    os.register_at_fork(
        before=_LOCK.acquire, after_in_parent=_LOCK.release, after_in_child=_LOCK.release
    )


@cache
def _compiled() -> tuple[wasmtime.Engine, Component]:
    engine = new_engine()
    return engine, load(engine, get_data(__name__, "evaluator.wasm") or b"")


class Engine:
    """One instance of the evaluator. The first one in a process loads or compiles it."""

    def __init__(self) -> None:
        with _LOCK:
            engine, component = _compiled()
            self._store = Store(engine)
            self._store.set_limits(memory_size=_MEMORY_BYTES)
            self._instance = Linker(engine).instantiate(self._store, component)
        self._functions: dict[tuple[str, str], Func] = {}

    def call(self, interface: str, name: str, *arguments: object) -> Any:
        with _LOCK:
            if (interface, name) not in self._functions:
                self._functions[interface, name] = self._find(interface, name)
            return self._functions[interface, name](self._store, *arguments)

    def _find(self, interface: str, name: str) -> Func:
        store, instance = self._store, self._instance
        within = instance.get_export_index(store, f"holdshort:evaluator/{interface}@2.0.0")
        within = within or instance.get_export_index(store, f"holdshort:internal/{interface}")
        index = instance.get_export_index(store, name, within)
        function = index and instance.get_func(store, index)
        if not function:
            raise WasmtimeError(f"the component has no {interface}.{name}")
        return function


def record(**fields: object) -> Record:
    made = Record()
    vars(made).update((name.replace("_", "-"), value) for name, value in fields.items())
    return made


def field(of: Record, name: str) -> Any:
    """For the names that hold a hyphen."""
    return getattr(of, name)


def document(read: Read) -> Variant:
    """wasmtime copies a string at once, and a list of bytes one by one."""
    if isinstance(read, str):
        return Variant("failed", read)
    try:
        return Variant("text", read.decode())
    except UnicodeDecodeError:
        return Variant("bytes", read)


def report(output: Any) -> Report:
    return Report(output.out, output.err, output.status)


def check_unavailable(check: Literal["route", "catalog"], route: str) -> Report:
    reports = json.loads(get_data(__name__, "unavailable.json") or b"")
    return Report(reports[check][route], "", 2)


def evaluator_unavailable(error: BaseException) -> Report:
    cause = str(error).strip().rpartition("\n")[2].strip() or type(error).__name__
    diagnostic = {
        "format_version": 1,
        "kind": "diagnostic",
        "code": "evaluator-unavailable",
        "message": f"the evaluator gave no answer: {cause}; check the memory limit",
    }
    return Report("", json.dumps(diagnostic, separators=(",", ":")) + "\n", 2)
