"""Futures, and the thread that completes them."""

import _thread
import concurrent.futures
import itertools
import sys
import threading
import time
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


class _Condition(_thread.RLock):  # type: ignore[misc]
    """As `threading.Condition`, but only a lock until somebody waits, which is far cheaper to make.
    And `with` runs no Python code, in which Ctrl-C could leave it locked."""

    collector: "Collector"
    _waiters: Any = ()

    def wait(self, timeout: float | None = None) -> bool:
        if timeout is None and self.collector.is_this_thread():
            raise pool_error(
                c.TP_INVALID,
                "a callback cannot wait for a future of its own pool, as its thread is the one "
                "that completes them; use pool.run or add_done_callback",
            )
        self._waiters = self._waiters or []
        return threading.Condition.wait(self, timeout)  # type: ignore[arg-type]

    def notify_all(self) -> None:
        if self._waiters:
            threading.Condition.notify(self, len(self._waiters))  # type: ignore[arg-type]


class Future(concurrent.futures.Future[T]):
    """A standard future that can also stop a running task."""

    _withdrawn = False
    _held: object = None  # until the task has ended
    _submitted_at: tuple[CodeType, int] | None = None  # the caller's code, and the offset in it

    def __init__(self, collector: "Collector", tag: int, options: TaskOptions) -> None:
        # As the base class's, but for the kind of condition.
        condition = _Condition()
        condition.collector = collector
        self._condition = condition  # type: ignore[assignment]
        self._state = "PENDING"
        self._result = self._exception = None
        self._waiters = []
        self._done_callbacks: list[object] = []
        self._collector = collector
        self._tag = tag
        self._options = options

    def result(self, timeout: float | None = None) -> T:
        # The state is set after the outcome, and is then final, so this needs no lock.
        if self._state == "FINISHED" and self._exception is None:
            return self._result  # type: ignore[return-value]
        try:
            return super().result(timeout)
        finally:
            del self  # or the traceback would make a cycle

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

    def _fail(self, error: BaseException) -> None:
        with self._collector.cancelling:
            withdrawn = self._withdrawn
        if withdrawn:
            try:
                super().cancel()
            finally:
                self.set_running_or_notify_cancel()
        else:
            self._name_the_caller(error)
            self.set_exception(error)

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
            if type(value) is Failed:
                future._fail(value.error)
            else:
                future.set_result(value)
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
