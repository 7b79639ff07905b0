"""Builds the tests in a copy of the checkout whose evaluator holds every mutant."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from schemata import Mutant, Rewriter, blame

ROOT = Path(__file__).resolve().parents[2]
WORK = ROOT / "target/mutants"
COPY = WORK / "copy"

MAP_THE_SWITCH = """
        if let Ok(file) = std::fs::File::options().read(true).write(true).open("/tmp/switch") {
            let flags = MapFlags::SHARED | MapFlags::FIXED;
            unsafe { mm::mmap(base.byte_add(0x8000), 0x8000, rights, flags, file, 0) }?;
        }
"""
QUICK_COMPILER = """config::config(target)?
    .cranelift_opt_level(wasmtime::OptLevel::None)
    .cranelift_regalloc_algorithm(wasmtime::RegallocAlgorithm::SinglePass)"""
# A file, some text in it, and what replaces that. `{}` is the text itself.
PATCHES = [
    ("guest/src/lib.rs", "pub mod actions;", "#![allow(warnings)]\nmod switch;\n{}"),
    ("host/engine/memory.rs", "Ok(Self { base, size, capacity })", MAP_THE_SWITCH + "{}"),
    ("host/build/main.rs", "config::config(target)?", QUICK_COMPILER),
    ("Cargo.toml", "[profile.component]", '{}\nlto = "off"\ncodegen-units = 16'),
    ("Cargo.toml", 'debug = "line-tables-only"', "debug = false"),
    (
        "xtask/src/main.rs",
        ".arg(&target)",
        '{}.args(["--message-format=json", "--", "-Clink-arg=-zstack-size=4194304"])',
    ),
]


def build(mutants: list[Mutant], unbuilt: set[int]) -> dict[str, Path]:
    """Adds the mutants that do not compile to `unbuilt`, and returns each test program by name."""
    toolchain = subprocess.check_output([ROOT / ".ci/toolchain"], text=True).strip()
    component = ["run", "-q", "--target-dir=target/xtask", "-p", "xtask", "--", toolchain]
    tests = ["test", "--no-run", "--message-format=json"]
    for command in (component, tests):
        while True:
            write_copy(mutants, unbuilt)
            succeeded, messages = cargo(command)
            if succeeded:
                break
            errors = [line["message"] for line in messages if line["reason"] == "compiler-message"]
            errors = [error for error in errors if error["level"] == "error"]
            blamed = {id for error in errors if (id := culprit(error))}
            if not blamed:
                sys.exit("".join(error["rendered"] for error in errors) or "the copy did not build")
            print(f"leaving out {len(blamed)} mutants that do not compile", flush=True)
            unbuilt |= blamed
    programs = [line for line in messages if line.get("executable") and line["profile"]["test"]]
    return {line["target"]["name"]: Path(line["executable"]) for line in programs}


def cargo(arguments: list[str]) -> tuple[bool, list[dict[str, Any]]]:
    cache = {"HOLDSHORT_IMAGE_CACHE": str(COPY / "target/image-cache")}
    environment = os.environ | cache | {"CARGO_TARGET_DIR": str(COPY / "target")}
    ran = subprocess.run(["cargo", *arguments], cwd=COPY, env=environment, stdout=subprocess.PIPE)
    lines = ran.stdout.splitlines()
    return ran.returncode == 0, [json.loads(line) for line in lines if line.startswith(b"{")]


def culprit(error: dict[str, Any]) -> int | None:
    for span in sorted(error["spans"], key=lambda span: not span["is_primary"]):
        while span["expansion"]:
            span = span["expansion"]["span"]
        if span["file_name"].startswith("guest/src/"):
            return blame((COPY / span["file_name"]).read_bytes(), span["byte_start"])
    return None


def write_copy(mutants: list[Mutant], unbuilt: set[int]) -> None:
    """Only what differs is written, so that Cargo rebuilds nothing else."""
    listing = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard"]
    names = subprocess.check_output(listing, cwd=ROOT, text=True).split("\0")
    names = [name for name in names if (ROOT / name).is_file() and name != "host/evaluator.wasm"]
    files = {name: (ROOT / name).read_bytes() for name in names}
    rewriters = {name: Rewriter(files[name]) for name in {mutant.file for mutant in mutants}}
    for mutant in mutants:
        if mutant.id not in unbuilt and not rewriters[mutant.file].add(mutant):
            unbuilt.add(mutant.id)
    files |= {name: rewriter.text() for name, rewriter in rewriters.items()}
    files["guest/src/switch.rs"] = files["tests/mutants/switch.rs"]
    for name, old, new in PATCHES:
        text = files[name].decode()
        if text.count(old) != 1:
            sys.exit(f"{name} no longer holds `{old}` once; update PATCHES in {__file__}")
        files[name] = text.replace(old, new.replace("{}", old)).encode()
    for name, content in files.items():
        path = COPY / name
        if not path.exists() or path.read_bytes() != content:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
            if (ROOT / name).exists():
                path.chmod((ROOT / name).stat().st_mode)
