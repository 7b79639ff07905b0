"""Help for a document's owner. Unlike a check's report, these results quote the documents."""

from dataclasses import dataclass
from typing import Any

from ._actions import Undecided
from ._engine import NO_ANSWER, Engine, document, evaluator_unavailable, field, record, report
from ._facts import Read, Runtime, bounded
from ._types import Document, Platform, Report, bytes_of, require_bool, require_one_of


@dataclass(frozen=True)
class Position:
    """Both count from 1, and the column counts code points."""

    line: int
    column: int


@dataclass(frozen=True)
class Span:
    """A stretch of a document, up to `end`, and the line where it starts, in three parts."""

    start: Position
    end: Position
    before: str
    marked: str
    after: str


@dataclass(frozen=True)
class Diagnostic:
    """A fault, and in `help` how to mend it.

    `key` is the way to the faulty value, or empty. `span` is None when the fault is the whole
    document's. `earlier` is the earlier of two things that clash.
    """

    message: str
    help: str
    key: str
    span: Span | None
    earlier: Span | None


def explain(
    platform: Platform, policy: Document, request: Document, *, show_env: bool = False
) -> Report:
    """What `holdshort explain policy.json request.json` would print, without its look at the disk.

    Environment values are masked unless `show_env` is given.
    """
    require_one_of("platform", platform, Platform)
    require_bool("show_env", show_env)
    held = {"policy": bytes_of("policy", policy), "request": bytes_of("request", request)}
    runtime = record(**Runtime(platform)._asdict())
    try:
        engine = Engine()
        max_bytes = field(engine.call("actions", "guard", runtime), "max-bytes")
        files = {role: _source(role, bounded(content, max_bytes)) for role, content in held.items()}
        facts = record(runtime=runtime, files=record(**files), presence=None, show_env=show_env)
        return report(engine.call("authoring", "explain", facts).output)
    except NO_ANSWER as error:
        return evaluator_unavailable(error)


def validate(platform: Platform, document: Document) -> list[Diagnostic]:
    """Every fault of any document that Holdshort reads, which it recognises by its content.

    A valid one has none. The files that a catalog names are not checked. Raises `Undecided` if the
    evaluator gave no answer.
    """
    require_one_of("platform", platform, Platform)
    content = bytes_of("document", document)
    try:
        engine = Engine()
        read = bounded(content, engine.call("authoring", "max-document-bytes"))
        found = engine.call("authoring", "validate", platform, _source("document", read), [])
    except NO_ANSWER as error:
        raise Undecided("the evaluator gave no answer") from error
    return [
        Diagnostic(it.message, it.help, it.key, _span(it.span), _span(it.earlier))
        for validation in found
        for it in validation.diagnostics
    ]


def _source(name: str, read: Read) -> object:
    return record(path=f"{name}.json", document=document(read), real_path=None)


def _span(span: Any) -> Span | None:
    if span is None:
        return None
    start, end = (Position(it.line, it.column) for it in (span.start, span.end))
    return Span(start, end, span.before, span.marked, span.after)
