"""One job in a worker: what its script sees, and how it is answered."""

import sys
from collections.abc import Iterable
from typing import Any

from . import _native as c
from ._current import Task
from ._errors import PoolError, checked
from ._records import encode_error
from ._values import MSGPACK, encode


class BadItemError(Exception):
    """An item of a stream could not be sent. The script itself did nothing wrong."""


class Job(Task):
    __slots__ = ("_limit", "_native", "_number", "_was_cancelled", "_worker")

    def __init__(self, worker: object, number: int, native: bool, limit: int) -> None:
        self._worker = worker  # None once the job has finished, and its number may be another's
        self._number = number
        self._native = native
        self._limit = limit
        self._was_cancelled = False

    @property
    def cancelled(self) -> bool:
        if c.tp_job_cancelled(self._worker, self._number):
            self._was_cancelled = True
        return self._was_cancelled

    def progress(self, message: object) -> None:
        if self._worker is not None:
            self._send(c.TP_EVENT_PROGRESS, message, "progress")

    def _send(self, type: int, value: object, name: str) -> None:
        checked(
            c.tp_job_send(
                self._worker, self._number, type, *encode(value, self._native, name, self._limit)
            )
        )

    def room(self, timeout_ms: int) -> int:
        return c.tp_job_wait_room(self._worker, self._number, timeout_ms)  # type: ignore[no-any-return]

    def send_item(self, item: object) -> None:
        try:
            self._send(c.TP_EVENT_ITEM, item, "item")
        except PoolError as error:
            raise BadItemError(error) from None

    def send_items(self, items: Any) -> None:
        if not isinstance(items, Iterable):
            raise TypeError("the function of a stream must be a generator, or return an iterable")
        try:
            for item in items:
                if self.room(-1) != c.TP_OK:
                    return
                self.send_item(item)
        finally:
            getattr(items, "close", tuple)()

    def succeed(self, value: object) -> None:
        try:
            format, data = encode(value, self._native, "result", self._limit)
        except PoolError as error:
            self.fail(c.TP_BAD_VALUE, error)
        else:
            self._finish(c.TP_OK, format, data)

    def fail(self, status: int, error: BaseException) -> None:
        if isinstance(error, SystemExit):
            raise error
        status = c.TP_BAD_VALUE if isinstance(error, BadItemError) else status
        self._finish(
            status, MSGPACK, encode_error(error, self._native and status == c.TP_SCRIPT_ERROR)
        )

    def _finish(self, status: int, format: int, data: bytes | memoryview) -> None:
        try:
            sys.stdout.flush()
            sys.stderr.flush()
        except (ValueError, AttributeError):
            pass  # the script has closed or removed them
        worker, self._worker = self._worker, None
        c.tp_job_finish(worker, self._number, status, format, data)
