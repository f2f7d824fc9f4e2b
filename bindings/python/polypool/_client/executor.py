"""The public calls of a pool."""

import concurrent.futures
import math
import os
import signal
import sys
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Iterator
from contextlib import suppress
from types import FrameType
from typing import TYPE_CHECKING, Any, Literal, NoReturn, ParamSpec, Self, TypeVar, Unpack, overload

from .. import _native as c
from .._errors import PoolError, checked, pool_error
from .._events import TaskEvent, WorkerExit, WorkerStart
from .._system import KILL
from . import maps, signatures, waiting
from .aliases import alias_of
from .feeding import Feeder
from .futures import Future
from .handles import Event, Failed, Queue
from .keywords import ViewKeywords
from .options import TaskOptions
from .requests import Submitter, Target
from .shares import Share
from .signatures import typed_as
from .state import State
from .stores import Series

P = ParamSpec("P")
T = TypeVar("T")
_Stop = Callable[[], None]

_RESULT: int = c.TP_EVENT_RESULT
_CALLER_RUNS: int = c.TP_CALLER_RUNS


class Executor(concurrent.futures.Executor):
    """A pool, with some task options."""

    def __init__(self, state: State, options: TaskOptions) -> None:
        self._state = state
        self._options = options

    def __reduce__(self) -> NoReturn:
        raise TypeError("a pool cannot go to a task; there, call polypool.run or global_pool()")

    @property
    def _max_workers(self) -> int:
        """Dask reads this, as the standard executors have it."""
        return int(self.stats()["slots"])

    @overload
    def options(self, *, settle: Literal[True], **options: Unpack[ViewKeywords]) -> "Settling": ...
    @overload
    def options(self, *, settle: bool = ..., **options: Unpack[ViewKeywords]) -> "Executor": ...
    def options(self, **options: Any) -> "Executor":
        """The same pool, with these options for each task."""
        return Executor(self._state, self._options.plus(options))

    def share(self, value: T, *, writable: bool = False) -> Share[T]:
        """Stores a value once. A task that is given the handle receives the value itself."""
        return Share(self._state.pool, value, writable)

    @typed_as(signatures.Run)
    def run(self, target: Target, /, *args: Any, **options: Any) -> Any:
        """Runs a script with one argument, or a callable with any, and waits for the result."""
        state = self._state
        settings = self._options
        if options or settings.pool_context:
            settings = settings.for_submit(options)
        submitter = state.submitter or state.new_submitter()
        try:
            queue = state.spare_queues.pop()
        except IndexError:
            queue = Queue(state.pool)
        try:
            status = submitter.post_simple(queue, 0, target, args, {}, settings)
            if status is None:
                status, _held = submitter.post(queue, 0, target, args, {}, settings)
            if status == _CALLER_RUNS:
                submitter.run_errand(queue, 0)
            while not _report_until_the_result(events := queue.drain(), settings):
                pass
        except BaseException:
            queue.cancel(0)
            raise
        state.spare_queues.append(queue)
        value = events[-1][2]
        if type(value) is Failed:
            raise value.error
        return value

    @typed_as(signatures.AsyncRun)
    async def arun(self, target: Target, /, *args: Any, **options: Any) -> Any:
        """As `run`, for asyncio. Cancelling it stops the task."""
        import asyncio

        loop = asyncio.get_running_loop()
        # Only a signal: asyncio's futures refuse some exceptions, such as StopIteration.
        ended = asyncio.Event()

        def wake(_: object) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(ended.set)

        settings = self._options.plus(options) if options else self._options
        future = self._submit(target, args, {}, settings, blocks=False)
        future.add_done_callback(wake)
        try:
            await ended.wait()
        except asyncio.CancelledError:
            future.abort()
            raise
        if future.cancelled():
            raise asyncio.CancelledError
        return future.result()

    @overload
    def submit(
        self, target: Callable[P, signatures.Later[T]], /, *args: P.args, **kwargs: P.kwargs
    ) -> Future[T]: ...
    @overload
    def submit(self, target: Callable[P, T], /, *args: P.args, **kwargs: P.kwargs) -> Future[T]: ...
    @overload
    def submit(self, target: str | os.PathLike[str], arg: Any = None, /) -> Future[Any]: ...
    def submit(self, target: Target, /, *args: Any, **kwargs: Any) -> Future[Any]:
        return self._submit(target, args, kwargs, self._options, True, sys._getframe().f_back)

    def _submit(
        self,
        target: Target,
        args: tuple[Any, ...],
        kwargs: dict[str, Any],
        options: TaskOptions,
        blocks: bool,
        caller: FrameType | None = None,
        series: Series | None = None,
    ) -> Future[Any]:
        state = self._state
        if options.pool_context:
            options = options.for_submit()
        submitter = state.submitter or state.new_submitter()
        collector = state.collector or state.new_collector()
        tag = next(collector.tags)
        future: Future[Any] = Future(collector, tag, options)
        if caller:
            future._submitted_at = caller.f_code, caller.f_lasti
        # Whatever is raised from here on, and wherever, the future does not stay pending.
        try:
            collector.pending[tag] = future
            status = submitter.post_simple(collector.queue, tag, target, args, kwargs, options)
            if status is None:
                status = _post(submitter, future, (target, args, kwargs, options, series))
            collector.keep_going()
            if status == _CALLER_RUNS:
                submitter.run_errand(collector.queue, tag)
                if not collector.is_this_thread():
                    concurrent.futures.wait([future])
            elif status and blocks:
                collector.queue.wait_for_room()
        except BaseException:
            collector.pending.pop(tag, None)
            collector.queue.cancel(tag)
            raise
        return future

    @typed_as(signatures.Map)
    def map(  # type: ignore[override]
        self,
        fn: Target,
        *iterables: Iterable[Any],
        timeout: float | None = None,
        chunksize: int = 1,
        buffersize: int | None = None,
    ) -> Iterator[Any]:
        """As `Executor.map`. `buffersize` makes it lazy, and `chunksize` is only a hint."""
        _check_sizes(chunksize, buffersize)
        deadline = math.inf if timeout is None else time.monotonic() + timeout
        state = self._state
        submitter = state.submitter or state.new_submitter()
        reader = maps.Reader()
        queue = Queue(state.pool, reader)
        batch = int(min(chunksize, 1 << 30)) if chunksize > 1 else 0
        options = self._options.for_submit()
        feeder = Feeder(submitter, queue, fn, iterables, options, buffersize, batch)
        outcomes = maps.Outcomes(queue, reader, feeder, options)
        state.maps.add(outcomes)
        return maps.Results.start(outcomes, options, buffersize, deadline)

    @typed_as(signatures.AsyncMap)
    def amap(
        self, fn: Target, *iterables: Any, buffersize: int | None = None
    ) -> AsyncGenerator[Any, None]:
        """As `map`, for asyncio, and always lazy. A single iterable may be asynchronous."""
        from . import asynchronous

        _check_sizes(1, buffersize)
        submitter = self._state.submitter or self._state.new_submitter()
        return asynchronous.map(submitter, fn, iterables, self._options.for_submit(), buffersize)

    @typed_as(signatures.Stream)
    def stream(self, target: Target, /, *args: Any, **options: Any) -> Iterator[Any]:
        """The items of a generator, as they come. Leaving the loop cancels it."""
        state = self._state
        settings = self._options.for_submit({**options, "stream": True})
        queue = Queue(state.pool)
        try:
            (state.submitter or state.new_submitter()).post(queue, 0, target, args, {}, settings)
            for item in _values_until_the_result(queue, settings):
                c.tp_queue_ack(queue.handle, 0, 1)
                yield item
        finally:
            queue.cancel(0)

    @typed_as(signatures.AsyncStream)
    def astream(self, target: Target, /, *args: Any, **options: Any) -> AsyncGenerator[Any, None]:
        """As `stream`, for asyncio."""
        from . import asynchronous

        submitter = self._state.submitter or self._state.new_submitter()
        settings = self._options.for_submit({**options, "stream": True})
        return asynchronous.stream(submitter, target, args, settings)

    @typed_as(signatures.Broadcast)
    def broadcast(
        self, target: Target, /, *args: Any, replay: bool = False, **options: Any
    ) -> list[Any]:
        """Runs once on each live worker. With `replay`, later workers run it too, as they start."""
        state = self._state
        settings = self._options.for_submit({**options, "broadcast": True, "replay": replay})
        submitter = state.submitter or state.new_submitter()
        is_parted = not state.setup.is_inline and "clients" in self.stats()
        queue = Queue(state.pool)
        replies: list[Any] = []
        try:
            for origin in submitter.origins_of(target, settings) if is_parted else [""]:
                status, held = submitter.post(queue, 0, target, args, {}, settings, None, origin)
                if status == _CALLER_RUNS:
                    submitter.run_errand(queue, 0)
                replies += _values_until_the_result(queue, settings)
                if replay:
                    function = alias_of(target) if callable(target) else os.path.abspath(target)
                    state.replays[function, settings.given.get("name"), origin] = held
        finally:
            queue.cancel(0)
        return replies

    def reload(self) -> None:
        """Replaces every worker, a few at a time. Once it returns, no task starts on old code."""
        queue = Queue(self._state.pool)
        checked(c.tp_queue_reload(queue.handle, 0))
        list(_values_until_the_result(queue, self._options))
        self._state.unload_inline_scripts()

    @overload
    def on(self, event: Literal["task"], listener: Callable[[TaskEvent], object]) -> _Stop: ...
    @overload
    def on(
        self, event: Literal["worker_start"], listener: Callable[[WorkerStart], object]
    ) -> _Stop: ...
    @overload
    def on(
        self, event: Literal["worker_exit"], listener: Callable[[WorkerExit], object]
    ) -> _Stop: ...
    def on(self, event: str, listener: Callable[[Any], object]) -> _Stop:
        """Calls `listener` on a thread of the pool's. Gives a function that stops this."""
        state = self._state
        state.catch_up()
        state.listeners.add(event, listener)
        state.subscribe()

        def stop() -> None:
            state.catch_up()
            state.listeners.remove(event, listener)
            state.subscribe()

        return stop

    def ready(self) -> None:
        """Waits until the workers that start with the pool can take tasks."""
        handle = self._state.pool.handle
        while (results := waiting.for_a_slice(c.tp_ready, handle))[0] == c.TP_PENDING:
            pass
        checked(results)
        if self._state.awaits_initializer:
            # A large one comes with a worker's first task, so each gets a task that does nothing.
            Executor(self._state, TaskOptions({})).broadcast(int, replay=True)
            self._state.awaits_initializer = False

    def stats(self, *, interval: bool = False) -> dict[str, Any]:
        """With `interval`, only what has happened since the last such call."""
        return self._state.pool.stats(interval)

    def shutdown(
        self, wait: bool = True, *, cancel_futures: bool = False, timeout: float | None = None
    ) -> None:
        """Refuses new tasks. Those left after `timeout` seconds are stopped."""
        state = self._state
        has_limit = timeout is not None and timeout != math.inf
        drain_ms = max(0, math.ceil((timeout or 0) * 1000)) if has_limit else -1
        checked(c.tp_close(state.pool.handle, drain_ms))
        if state.submitter:
            state.submitter.labels.clear()
        if cancel_futures:
            for outcomes in state.maps.members():
                outcomes.cancel_unstarted()
            if state.collector:
                state.collector.cancel_unstarted()
        if not wait:
            return
        while waiting.for_a_slice(c.tp_join, state.pool.handle) == c.TP_PENDING:
            pass
        if state.collector:
            state.collector.wait()
        for outcomes in state.maps.members():
            outcomes.wait_if_abandoned()
        state.unload_inline_scripts()
        state.catch_up()

    def terminate_workers(self) -> None:
        """Sends the workers SIGTERM, cancels what has not started, and closes the pool."""
        self._signal_workers(signal.SIGTERM)

    def kill_workers(self) -> None:
        """As `terminate_workers`, with SIGKILL."""
        self._signal_workers(KILL)

    def _signal_workers(self, number: int) -> None:
        stats = self.stats()
        if "clients" in stats:  # a shared pool's workers are others' too
            self.shutdown(wait=False, cancel_futures=True, timeout=0)
            return
        self.shutdown(wait=False, cancel_futures=True)
        for pid in self.stats()["pids"]:
            with suppress(OSError):  # it has ended, which Windows says in several ways
                os.kill(pid, number)

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        try:
            self.shutdown(timeout=0 if kind is KeyboardInterrupt else None)
        except KeyboardInterrupt:
            self.shutdown(wait=False, timeout=0)
            raise

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: type[BaseException] | None, *details: object) -> None:
        from . import asynchronous

        await asynchronous.close(self, kind)


