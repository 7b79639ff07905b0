"""Command rules: asking the evaluator about shell strings."""

import json
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Literal, TypeAlias

from ._actions import Undecided
from ._engine import NO_ANSWER, evaluator_unavailable
from ._facts import bounded
from ._queries import Query, as_bytes, working_directory
from ._rounds import Rounds, call
from ._types import Document, Path, Report, bytes_of, require_bool

CommandDecision: TypeAlias = Literal["allow", "defer", "ask", "deny"]
"""What command rules say about a shell string, from least to most grave."""

Place: TypeAlias = Literal["sandbox", "outside"]
"""Where a shell string would run."""

_String: TypeAlias = tuple[str, str | None]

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


class CommandRules:
    """Command rules, loaded once for many decisions.

    With neither `rules` nor `rules_file`, they are the user's joined with the project's. With
    `sandbox`, strings are judged as by `decide --sandbox`, and each verdict has a place.

    Each decision looks at the files and the environment anew, and runs nothing. That includes the
    rules files, which are parsed again only if they have changed.
    """

    def __init__(
        self,
        *,
        rules: Document | None = None,
        rules_file: Path | None = None,
        project: Path | None = None,
        sandbox: bool = False,
    ) -> None:
        require_bool("sandbox", sandbox)
        if rules is not None and rules_file is not None:
            raise ValueError("give rules or rules_file, not both")
        source: object = "usual" if rules_file is None else {"file": _anchored(rules_file)}
        if rules is not None:
            given = bytes_of("rules", rules)
            source = {"given": as_bytes(bounded(given, _limit("authoring", "max-document-bytes")))}
        self._choices = json.dumps({"project": _anchored(project), "rules": source})[1:-1]
        self._sandbox = sandbox
        # A directory, and what nearly every decision there asks. Each starts with fresh answers.
        self._standing: tuple[str | None, list[Query]] = (None, [])

    def decide(self, command: str, cwd: Path | None = None) -> CommandVerdict:
        """`holdshort decide`: judges a shell string that would start in `cwd`.

        Raises `Undecided` if the rules or the project are unusable, or the evaluator fails.
        """
        [verdict] = self._together([(_text(command), _path(cwd))])
        return verdict

    def decide_all(
        self, commands: Iterable[str | tuple[str, Path]], cwd: Path | None = None
    ) -> list[CommandVerdict]:
        """As `decide` for each string, or pair of a string and its directory, in less time."""
        if isinstance(commands, str):
            raise TypeError("commands must be several strings, and not one")
        pairs = (it if isinstance(it, tuple) else (it, cwd) for it in commands)
        strings = [(_text(command), _path(start)) for command, start in pairs]
        return [verdict for group in _groups(strings) for verdict in self._together(group)]

    def answer_hook(self, agent: str, event: Document) -> Report:
        """What `holdshort hook AGENT` answers to an event. Pass all of the report on to the agent.

        The package confines no command, takes no checkpoint and runs no check. So no answer counts
        on a sandbox, a command that would destroy a file gets `ask`, and a stop is sent back if
        the project has checks. Any failure gives status 2, which blocks.
        """
        agent, given = _text(agent, "agent"), bytes_of("event", event)
        try:
            read = bounded(given, _limit("hooks", "max-event-bytes"))
            task, rounds = {"hook": {"agent": agent, "event": as_bytes(read)}}, self._start()
            while not (reply := rounds.next(task))["output"]:
                if not reply["queries"]:
                    raise Undecided("it asked for nothing")
            return Report(*reply["output"])
        except (Undecided, *NO_ANSWER) as error:
            return evaluator_unavailable(error.__cause__ or error)

    def _start(self) -> Rounds:
        directory, (known, queries) = working_directory(), self._standing
        rounds = Rounds(directory, self._choices)
        if directory == known:
            rounds.observe(queries)
            return rounds
        # If it refuses, so will the decision.
        while rounds.next({"decide": {"sandbox": False, "strings": []}})["queries"]:
            pass
        self._standing = directory, rounds.asked.copy()
        return rounds

    def _together(self, strings: list[_String]) -> list[CommandVerdict]:
        waiting = dict(enumerate(strings))
        decided: dict[int, CommandVerdict] = {}
        try:
            rounds = self._start()
            while waiting:
                task = {"sandbox": self._sandbox, "strings": list(waiting.values())}
                reply = rounds.next({"decide": task})
                if reply["refusal"] is not None:
                    raise Undecided(reply["refusal"])
                for index, verdict in zip(list(waiting), reply["verdicts"], strict=True):
                    if verdict:
                        decision, reason, report, notes = verdict
                        place = json.loads(report)["place"] if self._sandbox else None
                        decided[index] = CommandVerdict(decision, reason, report, notes, place)
                        del waiting[index]
                if waiting and not reply["queries"]:
                    raise Undecided("the evaluator gave no answer")
        except NO_ANSWER as error:
            raise Undecided("the evaluator gave no answer") from error
        return [decided[index] for index in range(len(strings))]


def decide_command(
    command: str,
    *,
    rules: Document | None = None,
    rules_file: Path | None = None,
    project: Path | None = None,
    cwd: Path | None = None,
    sandbox: bool = False,
) -> CommandVerdict:
    """`CommandRules.decide`, for a caller that keeps no rules."""
    loaded = _loaded(rules, _anchored(rules_file), _anchored(project), sandbox)
    return loaded.decide(command, cwd)


def decide_commands(
    commands: Iterable[str | tuple[str, Path]],
    *,
    rules: Document | None = None,
    rules_file: Path | None = None,
    project: Path | None = None,
    cwd: Path | None = None,
    sandbox: bool = False,
) -> list[CommandVerdict]:
    """`CommandRules.decide_all`, for a caller that keeps no rules."""
    loaded = _loaded(rules, _anchored(rules_file), _anchored(project), sandbox)
    return loaded.decide_all(commands, cwd)


@lru_cache(maxsize=4, typed=True)
def _loaded(
    rules: Document | None, rules_file: str | None, project: str | None, sandbox: bool
) -> CommandRules:
    return CommandRules(rules=rules, rules_file=rules_file, project=project, sandbox=sandbox)


@cache
def _limit(interface: str, name: str) -> int:
    try:
        return int(call(interface, name))
    except NO_ANSWER as error:
        raise Undecided("the evaluator gave no answer") from error


def _text(text: str, name: str = "command") -> str:
    """Raises `ValueError` for a lone surrogate."""
    if not isinstance(text, str):
        raise TypeError(f"{name} must be str")
    return text.encode().decode()


def _path(path: Path | None) -> str | None:
    """Raises `ValueError` unless it is UTF-8."""
    return None if path is None else os.fsencode(path).decode()


def _anchored(path: Path | None) -> str | None:
    """So that a later change of directory does not lead to other rules."""
    text = _path(path)
    return None if text is None else os.path.join(working_directory(), text)


def _groups(strings: list[_String]) -> Iterator[list[_String]]:
    group: list[_String] = []
    length = 0
    for string in strings:
        group.append(string)
        length += len(string[0])
        if len(group) == _MAX_INPUTS or length >= _MAX_LENGTH:
            yield group
            group, length = [], 0
    if group:
        yield group
