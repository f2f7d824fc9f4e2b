"""The errors that polypool raises. Pickles name this module."""

from typing import Any

from . import _native as c


class PoolError(Exception):
    """Every failure, except an exception that a Python task raised."""

    code: str
    """A status name, such as "TP_TIMEOUT"."""
    exit_code: int | None = None
    signal: int | None = None
    """How the worker ended, for "TP_WORKER_DIED"."""
    script: str | None = None
    function: str | None = None
    worker: int | None = None
    pid: int | None = None
    tries: int | None = None
    """What ran, on which worker and how often, for "TP_TIMEOUT" and "TP_WORKER_DIED"."""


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


def pool_error(status: int, message: str, like: str = "") -> PoolError:
    """`like` names the standard exception that a value's failure to cross also is."""
    from ._habits import class_for

    error = class_for(status, like)(message)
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


def __getattr__(name: str) -> Any:
    """The subclasses of PoolError need imports that a worker mostly does without."""
    if not name.endswith("Error"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import _habits

    return getattr(_habits, name)