if TYPE_CHECKING:

    class Settling(Executor):
        """A view whose maps give an `Outcome` for each item."""

        map: signatures.SettlingMap  # type: ignore[assignment]
        amap: signatures.SettlingAsyncMap  # type: ignore[assignment]

        def options(self, **options: Unpack[ViewKeywords]) -> "Settling": ...  # type: ignore[override]


def _check_sizes(chunksize: int, buffersize: int | None) -> None:
    if chunksize < 1 or (buffersize is not None and buffersize < 1):
        raise pool_error(c.TP_INVALID, "chunksize and buffersize must be 1 or more")


def _post(submitter: Submitter, future: Future[Any], task: tuple[Any, ...]) -> int:
    """A task that cannot be sent or found fails its future, not the call."""
    collector = future._collector
    try:
        status, held = submitter.post(collector.queue, future._tag, *task)
    except PoolError as error:
        if error.code not in ("TP_BAD_VALUE", "TP_LOAD_FAILED"):
            raise
        del collector.pending[future._tag]
        future.set_exception(error)
        return c.TP_OK  # type: ignore[no-any-return]
    if held:
        future._held = held
        future.add_done_callback(_let_go)
    return status


def _let_go(future: Any) -> None:
    future._held = None


def _values_until_the_result(queue: Queue, options: TaskOptions) -> Iterator[Any]:
    """The items of a stream, or the replies to a broadcast."""
    while True:
        for _, kind, value in queue.drain():
            if type(value) is Failed:
                raise value.error
            if kind == _RESULT:
                return
            if not options.report(kind, value):
                yield value


def _report_until_the_result(events: list[Event], options: TaskOptions) -> bool:
    """True once the task's result is among its events."""
    for _, kind, value in events:
        if kind == _RESULT:
            return True
        if type(value) is Failed:
            raise value.error
        options.report(kind, value)
    return False
