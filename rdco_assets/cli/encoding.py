"""Lets a command work whatever the locale's encoding."""

import io
import os
import sys


def use_utf8() -> None:
    """Escapes what cannot be printed. In an ASCII locale, which cannot name every file, Python restarts in UTF-8."""
    if sys.getfilesystemencoding() == "ascii":
        settings = {"PYTHONIOENCODING": "ascii:backslashreplace", **os.environ, "PYTHONUTF8": "1"}
        os.execve(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]], settings)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
