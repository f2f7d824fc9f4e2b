"""`pool.on`, and the thread that calls the listeners."""

import atexit
import os
import struct
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import closing
from typing import Any

from .. import _native as c
from .._errors import checked, pool_error
from .._events import TaskEvent, WorkerExit, WorkerStart
from .._system import after_fork
from . import threads
from .exiting import Registry
from .handles import PoolHandle, Queue

Listener = Callable[[Any], object]

_TOPICS: dict[str, int] = {
    "task": c.TP_TOPIC_TASKS,
    "worker_start": c.TP_TOPIC_WORKERS,
    "worker_exit": c.TP_TOPIC_WORKERS,
}
_EVENTS_TAG, _CLOSED_TAG = range(2)
_RECORD = struct.Struct("=Q4d4i")
# Events gather for this long, so that the thread seldom takes the GIL from those that submit.
_PAUSE_SECONDS = 0.01


def _task_events(data: bytes) -> list[TaskEvent]:
    path, function, _ = data.split(b"\0", 2)
    script, name = os.fsdecode(path), function.decode()
    records = data[len(data) - (len(data) - len(path) - len(function) - 2) // 8 * 8 :]
    status_name = c.tp_status_name
    return [
        TaskEvent(script, name, status_name(status), wait / 1000, run / 1000, id, *attempt)
        for id, _, wait, _, run, status, *attempt in _RECORD.iter_unpack(records)
    ]


def _worker_start(fields: dict[str, Any]) -> WorkerStart:
    return WorkerStart(
        fields["worker"], fields["pid"], fields["language"], fields["load_ms"] / 1000
    )


def _worker_exit(fields: dict[str, Any]) -> WorkerExit:
    event = WorkerExit._make(fields[name] for name in WorkerExit._fields)
    exit_code = fields["exit_code"] if fields["exit_code"] >= 0 else None
    return event._replace(exit_code=exit_code, signal=event.signal or None)


class Listeners:
    """By their events' names. A list is replaced and never changed, so any thread may read it."""

    def __init__(self) -> None:
        self.by_name: dict[str, list[Listener]] = {name: [] for name in _TOPICS}

    def add(self, name: str, listener: Listener) -> None:
        if name not in _TOPICS:
            message = f"unknown event {name!r}; there are {', '.join(_TOPICS)}"
            raise pool_error(c.TP_INVALID, message)
        if not callable(listener):
            raise pool_error(c.TP_INVALID, "a listener must be callable")
        if listener not in self.by_name[name]:
            self.by_name[name] = [*self.by_name[name], listener]

    def remove(self, name: str, listener: Listener) -> None:
        self.by_name[name] = [other for other in self.by_name[name] if other != listener]

    def topics(self) -> int:
        return sum({_TOPICS[name] for name, listeners in self.by_name.items() if listeners})


class Announcer:
    """Its thread keeps neither the pool nor the program alive, and ends when the pool closes."""

    def __init__(self, pool: PoolHandle, listeners: Listeners) -> None:
        self._listeners = listeners
        self._queue = Queue(pool)
        self._queue.let_pool_go()
        self._unheard: deque[tuple[str, object]] = deque()
        self._announcing = threading.RLock()
        self._has_closed = False
        from .._bell import Bell  # few programs listen, and sockets are slow to import

        self._bell = Bell(checked(c.tp_queue_descriptor(self._queue.handle)))
        checked(c.tp_queue_watch(self._queue.handle, c.TP_WATCH_CLOSED, _CLOSED_TAG))
        threads.start(self._run)
        _announcers.add(self)

    def subscribe(self) -> None:
        """Call it after the listeners have changed."""
        checked(c.tp_queue_listen(self._queue.handle, self._listeners.topics(), _EVENTS_TAG))

    def catch_up(self) -> None:
        with self._announcing:
            self._collect()
            while self._unheard:
                name, event = self._unheard.popleft()
                for listener in self._listeners.by_name[name]:
                    try:
                        listener(event)
                    except Exception:
                        sys.excepthook(*sys.exc_info())

    def _collect(self) -> None:
        for tag, kind, value in self._queue.drain(0):
            if kind == c.TP_EVENT_TASKS:
                self._unheard += [("task", event) for event in _task_events(value)]
            elif kind == c.TP_EVENT_WORKER_START:
                self._unheard.append(("worker_start", _worker_start(value)))
            elif kind == c.TP_EVENT_WORKER_EXIT:
                self._unheard.append(("worker_exit", _worker_exit(value)))
            elif tag == _CLOSED_TAG:
                self._has_closed = True

    def _run(self) -> None:
        with closing(self._bell):
            while not self._has_closed:
                self._bell.wait()
                self.catch_up()
                time.sleep(_PAUSE_SECONDS)


_announcers: Registry[Announcer] = Registry()


def _announce_what_is_left() -> None:
    for announcer in _announcers.members():
        announcer.catch_up()


atexit.register(_announce_what_is_left)
after_fork(_announcers.clear)
