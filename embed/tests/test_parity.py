"""Both packages give the command's output, from real files and from the same files in memory."""

import json
import os
import sys
from dataclasses import asdict

import holdshort
import pytest
from documents import CONFIG, POLICY, REQUEST, catalog, project
from holdshort import Report
from hosts import agreed, binary, lay_out, node

PLATFORM = "macos" if sys.platform == "darwin" else "linux"
LINK = {"symlink": "a.js"}
SCRIPT = {"text": "#!/bin/sh\n", "mode": 0o755}
WIDE_NAMES = ["[id].tsx", "+page", "a:b", '"q"', " x.", "é", "\ufeffmark", "～", "🛫", "__proto__"]  # noqa: RUF001

POLICIES = {
    "plain": (POLICY, "policy-allow"),
    "byte-order mark": ("\ufeff" + POLICY, "policy-allow"),
    "utf-16": ({"text": POLICY, "encoding": "utf-16"}, "policy-allow"),
    "largest": ({"text": POLICY, "pad_to": 65536}, "policy-allow"),
    "too large": ({"text": POLICY, "pad_to": 65537}, "more than 65536 bytes"),
    "nul": (POLICY + "\0 ", "invisible character"),
    "empty": ("", "empty file"),
    "invalid": ("{}", "missing key"),
    "link": ({"symlink": "r.json"}, "symbolic link"),
    "fifo": ({"fifo": True}, "FIFO"),
    "directory": ({"directory": 0}, "a directory"),
}

PROJECTS = {
    "format 1": (project(1, {"src/run": SCRIPT, "src/empty": {"directory": 0}}), '"file"'),
    "several chunks": (project(1, {"src/big": {"zeros": 600_000}, "src/nil": ""}), "src/big"),
    "executable": (project(2, {"src/run": SCRIPT}), '"executable"'),
    "group execute": (project(2, {"src/run": {**SCRIPT, "mode": 0o654}}), "src/run"),
    "links": (project(2, {"src/in": LINK, "src/up": {"symlink": ".."}}), '"symlink"'),
    "link as input": (project(2, {"via": {"symlink": "src"}}, inputs=["via"]), '"symlink"'),
    "wide names": (project(2, {f"src/{name}": name for name in WIDE_NAMES}), "🛫"),
    "whole target": (
        project(
            2,
            {".git/HEAD": "", "src/d/node_modules/.env": "", ".env.example": ""},
            inputs=["."],
            exclude=[".git", "**/node_modules"],
        ),
        '"src/d/node_modules"',
    ),
    "overlap": (project(2, {"src/d/e": ""}, inputs=["src/d", "src"]), "src/d/e"),
    "secret": (project(2, {"src/.env": ""}), "never read"),
    "control in a name": (project(2, {"src/a\nb": ""}), "control character"),
    "link in format 1": (project(1, {"src/in": LINK}), "allows this"),
    "link as parent": (project(2, {"via": {"symlink": "src"}}, inputs=["via/a.js"]), "link is not"),
    "link as cwd": (project(2, {"via": {"symlink": "src"}}, cwd="via"), "correct the cwd"),
    "file as parent": (project(2, inputs=["src/a.js/b"]), "not found"),
    "linked policy": ({CONFIG: {"symlink": "x"}}, "link is not"),
    "linked policy folder": ({".agentic": {"symlink": "x"}, "x/checks.json": "{}"}, "link is not"),
    "folder as policy": ({CONFIG: {"directory": 0}}, "a directory"),
    "no policy": ({}, "was not found"),
    "large file": (project(1, {"src/big": {"zeros": 2_000_001}}), "bytes in a file"),
}


def says(report, words):
    return words in report.stdout + report.stderr


@pytest.mark.parametrize(("policy", "words"), POLICIES.values(), ids=POLICIES)
def test_checks_read_a_file_as_the_command_does(tmp_path, policy, words):
    lay_out(tmp_path, {"é.json": policy, "r.json": REQUEST, "c.json": catalog("é.json")})
    assert says(agreed(tmp_path, "route-check", "direct", "é.json", "r.json"), words)
    assert says(agreed(tmp_path, "catalog-check", "mcp-stdio", "c.json"), words)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("gone.json", "not found"),
        ("r.json/below", "not found"),
        ("via/p.json", "policy-allow"),
        ("/dev/null", "device"),
        *([("/proc/version", "changed while")] if sys.platform == "linux" else []),
    ],
)
def test_selected_paths(tmp_path, path, words):
    lay_out(tmp_path, {"real/p.json": POLICY, "via": {"symlink": "real"}, "r.json": REQUEST})
    assert says(agreed(tmp_path, "route-check", "direct", path, "r.json"), words)


@pytest.mark.parametrize("tty", [(), ("stdin",), ("stderr",), ("stdin", "stderr")], ids=str)
def test_a_terminal_is_both_streams(tmp_path, tty):
    lay_out(tmp_path, {"p.json": POLICY, "r.json": REQUEST, "c.json": catalog("p.json")})
    route = agreed(tmp_path, "route-check", "terminal", "p.json", "r.json", tty=tty)
    served = agreed(tmp_path, "catalog-check", "mcp-review", "c.json", tty=tty)
    present = len(tty) == 2
    assert route.status == served.status == (0 if present else 2)

    arguments = ("terminal", PLATFORM, POLICY, REQUEST)
    assert holdshort.evaluate_route(*arguments, terminal=present) == route
    assert Report(**node(tmp_path, "evaluateRoute", *arguments, {"terminal": present})) == route


