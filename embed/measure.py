"""Times wheels and npm tarballs side by side. bench/README.md gives the method."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

PRESETS = ["read", "build", "edit", "commit", "github"]
RULES = json.dumps({"format_version": 1, "kind": "command-rules", "presets": PRESETS})
PIPES = [f"cat src/{index} | wc -l" for index in range(400)]
# So many strings make one turn.
TURN = 20

FIRST_CALL = f"import holdshort; holdshort.decide_command({PIPES[0]!r}, rules={RULES!r})"
# For each line of strings, each prints a line with the milliseconds that they took.
PYTHON_JUDGE = f"""
import json, sys, time, holdshort
for line in sys.stdin:
    times = []
    for command in json.loads(line):
        started = time.perf_counter()
        holdshort.decide_command(command, rules={RULES!r})
        times.append((time.perf_counter() - started) * 1000)
    print(times, flush=True)
"""
NODE_JUDGE = f"""
import {{ createInterface }} from "node:readline";
import {{ decideCommand }} from "holdshort";
for await (const line of createInterface(process.stdin)) {{
  const times = [];
  for (const command of JSON.parse(line)) {{
    const started = performance.now();
    await decideCommand(command, {{ rules: {json.dumps(RULES)} }});
    times.push(performance.now() - started);
  }}
  console.log(JSON.stringify(times));
}}
"""

Command = Sequence[str | Path]


def install(package: Path, folder: Path) -> Command:
    """Gives the command that starts its judge."""
    if package.suffix == ".whl":
        python = folder / "bin/python"
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pip: Command = [python, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
        subprocess.run([*pip, package], check=True)
        return [python, "-c", PYTHON_JUDGE]
    npm = ["npm", "install", "--silent", "--offline", "--omit=optional"]
    subprocess.run([*npm, "--prefix", folder, package], check=True)
    (folder / "judge.mjs").write_text(NODE_JUDGE)
    return ["node", folder / "judge.mjs"]


def as_the_user() -> dict[str, str]:
    """The environment of a judge, whose home holds the scratch project."""
    return {"HOME": str(Path.cwd().parent), "PATH": os.environ["PATH"]}


def start_time(python: str | Path) -> float:
    started = time.perf_counter()
    subprocess.run([python, "-c", FIRST_CALL], env=as_the_user(), check=True)
    return (time.perf_counter() - started) * 1000


def string_times(judges: list[Command], strings: list[str]) -> list[float]:
    """Each judge's median, in a second pass. The first lets Node optimise the evaluator."""
    pipe, env = subprocess.PIPE, as_the_user()
    running = [subprocess.Popen(it, stdin=pipe, stdout=pipe, env=env, text=True) for it in judges]
    times: list[list[float]] = [[] for _ in judges]
    for start in [*range(0, len(strings), TURN)] * 2:
        for judge, own in zip(running, times, strict=True):
            if not (judge.stdin and judge.stdout):
                raise BrokenPipeError
            print(json.dumps(strings[start : start + TURN]), file=judge.stdin, flush=True)
            own += json.loads(judge.stdout.readline())
    for judge in running:
        judge.communicate()
    return [median(own[len(strings) :]) for own in times]


def show(title: str, packages: list[Path], times: list[float]) -> None:
    print(f"\n{title}")
    for package, own in zip(packages, times, strict=True):
        print(f"  {package.name[:48]:<48} {own:>10.2f} ms {own / times[0]:>7.3f}x", flush=True)


def measure(packages: list[Path], recorded: list[str], scratch: Path) -> None:
    judges = [install(it, Path(tempfile.mkdtemp(dir=scratch))) for it in packages]
    if packages[0].suffix == ".whl":
        show("The first call", packages, [start_time(judge[0]) for judge in judges])
        turns = [[start_time(judge[0]) for judge in judges] for _ in range(11)]
        show("A later process", packages, [median(own) for own in zip(*turns, strict=True)])
    show("One string, a pipe of two programs", packages, string_times(judges, PIPES))
    if recorded:
        show("The median recorded command", packages, string_times(judges, recorded))


def main() -> None:
    packages = [Path(name).resolve() for name in sys.argv[1:]]
    named = Path(os.environ.get("RECORDED_COMMANDS", ""))
    lines = named.read_text().split("\n")[:-1:4] if named.is_file() else []
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder, "me").resolve()
        (home / "app/src").mkdir(parents=True)
        os.chdir(home / "app")
        subprocess.run(["git", "init", "-q"], check=True)
        recorded = [json.loads(line)["command"].replace("/home/me", str(home)) for line in lines]
        for suffix in (".whl", ".tgz"):
            if alike := [package for package in packages if package.suffix == suffix]:
                measure(alike, recorded, home)


if __name__ == "__main__":
    main()
