"""The route check and the catalog check on documents that the caller holds."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from ._captures import judge, saved
from ._engine import NO_ANSWER, Engine, check_unavailable, document, field, record, report
from ._facts import ActionFiles, CatalogFiles, Interruption, Read, Runtime, Terminal, bounded
from ._types import (
    CatalogRoute,
    Decision,
    Document,
    Platform,
    Report,
    Route,
    bytes_of,
    require_bool,
    require_one_of,
)


class Undecided(Exception):
    """Why there is no decision: a role, a position and a cause. `decide` never quotes input."""


def decide(platform: Platform, policy: Document, request: Document) -> Decision:
    """What `policy` says about `request`.

    Raises `Undecided` if either is malformed or invalid, or the evaluator gave no answer.
    """
    try:
        verdict = _route_verdict("direct", platform, policy, request, terminal=False)
    except NO_ANSWER as error:
        raise Undecided("the evaluator gave no answer") from error
    decision: Decision | None = verdict.decision
    if decision is None:
        raise Undecided(verdict.output.err.rstrip())
    return decision


def evaluate_route(
    route: Route, platform: Platform, policy: Document, request: Document, *, terminal: bool = False
) -> Report:
    """What `holdshort route-check` would print on `platform`, with or without a terminal."""
    require_one_of("route", route, Route)
    try:
        return report(_route_verdict(route, platform, policy, request, terminal).output)
    except NO_ANSWER:
        return check_unavailable("route", route)


def evaluate_catalog(
    route: CatalogRoute,
    platform: Platform,
    catalog: Document,
    files: Mapping[str, Document],
    *,
    terminal: bool = False,
) -> Report:
    """What `holdshort catalog-check` would print. `files` has the paths that the catalog names."""
    require_one_of("route", route, CatalogRoute)
    held = {path: bytes_of("a file", content) for path, content in files.items()}
    try:
        check, max_bytes = _imagined(route, platform, terminal)
        manifest = bounded(bytes_of("catalog", catalog), max_bytes)
        return check.judge_catalog(
            check.read_catalog(manifest, lambda path: bounded(held.get(path), max_bytes))
        )
    except NO_ANSWER:
        return check_unavailable("catalog", route)


@dataclass(frozen=True)
class Check:
    """A check's evaluator, and where the check runs."""

    engine: Engine
    route: Route
    runtime: Runtime
    terminal: Terminal

    def guard(self) -> Any:
        return self.engine.call("actions", "guard", record(**self.runtime._asdict()))

    def judge_route(self, files: ActionFiles | Interruption) -> Any:
        facts = record(
            route=self.route,
            runtime=record(**self.runtime._asdict()),
            terminal=self.terminal,
            observation=files
            if isinstance(files, str)
            else record(policy=document(files.policy), request=document(files.request)),
        )
        return self.engine.call("actions", "route-check", facts)

    def read_catalog(self, manifest: Read, read: Callable[[str], Read]) -> CatalogFiles:
        platform = self.runtime.platform
        entries = self.engine.call("actions", "catalog-entries", platform, document(manifest))
        paths = [(field(entry, "request-path"), field(entry, "policy-path")) for entry in entries]

        def read_all() -> list[ActionFiles]:
            return [ActionFiles(read(request), read(policy)) for request, policy in paths]

        return CatalogFiles(manifest, bound=read_all(), judged=read_all(), confirmed=read_all())

    def judge_catalog(self, files: CatalogFiles | Interruption) -> Report:
        facts: dict[str, object] = {
            "route": self.route,
            "runtime": self.runtime._asdict(),
            "terminal": {"stdin": self.terminal.input, "stderr": self.terminal.errors},
            "observation": files if isinstance(files, str) else _saved_catalog(files),
        }
        return judge(self.engine, "catalog-check", facts)


def _saved_catalog(files: CatalogFiles) -> dict[str, object]:
    def pairs(reads: list[ActionFiles]) -> list[object]:
        return [{"policy": saved(it.policy), "request": saved(it.request)} for it in reads]

    return {
        "manifest": saved(files.manifest),
        "bound": pairs(files.bound),
        "judged": pairs(files.judged),
        "confirmed": pairs(files.confirmed),
    }


def _imagined(route: Route, platform: Platform, terminal: bool) -> tuple[Check, int]:
    """A check by an ordinary process on `platform`, and its limit on a document."""
    require_one_of("platform", platform, Platform)
    require_bool("terminal", terminal)
    check = Check(Engine(), route, Runtime(platform), Terminal(terminal, terminal))
    return check, field(check.guard(), "max-bytes")


def _route_verdict(
    route: Route, platform: Platform, policy: Document, request: Document, terminal: bool
) -> Any:
    held = bytes_of("request", request), bytes_of("policy", policy)
    check, max_bytes = _imagined(route, platform, terminal)
    return check.judge_route(ActionFiles(*(bounded(content, max_bytes) for content in held)))
