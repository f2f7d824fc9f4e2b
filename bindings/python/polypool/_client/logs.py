"""`forward_logs`, in the host. `_runner.logs` writes what this reads."""

import builtins
import logging
import pickle
import warnings
from collections import defaultdict
from typing import Any

from .._values.records import attempt

# The warnings that have been shown, by their files. Python keeps such a record in each module.
_shown: defaultdict[str, dict[Any, Any]] = defaultdict(dict)


def levels() -> dict[str, int]:
    """Those that are set, by their loggers' names."""
    loggers = logging.root.manager.loggerDict.copy().values()
    found = {
        one.name: one.level for one in loggers if isinstance(one, logging.Logger) and one.level
    }
    return {"": logging.root.level, **found}


def _load(pickled: bytes, text: str) -> object:
    return attempt(lambda: pickle.loads(pickled), text)


def _log(fields: dict[str, Any], extras: dict[str, tuple[bytes, str]]) -> None:
    logger = logging.getLogger(fields["name"])
    if logger.isEnabledFor(fields["levelno"]):
        loaded = {name: _load(*extra) for name, extra in extras.items()}
        logger.handle(logging.makeLogRecord(fields | loaded))


def _warn(preserved: bytes, text: str, like: str, file: str, line: int, module: str) -> None:
    from .._values.exceptions import rebuild

    warning = rebuild(memoryview(preserved), text) or getattr(builtins, like)(text)
    warnings.warn_explicit(warning, type(warning), file, line, module, _shown[file])  # type: ignore[arg-type]


def tell_of_loss(notice: str) -> None:
    """The one line that comes without `on_output` says how many records were dropped."""
    logging.getLogger("polypool").warning(notice)


def deliver(data: bytes) -> None:
    kind, *parts = pickle.loads(data)
    if kind == "record":
        _log(*parts)
    else:
        _warn(*parts)
