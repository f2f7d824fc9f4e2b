"""One worker pool for Python, JavaScript and Lua. See docs/python.md."""

from ._batches import Outcome
from ._current import Task, current_task
from ._errors import PoolError, ScriptError
from ._futures import Future
from ._pool import Executor, Pool, configure, global_pool, run

__all__ = [
    "Executor",
    "Future",
    "Outcome",
    "Pool",
    "PoolError",
    "ScriptError",
    "Task",
    "configure",
    "current_task",
    "global_pool",
    "run",
]
