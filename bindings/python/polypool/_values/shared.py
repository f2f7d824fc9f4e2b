"""Shares, as a task sees them."""

import pickle
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from .. import _native as c
from .._errors import checked
from . import portable


def map_share(share: object, mode: int) -> memoryview:
    return c.adopt_view(checked(c.tp_share_view(share, mode)))  # type: ignore[no-any-return]


def _content(share: object) -> tuple[int, memoryview]:
    status, format, data, error = c.tp_share_content(share, "python")
    checked([status, None, error])
    return format, data


def read_buffer(share: object, mode: int) -> memoryview:
    """Of a share that the binding made by itself, for one buffer."""
    offset, size = pickle.loads(_content(share)[1])
    return map_share(share, mode)[offset : offset + size]


def read_value(share: object) -> Any:
    format, data = _content(share)
    if c.tp_share_writable(share):
        memory = map_share(share, c.TP_VIEW_SHARED)
    else:
        # Private too, since native code that ignores the flag must not crash.
        memory = map_share(share, c.TP_VIEW_PRIVATE).toreadonly()
    if format == c.TP_FORMAT_MSGPACK:
        return portable.unpack(data, "shared value", memory=memory)
    from .mapped import load

    return load(data, memory)


class Receiver:
    """The shares that a worker's jobs refer to. A value is decoded once."""

    def __init__(self, worker: object) -> None:
        self._worker = worker
        self._values: dict[int, Any] = {}
        self.decoded = self._values.__getitem__

    def _read(self, id: int, read: Callable[[object], Any]) -> Any:
        share = checked(c.tp_worker_share(self._worker, id))
        try:
            return read(share)
        finally:
            c.tp_share_free(share)

    def value(self, id: int) -> Any:
        if id not in self._values:
            self._values[id] = self._read(id, read_value)
        return self._values[id]

    def buffer(self, id: int) -> Any:
        """A copy of the caller's own, which takes memory only where it is written."""
        return self._read(id, lambda share: read_buffer(share, c.TP_VIEW_PRIVATE))

    def forget(self) -> None:
        while id := c.tp_worker_forgotten(self._worker):
            self._values.pop(id, None)


receiver: ContextVar[Receiver] = ContextVar("polypool_receiver")


def shared_value(id: int) -> Any:
    return receiver.get().value(id)


def shared_buffer(id: int) -> memoryview:
    return receiver.get().buffer(id)  # type: ignore[no-any-return]
