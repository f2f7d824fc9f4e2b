"""The value of `pool.share`: its buffers lie in the share, and a description says where."""

import array
import io
import pickle
import struct
import sys
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from . import portable
from .sender import LARGE, Sender


class _Place(NamedTuple):
    offset: int
    size: int
    # A memoryview's format, or an array's dtype.
    elements: Any
    shape: tuple[int, ...]


def _is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    if not numpy or type(value) not in (numpy.ndarray, numpy.memmap):
        return False
    from .arrays import has_flat_form

    return has_flat_form(value)


def _leaves(value: object) -> Iterator[Any]:
    """What any language could reach in the value."""
    seen: set[int] = set()
    waiting = [value]
    while waiting:
        part = waiting.pop()
        if type(part) in (str, int, float) or id(part) in seen:
            continue
        seen.add(id(part))
        if isinstance(part, dict):
            waiting.extend(part.values())
        elif isinstance(part, list | tuple):
            waiting.extend(part)
        else:
            yield part


class Describer:
    """Adds a value's buffers to a share through `add`, which gives their offsets."""

    def __init__(self, value: object, writable: bool, add: Callable[[Any], int]) -> None:
        self._value = value
        self._add = add
        self._places: dict[int, _Place] = {}
        self._others: list[tuple[int, int]] = []
        for leaf in _leaves(value):
            if _is_array(leaf):
                from .arrays import flat_bytes

                self._place(leaf, flat_bytes(leaf), leaf.dtype, leaf.shape)
            elif type(leaf) in (bytearray, memoryview, array.array) or (
                # No `bytes` can be mapped, and a small one is more use as itself.
                type(leaf) is bytes and (len(leaf) >= LARGE or (writable and leaf is value))
            ):
                view = memoryview(leaf)
                data = view if view.c_contiguous else view.tobytes()
                self._place(leaf, data, view.format, view.shape or ())

    def _place(self, leaf: object, data: Any, elements: Any, shape: tuple[int, ...]) -> None:
        self._places[id(leaf)] = _Place(self._add(data), memoryview(data).nbytes, elements, shape)

    def has_buffers(self) -> bool:
        return bool(self._places or self._others)

    def _add_other(self, buffer: pickle.PickleBuffer) -> bool:
        raw = buffer.raw()
        self._others.append((self._add(raw), len(raw)))
        return False

    def for_python(self, sender: Sender) -> bytes:
        from .pickling import Pickler

        places = self._places
        numbers = {address: number for number, address in enumerate(places)}

        class Placing(Pickler):
            def persistent_id(self, part: object) -> object:
                return numbers.get(id(part))

        file = io.BytesIO()
        (Placing if places else Pickler)(file, sender, self._add_other).dump(self._value)
        table = [tuple(place) for place in places.values()]
        return pickle.dumps((table, self._others, file.getvalue()), 5)

    def _convert(self, part: Any) -> object:
        place = self._places.get(id(part))
        if place is None:
            return None if isinstance(part, bytes | bytearray) else portable.convert(part)
        header = b""
        if not isinstance(place.elements, str):
            if place.elements.byteorder == ">":
                raise ValueError("a big-endian array cannot be shared between languages")
            header = portable.array_header(place.elements, place.shape)
        return portable.MAPPED, struct.pack("<QQ", place.offset, place.size), header

    def for_others(self, limit: int) -> bytes:
        return portable.pack(self._value, "value", limit, convert=self._convert, convert_bytes=True)


def _view(place: _Place, memory: memoryview) -> object:
    buffer = memory[place.offset : place.offset + place.size]
    if not isinstance(place.elements, str):
        from .arrays import from_buffer

        return from_buffer(buffer, place.elements, place.shape, "C")
    return buffer.cast(place.elements, place.shape) if place.size else buffer  # type: ignore[call-overload]


class _Unpickler(pickle.Unpickler):
    views: list[object]

    def persistent_load(self, number: int) -> object:
        return self.views[number]


def load(description: memoryview, memory: memoryview) -> Any:
    table, others, stream = pickle.loads(description)
    buffers = [memory[offset : offset + size] for offset, size in others]
    unpickler = _Unpickler(io.BytesIO(stream), buffers=buffers)
    unpickler.views = [_view(_Place(*place), memory) for place in table]
    return unpickler.load()
