"""What a host observes, in the words of the WIT."""

from typing import Literal, NamedTuple, TypeAlias

Failure: TypeAlias = Literal[
    "not-found",
    "permission-denied",
    "link",
    "directory",
    "special",
    "too-large",
    "changed",
    "refused-path",
    "exhausted",
    "other",
]
Interruption: TypeAlias = Literal["guarded", "timed-out", "cancelled"]
Read: TypeAlias = bytes | Failure


class Runtime(NamedTuple):
    platform: str
    permission_runtime: bool = False
    child_logging: bool = False


class Terminal(NamedTuple):
    input: bool
    errors: bool


class ActionFiles(NamedTuple):
    request: Read
    policy: Read


class CatalogFiles(NamedTuple):
    manifest: Read
    bound: list[ActionFiles]
    judged: list[ActionFiles]
    confirmed: list[ActionFiles]


class File(NamedTuple):
    size: int
    executable: bool
    sha256: str | None = None


class Entry(NamedTuple):
    """`detail` is a file's facts, a link's target, a foreign name or a failure."""

    path: str
    kind: Literal["directory", "file", "link", "special", "skipped", "foreign-name", "failed"]
    detail: File | bytes | Failure | None = None


class Exited(NamedTuple):
    status: int
    out: Read
    err: str


class Unfinished(NamedTuple):
    why: str


GitOutcome: TypeAlias = Exited | Unfinished | Failure
"""A failure says why the folder could not be opened."""


class GitAnswer(NamedTuple):
    folder: str
    topic: str
    outcome: GitOutcome


def bounded(content: bytes | None, max_bytes: int) -> Read:
    """Bytes past the evaluator's limit are not copied into it."""
    if content is None:
        return "not-found"
    return "too-large" if len(content) > max_bytes else content


def parents(path: str) -> list[str]:
    """The folders above `path`, outermost first, without the target."""
    return [path[:index] for index, character in enumerate(path) if character == "/"]
