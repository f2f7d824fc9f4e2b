"""Values between languages: MessagePack, with the extensions that docs/values.md lays out."""

import struct
import sys
from collections.abc import Callable
from typing import Any

from .. import _native as c
from .._errors import pool_error
from .sender import LARGE

TIMESTAMP = -1
TYPED_ARRAY = 0x50
SHARE = 0x51
MAPPED = 0x52
# In the order of their codes, from 1.
_DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def array_header(dtype: Any, shape: tuple[int, ...]) -> bytes:
    code = dtype.str[1:]
    if code not in _DTYPES:
        raise ValueError(f"an array of {dtype} cannot cross between languages")
    return struct.pack(f"<BB6x{len(shape)}Q", _DTYPES.index(code) + 1, len(shape), *shape)


def _convert_datetime(value: Any) -> object:
    from datetime import UTC, datetime, timedelta

    if value.utcoffset() is None:
        raise ValueError("a datetime without a time zone cannot cross between languages")
    seconds, rest = divmod(value - datetime.fromtimestamp(0, UTC), timedelta(seconds=1))
    return TIMESTAMP, struct.pack(">Iq", rest.microseconds * 1000, seconds), b""


def convert(value: Any) -> object:
    """What stands in for a value that MessagePack has no type for."""
    if isinstance(value, memoryview):
        return value.tobytes()
    if (datetime := sys.modules.get("datetime")) and isinstance(value, datetime.datetime):
        return _convert_datetime(value)
    if numpy := sys.modules.get("numpy"):
        if isinstance(value, numpy.generic) and value.dtype.kind in "biuf" and value.itemsize <= 8:
            return value.item()
        if type(value) in (numpy.ndarray, numpy.memmap):
            header = array_header(value.dtype, value.shape)
            rows = numpy.ascontiguousarray(value, value.dtype.newbyteorder("<"))
            return TYPED_ARRAY, header, rows.reshape(-1).view("u1")
    raise ValueError(f"{type(value).__name__} objects cannot cross between languages")


def _revive_datetime(payload: memoryview) -> object:
    from datetime import UTC, datetime, timedelta

    if len(payload) == 12:
        nanoseconds, seconds = struct.unpack(">Iq", payload)
    else:
        nanoseconds, seconds = divmod(int.from_bytes(payload), 1 << 34)
    since_epoch = timedelta(seconds=seconds, microseconds=nanoseconds // 1000)
    return datetime.fromtimestamp(0, UTC) + since_epoch


def _revive_array(header: memoryview, elements: Any) -> object:
    try:
        import numpy
    except ImportError:
        raise ValueError("a typed array needs numpy, which this Python lacks") from None
    shape = struct.unpack_from(f"<{header[1]}Q", header, 8)
    return numpy.frombuffer(elements, "<" + _DTYPES[header[0] - 1]).reshape(shape)


def _revive(code: int, payload: memoryview) -> object:
    if code == TIMESTAMP:
        return _revive_datetime(payload)
    if code == TYPED_ARRAY:
        return _revive_array(payload, c.copy(payload[8 + 8 * payload[1] :], True))
    if code == SHARE:
        from .shared import shared_value

        return shared_value(int.from_bytes(payload, "little"))
    raise ValueError(f"unknown MessagePack extension {code}")


def _reviver_within(memory: memoryview) -> Callable[[int, memoryview], object]:
    def revive(code: int, payload: memoryview) -> object:
        if code != MAPPED:
            return _revive(code, payload)
        offset, size = struct.unpack_from("<QQ", payload)
        buffer = memory[offset : offset + size]
        if header := payload[16:]:
            return _revive_array(header, buffer)
        return buffer.tobytes() if buffer.readonly and size < LARGE else buffer

    return revive


def pack(
    value: object,
    name: str,
    limit: int = sys.maxsize,
    draft: object = None,
    convert: Callable[[Any], object] = convert,
    convert_bytes: bool = False,
) -> bytes:
    """What is left to send after the draft's bytes. `name` is what an error calls the value."""
    try:
        return c.pack(value, convert, limit, draft, convert_bytes) or b""
    except ValueError as error:
        raise pool_error(c.TP_BAD_VALUE, f"{name}{error}") from None


def unpack(data: bytes | memoryview, name: str, memory: memoryview | None = None) -> Any:
    """`memory` is that of the share which `data` describes."""
    try:
        return c.unpack(data, _revive if memory is None else _reviver_within(memory))
    except ValueError as error:
        raise pool_error(c.TP_BAD_VALUE, f"{name}{error}") from None
