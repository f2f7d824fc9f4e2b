"""What a pool and its views share."""

import base64
import functools
import os
import threading
from collections.abc import Callable, Iterable
from typing import Any

from .exiting import Registry
from .futures import Collector
from .handles import PoolHandle, Queue
from .labels import NO_NAMES, Labels
from .maps import Outcomes
from .requests import Submitter
from .stores import BufferStore, PoolNeeded


class Setup:
    """What Python keeps of a pool's options."""

    def __init__(
        self,
        worker_data: object = None,
        initializer: Callable[..., object] | None = None,
        initargs: Iterable[Any] = (),
    ) -> None:
        self.worker_data = worker_data
        self._labels: Labels | None = Labels(BufferStore(None))
        # A small initializer is part of the workers' configuration. A large one needs shares, and
        # so goes with each task; the configuration then only keeps its workers apart.
        self._large_initializer: Callable[[], object] | None = None
        self.runtime_data: dict[str, str] = {}
        if initializer is None:
            return
        if not callable(initializer):
            raise TypeError("initializer must be a callable")
        call = functools.partial(initializer, *initargs)
        try:
            label = self._labels.of(call, NO_NAMES)
            ending, _ = label.ending()
            self._kept = label.kept
            self.runtime_data = {"initializer": base64.b64encode(ending).decode()}
        except PoolNeeded:
            self._large_initializer = call
            self.runtime_data = {"pool": os.urandom(8).hex()}

    def labels_for(self, pool: PoolHandle) -> Labels:
        """The first time, those that know which globals the initializer was given."""
        labels, self._labels = self._labels or Labels(BufferStore(None)), None
        labels.store.pool = pool
        if self._large_initializer:
            labels.initializer = labels.of(self._large_initializer, NO_NAMES).ending()
        return labels


class State:
    def __init__(self, pool: PoolHandle, setup: Setup) -> None:
        self.pool = pool
        self._setup = setup
        self.start_afresh()
        self.new_submitter()
        _states.add(self)

    def start_afresh(self) -> None:
        """A forked child makes its own of all these, if it ever uses the pool."""
        self.submitter: Submitter | None = None
        self.spare_queues: list[Queue] = []
        self.maps: Registry[Outcomes] = Registry()
        self.collector: Collector | None = None
        self._lock = threading.Lock()

    def new_submitter(self) -> Submitter:
        with self._lock:
            self.submitter = self.submitter or Submitter(
                self.pool, self._setup.labels_for(self.pool), self._setup.worker_data
            )
            return self.submitter

    def new_collector(self) -> Collector:
        with self._lock:
            self.collector = self.collector or Collector(self.pool)
            return self.collector


_states: Registry[State] = Registry()


def _after_fork() -> None:
    for state in _states.members():
        state.start_afresh()


os.register_at_fork(after_in_child=_after_fork)
