"""Options, from Python's keywords to what the library takes."""

import functools
import math
import os
from collections.abc import Callable, Mapping
from typing import Any

from .. import _native as c
from .._errors import PoolError, checked, pool_error
from .._values.portable import pack

# The options of tp_draft_terms, in its order after `key`.
_TERMS = ("priority", "timeout", "queue_timeout", "grace", "retries")
_TIMES = ("timeout", "queue_timeout", "grace")


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in value]
    return None if isinstance(value, float) and value == math.inf else value


def options_json(options: Mapping[str, object]) -> str:
    plain = {name: _plain(value) for name, value in options.items()}
    try:
        packed = pack({"spelling": "python"} | plain, "options")
        return checked(c.tp_value_json(packed, "options"))  # type: ignore[no-any-return]
    except PoolError as error:
        raise pool_error(c.TP_INVALID, str(error)) from None


@functools.lru_cache(maxsize=256)
def _json_of_texts(*options: tuple[str, str]) -> str:
    return options_json(dict(options))


def _take_key(options: dict[str, Any]) -> bytes | None:
    key = options.get("key")
    if type(key) is int and -(1 << 63) <= key < 1 << 63:
        return b"%d" % options.pop("key")
    if type(key) is str and key and (key.isascii() or key.isprintable()):
        return options.pop("key").encode()  # type: ignore[no-any-return]
    return None


def _take_number(options: dict[str, Any], name: str) -> float:
    """NaN if it is absent, or so odd that the library is to judge it."""
    if name not in options:
        return math.nan
    value = options[name]
    is_time = name in _TIMES
    if value is None and is_time:
        value = math.inf
    elif type(value) not in ((int, float) if is_time else (int,)) or not abs(value) < 1 << 53:
        return math.nan
    del options[name]
    return value * 1000 if is_time else value  # type: ignore[no-any-return]


class TaskOptions:
    """Those that are Python's own, those that may differ for each task, and the rest as JSON."""

    __slots__ = ("given", "json", "on_progress", "ordered", "settle", "terms")

    def __init__(self, given: Mapping[str, Any]) -> None:
        self.given = given
        rest = dict(given)
        self.on_progress: Callable[[Any], object] | None = rest.pop("on_progress", None)
        self.ordered: bool = rest.pop("ordered", True)
        self.settle: bool = rest.pop("settle", False)
        if self.on_progress is not None:
            if not callable(self.on_progress):
                raise pool_error(c.TP_INVALID, "on_progress must be callable")
            rest["progress"] = True
        count = len(rest)
        terms = (_take_key(rest), *[_take_number(rest, name) for name in _TERMS])
        self.terms = terms if len(rest) < count else None
        are_texts = not rest or all(type(value) is str for value in rest.values())
        self.json = _json_of_texts(*rest.items()) if are_texts else options_json(rest)

    def plus(self, more: Mapping[str, Any]) -> "TaskOptions":
        return TaskOptions({**self.given, **more})

    def report(self, kind: int, value: Any) -> bool:
        """Passes on what a task says beside its result. False for any other event."""
        if kind != c.TP_EVENT_PROGRESS:
            return False
        if self.on_progress:
            self.on_progress(value)
        return True

    def terms_json(self) -> str:
        return options_json(
            {name: self.given[name] for name in ("key", *_TERMS) if name in self.given}
        )


NO_OPTIONS = TaskOptions({})
