"""Looking below a project's directory without following links.

Each part of a path is looked at before it is used, and what is opened is compared with what was
seen. That works on every platform, where opening relative to a directory does not.
"""

import hashlib
import os
import stat
from itertools import islice
from pathlib import Path
from typing import Any

from ._facts import Entry, Failure, File, GitOutcome, Read, parents
from ._file import UNREADABLE, Unreadable, failure_of, kind_of, read_file, stream
from ._git import run_git


class DiskProject:
    def __init__(self, target: bytes) -> None:
        """The target itself may be a link. Raises if it cannot be opened."""
        os.scandir(target).close()
        self._root = os.path.realpath(target)
        self._stamps: dict[str, os.stat_result] = {}

    def read(self, path: str, max_bytes: int) -> Read:
        try:
            self._descend(path)
            return read_file(self._locate(path), max_bytes)
        except UNREADABLE as error:
            return failure_of(error)

    def look(self, path: str) -> Entry:
        try:
            self._descend(path)
        except UNREADABLE as error:
            return Entry(path, "failed", failure_of(error))
        return self._entry(path)

    def children(self, path: str, most: int) -> list[Entry] | Failure:
        try:
            before = self._directory(path)
            with os.scandir(self._locate(path)) as listing:
                names = sorted(child.name for child in islice(listing, most))
            children = [self._child(path, name) for name in names]
            return children if os.path.samestat(before, self._directory(path)) else "changed"
        except UNREADABLE as error:
            return failure_of(error)

    def hashed(self, path: str, file: File) -> Entry:
        digest = hashlib.sha256()
        try:
            stream(self._locate(path), self._stamps.pop(path), digest.update)
        except UNREADABLE as error:
            return Entry(path, "failed", failure_of(error))
        return Entry(path, "file", file._replace(sha256=digest.hexdigest()))

    def git(self, run: Any) -> GitOutcome:
        try:
            self._descend(run.folder)
            self._directory(run.folder)
        except UNREADABLE as error:
            return failure_of(error)
        return run_git(Path(os.fsdecode(self._root)), run)

    def tracked(self) -> list[str] | None:
        return None

    def _locate(self, path: str) -> bytes:
        # There, a colon would name another drive or a stream, not a child.
        if os.name == "nt" and ":" in path:
            raise Unreadable("refused-path")
        return os.path.join(self._root, path.encode())

    def _descend(self, path: str) -> None:
        for parent in parents(path):
            self._directory(parent)

    def _directory(self, path: str) -> os.stat_result:
        stamp = os.lstat(self._locate(path))
        if (kind := kind_of(stamp)) != "directory":
            raise Unreadable("link" if kind == "link" else "not-found")
        return stamp

    def _child(self, parent: str, name: bytes) -> Entry:
        try:
            text = name.decode()
        except UnicodeDecodeError:
            return Entry(parent, "foreign-name", name)
        return self._entry(text if parent == "." else f"{parent}/{text}")

    def _entry(self, path: str) -> Entry:
        try:
            stamp = os.lstat(self._locate(path))
            kind = kind_of(stamp)
            if kind == "link":
                return Entry(path, kind, os.readlink(self._locate(path)))
        except UNREADABLE as error:
            return Entry(path, "failed", failure_of(error))
        if kind != "file":
            return Entry(path, kind)
        self._stamps[path] = stamp
        executable = os.name != "nt" and bool(stamp.st_mode & stat.S_IXUSR)
        return Entry(path, kind, File(stamp.st_size, executable))
