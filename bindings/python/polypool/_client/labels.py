"""Labels (see `_values.labels`), each kept until something that it describes has changed."""

import dis
import functools
import hashlib
import os
import pickle
import sys
import threading
import types
from collections.abc import Iterable
from typing import Any

from .. import _native as c
from .._errors import pool_error
from .._values import main_module, payloads, usage
from .._values.drafts import Collected
from .._values.labels import FOOTER, SHARE_ID_SIZE, Contents, Encoded
from . import logs, reloads
from .aliases import alias_of
from .cargo import Cargo
from .definitions import Definitions
from .shares import Share
from .stores import BufferStore, Parcel
from .witness import ATOMS, binding

_MOST_LABELS = 256
# Referring to a share costs a task more than copying this much.
_CHEAP_TO_COPY = 4096
_THIS_RUN = os.urandom(8).hex()

NO_NAMES: frozenset[str] = frozenset()

# How a simple argument goes to a target, as `c.post_simple` takes it: the script, the format, what
# follows the argument, and the records that must still hold.
Route = tuple[object, int, bytes, list[Any]]
# By the options' JSON and the number of arguments.
Routes = dict[tuple[str, int], Route]


def this_program() -> str:
    """What decides which code a task loads."""
    program = repr((tuple(sys.path), main_module.namespace().get("__file__", _THIS_RUN)))
    return hashlib.blake2b(program.encode(), digest_size=8).hexdigest()


def _has_a_name(function: object) -> bool:
    module, _ = main_module.importable_name(function) or ("", "")
    return module == "__main__" or bool(module and getattr(sys.modules[module], "__spec__", None))


@functools.lru_cache(maxsize=256)
def _assigns_to_its_closure(code: types.CodeType) -> bool:
    inner = (part for part in code.co_consts if isinstance(part, types.CodeType))
    return any(map(_assigns_to_its_closure, inner)) or any(
        op.opname in ("STORE_DEREF", "DELETE_DEREF") and op.argval in code.co_freevars
        for op in dis.get_instructions(code)
    )


def _is_stateless(value: Any, depth: int = 0) -> bool:
    """Whether tasks can use one copy of it and not affect each other."""
    kind = type(value)
    if kind in ATOMS or kind in (Share, types.ModuleType) or isinstance(value, type):
        return True
    if callable(value) and _has_a_name(value):
        return True
    parts: Iterable[Any]
    if kind in (tuple, frozenset):
        parts = value
    elif kind is functools.partial:
        parts = [value.func, *value.args, *value.keywords.values()]
    elif kind in (types.MethodType, types.BuiltinMethodType):
        parts = [value.__self__]
    elif kind is types.FunctionType and not _assigns_to_its_closure(value.__code__):
        keywords = value.__kwdefaults__ or {}
        parts = [value.__defaults__, value.__closure__, *keywords.values(), *vars(value).values()]
    elif kind is types.CellType:
        parts = [value.cell_contents] if value != types.CellType() else []
    else:
        return False
    return depth < 8 and all(_is_stateless(part, depth + 1) for part in parts)


