import os
import time

import polypool


class UnrecoverableError(Exception):
    pass


def count(steps):
    for step in range(1, steps + 1):
        polypool.current_task().progress({"step": step})
    return steps


def fail(message):
    raise ValueError(message)


def give_up(message):
    raise UnrecoverableError(message)


def hang(_):
    polypool.current_task().progress("started")
    while True:
        time.sleep(1)


def crash_once(marker):
    if not os.path.exists(marker):
        open(marker, "x").close()
        os._exit(3)
    return "recovered"
