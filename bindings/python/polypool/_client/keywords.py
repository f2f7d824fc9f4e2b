"""The options, for type checkers. The library checks their values. See docs/options.md."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Literal, TypedDict

from .._events import OutputLine

Path = str | os.PathLike[str]


class _TaskDefaults(TypedDict, total=False):
    timeout: float | None
    grace: float | None
    retries: int
    on_output: Callable[[OutputLine], object] | None


class TaskKeywords(_TaskDefaults, total=False):
    name: str | None
    language: str | None
    queue_timeout: float | None
    priority: int
    key: str | int | None
    worker_limit: int | None
    context: Mapping[str, Any] | None
    on_progress: Callable[[Any], object] | None


class ViewKeywords(TaskKeywords, total=False):
    ordered: bool


class MapLimits(TypedDict, total=False):
    timeout: float | None
    chunksize: int
    buffersize: int | None


class PoolKeywords(_TaskDefaults, total=False):
    preset: Literal["sync", "async", "cpu", "fixed", "single"]
    core_workers: int
    min_workers: int
    expansion: bool
    expand_at: int | None
    max_work: int | None
    discard_policy: Literal[
        "not_discard", "abort", "discard", "discard_oldest", "wait", "caller_run"
    ]
    concurrency: int
    max_idle_time: float | None
    max_tasks_per_worker: int | None
    retire_memory: int | None
    max_memory: int | None
    max_value_size: int
    pre_create: bool | Sequence[str]
    preload: Sequence[Path]
    preload_modules: Sequence[str]
    start_method: Literal["spawn", "forkserver"]
    start_timeout: float | None
    drain_on_sigterm: bool
    context: Callable[[], Mapping[str, Any] | None] | None
    forward_logs: bool
    trace: Path | None
    worker_data: Any
    runtimes: Mapping[str, Mapping[str, Any]]
    exec_argv: Sequence[str]
    env: Mapping[str, str]
    isolation: Literal["process", "inline"]
    shared: str | None
    ignore_env: Sequence[str]
    # As ProcessPoolExecutor has them.
    initializer: Callable[..., object] | None
    initargs: Iterable[Any]
    max_tasks_per_child: int | None


class GlobalKeywords(PoolKeywords, total=False):
    max_workers: int | None
