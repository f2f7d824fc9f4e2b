"""Keeps a worker's modules true to their files."""

import importlib
import os
import sys
import time
from collections.abc import Mapping
from importlib.machinery import SourceFileLoader
from importlib.util import cache_from_source
from typing import Any

from .. import _native as c
from .._errors import pool_error

# Every module of the program was imported after this, even in a worker that was forked.
_START = time.monotonic_ns()
_reloaded: dict[str, int] = {}
_standard_path_stats = SourceFileLoader.path_stats


def _drop_outdated_bytecode(path: str) -> None:
    """Python compares only sizes and whole seconds, and so can miss an edit."""
    try:
        cache = cache_from_source(path)
        edited, compiled = os.stat(path).st_mtime_ns, os.stat(cache).st_mtime_ns
    except (OSError, NotImplementedError):
        return
    is_exact = edited % 1_000_000_000 != 0  # unlike the times in archives and images
    if is_exact and edited >= compiled:
        os.unlink(cache)


def _path_stats(loader: SourceFileLoader, path: str) -> Mapping[str, Any]:
    """An import asks this before it reads. After an OSError, it does without bytecode."""
    _drop_outdated_bytecode(path)
    return _standard_path_stats(loader, path)


def watch_imports() -> None:
    SourceFileLoader.path_stats = _path_stats  # type: ignore[method-assign, assignment]


def has_followed(name: str, when: int) -> bool:
    """Whether this process has the module as the host reloaded it at that time."""
    return when <= _reloaded.get(name, _START)


def follow(name: str, when: int) -> None:
    importlib.invalidate_caches()
    try:
        if name in sys.modules:
            importlib.reload(sys.modules[name])
    except Exception as error:
        message = f"cannot reload {name}, as the host has: {type(error).__name__}: {error}"
        raise pool_error(c.TP_BAD_VALUE, message) from error
    _reloaded[name] = when
