import contextlib
import contextvars
import functools
import logging
import multiprocessing
import sqlite3
import threading
import traceback
import weakref

from chosen import Executor

lock = threading.Lock()
ready = threading.Event()
local = threading.local()
request = contextvars.ContextVar("request", default="none")
log = logging.getLogger("program")
connection = sqlite3.connect(":memory:")
calls = 0
memo = weakref.WeakKeyDictionary()


def connect():
    global connection
    connection = sqlite3.connect(":memory:")


@functools.lru_cache(maxsize=50)
def ways(n):
    return 1 if n < 2 else ways(n - 1) + ways(n - 2)


@functools.singledispatch
def kind(value):
    return "other"


@kind.register
def _(value: int):
    return "int"


class Report:
    @functools.cached_property
    def total(self):
        return ways(5)

    @functools.singledispatchmethod
    def show(self, value):
        return "other"

    @show.register
    def _(self, value: str):
        return "text"

    @staticmethod
    @functools.cache
    def constant():
        return 4


def twice(function):
    @functools.wraps(function)
    def wrapper(n):
        return 2 * function(n)

    return wrapper


@contextlib.contextmanager
def counting():
    global calls
    with lock:
        calls += 1
        yield calls


@twice
def decorated(n):
    with counting() as count:
        local.count = memo[ready] = count
        ready.set()
    return [n, local.count, ready.is_set(), request.get(), log.name]


def use(report):
    rows = connection.execute("select 1").fetchall()
    return (
        tuple(ways.cache_info()),
        kind(1),
        kind(""),
        report.total,
        report.show(""),
        report.constant(),
        rows,
    )


def record(shared, guard, n):
    with guard:
        shared[n] = n * n


def broken():
    return 1 / 0


with multiprocessing.Manager() as manager, Executor(1, initializer=connect) as pool:
    print(pool.submit(ways, 10).result(), pool.submit(kind, 1).result())
    print(pool.submit(use, Report()).result())
    print(list(pool.map(decorated, range(3))))
    squares = manager.dict()
    list(pool.map(functools.partial(record, squares, manager.Lock()), range(3)))
    print(squares.copy())
    report = "".join(traceback.format_exception(pool.submit(broken).exception()))
    print(f'{__file__}", line {broken.__code__.co_firstlineno + 1}, in broken' in report)
    print("return 1 / 0" in report)
