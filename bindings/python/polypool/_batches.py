"""`map`: many tasks on a queue of their own, collected by the thread that iterates."""

import sys
import threading
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from . import _native as c
from ._errors import PoolError, pool_error
from ._handles import SLICE_MS, CallerRunsError, PoolHandle, Queue
from ._requests import Caller, Target, TaskOptions, submit

_RESULT: int = c.TP_EVENT_RESULT


class Outcome(NamedTuple):
    """What `map` gives for each item, with the option `settle`."""

    position: int
    value: Any
    error: BaseException | None


class Batch:
    is_iterated = True

    def __init__(
        self,
        pool: PoolHandle,
        caller: Caller,
        target: Target,
        inputs: Iterator[tuple[Any, ...]],
        options: TaskOptions,
    ) -> None:
        self._pool = pool
        self._caller = caller
        self._target = target
        self._inputs = inputs
        self._options = options
        self._queue = Queue(pool)
        self._outcomes: dict[
            int, tuple[int, Any, BaseException | None]
        ] = {}  # by their turn to come out
        self._read = 0
        self._finished = 0
        self.is_iterated = False

    def feed(self, until: float) -> None:
        """Submits tasks until that many have been read."""
        while self._read < until and (args := next(self._inputs, None)) is not None:
            position = self._read
            try:
                if not submit(
                    self._pool, self._queue, position, self._target, args, {}, self._options
                ):
                    self._queue.wait_for_room()
            except CallerRunsError:
                self._record(position, *self._caller.run(self._target, args, {}, self._options))
            except PoolError as error:
                if error.code in ("TP_INVALID", "TP_CLOSED"):  # these would fail every item alike
                    raise
                self._record(position, None, error)
            self._read += 1

    def _record(self, position: int, value: Any, error: BaseException | None) -> None:
        self._outcomes[position if self._options.ordered else self._finished] = (
            position,
            value,
            error,
        )
        self._finished += 1

    def _collect(self, timeout_ms: int) -> None:
        for position, type, value, error in self._queue.drain(timeout_ms):
            if type == _RESULT:
                self._record(position, value, error)
            elif error:
                raise error
            elif self._options.on_progress:
                self._options.on_progress(value)

    def cancel_unstarted(self) -> None:
        for position in reversed(range(self._read)):
            c.tp_queue_cancel(self._queue.handle, position, c.TP_CANCEL_UNSTARTED)

    def results(self, window: float, deadline: float) -> Iterator[Any]:
        self.is_iterated = True
        outcomes, settle, given = self._outcomes, self._options.settle, 0
        try:
            while given < self._read:
                while given not in outcomes:
                    left_ms = (deadline - time.monotonic()) * 1000
                    self._collect(int(max(0, min(SLICE_MS, left_ms + 1))))
                    if left_ms <= 0 and given not in outcomes:
                        raise pool_error(c.TP_TIMEOUT, "map did not finish within its timeout")
                outcome = outcomes.pop(given)
                given += 1
                if outcome[2] is not None and not settle:
                    raise outcome[2]
                self.feed(given + window)
                yield Outcome(*outcome) if settle else outcome[1]
        finally:
            self._queue.close()

    def __del__(self) -> None:
        """As with the standard executors, the tasks of a map that nobody iterates still run."""
        if not self.is_iterated and self._finished < self._read and not sys.is_finalizing():
            threading.Thread(
                target=_discard, args=(self._queue, self._read - self._finished), name="polypool"
            ).start()


def _discard(queue: Queue, results: int) -> None:
    while results > 0 and queue.is_ours():
        results -= sum(event[1] == _RESULT for event in queue.drain(-1))
