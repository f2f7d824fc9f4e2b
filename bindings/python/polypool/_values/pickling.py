"""cloudpickle, for a `__main__` that is a real module at both ends.

What `__main__` defines goes by name. Other functions and classes that cannot be imported go by
value, and those of `__main__` use the receiver's globals instead of bringing a copy.
"""

import dataclasses
import functools
import marshal
import pickle
import sys
import types
from collections.abc import Callable
from typing import Any

import cloudpickle

from . import classes, main_module, scripts, usage
from .sender import Sender
from .shared import shared_value

_CACHED_FUNCTION = type(functools.cache(len))
_DISPATCHER_CODE = functools.singledispatch(len).__code__  # type: ignore[attr-defined]
# A dataclass's fields hold these, and compare them by identity.
_DATACLASS_MARKERS = {
    id(getattr(dataclasses, name)): name for name in ("MISSING", "KW_ONLY", "_HAS_DEFAULT_FACTORY")
}


class _MainNamespace:
    def __reduce__(self) -> tuple[Any, ...]:
        return main_module.namespace, ()


def _cached(function: Any, parameters: dict[str, Any]) -> Any:
    return functools.lru_cache(**parameters)(function)


def _register_all(dispatcher: Any, registry: dict[type, Any]) -> None:
    for kind, function in registry.items():
        dispatcher.register(kind, function)


def _cached_property(function: Any, name: str) -> Any:
    made = functools.cached_property(function)
    made.attrname = name
    return made


def _proxy(key: bytes, rebuild: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
    """A Manager answers only those who know its key, which its own children inherit."""
    import multiprocessing

    multiprocessing.current_process().authkey = key
    return rebuild(*arguments)


class Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: object, sender: Sender, is_in_band: Callable[[Any], bool]) -> None:
        # No host can import a worker's scripts, so their classes travel whole.
        while scripts.new_modules:
            cloudpickle.register_pickle_by_value(scripts.new_modules.pop())
        super().__init__(file, 5, is_in_band)
        self._sender = sender

    # cloudpickle's own hides a RecursionError.
    dump = pickle.Pickler.dump

    def reducer_override(self, value: Any) -> Any:
        if (reduced := self._sender.reduce(value)) is not NotImplemented:
            return reduced
        kind = type(value)
        if kind is types.FunctionType or kind is _CACHED_FUNCTION or issubclass(kind, type):
            return self._reduce_definition(value)
        if kind is types.CodeType:  # cloudpickle would drop the file's name
            return marshal.loads, (marshal.dumps(value, 2),)
        if kind is types.BuiltinMethodType or kind is types.MethodType:
            module = main_module.exporter_of(value)
            return (getattr, (module, value.__name__)) if module else NotImplemented
        if kind is functools.cached_property:
            return _cached_property, (value.func, value.attrname)
        if id(value) in _DATACLASS_MARKERS:
            return getattr, (dataclasses, _DATACLASS_MARKERS[id(value)])
        if (numpy := sys.modules.get("numpy")) and kind in (numpy.ndarray, numpy.memmap):
            from . import arrays

            return arrays.reduce(value, self._sender)
        if share := self._sender.refer(value):
            return shared_value, (share,)
        managers = sys.modules.get("multiprocessing.managers")
        if managers and issubclass(kind, managers.BaseProxy):
            self._sender.keep(value)
            return _proxy, (bytes(value._authkey), *value.__reduce__())
        return NotImplemented

    def _reduce_definition(self, value: Any) -> Any:
        module, name = main_module.importable_name(value) or (None, "")
        if module == "__main__" and self._sender.can_name(name.partition(".")[0]):
            if isinstance(value, type) and not self._sender.is_host:
                return classes.find, (classes.id_of(value), name)
            return main_module.named, (name,)
        if module and getattr(sys.modules[module], "__spec__", None) and module != "__main__":
            return super().reducer_override(value)
        if type(value) is _CACHED_FUNCTION:
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, type):
            return self._reduce_class(value)
        if value.__code__ is _DISPATCHER_CODE:
            registry = dict(value.registry)
            return (
                functools.singledispatch,
                (value.__wrapped__,),
                registry,
                None,
                None,
                _register_all,
            )
        return self._reduce_function(value)

    def _reduce_class(self, cls: type) -> Any:
        reduced = super().reducer_override(cls)
        if reduced is NotImplemented or len(reduced) < 6:
            return reduced
        make_skeleton, arguments, state, _, _, set_state = reduced
        state[0].pop("__slotnames__", None)  # a cache, which pickling an instance adds
        if cls.__module__ == "__main__":
            self._sender.will_use(usage.of_annotations(state[0].get("__annotations__")))
        skeleton = (classes.id_of(cls), cls.__qualname__, make_skeleton, arguments)
        filling = (set_state, state, self._sender.is_host)
        return classes.make, skeleton, filling, None, None, classes.fill

    def _reduce_function(self, function: types.FunctionType) -> Any:
        reduced = super().reducer_override(function)
        if reduced is NotImplemented or function.__globals__ is not main_module.namespace():
            return reduced
        make, (code, _, *rest), state, _, _, set_state = reduced
        state[1]["__globals__"] = {}
        self._sender.will_use(usage.of_code(code) | usage.of_annotations(function.__annotations__))
        return make, (code, _MainNamespace(), *rest), state, None, None, set_state


class AnchoringPickler(Pickler):
    """Pickle asks this about every object, even a list or a dict, and so is much slower."""

    def persistent_id(self, value: object) -> str | None:
        return self._sender.anchors.get(id(value))
