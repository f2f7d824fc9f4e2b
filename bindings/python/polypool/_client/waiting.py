"""Waits that Ctrl-C can end, and that let greenlets run."""

import sys
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")

# Between waits of this length, Python can act on Ctrl-C.
SLICE_MS = 50
_POLL_SECONDS = 0.001


def threads_are_greenlets() -> bool:
    """Then a wait inside the library would stop them all."""
    monkey = sys.modules.get("gevent.monkey")
    return monkey is not None and monkey.is_module_patched("threading")


def pause() -> None:
    sys.modules["gevent"].sleep(_POLL_SECONDS)


def for_a_slice(wait: Callable[[object, int], T], handle: object) -> T:
    if not threads_are_greenlets():
        return wait(handle, SLICE_MS)
    pause()
    return wait(handle, 0)
