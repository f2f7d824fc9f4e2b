"""A pickle whose large buffers lie outside it: after it, or in shares.

The layout is the pickle, the buffers that follow it, a pickled table of contents, and its size.
"""

import pickle
from collections import deque
from typing import Any

from .. import _native as c
from . import main_module
from .drafts import Output
from .sender import LARGE, Sender
from .shared import shared_buffer

# A smaller buffer stays in the pickle.
WORTH_A_PIECE = 1 << 15


class PieceWriter:
    """The file and the `buffer_callback` of one pickler."""

    def __init__(self, output: Output, sender: Sender) -> None:
        self._output = output
        self._sender = sender
        self._size = 0
        self._cuts: list[tuple[int, int]] = []  # where in the pickle a share's bytes belong
        self._buffers: list[memoryview | int] = []

    def write(self, data: Any) -> None:
        """Pickle hands over a large string or bytes by itself."""
        if len(data) >= LARGE and (share := self._sender.store(memoryview(data))):
            self._cuts.append((self._size, share))
        else:
            self._output.write(data)
            self._size += len(data)

    def is_in_band(self, buffer: pickle.PickleBuffer) -> bool:
        raw = buffer.raw()
        if len(raw) < WORTH_A_PIECE:
            return True
        self._buffers.append((len(raw) >= LARGE and self._sender.store(raw)) or raw)
        return False

    def finish(self) -> int:
        """Gives the kind of body that was written."""
        is_whole = not self._cuts and not self._sender.anchors
        if is_whole and not self._buffers:
            return c.BODY_PICKLE  # type: ignore[no-any-return]
        places = []
        for buffer in self._buffers:
            if isinstance(buffer, int):
                places.append((buffer, 0))
            else:
                places.append((0, len(buffer)))
                self._output.write(buffer)
        contents = pickle.dumps((self._size, None if is_whole else self._cuts, places))
        self._output.write(contents + len(contents).to_bytes(4))
        return c.BODY_PIECES  # type: ignore[no-any-return]


class _Spliced:
    """Reads several buffers as one file. A cut never falls within what pickle reads at once."""

    def __init__(self, stream: memoryview, cuts: list[tuple[int, int]]) -> None:
        self._parts: deque[memoryview] = deque()
        start = 0
        for position, share in cuts:
            self._parts += [stream[start:position], shared_buffer(share)]
            start = position
        self._parts.append(stream[start:])

    def _take(self, size: int) -> memoryview:
        while not self._parts[0]:
            self._parts.popleft()
        part = self._parts[0]
        self._parts[0] = part[size:]
        return part[:size]

    def read(self, size: int) -> Any:
        return c.copy(self._take(size), False)

    def readinto(self, target: memoryview) -> int:
        target[:] = self._take(len(target))
        return len(target)

    def readline(self) -> bytes:
        raise pickle.UnpicklingError("protocol 5 has no lines")


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return main_module.named(name)


def read_pieces(data: memoryview) -> Any:
    end = len(data) - 4
    size, cuts, places = pickle.loads(data[end - int.from_bytes(data[end:]) : end])
    buffers, start = [], size
    for share, length in places:
        buffers.append(
            shared_buffer(share) if share else c.copy(data[start : start + length], True)
        )
        start += length
    if cuts is None:
        return pickle.loads(data[:size], buffers=buffers)
    return _Unpickler(_Spliced(data[:size], cuts), buffers=buffers).load()
