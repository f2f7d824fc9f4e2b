"""A task before it is submitted: a script and its argument, or a call."""

import os
from collections.abc import Callable, Mapping
from types import CoroutineType
from typing import Any

from . import _native as c
from ._current import Task, in_context
from ._errors import pool_error
from ._handles import PoolHandle, Queue, options_json
from ._scripts import Scripts
from ._values import encode, encode_call

Target = str | os.PathLike[str] | Callable[..., Any]

_CALL_SCRIPT = os.path.join(os.path.dirname(os.path.abspath(__file__)), "_call.py")


class TaskOptions:
    """Those that are Python's own, and the rest as JSON for the library."""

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
        self.json = options_json(rest)

    def plus(self, more: Mapping[str, Any]) -> "TaskOptions":
        return TaskOptions({**self.given, **more})


def submit(
    pool: PoolHandle,
    queue: Queue,
    tag: int,
    target: Target,
    args: tuple[Any, ...],
    kwargs: dict[str, Any],
    options: TaskOptions,
) -> bool:
    """False while the task waits for room."""
    if callable(target):
        return queue.submit(
            pool.prepare(_CALL_SCRIPT, options.json), tag, encode_call((target, args, kwargs))
        )
    if kwargs or len(args) > 1:
        raise TypeError("a script takes one argument; give task options through pool.options()")
    script = pool.prepare(target, options.json)
    return queue.submit(
        script, tag, encode(args[0] if args else None, script.native, "arg", pool.value_limit)
    )


def _complete(result: Any) -> Any:
    if not isinstance(result, CoroutineType):
        return result
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    # In a thread, as this one may be running a loop already.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, result).result()


class _TaskInCaller(Task):
    def __init__(self, options: TaskOptions) -> None:
        self._on_progress = options.on_progress

    def progress(self, message: object) -> None:
        if self._on_progress:
            self._on_progress(message)


class Caller:
    """The `caller_run` policy: a full pool's task runs in the thread that submitted it."""

    def __init__(self, worker_data: object) -> None:
        self._scripts = Scripts(worker_data, _complete)

    def run(
        self, target: Target, args: tuple[Any, ...], kwargs: dict[str, Any], options: TaskOptions
    ) -> tuple[Any, BaseException | None]:
        if not callable(target):
            path, args = os.path.abspath(target), args or (None,)
            try:
                target = self._scripts.entry(path, options.given.get("name"))
            except Exception as cause:
                error = pool_error(
                    c.TP_LOAD_FAILED, f"cannot load {path}: {type(cause).__name__}: {cause}"
                )
                error.__cause__ = cause
                return None, error
        token = in_context.set(_TaskInCaller(options))
        try:
            return _complete(target(*args, **kwargs)), None
        except Exception as error:
            return None, error
        finally:
            in_context.reset(token)
