"""The globals of `__main__`, each pickled once, and again only after it has changed."""

import contextvars
import hashlib
import queue
import sys
import threading
import types
from collections.abc import Callable, Iterable
from typing import Any

from .. import _native as c
from .._errors import PoolError
from .._values import main_module, payloads, usage
from .._values.drafts import Collected
from . import reloads
from .cargo import Cargo
from .stores import BufferStore, Parcel
from .witness import ATOMS, WEAK_DICTS, Witness, binding

# Each process has its own of these, as it would after importing the program.
_PER_PROCESS: dict[type, Callable[[], object]] = {
    type(make()): make
    for make in (threading.Lock, threading.RLock, threading.local, queue.SimpleQueue)
}
_MODULE_OWN = {"__builtins__", "__file__", "__loader__", "__name__", "__package__", "__spec__"}
_NO_HOMES = {"__main__", "__mp_main__", "builtins", "polypool"}
_WILDCARDS: dict[str, tuple[type, ...]] = {
    usage.ANY_CLASS: (type,),
    usage.ANY_DEFINITION: (type, types.FunctionType, types.ModuleType, *ATOMS),
}


class _Imported:
    """Pickles as a module's attribute."""

    def __init__(self, module: types.ModuleType, name: str) -> None:
        self.reduced = getattr, (module, name)

    def __reduce__(self) -> tuple[Any, ...]:
        return self.reduced


def _find_imported(value: object) -> _Imported | None:
    for name, module in sys.modules.copy().items():
        attributes = vars(module) if type(module) is types.ModuleType else {}
        if name.partition(".")[0] not in _NO_HOMES and attributes.get("__spec__"):
            for attribute, found in attributes.copy().items():
                if found is value:
                    return _Imported(module, attribute)
    return None


class _GlobalsCargo(Cargo):
    def __init__(self, store: BufferStore, names: Iterable[str], anchors: dict[int, str]) -> None:
        super().__init__(store)
        self._names = set(names)
        self.anchors = anchors
        self.made_from.update(anchors.values())

    def can_name(self, name: str) -> bool:
        return name not in self._names and super().can_name(name)

    def reduce(self, value: Any) -> object:
        kind = type(value)
        # A copy of these is never the thing itself.
        is_unique = kind is object or kind is contextvars.ContextVar or kind.__name__ == "_Environ"
        if is_unique and (imported := _find_imported(value)):
            return imported.reduced
        if kind in _PER_PROCESS:
            return _PER_PROCESS[kind], ()
        if kind in WEAK_DICTS:
            return kind, (dict(value),)
        if kind is contextvars.ContextVar:
            try:
                return main_module.context_variable, (
                    value.name,
                    contextvars.Context().run(value.get),
                )
            except LookupError:
                return main_module.context_variable, (value.name,)
        return NotImplemented


class Definition:
    """One global, or several that hold parts of each other."""

    def __init__(self, names: Iterable[str], store: BufferStore, sent: dict[int, str]) -> None:
        namespace = main_module.namespace()
        self.names = tuple(sorted(names))
        self.values = tuple(namespace[name] for name in self.names)
        self.failure: str | None = None
        self._store = store
        self.witness = Witness(self.names, sent)
        try:
            self.format, data, self.cargo = self._pickle(self.values)
            self._opaque = self._pickle(self.witness.opaque) if self.witness.opaque else None
        except PoolError as failure:
            self.witness.keep_only_the_names()
            self.format, data, self.cargo = self._pickle(self._stand_ins(failure))
        self.witness.records += [binding(namespace, name) for name in self.cargo.made_from]
        self.parcel = Parcel(data)
        digest = hashlib.blake2b(data, digest_size=16)
        # After a reload, the same bytes name another function or class.
        digest.update(repr(reloads.history).encode())
        self.version = digest.digest()

    def _pickle(self, values: Any) -> tuple[int, bytes, Cargo]:
        cargo = _GlobalsCargo(self._store, self.names, self.witness.anchors)
        output = Collected()
        is_named = type(values) is tuple
        name = tuple(f"__main__.{name}" for name in self.names) if is_named else "__main__"
        body = payloads.write(values, name, output, cargo)
        return payloads.NATIVE + body, bytes(output.data), cargo

    def _stand_ins(self, failure: PoolError) -> tuple[object, ...]:
        """A connection, say. If a module made it, the worker's own import makes another."""
        imported = tuple(_find_imported(value) for value in self.values)
        if all(imported):
            return imported
        self.failure = str(failure)
        return tuple(found or main_module.Unsent(str(failure)) for found in imported)

    def opaque_parts_are_unchanged(self) -> bool:
        if not self.witness.opaque or not self._opaque:
            return True
        try:
            # A large buffer is compared with its share, whose id then comes out the same.
            return self._pickle(self.witness.opaque)[1] == self._opaque[1]
        except PoolError:
            return False

    def is_current(self) -> bool:
        return c.unchanged([self.witness.records]) and self.opaque_parts_are_unchanged()

    def is_bound(self) -> bool:
        namespace = main_module.namespace()
        return all(
            name in namespace and namespace[name] is value
            for name, value in zip(self.names, self.values, strict=True)
        )


