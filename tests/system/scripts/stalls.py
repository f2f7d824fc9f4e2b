"""Tasks that leave their worker in an awkward state."""

import os
import sys
import threading
from pathlib import Path

from polypool import current_task


def main(_):
    return os.getpid()


def close_descriptors(gate):
    """Once the worker is idle."""

    def close():
        Path(gate).read_bytes()
        os.closerange(3, 1024)
        Path(gate + ".closed").touch()

    threading.Thread(target=close).start()
    return os.getpid()


def become(gate):
    os.execvp("cat", ["cat", gate])


def fork_and_look(_):
    task = current_task()
    child = os.fork()
    if child == 0:
        os._exit(10 + task.cancelled)
    return os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])


def create(name):
    Path(name).touch()


def print_megabytes(count):
    for _ in range(count):
        sys.stdout.write("x" * (2**20 - 1) + "\n")
    sys.stdout.flush()


def megabytes(arg):
    with open(arg["log"], "a") as log:
        log.write("x")
    return bytes(arg["count"] << 20)
