"""The pool options that Python keeps, or hands to its own runner."""

import base64
import functools
import os
import sys
from collections.abc import Callable
from typing import Any

from .. import _native as c
from .._errors import pool_error
from .._runner.errands import Errands
from . import host
from .handles import PoolHandle
from .labels import NO_NAMES, Labels, this_program
from .options import TaskOptions, options_json, take_callback
from .stores import BufferStore, PoolNeeded


def _take_initializer(options: dict[str, Any]) -> Callable[[], object] | None:
    initializer, initargs = options.pop("initializer", None), options.pop("initargs", ())
    if initializer is not None and not callable(initializer):
        raise TypeError("initializer must be a callable")
    return None if initializer is None else functools.partial(initializer, *initargs)


def _translate_standard_names(options: dict[str, Any]) -> None:
    """Those of ProcessPoolExecutor."""
    if (tasks := options.pop("max_tasks_per_child", None)) is not None:
        options["max_tasks_per_worker"] = tasks
    if options.get("max_workers", 0) is None:
        del options["max_workers"]


class Setup:
    def __init__(self, /, **options: Any) -> None:
        self.is_inline = options.get("isolation") == "inline"
        self.starts_workers = any(map(options.get, ("pre_create", "min_workers", "preload")))
        self.has_large_initializer = False
        self._worker_data = options.get("worker_data")
        self._initializer = _take_initializer(options)
        self._labels: Labels | None = Labels(BufferStore(None))
        self._forwards_logs = options.pop("forward_logs", False)
        if not isinstance(self._forwards_logs, bool):
            raise pool_error(c.TP_INVALID, "forward_logs must be True or False")

        defaults: dict[str, object] = {"logs": True} if self._forwards_logs else {}
        if (on_output := options.pop("on_output", None)) is not None:
            defaults["on_output"] = on_output
        self.task_options = TaskOptions(defaults, take_callback(options, "context"))

        data = self._runner_data(self._labels, options)
        self._owner = this_program() if self._prepares_workers(options) else None
        if self._owner:
            data["program"] = self._owner
        if data:
            runtimes = options.get("runtimes", {})
            python = {**runtimes.get("python", {}), "data": data}
            options["runtimes"] = {**runtimes, "python": python}
        _translate_standard_names(options)
        self.json = options_json(options)

    def _prepares_workers(self, options: dict[str, Any]) -> bool:
        """Then a shared pool is not to start others, and another template, for the callables."""
        if self._initializer and self.starts_workers:
            return True
        forks = options.get("start_method") == "forkserver"
        return forks or self._forwards_logs or bool(options.get("preload_modules"))

    def _runner_data(self, labels: Labels, options: dict[str, Any]) -> dict[str, object]:
        """`_runner.startup` reads it."""
        data: dict[str, object] = {}
        if self._forwards_logs:
            data["forwards_logs"] = True
        if options.get("preload_modules"):
            data["path"] = host.as_latin1(sys.path)
        if self._initializer is None:
            return data
        try:
            label = labels.of(self._initializer, NO_NAMES)
            data["initializer"] = base64.b64encode(label.ending()[0]).decode()
            data["initializes_at_start"] = self.starts_workers
            self._kept = label.kept
        except PoolNeeded:
            # A large one needs shares, and so goes with each task. This keeps its workers apart.
            self.has_large_initializer = True
            data["pool"] = os.urandom(8).hex()
        return data

    def labels_for(self, pool: PoolHandle) -> Labels:
        """The first time, those that know which globals the initializer was given."""
        labels, self._labels = self._labels or Labels(BufferStore(None)), None
        labels.store.pool = pool
        labels.owner = self._owner
        if self.has_large_initializer:
            labels.initializer = labels.of(self._initializer, NO_NAMES).ending()
        labels.forwards_logs = self._forwards_logs
        labels.are_required = self._forwards_logs or self.has_large_initializer
        return labels

    def new_errands(self) -> Errands:
        return Errands(self._worker_data, self._initializer if self.is_inline else None)
