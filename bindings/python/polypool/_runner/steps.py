"""Does what the library's steps say. A worker and a caller that runs its own task both use this."""

from collections.abc import Callable
from typing import Any

from .. import _native as c
from .._errors import PoolError
from .._values import payloads, shared
from . import jobs
from .jobs import Connection, Job
from .labels import Labels, split
from .scripts import Scripts

Call = tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]


def shape_of(format: int) -> int:
    if format < payloads.NATIVE:
        return c.SHAPE_BARE  # type: ignore[no-any-return]
    return (format - payloads.NATIVE) & c.SHAPE_MASK  # type: ignore[no-any-return]


class Runner:
    def __init__(self, handle: object, scripts: Scripts, labels: Labels) -> None:
        self.connection = Connection(handle)
        self.scripts = scripts
        self.labels = labels
        self.receiver = shared.Receiver(handle)
        self.entries: dict[int, Callable[[Any], Any]] = {}

    def initialize(self, format: int, data: memoryview) -> None:
        """Before a script loads."""

    def run(self, job: Job, call: Call, streams: bool) -> None:
        """Makes the call, and answers the job."""
        raise NotImplementedError

    def take(self, step: int, number: int, entry: int, format: int, data: memoryview) -> None:
        if step in (c.TP_STEP_CALL, c.TP_STEP_STREAM):
            job = Job(self.connection, number, format)
            self._call(job, self._read(job, entry, format, data), step)
        elif step in (c.TP_STEP_LOAD, c.TP_STEP_PRELOAD):
            self._load(Job(self.connection, number), entry, format, data, step == c.TP_STEP_LOAD)
        elif step == c.TP_STEP_FORGET:
            self.receiver.forget()
            self.labels.forget()

    def _load(self, job: Job, entry: int, format: int, data: memoryview, has_call: bool) -> None:
        worker = self.connection.handle
        path = c.tp_worker_script(worker, entry)
        jobs.preparing = job
        try:
            self.initialize(format if has_call else payloads.MSGPACK, data)
            if has_call:
                self.entries[entry] = self.scripts.entry(path, c.tp_worker_function(worker, entry))
            else:
                self.scripts.load(path)
        except BaseException as error:
            job.fail(error)
            return
        finally:
            jobs.preparing = None
        # Reading the argument may import modules, which is not run time either.
        call = self._read(job, entry, format, data) if has_call else None
        c.tp_job_loaded(worker, job.number)
        if call is not None:
            job.format = format
            # The next step is this job's call.
            self._call(job, call, c.tp_worker_step(worker, 0)[0])

    def _call(self, job: Job, call: Call | PoolError, step: int) -> None:
        if isinstance(call, PoolError):
            job.refuse(call)
        else:
            self.run(job, call, step == c.TP_STEP_STREAM)

    def _read(self, job: Job, entry: int, format: int, data: memoryview) -> Call | PoolError:
        jobs.preparing = job
        try:
            return self._decode(entry, format, data)
        except PoolError as error:
            return error
        finally:
            jobs.preparing = None

    def _decode(self, entry: int, format: int, data: memoryview) -> Call:
        shape = shape_of(format)
        if shape == c.SHAPE_BARE:
            return self.entries[entry], (payloads.read(format, data, "arg"),), {}
        body, label, id = split(data)
        function = self.labels.open(label, id)
        value = payloads.read(format, body, "arg")
        if shape == c.SHAPE_CALL:
            own, args, kwargs = value
            return function if own is None else own, args, kwargs
        args = (value,) if shape == c.SHAPE_ONE else value
        return self.entries[entry] if function is None else function, args, {}
