"""What the Python and system tests share."""

import os
import select
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

import polypool

ROOT = Path(__file__).resolve().parent.parent
SCRIPTS = ROOT / "tests" / "scripts"
TASKS = {"js": SCRIPTS / "tasks.js", "python": SCRIPTS / "tasks.py", "lua": SCRIPTS / "tasks.lua"}
JS, PYTHON, LUA = TASKS.values()

each_language = pytest.mark.parametrize("script", TASKS.values(), ids=TASKS)


class Gate:
    """A FIFO that a task opens and reads. See tests/scripts/tasks.js."""

    def __init__(self, path):
        os.mkfifo(path)
        self.path = str(path)
        self._end = None

    def reached(self):
        self._end = os.open(self.path, os.O_WRONLY)
        return self

    def abandoned(self):
        """Waits until nobody has the gate open any more."""
        poll = select.poll()
        poll.register(self._end, select.POLLERR)
        poll.poll()

    def open(self):
        if self._end is None:
            self.reached()
        self.close()

    def close(self):
        if self._end is not None:
            os.close(self._end)
            self._end = None


@contextmanager
def fails(code, match=None):
    with pytest.raises(polypool.PoolError, match=match) as caught:
        yield caught
    assert caught.value.code == code, caught.value


def eventually(condition):
    """For a state that nothing announces. The test's deadline bounds it."""
    while not condition():
        time.sleep(0.002)


def wait_for_exit(pid):
    def has_ended():
        try:
            return "(zombie)" in Path(f"/proc/{pid}/status").read_text()
        except OSError:
            return True

    eventually(has_ended)
