"""The values that callers give and get."""

import os
from dataclasses import dataclass
from typing import Literal, TypeAlias, get_args

Platform: TypeAlias = Literal["linux", "macos", "windows"]
Route: TypeAlias = Literal["direct", "terminal", "mcp-stdio", "mcp-review"]
CatalogRoute: TypeAlias = Literal["mcp-stdio", "mcp-review"]
Decision: TypeAlias = Literal["deny", "ask", "allow"]
Format: TypeAlias = Literal["json", "text"]
Path: TypeAlias = str | os.PathLike[str]

Document: TypeAlias = str | bytes
"""A file's exact bytes, or text that stands for its UTF-8."""


@dataclass(frozen=True)
class Report:
    """Exactly what the command prints, and its exit status, which is 0 for a `deny` too."""

    stdout: str
    stderr: str
    status: int


@dataclass(frozen=True)
class Identity:
    """Which evaluator this is: its release, and a plan's `planner_digest`."""

    version: str
    digest: str


def require_one_of(name: str, value: object, literal: object) -> None:
    """Checks a word before the evaluator starts, so that a mistake is not taken for a trap."""
    words = get_args(literal)
    if value not in words:
        raise ValueError(f"{name} must be one of {', '.join(words)}")


def require_bool(name: str, value: object) -> None:
    """So that a string such as "false" does not pass for True."""
    if not isinstance(value, bool):
        raise TypeError(f"{name} must be True or False")


def bytes_of(name: str, document: Document) -> bytes:
    """A lone surrogate stays invalid UTF-8, for the evaluator to refuse."""
    if isinstance(document, str):
        return document.encode(errors="surrogatepass")
    if isinstance(document, bytes):
        return document
    raise TypeError(f"{name} must be str or bytes")
