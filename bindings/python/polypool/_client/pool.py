"""Making pools."""

from typing import Any, Unpack

from .. import _habits  # noqa: F401  (it cannot be imported while a program exits)
from .. import _native as c
from .._errors import checked
from . import host
from .executor import Executor
from .handles import PoolHandle
from .keywords import GlobalKeywords, PoolKeywords
from .options import NO_OPTIONS, options_json
from .requests import Target
from .signatures import Run, typed_as
from .state import Setup, State

host.describe()


def _translate(options: dict[str, Any]) -> tuple[str, Setup]:
    """Takes what ProcessPoolExecutor does, too."""
    initializer, initargs = options.pop("initializer", None), options.pop("initargs", ())
    setup = Setup(options.get("worker_data"), initializer, initargs)
    data: dict[str, object] = {**setup.runtime_data}
    if initializer and (options.get("pre_create") or options.get("min_workers")):
        data["initializes_at_start"] = True
    if data:
        runtimes = options.get("runtimes", {})
        python = {**runtimes.get("python", {}), "data": data}
        options["runtimes"] = {**runtimes, "python": python}
    if (tasks := options.pop("max_tasks_per_child", None)) is not None:
        options["max_tasks_per_worker"] = tasks
    if options.get("max_workers", 0) is None:
        del options["max_workers"]
    return options_json(options), setup


class Pool(Executor):
    """A `concurrent.futures.Executor` for scripts and callables. See docs/options.md."""

    def __init__(self, max_workers: int | None = None, **options: Unpack[PoolKeywords]) -> None:
        json, setup = _translate({**options, "max_workers": max_workers})
        host.describe()
        super().__init__(State(PoolHandle(checked(c.tp_create(json))), setup), NO_OPTIONS)


_global_pool: Executor | None = None
_global_setup = Setup()


def configure(**options: Unpack[GlobalKeywords]) -> None:
    """Sets the global pool's options, before its first use."""
    global _global_setup
    json, setup = _translate({**options})
    checked(c.tp_global_configure(json))
    _global_setup = setup


def global_pool() -> Executor:
    """The one pool that every binding in this process shares."""
    global _global_pool
    if _global_pool is None:
        host.describe()
        _global_pool = Executor(
            State(PoolHandle(checked(c.tp_global())), _global_setup), NO_OPTIONS
        )
    return _global_pool


@typed_as(Run)
def run(target: Target, /, *args: Any, **options: Any) -> Any:
    """`run` on the global pool."""
    return global_pool().run(target, *args, **options)
