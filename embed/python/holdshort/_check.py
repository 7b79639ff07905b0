"""Observing for the route check and the catalog check, under one deadline."""

import os
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from threading import Event, Thread
from typing import TypeVar

from . import _probe
from ._actions import Check
from ._engine import NO_ANSWER, Engine, check_unavailable, field, report
from ._facts import ActionFiles, CatalogFiles, Interruption, Read
from ._file import read_file
from ._types import CatalogRoute, Path, Report, Route, require_one_of

Files = TypeVar("Files")

# How long a cancellation may go unnoticed, in seconds.
_TICK = 0.01


def check_route(
    route: Route, policy: Path, request: Path, *, cancel: Event | None = None
) -> Report:
    """`holdshort route-check`: what `route` would do with the policy and request at these paths.

    Setting `cancel` ends it with a `check-cancelled` report. A read that is stuck then, or at the
    deadline, leaves its thread behind.
    """
    require_one_of("route", route, Route)
    policy_path, request_path = os.fsencode(policy), os.fsencode(request)

    def observe(watch: _Watch) -> ActionFiles | Interruption:
        return ActionFiles(request=watch.read(request_path), policy=watch.read(policy_path))

    def answer(check: Check, files: ActionFiles | Interruption) -> Report:
        return report(check.judge_route(files).output)

    try:
        return _guarded(route, cancel, observe, answer)
    except NO_ANSWER:
        return check_unavailable("route", route)


def check_catalog(route: CatalogRoute, catalog: Path, *, cancel: Event | None = None) -> Report:
    """`holdshort catalog-check`: what `route` would do with each entry of the catalog at this path.

    `cancel` is as for `check_route`.
    """
    require_one_of("route", route, CatalogRoute)
    catalog_path = os.fsencode(catalog)

    def observe(watch: _Watch) -> CatalogFiles | Interruption:
        manifest = watch.read(catalog_path)
        return watch.check.read_catalog(manifest, lambda path: watch.read(path.encode()))

    try:
        return _guarded(route, cancel, observe, Check.judge_catalog)
    except NO_ANSWER:
        return check_unavailable("catalog", route)


class _Watch:
    """The bounds on a check's reads. Its clock starts after the evaluator is compiled."""

    def __init__(self, check: Check, max_bytes: int, ms: int, cancel: Event | None) -> None:
        self.check = check
        self._max_bytes = max_bytes
        self._deadline = time.monotonic() + ms / 1000
        self._cancel = cancel

    def interruption(self) -> Interruption | None:
        if self._cancel and self._cancel.is_set():
            return "cancelled"
        return "timed-out" if time.monotonic() >= self._deadline else None

    def read(self, path: bytes) -> Read:
        if self.interruption():
            return "other"
        name = path.decode(errors="replace")
        if not self.check.engine.call("actions", "may-open", _probe.PLATFORM, name):
            return "refused-path"
        return read_file(path, self._max_bytes)

    def run(self, observe: Callable[["_Watch"], Files]) -> Files | Interruption:
        """Observes on a thread, so that the wait can end while a read is stuck in the kernel."""
        observed: Future[Files] = Future()

        def work() -> None:
            try:
                observed.set_result(observe(self))
            except Exception as error:
                observed.set_exception(error)

        try:
            # A daemon, unlike a pool's thread, does not hold up the interpreter's exit.
            Thread(target=work, daemon=True).start()
        except RuntimeError as error:
            raise MemoryError from error
        while not wait([observed], _TICK).done:
            if interruption := self.interruption():
                return interruption
        return observed.result()


def _guarded(
    route: Route,
    cancel: Event | None,
    observe: Callable[[_Watch], Files | Interruption],
    answer: Callable[[Check, Files | Interruption], Report],
) -> Report:
    """Asks the guard, observes, and answers. An answer that comes too late is replaced."""
    check = Check(Engine(), route, _probe.runtime(), _probe.terminal())
    reading = check.guard()
    if reading is None:
        return answer(check, "guarded")
    watch = _Watch(check, field(reading, "max-bytes"), field(reading, "deadline-ms"), cancel)
    files = watch.run(observe)
    interruption = watch.interruption()
    verdict = answer(check, interruption or files)
    late = None if interruption else watch.interruption()
    return answer(check, late) if late else verdict
