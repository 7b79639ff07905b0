"""Answering the evaluator's queries about this machine, in the JSON of its `embedding.round`.

Paths reach the system as bytes, so that the locale cannot change what they name.
"""

import os
from base64 import b64encode
from typing import TypeAlias

from ._facts import Read
from ._file import UNREADABLE, Unreadable, failure_of, kind_of, read_file

Query: TypeAlias = tuple[str, str, int]
"""Its sort, its name or path, and its limit."""

# Linux gives up after as many.
_MAX_LINKS = 40


def working_directory() -> str:
    """Empty if there is none, which the evaluator refuses."""
    try:
        return _spelled(os.getcwdb().decode())
    except UNREADABLE:
        return ""


def observe(queries: list[Query]) -> list[tuple[Query, object]]:
    """Answers one round's queries, whose paths mostly share their folders."""
    seen: dict[str, str] = {}
    return [(query, _answer(query, seen)) for query in queries]


def as_bytes(read: Read) -> dict[str, str]:
    if isinstance(read, str):
        return {"failure": read}
    try:
        return {"text": read.decode()}
    except UnicodeDecodeError:
        return {"base64": b64encode(read).decode()}


def _answer(query: Query, seen: dict[str, str]) -> object:
    sort, subject, limit = query
    try:
        match sort:
            case "resolve":
                return _resolve(subject, seen)
            case "variable":
                value = os.environ.get(subject)
                return as_bytes("not-found" if value is None else os.fsencode(value))
            case "modified":
                return {"text": str(os.stat(subject.encode()).st_mtime_ns)}
            case "read":
                return as_bytes(_read(subject.encode(), limit))
            case "list-folder":
                return {"names": _list(subject.encode(), limit)}
    except UNREADABLE as error:
        return as_bytes(failure_of(error))
    return as_bytes("other")


def _spelled(path: str) -> str:
    return path.removeprefix("\\\\?\\").replace("\\", "/") if os.name == "nt" else path


def _read(path: bytes, limit: int) -> Read:
    read = read_file(path, limit)
    if isinstance(read, str) and read == "link":
        return read_file(os.path.realpath(path, strict=True), limit)
    return read


def _resolve(path: str, seen: dict[str, str]) -> object:
    """`realpath` does not tell which links it followed, and pathlib takes ten times as long."""
    drive, names = os.path.splitdrive(path)
    # `real` is what lies below the drive, with a `/` before each name.
    real, kind, rest = "", "directory", names.split("/")[::-1]
    links: list[str] = []
    while rest:
        name = rest.pop()
        if name in ("", "."):
            continue
        real = real.rpartition("/")[0] if name == ".." else f"{real}/{name}"
        if kind == "missing" and name != "..":
            continue
        here = drive + (real or "/")
        kind = seen.get(here) or seen.setdefault(here, _kind_at(here.encode()))
        if kind == "link":
            if len(links) == _MAX_LINKS:
                raise Unreadable("other")
            links.append(here)
            to_drive, target = os.path.splitdrive(_spelled(os.readlink(here.encode()).decode()))
            rest += target.split("/")[::-1]
            real = "" if target.startswith("/") else real.rpartition("/")[0]
            drive, kind = to_drive or drive, "directory"
    whole = drive + (real or "/")
    return kind if whole == path and not links else {"resolved": (whole, kind, links)}


def _kind_at(path: bytes) -> str:
    try:
        stamp = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    kind = kind_of(stamp)
    return "executable" if kind == "file" and (os.name == "nt" or stamp.st_mode & 0o111) else kind


def _list(path: bytes, limit: int) -> list[tuple[str, str]]:
    names: list[tuple[str, str]] = []
    with os.scandir(path) as entries:
        for entry in entries:
            if len(names) == limit:
                raise Unreadable("too-large")
            is_file = os.name != "nt" and entry.is_file(follow_symlinks=False)
            kind = "file" if is_file else kind_of(entry.stat(follow_symlinks=False))
            names.append((entry.name.decode(), kind))
    return names
