"""`isolation="inline"`. docs/debugging.md has `breakpoint()`, and the manual's test runs that."""

import asyncio
import logging
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from polypool import current_task
from support import LUA, PYTHON, eventually, fails


def test_every_call_runs_in_the_caller(new_pool):
    async def whose(_):
        return os.getpid()

    async def later():
        return [await pool.arun(whose, 0), *[pid async for pid in pool.amap(whose, [0])]]

    pool = new_pool(isolation="inline")
    pids = [pool.run(PYTHON, name="pid"), pool.submit(os.getpid).result(), *pool.map(whose, [0, 1])]
    pids += [*pool.broadcast(os.getpid), *asyncio.run(later())]
    assert pids == [os.getpid()] * 7
    assert pool.stats()["pids"] == []
    assert pool.run(LUA, name="pid") != os.getpid()
    assert list(pool.stream(range, 2)) == [0, 1]


def test_values_are_copied_and_errors_cross(new_private_pool, caplog):
    pool, items = new_private_pool(isolation="inline", forward_logs=True), [1]
    assert pool.run(lambda mine: mine.pop(), items) == 1 and items == [1]
    assert pool.run(lambda: current_task().context, context={"a": 1}) == {"a": 1}
    with fails("TP_BAD_VALUE", "callback"):
        pool.run(PYTHON, name="unsendable")
    with pytest.raises(ValueError, match="boom"):
        pool.run(PYTHON, "boom", name="fail")
    pool.run(lambda: logging.getLogger("task").warning("once"))
    assert caplog.messages == ["once"]


def test_hooks_and_state_are_as_in_one_worker(new_private_pool, tmp_path):
    farewell, calls = tmp_path / "farewell", []
    options = {"initializer": calls.append, "initargs": ["initializer"]}
    pool = new_private_pool(isolation="inline", worker_data={"farewell": str(farewell)}, **options)
    assert [pool.run(PYTHON, name="count") for _ in range(2)] == [1, 2]
    pool.reload()
    assert pool.run(PYTHON, name="count") == 1
    pool.shutdown()
    assert (calls, farewell.read_text()) == (["initializer"], "python\n" * 2)
    with fails("TP_CLOSED"):
        pool.run(abs, 1)


def test_threads_share_one_load_and_one_initializer(new_private_pool, tmp_path, gate):
    script, calls, arrived = tmp_path / "job.py", [], []
    script.write_text("def main(_): return __name__")

    def initializer():
        calls.append("initializer")
        Path(gate.path).read_bytes()

    pool = new_private_pool(
        isolation="inline", initializer=initializer, context=lambda: arrived.append(None)
    )
    with ThreadPoolExecutor(4) as threads:
        modules = threads.map(pool.run, [script] * 4)
        gate.reached()
        eventually(lambda: len(arrived) == 4)
        gate.open()
        assert len(set(modules)) == 1
    assert calls == ["initializer"]