@pytest.mark.parametrize("names", [["p.json"], ["p.json", "bad.json"], ["gone.json"], []], ids=str)
def test_a_catalog_in_memory(tmp_path, names):
    files = {"p.json": POLICY, "bad.json": "[]", "r.json": REQUEST}
    manifest = catalog(*names, folder=tmp_path)
    lay_out(tmp_path, {**files, "c.json": manifest})
    expected = agreed(tmp_path, "catalog-check", "mcp-stdio", "c.json")
    held = {f"{tmp_path}/{name}": text for name, text in files.items()}
    arguments = ("mcp-stdio", PLATFORM, manifest, held)
    assert holdshort.evaluate_catalog(*arguments) == expected
    assert Report(**node(tmp_path, "evaluateCatalog", *arguments)) == expected


def test_the_largest_catalog_in_utf_16(tmp_path):
    policy, request = ({"text": it.ljust(32767), "encoding": "utf-16"} for it in (POLICY, REQUEST))
    lay_out(tmp_path, {"p.json": policy, "r.json": request, "c.json": catalog(*["p.json"] * 8)})
    assert agreed(tmp_path, "catalog-check", "mcp-stdio", "c.json").status == 0


def in_memory(spec):
    """An entry for Python and for JavaScript."""
    if isinstance(spec, str):
        return spec, spec
    if "symlink" in spec:
        return holdshort.Link(spec["symlink"]), {"link": spec["symlink"]}
    if "directory" in spec:
        return holdshort.Directory(), {"directory": True}
    if spec["mode"] & 0o100:
        return holdshort.Executable(spec["text"]), {"executable": spec["text"]}
    return spec["text"], spec["text"]


@pytest.mark.parametrize(("files", "words"), PROJECTS.values(), ids=PROJECTS)
def test_plans(tmp_path, files, words):
    lay_out(tmp_path, files)
    expected = agreed(tmp_path, "checks plan", ".")
    assert says(expected, words)
    # Large contents do not fit on a command line.
    if "src/big" not in files:
        python, js = ({path: in_memory(it)[side] for path, it in files.items()} for side in (0, 1))
        assert holdshort.evaluate_plan(python) == expected
        assert Report(**node(tmp_path, "evaluatePlan", js)) == expected


@pytest.mark.parametrize(
    ("target", "options", "words"),
    [
        ("via", {"format": "text"}, "Nothing was run"),
        ("real/", {"config": f"./{CONFIG}"}, "check-plan"),
        ("real", {"config": "../x.json"}, "`..` in a path"),
        ("gone", {}, "no such directory"),
        ("real/src/a.js", {}, "no such directory"),
    ],
)
def test_targets_and_options(tmp_path, target, options, words):
    lay_out(tmp_path / "real", project(1))
    (tmp_path / "via").symlink_to("real")
    assert says(agreed(tmp_path, "checks plan", target, **options), words)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_bytes_that_are_not_utf_8(tmp_path):
    lay_out(tmp_path, project(2, {"src/link": {"symlink": os.fsdecode(b"\xff")}}))
    assert agreed(tmp_path, "checks plan", ".").status == 0
    lay_out(tmp_path, {os.fsdecode(b"src/caf\xe9"): ""})
    assert says(agreed(tmp_path, "checks plan", "."), "caf\\\\xe9: the name is not UTF-8")
    lay_out(tmp_path, project(2, {os.fsdecode(b"src/caf\xe8"): ""}, exclude=["src/caf?"]))
    plan = json.loads(agreed(tmp_path, "checks plan", ".").stdout)
    assert plan["excluded"] == ["src/caf\\xe8", "src/caf\\xe9"]


def test_a_fifo_in_the_tree_is_not_opened(tmp_path):
    lay_out(tmp_path, project(2, {"src/pipe": {"fifo": True}}))
    assert says(agreed(tmp_path, "checks plan", "."), "src/pipe: a FIFO")


def test_a_capture_of_the_command_replays(tmp_path):
    lay_out(tmp_path, PROJECTS["whole target"][0])
    capture = binary(tmp_path, "capture", "checks", "plan").stdout
    live = binary(tmp_path, "checks", "plan")
    assert holdshort.replay(capture) == Report(**node(tmp_path, "replay", capture)) == live
    assert holdshort.identify().digest == json.loads(live.stdout)["planner_digest"]


@pytest.mark.parametrize("show_env", [False, True])
@pytest.mark.parametrize("edit", [("", ""), ("secret", "other"), ("}}}", "},}}")], ids=str)
def test_explain(tmp_path, edit, show_env):
    policy, request = (it.replace("/usr/bin/git", "/bin/sh") for it in (POLICY, REQUEST))
    request = request.replace(*edit)
    lay_out(tmp_path, {"policy.json": policy, "request.json": request})
    flags = ["--show-env"] if show_env else []
    expected = binary(tmp_path, "explain", "policy.json", "request.json", *flags)
    arguments = (PLATFORM, policy, request)
    assert holdshort.explain(*arguments, show_env=show_env) == expected
    assert Report(**node(tmp_path, "explain", *arguments, {"showEnv": show_env})) == expected


def test_validate(tmp_path):
    assert holdshort.validate("linux", POLICY) == node(tmp_path, "validate", "linux", POLICY) == []
    faults = holdshort.validate("windows", POLICY)
    assert [(it.key, it.span.marked) for it in faults] == [
        ("rules[0].action.executable", '"/usr/bin/git"'),
        ("rules[0].action.cwd", '"/"'),
    ]
    from_node = node(tmp_path, "validate", "windows", POLICY)
    assert [{"earlier": None, **it} for it in from_node] == [asdict(it) for it in faults]
