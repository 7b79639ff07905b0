"""One command, run by the binary and by both packages."""

import base64
import contextlib
import json
import os
import pty
import subprocess
from pathlib import Path

import holdshort
from holdshort import Report

EMBED = Path(__file__).resolve().parents[1]
BINARY = EMBED / ".hosts/native"
FUNCTIONS = {
    "route-check": ("checkRoute", holdshort.check_route),
    "catalog-check": ("checkCatalog", holdshort.check_catalog),
    "checks plan": ("planChecks", holdshort.plan_checks),
}


def lay_out(root, files):
    """`files` is written as in the acceptance cases."""
    for name, spec in files.items():
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(spec, str):
            spec = {"text": spec}
        if "text" in spec:
            data = spec["text"].replace("{dir}", str(root)).encode(spec.get("encoding", "utf-8"))
            path.write_bytes(data.ljust(spec.get("pad_to", 0)))
            path.chmod(spec.get("mode", 0o644))
        elif "base64" in spec:
            path.write_bytes(base64.b64decode(spec["base64"]))
        elif "zeros" in spec:
            path.write_bytes(bytes(spec["zeros"]))
        elif "symlink" in spec:
            path.symlink_to(spec["symlink"])
        elif "fifo" in spec:
            os.mkfifo(path)
        else:
            path.mkdir(exist_ok=True)
            for index in range(spec["directory"]):
                (path / f"f{index:05}").write_bytes(bytes(spec.get("each", 0)))


def binary(root, *args, stdin=b""):
    done = subprocess.run([BINARY, *args], cwd=root, capture_output=True, input=stdin)
    return Report(done.stdout.decode(), done.stderr.decode(), done.returncode)


def node(root, name, *args):
    call = ["node", EMBED / "tests/call.js", name, json.dumps(args)]
    return json.loads(subprocess.run(call, cwd=root, stdout=subprocess.PIPE, check=True).stdout)


@contextlib.contextmanager
def streams(on_terminal):
    """Makes this process's stdin and stderr, which children inherit, a terminal or not."""
    controller, terminal = pty.openpty()
    nothing = os.open(os.devnull, os.O_RDWR)
    saved = {descriptor: os.dup(descriptor) for descriptor in (0, 2)}
    os.dup2(terminal if "stdin" in on_terminal else nothing, 0)
    os.dup2(terminal if "stderr" in on_terminal else nothing, 2)
    os.set_blocking(controller, False)
    try:
        yield controller
    finally:
        for descriptor, copy in saved.items():
            os.dup2(copy, descriptor)
        for descriptor in (controller, terminal, nothing, *saved.values()):
            os.close(descriptor)


def agreed(root, command, *args, tty=(), **options):
    """The binary's report, once both packages have given the same."""
    name, function = FUNCTIONS[command]
    flags = [part for option, value in options.items() for part in (f"--{option}", value)]
    with streams(tty) as controller, contextlib.chdir(root):
        done = subprocess.run(
            [BINARY, *command.split(), *args, *flags],
            stdout=subprocess.PIPE,
            stderr=None if "stderr" in tty else subprocess.PIPE,
        )
        stderr = done.stderr or b""
        with contextlib.suppress(BlockingIOError):
            stderr += os.read(controller, 65536).replace(b"\r\n", b"\n")
        from_node = Report(**node(root, name, *args, options))
        from_python = function(*args, **options)
    expected = Report(done.stdout.decode(), stderr.decode(), done.returncode)
    assert from_node == expected, f"Node gave {from_node}, not {expected}"
    assert from_python == expected, f"Python gave {from_python}, not {expected}"
    return expected
