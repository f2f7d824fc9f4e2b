"""A worker's stdout and stderr."""

import io
import os
import sys
from collections.abc import Callable
from typing import Any

from .. import _native as c
from .._system import IS_WINDOWS

# A line that fits goes out in one piece. Only what is used of this takes memory.
_BUFFER_SIZE = 1 << 20

# sys.stdout and sys.stderr, as `take_over` made them.
streams: tuple[Any, ...] = ()
# Given a descriptor and bytes, it may send them elsewhere, and then says so.
divert: Callable[[int, Any], bool] | None = None


class _File(io.FileIO):
    """Python drops what a full pipe refuses, if the host has made that pipe non-blocking."""

    def write(self, data: Any, /) -> int:
        c.tp_worker_print(self.fileno(), data)
        return memoryview(data).nbytes


class _Buffer(io.BufferedWriter):
    """Says when it is used, so that the tasks that print nothing need not flush."""

    def write(self, data: Any, /) -> int:
        if divert and divert(self.fileno(), data):
            return memoryview(data).nbytes
        c.note_output()
        return super().write(data)


def _encoding_for(stream: Any) -> str:
    """The library reads UTF-8, and Windows would give a pipe an old code page."""
    return "utf-8" if IS_WINDOWS and not os.environ.get("PYTHONIOENCODING") else stream.encoding


def _reopen(stream: Any) -> io.TextIOWrapper:
    stream.flush()
    file = _File(stream.fileno(), "w", closefd=False)
    file.name = stream.name
    text = io.TextIOWrapper(
        _Buffer(file, _BUFFER_SIZE),
        _encoding_for(stream),
        stream.errors,
        line_buffering=True,
        write_through=True,
    )
    text.mode = "w"  # type: ignore[misc]
    return text


def take_over() -> None:
    global streams
    streams = _reopen(sys.stdout), _reopen(sys.stderr)
    sys.stdout, sys.stderr = streams
    sys.__stdout__, sys.__stderr__ = streams  # type: ignore[misc]


def flush() -> None:
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except (OSError, ValueError, AttributeError):
            pass  # the script has closed or removed it
