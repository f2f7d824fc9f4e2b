"""What only a Python host does."""

import asyncio
import faulthandler
import gc
import os
import queue
import signal
import sys

import numpy as np
import pytest

import polypool
import polypool.paths
from support import LUA, PYTHON, TASKS, eventually, fails
from windows.common import ODD_NAME, SCRIPTS, output_of
from windows.objects import Process, handle_count


def test_streams_maps_large_values_and_output_in_each_language(new_pool):
    pool = new_pool(1)
    large = "é" * (3 << 20)
    for script, own_script in zip(TASKS.values(), SCRIPTS.values(), strict=True):
        items, lines = [], []
        with pytest.raises(Exception, match="out of numbers"):
            items.extend(pool.stream(script, 100, name="numbers"))
        assert items == list(range(1, 101))
        assert list(pool.map(script, range(2000))) == list(range(2000))
        assert pool.run(script, large) == large
        pool.run(own_script, ODD_NAME, name="say", on_output=lines.append)
        heard = sorted((line.stream, line.text) for line in lines)
        assert heard == [("stderr", ODD_NAME), ("stdout", ODD_NAME)]


def test_stopping_a_task_ends_its_subprocess(new_private_pool, gates):
    pool = new_private_pool(1, grace=0)
    for script in SCRIPTS.values():
        gate = gates()
        future = pool.options(name="subprocess").submit(script, gate.path)
        grandchild = gate.visitor()
        future.abort()
        grandchild.wait()


def test_a_timeout_frees_the_slot(new_pool, gates):
    pool = new_pool(1, grace=0.01)
    for script in TASKS.values():
        with fails("TP_TIMEOUT"):
            pool.run(script, gates().path, name="endless", timeout=0.05)
    assert pool.run(LUA, 7) == 7


def test_a_crash_is_named(new_private_pool):
    with fails("TP_WORKER_DIED", "SIGSEGV") as caught:
        new_private_pool(1).submit(faulthandler._read_null).result()
    assert caught.value.signal == signal.SIGSEGV


def test_a_worker_above_its_memory_limit_is_killed(new_private_pool, gate):
    def hoard(path):
        kept = b"x" * (300 << 20)
        with open(path) as file:
            return file.read(), len(kept)

    with fails("TP_WORKER_DIED", "max_memory"):
        new_private_pool(1, max_memory=200 << 20).run(hoard, gate.path)


@pytest.mark.parametrize("method", ["terminate_workers", "kill_workers"])
def test_ending_the_workers(new_private_pool, gate, method):
    pool = new_private_pool(1)
    future = pool.options(name="wait").submit(SCRIPTS["lua"], gate.path)
    gate.reached()
    getattr(pool, method)()
    with fails("TP_WORKER_DIED"):
        future.result()


@pytest.mark.parametrize("loop", [asyncio.ProactorEventLoop, asyncio.SelectorEventLoop])
def test_asyncio(new_private_pool, loop, gate):
    pool = new_private_pool(2, grace=0)

    async def consume(items):
        return [item async for item in items]

    async def main():
        assert await pool.arun(LUA, 7) == 7
        assert await consume(pool.amap(LUA, range(3000))) == list(range(3000))
        waiting = asyncio.create_task(consume(pool.astream(SCRIPTS["lua"], gate.path, name="wait")))
        worker = await asyncio.to_thread(gate.visitor)
        waiting.cancel()
        await asyncio.to_thread(worker.wait)
        with pytest.raises(Exception, match="out of numbers"):
            await consume(pool.astream(LUA, 100, name="numbers"))

    with asyncio.Runner(loop_factory=loop) as runner:
        runner.run(main())


def test_coroutines_overlap_in_a_worker_and_may_start_subprocesses(new_private_pool, gates):
    async def start_python():
        child = await asyncio.create_subprocess_exec(sys.executable, "-c", "raise SystemExit(5)")
        return await child.wait()

    pool, first, second = new_private_pool(1, concurrency=3), gates(), gates()
    holding = pool.options(name="hold_async")
    futures = [holding.submit(PYTHON, first.path)]
    first.reached()
    futures.append(holding.submit(PYTHON, second.path))
    second.reached()
    assert pool.submit(start_python).result() == 5
    second.open()
    first.open()
    assert futures[0].result() == futures[1].result()


def test_listeners_hear_events(new_private_pool):
    pool, heard = new_private_pool(1), queue.Queue()
    pool.on("task", heard.put)
    for _ in range(3):
        pool.submit(LUA, 1)
        assert heard.get().script == str(LUA)


def test_arrays_and_memory_maps(new_private_pool, tmp_path):
    def scribble(array):
        total = array.sum()
        array[:] = -1
        return type(array), total

    pool = new_private_pool(1)
    mapped = np.memmap(tmp_path / ODD_NAME, "f8", "w+", shape=1_000_000)
    mapped[:] = 2
    for _ in range(2):
        assert pool.run(scribble, np.ones(1_000_000)) == (np.ndarray, 1_000_000)
        assert pool.run(scribble, mapped) == (np.memmap, 2_000_000)
    assert pool.run(lambda array: os.fspath(array.filename), mapped) == str(tmp_path / ODD_NAME)
    with pool.share(np.zeros(1_000_000), writable=True) as shared:
        pool.run(scribble, shared)
        assert shared.value.sum() == -1_000_000


def test_a_venv_gives_workers_its_packages_and_their_true_pids(tmp_path):
    venv = tmp_path / ODD_NAME.replace(";", "")
    output_of(sys.executable, "-m", "venv", "--without-pip", "--system-site-packages", venv)
    (venv / "Lib/site-packages/only_here.py").write_text("answer = 42")
    source = """if True:
        import os, polypool, sys
        def look():
            import only_here
            return only_here.answer, sys.prefix, sys.executable, [os.getpid()]
        with polypool.Pool(1) as pool:
            seen = pool.submit(look).result()
            assert seen == (42, sys.prefix, sys.executable, pool.stats()["pids"]), seen"""
    output_of(venv / "Scripts/python.exe", "-c", source)

    script = tmp_path / "answer.py"
    script.write_text("import only_here\nmain = lambda _: only_here.answer")
    source = "require('polypool').run(process.argv[1]).then(console.log)"
    assert output_of("node", "-e", source, script, env={"VIRTUAL_ENV": str(venv)}) == "42\n"


@pytest.mark.parametrize("option", [{"start_method": "forkserver"}, {"drain_on_sigterm": True}])
def test_what_windows_lacks_is_refused_by_name(option):
    with fails("TP_INVALID", f"(?s)(?=.*{next(iter(option))})(?=.*this system lacks)"):
        polypool.Pool(1, **option)


def test_a_closed_pool_leaves_no_worker_and_no_handle():
    async def use_a_pool():
        async with polypool.Pool(1) as pool:
            pool.on("task", id)
            with pool.share(b"x" * 1_000_000) as shared:
                await pool.arun(LUA, {"a": 1, "b": 2, "unused": shared}, name="add")
            assert [item async for item in pool.amap(LUA, [1, 2])] == [1, 2]
            worker = Process(pool.stats()["pids"][0])
        assert not worker.is_running()

    def count():
        gc.collect()
        return handle_count()

    asyncio.run(use_a_pool())
    before = count()
    for _ in range(8):
        asyncio.run(use_a_pool())
    eventually(lambda: count() <= before)


def test_the_library_is_where_paths_says():
    assert polypool.paths.library.name == "polypool.dll" and polypool.paths.library.exists()
