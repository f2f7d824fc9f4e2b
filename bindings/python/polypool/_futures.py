"""Futures, and the thread that completes them."""

import atexit
import concurrent.futures
import itertools
import sys
import threading
import weakref
from collections.abc import Callable
from typing import Any, TypeVar

from . import _native as c
from ._handles import Event, PoolHandle, Queue

T = TypeVar("T")

# A thread with nothing to wait for stays this long, as starting one costs more than a task.
_LINGER_MS = 1000
_RESULT: int = c.TP_EVENT_RESULT


class Future(concurrent.futures.Future[T]):
    """A standard future that can also stop a running task."""

    _withdrawn = False

    def __init__(
        self, collector: "Collector", tag: int, on_progress: Callable[[Any], object] | None
    ) -> None:
        super().__init__()
        self._collector = collector
        self._tag = tag
        self._on_progress = on_progress

    def running(self) -> bool:
        return (
            not self.done()
            and not self._withdrawn
            and bool(c.tp_queue_started(self._collector.queue.handle, self._tag))
        )

    def cancel(self) -> bool:
        """Removes the task, unless it has started."""
        with self._collector.cancelling:
            if not self.done() and c.tp_queue_cancel(
                self._collector.queue.handle, self._tag, c.TP_CANCEL_UNSTARTED
            ):
                self._withdrawn = True
        return self._withdrawn and super().cancel()

    def abort(self) -> bool:
        """Cancels the task, or stops it if it runs. False if it has ended."""
        return not self.done() and (self.cancel() or self._stop())

    def _stop(self) -> bool:
        return bool(c.tp_queue_cancel(self._collector.queue.handle, self._tag, c.TP_CANCEL_ANY))

    def _settle(self, value: Any, error: BaseException | None) -> None:
        if error is None:
            return self.set_result(value)
        with self._collector.cancelling:
            withdrawn = self._withdrawn
        if withdrawn:
            super().cancel()
            self.set_running_or_notify_cancel()
        else:
            self.set_exception(error)


class Collector:
    """The futures of one pool."""

    def __init__(self, pool: PoolHandle) -> None:
        self.queue = Queue(pool)
        self.cancelling = threading.RLock()
        self._pending: dict[int, Future[Any]] = {}
        self._tags = itertools.count(1)
        self._lock = threading.Lock()
        self._changed = threading.Condition(self._lock)
        self._thread: threading.Thread | None = None
        collectors.add(self)

    def expect(self, on_progress: Callable[[Any], object] | None) -> Future[Any]:
        """A future for a task that is about to be submitted with its tag."""
        future: Future[Any] = Future(self, next(self._tags), on_progress)
        with self._lock:
            if self._thread is None:
                thread = threading.Thread(target=self._collect, name="polypool", daemon=True)
                thread.start()
                self._thread = thread
            self._pending[future._tag] = future
        return future

    def forget(self, future: Future[Any]) -> None:
        with self._changed:
            self._pending.pop(future._tag, None)
            self._changed.notify_all()

    def cancel_unstarted(self) -> None:
        for future in reversed(self._pending.copy().values()):
            future.cancel()

    def wait(self) -> None:
        if threading.current_thread() is not self._thread:
            with self._changed:
                self._changed.wait_for(lambda: not self._pending)

    def _collect(self) -> None:
        while True:
            events = self.queue.drain(_LINGER_MS)
            is_idle = not events
            events.reverse()
            while events:
                self._dispatch(events.pop())
            with self._changed:
                if not self._pending:
                    self._changed.notify_all()
                    if is_idle:
                        self._thread = None
                        return

    def _dispatch(self, event: Event) -> None:
        tag, type, value, error = event
        future = self._pending.get(tag)
        if future is None:
            return
        if type != _RESULT:
            try:
                if error is None and future._on_progress:
                    future._on_progress(value)
            except Exception as failure:
                error = failure
            if error is None:
                return
            future._stop()
        try:
            future._settle(value, error)
        except BaseException:  # from a callback, and the other futures still need this thread
            sys.excepthook(*sys.exc_info())
        self._pending.pop(tag, None)


collectors: weakref.WeakSet[Collector] = weakref.WeakSet()


@atexit.register
def _finish_futures() -> None:
    """As the standard executors do, unless an exception such as Ctrl-C is ending the program."""
    if not hasattr(sys, "last_value"):
        for collector in list(collectors):
            collector.wait()
