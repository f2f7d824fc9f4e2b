"""A Python worker's main loop."""

import io
import os
import sys
from collections.abc import Callable
from types import AsyncGeneratorType, CoroutineType
from typing import TYPE_CHECKING, Any

from . import _current
from . import _native as c
from ._errors import PoolError, checked
from ._jobs import Job
from ._records import encode_error
from ._scripts import Scripts
from ._values import MSGPACK, decode

if TYPE_CHECKING:
    from ._coroutines import Coroutines

_FIRST: int = c.TP_JOB_FIRST
_LOAD_ONLY: int = c.TP_JOB_LOAD_ONLY
_STREAM: int = c.TP_JOB_STREAM


class _Output(io.FileIO):
    """Python drops what a full pipe refuses, if the host has made that pipe non-blocking."""

    def write(self, data: Any, /) -> int:
        c.tp_worker_print(self.fileno(), data)
        return memoryview(data).nbytes


def _reopen(stream: Any) -> io.TextIOWrapper:
    stream.flush()
    raw = _Output(stream.fileno(), "w", closefd=False)
    return io.TextIOWrapper(
        io.BufferedWriter(raw), stream.encoding, stream.errors, line_buffering=True
    )


class _Worker:
    def __init__(self, handle: object) -> None:
        config = decode(MSGPACK, c.tp_worker_config(handle), "worker_data")
        self._handle = handle
        self._limit = c.tp_worker_value_limit(handle)
        self._initializer = config.get("data")
        self._scripts = Scripts(config.get("worker_data"), self._complete)
        self._functions: dict[int, Callable[[Any], Any]] = {}
        self._coroutines: Coroutines | None = None

    def serve(self) -> None:
        handle, take, job_found = self._handle, c.tp_worker_next, c.TP_NEXT_JOB
        while True:
            loop = self._coroutines if self._coroutines and self._coroutines.running else None
            found = take(handle, c.TP_SPIN if loop else -1)
            if found == job_found:
                self._start()
                if loop:
                    loop.run(until_rung=False)
            elif found == c.TP_NEXT_EXIT:
                return self._scripts.tear_down()
            elif loop and found == c.TP_NEXT_NOTICE:
                loop.notice()
            elif loop:
                loop.run(until_rung=True)

    def _loop(self) -> "Coroutines":
        from ._coroutines import Coroutines

        self._coroutines = self._coroutines or Coroutines(self._handle)
        return self._coroutines

    def _complete(self, result: object) -> None:
        if isinstance(result, CoroutineType):
            self._loop().complete(result)

    def _load(self, entry: int, flags: int) -> None:
        if self._initializer:
            format, text = self._initializer
            function, args, _ = decode(format, bytes.fromhex(text), "initializer")
            self._complete(function(*args))
            self._initializer = None
        path = c.tp_worker_script(self._handle, entry)
        if flags & _LOAD_ONLY:
            self._scripts.load(path)
        else:
            self._functions[entry] = self._scripts.entry(
                path, c.tp_worker_function(self._handle, entry)
            )

    def _start(self) -> None:
        number, entry, flags, format, data = c.tp_worker_job(self._handle)
        job = Job(self._handle, number, format != MSGPACK, self._limit)
        if flags & _FIRST:
            try:
                self._load(entry, flags)
            except BaseException as error:
                return job.fail(c.TP_LOAD_FAILED, error)
            if flags & _LOAD_ONLY:
                return job.succeed(None)
        try:
            arg = decode(format, data, "arg")
        except PoolError as error:
            return job.fail(c.TP_BAD_VALUE, error)
        if flags & _FIRST:
            c.tp_job_begin(self._handle, number)

        _current.in_process = job
        try:
            result = self._functions[entry](arg)
            if type(result) is CoroutineType or (
                flags & _STREAM and type(result) is AsyncGeneratorType
            ):
                return self._loop().start(job, result, bool(flags & _STREAM))
            if flags & _STREAM:
                job.send_items(result)
                result = None
        except BaseException as error:
            return job.fail(c.TP_SCRIPT_ERROR, error)
        finally:
            _current.in_process = None
        job.succeed(result)


def main() -> None:
    handle = checked(c.tp_worker_open(0))
    sys.stdout, sys.stderr = _reopen(sys.stdout), _reopen(sys.stderr)
    try:
        _Worker(handle).serve()
    except BaseException as error:
        code = error.code if isinstance(error, SystemExit) else 1
        if not isinstance(error, SystemExit) or not isinstance(code, int | None):
            c.tp_worker_last_words(handle, encode_error(error, False))
        sys.stdout.flush()
        # Not a normal exit, which would wait for the script's threads while its task hangs.
        os._exit(code if isinstance(code, int) else int(code is not None))
