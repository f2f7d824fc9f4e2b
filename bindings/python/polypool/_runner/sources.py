"""Where a worker's modules come from, and how they stay true to their files."""

import importlib
import os
import sys
import time
from collections.abc import Mapping
from importlib.machinery import ExtensionFileLoader, SourceFileLoader, SourcelessFileLoader
from importlib.util import cache_from_source
from typing import Any

from .. import _native as c
from .._errors import pool_error

# Every module of the program was imported after this, even in a worker that was forked.
# All processes share this clock. The monotonic one is too coarse on Windows.
_START = time.perf_counter_ns()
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


def distrust_bytecode() -> None:
    SourceFileLoader.path_stats = _path_stats  # type: ignore[method-assign, assignment]


def _note(path: object) -> None:
    if isinstance(path, str):
        c.tp_note_source(os.path.abspath(path))


def _note_files_of(loader_class: Any, attribute: str) -> None:
    """An import makes a loader for its file, before it reads that."""
    standard = loader_class.__init__

    def __init__(loader: object, *args: Any, **kwargs: Any) -> None:
        standard(loader, *args, **kwargs)
        _note(getattr(loader, attribute))

    loader_class.__init__ = __init__


def track() -> None:
    """Tells the library of every file that is imported, so far and from now on."""
    from zipimport import zipimporter

    for module in list(sys.modules.values()):
        _note(getattr(module, "__dict__", {}).get("__file__"))
    for loader_class in (SourceFileLoader, SourcelessFileLoader, ExtensionFileLoader):
        _note_files_of(loader_class, "path")
    _note_files_of(zipimporter, "archive")


def adopt_path(path: list[str]) -> None:
    known = set(sys.path)
    sys.path[:0] = [entry for entry in path if entry not in known]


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
