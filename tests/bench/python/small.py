"""Measures of tasks that carry almost nothing."""

import collections
import itertools

from contenders import WINDOW
from timing import median_time, rate, timed


def one_task_per_call(start):
    def run(count):
        tasks = (start(a) for a in range(count))
        window = collections.deque(itertools.islice(tasks, WINDOW))
        for a in range(count):
            assert window.popleft()() == a + 2
            if task := next(tasks, None):
                window.append(task)

    return rate(lambda count: timed(lambda: run(count))[0])


def submit(pool):
    return {"submit": one_task_per_call(lambda a: pool.start(pool.add, {"a": a, "b": 2}))}


def timeouts(pool):
    serial = itertools.count()

    def start(a):
        return pool.start_with_timeout(pool.add, {"a": a, "b": 2}, 60 + next(serial) / 1000)

    return {"timeouts": one_task_per_call(start)}


def tiny_items(pool):
    def run(count):
        items = list(range(count))
        took, results = timed(lambda: pool.map(pool.increment, items))
        assert results == list(range(1, count + 1))
        return took

    return {"map": rate(run, 0.5)}


def lazy_map(pool):
    def run(count):
        args = ({"a": a, "b": 2} for a in range(count))
        took, results = timed(lambda: list(pool.lazy_map(pool.add, args)))
        assert results == list(range(2, count + 2))
        return took

    return {"map": rate(run)}


def latency(pool):
    arg, is_three = {"a": 1, "b": 2}, lambda result: result == 3
    return {
        "latency": median_time(lambda: pool.call(pool.add, arg), is_three, 0.15) * 1e6,
        "future latency": median_time(lambda: pool.start(pool.add, arg)(), is_three, 0.15) * 1e6,
    }


MEASURES = [submit, timeouts, tiny_items, lazy_map, latency]
