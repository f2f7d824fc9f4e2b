"""Loads a script once, and finds its functions."""

import itertools
import os
import sys
from collections.abc import Callable
from importlib.machinery import PathFinder
from types import ModuleType
from typing import Any

_HOOKS = ("__setup__", "__teardown__")
_numbers = itertools.count(1)
_directories: set[str] = set()

# Loaded scripts that cloudpickle has yet to hear of.
new_modules: list[ModuleType] = []


def _put_neighbours_first(directory: str) -> None:
    """Two scripts may each have a neighbour of the same name."""
    for name, module in list(sys.modules.items()):
        top = name.partition(".")[0]
        file = getattr(module, "__dict__", {}).get("__file__") or ""
        is_foreign = any(
            file.startswith((f"{other}/{top}.", f"{other}/{top}/"))
            for other in _directories - {directory}
        )
        if is_foreign and PathFinder.find_spec(top, [directory]):
            del sys.modules[name]
    _directories.add(directory)
    sys.path[:] = [directory, *(entry for entry in sys.path if entry != directory)]


class Scripts:
    def __init__(self, worker_data: object, complete: Callable[[Any], Any]) -> None:
        """`complete` waits for what a hook returned, if that is a coroutine."""
        self._worker_data = worker_data
        self._complete = complete
        self._modules: dict[str, ModuleType] = {}

    def load(self, path: str) -> ModuleType:
        if path in self._modules:
            return self._modules[path]
        if os.path.basename(os.path.dirname(path)) != __package__:
            _put_neighbours_first(os.path.dirname(os.path.realpath(path)))
        # Not the file's own name, which could hide a real module.
        module = ModuleType(f"polypool_script_{next(_numbers)}")
        module.__file__ = path
        sys.modules[module.__name__] = module
        try:
            with open(path, "rb") as file:
                code = compile(file.read(), path, "exec", dont_inherit=True)
            new_modules.append(module)
            exec(code, vars(module))
            if setup := vars(module).get("__setup__"):
                self._complete(setup(self._worker_data))
        except BaseException:
            if module in new_modules:
                new_modules.remove(module)
            del sys.modules[module.__name__]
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
        for module in reversed(self._modules.values()):
            try:
                if teardown := vars(module).get("__teardown__"):
                    self._complete(teardown())
            except Exception:
                sys.excepthook(*sys.exc_info())
