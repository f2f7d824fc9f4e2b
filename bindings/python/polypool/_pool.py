"""The public pool."""

import concurrent.futures
import math
import os
import threading
import time
import weakref
from collections.abc import Callable, Iterable, Iterator
from typing import Any, ParamSpec, TypeVar, overload

from . import _native as c
from ._batches import Batch
from ._errors import PoolError, checked, pool_error
from ._futures import Collector, Future, collectors
from ._handles import SLICE_MS, CallerRunsError, PoolHandle, Queue, options_json
from ._requests import Caller, Target, TaskOptions, submit
from ._values import encode_call

P = ParamSpec("P")
T = TypeVar("T")

_RESULT: int = c.TP_EVENT_RESULT
_NO_OPTIONS = TaskOptions({})


class _State:
    """What a pool and its views share."""

    def __init__(self, pool: PoolHandle, worker_data: object) -> None:
        self.pool = pool
        self.caller = Caller(worker_data)
        self.start_afresh()
        _states.add(self)

    def start_afresh(self) -> None:
        self.pool.scripts.clear()
        self.spare_queues: list[Queue] = []
        self.batches: weakref.WeakSet[Batch] = weakref.WeakSet()
        self.collector: Collector | None = None
        self.lock = threading.Lock()

    def new_collector(self) -> Collector:
        with self.lock:
            self.collector = self.collector or Collector(self.pool)
            return self.collector


