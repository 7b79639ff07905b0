"""The facts about this process."""

import os
import sys

from ._facts import Runtime, Terminal

PLATFORM = {"linux": "linux", "darwin": "macos", "win32": "windows"}.get(sys.platform, "other")


def runtime() -> Runtime:
    return Runtime(PLATFORM, permission_runtime=_is_set_id(), child_logging=_is_traced())


def terminal() -> Terminal:
    return Terminal(input=_is_terminal(0), errors=_is_terminal(2))


def _is_terminal(descriptor: int) -> bool:
    """Unlike `isatty`, this does not take Windows' NUL for one."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        if not os.isatty(descriptor):
            return False
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(descriptor))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return os.isatty(descriptor)


def _is_set_id() -> bool:
    if sys.platform == "win32":
        return False
    return os.getuid() != os.geteuid() or os.getgid() != os.getegid()


def _is_traced() -> bool:
    """Only Linux tells, and only where `/proc` is mounted."""
    if PLATFORM != "linux":
        return False
    try:
        with open("/proc/self/status", "rb") as status:
            lines = [line.split() for line in status if line.startswith(b"TracerPid:")]
    except OSError:
        return False
    return any(line[1:] != [b"0"] for line in lines)
