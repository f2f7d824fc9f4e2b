"""The library's pools and queues.

Each is freed only when nothing refers to it, so a thread that holds one may use it without the GIL.
"""

import json
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any

from .. import _native as c
from .._errors import PoolError, checked, pool_error, take_error
from .._values import payloads
from .._values.drafts import Drafts
from .._values.records import read_error
from . import waiting


class PoolHandle:
    def __init__(self, handle: object) -> None:
        self.handle = handle
        self.value_limit: int = c.tp_limit(handle, c.TP_LIMIT_VALUE_SIZE)
        if warning := c.tp_warning(handle):
            warnings.warn(warning, RuntimeWarning, stacklevel=3)

    def __del__(self, destroy: Callable[[object], None] = c.tp_destroy) -> None:
        destroy(self.handle)

    def new_drafts(self) -> Drafts:
        return Drafts(c.tp_draft_create, self.handle)

    def find_script(self, path: Any, options: str, origin: str | None) -> object:
        try:
            _, script, error = c.tp_script_find(self.handle, path, options, origin)
        except ValueError:
            raise pool_error(c.TP_INVALID, "a script's path cannot hold a null character") from None
        if error:
            raise take_error(error)
        return script

    def stats(self, interval: bool) -> dict[str, Any]:
        options = json.dumps({"spelling": "python", "interval": interval})
        return json.loads(checked(c.tp_stats(self.handle, options)))  # type: ignore[no-any-return]


class Failed:
    """In place of an event's value."""

    __slots__ = ("error",)

    def __init__(self, error: BaseException) -> None:
        self.error = error


def read_value(status: int, format: int, data: memoryview) -> Any:
    if status:
        return Failed(read_error(status, data))
    try:
        return payloads.read(format, data, "result")
    except PoolError as error:
        return Failed(error)


# A tag, a type and a value, as `c.drain` gives them.
Event = tuple[int, int, Any]


class Queue:
    handle: object = None
    map: object = None  # the tp_map that it serves, which must be freed first

    def __init__(self, pool: PoolHandle, read: Callable[..., Any] = read_value) -> None:
        self._pool: PoolHandle | None = pool  # destroying it would cancel this queue's tasks
        self._read = read
        self._process = os.getpid()
        self.handle = checked(c.tp_queue_create(pool.handle, "python"))

    def __del__(
        self,
        free_map: Callable[[object, int], None] = c.tp_map_free,
        mode: int = c.TP_CANCEL_ANY,
        free: Callable[[object], None] = c.tp_queue_free,
    ) -> None:
        handle, self.handle = self.handle, None
        map, self.map = self.map, None
        free_map(map, mode)
        free(handle)

    def let_pool_go(self) -> None:
        """For a queue without tasks, which need not keep its pool alive."""
        self._pool = None

    def is_ours(self) -> bool:
        """False in a forked child."""
        return self._process == os.getpid()

    def cancel(self, tag: int, mode: int = c.TP_CANCEL_ANY) -> bool:
        return bool(c.tp_queue_cancel(self.handle, tag, mode))

    def wait_for_room(self) -> None:
        while waiting.for_a_slice(c.tp_queue_wait_room, self.handle) == c.TP_PENDING:
            pass

    def drain(self, timeout_ms: int = waiting.SLICE_MS) -> list[Event]:
        polls = "gevent" in sys.modules and timeout_ms != 0 and waiting.threads_are_greenlets()
        events: list[Event] = c.drain(self.handle, 0 if polls else timeout_ms, self._read)
        if not events:
            if not self.is_ours():
                raise pool_error(
                    c.TP_CLOSED, "these tasks belong to the parent of this forked process"
                )
            if polls:
                waiting.pause()
        return events
