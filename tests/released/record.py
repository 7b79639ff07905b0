"""Pins a release: `python3 tests/released/record.py BINARY [FOLDER]`.

It keeps what BINARY writes and prints in a new folder, by default named after its version.
"""

import hashlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

# The stored files name this folder and this environment, so neither says anything of a machine.
ROOT = Path("/tmp/released")
ENVIRONMENT = {"PATH": "/usr/bin:/bin", "HOME": "/home/me"}
BINARY = Path(sys.argv[1]).resolve()
RUNS = ".agentic/runs"

printed: list[dict[str, object]] = []


def run(*arguments: str) -> str:
    return subprocess.check_output(
        [BINARY, *arguments], cwd=ROOT, env=ENVIRONMENT, stdin=subprocess.DEVNULL, text=True
    )


def pin(*arguments: str) -> str:
    """Runs a command whose output later releases must repeat."""
    stdout = run(*arguments)
    printed.append({"arguments": arguments, "stdout": stdout})
    return stdout


def write(path: str, content: str | dict[str, Any]) -> None:
    (ROOT / path).parent.mkdir(parents=True, exist_ok=True)
    text = content if isinstance(content, str) else json.dumps(content, indent=2) + "\n"
    (ROOT / path).write_text(text)


def capture(path: str, *command: str) -> None:
    pin(*command)
    write(path, run("capture", *command))
    pin("replay", path)


def actions() -> None:
    policy, catalog = "actions/policy.json", "actions/catalog.json"
    for decision in ("allow", "ask", "deny"):
        request = f"actions/{decision}.json"
        command = ("/bin/sh", "-c", f"echo {decision} $WORD")
        write(request, pin("request", "--cwd", "/", "--env", "WORD=é", "--", *command))
        run("rule", "add", policy, request, "--decision", decision)
        run("catalog", "add", catalog, decision, policy, request)
    for decision in ("allow", "ask", "deny"):
        pin("route-check", "direct", policy, f"actions/{decision}.json")
    pin("exec", policy, "actions/allow.json")
    capture("actions/route-capture.json", "route-check", "mcp-stdio", policy, "actions/allow.json")
    capture("actions/catalog-capture.json", "catalog-check", "mcp-stdio", catalog)
    pin("validate", "--format", "json", policy, "actions/allow.json")


def project(version: int) -> None:
    name = f"format-{version}"
    bounds = {"timeout_ms": 60000, "max_output_bytes": 65536}
    policy = {
        "format_version": version,
        "kind": "check-policy",
        "inputs": ["src"],
        "checks": [
            {"id": "unit", "argv": ["sh", "test.sh"], "cwd": "src", "required": True, **bounds},
            {"id": "lint", "argv": ["sh", "-c", "exit 3"], "cwd": ".", "required": False, **bounds},
        ],
        "required_controls": [{"rule_id": "layers", "capability": "checked"}],
        "max_age_ms": 300000,
    }
    settings = {
        "format_version": version,
        "kind": "check-execution-settings",
        "tools": {"sh": "/bin/sh"},
        "environment": ENVIRONMENT,
        "max_total_ms": 180000,
    }
    write(f"{name}/src/test.sh", '. ./lib/add.sh\n[ "$(add 1 2)" = 3 ] && echo ok\n')
    write(f"{name}/src/lib/add.sh", "add() { echo $(($1 + $2)); }\n")
    if version == 2:
        policy |= {"description": "Uses what format 2 adds.", "exclude": ["**/*.out"]}
        settings |= {"description": "For any Unix.", "pass_env": ["RELEASED_TOKEN"]}
        write(f"{name}/src/read me.txt", "A name with a space.\n")
        write(f"{name}/src/last.out", "Excluded.\n")
        (ROOT / name / "src/test.sh").chmod(0o755)
        (ROOT / name / "src/add.sh").symlink_to("lib/add.sh")
    write(f"{name}/.agentic/checks.json", policy)
    write(f"{name}/.agentic/check-execution.json", settings)
    gate(name)


def gate(name: str) -> None:
    runs = f"{name}/{RUNS}"
    capture(f"{runs}/capture.json", "checks", "plan", name)
    write(f"{runs}/plan.json", run("checks", "plan", name))
    write(f"{runs}/review.json", review := pin("checks", "prepare", name))
    approval = ("--approve-review", json.loads(review)["approval_digest"], "--allow-unsandboxed")
    write(f"{runs}/run.json", run("checks", "run", name, *approval))
    pin("checks", "diff", f"{runs}/plan.json", "--against", f"{runs}/run.json")
    pin("checks", "diff", f"{runs}/review.json", "--against", f"{runs}/run.json")

    write(f"{runs}/layers.txt", "No layer imports a higher one.\n")
    write(f"{runs}/governance.json", governance(json.loads(review)["plan"]))
    bound = ("--governance", f"{RUNS}/governance.json", "--reference", f"log={RUNS}/layers.txt")
    manifest = pin("checks", "evidence", name, "--run", f"{RUNS}/run.json", *bound)
    write(f"{runs}/manifest.json", manifest)
    digest = "sha256:" + hashlib.sha256(manifest.encode()).hexdigest()
    evidence = ("--evidence", f"{RUNS}/manifest.json", "--approve-evidence", digest)
    write(f"{runs}/verdict.json", run("checks", "complete", name, *evidence))
    documents = [f"{name}/.agentic/{it}.json" for it in ("checks", "check-execution")]
    documents += [f"{runs}/{it}.json" for it in ("governance", "manifest")]
    pin("validate", "--format", "json", *documents)


