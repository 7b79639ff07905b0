"""A project that is held in memory."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ._facts import Entry, Failure, File, GitOutcome, Read, Unfinished, bounded, parents
from ._types import Document, bytes_of


@dataclass(frozen=True)
class Executable:
    """A file with its owner's execute bit."""

    content: Document


@dataclass(frozen=True)
class Link:
    """A symbolic link."""

    target: str


@dataclass(frozen=True)
class Directory:
    """A directory, which only needs naming if it is empty."""


TreeEntry: TypeAlias = Document | Executable | Link | Directory
"""What is at a path of a project. A bare document is a plain file."""


class HeldProject:
    def __init__(self, tree: Mapping[str, TreeEntry]) -> None:
        self._entries = {".": Entry(".", "directory")}
        self._children: defaultdict[str, list[Entry]] = defaultdict(list)
        self._contents: dict[str, bytes] = {}
        for path, held in tree.items():
            if {b"", b".", b".."} & set(path.encode().split(b"/")):
                raise ValueError(f"{path!r} must be written as in 'src/main.py'")
            for parent in parents(path):
                self._add(Entry(parent, "directory"))
            self._add(self._entry(path, held))

    def read(self, path: str, max_bytes: int) -> Read:
        entry = self.look(path)
        if entry.kind == "file":
            return bounded(self._contents[path], max_bytes)
        if isinstance(entry.detail, str):
            return entry.detail
        return "link" if entry.kind == "link" else "directory"

    def look(self, path: str) -> Entry:
        above = (self._entries.get(parent) for parent in parents(path))
        linked = any(entry and entry.kind == "link" for entry in above)
        return self._entries.get(path) or Entry(path, "failed", "link" if linked else "not-found")

    def children(self, path: str, most: int) -> list[Entry] | Failure:
        return self._children[path][:most]

    def hashed(self, path: str, file: File) -> Entry:
        digest = hashlib.sha256(self._contents[path])
        return Entry(path, "file", file._replace(sha256=digest.hexdigest()))

    def git(self, run: object) -> GitOutcome:
        return Unfinished("the project is in memory")

    def tracked(self) -> list[str] | None:
        return [path for path, entry in self._entries.items() if entry.kind != "directory"]

    def _entry(self, path: str, held: TreeEntry) -> Entry:
        name = f"the entry {path!r}"
        if isinstance(held, Directory):
            return Entry(path, "directory")
        if isinstance(held, Link):
            return Entry(path, "link", bytes_of(name, held.target))
        content = bytes_of(name, held.content if isinstance(held, Executable) else held)
        self._contents[path] = content
        return Entry(path, "file", File(len(content), isinstance(held, Executable)))

    def _add(self, entry: Entry) -> None:
        known = self._entries.setdefault(entry.path, entry)
        if known is entry:
            self._children[entry.path.rpartition("/")[0] or "."].append(entry)
        elif known != entry:
            raise ValueError(f"{entry.path!r} has entries below it, and is no directory")
