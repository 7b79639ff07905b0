"""What the Python package does when a read, the process or the evaluator goes wrong."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import holdshort
import pytest
from documents import CONFIG, POLICY, REQUEST, catalog, project
from holdshort import _engine
from hosts import EMBED, lay_out

NOBODY = 65534


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    files = {"p.json": POLICY, "r.json": REQUEST, "c.json": catalog("p.json")}
    lay_out(tmp_path, project(2, files, exclude=["**/*.pyc"]))
    monkeypatch.chdir(tmp_path)
    return tmp_path


def reason(report):
    return json.loads(report.stdout)["reason"]


def both_checks(**options):
    route = holdshort.check_route("direct", "p.json", "r.json", **options)
    return [reason(route), reason(holdshort.check_catalog("mcp-stdio", "c.json", **options))]


def before_opening(monkeypatch, name, nth, act):
    """Calls `act` just before the package opens `name` for the nth time."""
    real, seen = os.open, []

    def watched(path, *rest, **named):
        if isinstance(path, bytes) and path.endswith(name.encode()):
            seen.append(path)
            if len(seen) == nth:
                act()
        return real(path, *rest, **named)

    monkeypatch.setattr(os, "open", watched)


def in_new_process(code, *prefix, **named):
    program = [*prefix, sys.executable, "-c", f"import holdshort as h\n{code}"]
    named.setdefault("env", {**os.environ, "PYTHONPATH": str(EMBED / "python")})
    return subprocess.run(program, stdout=subprocess.PIPE, check=True, text=True, **named).stdout


def test_decide():
    assert holdshort.decide("linux", POLICY.encode(), REQUEST) == "allow"
    assert holdshort.decide("linux", POLICY, REQUEST.replace("status", "push")) == "deny"
    with pytest.raises(holdshort.Undecided, match=r"^policy: more than 65536 bytes$"):
        holdshort.decide("linux", POLICY.ljust(65537), REQUEST)


def test_a_lone_surrogate_is_not_replaced():
    policy, request = POLICY.replace("status", "?"), REQUEST.replace("status", "\ud800")
    with pytest.raises(holdshort.Undecided, match="not valid UTF-8"):
        holdshort.decide("linux", policy, request)


@pytest.mark.parametrize(
    "call",
    [
        lambda: holdshort.decide("plan9", POLICY, REQUEST),
        lambda: holdshort.decide("linux", json.loads(POLICY), REQUEST),
        lambda: holdshort.check_route("exec", "p.json", "r.json"),
        lambda: holdshort.check_route("direct", 0, "r.json"),
        lambda: holdshort.check_catalog("direct", "c.json"),
        lambda: holdshort.evaluate_route("terminal", "linux", POLICY, REQUEST, terminal="no"),
        lambda: holdshort.explain("linux", POLICY, REQUEST, show_env="no"),
        lambda: holdshort.plan_checks(format="yaml"),
        lambda: holdshort.evaluate_plan({"./a": ""}),
        lambda: holdshort.evaluate_plan({"a": "", "a/b": ""}),
    ],
)
def test_a_wrong_argument_raises(call):
    with pytest.raises((TypeError, ValueError), match=r"must be|expected str|no directory"):
        call()


def test_a_nul_in_a_path_is_a_failed_read():
    assert reason(holdshort.check_route("direct", "p\0.json", "r.json")) == "input-unavailable"


def test_a_stuck_read_ends_at_the_deadline_or_on_cancel(monkeypatch):
    release, cancel = threading.Event(), threading.Event()
    try:
        before_opening(monkeypatch, "r.json", 1, release.wait)
        assert reason(holdshort.check_route("direct", "p.json", "r.json")) == "check-timeout"
        before_opening(monkeypatch, "r.json", 1, lambda: (cancel.set(), release.wait()))
        assert both_checks(cancel=cancel) == ["check-cancelled"] * 2
    finally:
        release.set()


def test_compiling_is_not_charged_to_the_deadline(monkeypatch):
    compiled = _engine._compiled
    monkeypatch.setattr(_engine, "_compiled", lambda: time.sleep(1.6) or compiled())
    assert reason(holdshort.check_route("direct", "p.json", "r.json")) == "policy-allow"


def test_a_file_that_is_replaced_before_its_read_has_changed(monkeypatch, folder):
    lay_out(folder, {"new.json": POLICY})
    before_opening(monkeypatch, "p.json", 1, lambda: os.replace("new.json", "p.json"))
    report = holdshort.check_route("direct", "p.json", "r.json")
    assert report.stderr == "policy: changed while it was read\n"


def test_an_edit_revokes_a_catalog(monkeypatch, folder):
    before_opening(monkeypatch, "r.json", 3, lambda: lay_out(folder, {"p.json": POLICY + " "}))
    assert reason(holdshort.check_catalog("mcp-stdio", "c.json")) == "configuration-changed"


@pytest.mark.parametrize("path", ["src/a.js", "src/new.js", CONFIG, "src/a.pyc"])
def test_a_write_between_the_two_walks(monkeypatch, folder, path):
    lay_out(folder, {"src/z.js": ""})
    before_opening(monkeypatch, "z.js", 1, lambda: lay_out(folder, {path: "b\n"}))
    report = holdshort.plan_checks()
    if path.endswith(".pyc"):
        assert report.status == 0
    else:
        assert f"{path}: changed during the snapshot" in report.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can change its effective user")
def test_a_set_id_process_is_unsupported():
    holdshort.identify()
    os.seteuid(NOBODY)
    try:
        reasons, plan = both_checks(), holdshort.plan_checks()
    finally:
        os.seteuid(0)
    assert reasons == ["runtime-unsupported"] * 2
    assert "TARGET: permission denied" in plan.stderr


@pytest.mark.skipif(not shutil.which("strace"), reason="needs strace")
def test_a_traced_process_is_unsupported():
    code = "print(h.check_route('direct', 'p.json', 'r.json').stdout)"
    assert "runtime-unsupported" in in_new_process(code, "strace", "-o", os.devnull, "-e", "none")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on address space")
def test_works_under_a_limit_on_address_space():
    code = f"""import resource
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
print(h.decide('linux', {POLICY!r}, {REQUEST!r}))"""
    assert in_new_process(code) == "allow\n"


def test_an_evaluator_that_cannot_start(folder):
    copy = shutil.copytree(EMBED / "python/holdshort", folder / "lib/holdshort")
    (copy / "evaluator.wasm").write_bytes(b"\0asm")
    code = """print(h.check_route('terminal', 'p.json', 'r.json').stdout, end='')
print(h.check_catalog('mcp-stdio', 'c.json').stdout, h.plan_checks().stderr, sep='', end='')"""
    printed = in_new_process(code, env={**os.environ, "PYTHONPATH": str(copy.parent)})
    route, served, plan = map(json.loads, printed.splitlines())
    assert (route["reason"], served["reason"]) == ("check-unavailable",) * 2
    assert (route["runtime"], route["terminal"]) == ("not-checked",) * 2
    assert (served["terminal"], served["actions"]) == ("not-required", [])
    assert plan["code"] == "evaluator-unavailable"


def test_threads_get_their_own_answers():
    requests = [REQUEST, REQUEST.replace("status", "push")] * 20
    with ThreadPoolExecutor(8) as pool:
        decisions = list(pool.map(lambda it: holdshort.decide("linux", POLICY, it), requests))
    assert decisions == ["allow", "deny"] * 20
