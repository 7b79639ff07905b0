"""`checks plan`, on disk or in memory. Only the digests of files cross into the evaluator."""

import os
from collections.abc import Mapping

from ._captures import judge, saved, saved_entry
from ._disk import DiskProject
from ._engine import NO_ANSWER, Engine, document, evaluator_unavailable, field
from ._facts import Entry
from ._file import UNREADABLE, failure_of
from ._held import HeldProject, TreeEntry
from ._snapshot import Project, snapshot
from ._sources import listed_snapshot
from ._types import Format, Path, Report, require_one_of


def plan_checks(
    target: Path = ".", *, config: str | None = None, format: Format = "json"
) -> Report:
    """`holdshort checks plan`: a project's checks, and the digests of their inputs.

    `config` is relative to `target`, and defaults to `.agentic/checks.json`.
    """
    path = os.fsencode(target)
    project: Project | Entry
    try:
        project = DiskProject(path)
    except UNREADABLE as error:
        project = Entry(path.decode(errors="replace"), "failed", failure_of(error))
    return _plan(project, config, format)


def evaluate_plan(
    tree: Mapping[str, TreeEntry], *, config: str | None = None, format: Format = "json"
) -> Report:
    """What `holdshort checks plan` would print for a folder that holds exactly `tree`.

    Its keys are paths with `/` between the parts, the policy's included. The folders above them
    are implied. For scope `git`, all of it counts as tracked.
    """
    return _plan(HeldProject(tree), config, format)


def _plan(project: Project | Entry, config: str | None, style: Format) -> Report:
    """`project` is a failed entry if the target could not be opened."""
    require_one_of("format", style, Format)
    if not isinstance(config, str | None):
        raise TypeError("config must be a str, with `/` between its parts")
    facts: dict[str, object] = {
        "style": style,
        "target_failure": project.detail if isinstance(project, Entry) else None,
        "config": config,
        "policy": saved("other"),
        "working_directories": [saved_entry(project)] if isinstance(project, Entry) else [],
        "entries": [],
        "changed": [],
        "policy_again": saved("other"),
    }
    try:
        engine = Engine()
        if not isinstance(project, Entry):
            facts |= _observe(engine, project, config)
        return judge(engine, "checks plan", facts)
    except NO_ANSWER as error:
        return evaluator_unavailable(error)


def _observe(engine: Engine, project: Project, config: str | None) -> dict[str, object]:
    wanted = engine.call("checks", "locate-policy", config)
    if wanted is None:
        return {}
    policy = project.read(wanted.path, field(wanted, "max-bytes"))
    survey = engine.call("checks", "survey-policy", config, document(policy))
    facts: dict[str, object] = {"policy": saved(policy)}
    if survey is None:
        listed, changed = listed_snapshot(engine, project, config, policy)
        directories = [project.look(path) for path in listed.working_directories]
        entries, facts["source"] = listed.entries, listed.source
    else:
        directories = [project.look(path) for path in field(survey, "working-directories")]
        entries, changed = snapshot(engine, project, survey.scope)
    return facts | {
        "working_directories": [saved_entry(entry) for entry in directories],
        "entries": [saved_entry(entry) for entry in entries],
        "changed": changed,
        "policy_again": saved(project.read(wanted.path, field(wanted, "max-bytes"))),
    }
