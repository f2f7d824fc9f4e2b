"""A Python worker's main loop."""

import binascii
import os
import signal
from types import AsyncGeneratorType, CoroutineType
from typing import TYPE_CHECKING, Any

from .. import _current
from .. import _native as c
from .._errors import checked
from .._values import shared
from .._values.records import recorded
from . import startup, stdio
from .jobs import Job, job_that_wants
from .labels import Labels, split
from .scripts import Scripts
from .steps import Call, Runner, shape_of

if TYPE_CHECKING:
    from .coroutines import Coroutines

# Programs leave this one alone, and by default it does nothing. Windows has none to send.
_INTERRUPT: int | None = getattr(signal, "SIGURG", None)


class TaskStopped(BaseException):
    """The task was cancelled or timed out, and its grace has run out."""


def _print_for_a_job(descriptor: int, data: Any) -> bool:
    """Where jobs overlap, the library cannot tell whose output reaches a descriptor."""
    job = job_that_wants(c.TP_EVENT_STDOUT)
    if job:
        job.print(descriptor, data)
    return job is not None


class _Worker(Runner):
    def __init__(self, handle: object, config: startup.Config) -> None:
        super().__init__(handle, Scripts(config.worker_data, self._complete), Labels())
        self._initializer = config.initializer
        self._is_initialized = False
        self._coroutines: Coroutines | None = None
        self._interrupted: Job | None = None
        if c.tp_worker_concurrency(handle) > 1:
            stdio.divert = _print_for_a_job
        shared.receiver.set(self.receiver)
        if _INTERRUPT:
            signal.signal(_INTERRUPT, self._interrupt)
            c.tp_worker_interrupt_with(handle, _INTERRUPT)
        if config.initializes_at_start:
            self.initialize(c.TP_FORMAT_MSGPACK, memoryview(b""))

    def serve(self) -> None:
        while (self._interleave if self._has_coroutines() else self._serve_alone)():
            pass
        self.scripts.tear_down()

    def _has_coroutines(self) -> bool:
        if self._coroutines and self._coroutines.running:
            return True
        if self._interrupted:
            # The exception may have struck anywhere, so this process is not to be trusted.
            stdio.flush()
            os.killpg(os.getpid(), signal.SIGKILL)
        return False

    def _serve_alone(self) -> bool:
        """False when it is time to exit."""
        job = Job(self.connection)
        step, number, entry, format, payload = c.serve(
            self.connection.handle,
            self.entries,
            self.labels.ready,
            self.receiver.decoded,
            stdio.streams,
            job,
        )
        job.number, job.format = number, format
        if step == c.STEP_RETURNED:
            self._answer(job, payload, streams=False)
        elif step == c.STEP_RAISED:
            self._fail(job, payload)
        else:
            self.take(step, number, entry, format, payload)
        return step != c.TP_STEP_EXIT  # type: ignore[no-any-return]

    def _interleave(self) -> bool:
        step = c.tp_worker_step(self.connection.handle, c.TP_SPIN)
        self.take(*step)
        if step[0] == c.TP_STEP_NOTICE:
            self._loop().notice()
        elif self._loop().running:
            self._loop().run(until_rung=step[0] == c.TP_STEP_NOTHING)
        return step[0] != c.TP_STEP_EXIT  # type: ignore[no-any-return]

    def _loop(self) -> "Coroutines":
        if self._coroutines is None:
            from .coroutines import Coroutines

            self._coroutines = Coroutines(self.connection.handle)
        return self._coroutines

    def _complete(self, result: object) -> None:
        if isinstance(result, CoroutineType):
            self._loop().complete(result)

    def initialize(self, format: int, data: memoryview) -> None:
        label = binascii.a2b_base64(self._initializer) if self._initializer else None
        if shape_of(format) != c.SHAPE_BARE:
            contents = self.labels.contents(*split(data)[1:])
            self.labels.adopt_log_levels(contents)
            label = label or contents.initializer
        if label is not None and not self._is_initialized:
            self._complete(self.labels.open(*split(memoryview(label))[1:])())
            self._is_initialized = True

    def run(self, job: Job, call: Call, streams: bool) -> None:
        function, args, kwargs = call
        try:
            try:
                _current.in_process = job
                result = function(*args, **kwargs)
                if streams and type(result) not in (CoroutineType, AsyncGeneratorType):
                    job.send_items(result)
                    result = None
            finally:
                _current.in_process = None
        except BaseException as error:
            self._fail(job, error)
        else:
            self._answer(job, result, streams)

    # An interrupted job gets no answer, so that no more come while those that overlap it finish.
    def _answer(self, job: Job, result: Any, streams: bool) -> None:
        if job is self._interrupted:
            return
        if type(result) is CoroutineType or (streams and type(result) is AsyncGeneratorType):
            self._loop().start(job, result, streams)
        else:
            job.succeed(result)

    def _fail(self, job: Job, error: BaseException) -> None:
        if job is not self._interrupted:
            job.fail(error)

    def _interrupt(self, *details: object) -> None:
        """Lets `finally` and `with` clean up, before the worker is killed."""
        job = _current.in_process or c.served_job()
        if isinstance(job, Job) and job.cancelled and self._interrupted is None:
            self._interrupted = job
            raise TaskStopped


def main(is_forked: bool) -> None:
    if is_forked:
        from . import template

        template.fork_workers()
    handle = checked(c.tp_worker_open(0))
    try:
        config = startup.Config(c.tp_worker_config(handle))
        if not is_forked:
            startup.prepare(config)
        startup.import_modules(config)
        _Worker(handle, config).serve()
    except BaseException as error:
        code = error.code if isinstance(error, SystemExit) else 1
        if not isinstance(error, SystemExit) or not isinstance(code, int | None):
            with recorded(c.TP_SCRIPT_ERROR, error) as failure:
                c.tp_worker_last_words(handle, c.tp_error_get(failure, c.TP_PART_RECORD))
        stdio.flush()
        # Not a normal exit, which would wait for the script's threads while its task hangs.
        os._exit(code if isinstance(code, int) else int(code is not None))