def _names_of(kinds: tuple[type, ...]) -> list[str]:
    namespace = main_module.namespace().copy()
    return sorted(name for name, value in namespace.items() if issubclass(type(value), kinds))


class Definitions:
    def __init__(self, store: BufferStore) -> None:
        self._store = store
        self._by_name: dict[str, Definition] = {}

    def gather(self, names: Iterable[str]) -> tuple[list[Definition], set[str]]:
        """All that these names need, in the order to load it, and the names that do not exist."""
        namespace = main_module.namespace()
        replaced = {old for old in self._by_name.values() if not old.is_bound()}  # for their shares
        for old in replaced:
            self._forget(old)
        checked: set[Definition] = set()
        reached: dict[str, None] = {}
        absent: set[str] = set()
        waiting = sorted(names)
        while waiting:
            name = waiting.pop()
            if name in _MODULE_OWN or name in absent or self._by_name.get(name) in checked:
                continue
            if name not in namespace:
                absent.add(name)
                waiting += _names_of(_WILDCARDS[name]) if name in _WILDCARDS else []
                continue
            definition = self._current(name)
            checked.add(definition)
            reached[name] = None
            waiting += sorted(definition.cargo.made_from | definition.cargo.uses)
        ordered: dict[Definition, None] = {}
        for name in reversed(reached):
            self._add_with_sources(self._by_name[name], ordered, set())
        return list(ordered), absent

    def _sources(self, definition: Definition) -> list[Definition]:
        names = sorted(definition.cargo.made_from)
        return [self._by_name[name] for name in names if name in self._by_name]

    def _add_with_sources(
        self, definition: Definition, ordered: dict[Definition, None], seen: set[Definition]
    ) -> None:
        if definition not in ordered and definition not in seen:
            seen.add(definition)
            for source in self._sources(definition):
                self._add_with_sources(source, ordered, seen)
            ordered[definition] = None

    def _forget(self, definition: Definition) -> None:
        for name in definition.names:
            if self._by_name.get(name) is definition:
                del self._by_name[name]

    def _current(self, name: str) -> Definition:
        old = self._by_name.get(name)
        if old and old.is_current():
            return old
        names = set(old.names) if old else {name}
        while True:
            definition = self._define(names)
            entangled = {name for other in self._entangled(definition) for name in other.names}
            if entangled <= names:
                return definition
            names |= entangled

    def _define(self, names: set[str]) -> Definition:
        sent = {
            id(value): name
            for other in self._by_name.values()
            for name, value in zip(other.names, other.values, strict=True)
            if name not in names and id(value) in other.witness.objects
        }
        definition = Definition(names, self._store, sent)
        self._by_name.update(dict.fromkeys(names, definition))
        return definition

    def _entangled(self, definition: Definition) -> list[Definition]:
        """Those that share an object with it, or that it is made from and that are made from it."""
        own = definition.witness.objects.keys()
        others = set(self._by_name.values()) - {definition}
        sharing = [other for other in others if not own.isdisjoint(other.witness.objects.keys())]
        sources = self._all_sources(definition)
        return sharing + [other for other in sources if definition in self._all_sources(other)]

    def _all_sources(self, definition: Definition) -> dict[Definition, None]:
        found: dict[Definition, None] = {}
        self._add_with_sources(definition, found, set())
        return found
