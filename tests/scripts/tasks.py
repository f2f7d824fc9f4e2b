"""The same functions as in tasks.js."""

import os
import signal
import subprocess as processes
import sys
from pathlib import Path

from polypool import current_task

calls = 0
set_up_with = None
kept = []


def __setup__(data):
    global set_up_with
    if data and data.get("refuse"):
        raise ValueError("setup refused")
    set_up_with = data


def __teardown__():
    if set_up_with and "farewell" in set_up_with:
        with open(set_up_with["farewell"], "a") as file:
            file.write("python\n")


def setup_data(_):
    return set_up_with


def main(arg):
    return arg


def add(arg):
    return arg["a"] + arg["b"]


def pid(_):
    return os.getpid()


def count(_):
    global calls
    calls += 1
    return calls


def env(name):
    return os.environ.get(name)


def cwd(_):
    return os.getcwd()


def hold(gate):
    Path(gate).read_bytes()
    return os.getpid()


async def hold_async(gate):
    import asyncio

    return await asyncio.to_thread(hold, gate)


def endless(gate):
    open(gate).close()
    while True:
        pass


def until_cancelled(gate):
    open(gate).close()
    while not current_task().cancelled:
        pass


def subprocess(gate):
    processes.run(["cat", gate])


def fail(message):
    error = ValueError(message)
    error.detail = 7
    raise error


def picky(n):
    return fail("not three") if n == 3 else n * 2


def exit(code):
    sys.exit(code)


def segfault(_):
    os.kill(os.getpid(), signal.SIGSEGV)


def exit_once(marker):
    if os.path.exists(marker):
        return "second try"
    Path(marker).touch()
    os._exit(1)


def chatter(lines):
    for _ in range(lines):
        print("x" * 99)
    sys.stderr.write("no newline")
    return sys.stdin.read()


def unsendable(_):
    return {"items": [{"callback": (n for n in ())}]}


def report(steps):
    for step in range(1, steps + 1):
        current_task().progress(step)
    return "done"


def numbers(last):
    global calls
    for number in range(1, last + 1):
        calls = number
        yield number
    raise ValueError("out of numbers")


def hoard(megabytes):
    kept.extend(b"x" * (1 << 20) for _ in range(megabytes))
    return os.getpid()
