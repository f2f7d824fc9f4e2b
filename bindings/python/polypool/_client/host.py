"""Tells the library how to start a worker that is like this process."""

import json
import os
import sys
from collections.abc import Iterable

from .. import _native as c
from .._errors import checked
from .._system import IS_WINDOWS


def _is_interpreter(path: str) -> bool:
    names = (os.path.basename(path), os.path.basename(os.path.realpath(path)))
    return any(name.lower().startswith("python") for name in names) and os.access(path, os.X_OK)


def _interpreter() -> str:
    """In uWSGI and other programs that embed Python, sys.executable is the program itself.

    If there is none to be found, the library tries PATH, and then names the option to set.
    """
    name = f"python{sys.version_info.major}.{sys.version_info.minor}"
    places = ["Scripts\\python.exe", "python.exe"] if IS_WINDOWS else [f"bin/{name}"]
    homes = sys.exec_prefix, sys.base_exec_prefix
    candidates = [os.path.join(home, place) for home in homes for place in places]
    if sys.executable and not getattr(sys, "frozen", False):
        candidates.insert(0, sys.executable)
    return next(filter(_is_interpreter, candidates), "")


def _flags() -> list[str]:
    """From the command line alone. What the environment sets reaches a worker anyway, and as flags
    it would part this host's workers from those of others in a shared pool.
    """
    flags = []
    words = iter(sys.orig_argv[1:])
    for word in words:
        if word == "--check-hash-based-pycs":
            flags += [word, next(words)]
            continue
        if not word.startswith("-") or word in ("-", "--"):
            break
        for end, letter in enumerate(word[1:], 2):
            if letter in "cm":
                return flags
            if letter in "WX":
                flags += [f"-{letter}", word[end:] or next(words, "")]
                break
            if letter in "bBEIOPsS":
                flags.append(f"-{letter}")
    return flags


def as_latin1(words: Iterable[object]) -> list[str]:
    """For JSON, since an argument or a path need not be UTF-8."""
    return [os.fsencode(str(word)).decode("latin-1") for word in words]


def describe() -> None:
    interpreter = _interpreter()
    c.tp_register_host("python", interpreter)
    data = {"argv": as_latin1(sys.argv), "recursion_limit": sys.getrecursionlimit()}
    # An embedding program's command line is not Python's.
    flags = _flags() if interpreter == sys.executable else []
    checked(c.tp_describe_host("python", json.dumps({"flags": flags, "data": data})))
