"""Command rules: asking the evaluator about shell strings."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from wasmtime.component import Record

from ._actions import Undecided
from ._engine import NO_ANSWER, Engine, document, record
from ._facts import bounded
from ._probe import PLATFORM
from ._queries import answer, working_directory
from ._types import Document, Path, bytes_of

CommandDecision: TypeAlias = Literal["allow", "defer", "ask", "deny"]
"""What command rules say about a shell string, from least to most grave."""

Place: TypeAlias = Literal["sandbox", "outside"]
"""Where a shell string would run."""

# About so many strings, or so much of them, are decided together, as in the command.
_MAX_INPUTS = 256
_MAX_LENGTH = 64 << 10


@dataclass(frozen=True)
class CommandVerdict:
    """A decision on one shell string."""

    decision: CommandDecision
    """The gravest decision of any part."""
    reason: str
    """One line that names the deciding part, and is safe to show."""
    json: str
    """What `holdshort decide --format json` prints: every part, with its span and reason."""
    notes: str
    """What the user should be told about the rules files, or nothing."""
    place: Place | None = None
    """With `sandbox`, where it would run. An `allow` for the sandbox holds nowhere else."""


def decide_command(
    command: str,
    *,
    rules: Document | None = None,
    rules_file: Path | None = None,
    project: Path | None = None,
    cwd: Path | None = None,
    sandbox: bool = False,
) -> CommandVerdict:
    """`holdshort decide`: judges a shell string that would start in `cwd`, and runs nothing.

    With neither `rules` nor `rules_file`, the rules are the user's joined with the project's.
    With `sandbox`, it judges as `decide --sandbox` does, and says where the string would run.
    Raises `Undecided` if the rules or the project cannot be used, or the evaluator gave no answer.
    """
    [verdict] = decide_commands(
        [_text(command)],
        rules=rules,
        rules_file=rules_file,
        project=project,
        cwd=cwd,
        sandbox=sandbox,
    )
    return verdict


def decide_commands(
    commands: Iterable[str | tuple[str, Path]],
    *,
    rules: Document | None = None,
    rules_file: Path | None = None,
    project: Path | None = None,
    cwd: Path | None = None,
    sandbox: bool = False,
) -> list[CommandVerdict]:
    """As `decide_command` for each string, or pair of a string and its directory, in less time."""
    if isinstance(commands, str):
        raise TypeError("commands must be several strings, and not one")
    if not isinstance(sandbox, bool):
        raise TypeError("sandbox must be True or False")
    if rules is not None and rules_file is not None:
        raise ValueError("give rules or rules_file, not both")
    pairs = (it if isinstance(it, tuple) else (it, cwd) for it in commands)
    strings = [(_text(command), _path(start)) for command, start in pairs]
    given = None if rules is None else bytes_of("rules", rules)
    # wasmtime tells the sources apart by their types: nothing, a path or a document.
    source: object = _path(rules_file)
    setting = {"platform": PLATFORM, "directory": working_directory(), "project": _path(project)}
    try:
        engine = Engine()
        if given is not None:
            source = document(bounded(given, engine.call("authoring", "max-document-bytes")))
        facts = {**setting, "rules": source, "style": "json"}
        return [
            it for inputs in _groups(strings) for it in _together(engine, facts, inputs, sandbox)
        ]
    except NO_ANSWER as error:
        raise Undecided("the evaluator gave no answer") from error


def _text(command: str) -> str:
    """Raises `ValueError` for a lone surrogate."""
    if not isinstance(command, str):
        raise TypeError("command must be str")
    return command.encode().decode()


def _path(path: Path | None) -> str | None:
    """Raises `ValueError` unless it is UTF-8."""
    return None if path is None else os.fsencode(path).decode()


def _groups(strings: list[tuple[str, str | None]]) -> Iterator[list[Record]]:
    inputs: list[Record] = []
    length = 0
    for text, cwd in strings:
        inputs.append(record(text=text, cwd=cwd))
        length += len(text)
        if len(inputs) == _MAX_INPUTS or length >= _MAX_LENGTH:
            yield inputs
            inputs, length = [], 0
    if inputs:
        yield inputs


def _together(
    engine: Engine, setting: dict[str, object], inputs: list[Record], sandbox: bool
) -> list[CommandVerdict]:
    waiting = dict(enumerate(inputs))
    decided: dict[int, CommandVerdict] = {}
    observations: list[Record] = []
    while waiting:
        facts = record(**setting, inputs=list(waiting.values()), observations=observations)
        result = engine.call("commands", "decide-sandboxed" if sandbox else "decide", facts)
        if result.tag != "ok":
            raise Undecided(result.payload.reason)
        step = result.payload
        for index, it in zip(list(waiting), step.verdicts, strict=True):
            if it is not None:
                place = json.loads(it.output.out)["place"] if sandbox else None
                decided[index] = CommandVerdict(
                    it.decision, it.reason, it.output.out, it.output.err, place
                )
                del waiting[index]
        if waiting and not step.queries:
            raise Undecided("the evaluator gave no answer")
        observations += [record(query=query, answer=answer(query)) for query in step.queries]
    return [decided[index] for index in range(len(inputs))]
