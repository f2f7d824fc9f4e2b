"""`start_method="forkserver"` and `preload_modules`."""

import os
import signal
import sys

import pytest

from processes import status_of
from support import PYTHON, eventually, fails, wait_for_exit


@pytest.fixture
def forking_pool(new_pool):
    return lambda *args, **options: new_pool(*args, start_method="forkserver", **options)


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
    template, worker = pool.run(os.getppid), pool.run(os.getpid)
    assert os.getpgid(worker) == worker
    future = pool.options(name="subprocess").submit(PYTHON, gate.path)
    gate.reached()
    future.abort()
    gate.abandoned()
    assert pool.run(os.getppid) == template
    eventually(lambda: not os.path.exists(f"/proc/{worker}"))


def test_the_templates_death_costs_no_task(forking_pool, gate):
    pool = forking_pool(core_workers=2)
    template = pool.run(os.getppid)
    running = pool.options(name="hold").submit(PYTHON, gate.path)
    gate.reached()
    os.kill(template, signal.SIGKILL)
    assert pool.run(os.getppid) != template
    gate.open()
    assert running.result() in pool.stats()["pids"]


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
        template = pool.run(os.getppid)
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