def governance(plan: dict[str, Any]) -> dict[str, Any]:
    claim = {"status": "verified", "mechanism": "import graph", "evidence_refs": ["log"]}
    return {
        "format_version": 1,
        "kind": "governance-evidence",
        "policy_digest": plan["policy_digest"],
        "source_digest": plan["source_digest"],
        "scope": ["src"],
        "producer": {"id": "layer-lint", "version": "1.0"},
        "observed_at_ms": int(time.time() * 1000),
        "revision": None,
        "host": None,
        "adapter": None,
        "not_checked": [],
        "claims": [{"rule_id": "layers", "capability": "checked", **claim}],
    }


def init() -> None:
    write("init/test.sh", "echo ok\n")
    run("checks", "init", "init", "--", "sh", "test.sh")
    write(f"init/{RUNS}/plan.json", pin("checks", "plan", "init"))
    pin("validate", "--format", "json", "init/.agentic/check-execution.json")


def daily(release: Path) -> None:
    """Keeps a project and its user's home folder, as `init` and a day's commands leave them."""
    app, home, program = ROOT / "app", ROOT / "home", ROOT / "bin/holdshort"
    environment = {"PATH": f"{program.parent}:/usr/bin:/bin", "HOME": str(home)}

    def call(*command: str | Path, event: dict[str, Any] | None = None) -> str:
        stdin = json.dumps({"session_id": "released", "cwd": str(app), **event}) if event else ""
        done = subprocess.run(
            command, cwd=app, env=environment, input=stdin, capture_output=True, text=True
        )
        assert done.returncode in (0, 1) and (done.stdout or done.returncode == 0), done
        return done.stdout

    write("home/.gitconfig", "[user]\nname = Dev\nemail = dev@example.com\n")
    write("app/Makefile", "test:\n\tgrep -qx 42 answer.txt\n")
    write("app/answer.txt", "42\n")
    program.parent.mkdir()
    shutil.copy(BINARY, program)
    call("git", "init", "-q")
    call(program, "init", "--yes", "--agent=claude", "--agent=codex", "--agent=gemini")
    call(program, "allow", "deploy staging")
    call("git", "add", "-A")
    call("git", "commit", "-qm", "Set up")
    call(program, "verify")
    with tempfile.TemporaryDirectory() as keys:
        call("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-C", "", "-f", f"{keys}/key")
        write("saved/signers", "dev@example.com " + Path(f"{keys}/key.pub").read_text())
        write("saved/attestation.json", call(program, "attest", "--key", f"{keys}/key"))

    replays: dict[str, str] = {}

    def replayed(name: str, *command: str, event: dict[str, Any] | None = None) -> None:
        write(f"saved/{name}.json", call(program, "capture", *command, event=event))
        replays[name] = call(program, *command, event=event)

    call(program, "hook", "claude", event={"hook_event_name": "UserPromptSubmit", "prompt": "go"})
    strings = {
        "read": "cat answer.txt && git status",
        "build": "make test",
        "rule": "deploy staging",
        "unknown": "deploy production",
        "push": "git push",
        "secret": "cat .env",
        "reset": "git reset --hard",
    }
    for name, string in strings.items():
        replayed(f"decide-{name}", "decide", "--format", "json", string)
        for agent, moment, tool in (
            ("claude", "PreToolUse", "Bash"),
            ("gemini", "BeforeTool", "run_shell_command"),
        ):
            event = {
                "hook_event_name": moment,
                "tool_name": tool,
                "tool_input": {"command": string},
            }
            replayed(f"hook-{agent}-{name}", "hook", agent, event=event)
    write("saved/replays.json", replays)
    for folder in (app, home, ROOT / "saved"):
        shutil.copytree(folder, release / "daily" / folder.name, ignore=lambda *_: [".git"])


ROOT.mkdir()
try:
    release = Path(__file__).parent / (sys.argv[2:] or run("--version").split()[1:])[0]
    actions()
    project(1)
    project(2)
    init()
    shutil.copytree(ROOT, release / "files", symlinks=True)
    (release / "printed.json").write_text(json.dumps(printed, indent=2) + "\n")
    daily(release)
finally:
    shutil.rmtree(ROOT)
