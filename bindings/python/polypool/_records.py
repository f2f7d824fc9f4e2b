"""Exceptions to and from the records that cross a channel (docs/adding-a-language.md)."""

import os
from contextlib import suppress
from typing import Any

from . import _native as c
from ._errors import PoolError, ScriptError, pool_error
from ._values import MSGPACK, decode, encode, pack

_MOST_CAUSES = 8
_MOST_FIELD_BYTES = 1 << 20
_OWN_FILES = os.path.dirname(__file__) + os.sep


def _unicode(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()


def _describe(error: BaseException, causes: int = _MOST_CAUSES) -> dict[str, Any]:
    import traceback

    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_OWN_FILES):
        frames = frames.tb_next
    report = traceback.TracebackException(type(error), error, frames)
    fields = {}
    for name, value in vars(error).items():
        with suppress(PoolError):
            pack({name: value}, "", _MOST_FIELD_BYTES)
            fields[name] = value
    message = "the error cannot be printed"
    with suppress(Exception):
        message = str(error)
    return {
        "message": _unicode(message),
        "type": type(error).__name__,
        "stack": _unicode("".join(report.format())),
        "fields": fields,
        "cause": _describe(error.__cause__, causes - 1) if error.__cause__ and causes else None,
    }


def encode_error(error: BaseException, native: bool) -> bytes:
    record = _describe(error)
    if native:
        with suppress(PoolError):
            format, data = encode(error, True, "error", 0)
            record["native"] = [format, data]
    return pack(record, "error")


def _script_error(record: dict[str, Any]) -> ScriptError:
    error = ScriptError(
        record.get("type") or "",
        record["message"],
        record.get("stack") or "",
        record.get("fields") or {},
    )
    error.__cause__ = _script_error(record["cause"]) if record.get("cause") else None
    return error


def decode_error(status: int, data: memoryview) -> BaseException:
    try:
        record = decode(MSGPACK, data, "error")
    except PoolError as unreadable:
        return pool_error(status, str(unreadable))
    if status != c.TP_SCRIPT_ERROR:
        failure = pool_error(status, record["message"])
        failure.exit_code = record["exit_code"] if record.get("exit_code", -1) >= 0 else None
        failure.signal = record.get("signal") or None
        failure.__cause__ = _script_error(record["cause"]) if record.get("cause") else None
        return failure

    remote = _script_error(record)
    error: BaseException = pool_error(status, remote.summary())
    if native := record.get("native"):
        with suppress(PoolError):
            rebuilt = decode(native[0], native[1], "error")
            error = rebuilt if isinstance(rebuilt, BaseException) else error
        remote.__cause__ = None  # the remote traceback shows the whole chain
    error.__cause__ = remote
    return error
