"""Usage: measure.py CONTENDER MEASURE... Prints the figures as JSON."""

import collections
import itertools
import json
import multiprocessing
import os
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import work

WINDOW = 256


class Executor:
    def __init__(self, pool):
        self.pool = pool
        self.add, self.echo = work.main, work.echo

    def start(self, function, arg):
        return self.pool.submit(function, arg).result

    def call(self, function, arg):
        return self.start(function, arg)()

    def map(self, args):
        return self.pool.map(self.add, args)


class MultiprocessingPool(Executor):
    def start(self, function, arg):
        return self.pool.apply_async(function, (arg,)).get

    def map(self, args):
        return self.pool.imap(self.add, args)


class Polypool(Executor):
    def __init__(self, as_script):
        import polypool

        super().__init__(polypool.Pool(2))
        self.call = self.pool.run
        if as_script:
            self.add, self.echo = work.__file__, str(Path(work.__file__).with_name("echo.py"))

    def map(self, args):
        return self.pool.map(self.add, args, buffersize=WINDOW)


def loky():
    import loky

    return Executor(loky.get_reusable_executor(2))


CONTENDERS = {
    "polypool script": lambda: Polypool(as_script=True),
    "polypool callable": lambda: Polypool(as_script=False),
    "ProcessPoolExecutor": lambda: Executor(ProcessPoolExecutor(2)),
    "multiprocessing.Pool": lambda: MultiprocessingPool(multiprocessing.Pool(2)),
    "loky": loky,
}


def rate(run):
    """Thousands of tasks a second, over about 0.6 s."""
    count = 2000
    for _ in range(3):
        start = time.perf_counter()
        run(count)
        per_second = count / (time.perf_counter() - start)
        count = max(WINDOW, int(per_second * 0.6))
    return per_second / 1000


def median_time(call, check):
    times, end = [], time.perf_counter() + 0.6
    while time.perf_counter() < end or len(times) < 9:
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
        assert check(result)
    return statistics.median(times[len(times) // 4 :])


def through_map(pool):
    def run(count):
        results = pool.map({"a": a, "b": 2} for a in range(count))
        assert list(results) == list(range(2, count + 2))

    return {"map": rate(run)}


def through_submit(pool):
    def run(count):
        tasks = (pool.start(pool.add, {"a": a, "b": 2}) for a in range(count))
        window = collections.deque(itertools.islice(tasks, WINDOW))
        for a in range(count):
            assert window.popleft()() == a + 2
            if task := next(tasks, None):
                window.append(task)

    return {"submit": rate(run)}


def latency(pool):
    arg, is_three = {"a": 1, "b": 2}, (3).__eq__
    return {
        "latency": median_time(lambda: pool.call(pool.add, arg), is_three) * 1e6,
        "future latency": median_time(lambda: pool.start(pool.add, arg)(), is_three) * 1e6,
    }


def large(pool):
    import numpy as np

    data = os.urandom(16 << 20)
    array = np.frombuffer(data, "i8").copy()
    return {
        "bytes": median_time(lambda: pool.call(pool.echo, data), data.__eq__) * 1e3,
        "numpy": median_time(
            lambda: pool.call(pool.echo, array), lambda echo: (echo == array).all()
        )
        * 1e3,
    }


if __name__ == "__main__":
    contender, figures = CONTENDERS[sys.argv[1]](), {}
    for name in sys.argv[2:]:
        figures |= {
            "map": through_map,
            "submit": through_submit,
            "latency": latency,
            "large": large,
        }[name](contender)
    print(json.dumps(figures))