class Executor(concurrent.futures.Executor):
    """A pool, with some task options."""

    def __init__(self, state: _State, options: TaskOptions) -> None:
        self._state = state
        self._options = options

    @property
    def _max_workers(self) -> int:
        """Dask reads this, as the standard executors have it."""
        return int(self.stats()["slots"])

    def options(self, **options: Any) -> "Executor":
        """The same pool, with these options for each task."""
        return Executor(self._state, self._options.plus(options))

    def run(self, target: Target, /, *args: Any, **options: Any) -> Any:
        """Runs a script with one argument, or a callable with any, and waits for the result."""
        state = self._state
        settings = self._options.plus(options) if options else self._options
        try:
            queue = state.spare_queues.pop()
        except IndexError:
            queue = Queue(state.pool)
        try:
            submit(state.pool, queue, 0, target, args, {}, settings)
            while not _report_progress(events := queue.drain(), settings):
                pass
            _, _, value, error = events[-1]
        except CallerRunsError:
            value, error = state.caller.run(target, args, {}, settings)
        except BaseException:
            queue.close()
            raise
        state.spare_queues.append(queue)
        if error is not None:
            raise error
        return value

    async def arun(self, target: Target, /, *args: Any, **options: Any) -> Any:
        """As `run`, for asyncio. Cancelling it stops the task."""
        import asyncio

        future = self._submit(
            target, args, {}, self._options.plus(options) if options else self._options, False
        )
        try:
            return await asyncio.wrap_future(future)
        except asyncio.CancelledError:
            future.abort()
            raise

    @overload
    def submit(self, target: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]: ...
    @overload
    def submit(self, target: str | os.PathLike[str], arg: Any = None, /) -> Future[Any]: ...
    def submit(self, target: Target, /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._submit(target, args, kwargs, self._options, True)

    def _submit(
        self,
        target: Target,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        options: TaskOptions,
        blocks: bool,
    ) -> Future[Any]:
        state = self._state
        collector = state.collector or state.new_collector()
        future = collector.expect(options.on_progress)
        try:
            if (
                not submit(state.pool, collector.queue, future._tag, target, args, kwargs, options)
                and blocks
            ):
                collector.queue.wait_for_room()
        except CallerRunsError:
            collector.forget(future)
            future._settle(*state.caller.run(target, args, kwargs, options))
        except BaseException as error:
            collector.forget(future)
            future._stop()
            if not isinstance(error, PoolError) or error.code not in (
                "TP_BAD_VALUE",
                "TP_LOAD_FAILED",
            ):
                raise
            future.set_exception(error)
        return future

    def map(
        self,
        fn: Target,
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
    ) -> Iterator[Any]:
        """As `Executor.map`. `buffersize` makes it lazy, and `chunksize` has no effect."""
        if chunksize < 1 or (buffersize is not None and buffersize < 1):
            raise pool_error(c.TP_INVALID, "chunksize and buffersize must be 1 or more")
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        state = self._state
        batch = Batch(state.pool, state.caller, fn, zip(*iterables, strict=False), self._options)
        state.batches.add(batch)
        batch.feed(buffersize or math.inf)
        return batch.results(buffersize or 0, deadline)

    def stream(self, target: Target, /, *args: Any, **options: Any) -> Iterator[Any]:
        """The items of a generator, as they come. Leaving the loop cancels it."""
        settings = self._options.plus({**options, "stream": True})
        queue = Queue(self._state.pool)
        try:
            submit(self._state.pool, queue, 0, target, args, {}, settings)
            while True:
                for event in queue.drain():
                    _, type, value, error = event
                    if error is not None:
                        raise error
                    if type == c.TP_EVENT_ITEM:
                        c.tp_queue_ack(queue.handle, 0, 1)
                        yield value
                    elif _report_progress([event], settings):
                        return
        finally:
            queue.close()

    def ready(self) -> None:
        """Waits until the workers of `pre_create` and `preload` can take tasks."""
        while (results := c.tp_ready(self._state.pool.handle, SLICE_MS))[0] == c.TP_PENDING:
            pass
        checked(results)

    def stats(self) -> dict[str, Any]:
        return self._state.pool.stats()

    def shutdown(
        self, wait: bool = True, *, cancel_futures: bool = False, timeout: float | None = None
    ) -> None:
        """Refuses new tasks. Those left after `timeout` seconds are stopped."""
        state = self._state
        drain_ms = (
            -1 if timeout is None or timeout == math.inf else max(0, math.ceil(timeout * 1000))
        )
        checked(c.tp_close(state.pool.handle, drain_ms))
        if cancel_futures:
            for batch in list(state.batches):
                batch.cancel_unstarted()
            if state.collector:
                state.collector.cancel_unstarted()
        if wait:
            while c.tp_join(state.pool.handle, SLICE_MS) == c.TP_PENDING:
                pass
            if state.collector:
                state.collector.wait()

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.shutdown(timeout=0 if kind is KeyboardInterrupt else None)


def _report_progress(events: list[Any], options: TaskOptions) -> bool:
    """True once the task's result is among its events."""
    for _, type, value, error in events:
        if type == _RESULT:
            return True
        if error is not None:
            raise error
        if options.on_progress:
            options.on_progress(value)
    return False


def _pool_json(options: dict[str, Any]) -> str:
    """Translates what ProcessPoolExecutor takes."""
    initializer, initargs = options.pop("initializer", None), options.pop("initargs", ())
    if initializer is not None:
        if not callable(initializer):
            raise TypeError("initializer must be a callable")
        format, data = encode_call((initializer, tuple(initargs), {}))
        runtimes = options.get("runtimes", {})
        options["runtimes"] = {
            **runtimes,
            "python": {**runtimes.get("python", {}), "data": [format, data.hex()]},
        }
    if (tasks := options.pop("max_tasks_per_child", None)) is not None:
        options["max_tasks_per_worker"] = tasks
    if options.get("max_workers", 0) is None:
        del options["max_workers"]
    return options_json(options)


class Pool(Executor):
    """A `concurrent.futures.Executor` for scripts and callables. See docs/options.md."""

    def __init__(
        self,
        max_workers: int | None = None,
        *,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
        max_tasks_per_child: int | None = None,
        **options: Any,
    ) -> None:
        options.update(
            max_workers=max_workers,
            initializer=initializer,
            initargs=initargs,
            max_tasks_per_child=max_tasks_per_child,
        )
        pool = PoolHandle(checked(c.tp_create(_pool_json(options))))
        super().__init__(_State(pool, options.get("worker_data")), _NO_OPTIONS)


_states: weakref.WeakSet[_State] = weakref.WeakSet()
_global_pool: Executor | None = None
_global_worker_data: object = None


def _after_fork() -> None:
    collectors.clear()
    for state in _states:
        state.start_afresh()


os.register_at_fork(after_in_child=_after_fork)


def configure(**options: Any) -> None:
    """Sets the global pool's options, before its first use."""
    global _global_worker_data
    checked(c.tp_global_configure(_pool_json(options)))
    _global_worker_data = options.get("worker_data")


def global_pool() -> Executor:
    """The one pool that every binding in this process shares."""
    global _global_pool
    if _global_pool is None:
        _global_pool = Executor(
            _State(PoolHandle(checked(c.tp_global())), _global_worker_data), _NO_OPTIONS
        )
    return _global_pool


def run(target: Target, /, *args: Any, **options: Any) -> Any:
    """`run` on the global pool."""
    return global_pool().run(target, *args, **options)
