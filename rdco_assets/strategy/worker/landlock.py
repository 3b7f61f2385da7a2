"""Confines this process with Linux's Landlock, and denies it sockets with a seccomp filter. Neither needs privileges.

The numbers are those of the kernel's `linux/landlock.h`, `linux/seccomp.h` and `linux/audit.h`.
"""

import ctypes
import errno
import os
import platform
import struct
import sys
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _READ_DIR, _TRUNCATE = 1, 2, 4, 8, 1 << 14
# How many kinds of access to files each version of Landlock knows.
_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}
_SET_SECCOMP, _SET_NO_NEW_PRIVS = 22, 38
# By machine, its audit architecture and its number for `socket`.
_SOCKET_CALLS = {"x86_64": (0xC000003E, 41), "aarch64": (0xC00000B7, 198)}


@cache
def version() -> int:
    """The version of Landlock that the kernel offers, or 0 if this process cannot be confined by it."""
    if sys.platform != "linux" or platform.machine() not in _SOCKET_CALLS:
        return 0
    try:
        return _call("syscall", _CREATE_RULESET, 0, 0, 1)
    except OSError:
        return 0


def restrict(readable: Iterable[Path], writable: Iterable[Path], listable: Iterable[Path]) -> None:
    """Allow only these paths, with all that is beneath them. It binds the calling thread and those that it starts."""
    known = (1 << _RIGHTS.get(version(), 16)) - 1
    ruleset = _call("syscall", _CREATE_RULESET, struct.pack("Q", known), 8, 0)
    for paths, rights in ((readable, _READ_FILE | _READ_DIR), (writable, known & ~_EXECUTE), (listable, _READ_DIR)):
        for path in filter(os.path.exists, paths):
            if allowed := rights if path.is_dir() else rights & (_READ_FILE | _WRITE_FILE | _TRUNCATE):
                descriptor = os.open(path, os.O_PATH)
                _call("syscall", _ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, descriptor), 0)
                os.close(descriptor)
    _call("prctl", _SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    _call("syscall", _RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)
    _deny_sockets()


def _deny_sockets() -> None:
    """Landlock's own rules cover TCP alone, and not a database's local socket."""
    architecture, socket_call = _SOCKET_CALLS[platform.machine()]
    load, jump_if_equal, give, deny, allow = 0x20, 0x15, 0x06, 0x0005_0000 | errno.EACCES, 0x7FFF_0000
    steps = (
        (load, 0, 0, 4),
        (jump_if_equal, 0, 2, architecture),
        (load, 0, 0, 0),
        (jump_if_equal, 0, 1, socket_call),
        (give, 0, 0, deny),
        (give, 0, 0, allow),
    )
    program = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    _call("prctl", _SET_SECCOMP, 2, struct.pack("HP", len(steps), ctypes.addressof(program)), 0, 0)


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _call(function: str, *arguments: int | bytes) -> int:
    values = [ctypes.c_long(value) if isinstance(value, int) else value for value in arguments]
    if (result := int(getattr(_libc(), function)(*values))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result
