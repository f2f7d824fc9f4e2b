"""What a value takes along to a worker: shares, and the names of globals."""

from typing import Any

from .. import _native as c
from .._errors import pool_error
from .._values.sender import HostSender
from .shares import Share
from .stores import BufferStore, Series, Sighting


class Cargo(HostSender):
    """Of a function or a global, whose large buffers go to shares at once."""

    memmap_mode = "c"

    def __init__(self, store: BufferStore) -> None:
        super().__init__()
        self._store = store
        self.is_built_in = True
        self.shares: list[Any] = []  # each has `_attach`
        self.sightings: list[Sighting] = []
        self.kept: list[object] = []

    def _sight(self, buffer: memoryview) -> Sighting:
        return self._store.sight(buffer, at_once=True)

    def store(self, buffer: memoryview) -> int | None:
        sighting = self._sight(buffer)
        self.sightings.append(sighting)
        if sighting.stored is None:
            return None
        self.shares.append(sighting.stored)
        return sighting.stored.id

    def keep(self, value: object) -> None:
        self.kept.append(value)

    def refer(self, value: object) -> int | None:
        if type(value) is not Share:
            return None
        self.is_built_in = False
        self.made_from |= value._made_from
        self.uses |= value._uses
        self.shares.append(value)
        return value._id

    def reduce(self, value: object) -> object:
        self.is_built_in = False
        return NotImplemented


class ArgumentCargo(Cargo):
    def __init__(self, store: BufferStore, limit: int, series: Series | None) -> None:
        super().__init__(store)
        self._room = limit
        self._series = series
        if series:
            self.memmap_mode = series.memmap_mode

    def _sight(self, buffer: memoryview) -> Sighting:
        self._room -= len(buffer)
        if self._room < 0:
            raise pool_error(c.TP_BAD_VALUE, "the value is larger than the max_value_size")
        if self._series:
            return self._series.sight(self._store, buffer)
        return self._store.sight(buffer, at_once=False)
