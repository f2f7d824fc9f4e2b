"""For mypy, which must object to each line that says so, and to no other."""

from collections.abc import AsyncIterator, Iterator
from pathlib import Path
from typing import Any, assert_type

import polypool


def label(number: int) -> str:
    return str(number)


def repeat(text: str, times: int = 2) -> str:
    return text * times


async def fetch(url: str) -> bytes:
    return url.encode()


def count(last: int) -> Iterator[int]:
    yield last


async def words(text: str) -> AsyncIterator[str]:
    yield text


def right(pool: polypool.Pool) -> None:
    assert_type(pool.run(label, 1, timeout=0.5, key="a"), str)
    assert_type(pool.run(repeat, "a"), str)
    assert_type(pool.run(repeat, "a", 3), str)
    assert_type(pool.run(fetch, "a"), bytes)
    assert_type(pool.run(lambda n: n + 1, 1), int)
    assert_type(pool.run(label, pool.share(1)), str)
    assert_type(pool.share(1).value, int)
    assert_type(pool.run(Path("a.js"), 1, name="f"), Any)
    assert_type(polypool.run(label, 1), str)
    assert_type(pool.submit(fetch, url="a").result(), bytes)
    assert_type(pool.map(label, [1], buffersize=2), Iterator[str])
    assert_type(pool.map(fetch, ["a"]), Iterator[bytes])
    assert_type(pool.map(repeat, ["a"], [1]), Iterator[str])
    assert_type(pool.map(lambda a, b, c: "", [1], [2], [3]), Iterator[str])
    assert_type(pool.options(priority=1).map("a.js", [1]), Iterator[Any])
    settling = pool.options(settle=True).options(ordered=False)
    assert_type(settling.map(label, [1]), Iterator[polypool.Outcome])
    assert_type(pool.broadcast(label, 1, replay=True), list[str])
    pool.run(label, 1, worker_limit=1, context={"a": 1}, on_output=lambda line: line.text)
    pool.on("task", lambda event: event.run)()
    assert_type(pool.stream(count, 1), Iterator[int])
    assert_type(pool.stream(words, "a"), Iterator[str])


async def right_later() -> None:
    async with polypool.Pool(2, preload=[Path("a.py")], max_idle_time=None) as pool:
        assert_type(await pool.arun(label, 1), str)
        assert_type(await pool.arun(fetch, "a"), bytes)
        assert_type(await anext(pool.amap(fetch, words("a"))), bytes)
        assert_type(await anext(pool.amap(repeat, ["a"], [1])), str)
        assert_type(await anext(pool.astream(count, 1)), int)


async def wrong(pool: polypool.Pool) -> None:
    pool.run(label, "1")  # wrong
    pool.run(label)  # wrong
    pool.run(label, 1, 2)  # wrong
    pool.run(label, 1) + 1  # wrong
    pool.run(label, 1, timout=1)  # wrong
    pool.run(label, 1, timeout="1")  # wrong
    pool.run("a.js", 1, 2)  # wrong
    pool.run("a.js", 1, retrys=2)  # wrong
    polypool.run(label, "1")  # wrong
    await pool.arun(fetch, 1)  # wrong
    pool.arun(label, 1).upper()  # wrong
    pool.submit(label, "1")  # wrong
    pool.map(label, ["1"])  # wrong
    pool.map(repeat, ["a"], ["b"])  # wrong
    next(pool.map(label, [1])) + 1  # wrong
    pool.map(label, [1], buffer=1)  # wrong
    pool.amap(label, words("a"))  # wrong
    pool.stream(count, "1")  # wrong
    next(pool.stream(count, 1)).upper()  # wrong
    pool.astream(words, 1)  # wrong
    pool.broadcast(label, "1")  # wrong
    pool.run(label, 1, replay=True)  # wrong
    pool.run(label, 1, on_output=label)  # wrong
    pool.on("tasks", print)  # wrong
    pool.on("worker_exit", lambda event: event.run)  # wrong
    polypool.Pool(start_method="fork")  # wrong
    pool.options(priorty=1)  # wrong
    polypool.Pool(core_worker=1)  # wrong
    polypool.Pool(discard_policy="drop")  # wrong
    polypool.configure(max_workers="2")  # wrong
