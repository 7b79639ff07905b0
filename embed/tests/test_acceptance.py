"""Both packages give the command's output on our own cases, and on any that are beside us."""

import json

import pytest
from documents import POLICY, REQUEST, catalog, project
from hosts import EMBED, agreed, lay_out

CASES = EMBED.parents[1] / "shared/acceptance/cases"
SUITES = {
    "route-check": "route-check",
    "catalog-check": "catalog-check",
    "checks-plan": "checks plan",
}


def own_cases():
    """A result and a refusal of each command."""
    files = {"p.json": POLICY, "r.json": REQUEST, "c.json": catalog("p.json"), **project(2)}
    for command, args, status in [
        ("route-check", ["direct", "{dir}/p.json", "{dir}/r.json"], 0),
        ("route-check", ["direct", "{dir}/r.json", "{dir}/p.json"], 2),
        ("catalog-check", ["mcp-stdio", "{dir}/c.json"], 0),
        ("catalog-check", ["mcp-stdio", "{dir}/p.json"], 2),
        ("checks plan", ["{dir}"], 0),
        ("checks plan", ["{dir}/missing"], 2),
    ]:
        case = {"files": files, "args": command.split() + args, "expect": {"exit": status}}
        yield pytest.param(command, case, id=f"own/{command}/{status}")


def file_cases():
    """The others are about the command line's own syntax."""
    for suite, command in SUITES.items() if CASES.is_dir() else ():
        for case in json.loads((CASES / f"{suite}.json").read_text())["cases"]:
            if not case["name"].startswith(("arguments-", "option-")):
                yield pytest.param(command, case, id=f"{suite}/{case['name']}")


@pytest.mark.parametrize(("command", "case"), [*own_cases(), *file_cases()])
def test_case(tmp_path, command, case):
    lay_out(tmp_path, case.get("files", {}))
    args = [arg.replace("{dir}", str(tmp_path)) for arg in case["args"][len(command.split()) :]]
    options = {"config": args[-1]} if "--config" in args else {}
    args = args[: len(args) - 2 * len(options)] or ["."]
    report = agreed(tmp_path, command, *args, tty=case.get("tty", ()), **options)
    assert report.status == case["expect"]["exit"]
