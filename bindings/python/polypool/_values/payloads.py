"""A value between two Pythons, in the fastest form that keeps it whole. See native.hpp."""

import pickle
import sys
import types
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from .. import _native as c
from .._errors import PoolError, pool_error
from . import portable
from .drafts import Output
from .pieces import PieceWriter, read_pieces
from .sender import LARGE, Sender
from .shared import shared_buffer, shared_value

MSGPACK: int = c.TP_FORMAT_MSGPACK
NATIVE: int = c.TP_FORMAT_NATIVE

# What an error calls a value, or each part of a tuple.
Name = str | tuple[str, ...]


def bad_value(name: str, error: BaseException) -> PoolError:
    kind = type(error).__name__
    failure = pool_error(c.TP_BAD_VALUE, f"{name}: {kind}: {error}", like=kind)
    failure.__cause__ = error
    return failure


def _parts(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, list | tuple):
        yield from ((f"[{index}]", part) for index, part in enumerate(value))
    elif not isinstance(value, type | types.ModuleType):
        fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        for key, part in fields.items():
            yield f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{key!r}]", part


def _can_pickle(value: object, sender: Sender) -> bool:
    try:
        _dump(value, Output(), sender, is_built_in=False)
    except Exception:
        return False
    return True


def path_to_unpicklable(value: object, name: Name, sender: Sender) -> str:
    path = name if isinstance(name, str) else ""
    parts = _parts(value) if isinstance(name, str) else zip(name, value, strict=True)  # type: ignore[call-overload]
    seen = {id(value)}
    while len(seen) < 32:
        for step, part in parts:
            if id(part) not in seen and not _can_pickle(part, sender):
                path += step
                parts = _parts(part)
                seen.add(id(part))
                break
        else:
            break
    return path


def _require_shallow(value: object, name: str) -> None:
    """Unlike the survey, this tells a cycle, which pickle keeps, from depth."""
    level = [value]
    seen: set[int] = set()
    for _ in range(c.TP_MAX_DEPTH + 1):
        fresh = {
            id(part): part
            for part in level
            if isinstance(part, list | tuple | dict) and id(part) not in seen
        }
        if not fresh:
            return
        seen.update(fresh)
        level = [
            item
            for part in fresh.values()
            for item in (part.values() if isinstance(part, dict) else part)
        ]
    raise pool_error(c.TP_BAD_VALUE, f"{name}: it is nested more than {c.TP_MAX_DEPTH} levels deep")


def _dump(value: object, output: Output, sender: Sender, is_built_in: bool) -> int:
    pieces = PieceWriter(output, sender)
    if is_built_in:
        pickle.Pickler(pieces, 5).dump(value)
    else:
        from .pickling import AnchoringPickler, Pickler

        kind = AnchoringPickler if sender.anchors else Pickler
        kind(pieces, sender, pieces.is_in_band).dump(value)
    return pieces.finish()


def _dump_deep(value: object, output: Output, sender: Sender, is_built_in: bool) -> int:
    try:
        return _dump(value, output, sender, is_built_in)
    except RecursionError:
        # Pickle takes two of Python's frames for each level, and the default limit is 1000.
        limit = sys.getrecursionlimit()
        if limit >= 8 * c.TP_MAX_DEPTH:
            raise
    output.clear()
    sys.setrecursionlimit(8 * c.TP_MAX_DEPTH)
    try:
        return _dump(value, output, sender, is_built_in)
    finally:
        sys.setrecursionlimit(limit)


def _write_string(value: bytes | str, output: Output, sender: Sender) -> int:
    """Pickle would only add a copy."""
    body: int = c.BODY_BYTES if type(value) is bytes else c.BODY_TEXT
    if len(value) >= LARGE and (share := sender.store(c.writable_alias(value))):
        output.write(share.to_bytes(8))
        return body | c.BODY_STORED  # type: ignore[no-any-return]
    output.write(value)
    return body


def write(value: Any, name: Name, output: Output, sender: Sender) -> int:
    """Writes any value, and gives the kind of body. `c.encode_plain` is faster where it works."""
    whole = name if isinstance(name, str) else "the call"
    survey = c.survey(value)
    if survey == c.SURVEY_TOO_DEEP_OR_CYCLIC:
        _require_shallow(value, whole)
    try:
        if type(value) in (bytes, str):
            with suppress(UnicodeEncodeError):  # only pickle keeps a lone surrogate
                return _write_string(value, output, sender)
        return _dump_deep(value, output, sender, survey == c.SURVEY_BUILT_IN and not sender.anchors)
    except PoolError as error:
        error.args = (f"{whole}: {error}",)
        raise
    except RecursionError:
        message = f"{whole}: it is nested too deep"
        raise pool_error(c.TP_BAD_VALUE, message, like="RecursionError") from None
    except Exception as error:
        if isinstance(value, types.GeneratorType | types.AsyncGeneratorType) and not sender.is_host:
            message = f"{whole}: a generator cannot be sent; use stream()"
            raise pool_error(c.TP_BAD_VALUE, message, like="TypeError") from error
        raise bad_value(path_to_unpicklable(value, name, sender), error) from error


def read(format: int, data: memoryview, name: str) -> Any:
    """`data` has no label. The value never aliases it."""
    if format == MSGPACK:
        return portable.unpack(data, name)
    body = (format - NATIVE) & c.BODY_MASK
    try:
        if body == c.BODY_PICKLE:
            return pickle.loads(data)
        if body == c.BODY_PLAIN:
            return c.decode_plain(data, shared_value)
        if body == c.BODY_PIECES:
            return read_pieces(data)
        if (format - NATIVE) & c.BODY_STORED:
            data = shared_buffer(int.from_bytes(data))
        return c.copy(data, False) if body == c.BODY_BYTES else str(data, "utf-8")
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # unpickling runs any code, even sys.exit
        raise bad_value(name, error) from error
