"""What the package exports of the client."""

from .._batches import Outcome
from .._events import OutputLine, TaskEvent, WorkerExit, WorkerStart
from .executor import Executor
from .futures import Future
from .pool import Pool, configure, global_pool, run
from .shares import Share

__all__ = [
    "Executor",
    "Future",
    "Outcome",
    "OutputLine",
    "Pool",
    "Share",
    "TaskEvent",
    "WorkerExit",
    "WorkerStart",
    "configure",
    "global_pool",
    "run",
]
