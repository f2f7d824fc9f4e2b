"""Notes what a value consists of, so that a change can be found without pickling it again."""

import enum
import functools
import gc
import logging
import re
import types
import weakref
from collections.abc import Iterable, Mapping
from typing import Any

from .. import _native as c
from .._values import main_module
from .shares import Share

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, type(...)})
# Their copies never differ, or they go by name.
_CONSTANTS = (types.ModuleType, types.CodeType, enum.Enum, logging.Logger, re.Pattern)
_CONSTANT_MODULES = {"datetime", "decimal", "fractions", "pathlib", "typing", "uuid"}
_SLOTS = (types.GetSetDescriptorType, types.MemberDescriptorType, type(main_module.Received.value))
# Wrappers, with the attributes that hold all their content.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    classmethod: ("__func__",),
    staticmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    types.MethodType: ("__func__", "__self__"),
    types.BuiltinMethodType: ("__self__",),
    functools.partial: ("func", "args", "keywords"),
    functools.cached_property: ("func",),
    type(functools.cache(len)): ("__wrapped__",),
}
WEAK_DICTS = (weakref.WeakKeyDictionary, weakref.WeakValueDictionary)
_PICKLE_HOOKS = ("__reduce_ex__", "__reduce__", "__getstate__")


def binding(namespace: dict[str, Any], name: str) -> tuple[Any, ...]:
    record = (c.RECORD_BINDING, namespace, name)
    return (*record, namespace[name]) if name in namespace else record


def _is_only_its_dict(cls: type) -> bool:
    return all(getattr(cls, hook) is getattr(object, hook) for hook in _PICKLE_HOOKS) and all(
        "__slots__" not in vars(base) and base.__module__ != "builtins" for base in cls.__mro__[:-1]
    )


class Witness:
    def __init__(self, names: Iterable[str], sent: Mapping[int, str]) -> None:
        """Of these globals. It stops at those in `sent`, which holds their names by their ids."""
        namespace = main_module.namespace()
        self._names = frozenset(names)
        self.records = [binding(namespace, name) for name in self._names]
        # Only pickling these shows whether they have changed.
        self.opaque: list[object] = []
        # Where identity matters, by id.
        self.objects: dict[int, object] = {}
        self.anchors: dict[int, str] = {}

        seen: dict[int, object] = {}
        waiting = [namespace[name] for name in self._names]
        while waiting:
            value = waiting.pop()
            if id(value) in seen or self._is_constant(value):
                continue
            seen[id(value)] = value
            if id(value) in sent:
                self.anchors[id(value)] = sent[id(value)]
            else:
                waiting += [part for part in self._note(value) if type(part) not in ATOMS]

    def keep_only_the_names(self) -> None:
        del self.records[len(self._names) :]
        self.opaque, self.objects, self.anchors = [], {}, {}

    def _is_constant(self, value: object) -> bool:
        kind = type(value)
        if kind in (list, dict, tuple):
            return False
        if kind in ATOMS or issubclass(kind, _CONSTANTS + _SLOTS) or kind is main_module.Unsent:
            return True
        if kind in (types.MethodType, types.BuiltinMethodType) and main_module.exporter_of(value):
            return True
        if callable(value) and (found := main_module.importable_name(value)):
            return found[0] != "__main__" or found[1].partition(".")[0] not in self._names
        return kind.__module__ in _CONSTANT_MODULES

    def _note(self, value: Any) -> Iterable[Any]:
        """Gives the value's parts."""
        kind = type(value)
        if kind in (tuple, frozenset):
            return value  # type: ignore[no-any-return]
        if kind in _WRAPPERS:
            return [getattr(value, name) for name in _WRAPPERS[kind]]
        if kind is Share:
            self._attribute(value, "_stored")
            return ()
        if issubclass(kind, type):
            return self._note_class(value)
        self.objects[id(value)] = value
        if kind in (list, set):
            items = tuple(value)
            self.records.append((c.RECORD_ITEMS, value, items))
            return items
        if kind is dict:
            keys, items = self._entries(value)
            return keys + items
        if kind is types.FunctionType:
            return self._note_function(value)
        if kind is types.CellType:
            return [self._attribute(value, "cell_contents")]
        if kind.__dictoffset__ and kind not in WEAK_DICTS and _is_only_its_dict(kind):
            return [kind, self._attribute(value, "__dict__")]
        if kind is not object:
            self.opaque.append(value)
        return ()

    def _entries(self, entries: dict[Any, Any]) -> tuple[tuple[Any, ...], tuple[Any, ...]]:
        keys, items = tuple(entries), tuple(entries.values())
        self.records.append((c.RECORD_ENTRIES, entries, keys, items))
        return keys, items

    def _attribute(self, holder: object, name: str) -> Any:
        try:
            value = getattr(holder, name)
        except (AttributeError, ValueError):
            self.records.append((c.RECORD_ATTRIBUTE, holder, name))
            return None
        self.records.append((c.RECORD_ATTRIBUTE, holder, name, value))
        return value

    def _note_function(self, function: Any) -> list[Any]:
        names = ("__code__", "__defaults__", "__kwdefaults__")
        parts = [self._attribute(function, name) for name in names]
        if function.__code__.co_filename == functools.__file__ and hasattr(function, "registry"):
            # A dispatcher, whose closure is a cache.
            return [*self._entries(gc.get_referents(function.registry)[0])[1]]
        return [*parts, *self._entries(vars(function))[1], *(function.__closure__ or ())]

    def _note_class(self, cls: type) -> list[Any]:
        # The dict itself, of which `vars` gives only a proxy.
        names, values = self._entries(gc.get_referents(vars(cls))[0])
        return [
            *cls.__bases__,
            *(
                value
                for name, value in zip(names, values, strict=True)
                if type(value) is types.FunctionType
                or not (name.startswith("__") or name == "_abc_impl")
            ),
        ]
