"""`start_method="forkserver"` and `preload_modules`."""

import functools
import os
import signal
import sys
from pathlib import Path

import pytest

from processes import status_of
from support import PYTHON, eventually, fails, wait_for_exit


@pytest.fixture
def forking_pool(new_pool):
    return lambda *args, **options: new_pool(*args, start_method="forkserver", **options)


def template_of(pool):
    """The parent of a worker that was spawned or orphaned is not one to signal."""
    worker, parent = pool.run(lambda: (os.getpid(), os.getppid()))
    assert parent != 1
    commands = {Path(f"/proc/{pid}/cmdline").read_bytes() for pid in (worker, parent)}
    assert [command.endswith(b"--template\0") for command in commands] == [True]
    return parent


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_where_modules_and_scripts_are_imported(new_pool, tmp_path, monkeypatch, start_method):
    (tmp_path / "heavy").mkdir()
    (tmp_path / "heavy" / "heavy.py").write_text("import os; importer = os.getpid()")
    script = tmp_path / "job.py"
    script.write_text("""if True:
        import os, sys
        pids = [sys.modules["heavy"].importer, os.getpid()]
        def __setup__(_): pids.append(os.getpid())
        def main(_): return [{os.getpid(): "own", os.getppid(): "parent"}[pid] for pid in pids]
    """)
    monkeypatch.syspath_prepend(tmp_path / "heavy")
    options = {"start_method": start_method, "preload_modules": ["heavy"], "preload": [script]}
    pool = new_pool(core_workers=2, **options)
    pool.ready()
    importer = "own" if start_method == "spawn" else "parent"
    assert pool.broadcast(script) == [[importer, importer, "own"]] * 2


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_what_cannot_be_preloaded_is_reported(new_pool, tmp_path, start_method):
    with fails("TP_LOAD_FAILED", "No module named 'absent'"):
        new_pool(1, start_method=start_method, preload_modules=["absent"]).run(abs, 1)
    (tmp_path / "bad.py").write_text("1 / 0")
    with fails("TP_LOAD_FAILED", "division by zero"):
        new_pool(1, start_method=start_method, preload=[tmp_path / "bad.py"]).ready()


def test_workers_draw_different_numbers_unless_they_have_a_seed(new_private_pool, tmp_path):
    script = tmp_path / "dice.py"
    script.write_text("""if True:
        import random, numpy.random as np
        free = [random, random.Random(), np, np.default_rng(), np.RandomState()]
        seeded = [random.Random(1), np.default_rng(1 << 127), np.RandomState(1)]
        def main(_): return [generator.random() for generator in free + seeded]
    """)
    pool = new_private_pool(core_workers=2, start_method="forkserver", preload=[script])
    pool.ready()
    first, second = pool.broadcast(script)
    assert [a == b for a, b in zip(first, second, strict=True)] == [False] * 5 + [True] * 3


def test_a_crash_is_told_as_of_any_worker(forking_pool):
    pool = forking_pool(1)
    assert pool.submit(os._exit, 3).exception().exit_code == 3
    assert pool.options(name="segfault").submit(PYTHON).exception().signal == signal.SIGSEGV
    lines = []
    pool.run(os.system, "echo out; echo err >&2", on_output=lines.append)
    assert sorted(line[:2] for line in lines) == [("err", "stderr"), ("out", "stdout")]


def test_a_kill_takes_the_workers_group_and_spares_the_template(forking_pool, gate):
    pool = forking_pool(1, grace=0)
    template, worker = template_of(pool), pool.run(os.getpid)
    assert os.getpgid(worker) == worker
    future = pool.options(name="subprocess").submit(PYTHON, gate.path)
    gate.reached()
    future.abort()
    gate.abandoned()
    assert template_of(pool) == template
    eventually(lambda: not os.path.exists(f"/proc/{worker}"))


def test_the_templates_death_costs_no_task(forking_pool, gate):
    pool = forking_pool(core_workers=2)
    template = template_of(pool)
    running = pool.options(name="hold").submit(PYTHON, gate.path)
    gate.reached()
    os.kill(template, signal.SIGKILL)
    assert pool.run(abs, -1) == 1
    gate.open()
    assert running.result() in pool.stats()["pids"]
    pool.reload()
    assert template_of(pool) != template


def test_nothing_outlives_a_killed_host(spawn, gate):
    source = """if True:
        import os, polypool, sys
        pool = polypool.Pool(1, start_method="forkserver")
        print(pool.run(os.getpid), pool.run(os.getppid), flush=True)
        pool.run(sys.argv[1], sys.argv[2], name="subprocess")"""
    host = spawn(sys.executable, "-c", source, PYTHON, gate.path)
    worker, template = map(int, host.stdout.readline().split())
    assert int(status_of(template, "PPid")) == host.pid
    gate.reached()
    host.kill()
    gate.abandoned()
    wait_for_exit(worker)
    wait_for_exit(template)


