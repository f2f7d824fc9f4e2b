"""Large buffers that cross once, in shares that nobody asked for."""

import pickle
import weakref
from collections import deque
from collections.abc import Callable
from typing import Any

from .. import _native as c
from .._errors import PoolError, checked
from .._values import shared
from .._values.sender import LARGE
from .handles import PoolHandle

# From this size on, a share is the cheaper way even for a buffer that is sent once.
_HUGE = 32 << 20


class PoolNeeded(BaseException):
    """An initializer holds something large, and its pool is yet to be made."""


class Stored:
    """A tp_share."""

    handle: object = None

    def __init__(self, pool: PoolHandle, writable: bool = False) -> None:
        self.handle = checked(c.tp_share_create(pool.handle, writable))
        self.id: int = c.tp_share_id(self.handle)

    def __del__(self, free: Callable[[object], None] = c.tp_share_free) -> None:
        free(self.handle)

    def add(self, data: Any) -> int:
        return checked(c.tp_share_add(self.handle, data))  # type: ignore[no-any-return]

    def describe(self, language: str | None, format: int, data: bytes) -> None:
        checked(c.tp_share_describe(self.handle, language, format, data))

    def seal(self, obstacle: str | None) -> None:
        checked(c.tp_share_seal(self.handle, obstacle))

    def _attach(self, draft: object) -> None:
        checked(c.tp_draft_attach(draft, self.handle))


class Sighting:
    """A buffer that a pending task was given, with its share if it has one."""

    def __init__(self, stored: Stored | None) -> None:
        self.stored = stored
        self._copy: memoryview | None = None

    def holds(self, buffer: memoryview) -> bool:
        if self.stored is None:
            return False
        if self._copy is None:
            self._copy = shared.read_buffer(self.stored.handle, c.TP_VIEW_SHARED)
        return c.same_bytes(self._copy, buffer)  # type: ignore[no-any-return]


class BufferStore:
    """It keeps nothing alive: a share goes with the last task or label that uses it."""

    def __init__(self, pool: PoolHandle | None) -> None:
        self.pool = pool
        self._sightings: weakref.WeakValueDictionary[object, Sighting] = (
            weakref.WeakValueDictionary()
        )

    def put(self, data: Any) -> Stored | None:
        """None if the system has no room, which leaves the ordinary way."""
        if self.pool is None:
            raise PoolNeeded
        try:
            stored = Stored(self.pool)
            stored.describe(
                "python", c.TP_FORMAT_NATIVE, pickle.dumps((stored.add(data), len(data)))
            )
            stored.seal("it belongs to a Python task")
        except PoolError:
            return None
        return stored

    def sight(self, buffer: memoryview, at_once: bool) -> Sighting:
        """Stores the buffer if it comes a second time."""
        key = len(buffer), buffer[:: len(buffer) // 512 | 1].tobytes()
        earlier = self._sightings.get(key)
        if earlier and earlier.holds(buffer):
            return earlier
        repeats = earlier is not None and earlier.stored is None
        sighting = Sighting(
            self.put(buffer) if at_once or repeats or len(buffer) >= _HUGE else None
        )
        self._sightings[key] = sighting
        return sighting


class NoStore(BufferStore):
    """For a receiver that is no worker."""

    def put(self, data: Any) -> None:
        return None


class Series:
    """Tasks that are submitted together, and so may repeat the buffers of those that have ended."""

    def __init__(self, is_still: bool = False, memmap_mode: str = "c") -> None:
        """`is_still` says that none of the caller's code runs between them, to change a buffer."""
        self.memmap_mode = memmap_mode
        self._is_still = is_still
        self._recent: deque[tuple[object, object, Sighting]] = deque(maxlen=8)

    def sight(self, store: BufferStore, buffer: memoryview) -> Sighting:
        place = c.address(buffer), len(buffer)
        for earlier, _, sighting in self._recent if self._is_still else ():
            if earlier == place and sighting.stored:
                return sighting
        sighting = store.sight(buffer, at_once=False)
        # Holding the buffer keeps its address from passing to another.
        self._recent.append((place, buffer if self._is_still else None, sighting))
        return sighting


class Parcel:
    """Bytes that many tasks need. They move to a share once copying them has cost as much."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.stored: Stored | None = None
        self._spent = 0.0

    def send(self, store: BufferStore, times: float) -> Stored | None:
        """None while the bytes themselves are to go."""
        if self.stored is None:
            self._spent += len(self.data) * times
            if self._spent >= LARGE:
                self.stored = store.put(self.data)
        return self.stored
