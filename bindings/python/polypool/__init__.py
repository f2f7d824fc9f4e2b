"""One worker pool for Python, JavaScript and Lua. See docs/python.md."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from ._supported import require_supported_python
from ._system import reveal_library

require_supported_python()
reveal_library()

from ._current import Task, current_task  # noqa: E402
from ._errors import PoolError, ScriptError  # noqa: E402

__all__ = [
    "Executor",
    "Future",
    "Outcome",
    "OutputLine",
    "Pool",
    "PoolError",
    "ScriptError",
    "Share",
    "Task",
    "TaskEvent",
    "WorkerExit",
    "WorkerStart",
    "configure",
    "current_task",
    "global_pool",
    "run",
]

if TYPE_CHECKING or not hasattr(sys.modules.get("__main__"), "IS_POLYPOOL_RUNNER"):
    from ._client.public import (
        Executor,
        Future,
        Outcome,
        OutputLine,
        Pool,
        Share,
        TaskEvent,
        WorkerExit,
        WorkerStart,
        configure,
        global_pool,
        run,
    )
else:

    def __getattr__(name: str) -> object:
        """Few workers make pools, and all start sooner without the client."""
        if name not in __all__:
            raise AttributeError(f"module 'polypool' has no attribute {name!r}")
        return getattr(import_module("._client.public", __name__), name)
