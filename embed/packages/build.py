"""Packs a build of the program as a wheel, two npm packages and an archive.

The JavaScript and Python APIs come from embed/dist, where `just embed` leaves them.
"""

import argparse
import hashlib
import json
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from targets import TARGETS, Target, is_dynamic, wheel_platforms

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
VERSION = json.loads((ROOT / "embed/js/package.json").read_bytes())["version"]
PURE_WHEEL = ROOT / f"embed/dist/holdshort-{VERSION}-py3-none-any.whl"
PURE_TARBALL = ROOT / f"embed/dist/holdshort-{VERSION}.tgz"
# The whole link, its label, and the file that it leads to.
RELATIVE_LINK = re.compile(r"(\[([^]]+)\]\(([^):#]+)(?:#[^)]*)?\))")
# The unpacked wheel's own code does this, so the file gets the name and digest that it looks for.
PRECOMPILE = """
import sys
sys.path.insert(0, sys.argv[1])
from holdshort._compiled import precompile
precompile(sys.argv[2])
"""
PRINTED = {
    "man/holdshort.1": ["man"],
    "completions/holdshort.bash": ["completions", "bash"],
    "completions/holdshort.elv": ["completions", "elvish"],
    "completions/holdshort.fish": ["completions", "fish"],
    "completions/_holdshort": ["completions", "zsh"],
    "completions/_holdshort.ps1": ["completions", "powershell"],
}


def run(*command: str | Path) -> bytes:
    return subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout


def put(path: Path, content: bytes, mode: int = 0o644) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    path.chmod(mode)


def wheel(program: bytes, triple: str, platforms: list[str], work: Path, out: Path) -> None:
    """An installer copies `.data/scripts` to PATH as it is."""
    name, tool = f"holdshort-{VERSION}", (sys.executable, "-m", "wheel")
    run(*tool, "unpack", PURE_WHEEL, "--dest", work)
    put(work / name / f"{name}.data/scripts" / TARGETS[triple].program, program, 0o755)
    run(sys.executable, "-B", "-c", PRECOMPILE, work / name, triple)
    about = work / name / f"{name}.dist-info/WHEEL"
    tags = "".join(f"Tag: py3-none-{platform}\n" for platform in platforms)
    text = about.read_text().replace("Root-Is-Purelib: true", "Root-Is-Purelib: false")
    put(about, re.sub(r"Tag: .*\n", tags, text).encode())
    run(*tool, "pack", work / name, "--dest-dir", out)


def npm_pack(folder: Path, manifest: dict[str, object], out: Path) -> None:
    put(folder / "package.json", json.dumps(manifest, indent=2).encode() + b"\n")
    run(shutil.which("npm") or "npm", "pack", "--silent", folder, "--pack-destination", out)


def npm_package(work: Path, out: Path) -> None:
    """The same for every platform."""
    shutil.unpack_archive(PURE_TARBALL, work, filter="data")
    folder = work / "package"
    put(folder / "bin/holdshort.js", (HERE / "holdshort.js").read_bytes(), 0o755)
    manifest = json.loads((folder / "package.json").read_bytes())
    manifest["bin"] = {"holdshort": "bin/holdshort.js"}
    manifest["optionalDependencies"] = {it.npm_name: VERSION for it in TARGETS.values()}
    npm_pack(folder, manifest, out)


def npm_platform_package(program: bytes, target: Target, folder: Path, out: Path) -> None:
    put(folder / "bin" / target.program, program, 0o755)
    put(folder / "LICENSE", (ROOT / "LICENSE").read_bytes())
    manifest: dict[str, object] = {
        "name": target.npm_name,
        "version": VERSION,
        "description": f"The program of the holdshort package, for {target.os} on {target.cpu}",
        "license": "MIT",
        "os": [target.os],
        "cpu": [target.cpu],
        # Yarn would otherwise keep it in a zip file.
        "preferUnplugged": True,
    }
    if target.os == "linux" and is_dynamic(program):
        manifest["libc"] = ["glibc"]
    npm_pack(folder, manifest, out)


def manual(folder: Path) -> None:
    """The pages for users. A link to a file that only the repository has becomes plain text."""
    packed = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "LICENSE", *ROOT.glob("docs/*.md")]
    for path in packed:
        text = path.read_text(encoding="utf-8")
        for link, label, target in RELATIVE_LINK.findall(text):
            if (path.parent / target).resolve() not in packed:
                text = text.replace(link, label)
        put(folder / path.relative_to(ROOT), text.encode())


def archive(binary: Path, triple: str, work: Path, out: Path) -> None:
    name, target = f"holdshort-{VERSION}-{triple}", TARGETS[triple]
    put(work / name / target.program, binary.read_bytes(), 0o755)
    for path, arguments in PRINTED.items():
        put(work / name / path, run(binary, *arguments))
    manual(work / name)
    kind = "zip" if target.os == "win32" else "gztar"
    made = Path(shutil.make_archive(str(out / name), kind, work, name, owner="root", group="root"))
    digest = hashlib.sha256(made.read_bytes()).hexdigest()
    put(out / f"{made.name}.sha256", f"{digest}  {made.name}\n".encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path, help="the program; it is run, for its man page")
    parser.add_argument("triple", choices=TARGETS, help="the Rust target that it was built for")
    parser.add_argument("out", type=Path, help="the folder for the packages")
    given = parser.parse_args()
    binary, target, out = given.binary.resolve(), TARGETS[given.triple], given.out.resolve()
    if not (PURE_WHEEL.is_file() and PURE_TARBALL.is_file()):
        parser.error(f"{PURE_WHEEL.parent} lacks the packages of {VERSION}; run `just embed`")
    try:
        program = binary.read_bytes()
        platforms = wheel_platforms(program, target)
        if run(binary, "component") != (ROOT / "host/evaluator.wasm").read_bytes():
            raise ValueError("its evaluator is not host/evaluator.wasm")
    except (OSError, ValueError, struct.error, subprocess.CalledProcessError) as error:
        parser.error(f"{binary}: {error}; give a build of this tree for {given.triple}")

    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        wheel(program, given.triple, platforms, Path(work, "wheel"), out)
        npm_package(Path(work, "npm"), out)
        npm_platform_package(program, target, Path(work, "platform"), out)
        archive(binary, given.triple, Path(work, "archive"), out)


if __name__ == "__main__":
    main()