class Label:
    def __init__(self, labels: "Labels", function: object, names: Iterable[str]) -> None:
        namespace = main_module.namespace()
        self.function = function
        self.alias = "}" if function is None else alias_of(function)
        self._log_levels = logs.levels() if labels.forwards_logs else None
        self._store = labels.store
        self._cargo = cargo = Cargo(labels.store)
        encoded = None if function is None else self._encode_function()
        definitions, absent = labels.definitions.gather({*names, *cargo.made_from, *cargo.uses})
        for definition in definitions:
            if definition.failure and not cargo.made_from.isdisjoint(definition.names):
                raise pool_error(c.TP_BAD_VALUE, definition.failure)

        self.kept = [*cargo.kept, *(part for one in definitions for part in one.cargo.kept)]
        self._shares = [*cargo.shares, *(part for one in definitions for part in one.cargo.shares)]
        initializer, initializer_shares = labels.initializer
        self._shares += initializer_shares
        path = tuple(sys.path)
        contents = Contents(
            sys.implementation.cache_tag,
            [os.fspath(entry) for entry in path],
            reloads.history,
            self._log_levels,
            {name: namespace[name] for name in ("__file__", "__package__") if name in namespace},
            [
                (
                    one.names,
                    one.version,
                    tuple(sorted(one.cargo.made_from)),
                    (one.format, self._carry(one.parcel)),
                )
                for one in definitions
            ],
            sorted(absent),
            encoded,
            _is_stateless(function),
            initializer,
        )
        self._parcel = Parcel(pickle.dumps(tuple(contents), 5))
        self._id = int.from_bytes(hashlib.blake2b(self._parcel.data, digest_size=8).digest())
        self._whole = self._ending(self._parcel.data), self._shares
        self._is_cheap = len(self._parcel.data) <= _CHEAP_TO_COPY
        self.origin = labels.origin()

        surroundings = [binding(vars(sys), "path"), (c.RECORD_ITEMS, sys.path, path)]
        surroundings.append(binding(vars(reloads), "history"))
        surroundings += [binding(namespace, name) for name in absent]
        if usage.ANY_CLASS in absent or usage.ANY_DEFINITION in absent:
            surroundings.append((c.RECORD_ITEMS, namespace, tuple(namespace)))
        self._records = [surroundings, *(one.witness.records for one in definitions)]
        self._opaque = [one for one in definitions if one.witness.opaque]
        self._definitions = definitions
        self.routes: Routes = {}

    def _encode_function(self) -> Encoded:
        output = Collected()
        body = payloads.write(self.function, "function", output, self._cargo)
        return payloads.NATIVE + body, bytes(output.data)

    def _carry(self, parcel: Parcel) -> bytes | int:
        if len(parcel.data) > _CHEAP_TO_COPY and (stored := parcel.send(self._store, 1)):
            self._shares.append(stored)
            return stored.id
        return parcel.data

    def _ending(self, label: bytes) -> bytes:
        return label + FOOTER.pack(len(label), self._id)

    def is_current(self) -> bool:
        if self._log_levels is not None and self._log_levels != logs.levels():
            return False
        return c.unchanged(self._records) and (
            not self._opaque or all(one.opaque_parts_are_unchanged() for one in self._opaque)
        )

    def route(self, script: object, format: int) -> Route | None:
        """None if each task needs more than its ending and a look at the records."""
        if self._shares or self._opaque or self._log_levels is not None or not self._is_cheap:
            return None
        return script, format, self._whole[0], self._records

    def is_bound(self) -> bool:
        return all(one.is_bound() for one in self._definitions)

    def ending(self, tasks: float = 1) -> tuple[bytes, list[Any]]:
        """What follows the argument of each of that many tasks, and the shares that they need."""
        if (tasks == 1 and self._is_cheap) or not (stored := self._parcel.send(self._store, tasks)):
            return self._whole
        return self._ending(stored.id.to_bytes(SHARE_ID_SIZE)), [*self._shares, stored]


class Labels:
    def __init__(self, store: BufferStore) -> None:
        self.store = store
        self.definitions = Definitions(store)
        # The ending of its label, and its shares, if it is too large for the pool's options.
        self.initializer: tuple[bytes | None, list[Any]] = None, []
        self.forwards_logs = False
        # Whether every task of a Python script needs a label, whatever its argument.
        self.are_required = False
        # The program that has all of the pool's Python workers to itself, if one does.
        self.owner: str | None = None
        self._kept: dict[tuple[int, frozenset[str]], Label] = {}
        self._lock = threading.RLock()

    def clear(self) -> None:
        with self._lock:
            self.definitions = Definitions(self.store)
            self._kept = {}

    def origin(self) -> str:
        """A shared pool has other workers for each. Those for plain scripts have an empty one."""
        program = this_program()
        return "" if program == self.owner else program

    def can_keep(self, function: object) -> bool:
        """Only a function with a name: any other has state that is its call's own."""
        return (id(function), NO_NAMES) in self._kept or _has_a_name(function)

    def routes_to(self, function: object) -> Routes | None:
        label = self._kept.get((id(function), NO_NAMES))
        return label.routes if label else None

    def of(self, function: object, names: frozenset[str]) -> Label:
        """With these globals beside the function's own. `function` may be None."""
        key = id(function), names
        label = self._kept.get(key)
        if label is not None and label.is_current():
            return label
        with self._lock:
            label = Label(self, function, names)
            # The others must not keep old values alive.
            recent = list(self._kept.items())[-_MOST_LABELS:]
            self._kept = {at: other for at, other in recent if at != key and other.is_bound()}
            if function is None or _has_a_name(function):
                self._kept[key] = label
        return label
