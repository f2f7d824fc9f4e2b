"""Where an encoder writes."""

from collections.abc import Callable
from typing import Any

from .. import _native as c
from .._errors import checked, take_error


class Output:
    """Keeps nothing."""

    def write(self, data: Any) -> None:
        pass

    def clear(self) -> None:
        pass


class Collected(Output):
    def __init__(self) -> None:
        self.data = bytearray()

    def write(self, data: Any) -> None:
        self.data += data.encode() if isinstance(data, str) else memoryview(data)

    def clear(self) -> None:
        self.data.clear()


class Draft(Output):
    """The library's memory, where the value's reader will find it. It enforces the size limit."""

    handle: object = None

    def __init__(self, handle: object) -> None:
        self.handle = handle

    def __del__(self, free: Callable[[object], None] = c.tp_draft_free) -> None:
        free(self.handle)

    def write(self, data: Any) -> None:
        if error := c.append(self.handle, data):
            raise take_error(error)

    def clear(self) -> None:
        c.tp_draft_clear(self.handle)


class Drafts:
    """One for each value that is being written. A draft that failed is not given back."""

    def __init__(self, create: Callable[[object], list[Any]], owner: object) -> None:
        self._create = create
        self._owner = owner
        self._spare: list[Draft] = []
        self.give_back = self._spare.append

    def take(self) -> Draft:
        try:
            return self._spare.pop()
        except IndexError:
            return Draft(checked(self._create(self._owner)))
