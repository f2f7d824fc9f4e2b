"""`broadcast`, `worker_limit`, and how workers start and stop."""

import functools
import os
import signal
import sys
import time
from pathlib import Path

import pytest

from support import PYTHON, each_language, eventually, fails, wait_for_exit


def kill_all(pool):
    pids = set(pool.stats()["pids"])
    for pid in pids:
        os.kill(pid, signal.SIGKILL)
    eventually(lambda: pids.isdisjoint(pool.stats()["pids"]))


@each_language
def test_a_broadcast_runs_once_on_each_worker(new_pool, script):
    pool = new_pool(core_workers=2, preload=[script])
    pool.ready()
    assert sorted(pool.broadcast(script, name="pid")) == sorted(pool.stats()["pids"])
    assert pool.broadcast(script, name="count") == [1, 1]
    with pytest.raises(Exception, match="boom"):
        pool.broadcast(script, "boom", name="fail")
    with fails("TP_INVALID", "key"):
        pool.broadcast(script, key="a")


def test_a_callable_is_broadcast_to_workers_that_have_had_no_task(new_pool):
    assert new_pool(1).broadcast(os.getpid) == []
    pool = new_pool(core_workers=2, pre_create=True)
    pool.ready()
    assert len(set(pool.broadcast(os.getpid))) == 2


@pytest.mark.parametrize("shared", ["", "test"])
def test_replays_outlast_a_crash_and_a_reload(program, runtime_dir, shared):
    output = program(
        """
        settings = []
        def remember(*values): settings.extend(values)
        def recall(): return sorted(map(len, settings))

        with polypool.Pool(1, shared=sys.argv[1] or None) as pool:
            pool.run(recall)
            pool.broadcast(remember, "a", replay=True)
            with pool.share("bb") as value:
                pool.broadcast(remember, value, b"c" * 2_000_000, replay=True)
            pool.broadcast(lambda: remember("ddd"), replay=True)
            pool.broadcast(lambda: remember("eeee"), replay=True)
            pool.broadcast(lambda: remember("fffff"))
            print(*pool.run(recall), "-")
            pool.submit(os._exit, 1).exception()
            print(*pool.run(recall), "-")
            pool.reload()
            print(*pool.run(recall))
        """,
        shared,
    )
    assert " ".join(output) == "1 2 3 4 5 2000000 - 2 3 4 2000000 - 2 3 4 2000000"


def test_a_replay_that_fails_later_fails_the_task(new_pool, tmp_path):
    pool = new_pool(1)
    pool.run(abs, 1)
    assert pool.broadcast(os.mkdir, tmp_path / "once", replay=True) == [None]
    kill_all(pool)
    with fails("TP_LOAD_FAILED", "File exists"):
        pool.run(abs, 1)


def test_worker_limit_is_counted_for_a_callable_and_holds_up_no_other(new_pool, gate):
    def hold(path):
        Path(path).read_bytes()
        return os.getpid()

    pool = new_pool(core_workers=3)
    limited = pool.options(worker_limit=1)
    futures = [limited.submit(hold, gate.path)]
    gate.reached()
    futures += [limited.submit(functools.partial(hold, os.devnull)) for _ in range(4)]
    other = pool.run(os.getpid)
    assert not any(future.done() for future in futures)
    gate.open()
    pids = {*(future.result() for future in futures), *limited.map(hold, [os.devnull] * 50)}
    assert len(pids) == 1 and other not in pids


def test_a_replacement_is_initialized_without_a_task(new_pool, tmp_path):
    pool = new_pool(1, min_workers=1, initializer=lambda: (tmp_path / str(os.getpid())).touch())
    pool.ready()
    eventually(lambda: len(list(tmp_path.iterdir())) == 1)
    kill_all(pool)
    eventually(lambda: len(list(tmp_path.iterdir())) == 2)


def test_ready_includes_a_large_initializer(new_pool, tmp_path):
    def sign_in(table):
        (tmp_path / str(os.getpid())).write_text(str(len(table)))

    pool = new_pool(2, pre_create=True, initializer=sign_in, initargs=[bytes(2 << 20)])
    pool.ready()
    sizes = {file.read_text() for file in tmp_path.iterdir()}
    assert sizes == {str(2 << 20)}
    assert {int(file.name) for file in tmp_path.iterdir()} == set(pool.stats()["pids"])


def test_start_timeout_bounds_imports_and_the_initializer(new_pool, tmp_path):
    (tmp_path / "slow.py").write_text("import time; time.sleep(60)")
    with fails("TP_LOAD_FAILED", "start_timeout"):
        new_pool(1, start_timeout=0.3).run(tmp_path / "slow.py")
    with fails("TP_LOAD_FAILED", "start_timeout"):
        new_pool(1, start_timeout=0.3, initializer=time.sleep, initargs=[60]).run(abs, 1)


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_drain_on_sigterm(new_pool, gate, start_method):
    pool = new_pool(1, drain_on_sigterm=True, start_method=start_method)
    pid = pool.run(PYTHON, name="pid")
    future = pool.options(name="hold").submit(PYTHON, gate.path)
    gate.reached()
    os.kill(pid, signal.SIGTERM)
    gate.open()
    assert future.result() == pid
    wait_for_exit(pid)
    source = "import os, signal; os.kill(os.getpid(), signal.SIGTERM)"
    assert pool.run(os.spawnl, os.P_WAIT, sys.executable, sys.executable, "-c", source) == -15
