"""The bounded reader. Paths are bytes, so that the locale cannot change what they name."""

import errno
import os
import stat
from collections.abc import Callable
from typing import Literal

from ._facts import Failure, Read

_CHUNK_BYTES = 256 << 10
# It does not block, even if a FIFO has just taken the file's place.
_OPEN = os.O_RDONLY | sum(
    getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_NOCTTY", "O_BINARY")
)
# On Windows, a reparse point that leads elsewhere, as a junction does and OneDrive's files do not.
_NAME_SURROGATE = 0x2000_0000
_FAILURES: dict[int | None, Failure] = {
    errno.ENOENT: "not-found",
    errno.ENOTDIR: "not-found",
    errno.EACCES: "permission-denied",
    errno.EPERM: "permission-denied",
    errno.EISDIR: "directory",
    errno.ELOOP: "link",
    errno.EMFILE: "exhausted",
    errno.ENFILE: "exhausted",
    errno.ENOMEM: "exhausted",
}

# A NUL in a path is a ValueError.
UNREADABLE = (OSError, ValueError)


class Unreadable(OSError):
    """A failure that the host found itself, where the system reported none."""

    def __init__(self, failure: Failure) -> None:
        super().__init__(failure)
        self.failure = failure


def failure_of(error: Exception) -> Failure:
    if isinstance(error, Unreadable):
        return error.failure
    return _FAILURES.get(getattr(error, "errno", None), "other")


def kind_of(stamp: os.stat_result) -> Literal["file", "directory", "link", "special"]:
    if stat.S_ISLNK(stamp.st_mode) or getattr(stamp, "st_reparse_tag", 0) & _NAME_SURROGATE:
        return "link"
    if stat.S_ISDIR(stamp.st_mode):
        return "directory"
    return "file" if stat.S_ISREG(stamp.st_mode) else "special"


def read_file(path: bytes, max_bytes: int) -> Read:
    """Links among the file's parents are followed, and it is none itself."""
    try:
        before = os.lstat(path)
        kind = kind_of(before)
        if kind != "file":
            return kind
        if before.st_size > max_bytes:
            return "too-large"
        chunks: list[bytes] = []
        stream(path, before, chunks.append)
    except UNREADABLE as error:
        return failure_of(error)
    return b"".join(chunks)


def stream(path: bytes, before: os.stat_result, take: Callable[[bytes], None]) -> None:
    """Hands a file to `take` in chunks. It raises unless the file ends up as `before` says."""
    descriptor = os.open(path, _OPEN)
    try:
        remaining = before.st_size
        while remaining > 0 and (chunk := os.read(descriptor, min(remaining, _CHUNK_BYTES))):
            take(chunk)
            remaining -= len(chunk)
        # Files under /proc claim to be empty and are not.
        understated = before.st_size == 0 and os.read(descriptor, 1)
        if remaining or understated or _state(os.fstat(descriptor)) != _state(before):
            raise Unreadable("changed")
    finally:
        os.close(descriptor)


def _state(stamp: os.stat_result) -> tuple[int, ...]:
    # On Windows, these two can be one thing for a path and another for a descriptor.
    on_unix = () if os.name == "nt" else (stamp.st_dev, stamp.st_ctime_ns)
    return stamp.st_ino, stamp.st_size, stamp.st_mtime_ns, *on_unix
