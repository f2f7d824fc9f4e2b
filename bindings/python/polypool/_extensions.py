"""Timestamps and numpy arrays between languages, as the extensions that docs/values.md lays out."""

import struct
import sys
from datetime import UTC, datetime, timedelta
from typing import Any

_TIMESTAMP = -1
_TYPED_ARRAY = 0x50
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# In the order of their codes, from 1.
_DTYPES = ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f4", "f8"]


def convert(value: Any) -> object:
    """What stands in for a value that MessagePack has no type for."""
    if isinstance(value, memoryview):
        return value.tobytes()
    if isinstance(value, datetime):
        if value.utcoffset() is None:
            raise ValueError("a datetime without a time zone cannot cross between languages")
        seconds, rest = divmod(value - _EPOCH, timedelta(seconds=1))
        return _TIMESTAMP, struct.pack(">Iq", rest.microseconds * 1000, seconds), b""
    numpy = sys.modules.get("numpy")
    if (
        numpy
        and isinstance(value, numpy.generic)
        and value.dtype.kind in "biuf"
        and value.itemsize <= 8
    ):
        return value.item()
    if numpy and type(value) in (numpy.ndarray, numpy.memmap):
        dtype = value.dtype.str[1:]
        if dtype not in _DTYPES:
            raise ValueError(f"an array of {value.dtype} cannot cross between languages")
        head = struct.pack(
            f"<BB6x{value.ndim}Q", _DTYPES.index(dtype) + 1, value.ndim, *value.shape
        )
        return (
            _TYPED_ARRAY,
            head,
            numpy.ascontiguousarray(value, "<" + dtype).reshape(-1).view("u1"),
        )
    raise ValueError(f"{type(value).__name__} objects cannot cross between languages")


def revive(code: int, payload: memoryview) -> object:
    if code == _TIMESTAMP:
        if len(payload) == 12:
            nanoseconds, seconds = struct.unpack(">Iq", payload)
        else:
            nanoseconds, seconds = divmod(int.from_bytes(payload), 1 << 34)
        return _EPOCH + timedelta(seconds=seconds, microseconds=nanoseconds // 1000)
    if code != _TYPED_ARRAY:
        raise ValueError(f"unknown MessagePack extension {code}")
    try:
        import numpy
    except ImportError:
        raise ValueError("a typed array needs numpy, which this Python lacks") from None
    shape = struct.unpack_from(f"<{payload[1]}Q", payload, 8)
    return (
        numpy.frombuffer(payload[8 + 8 * len(shape) :], "<" + _DTYPES[payload[0] - 1])
        .reshape(shape)
        .copy()
    )
