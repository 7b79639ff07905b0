"""The inputs that git names. The evaluator says what to run, and where to look."""

from typing import Any, NamedTuple

from wasmtime.component import Variant

from ._captures import saved
from ._engine import Engine, document, field, record
from ._facts import Entry, Exited, File, GitAnswer, Read, Unfinished
from ._snapshot import Project, differences


class Listed(NamedTuple):
    source: dict[str, object]
    """As a capture has it."""
    working_directories: list[str]
    entries: list[Entry]
    complete: bool


def listed_snapshot(
    engine: Engine, project: Project, config: str | None, policy: Read
) -> tuple[Listed, list[str]]:
    """What was found, and the paths that changed meanwhile."""
    first = _observe(engine, project, config, policy)
    if not first.complete:
        return first, []
    second = _observe(engine, project, config, policy)
    if not second.complete:
        return second, []
    return first, differences(first.entries, second.entries)


def _observe(engine: Engine, project: Project, config: str | None, policy: Read) -> Listed:
    def survey(source: Variant) -> Any:
        """A list of runs, a record of paths, or None."""
        return engine.call("sources", "survey", config, document(policy), source)

    source: dict[str, object]
    if (tracked := project.tracked()) is not None:
        wanted, source = survey(Variant("tracked", tracked)), {"tracked": tracked}
    else:
        answers: list[GitAnswer] = []
        while isinstance(wanted := survey(Variant("git", [_passed(it) for it in answers])), list):
            answers += [GitAnswer(run.folder, run.topic, project.git(run)) for run in wanted]
        source = {"git": [_saved(answer) for answer in answers]}
    if wanted is None:
        return Listed(source, [], [], False)
    return Listed(source, field(wanted, "working-directories"), *_read(project, wanted))


def _read(project: Project, wanted: Any) -> tuple[list[Entry], bool]:
    entries = [_look(project, path) for path in wanted.paths]
    files = {index: it.detail for index, it in enumerate(entries) if isinstance(it.detail, File)}
    sizes = [file.size for file in files.values()]
    largest, total = field(wanted, "max-file-bytes"), field(wanted, "max-total-bytes")
    if max(sizes, default=0) > largest or sum(sizes) > total:
        return entries, False
    for index, file in files.items():
        entries[index] = project.hashed(entries[index].path, file)
    return entries, all(entries[index].kind == "file" for index in files)


def _look(project: Project, path: str) -> Entry:
    entry = project.look(path)
    if entry.kind != "directory" or not (children := project.children(path, 1)):
        return entry
    return Entry(path, "failed", children if isinstance(children, str) else "directory")


def _passed(answer: GitAnswer) -> object:
    match answer.outcome:
        case Exited(status, out, err):
            outcome = Variant("exited", record(status=status, out=document(out), err=err))
        case Unfinished(why):
            outcome = Variant("failed", why)
        case failure:
            outcome = Variant("no-folder", failure)
    return record(folder=answer.folder, topic=answer.topic, outcome=outcome)


def _saved(answer: GitAnswer) -> dict[str, object]:
    named: dict[str, object] = {"folder": answer.folder, "topic": answer.topic}
    match answer.outcome:
        case Exited(status, out, err):
            return named | {"status": status, "out": saved(out), "err": err}
        case Unfinished(why):
            return named | {"failed": why}
        case failure:
            return named | {"no_folder": failure}
