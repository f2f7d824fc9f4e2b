"""Which task the calling code belongs to."""

from contextvars import ContextVar
from typing import Any

from . import _native as c


class Task:
    """What a script sees of the task that it runs."""

    __slots__ = ()

    @property
    def cancelled(self) -> bool:
        """True once the task was cancelled or timed out. A busy loop can read it."""
        return False

    @property
    def id(self) -> int:
        """As in the task's event."""
        return 0

    @property
    def context(self) -> dict[str, Any]:
        """The option `context`, or an empty dict."""
        return {}

    def progress(self, message: object) -> None:
        """Passes `message` to the caller's `on_progress`."""


# For tasks that overlap.
in_context: ContextVar[Task | None] = ContextVar("polypool_task", default=None)
# For a task that has its worker to itself, so that its threads see it too.
in_process: Task | None = None


def current_task() -> Task | None:
    return in_context.get() or in_process or c.served_job()
