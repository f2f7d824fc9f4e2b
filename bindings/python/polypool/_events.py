"""What `on_output` and the listeners of `pool.on` receive. Times are seconds."""

from typing import Any, Literal, NamedTuple


class OutputLine(NamedTuple):
    text: str
    stream: Literal["stdout", "stderr"]
    context: dict[str, Any]

    def __str__(self) -> str:
        return self.text


class TaskEvent(NamedTuple):
    script: str
    name: str
    status: str
    wait: float
    run: float
    id: int
    worker: int
    pid: int
    tries: int


class WorkerStart(NamedTuple):
    worker: int
    pid: int
    language: str
    load: float


class WorkerExit(NamedTuple):
    worker: int
    pid: int
    language: str
    reason: str
    message: str
    exit_code: int | None
    signal: int | None
    tasks: int
