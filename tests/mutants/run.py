"""Tests the tests: changes the evaluator in small ways, and lists the changes that no test notices.

All mutants are compiled once, into a copy. Each test then runs once to show which mutants it
reaches, and each mutant meets those tests, the likeliest to fail first. What is known is kept in
target/mutants until the evaluator's sources change, so a run can be stopped and started again.
"""

import argparse
import fnmatch
import hashlib
import json
import os
import random
import subprocess
import sys
import tomllib
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, cast

from runner import CHANGED, Outcome, Test, list_tests, run
from schemata import Mutant
from scratch_copy import COPY, ROOT, WORK, build

SETTINGS = tomllib.loads(Path(__file__).with_name("areas.toml").read_text())
AREAS = SETTINGS["areas"]


class Journal(dict[str, Any]):
    """A table that appends each entry to a file."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("a", buffering=1)
        super().__init__(map(json.loads, path.read_text().splitlines()))

    def __setitem__(self, key: str, value: Any) -> None:
        self.file.write(json.dumps([key, value]) + "\n")
        super().__setitem__(key, value)


class Campaign:
    def __init__(self, folder: Path, tests: list[Test]) -> None:
        skipped = SETTINGS["skipped"]
        self.tests = [test for test in tests if not any(part in test.name for part in skipped)]
        self.baselines = Journal(folder / "baselines.jsonl")
        self.results = Journal(folder / "results.jsonl")
        self.tries: Counter[tuple[str, str]] = Counter()
        self.kills: Counter[tuple[str, str]] = Counter()
        self.repeatable = {"a loop"}
        self.new_tests: set[Test] = set()
        self.reaching: dict[int, list[Test]] = {}
        self.focus: dict[str, dict[Test, float]] = defaultdict(lambda: defaultdict(float))

    def tests_of(self, area: str) -> list[Test]:
        starts = tuple(AREAS[area]["suite"])
        return [test for test in self.tests if test.is_native or test.name.startswith(starts)]

    def measure(self, test: Test) -> None:
        if test.key in self.baselines:
            return
        self.new_tests.add(test)
        outcome = run(test, 0, timeout=300)
        if outcome.failure:
            print(f"not used, since it fails with no mutant: {test.name} ({outcome.failure})")
        marks = {str(id): mark for id, mark in enumerate(outcome.marks) if mark}
        self.baselines[test.key] = vars(outcome) | {"marks": {} if outcome.failure else marks}

    def cost(self, test: Test) -> float:
        """Waiting is cheaper than computing, but not free."""
        baseline = self.baselines[test.key]
        return float(baseline["cpu_seconds"] + baseline["seconds"] / 20)

    def marks(self, test: Test) -> dict[str, int]:
        return cast(dict[str, int], self.baselines[test.key]["marks"])

    def survey(self, area: str, mutants: list[Mutant]) -> None:
        """A test that reaches a mutant which few others reach is about the code around it."""
        candidates = self.tests_of(area)
        for mutant in mutants:
            tests = [test for test in candidates if str(mutant.id) in self.marks(test)]
            self.reaching[mutant.id] = tests
            changing = [test for test in tests if self.marks(test)[str(mutant.id)] == CHANGED]
            for test in changing or tests:
                for scope in (mutant.file, mutant.function):
                    self.focus[scope][test] += 1 / len(changing or tests)

    def chance(self, test: Test, mutant: Mutant) -> float:
        """It is higher if the test is about the code nearby, or killed a mutant there."""
        chance = 0.0
        for scope in (mutant.file, mutant.function):
            focus = self.focus[scope]
            expected = (chance + focus.get(test, 0) / max(focus.values())) / 2
            kills, tries = self.kills[scope, test.name], self.tries[scope, test.name]
            chance = (kills + 4 * expected) / (tries + 4)
        return (chance + 0.01) / (1 if self.marks(test)[str(mutant.id)] == CHANGED else 5)

    def learn(self, mutant: Mutant, passed: list[str], killer: str | None) -> None:
        for scope in (mutant.file, mutant.function):
            self.tries.update((scope, key.split()[0]) for key in passed)
            if killer:
                self.tries[scope, killer] += 1
                self.kills[scope, killer] += 1

    def challenge(self, mutant: Mutant, seconds: float) -> None:
        passed = self.results.get(mutant.name, {"passed": []})["passed"]
        left = [test for test in self.reaching[mutant.id] if test.key not in passed]
        left.sort(key=lambda test: self.cost(test) / self.chance(test, mutant) ** 2)
        # One that was written since may be meant for this mutant.
        left.sort(key=lambda test: bool(passed) and test not in self.new_tests)
        tried: list[str] = []
        killer = None
        for test in left:
            if self.cost(test) > seconds and (tried or passed):
                continue
            seconds -= self.cost(test)
            if self.fails(test, mutant):
                killer = test.name
                break
            tried.append(test.key)
        self.learn(mutant, tried, killer)
        untried = len(left) - len(tried)
        self.results[mutant.name] = {"killer": killer, "passed": passed + tried, "untried": untried}

    def fails(self, test: Test, mutant: Mutant) -> bool:
        """A failure in a new place must happen twice, in case the test is flaky."""
        baseline = self.baselines[test.key]

        def attempt() -> Outcome:
            timeout, steps = 5 + 4 * baseline["seconds"], 1_000_000 + 10 * baseline["steps"]
            return run(test, mutant.id, timeout, steps)

        failure = attempt().failure
        if failure is None or failure in self.repeatable:
            return failure is not None
        if attempt().failure != failure:
            return False
        if not failure.startswith("status"):
            self.repeatable.add(failure)
        return True


def list_mutants() -> list[Mutant]:
    mutants: list[Mutant] = []
    for area, table in AREAS.items():
        files = [f"--file=guest/src/{glob}" for glob in table["files"]]
        command = ["cargo", "mutants", "--list", "--json", "--package=holdshort-evaluator", *files]
        for listed in json.loads(subprocess.check_output(command, cwd=ROOT)):
            mutants.append(Mutant(len(mutants) + 1, area, listed | {"diff": None}))
    return mutants


def state_folder() -> Path:
    digest = hashlib.sha256(repr([area["files"] for area in AREAS.values()]).encode())
    for path in sorted((ROOT / "guest/src").rglob("*.*")):
        digest.update(path.read_bytes())
    return WORK / digest.hexdigest()[:12]


def choose(campaign: Campaign, mutants: list[Mutant], options: argparse.Namespace) -> list[Mutant]:
    named = [mutant for mutant in mutants if fnmatch.fnmatch(mutant.name, f"*{options.only}*")]
    if options.survivors:
        ran = [mutant for mutant in named if mutant.name in campaign.results]
        named = [mutant for mutant in ran if not campaign.results[mutant.name]["killer"]]
    random.Random(options.seed).shuffle(named)
    # One that no test reaches costs nothing, so a sample leaves out none of those.
    unreached = [mutant for mutant in named if not campaign.reaching[mutant.id]]
    sample = [mutant for mutant in named if campaign.reaching[mutant.id]][: options.sample]
    done: dict[str, Any] = {} if options.survivors else campaign.results
    return [mutant for mutant in unreached + sample if mutant.name not in done]


def report(mutants: list[Mutant], unbuilt: set[int], results: Journal, areas: list[str]) -> None:
    print(f"{'':12}  listed unbuilt     run  killed survived")
    lines = []
    for area in areas:
        listed = [mutant for mutant in mutants if mutant.area == area]
        ran = [mutant.name for mutant in listed if mutant.name in results]
        alive = [name for name in ran if not results[name]["killer"]]
        left_out = sum(mutant.id in unbuilt for mutant in listed)
        counts = len(listed), left_out, len(ran), len(ran) - len(alive), len(alive)
        print(f"{area:12}" + "".join(f"{count:8}" for count in counts))
        for name in alive:
            passed, untried = len(results[name]["passed"]), results[name]["untried"]
            lines.append(f"{name} ({passed} tests passed, {untried} not tried)\n")
    (WORK / "survivors.txt").write_text("".join(lines))
    print("The survivors are in target/mutants/survivors.txt.")


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="just mutants", description=__doc__)
    add = parser.add_argument
    add("areas", nargs="*", default=list(AREAS), help=f"of {', '.join(AREAS)}; by default all")
    add("--only", default="", metavar="GLOB", help="mutants with this in their file or name")
    add("--sample", type=int, metavar="N", help="N of the mutants that tests reach, by area")
    add("--seed", type=int, default=1, help="of the sample")
    add("--survivors", action="store_true", help="try more tests on the survivors so far")
    add("--seconds", type=float, default=10, help="of tests, after which a mutant has survived")
    add("--jobs", type=int, default=os.cpu_count(), help="tests to run at once")
    options = parser.parse_args()
    if unknown := set(options.areas) - set(AREAS):
        parser.error(f"areas.toml has no {', '.join(unknown)}")
    if os.geteuid() != 0:
        parser.error("run it as root, which the tests' namespaces need")
    return options


def main() -> None:
    options = parse_options()
    sys.stdout.reconfigure(line_buffering=True)  # type: ignore[union-attr]
    folder = state_folder()
    folder.mkdir(parents=True, exist_ok=True)
    saved = Journal(folder / "mutants.jsonl")
    if "listed" not in saved:
        saved["listed"] = [vars(mutant) for mutant in list_mutants()]
    mutants = [Mutant(**fields) for fields in saved["listed"]]
    unbuilt = set(saved.get("unbuilt", []))
    try:
        programs = build(mutants, unbuilt)
    finally:
        saved["unbuilt"] = sorted(unbuilt)
    # Some tests write in Cargo's folder for temporary files.
    if not (COPY / "target/tmp").is_symlink():
        (COPY / "target/tmp").rmdir()
        (COPY / "target/tmp").symlink_to("/tmp")

    campaign = Campaign(folder, list_tests(programs))
    results, built = campaign.results, [mutant for mutant in mutants if mutant.id not in unbuilt]
    for mutant in built:
        if result := results.get(mutant.name):
            campaign.learn(mutant, result["passed"], result["killer"])

    with ThreadPoolExecutor(options.jobs) as pool:
        for area in options.areas:
            list(pool.map(campaign.measure, campaign.tests_of(area)))
            own = [mutant for mutant in built if mutant.area == area]
            campaign.survey(area, own)
            chosen = choose(campaign, own, options)
            print(f"{area}: {len(chosen)} mutants to run")
            list(pool.map(lambda mutant: campaign.challenge(mutant, options.seconds), chosen))
    report(mutants, unbuilt, results, options.areas)


if __name__ == "__main__":
    main()
