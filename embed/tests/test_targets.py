"""A wheel's tag is true of its program."""

import runpy
import struct
import sys

import pytest
from hosts import BINARY, EMBED

targets = runpy.run_path(EMBED / "packages/targets.py")
LINUX, MACOS = "x86_64-unknown-linux-gnu", "aarch64-apple-darwin"


def tags(program, triple):
    return targets["wheel_platforms"](program, targets["TARGETS"][triple])


def elf(machine, *segments):
    header = struct.pack("<18sH12xQ14xHH6x", b"\x7fELF\2\1", machine, 64, 56, len(segments))
    return header + b"".join(struct.pack("<I52x", kind) for kind in segments)


def mach_o(machine, *command):
    header = struct.pack("<II8xI12x", 0xFEEDFACF, machine, 2)
    return header + struct.pack(f"<II{len(command)}I", 0x19, 8, *command)


@pytest.mark.parametrize(
    ("program", "triple", "expected"),
    [
        (elf(62, 1, 1), LINUX, "manylinux_2_17_x86_64 musllinux_1_1_x86_64"),
        (elf(183, 6, 3, 1), "aarch64-unknown-linux-gnu", "linux_aarch64"),
        (mach_o(0x100000C, 0x32, 24, 1, 0xB0000), MACOS, "macosx_11_0_arm64"),
        (mach_o(0x100000C, 0x32, 24, 1, 0xD0300), MACOS, "macosx_14_0_arm64"),
        (mach_o(0x1000007, 0x24, 16, 0xA0C00), "x86_64-apple-darwin", "macosx_10_12_x86_64"),
        (struct.pack("<60sI4sH", b"MZ", 64, b"PE", 0x8664), "x86_64-pc-windows-msvc", "win_amd64"),
    ],
    ids=lambda it: it if isinstance(it, str) else "",
)
def test_tags(program, triple, expected):
    assert tags(program, triple) == expected.split()
    for other in targets["TARGETS"].keys() - {triple}:
        with pytest.raises(ValueError, match="no program for"):
            tags(program, other)


@pytest.mark.skipif(sys.platform != "linux", reason="reads an ELF file")
def test_the_debug_build_is_not_taken_for_a_static_one():
    assert targets["is_dynamic"](BINARY.read_bytes())
