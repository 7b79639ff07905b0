"""Answering the evaluator's queries about this machine.

Paths reach the system as bytes, so that the locale cannot change what they name.
"""

import os
from pathlib import PurePath
from typing import Any

from wasmtime.component import Record, Variant

from ._engine import document, record
from ._file import UNREADABLE, Unreadable, failure_of, kind_of, read_file

# Linux gives up after as many.
_MAX_LINKS = 40


def working_directory() -> str:
    """Empty if there is none, which the evaluator refuses."""
    try:
        return _spelled(os.getcwdb().decode())
    except UNREADABLE:
        return ""


def answer(query: Any) -> object:
    """wasmtime tells the cases of an answer apart by their types."""
    try:
        match query.tag:
            case "variable":
                return _variable(query.payload)
            case "modified":
                return document(b"%d" % os.stat(query.payload.encode()).st_mtime_ns)
            case "read":
                return _read(query.payload.path.encode(), query.payload.limit)
            case "resolve":
                return _resolve(query.payload)
            case "list-folder":
                return _list(query.payload.path.encode(), query.payload.limit)
    except UNREADABLE as error:
        return failure_of(error)
    return "other"


def _spelled(path: str) -> str:
    return path.removeprefix("\\\\?\\").replace("\\", "/") if os.name == "nt" else path


def _variable(name: str) -> Variant:
    if name not in os.environ:
        raise Unreadable("not-found")
    return document(os.fsencode(os.environ[name]))


def _read(path: bytes, limit: int) -> Variant:
    read = read_file(path, limit)
    if isinstance(read, str) and read == "link":
        read = read_file(os.path.realpath(path, strict=True), limit)
    return document(read)


def _resolve(path: str) -> Record:
    """`realpath` does not tell which links it followed."""
    real, kind = PurePath(), "directory"
    rest = list(reversed(PurePath(path).parts))
    links: list[str] = []
    while rest:
        name = rest.pop()
        # pathlib keeps two leading slashes, which the kernel reads as one.
        real = real.parent if name == ".." else real / ("/" if name == "//" else name)
        kind = _kind_at(str(real).encode())
        if kind == "link":
            if len(links) == _MAX_LINKS:
                raise Unreadable("other")
            links.append(_spelled(str(real)))
            rest += reversed(PurePath(_spelled(os.readlink(str(real).encode()).decode())).parts)
            real, kind = real.parent, "directory"
    return record(path=_spelled(str(real)), kind=kind, links=links)


def _kind_at(path: bytes) -> str:
    try:
        stamp = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "missing"
    kind = kind_of(stamp)
    return "executable" if kind == "file" and (os.name == "nt" or stamp.st_mode & 0o111) else kind


def _list(path: bytes, limit: int) -> list[Record]:
    names: list[Record] = []
    with os.scandir(path) as entries:
        for entry in entries:
            if len(names) == limit:
                raise Unreadable("too-large")
            is_file = os.name != "nt" and entry.is_file(follow_symlinks=False)
            kind = "file" if is_file else kind_of(entry.stat(follow_symlinks=False))
            names.append(record(name=entry.name.decode(), kind=kind))
    return names
