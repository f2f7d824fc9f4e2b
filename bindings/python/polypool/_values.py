"""A value to bytes and back, in the fastest format that keeps it whole."""

import functools
import pickle
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

from . import _native as c
from ._errors import PoolError, pool_error
from ._extensions import convert, revive

MSGPACK: int = c.TP_FORMAT_MSGPACK
_PICKLE: int = c.TP_FORMAT_NATIVE
_BYTES = _PICKLE + 1
# A length and a label, then a pickle. The label holds the sender's sys.path, and for a call
# perhaps its function; a worker reads each label once.
_LABELLED = _PICKLE + 2
_LABELLED_BYTES = _PICKLE + 3  # then a call's one argument

_BUILT_IN, _RICH, _TOO_DEEP_OR_CYCLIC = range(3)

Payload = tuple[int, bytes | memoryview]
Call = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]


def _bad_value(name: str, error: BaseException) -> PoolError:
    return pool_error(c.TP_BAD_VALUE, f"{name}: {type(error).__name__}: {error}")


def _parts(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, list | tuple):
        yield from ((f"[{index}]", part) for index, part in enumerate(value))
    elif not isinstance(value, type | types.ModuleType):
        fields = value if isinstance(value, dict) else getattr(value, "__dict__", {})
        for key, part in fields.items():
            yield f".{key}" if isinstance(key, str) and key.isidentifier() else f"[{key!r}]", part


def _path_to_unpicklable(value: object) -> str:
    from ._pickling import dumps

    path, seen = "", {id(value)}
    while len(seen) < 32:
        for step, part in _parts(value):
            try:
                if id(part) not in seen:
                    dumps(part)
            except Exception:
                path, value = path + step, part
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


def _pickled(value: object, survey: int, name: str, label: bytes = b"") -> bytes | memoryview:
    try:
        if survey == _BUILT_IN:
            return label + pickle.dumps(value, 5)
        if survey == _TOO_DEEP_OR_CYCLIC:
            _require_shallow(value, name)
        from ._pickling import dumps

        return dumps(value, label)
    except RecursionError:
        # Pickle takes two of Python's frames for each level, and the default limit is 1000.
        limit = sys.getrecursionlimit()
        if limit >= 8 * c.TP_MAX_DEPTH:
            raise pool_error(c.TP_BAD_VALUE, f"{name}: it is nested too deep") from None
        sys.setrecursionlimit(8 * c.TP_MAX_DEPTH)
        try:
            return _pickled(value, survey, name, label)
        finally:
            sys.setrecursionlimit(limit)
    except PoolError:
        raise
    except Exception as error:
        if isinstance(value, types.GeneratorType | types.AsyncGeneratorType):
            raise pool_error(
                c.TP_BAD_VALUE, f"{name}: a generator cannot be sent; use stream()"
            ) from None
        raise _bad_value(name + _path_to_unpicklable(value), error) from error


@functools.lru_cache(maxsize=256)
def _label(path: tuple[str, ...], function: object) -> bytes:
    label = pickle.dumps((path, pickle.dumps(function, 5)), 5)
    return len(label).to_bytes(4) + label


@functools.lru_cache(maxsize=256)
def _read_label(label: bytes) -> Any:
    path, function = pickle.loads(label)
    sys.path[:0] = [entry for entry in path if entry not in sys.path]
    return pickle.loads(function)


def _is_importable(function: Any) -> bool:
    name = getattr(function, "__module__", None)
    module = sys.modules.get(name) if name and name != "__main__" else None
    found = getattr(module, getattr(function, "__name__", ""), None)
    return found is function and getattr(module, "__spec__", None) is not None


def pack(value: object, name: str, limit: int = sys.maxsize) -> bytes:
    try:
        return c.pack(value, convert, limit)  # type: ignore[no-any-return]
    except ValueError as error:
        raise pool_error(c.TP_BAD_VALUE, f"{name}{error}") from None


def encode(value: object, native: bool, name: str, limit: int) -> Payload:
    """`native` says that the other end runs Python. `name` is what an error calls the value."""
    if not native:
        return MSGPACK, pack(value, name, limit)
    if type(value) is bytes:
        return _BYTES, value
    survey = c.survey(value)
    if survey == _BUILT_IN:
        try:
            return _PICKLE, pickle.dumps(value, 5)
        except RecursionError:
            pass
    if name != "arg":
        return _PICKLE, _pickled(value, survey, name)
    return _LABELLED, _pickled(value, survey, name, _label(tuple(sys.path), None))


def encode_call(call: Call) -> Payload:
    function, args, kwargs = call
    survey = c.survey(args) or (c.survey(kwargs) if kwargs else _BUILT_IN)
    try:
        if _is_importable(function):
            if len(args) == 1 and type(args[0]) is bytes and not kwargs:
                return _LABELLED_BYTES, _label(tuple(sys.path), function) + args[0]
            return _LABELLED, _pickled(
                (args, kwargs), survey, "", _label(tuple(sys.path), function)
            )
        return _LABELLED, _pickled(call, survey or _RICH, "", _label(tuple(sys.path), None))
    except PoolError:
        for name, part in (("args", args), ("kwargs", kwargs), ("function", function)):
            _pickled(part, _RICH if name == "function" else survey, name)
        raise


def decode(format: int, data: bytes | memoryview, name: str) -> Any:
    """The value never aliases `data`."""
    if format == MSGPACK:
        try:
            return c.unpack(data, revive)
        except ValueError as error:
            raise pool_error(c.TP_BAD_VALUE, f"{name}{error}") from None
    try:
        if format == _PICKLE:
            return pickle.loads(data)
        if format == _BYTES:
            return c.copy(data)
        end = 4 + int.from_bytes(data[:4])
        function = _read_label(bytes(data[4:end]))
        if format == _LABELLED_BYTES:
            return function, (c.copy(data[end:]),), {}
        value = pickle.loads(data[end:])
        return value if function is None else (function, *value)
    except Exception as error:
        raise _bad_value(name, error) from error
