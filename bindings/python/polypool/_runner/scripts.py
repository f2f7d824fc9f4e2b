"""Loads a script once, and finds its functions."""

import itertools
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

from .._values.scripts import new_modules

_HOOKS = ("__setup__", "__teardown__")
_CALL_SCRIPT = os.path.join(os.sep, "polypool", "_call.py")
_numbers = itertools.count(1)
_directories: set[str] = set()
_imported_ahead: dict[str, ModuleType] = {}

# The files of this process's scripts, by the names of their modules.
loaded: dict[str, str] = {}


def _is_anothers_neighbour(module: object, directory: str) -> bool:
    attributes = getattr(module, "__dict__", {})
    place = attributes.get("__file__") or ""
    if "__path__" in attributes:
        place = next(iter(attributes["__path__"]), "")
    home = os.path.dirname(place)
    return home != directory and home in _directories


def _forget(top: str) -> None:
    if hasattr(sys.modules.pop(top), "__path__"):
        for name in [name for name in sys.modules if name.startswith(top + ".")]:
            del sys.modules[name]


def _put_neighbours_first(directory: str) -> None:
    """Two scripts may each have a neighbour of the same name."""
    if directory in _directories and sys.path[:1] == [directory]:
        return
    _directories.add(directory)
    with suppress(OSError):
        for top in {
            entry.partition(".")[0] for entry in os.listdir(directory)
        } & sys.modules.keys():
            is_foreign = _is_anothers_neighbour(sys.modules[top], directory)
            if is_foreign and PathFinder.find_spec(top, [directory]):
                _forget(top)
    with suppress(ValueError):
        sys.path.remove(directory)
    sys.path.insert(0, directory)


def import_script(path: str, name: str) -> ModuleType:
    if not os.path.normpath(path).endswith(_CALL_SCRIPT):
        _put_neighbours_first(os.path.dirname(os.path.realpath(path)))
        loaded[name] = path
    module = ModuleType(name)
    module.__file__ = path
    sys.modules[name] = module
    new_modules.append(module)
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    exec(code, vars(module))
    return module


def _discard(name: str) -> None:
    loaded.pop(name, None)
    module = sys.modules.pop(name, None)
    if module in new_modules:
        new_modules.remove(module)


def _import(path: str) -> ModuleType:
    # Not the file's own name, which could hide a real module.
    name = f"polypool_script_{next(_numbers)}"
    try:
        return import_script(path, name)
    except BaseException:
        _discard(name)
        raise


def import_ahead(path: str) -> None:
    """In a template. Each of its workers runs `__setup__` for itself."""
    _imported_ahead[path] = _import(path)


class Scripts:
    def __init__(self, worker_data: object, complete: Callable[[Any], Any]) -> None:
        """`complete` waits for what a hook returned, if that is a coroutine."""
        self._worker_data = worker_data
        self._complete = complete
        self._modules: dict[str, ModuleType] = {}

    def load(self, path: str) -> ModuleType:
        if path in self._modules:
            return self._modules[path]
        module = _imported_ahead.pop(path, None) or _import(path)
        try:
            if setup := vars(module).get("__setup__"):
                self._complete(setup(self._worker_data))
        except BaseException:
            _discard(module.__name__)
            raise
        self._modules[path] = module
        return module

    def entry(self, path: str, name: str | None) -> Callable[[Any], Any]:
        name = "main" if name is None else name
        function = getattr(self.load(path), name, None)
        if name in _HOOKS or not callable(function):
            raise AttributeError(f'it has no function named "{name}"')
        return function  # type: ignore[no-any-return]

    def tear_down(self) -> None:
        while self._modules:
            _, module = self._modules.popitem()
            try:
                if teardown := vars(module).get("__teardown__"):
                    self._complete(teardown())
            except Exception:
                sys.excepthook(*sys.exc_info())