def test_closing_tears_down_and_ends_the_template(new_private_pool, tmp_path):
    data = {"farewell": str(tmp_path / "farewell")}
    with new_private_pool(1, start_method="forkserver", preload=[PYTHON], worker_data=data) as pool:
        template = template_of(pool)
    assert (tmp_path / "farewell").read_text() == "python\n"
    wait_for_exit(template)


def test_a_forked_worker_is_like_its_host(program):
    output = program(
        """
        import multiprocessing
        def look(): return sys.argv[1], sys.stdin.read() == ""
        def nested():
            with multiprocessing.get_context("spawn").Pool(1) as inner: return inner.apply(look)
        with polypool.Pool(1, start_method="forkserver") as pool:
            print(*pool.run(look), *pool.run(nested))
        """,
        "word",
    )
    assert output == ["word", "True"] * 2


@pytest.mark.parametrize("shared", ["", "test"])
def test_replacements_get_main_the_initializer_and_replays(program, runtime_dir, shared):
    output = program(
        """
        import dataclasses

        @dataclasses.dataclass
        class Price:
            cents: int

        base = rate = None
        def start(value):
            global base
            base = value
        def set_rate(value):
            global rate
            rate = value
        def cost(count): return Price(base.cents + count * rate)
        def costs(count): yield from map(cost, range(count))

        options = {"initializer": start, "initargs": [Price(100)], "max_tasks_per_worker": 3}
        with polypool.Pool(2, start_method="forkserver", shared=sys.argv[1] or None, **options) as pool:
            pool.broadcast(set_rate, 2, replay=True)
            wanted = [Price(100 + 2 * count) for count in range(20)]
            print(list(pool.map(cost, range(20))) == wanted)
            pool.submit(os._exit, 1).exception()
            print([pool.run(cost, count, key=count % 3) for count in range(20)] == wanted)
            pool.reload()
            print(list(pool.stream(costs, 20)) == wanted)
        """,
        shared,
    )
    assert output == ["True"] * 3


def test_a_forked_worker_reads_shares_and_runs_coroutines(forking_pool):
    async def fill(out, source, index):
        out[index] = source[index]

    pool = forking_pool(2, concurrency=2, max_tasks_per_worker=2, preload_modules=["asyncio"])
    with pool.share(bytearray(8), writable=True) as out, pool.share(bytes(range(8))) as source:
        list(pool.map(functools.partial(fill, out, source), range(8)))
        assert bytes(out.value) == bytes(range(8))


def test_a_worker_without_its_template_is_still_killed_and_mourned(forking_pool, gate):
    pool = forking_pool(1, grace=0)
    template = template_of(pool)
    future = pool.options(name="subprocess").submit(PYTHON, gate.path)
    gate.reached()
    os.kill(template, signal.SIGKILL)
    wait_for_exit(template)
    future.abort()
    gate.abandoned()
    os.kill(template_of(pool), signal.SIGKILL)
    with fails("TP_WORKER_DIED"):
        pool.run(os._exit, 3)
    assert pool.run(abs, -1) == 1


def test_an_import_that_ends_or_stalls_the_template_is_reported(forking_pool, tmp_path):
    (tmp_path / "ends.py").write_text("import os; os._exit(3)")
    with fails("TP_LOAD_FAILED"):
        forking_pool(1, preload=[tmp_path / "ends.py"]).run(abs, 1)
    (tmp_path / "stalls.py").write_text("import time; time.sleep(60)")
    pool = forking_pool(1, preload=[tmp_path / "stalls.py"], start_timeout=0.3)
    with fails("TP_LOAD_FAILED", "start_timeout"):
        pool.run(abs, 1)


def test_closing_does_not_wait_for_a_template_that_is_importing(new_private_pool, tmp_path, gate):
    (tmp_path / "stalls.py").write_text(f"open({gate.path!r}).read()")
    pool = new_private_pool(1, start_method="forkserver", preload=[tmp_path / "stalls.py"])
    future = pool.submit(abs, 1)
    gate.reached()
    assert future.cancel()
    pool.shutdown(timeout=0)
    gate.abandoned()


def test_a_sigterm_to_every_process_lets_a_forked_worker_finish(forking_pool, gate):
    pool = forking_pool(1, drain_on_sigterm=True)
    template, worker = template_of(pool), pool.run(os.getpid)
    future = pool.options(name="hold").submit(PYTHON, gate.path)
    gate.reached()
    for pid in (template, worker):
        os.kill(pid, signal.SIGTERM)
    queued = pool.submit(abs, -1)
    gate.open()
    assert (future.result(), queued.result()) == (worker, 1)
