"""As with the standard executors, a program's pending tasks finish before it ends."""

import atexit
import sys
import threading
import weakref
from contextlib import suppress
from typing import Generic, Protocol, TypeVar

from .._system import after_fork

T = TypeVar("T")


class Registry(Generic[T]):
    """Unlike a WeakSet, it can be read while other threads add to it."""

    def __init__(self) -> None:
        self._members: weakref.WeakValueDictionary[int, T] = weakref.WeakValueDictionary()

    def add(self, member: T) -> None:
        self._members[id(member)] = member

    def clear(self) -> None:
        self._members.clear()

    def members(self) -> list[T]:
        return [member for ref in self._members.valuerefs() if (member := ref()) is not None]


class Work(Protocol):
    def is_pending(self) -> bool: ...
    def wait(self) -> None: ...


work: Registry[Work] = Registry()
_was_interrupted = False


def _ctrl_c_is_ending_the_program() -> bool:
    is_interactive = hasattr(sys, "ps1")
    return isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) and not is_interactive


def _finish() -> None:
    global _was_interrupted
    if _was_interrupted or _ctrl_c_is_ending_the_program():
        return
    try:
        # A callback of one pool may submit to another.
        while pending := [part for part in work.members() if part.is_pending()]:
            for part in pending:
                part.wait()
    except BaseException:
        _was_interrupted = True
        raise


# First before the handlers of atexit, as the standard executors do; then for what came later.
with suppress(RuntimeError):  # the main thread has ended already
    threading._register_atexit(_finish)  # type: ignore[attr-defined]
atexit.register(_finish)
after_fork(work.clear)
