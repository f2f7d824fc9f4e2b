"""A Python worker's main loop."""

import binascii
import os
import signal
import sys
from types import AsyncGeneratorType, CoroutineType, ModuleType
from typing import TYPE_CHECKING, Any

from .. import _current
from .. import _native as c
from .._errors import checked
from .._values import portable, shared
from .._values.records import recorded
from . import children, sources, stdio
from .jobs import Job
from .labels import Labels, split
from .scripts import Scripts
from .steps import Call, Runner, shape_of

if TYPE_CHECKING:
    from .coroutines import Coroutines

# Programs leave this one alone, and by default it does nothing.
_INTERRUPT = signal.SIGURG


class TaskStopped(BaseException):
    """The task was cancelled or timed out, and its grace has run out."""


class _Worker(Runner):
    def __init__(self, handle: object) -> None:
        config = portable.unpack(c.tp_worker_config(handle), "worker_data")
        super().__init__(handle, Scripts(config.get("worker_data"), self._complete), Labels())
        if host := config.get("host"):
            sys.argv[:] = [os.fsdecode(word.encode("latin-1")) for word in host["argv"]]
            sys.setrecursionlimit(host["recursion_limit"])
        data = config.get("data")
        data = data if isinstance(data, dict) else {}
        self._initializer: str | None = data.get("initializer")
        self._is_initialized = False
        self._coroutines: Coroutines | None = None
        self._interrupted: Job | None = None
        self._streams = stdio.take_over()
        shared.receiver.set(self.receiver)
        signal.signal(_INTERRUPT, self._interrupt)
        c.tp_worker_interrupt_with(handle, _INTERRUPT)
        if data.get("initializes_at_start"):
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
            self._streams,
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
        if self._is_initialized:
            return
        label = binascii.a2b_base64(self._initializer) if self._initializer else None
        if label is None and shape_of(format) != c.SHAPE_BARE:
            label = self.labels.contents(*split(data)[1:]).initializer
        if label is not None:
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


def main() -> None:
    handle = checked(c.tp_worker_open(0))
    runner = sys.modules["__main__"]
    # From here on, the host's program.
    sys.modules["__main__"] = ModuleType("__main__")
    children.prepare_for_multiprocessing(runner.__file__ or "")
    sources.watch_imports()
    try:
        _Worker(handle).serve()
    except BaseException as error:
        code = error.code if isinstance(error, SystemExit) else 1
        if not isinstance(error, SystemExit) or not isinstance(code, int | None):
            with recorded(c.TP_SCRIPT_ERROR, error) as failure:
                c.tp_worker_last_words(handle, c.tp_error_get(failure, c.TP_PART_RECORD))
        stdio.flush()
        # Not a normal exit, which would wait for the script's threads while its task hangs.
        os._exit(code if isinstance(code, int) else int(code is not None))
