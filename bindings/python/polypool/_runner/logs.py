"""`forward_logs`, in a worker. `_client.logs` reads what this writes."""

import inspect
import logging
import pickle
import warnings
from typing import Any

from .. import _native as c
from .._values.records import attempt, message_of
from .jobs import job_that_wants

_PLAIN = (str, int, float, bool, type(None))
_HIDDEN_BY_DEFAULT = (DeprecationWarning, PendingDeprecationWarning, ImportWarning, ResourceWarning)
_show_here = warnings.showwarning
_levels: dict[str, int] = {}


def _extra(value: object) -> tuple[bytes, str]:
    """The text stands in for a value that cannot cross."""
    return attempt(lambda: pickle.dumps(value), b""), attempt(lambda: repr(value), "?")


def _describe(record: logging.LogRecord) -> tuple[Any, ...]:
    fields = vars(record) | {"msg": record.getMessage(), "args": None, "exc_info": None}
    if record.exc_info and not record.exc_text:
        fields["exc_text"] = logging.Formatter().formatException(record.exc_info)
    plain = {name: value for name, value in fields.items() if type(value) in _PLAIN}
    extras = {name: _extra(value) for name, value in fields.items() if name not in plain}
    return "record", plain, extras


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        try:
            if job := job_that_wants(c.TP_EVENT_LOG):
                job.log(pickle.dumps(_describe(record)))
            elif logging.lastResort and record.levelno >= logging.lastResort.level:
                logging.lastResort.handle(record)
        except Exception:
            self.handleError(record)


def _module_of(file: str) -> str:
    """Filters may name it, and `showwarning` is not told."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename != file:
        frame = frame.f_back
    return str(frame.f_globals.get("__name__")) if frame else file.removesuffix(".py")


def _show_warning(warning: Any, category: type[Warning], file: str, line: int, *more: Any) -> None:
    from .._values.exceptions import preserve

    if job := job_that_wants(c.TP_EVENT_LOG):
        like = next(base.__name__ for base in category.__mro__ if base.__module__ == "builtins")
        parts = preserve(warning), message_of(warning), like, file, line, _module_of(file)
        job.log(pickle.dumps(("warning", *parts)))
    elif not issubclass(category, _HIDDEN_BY_DEFAULT):
        _show_here(warning, category, file, line, *more)


def forward() -> None:
    logging.root.addHandler(_Handler())
    warnings.simplefilter("always")
    warnings.showwarning = _show_warning  # type: ignore[assignment]


def set_levels(levels: dict[str, int]) -> bool:
    """False if they were set already."""
    global _levels
    if levels == _levels:
        return False
    for name in _levels.keys() | levels.keys():
        logging.getLogger(name).setLevel(levels.get(name, logging.NOTSET))
    _levels = levels
    return True
