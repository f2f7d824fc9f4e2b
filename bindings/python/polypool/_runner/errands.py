"""Under `caller_run` and `isolation="inline"`, a task runs in the thread that submitted it."""

import threading
from collections.abc import Callable
from types import CoroutineType, ModuleType
from typing import Any

from .. import _native as c
from .._current import in_context
from .._errors import checked
from .._values import shared
from .jobs import Job
from .labels import OwnLabels
from .scripts import Scripts
from .steps import Call, Runner


def _complete(result: Any) -> Any:
    if not isinstance(result, CoroutineType):
        return result
    import asyncio
    import contextvars
    from concurrent.futures import ThreadPoolExecutor

    # In a thread, as this one may be running a loop already.
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(contextvars.copy_context().run, asyncio.run, result).result()


class _Errand(Runner):
    def __init__(self, handle: object, scripts: Scripts, initialize: Callable[[], None]) -> None:
        super().__init__(handle, scripts, OwnLabels())
        self._initialize = initialize

    def initialize(self, format: int, data: memoryview) -> None:
        self._initialize()

    def run(self, job: Job, call: Call, streams: bool) -> None:
        function, args, kwargs = call
        token = in_context.set(job)
        try:
            result = _complete(function(*args, **kwargs))
        except Exception as error:
            job.fail(error)
        except BaseException as error:  # this one is the caller's own
            job.refuse(error)
            raise
        else:
            job.succeed(result)
        finally:
            in_context.reset(token)


class _ScriptsOfThreads(Scripts):
    """Unlike a worker, a caller may run tasks on several threads."""

    def __init__(self, worker_data: object) -> None:
        super().__init__(worker_data, _complete)
        self.loading = threading.RLock()

    def load(self, path: str) -> ModuleType:
        with self.loading:
            return super().load(path)


class Errands:
    def __init__(self, worker_data: object, initializer: Callable[[], object] | None) -> None:
        self._scripts = _ScriptsOfThreads(worker_data)
        self._initializer = initializer

    def _initialize(self) -> None:
        with self._scripts.loading:
            if self._initializer:
                _complete(self._initializer())
                self._initializer = None

    def unload(self) -> None:
        self._scripts.tear_down()

    def run(self, queue: object, tag: int) -> None:
        handle = checked(c.tp_queue_errand(queue, tag))
        runner = _Errand(handle, self._scripts, self._initialize)
        token = shared.receiver.set(runner.receiver)
        try:
            while (step := c.tp_worker_step(handle, 0))[0] not in (
                c.TP_STEP_EXIT,
                c.TP_STEP_NOTHING,
            ):
                runner.take(*step)
        finally:
            shared.receiver.reset(token)
            c.tp_errand_free(handle)
