"""Exceptions to and from the library's errors. An exception's class may override anything."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from .. import _native as c
from .._errors import PoolError, ScriptError, pool_error
from . import portable

T = TypeVar("T")

_OWN_FILES = os.path.dirname(os.path.dirname(__file__)) + os.sep
# These go past whatever a class does with attributes.
_CAUSE = vars(BaseException)["__cause__"]
_TRACEBACK = vars(BaseException)["__traceback__"]


def attempt(action: Callable[[], T], otherwise: T) -> T:
    try:
        return action()
    except KeyboardInterrupt:
        raise
    except BaseException:
        return otherwise


def message_of(error: BaseException) -> str:
    text = attempt(lambda: str(error), "the error cannot be printed")
    return str.encode(text, errors="backslashreplace").decode()


def _stack_of(error: BaseException) -> str:
    import traceback

    frames = _TRACEBACK.__get__(error)
    while frames and frames.tb_frame.f_code.co_filename.startswith(_OWN_FILES):
        frames = frames.tb_next
    lines: list[str] = attempt(lambda: traceback.format_exception(type(error), error, frames), [])
    return "".join(lines or traceback.format_tb(frames))


def _fields_of(error: BaseException) -> dict[str, Any]:
    return attempt(lambda: dict(vars(error)), {})


def _add_field(handle: object, name: str, value: object) -> None:
    try:
        c.tp_error_add_field(handle, name, portable.pack(value, "", c.TP_MAX_FIELD_SIZE))
    except (PoolError, TypeError):
        pass  # only plain fields cross


def _describe(handle: object, error: BaseException | None) -> None:
    """Fills in a tp_error, and its causes."""
    while handle and error is not None:
        c.tp_error_set(handle, c.TP_PART_MESSAGE, message_of(error))
        c.tp_error_set(handle, c.TP_PART_TYPE, type(error).__name__)
        c.tp_error_set(handle, c.TP_PART_STACK, _stack_of(error).encode(errors="backslashreplace"))
        for name, value in _fields_of(error).items():
            _add_field(handle, name, value)
        error = _CAUSE.__get__(error)
        if error is not None:
            handle = c.tp_error_add_cause(handle)


@contextmanager
def recorded(status: int, error: BaseException, is_native: bool = False) -> Iterator[object]:
    """A tp_error. `is_native` says that its reader runs Python, and wants the exception itself."""
    handle = c.tp_error_create(status)
    try:
        _describe(handle, error)
        if is_native:
            from .exceptions import preserve

            c.tp_error_set(handle, c.TP_PART_NATIVE, preserve(error))
        yield handle
    finally:
        c.tp_error_free(handle)


def _text(handle: object, part: int) -> str:
    return str(c.tp_error_get(handle, part), "utf-8", "replace")


def _fields(handle: object) -> Any:
    data = c.tp_error_get(handle, c.TP_PART_FIELDS)
    try:
        return portable.unpack(data, "fields") if data else {}
    except PoolError:
        return {}


def _script_error(handle: object) -> ScriptError:
    error = ScriptError(
        _text(handle, c.TP_PART_TYPE),
        _text(handle, c.TP_PART_MESSAGE),
        _text(handle, c.TP_PART_STACK),
        _fields(handle),
    )
    error.__cause__ = _cause(handle)
    return error


def _cause(handle: object) -> ScriptError | None:
    cause = c.tp_error_cause(handle)
    return _script_error(cause) if cause else None


def _pool_failure(status: int, handle: object) -> PoolError:
    cause = _cause(handle)
    failure = pool_error(status, _text(handle, c.TP_PART_MESSAGE), like=cause.type if cause else "")
    exit_code = c.tp_error_exit_code(handle)
    failure.exit_code = exit_code if exit_code >= 0 else None
    failure.signal = c.tp_error_signal(handle) or None
    fields = _fields(handle)
    for name in ("script", "function", "worker", "pid", "tries"):
        if name in fields:
            setattr(failure, name, fields[name])
    failure.__cause__ = cause
    return failure


def _task_failure(handle: object) -> BaseException:
    remote = _script_error(handle)
    error = None
    if native := c.tp_error_get(handle, c.TP_PART_NATIVE):
        from .exceptions import rebuild

        error = rebuild(native, remote.message)
        remote.__cause__ = None  # the remote traceback shows the whole chain
    if error is None:
        error = pool_error(c.TP_SCRIPT_ERROR, remote.summary())
    _CAUSE.__set__(error, remote)
    return error


def read_error(status: int, data: memoryview) -> BaseException:
    handle = c.tp_error_read(status, data)
    try:
        return (
            _task_failure(handle) if status == c.TP_SCRIPT_ERROR else _pool_failure(status, handle)
        )
    finally:
        c.tp_error_free(handle)
