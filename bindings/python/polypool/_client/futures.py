"""Futures, and the thread that completes them."""

import concurrent.futures
import itertools
import operator
import sys
import threading
import time
from collections import deque
from contextlib import suppress
from types import CodeType
from typing import Any, TypeVar

from .. import _native as c
from .._errors import pool_error
from .._habits import PoolTimeoutError, WorkerDiedError
from .._values.payloads import bad_value
from . import exiting, threads
from .handles import Event, Failed, PoolHandle, Queue, read_value
from .options import TaskOptions
from .waiting import SLICE_MS

T = TypeVar("T")

# A thread with nothing to wait for stays this long, as starting one costs more than a task.
_LINGER_MS = 1000
_RESULT: int = c.TP_EVENT_RESULT


def _of_the_lock(name: str) -> Any:
    return property(operator.attrgetter(f"_lock.{name}"))


class _Condition(threading.Condition):
    """Cheaper to make. And `with` runs no Python code, in which Ctrl-C could leave it locked."""

    def __init__(self, collector: "Collector") -> None:
        self._lock = threading.RLock()
        self._waiters: deque[object] = deque()
        self._collector = collector

    def wait(self, timeout: float | None = None) -> bool:
        if timeout is None and self._collector.is_this_thread():
            raise pool_error(
                c.TP_INVALID,
                "a callback cannot wait for a future of its own pool, as its thread is the one "
                "that completes them; use pool.run or add_done_callback",
            )
        return super().wait(timeout)

    __enter__ = acquire = _of_the_lock("acquire")
    __exit__ = _of_the_lock("__exit__")
    release = _of_the_lock("release")
    _is_owned = _of_the_lock("_is_owned")
    _release_save = _of_the_lock("_release_save")
    _acquire_restore = _of_the_lock("_acquire_restore")


class Future(concurrent.futures.Future[T]):
    """A standard future that can also stop a running task."""

    _withdrawn = False
    _held: object = None  # until the task has ended
    _submitted_at: tuple[CodeType, int] | None = None  # the caller's code, and the offset in it

    def __init__(self, collector: "Collector", tag: int, options: TaskOptions) -> None:
        # As the base class's, but for the kind of condition.
        self._condition = _Condition(collector)
        self._state = "PENDING"
        self._result = self._exception = None
        self._waiters = []
        self._done_callbacks: list[object] = []
        self._collector = collector
        self._tag = tag
        self._options = options

    def __get_result(self) -> T:
        """In place of the base class's, which takes an exception that is false for none."""
        if self._exception is None:
            return self._result  # type: ignore[return-value]
        try:
            raise self._exception
        finally:
            del self  # or the traceback would make a cycle

    def running(self) -> bool:
        if self.done() or self._withdrawn:
            return False
        return bool(c.tp_queue_started(self._collector.queue.handle, self._tag))

    def cancel(self) -> bool:
        """Removes the task, unless it has started."""
        with self._collector.cancelling:
            if not self.done() and self._collector.queue.cancel(self._tag, c.TP_CANCEL_UNSTARTED):
                self._withdrawn = True
        return self._withdrawn and super().cancel()

    def abort(self) -> bool:
        """Cancels the task, or stops it if it runs. False if it has ended."""
        return not self.done() and (self.cancel() or self._collector.queue.cancel(self._tag))

    def _settle(self, value: Any) -> None:
        if type(value) is not Failed:
            self.set_result(value)
            return
        with self._collector.cancelling:
            withdrawn = self._withdrawn
        if withdrawn:
            try:
                super().cancel()
            finally:
                self.set_running_or_notify_cancel()
        else:
            self._name_the_caller(value.error)
            self.set_exception(value.error)

    def _name_the_caller(self, error: BaseException) -> None:
        """These errors have no remote traceback, and `result` may be called far from `submit`."""
        if self._submitted_at and type(error) in (PoolTimeoutError, WorkerDiedError):
            code, offset = self._submitted_at
            line = next(line for _, end, line in code.co_lines() if offset < end)
            error.add_note(f'Submitted from "{code.co_filename}", line {line}, in {code.co_name}')


def _read_unbroken(status: int, format: int, data: memoryview) -> Any:
    """On this thread, even a KeyboardInterrupt comes from the value's own code."""
    try:
        return read_value(status, format, data)
    except BaseException as error:
        return Failed(bad_value("result", error))


class Collector:
    """The futures of one pool. Callers take no lock here, so an interrupt can leave none held."""

    def __init__(self, pool: PoolHandle) -> None:
        self.queue = Queue(pool, _read_unbroken)
        self.cancelling = threading.RLock()
        self.tags = itertools.count(1)
        self.pending: dict[int, Future[Any]] = {}
        self._collecting = threading.Lock()  # held by the thread that collects
        self._thread: int | None = None
        self._emptied = threading.Lock()  # released as a signal
        exiting.work.add(self)

    def keep_going(self) -> None:
        """Call it after adding to `pending`."""
        if not self._collecting.locked():
            threads.start(self._run)

    def is_this_thread(self) -> bool:
        return self._thread == threading.get_ident()

    def cancel_unstarted(self) -> None:
        for future in reversed(self.pending.copy().values()):
            future.cancel()

    def is_pending(self) -> bool:
        return bool(self.pending)

    def wait(self) -> None:
        while self.pending and not self.is_this_thread():
            self.keep_going()
            self._emptied.acquire(timeout=SLICE_MS / 1000)

    def _run(self) -> None:
        while self._collecting.acquire(blocking=False):
            self._thread = threading.get_ident()
            try:
                self._collect_until_idle()
            finally:
                self._thread = None
                self._collecting.release()
            if not self.pending:
                return

    def _collect_until_idle(self) -> None:
        idle_at = time.monotonic() + _LINGER_MS / 1000
        while self.pending or time.monotonic() < idle_at:
            events = self.queue.drain(_LINGER_MS)
            if not events:
                continue
            events.reverse()
            while events:
                self._dispatch(events.pop())
            if not self.pending and self._emptied.locked():
                self._emptied.release()
            idle_at = time.monotonic() + _LINGER_MS / 1000

    def _dispatch(self, event: Event) -> None:
        tag, kind, value = event
        future = self.pending.get(tag)
        if future is None:
            return
        if kind != _RESULT:
            if type(value) is not Failed:
                value = self._report(future, kind, value)
            if value is None:
                return
            self.queue.cancel(tag)
        try:
            future._settle(value)
        except BaseException:  # from a callback, and the other futures still need this thread
            with suppress(BaseException):
                sys.excepthook(*sys.exc_info())
        self.pending.pop(tag, None)

    @staticmethod
    def _report(future: Future[Any], kind: int, value: object) -> Failed | None:
        try:
            future._options.report(kind, value)
        except BaseException as error:
            return Failed(error)
        return None
