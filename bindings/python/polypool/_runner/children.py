"""The processes that multiprocessing spawns inside a task.

They would look for the task's functions by importing the host's program, which may have no guard,
or a script's module, which has no importable name. So they are sent this worker's instead.
"""

import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

from . import scripts


class _Inheritance:
    """Unpickling it runs runner.py, which is all that a child can find without sys.path."""

    def __init__(self, runner: str) -> None:
        self._runner = runner

    def __reduce__(self) -> tuple[Any, ...]:
        import runpy

        from .._client.labels import Labels
        from .._client.stores import NoStore
        from .._values.main_module import namespace

        names = frozenset(name for name in namespace() if not name.startswith("__"))
        label, _ = Labels(NoStore(None)).of(None, names).ending()
        inheritance = (self._runner, sys.path, scripts.loaded, label)
        return runpy.run_path, (self._runner, {"inheritance": inheritance}, "__polypool_child__")


def inherit(runner: str, path: list[str], loaded: dict[str, str], label: bytes) -> None:
    from .labels import Labels, split

    prepare_for_multiprocessing(runner)
    sys.path[:] = path
    for name, file in loaded.items():
        scripts.import_script(file, name)
    Labels().open(*split(memoryview(label))[1:])


def _adapt(spawn: Any, runner: str) -> None:
    standard = spawn.get_preparation_data

    def get_preparation_data(name: str) -> dict[str, Any]:
        data = {
            key: part for key, part in standard(name).items() if not key.startswith("init_main")
        }
        return data | {"polypool": _Inheritance(runner)}

    spawn.get_preparation_data = get_preparation_data


class _WhenImported:
    """Importing multiprocessing ahead of need would slow the start of every worker."""

    def __init__(self, runner: str) -> None:
        self._runner = runner

    def find_spec(self, name: str, path: Any, target: object = None) -> ModuleSpec | None:
        if name != "multiprocessing.spawn":
            return None
        spec = PathFinder.find_spec(name, path)
        if spec is None or spec.origin is None:
            return None
        runner = self._runner

        class Loader(SourceFileLoader):
            def exec_module(self, module: ModuleType) -> None:
                super().exec_module(module)
                _adapt(module, runner)

        spec.loader = Loader(name, spec.origin)
        return spec


def prepare_for_multiprocessing(runner: str) -> None:
    if spawn := sys.modules.get("multiprocessing.spawn"):
        _adapt(spawn, runner)
    else:
        sys.meta_path.insert(0, _WhenImported(runner))
