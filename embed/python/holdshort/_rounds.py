"""The rounds of queries that one decision on shell strings or on a hook's event takes."""

import json
from typing import Any

from ._engine import Engine
from ._probe import PLATFORM
from ._queries import Query, observe

# An instance's memory never shrinks, so one that was given more than this is not kept.
_KEPT_LENGTH = 2 << 20

_idle: list[Engine] = []


def call(interface: str, name: str, request: str | None = None) -> Any:
    """Calls an instance that is kept between decisions, unless the call fails."""
    try:
        engine = _idle.pop()
    except IndexError:
        engine = Engine()
    arguments = () if request is None else (request,)
    result = engine.call(interface, name, *arguments)
    if not _idle and len(request or "") <= _KEPT_LENGTH:
        _idle.append(engine)
    return result


class Rounds:
    """One decision's facts. None is kept for the next."""

    def __init__(self, directory: str, choices: str) -> None:
        """`choices` are the project and the rules, as members of a JSON object."""
        self.asked: list[Query] = []
        self._setting = f'{{"platform":"{PLATFORM}","directory":{json.dumps(directory)},{choices}}}'
        self._observed: list[str] = []

    def observe(self, queries: list[Query]) -> None:
        if queries:
            self._observed.append(json.dumps(observe(queries))[1:-1])
            self.asked += queries

    def next(self, task: object) -> Any:
        """Calls the evaluator, observes what it asks for, and gives its reply."""
        request = (
            f'{{"setting":{self._setting},"task":{json.dumps(task)},'
            f'"observations":[{",".join(self._observed)}]}}'
        )
        reply = json.loads(call("embedding", "round", request))
        self.observe(reply["queries"])
        return reply
