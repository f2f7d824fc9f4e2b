"""For asyncio: maps and streams whose events arrive in the caller's own loop, and closing."""

import asyncio
from collections import deque
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Iterable
from contextlib import closing
from typing import TYPE_CHECKING, Any

from .. import _native as c
from .._batches import Outcome
from .._bell import Bell
from .._errors import checked
from .feeding import Feeder
from .handles import Event, Failed, Queue
from .options import TaskOptions
from .requests import Submitter, Target

if TYPE_CHECKING:
    from .executor import Executor

_TAG = 0
# Between this many items, the loop's other tasks get a turn.
_SLICE = 1024


class _Channel:
    """The queue of one stream or map, for the asyncio task that consumes it."""

    def __init__(self, submitter: Submitter, options: TaskOptions) -> None:
        self.queue = Queue(submitter.pool)
        self._submitter = submitter
        self._options = options
        self._events: deque[Event] = deque()
        self._bell = Bell(checked(c.tp_queue_descriptor(self.queue.handle)))
        # A cancel that strikes in the body of the consumer's loop never reaches its generator.
        self._consumer = asyncio.current_task()
        if self._consumer:
            self._consumer.add_done_callback(self._stop_if_cancelled)

    def close(self) -> None:
        self.queue.cancel(_TAG)
        self._bell.close()
        if self._consumer:
            self._consumer.remove_done_callback(self._stop_if_cancelled)

    def _stop_if_cancelled(self, consumer: asyncio.Task[Any]) -> None:
        if consumer.cancelled():
            self.queue.cancel(_TAG)

    async def _fill(self) -> None:
        await asyncio.sleep(0)  # a busy pool must not starve the loop
        while not (events := self.queue.drain(0)):
            await asyncio.get_running_loop().sock_recv(self._bell.socket, 512)
            self._bell.rearm()
        self._events += events

    async def next(self) -> Event:
        """The next event that is for the consumer. A failure is raised."""
        while True:
            if not self._events:
                await self._fill()
            _, kind, value = event = self._events.popleft()
            if type(value) is Failed:
                raise value.error
            if kind == c.TP_EVENT_CALLER_RUNS:
                self._submitter.run_errand(self.queue, _TAG)
            elif not self._options.report(kind, value):
                return event


async def stream(
    submitter: Submitter, target: Target, args: tuple[Any, ...], options: TaskOptions
) -> AsyncGenerator[Any, None]:
    with closing(_Channel(submitter, options)) as channel:
        _held = submitter.post(channel.queue, _TAG, target, args, {}, options)
        while (event := await channel.next())[1] == c.TP_EVENT_ITEM:
            c.tp_queue_ack(channel.queue.handle, _TAG, 1)
            yield event[2]


class _Input:
    """Feeds a map while it has room, whatever its consumer is doing."""

    def __init__(self, iterables: tuple[Any, ...]) -> None:
        self.iterables: tuple[Iterable[Any], ...] = iterables
        self.may_have_room = asyncio.Event()
        self._source: AsyncIterator[Any] | None = None
        self._arrived: deque[Any] = deque()
        if len(iterables) == 1 and isinstance(iterables[0], AsyncIterable):
            self._source = aiter(iterables[0])
            self.iterables = (self._as_they_arrive(),)

    def _as_they_arrive(self) -> Iterable[Any]:
        while self._arrived:
            yield self._arrived.popleft()

    async def feed(self, feeder: Feeder, map: object) -> Exception | None:
        """Gives the input's error, which comes after the results of the items before it."""
        try:
            while feeder.is_open() and (room := c.tp_map_room(map, 0)) >= 0:
                if room == 0:
                    self.may_have_room.clear()
                    await self.may_have_room.wait()
                elif self._source is not None:
                    self._arrived.append(await anext(self._source))
                    feeder.feed(1)
                else:
                    feeder.feed(min(room, _SLICE))
                    await asyncio.sleep(0)
        except StopAsyncIteration:
            pass
        except Exception as error:
            return error
        finally:
            feeder.end()
        return None


async def map(
    submitter: Submitter,
    target: Target,
    iterables: tuple[Any, ...],
    options: TaskOptions,
    window: int | None,
) -> AsyncGenerator[Any, None]:
    with closing(_Channel(submitter, options)) as channel:
        queue, input = channel.queue, _Input(iterables)
        feeder = Feeder(submitter, queue, target, input.iterables, options, window, blocks=False)
        feeding = asyncio.create_task(input.feed(feeder, queue.map))
        try:
            while (event := await channel.next())[1] != c.TP_EVENT_RESULT:
                first, _, values = event
                for position, value in enumerate(values, first):
                    error = value.error if type(value) is Failed else None
                    if options.settle:
                        yield Outcome(position, value if error is None else None, error)
                    elif error is None:
                        yield value
                    else:
                        raise error
                c.tp_map_room(queue.map, len(values))
                input.may_have_room.set()
            if feeding.done() and (error := feeding.result()) is not None:
                raise error
        finally:
            feeding.cancel()


async def close(pool: "Executor", reason: type[BaseException] | None) -> None:
    is_stopping = reason in (asyncio.CancelledError, KeyboardInterrupt)
    try:
        await asyncio.to_thread(pool.shutdown, timeout=0 if is_stopping else None)
    except asyncio.CancelledError:
        pool.shutdown(wait=False, timeout=0)
        raise
