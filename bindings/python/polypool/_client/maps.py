"""The output of a `map`, which the thread that iterates collects."""

import itertools
import math
import sys
import threading
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from typing import Any

from .. import _native as c
from .._batches import Outcome
from .._errors import pool_error
from . import exiting, threads
from .feeding import MAP_TAG, Feeder
from .handles import Event, Failed, Queue, read_value
from .options import TaskOptions
from .waiting import SLICE_MS

_PRINTED = (c.TP_EVENT_STDOUT, c.TP_EVENT_STDERR, c.TP_EVENT_LOG)


class Reader:
    """Spares a map without failures the search for them."""

    has_seen_a_failure = False

    def __call__(self, status: int, format: int, data: memoryview) -> Any:
        value = read_value(status, format, data)
        if type(value) is Failed:
            self.has_seen_a_failure = True
        return value


class Outcomes:
    """Any thread may collect them, so that closing the pool and exiting can wait for them."""

    def __init__(self, queue: Queue, reader: Reader, feeder: Feeder, options: TaskOptions) -> None:
        self._options = options
        self.reader = reader
        self.queue = queue
        self.feeder = feeder
        self.events: deque[Event] = deque()
        self._received = 0
        self._is_over = False
        self._draining = threading.Lock()
        self._discarder: threading.Thread | None = None
        exiting.work.add(self)

    def collect(self, timeout_ms: int) -> None:
        received = self._received
        printed: list[Event] = []
        with self._draining:
            if self._is_over or self._received > received:
                return
            for event in self.queue.drain(timeout_ms):
                _, kind, value = event
                if kind == c.TP_EVENT_RESULT:
                    self._is_over = True
                elif kind in (c.TP_EVENT_OUTCOME, c.TP_EVENT_RESULTS):
                    self._received += len(value)
                (printed if kind in _PRINTED else self.events).append(event)
        # Here, so that they also arrive from a map that nobody reads.
        try:
            for _, kind, value in printed:
                self._options.report(kind, value)
        except Exception as error:
            self.events.appendleft((MAP_TAG, c.TP_EVENT_RESULT, Failed(error)))

    def _expects_more(self) -> bool:
        return not self._is_over and self._received < self.feeder.added and self.queue.is_ours()

    def is_pending(self) -> bool:
        return self._expects_more() or bool(self._discarder and self._discarder.is_alive())

    def wait(self) -> None:
        while self._expects_more():
            self.collect(SLICE_MS)
        self.wait_if_abandoned()

    def wait_if_abandoned(self) -> None:
        """Until its lines and logs have been passed on."""
        if self._discarder and not threads.is_ours():
            self._discarder.join()

    def stop(self) -> None:
        self._is_over = True
        self.queue.cancel(MAP_TAG)

    def cancel_unstarted(self) -> None:
        self.queue.cancel(MAP_TAG, c.TP_CANCEL_UNSTARTED)

    def abandon(self) -> None:
        """Lets what is left run on, with nobody to read it."""
        self.feeder.end()
        if self._expects_more() and not sys.is_finalizing():
            with suppress(RuntimeError):  # a program that is ending starts no threads
                self._discarder = threads.start(self._discard)

    def _discard(self) -> None:
        while self._expects_more():
            self.events.clear()
            self.collect(SLICE_MS)


def _next_event(outcomes: Outcomes, deadline: float) -> Event:
    while not outcomes.events:
        left_ms = (deadline - time.monotonic()) * 1000
        outcomes.collect(int(max(0, min(SLICE_MS, left_ms + 1))))
        if left_ms <= 0 and not outcomes.events:
            raise pool_error(c.TP_TIMEOUT, "map did not finish within its timeout")
    return outcomes.events.popleft()


def _giving(values: list[Any], count: int) -> Iterator[Any]:
    """The last ones, each let go as it is given out."""
    return itertools.starmap(values.pop, itertools.repeat((), count))


def _runs(
    outcomes: Outcomes, options: TaskOptions, window: int | None, deadline: float
) -> Generator[Iterable[Any], None, None]:
    """Runs of results. The first step submits the items; from then on, no end is unhandled."""
    is_read = has_failed = False
    try:
        outcomes.feeder.feed(window or math.inf)
        yield ()
        is_read = True
        while True:
            position, kind, values = _next_event(outcomes, deadline)
            if type(values) is Failed:
                raise values.error
            if kind == c.TP_EVENT_RESULT:
                return
            if options.report(kind, values):
                continue
            c.tp_map_room(outcomes.queue.map, len(values))
            values.reverse()
            if not (window or options.settle or outcomes.reader.has_seen_a_failure):
                yield _giving(values, len(values))
            while values:
                error = values[-1].error if type(values[-1]) is Failed else None
                if options.settle:
                    values[-1] = Outcome(position, values[-1] if error is None else None, error)
                elif error is not None:
                    has_failed = True
                    raise error
                outcomes.feeder.feed(1)
                position += 1
                yield _giving(values, 1)
    except BaseException as reason:
        if has_failed:
            outcomes.cancel_unstarted()
        # As with the standard executors, a map that nobody reads still runs.
        if has_failed or not (is_read or isinstance(reason, KeyboardInterrupt)):
            outcomes.abandon()
        else:
            outcomes.stop()
        raise
    finally:
        del outcomes  # a traceback that the caller keeps must not keep the map


class Results(itertools.chain):  # type: ignore[type-arg]
    """As a generator, without running Python code for each item."""

    _source: Generator[Iterable[Any], None, None]

    @classmethod
    def start(
        cls, outcomes: Outcomes, options: TaskOptions, window: int | None, deadline: float
    ) -> "Results":
        runs = _runs(outcomes, options, window, deadline)
        next(runs)
        results: Any = cls.from_iterable(runs)
        results._source = runs
        return results  # type: ignore[no-any-return]

    def close(self) -> None:
        self._source.close()
        deque(self, maxlen=0)
