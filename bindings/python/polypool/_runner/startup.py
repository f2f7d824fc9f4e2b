"""What a process does before it loads any script. A forked worker inherits it from its template."""

import importlib
import os
import sys
from types import ModuleType
from typing import Any

from .._values import portable
from . import children, sources, stdio


class Config:
    """From tp_worker_config or tp_template_open."""

    def __init__(self, packed: memoryview) -> None:
        config = portable.unpack(packed, "worker_data")
        self.worker_data = config.get("worker_data")
        self.host: dict[str, Any] | None = config.get("host")
        self.tracks_sources: bool = config.get("tracks_sources", False)
        self.preload_modules: list[str] = config.get("preload_modules") or []
        self.preload = [os.fsdecode(path) for path in config.get("preload", [])]
        # A Python host writes this. In any other, the runtime's `data` is the user's.
        data = config["data"] if isinstance(config.get("data"), dict) else {}
        self.initializer: str | None = data.get("initializer")
        self.initializes_at_start: bool = data.get("initializes_at_start", False)
        self.forwards_logs: bool = data.get("forwards_logs", False)
        self.path = _from_latin1(data.get("path", []))


def _from_latin1(words: list[str]) -> list[str]:
    return [os.fsdecode(word.encode("latin-1")) for word in words]


def prepare(config: Config) -> None:
    runner = sys.modules["__main__"]
    # From here on, the host's program.
    sys.modules["__main__"] = ModuleType("__main__")
    children.prepare_for_multiprocessing(runner.__file__ or "")
    if config.host:
        sys.argv[:] = _from_latin1(config.host["argv"])
        sys.setrecursionlimit(config.host["recursion_limit"])
    sources.adopt_path(config.path)
    sources.distrust_bytecode()
    if config.tracks_sources:
        sources.track()
    stdio.take_over()
    if config.forwards_logs:
        from . import logs

        logs.forward()


def import_modules(config: Config) -> None:
    for name in config.preload_modules:
        importlib.import_module(name)
