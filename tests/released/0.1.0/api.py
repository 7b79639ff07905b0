"""A program written against this release's Python API.

It uses every public name, and runs in `files`.
"""

import json
from pathlib import Path
from threading import Event
from typing import Any

import holdshort


def read(path: str) -> holdshort.Document:
    return Path(path).read_bytes()


def parsed(report: holdshort.Report) -> Any:
    assert report == holdshort.Report(stdout=report.stdout, stderr=report.stderr, status=0)
    return json.loads(report.stdout)


def digests(plan: dict[str, str]) -> tuple[str, str]:
    return plan["policy_digest"], plan["source_digest"]


def stored(project: str) -> tuple[str, str]:
    return digests(json.loads(read(f"{project}/.agentic/runs/plan.json")))


policy, request = read("actions/policy.json"), Path("actions/allow.json").read_text("utf-8")
platforms: list[holdshort.Platform] = ["linux", "macos"]
decisions: list[holdshort.Decision] = ["allow", "ask", "deny"]
for platform in platforms:
    for name in decisions:
        asked = read(f"actions/{name}.json")
        assert holdshort.decide(platform=platform, policy=policy, request=asked) == name
try:
    raise AssertionError(holdshort.decide("windows", policy, request))
except holdshort.Undecided as error:
    assert str(error).startswith("request")

routes: list[holdshort.Route] = ["direct", "terminal", "mcp-stdio", "mcp-review"]
for route in routes:
    report = holdshort.evaluate_route(
        route=route, platform="linux", policy=policy, request=request, terminal=True
    )
    assert parsed(report)["reason"] == "policy-allow"
route_check = parsed(holdshort.replay(capture=read("actions/route-capture.json")))
assert parsed(holdshort.evaluate_route("mcp-stdio", "linux", policy, request)) == route_check
paths = ("actions/policy.json", Path("actions/allow.json"))
assert parsed(holdshort.check_route("mcp-stdio", *paths)) == route_check
cancel = Event()
cancel.set()
report = holdshort.check_route(route="direct", policy=paths[0], request=paths[1], cancel=cancel)
assert "check-cancelled" in report.stdout

catalog = Path("actions/catalog.json").read_text()
catalog_check = parsed(holdshort.replay(read("actions/catalog-capture.json")))
files = {f"/tmp/released/{path}": path.read_bytes() for path in Path("actions").iterdir()}
assert parsed(holdshort.evaluate_catalog("mcp-stdio", "linux", catalog, files)) == catalog_check
review: holdshort.CatalogRoute = "mcp-review"
report = holdshort.evaluate_catalog(
    route=review, platform="linux", catalog=catalog, files=files, terminal=True
)
assert parsed(report)["route"] == review
Path("moved.json").write_text(catalog.replace("/tmp/released", str(Path.cwd())))
assert parsed(holdshort.check_catalog("mcp-stdio", "moved.json")) == catalog_check
report = holdshort.check_catalog(route=review, catalog="moved.json", cancel=cancel)
assert "check-cancelled" in report.stdout

for project in ("format-1", "format-2"):
    report = holdshort.plan_checks(target=project, config=".agentic/checks.json", format="json")
    plan = parsed(report)
    assert digests(plan) == stored(project)
    identity = holdshort.Identity(
        version=plan["generator"]["version"], digest=plan["planner_digest"]
    )
    assert holdshort.identify() == identity
    assert parsed(holdshort.replay(read(f"{project}/.agentic/runs/capture.json"))) == plan
assert holdshort.plan_checks().status == 2
tree: dict[str, holdshort.TreeEntry] = {
    ".agentic/checks.json": read("format-2/.agentic/checks.json"),
    "src/add.sh": holdshort.Link(target="lib/add.sh"),
    "src/lib": holdshort.Directory(),
    "src/lib/add.sh": read("format-2/src/lib/add.sh"),
    "src/read me.txt": read("format-2/src/read me.txt"),
    "src/test.sh": holdshort.Executable(content=read("format-2/src/test.sh")),
}
assert digests(parsed(holdshort.evaluate_plan(tree))) == stored("format-2")
assert "sh test.sh" in holdshort.evaluate_plan(tree=tree, config=None, format="text").stdout

other = request.replace("é", "other")
assert '"other"' not in holdshort.explain("linux", policy, other).stdout
report = holdshort.explain(platform="linux", policy=policy, request=other, show_env=True)
assert '"other"' in report.stdout

assert holdshort.validate("linux", policy) == []
before, marked, after = '{"schemaVersion": 2, "defaultDecision": ', '"Ask"', ', "rules": []}'
[fault] = holdshort.validate(platform="linux", document=before + marked + after)
start, end = holdshort.Position(line=1, column=41), holdshort.Position(1, 46)
span = holdshort.Span(start=start, end=end, before=before, marked=marked, after=after)
assert fault.message and fault.help
assert fault == holdshort.Diagnostic(
    message=fault.message, help=fault.help, key="defaultDecision", span=span, earlier=None
)
