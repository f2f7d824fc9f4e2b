"""Options, from Python's keywords to what the library takes."""

import functools
import math
import os
from collections.abc import Callable, Mapping
from typing import Any, Literal

from .. import _native as c
from .._errors import PoolError, checked, pool_error
from .._events import OutputLine
from .._values.portable import pack
from . import logs

# The options of tp_draft_terms, in its order after `key`.
_TERMS = ("priority", "timeout", "queue_timeout", "grace", "retries")
_TIMES = ("timeout", "queue_timeout", "grace")
_STREAMS: dict[int, Literal["stdout", "stderr"]] = {
    c.TP_EVENT_STDOUT: "stdout",
    c.TP_EVENT_STDERR: "stderr",
}


def _plain(value: object) -> object:
    if isinstance(value, list | tuple):
        return [os.fspath(item) if isinstance(item, os.PathLike) else item for item in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return None if isinstance(value, float) and value == math.inf else value


def _json_of(value: object, name: str) -> str:
    try:
        return checked(c.tp_value_json(pack(value, name), name))  # type: ignore[no-any-return]
    except PoolError as error:
        raise pool_error(c.TP_INVALID, str(error)) from None


def options_json(options: Mapping[str, object]) -> str:
    plain = {name: _plain(value) for name, value in options.items()}
    return _json_of({"spelling": "python"} | plain, "options")


@functools.lru_cache(maxsize=256, typed=True)
def _json_of_atoms(**options: object) -> str:
    return options_json(options)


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


def take_callback(options: dict[str, Any], name: str) -> Any:
    callback = options.pop(name, None)
    if callback is not None and not callable(callback):
        raise pool_error(c.TP_INVALID, f"{name} must be callable")
    return callback


def _as_context(value: object, name: str) -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise pool_error(c.TP_INVALID, f"{name} must be a dict, not {type(value).__name__}")
    return dict(value or {})


class TaskOptions:
    """Those that are Python's own, those that may differ for each task, and the rest as JSON."""

    __slots__ = (
        "context",
        "context_json",
        "given",
        "json",
        "on_output",
        "on_progress",
        "ordered",
        "pool_context",
        "settle",
        "terms",
    )

    def __init__(
        self, given: Mapping[str, Any], pool_context: Callable[[], object] | None = None
    ) -> None:
        self.given = given
        self.pool_context = pool_context
        rest = dict(given)
        self.ordered: bool = rest.pop("ordered", True)
        self.settle: bool = rest.pop("settle", False)
        self.on_progress = take_callback(rest, "on_progress") if "on_progress" in rest else None
        if self.on_progress is not None:
            rest["progress"] = True
        self.on_output = take_callback(rest, "on_output") if "on_output" in rest else None
        if self.on_output is not None:
            rest["output"] = True
        self.context = _as_context(rest.pop("context"), "context") if "context" in rest else {}
        self.context_json = _json_of(self.context, "context") if self.context else None
        count = len(rest)
        terms = (_take_key(rest), *[_take_number(rest, name) for name in _TERMS])
        self.terms = terms if len(rest) < count else None
        are_atoms = not rest or all(type(value) in (str, int, bool) for value in rest.values())
        self.json = _json_of_atoms(**rest) if are_atoms else options_json(rest)

    def is_limited(self) -> bool:
        """Such a script gets no origin, as each change of one would load it in another worker."""
        return self.given.get("worker_limit") not in (None, math.inf)

    def plus(self, more: Mapping[str, Any]) -> "TaskOptions":
        return TaskOptions({**self.given, **more}, self.pool_context)

    def for_submit(self, more: Mapping[str, Any] | None = None) -> "TaskOptions":
        """With the pool's context as it is now."""
        if self.pool_context is None:
            return self.plus(more) if more else self
        given = {**self.given, **(more or {})}
        ambient = _as_context(self.pool_context(), "what the pool's context returns")
        given["context"] = ambient | _as_context(given.get("context"), "context")
        return TaskOptions(given)

    def report(self, kind: int, value: Any) -> bool:
        """Passes on what a task says beside its result. False for any other event."""
        if kind == c.TP_EVENT_PROGRESS:
            if self.on_progress is not None:
                self.on_progress(value)
        elif kind in _STREAMS:
            if self.on_output is not None:
                self.on_output(OutputLine(value, _STREAMS[kind], self.context))
            else:
                logs.tell_of_loss(value)
        elif kind == c.TP_EVENT_LOG:
            logs.deliver(value)
        else:
            return False
        return True

    def terms_json(self) -> str:
        return options_json(
            {name: self.given[name] for name in ("key", *_TERMS) if name in self.given}
        )
