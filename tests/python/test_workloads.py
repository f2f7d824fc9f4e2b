"""Batches, streams, progress, warm state and memory."""

import itertools
import os

import pytest

from support import LUA, PYTHON, TASKS, each_language, eventually, fails


def test_map_is_eager_unless_it_has_a_buffer(new_pool):
    pool, numbers = new_pool(2), iter(range(1000))
    pool.map(LUA, numbers)
    assert next(numbers, None) is None
    eventually(lambda: pool.stats()["completed"] == 1000)
    endless = itertools.count()
    assert list(itertools.islice(pool.map(LUA, endless, buffersize=8), 100)) == list(range(100))
    assert next(endless) == 108


def test_map_stops_at_the_first_failure_or_settles(new_pool):
    picky = new_pool(2).options(name="picky")
    results = picky.map(PYTHON, range(6))
    assert [next(results) for _ in range(3)] == [0, 2, 4]
    with pytest.raises(ValueError, match="not three"):
        next(results)
    outcomes = list(picky.options(settle=True).map(LUA, [2, 3, object(), 5]))
    assert [o.error.code if o.error else o.value for o in outcomes] == [
        4,
        "TP_SCRIPT_ERROR",
        "TP_BAD_VALUE",
        10,
    ]


def test_map_as_they_finish_and_leaving_cancels_the_rest(new_pool, gates):
    slow, quick = gates(), gates()
    results = (
        new_pool(2)
        .options(name="hold", ordered=False, settle=True)
        .map(LUA, [slow.path, quick.path])
    )
    slow.reached(), quick.open()
    assert next(results).position == 1
    results.close()
    slow.abandoned()


def test_map_has_the_standard_timeout(new_pool, gate):
    with pytest.raises(TimeoutError):
        list(new_pool(1).options(name="hold").map(LUA, [gate.path], timeout=0.01))


@each_language
def test_a_stream_gives_its_items_then_its_error(new_pool, script):
    items = []
    with pytest.raises(Exception, match="out of numbers"):
        items.extend(new_pool(1).stream(script, 100, name="numbers"))
    assert items == list(range(1, 101))


@each_language
def test_a_stream_pauses_for_its_consumer_and_ends_when_it_leaves(new_pool, script):
    pool = new_pool(1, grace=None)
    items = pool.stream(script, 10**9, name="numbers")
    assert [next(items) for _ in range(40)] == list(range(1, 41))
    with fails("TP_TIMEOUT"):
        pool.run(script, queue_timeout=0.05)
    items.close()
    assert 40 < pool.run(script, name="count") <= 40 + 16 + 2


def test_async_generators_stream_too(new_pool, tmp_path):
    sources = {
        "ticks.py": "import asyncio\nasync def main(n):\n for i in range(n):\n  await asyncio.sleep(0)\n  yield i",
        "ticks.js": "module.exports = async function* (n) { for (let i = 0; i < n; i++) yield await i; }",
    }
    pool = new_pool(1)
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
        assert list(pool.stream(tmp_path / name, 99)) == list(range(99))
        with fails("TP_BAD_VALUE"):
            pool.run(tmp_path / name, 1)


@each_language
def test_progress_comes_before_the_result(new_pool, script):
    pool, seen = new_pool(1).options(name="report"), []
    assert pool.run(script, 3, on_progress=seen.append) == "done"
    assert pool.options(on_progress=seen.append).submit(script, 2).result() == "done"
    assert pool.run(script, 3) == "done"
    assert seen == [1, 2, 3, 1, 2]


def test_hooks_get_worker_data_and_run_at_the_end(new_private_pool, tmp_path):
    data = {"farewell": str(tmp_path / "farewell")}
    pool = new_private_pool(1, worker_data=data)
    for script in TASKS.values():
        assert pool.run(script, name="setup_data") == data
        with fails("TP_LOAD_FAILED", "__setup__"):
            pool.run(script, name="__setup__")
    pool.shutdown()
    assert sorted((tmp_path / "farewell").read_text().split()) == sorted(TASKS)


@each_language
def test_ready_waits_for_preloading_and_reports_its_failure(new_pool, script):
    pool = new_pool(2, preload=[script])
    pool.ready()
    assert len(pool.stats()["pids"]) == 2
    with fails("TP_LOAD_FAILED", "setup refused"):
        new_pool(1, preload=[script], worker_data={"refuse": True}).ready()


@each_language
def test_workers_retire_with_a_backlog_and_lose_nothing(new_pool, script):
    by_count = list(new_pool(1, max_tasks_per_worker=3).options(name="count").map(script, range(7)))
    assert by_count == [1, 2, 3, 1, 2, 3, 1]
    first, second, third, fourth = (
        new_pool(1, retire_memory=150 << 20).options(name="hoard").map(script, [0, 160, 0, 0])
    )
    assert first == second != third == fourth


@each_language
def test_the_hard_limit_kills_and_says_why(new_pool, script):
    pool = new_pool(1, max_memory=150 << 20)
    with fails("TP_WORKER_DIED", "above the max_memory"):
        pool.run(script, 3000, name="hoard")
    assert pool.run(script, 1) == 1


def test_math_libraries_get_their_share_unless_the_user_chose(new_pool, monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert new_pool(os.cpu_count()).run(LUA, "OPENBLAS_NUM_THREADS", name="env") == "1"
    monkeypatch.setenv("OMP_NUM_THREADS", "7")
    pool = new_pool(os.cpu_count()).options(name="env")
    assert list(pool.map(LUA, ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"])) == ["7", None]
