"""Replay, which is also how bulky facts reach the evaluator.

wasmtime converts records and lists one value at a time, in Python. A catalog's 49 documents or a
project's entries cross far faster as the text of a capture, and the same judge answers.
"""

import json
from base64 import b64encode

from ._engine import NO_ANSWER, Engine, document, evaluator_unavailable, report
from ._facts import Entry, File, Read, bounded
from ._types import Document, Identity, Report, bytes_of


def identify() -> Identity:
    """Which evaluator this package holds."""
    identity = Engine().call("about", "identify")
    return Identity(identity.version, identity.digest)


def replay(capture: Document) -> Report:
    """What the captured command printed, or a diagnostic if the capture is damaged."""
    content = bytes_of("capture", capture)
    try:
        engine = Engine()
        read = bounded(content, engine.call("captures", "max-capture-bytes"))
        return report(engine.call("captures", "replay", document(read)))
    except NO_ANSWER as error:
        return evaluator_unavailable(error)


def judge(engine: Engine, command: str, facts: dict[str, object]) -> Report:
    capture = {
        "format_version": 1,
        "kind": "capture",
        "evaluator": vars(engine.call("about", "identify")),
        "command": command,
        "facts": facts,
    }
    text = json.dumps(capture, ensure_ascii=False, separators=(",", ":"))
    return report(engine.call("captures", "replay", document(text.encode())))


def saved(read: Read) -> dict[str, str]:
    return {"failure": read} if isinstance(read, str) else {"base64": b64encode(read).decode()}


def saved_entry(entry: Entry) -> dict[str, object]:
    fields: dict[str, object] = {"path": entry.path, "kind": entry.kind}
    match entry.detail:
        case File(size, executable, sha256):
            fields.update(size=size, executable=executable, digest=sha256 and f"sha256:{sha256}")
        case bytes(content):
            fields["target" if entry.kind == "link" else "name"] = saved(content)
        case str(failure):
            fields["failure"] = failure
    return fields
