"""`start_method="forkserver"`: the process that workers are forked from."""

import gc
import os
from contextlib import suppress

from .. import _native as c
from .._errors import checked
from . import scripts, startup, stdio
from .randomness import Randomness


def _import_ahead(config: startup.Config) -> None:
    """Each worker meets a failure again, and reports it."""
    with suppress(BaseException):
        startup.import_modules(config)
        for path in config.preload:
            scripts.import_ahead(path)


def _fork() -> int:
    try:
        return os.fork()
    except OSError:
        return -1


def fork_workers() -> None:
    """Returns only in a new worker."""
    status, handle, packed, error = c.tp_template_open()
    checked([status, None, error])
    config = startup.Config(packed)
    startup.prepare(config)
    randomness = Randomness()
    with randomness.watching():
        _import_ahead(config)
    stdio.flush()
    # Or a worker's first collection would write to every object, and so copy the shared pages.
    gc.collect()
    gc.freeze()
    while c.tp_template_next(handle):
        pid = _fork()
        c.tp_template_forked(handle, pid)
        if pid == 0:
            return randomness.reseed()
    os._exit(0)
