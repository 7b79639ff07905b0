"""The platforms that have packages, and what a program's own headers say of where it runs."""

import struct
from dataclasses import dataclass


@dataclass(frozen=True)
class Target:
    """`os` and `cpu` are npm's names, and `machine` is a wheel's."""

    os: str
    cpu: str
    machine: str

    @property
    def npm_name(self) -> str:
        return f"@holdshort/{self.os}-{self.cpu}"

    @property
    def program(self) -> str:
        return "holdshort.exe" if self.os == "win32" else "holdshort"


TARGETS = {
    "aarch64-apple-darwin": Target("darwin", "arm64", "arm64"),
    "x86_64-apple-darwin": Target("darwin", "x64", "x86_64"),
    "aarch64-unknown-linux-gnu": Target("linux", "arm64", "aarch64"),
    "x86_64-unknown-linux-gnu": Target("linux", "x64", "x86_64"),
    "x86_64-pc-windows-msvc": Target("win32", "x64", "amd64"),
}

_ELF_MACHINES = {62: "x86_64", 183: "aarch64"}
_PT_INTERP = 3
_MACH_O_MACHINES = {0x0100_0007: "x86_64", 0x0100_000C: "arm64"}
# LC_VERSION_MIN_MACOSX and LC_BUILD_VERSION, and where each holds the oldest macOS.
_OLDEST_MACOS_AT = {0x24: 8, 0x32: 12}
_PE_MACHINES = {0x8664: "amd64"}


def wheel_platforms(program: bytes, target: Target) -> list[str]:
    """The platform tags that are true of `program`."""
    match target.os:
        case "linux" if _elf_machine(program) == target.machine:
            # This tag promises nothing about the C library, and PyPI refuses it.
            systems = ["linux"] if is_dynamic(program) else ["manylinux_2_17", "musllinux_1_1"]
        case "darwin" if _mach_o_machine(program) == target.machine:
            systems = [_oldest_macos(program)]
        case "win32" if _pe_machine(program) == target.machine:
            systems = ["win"]
        case _:
            raise ValueError(f"it is no program for {target.os} on {target.machine}")
    return [f"{system}_{target.machine}" for system in systems]


def is_dynamic(elf: bytes) -> bool:
    start, size, count = _number("Q", elf, 32), _number("H", elf, 54), _number("H", elf, 56)
    return any(_number("I", elf, start + index * size) == _PT_INTERP for index in range(count))


def _number(kind: str, program: bytes, offset: int) -> int:
    return int(struct.unpack_from(f"<{kind}", program, offset)[0])


def _elf_machine(program: bytes) -> str | None:
    is_elf = program.startswith(b"\x7fELF\x02\x01")
    return _ELF_MACHINES.get(_number("H", program, 18)) if is_elf else None


def _mach_o_machine(program: bytes) -> str | None:
    is_mach_o = program.startswith(b"\xcf\xfa\xed\xfe")
    return _MACH_O_MACHINES.get(_number("I", program, 4)) if is_mach_o else None


def _pe_machine(program: bytes) -> str | None:
    is_pe = program.startswith(b"MZ")
    return _PE_MACHINES.get(_number("H", program, _number("I", program, 60) + 4)) if is_pe else None


def _oldest_macos(program: bytes) -> str:
    offset = 32
    for _ in range(_number("I", program, 16)):
        if at := _OLDEST_MACOS_AT.get(_number("I", program, offset)):
            major, minor = divmod(_number("I", program, offset + at) >> 8, 256)
            # From 11 on, installers know only whole versions.
            return f"macosx_10_{minor}" if major == 10 else f"macosx_{major + bool(minor)}_0"
        offset += _number("I", program, offset + 4)
    raise ValueError("it does not say which macOS it needs")
