"""One job in a worker: what its script sees, and how it is answered."""

from collections.abc import Iterable
from typing import Any

from .. import _native as c
from .._current import Task, current_task
from .._errors import PoolError, checked
from .._values import payloads, portable
from .._values.drafts import Drafts
from .._values.payloads import MSGPACK, NATIVE
from .._values.records import recorded
from .._values.sender import ANSWERING
from . import stdio


class BadItemError(Exception):
    """An item of a stream could not be sent. The script itself did nothing wrong."""


class Connection:
    """A tp_worker."""

    def __init__(self, handle: object) -> None:
        self.handle = handle
        self.value_limit: int = c.tp_worker_value_limit(handle)
        self.drafts = Drafts(c.tp_worker_draft, handle)


class Job(Task):
    __slots__ = ("_connection", "_context", "_id", "_was_cancelled", "_worker", "format", "number")

    def __init__(self, connection: Connection, number: int = 0, format: int = 0) -> None:
        self._connection = connection
        # None once the job has finished, and its number may be another's.
        self._worker = connection.handle
        self._was_cancelled = False
        self._id = 0
        self._context: dict[str, Any] | None = None
        self.number = number
        self.format = format  # of its argument

    @property
    def cancelled(self) -> bool:
        if c.tp_job_cancelled(self._worker, self.number):
            self._was_cancelled = True
        return self._was_cancelled

    @property
    def id(self) -> int:
        self._id = self._id or c.tp_job_id(self._worker, self.number)
        return self._id

    @property
    def context(self) -> dict[str, Any]:
        if self._context is None:
            packed = c.tp_job_context(self._worker, self.number)
            self._context = portable.unpack(packed, "context") if packed else {}
        return self._context

    def wants(self, event: int) -> bool:
        return bool(c.tp_job_wants(self._worker, self.number, event))

    def print(self, descriptor: int, data: Any) -> None:
        c.tp_job_print(self._worker, self.number, descriptor, data)

    def log(self, data: bytes) -> None:
        """Like a flood, one that is too large is dropped."""
        error = c.tp_job_send(self._worker, self.number, c.TP_EVENT_LOG, NATIVE, data)[1]
        c.tp_error_free(error)

    def progress(self, message: object) -> None:
        if self._worker is not None:
            self._post(c.TP_EVENT_PROGRESS, message, "progress")

    def _post(self, type: int, value: object, name: str) -> None:
        drafts, draft = self._connection.drafts, None
        if self.format == MSGPACK:
            draft = drafts.take()
            format, data = (
                MSGPACK,
                portable.pack(value, name, self._connection.value_limit, draft.handle),
            )
        elif (data := c.encode_plain(value, None)) is not None:
            format = NATIVE
        else:
            draft = drafts.take()
            format, data = NATIVE + payloads.write(value, name, draft, ANSWERING), b""
        worker = self._end() if type == c.TP_EVENT_RESULT else self._worker
        if worker is None:
            return
        results = c.tp_job_post(worker, self.number, type, draft and draft.handle, format, data)
        if draft:
            drafts.give_back(draft)
        checked(results)

    def room(self, timeout_ms: int) -> int:
        return c.tp_job_wait_room(self._worker, self.number, timeout_ms)  # type: ignore[no-any-return]

    def send_item(self, item: object) -> None:
        try:
            self._post(c.TP_EVENT_ITEM, item, "item")
        except PoolError as error:
            raise BadItemError(error) from error.__cause__

    def send_items(self, items: Any) -> None:
        if not isinstance(items, Iterable):
            raise TypeError("the function of a stream must be a generator, or return an iterable")
        try:
            for item in items:
                if self.room(-1) != c.TP_OK:
                    return
                self.send_item(item)
        finally:
            if hasattr(items, "close"):
                items.close()

    def succeed(self, value: object) -> None:
        try:
            self._post(c.TP_EVENT_RESULT, value, "result")
        except BaseException as error:  # pickling runs any code
            self.refuse(error)

    def fail(self, error: BaseException) -> None:
        """With what the script raised."""
        if isinstance(error, SystemExit):
            raise error
        if isinstance(error, BadItemError):
            self.refuse(error)
        else:
            self._raise(c.TP_SCRIPT_ERROR, error, self.format != MSGPACK)

    def refuse(self, error: BaseException) -> None:
        """As a value could not cross."""
        self._raise(c.TP_BAD_VALUE, error, False)

    def _raise(self, status: int, error: BaseException, is_native: bool) -> None:
        if self._worker is not None:
            with recorded(status, error, is_native) as failure:
                c.tp_job_raise(self._end(), self.number, failure)

    def _end(self) -> object:
        stdio.flush()
        worker, self._worker = self._worker, None
        return worker


# The job whose script is being loaded or whose argument is being read, before it is a current task.
preparing: Job | None = None


def job_that_wants(event: int) -> Job | None:
    """The job that the calling code belongs to, if its caller has asked for such events."""
    job = current_task() or preparing
    return job if isinstance(job, Job) and job.wants(event) else None
