"""Making pools."""

from typing import Any, Unpack

from .. import _habits  # noqa: F401  (it cannot be imported while a program exits)
from .. import _native as c
from .._errors import checked
from . import host
from .executor import Executor
from .handles import PoolHandle
from .keywords import GlobalKeywords, PoolKeywords
from .requests import Target
from .setup import Setup
from .signatures import Run, typed_as
from .state import State

host.describe()


class Pool(Executor):
    """A `concurrent.futures.Executor` for scripts and callables. See docs/options.md."""

    def __init__(self, max_workers: int | None = None, **options: Unpack[PoolKeywords]) -> None:
        setup = Setup(max_workers=max_workers, **options)
        host.describe()
        super().__init__(
            State(PoolHandle(checked(c.tp_create(setup.json))), setup), setup.task_options
        )


_global_pool: Executor | None = None
_global_setup = Setup()


def configure(**options: Unpack[GlobalKeywords]) -> None:
    """Sets the global pool's options, before its first use."""
    global _global_setup
    setup = Setup(**options)
    checked(c.tp_global_configure(setup.json))
    _global_setup = setup


def global_pool() -> Executor:
    """The one pool that every binding in this process shares."""
    global _global_pool
    if _global_pool is None:
        host.describe()
        _global_pool = Executor(
            State(PoolHandle(checked(c.tp_global())), _global_setup), _global_setup.task_options
        )
    return _global_pool


@typed_as(Run)
def run(target: Target, /, *args: Any, **options: Any) -> Any:
    """`run` on the global pool."""
    return global_pool().run(target, *args, **options)
