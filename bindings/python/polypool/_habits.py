"""Each PoolError is also what the standard library raises in its place."""

import pickle
from concurrent.futures import BrokenExecutor, CancelledError
from typing import TYPE_CHECKING

from . import _native as c
from ._errors import PoolError

try:
    from concurrent.futures.process import BrokenProcessPool
except RuntimeError:  # it refuses to be imported once the main thread has ended
    if not TYPE_CHECKING:
        BrokenProcessPool = BrokenExecutor


class PoolTimeoutError(PoolError, TimeoutError):
    pass


class WorkerDiedError(PoolError, BrokenProcessPool):
    pass


class TaskCancelledError(PoolError, CancelledError):
    pass


class InvalidError(PoolError, ValueError):
    pass


class PoolClosedError(PoolError, RuntimeError):
    pass


class BadValueError(PoolError, pickle.PicklingError):
    pass


class BadTypeError(BadValueError, TypeError):
    pass


class BadAttributeError(BadValueError, AttributeError):
    pass


class BadContentError(BadValueError, ValueError):
    pass


class BadStateError(BadValueError, RuntimeError):
    pass


class BadReductionError(BadValueError, NotImplementedError):
    pass


class BadDepthError(BadValueError, RecursionError):
    pass


_BY_STATUS: dict[int, type[PoolError]] = {
    c.TP_TIMEOUT: PoolTimeoutError,
    c.TP_WORKER_DIED: WorkerDiedError,
    c.TP_CANCELLED: TaskCancelledError,
    c.TP_INVALID: InvalidError,
    c.TP_CLOSED: PoolClosedError,
    c.TP_BAD_VALUE: BadValueError,
}
_BY_LIKENESS = {kind.__bases__[1].__name__: kind for kind in BadValueError.__subclasses__()}


def class_for(status: int, like: str) -> type[PoolError]:
    if status == c.TP_BAD_VALUE and like in _BY_LIKENESS:
        return _BY_LIKENESS[like]
    return _BY_STATUS.get(status, PoolError)
