"""The threads on which callbacks run."""

import threading
from collections.abc import Callable

_NAME = "polypool"


def start(target: Callable[[], None]) -> threading.Thread:
    thread = threading.Thread(target=target, name=_NAME, daemon=True)
    thread.start()
    return thread


def is_ours() -> bool:
    """Such a thread must not wait for another, whose callback may be waiting for it."""
    return threading.current_thread().name == _NAME
