"""The library's pools, scripts and queues, each freed when nothing refers to it."""

import json
import os
import sys
import warnings
from collections.abc import Callable, Mapping
from typing import Any

from . import _native as c
from ._errors import PoolError, checked, pool_error, take_error
from ._records import decode_error
from ._values import Payload, decode, pack

# Between waits of this length, Python can act on Ctrl-C.
SLICE_MS = 50
_MOST_SCRIPTS = 1024
_LARGE_BATCH = 1 << 20

c.tp_register_host("python", os.fsencode(sys.executable or ""))


def options_json(options: Mapping[str, object]) -> str:
    def plain(value: object) -> object:
        if isinstance(value, list | tuple):
            return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in value]
        return None if isinstance(value, float) and value == float("inf") else value

    try:
        packed = pack(
            {"spelling": "python"} | {key: plain(value) for key, value in options.items()},
            "options",
        )
        return checked(c.tp_value_json(packed, "options"))  # type: ignore[no-any-return]
    except PoolError as error:
        raise pool_error(c.TP_INVALID, str(error)) from None


class Script:
    def __init__(self, handle: object, path: bytes) -> None:
        self.handle = handle
        self.path = path
        self.native: bool = c.tp_script_language(handle) == "python"

    def __del__(self, free: Callable[[object], None] = c.tp_script_free) -> None:
        free(self.handle)


class PoolHandle:
    def __init__(self, handle: object) -> None:
        self.handle = handle
        self.value_limit: int = c.tp_limit(handle, c.TP_LIMIT_VALUE_SIZE)
        self.scripts: dict[tuple[object, str], Script] = {}
        if warning := c.tp_warning(handle):
            warnings.warn(warning, RuntimeWarning, stacklevel=3)

    def __del__(self, destroy: Callable[[object], None] = c.tp_destroy) -> None:
        destroy(self.handle)

    def prepare(self, path: Any, options: str) -> Script:
        if script := self.scripts.get((path, options)):
            return script
        encoded = os.fsencode(path)
        if b"\0" in encoded:
            raise pool_error(c.TP_INVALID, "a script's path cannot hold a null character")
        if len(self.scripts) >= _MOST_SCRIPTS:
            self.scripts.clear()
        script = self.scripts[path, options] = Script(
            checked(c.tp_prepare(self.handle, encoded, options)), encoded
        )
        return script

    def stats(self) -> dict[str, Any]:
        return json.loads(checked(c.tp_stats(self.handle, '{"spelling": "python"}')))  # type: ignore[no-any-return]


class CallerRunsError(Exception):
    """The pool is full, and its policy is that the caller runs the task."""


# A tag, an event's type, then a value or an exception.
Event = tuple[int, int, Any, BaseException | None]


class Queue:
    handle: object = None

    def __init__(self, pool: PoolHandle) -> None:
        self._pool = pool  # destroying it would cancel this queue's tasks
        self._process = os.getpid()
        self.handle = checked(c.tp_queue_create(pool.handle, "python"))

    def is_ours(self) -> bool:
        """False in a forked child."""
        return self._process == os.getpid()

    def close(self, free: Callable[[object], None] = c.tp_queue_free) -> None:
        """Cancels its tasks."""
        handle, self.handle = self.handle, None
        free(handle)

    __del__ = close

    def submit(self, script: Script, tag: int, payload: Payload) -> bool:
        """False while the task waits for room."""
        status, error = c.tp_queue_submit(self.handle, script.handle, tag, payload[0], payload[1])
        if error is None:
            return not status
        if c.tp_error_type(error) != "caller_run":
            raise take_error(error)
        c.tp_error_free(error)
        raise CallerRunsError

    def wait_for_room(self) -> None:
        while c.tp_queue_wait_room(self.handle, SLICE_MS) == c.TP_PENDING:
            pass

    def drain(self, timeout_ms: int = SLICE_MS) -> list[Event]:
        events: list[Event] = []
        size = 0
        for index in range(c.tp_queue_drain(self.handle, timeout_ms)):
            _, tag, type, status, format, data = c.tp_queue_event(self.handle, index)
            size += len(data)
            if status:
                events.append((tag, type, None, decode_error(status, data)))
                continue
            try:
                events.append((tag, type, decode(format, data, "result"), None))
            except PoolError as error:
                events.append((tag, type, None, error))
        if not events and not self.is_ours():
            raise pool_error(c.TP_CLOSED, "these tasks belong to the parent of this forked process")
        # A batch lives until the next drain, which for an idle queue may be never.
        return events + self.drain(0) if size > _LARGE_BATCH else events
