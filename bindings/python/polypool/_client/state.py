"""What a pool and its views share."""

import atexit
import threading

from .._system import after_fork
from .exiting import Registry
from .futures import Collector
from .handles import PoolHandle, Queue
from .listeners import Announcer, Listeners
from .maps import Outcomes
from .requests import Submitter
from .setup import Setup


class State:
    def __init__(self, pool: PoolHandle, setup: Setup) -> None:
        self.pool = pool
        self.setup = setup
        self.listeners = Listeners()
        self.awaits_initializer = setup.has_large_initializer and setup.starts_workers
        # What the argument of each replayed function needs, for as long as workers may run it.
        self.replays: dict[object, object] = {}
        self.start_afresh()
        self.new_submitter()
        _states.add(self)

    def start_afresh(self) -> None:
        """A forked child makes its own of all these, if it ever uses the pool."""
        self.submitter: Submitter | None = None
        self.spare_queues: list[Queue] = []
        self.maps: Registry[Outcomes] = Registry()
        self.collector: Collector | None = None
        self.announcer: Announcer | None = None
        self._lock = threading.Lock()

    def new_submitter(self) -> Submitter:
        with self._lock:
            self.submitter = self.submitter or Submitter(
                self.pool, self.setup.labels_for(self.pool), self.setup.new_errands()
            )
        if self.listeners.topics():
            self.subscribe()
        return self.submitter

    def subscribe(self) -> None:
        with self._lock:
            self.announcer = self.announcer or Announcer(self.pool, self.listeners)
            self.announcer.subscribe()

    def catch_up(self) -> None:
        """Lets the listeners hear all that has happened so far."""
        if self.announcer:
            self.announcer.catch_up()

    def unload_inline_scripts(self) -> None:
        if self.submitter and self.setup.is_inline:
            self.submitter.errands.unload()

    def new_collector(self) -> Collector:
        with self._lock:
            self.collector = self.collector or Collector(self.pool)
            return self.collector


_states: Registry[State] = Registry()


def _after_fork() -> None:
    for state in _states.members():
        state.start_afresh()


def _at_exit() -> None:
    for state in _states.members():
        state.unload_inline_scripts()


atexit.register(_at_exit)
after_fork(_after_fork)
