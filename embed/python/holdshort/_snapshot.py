"""Two walks over a project's inputs: one for the digests, and one to see that they still hold."""

from typing import Any, Protocol

from wasmtime.component import Record, Variant

from ._engine import Engine, field, record
from ._facts import Entry, Failure, File, GitOutcome, Read


class Project(Protocol):
    def read(self, path: str, max_bytes: int) -> Read: ...
    def look(self, path: str) -> Entry: ...
    def children(self, path: str, most: int) -> list[Entry] | Failure: ...
    def hashed(self, path: str, file: File) -> Entry: ...
    def git(self, run: Any) -> GitOutcome: ...
    def tracked(self) -> list[str] | None:
        """Its files and links, if it is held in memory. Otherwise git says what is tracked."""


def snapshot(engine: Engine, project: Project, scope: Any) -> tuple[list[Entry], list[str]]:
    """The entries that were found, and the paths that changed meanwhile."""
    walker = _Walker(engine, project, scope)
    first, complete = walker.walk()
    if not complete:
        return first, []
    second, complete = walker.walk()
    if not complete:
        return second, []
    return first, differences(first, second)


def differences(first: list[Entry], second: list[Entry]) -> list[str]:
    # A walk goes on past a name that is not UTF-8 only if it is excluded.
    excluded = ("skipped", "foreign-name")
    return sorted({it.path for it in set(first) ^ set(second) if it.kind not in excluded})


class _Walker:
    def __init__(self, engine: Engine, project: Project, scope: Any) -> None:
        self._engine, self._project, self._scope = engine, project, scope
        self._selections: dict[object, Any] = {}

    def walk(self) -> tuple[list[Entry], bool]:
        """Lists a level at a time, then reads. It is incomplete if anything stopped or failed."""
        found: list[Entry] = []
        wanted: list[tuple[int, File]] = []
        tally = record(entries=0, excluded=0, file_bytes=0, path_bytes=0, matching_work=0)
        level = [self._project.look(root) for root in self._scope.roots]
        while level:
            selection = self._select(tally, level)
            if selection is None:
                return found + level, False
            room = field(self._scope, "max-listed") + 1 - len(found) - len(level)
            below: list[Entry] = []
            for entry, step in zip(level, selection.steps, strict=True):
                if step == "read" and isinstance(entry.detail, File):
                    wanted.append((len(found), entry.detail))
                found.append(Entry(entry.path, "skipped") if step == "skip" else entry)
                if step == "enter":
                    children = self._project.children(entry.path, max(0, room - len(below)))
                    if isinstance(children, str):
                        found[-1] = Entry(entry.path, "failed", children)
                    else:
                        below += children
            level, tally = below, selection.tally
        if not _any_failed(found):
            for index, file in wanted:
                found[index] = self._project.hashed(found[index].path, file)
        return found, not _any_failed(found)

    def _select(self, tally: Record, level: list[Entry]) -> Any:
        """A guide is pure and a level is slow to pass, so the second walk reuses what it can."""
        asked = (*vars(tally).values(), *level)
        if asked not in self._selections:
            entries = [record(path=entry.path, node=_node(entry)) for entry in level]
            answer = self._engine.call("tree", "select", self._scope, tally, entries)
            self._selections[asked] = answer
        return self._selections[asked]


def _any_failed(entries: list[Entry]) -> bool:
    return any(entry.kind == "failed" for entry in entries)


def _node(entry: Entry) -> Variant:
    if isinstance(file := entry.detail, File):
        # `content` has no two cases of one Python type, so wasmtime takes `unread` as None.
        return Variant("file", record(size=file.size, executable=file.executable, content=None))
    return Variant(entry.kind, entry.detail)
