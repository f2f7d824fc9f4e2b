"""Reads labels (see `_values.labels`), and keeps `__main__` as they describe it."""

import pickle
import sys
from typing import Any

from .. import _native as c
from .._errors import PoolError, pool_error
from .._values import main_module, payloads
from .._values.labels import FOOTER, SHARE_ID_SIZE, Contents, Encoded, Globals
from .._values.main_module import Received, received
from .._values.shared import shared_buffer
from . import sources

_MOST_LABELS = 256


def split(data: memoryview) -> tuple[memoryview, memoryview, int]:
    """What comes before the label, the label, and its id."""
    end = len(data) - FOOTER.size
    size, id = FOOTER.unpack_from(data, end)
    return data[: end - size], data[end - size : end], id


def _decode(encoded: Encoded, name: str) -> Any:
    format, data = encoded
    return payloads.read(
        format, shared_buffer(data) if isinstance(data, int) else memoryview(data), name
    )


def _ingredients(group: Globals) -> tuple[Any, ...]:
    return tuple(received[name].value for name in group.made_from if name in received)


def _is_current(group: Globals) -> bool:
    ingredients = [id(value) for value in _ingredients(group)]
    return all(
        name in received
        and received[name].version == group.version
        and [id(value) for value in received[name].made_from] == ingredients
        for name in group.names
    )


def _receive(group: Globals) -> None:
    namespace, version = main_module.namespace(), group.version
    try:
        values = _decode(group.values, "__main__." + group.names[0])
    except PoolError as error:
        values, version = [main_module.Unsent(str(error))] * len(group.names), b""
    ingredients = _ingredients(group)
    for name, value in zip(group.names, values, strict=True):
        # A task may have set it in a way that the host could not foresee.
        if name in received or name not in namespace or name.startswith("__"):
            namespace[name] = value
        received[name] = Received(version, value, ingredients)


def _is_as_received(name: str) -> bool:
    namespace = main_module.namespace()
    return name in received and name in namespace and namespace[name] is received[name].value


class Labels:
    def __init__(self) -> None:
        # Functions whose labels need nothing more done, by id. None stands for the script's.
        self.ready: dict[int, Any] = {}
        self._contents: dict[int, Contents] = {}
        self._applied: set[int] = set()

    def contents(self, label: memoryview, id: int) -> Contents:
        if id not in self._contents:
            if len(self._contents) >= _MOST_LABELS:
                self.forget()
            if len(label) == SHARE_ID_SIZE:
                label = shared_buffer(int.from_bytes(label))
            self._contents[id] = Contents(*pickle.loads(label))
        return self._contents[id]

    def open(self, label: memoryview, id: int) -> Any:
        """Gives its function, or None."""
        if id in self.ready:
            return self.ready[id]
        contents = self.contents(label, id)
        if id not in self._applied:
            self._apply(contents)
            self._applied.add(id)
        function = None if contents.function is None else _decode(contents.function, "function")
        if contents.is_reusable:
            self.ready[id] = function
        return function

    def adopt_log_levels(self, contents: Contents) -> None:
        if contents.log_levels is not None:
            from . import logs

            if logs.set_levels(contents.log_levels):
                self._start_over()

    def forget(self) -> None:
        self._start_over()
        self._contents.clear()

    def _apply(self, contents: Contents) -> None:
        if contents.globals and contents.interpreter != sys.implementation.cache_tag:
            raise pool_error(
                c.TP_BAD_VALUE,
                f"code from {contents.interpreter} cannot run in {sys.implementation.cache_tag}; "
                'name the host\'s interpreter in the option "runtimes"',
            )
        sources.adopt_path(contents.path)
        self.adopt_log_levels(contents)
        for name, when in contents.reloads:
            if not sources.has_followed(name, when):
                self._start_over()
                sources.follow(name, when)
        main_module.namespace().update(contents.module_attributes)
        for name in filter(_is_as_received, contents.absent):
            self._start_over()
            del main_module.namespace()[name]
            del received[name]
        for group in map(Globals._make, contents.globals):
            if not _is_current(group):
                self._start_over()
                _receive(group)

    def _start_over(self) -> None:
        self.ready.clear()
        self._applied.clear()


class OwnLabels(Labels):
    """In the process that wrote them, whose `__main__` they describe."""

    def _apply(self, contents: Contents) -> None:
        pass
