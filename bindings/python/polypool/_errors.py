"""The errors that polypool raises."""

from concurrent.futures import BrokenExecutor, CancelledError
from typing import Any

from . import _native as c


class PoolError(Exception):
    """Every failure, except an exception that a Python task raised."""

    code: str
    """A status name, such as "TP_TIMEOUT"."""
    exit_code: int | None = None
    signal: int | None = None
    """How the worker ended, for "TP_WORKER_DIED"."""


class PoolTimeoutError(PoolError, TimeoutError):
    pass


class WorkerDiedError(PoolError, BrokenExecutor):
    pass


class TaskCancelledError(PoolError, CancelledError):
    pass


class InvalidError(PoolError, ValueError):
    pass


class PoolClosedError(PoolError, RuntimeError):
    pass


class ScriptError(Exception):
    """An error as it was in the worker. It is the `__cause__` of what the caller gets."""

    def __init__(self, type: str, message: str, stack: str, fields: dict[str, Any]) -> None:
        super().__init__(type, message, stack, fields)
        self.type = type
        self.message = message
        self.stack = stack
        self.fields = fields

    def summary(self) -> str:
        return f"{self.type}: {self.message}" if self.type else self.message

    def __str__(self) -> str:
        return (
            f"{self.summary()}\n\nIn the worker:\n{self.stack.rstrip()}"
            if self.stack
            else self.summary()
        )


_HABITS: dict[int, type[PoolError]] = {
    c.TP_TIMEOUT: PoolTimeoutError,
    c.TP_WORKER_DIED: WorkerDiedError,
    c.TP_CANCELLED: TaskCancelledError,
    c.TP_INVALID: InvalidError,
    c.TP_CLOSED: PoolClosedError,
}


def pool_error(status: int, message: str) -> PoolError:
    error = _HABITS.get(status, PoolError)(message)
    error.code = c.tp_status_name(status)
    return error


def take_error(handle: object) -> PoolError:
    """Frees a tp_error."""
    try:
        return pool_error(c.tp_error_status(handle), c.tp_error_message(handle))
    finally:
        c.tp_error_free(handle)


def checked(results: list[Any]) -> Any:
    """The output of a call that returns a status, at most one output, and an error."""
    if results[0] != c.TP_OK:
        raise take_error(results[-1])
    return results[1]
