"""`broadcast`, `worker_limit`, and how workers start and stop."""

import functools
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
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


@pytest.mark.parametrize("setting", [1, Fraction(1, 2)])
def test_a_broadcast_reaches_tasks_whatever_their_arguments(new_pool, tmp_path, setting):
    """A shared pool gives other workers to the tasks that need the program's own modules."""
    script = tmp_path / "job.py"
    script.write_text("""if True:
        import os
        def store(value): os.environ["SCRIPT"] = str(value)
        def main(_): return os.environ.get("SCRIPT"), os.environ.get("CALLABLE")
    """)
    pool = new_pool(core_workers=2)

    def everywhere():
        return {pool.run(script, arg) for arg in (1, Fraction(1, 3))}

    assert everywhere() == {(None, None)}
    replies = pool.broadcast(script, setting, name="store", replay=True)
    assert len(replies) == len(pool.stats()["pids"])
    pool.broadcast(lambda: os.environ.update(CALLABLE="set"), replay=True)
    assert everywhere() == {(str(setting), "set")}
    kill_all(pool)
    assert everywhere() == {(str(setting), "set")}


@pytest.mark.parametrize(
    "options", [{"initializer": int}, {"preload_modules": ["json"]}, {"start_method": "forkserver"}]
)
def test_prepared_workers_serve_scripts_and_callables(new_pool, options):
    pool = new_pool(1, pre_create=True, **options)
    pool.ready()
    assert pool.stats()["pids"] == [pool.run(os.getpid)] == [pool.run(PYTHON, name="pid")]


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


@pytest.mark.parametrize("options", ["", "start_method='forkserver'", "isolation='inline'"])
def test_the_global_pool_tears_down_at_exit(program, tmp_path, options):
    program(f"""
        import atexit, pathlib
        polypool.configure(worker_data={{"farewell": "farewell"}}, {options})
        polypool.run({str(PYTHON)!r})
        polypool.run(lambda: atexit.register(pathlib.Path("hook").touch) and None)
    """)
    assert (tmp_path / "farewell").read_text() == "python\n"
    assert (tmp_path / "hook").exists()


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_ready_waits_for_the_initializer(new_pool, gate, start_method):
    options = {"pre_create": True, "start_method": start_method}
    pool = new_pool(1, initializer=Path(gate.path).read_bytes, **options)
    with ThreadPoolExecutor(1) as thread:
        ready = thread.submit(pool.ready)
        gate.reached()
        assert not ready.done()
        gate.open()
        ready.result()
    with fails("TP_LOAD_FAILED", "division by zero"):
        new_pool(1, initializer=lambda: 1 / 0, **options).ready()


def test_a_broadcast_waits_for_a_busy_worker_and_not_for_a_dead_one(new_pool, gates):
    pool, first, second = new_pool(core_workers=2, preload=[PYTHON]), gates(), gates()
    pool.ready()
    hold = pool.options(name="hold")
    survivor = hold.submit(PYTHON, first.path)
    first.reached()
    doomed = hold.options(grace=0).submit(PYTHON, second.path)
    second.reached()
    with ThreadPoolExecutor(1) as thread:
        pids = thread.submit(pool.broadcast, PYTHON, name="pid")
        eventually(lambda: pool.stats()["queued"] == 2)
        doomed.abort()
        second.abandoned()
        first.open()
        assert pids.result() == [survivor.result()]


def test_a_broadcast_ends_with_a_crash_a_timeout_or_its_pool(new_pool, gate):
    pool = new_pool(1, grace=0)
    pool.run(abs, 1)
    with fails("TP_WORKER_DIED"):
        pool.broadcast(os._exit, 1, replay=True)
    pool.run(abs, 1)
    with fails("TP_TIMEOUT"):
        pool.broadcast(time.sleep, 60, timeout=0.05, replay=True)
    pool.run(abs, 1)
    with ThreadPoolExecutor(1) as thread:
        held = thread.submit(pool.broadcast, PYTHON, gate.path, name="hold")
        gate.reached()
        pool.shutdown(timeout=0)
        assert held.exception().code == "TP_CANCELLED"
    with fails("TP_CLOSED"):
        pool.broadcast(abs, 1)


def test_a_broadcast_comes_between_the_items_of_a_map(new_pool):
    def read(_):
        return os.environ.get("SETTING")

    pool = new_pool(core_workers=2)
    results = pool.map(read, range(10_000), buffersize=100)
    assert next(results) is None
    pool.broadcast(lambda: os.environ.update(SETTING="new"), replay=True)
    assert list(results)[200:] == ["new"] * 9799


def test_worker_limit_holds_through_keys_streams_a_crash_and_a_reload(new_pool, tmp_path):
    script = tmp_path / "model.py"
    script.write_text("""if True:
        import fcntl, os
        only = open(__file__)
        fcntl.flock(only, fcntl.LOCK_EX | fcntl.LOCK_NB)
        def main(n): return os._exit(1) if n < 0 else n
        def items(n): yield from range(n)
    """)
    pool = new_pool(core_workers=3).options(worker_limit=1)
    futures = [pool.options(key=n).submit(script, n) for n in (1, 2, -1, 3, 4)]
    assert futures.pop(2).exception().code == "TP_WORKER_DIED"
    assert [future.result() for future in futures] == [1, 2, 3, 4]
    results = pool.map(script, range(2000), buffersize=50)
    pool.reload()
    assert list(results) == list(range(2000))
    assert list(pool.stream(script, 3, name="items")) == [0, 1, 2]
    assert pool.options(worker_limit=None).broadcast(script, 5) == [5]


def test_a_broadcast_loads_a_limited_script_in_no_other_worker(new_pool):
    pool = new_pool(core_workers=3)
    pool.run(abs, 1)
    holder = pool.run(PYTHON, name="pid", worker_limit=1)
    assert pool.broadcast(PYTHON, name="pid") == [holder]


def test_a_limited_script_keeps_its_worker_whatever_its_argument(new_pool):
    pool, arguments = new_pool(3).options(name="pid", worker_limit=1), [1, Fraction(1, 2)] * 2
    pids = {*(pool.run(PYTHON, arg) for arg in arguments), *pool.map(PYTHON, arguments)}
    assert pool.broadcast(PYTHON) == list(pids)


def test_another_clients_limit_keeps_no_broadcast_from_its_senders_workers(new_pool, tmp_path):
    script = tmp_path / "setting.py"
    script.write_text("held = []\ndef put(value): held.append(value)\ndef main(_): return held\n")
    limited, free = new_pool(2), new_pool(2)
    limited.run(script, worker_limit=1)
    free.run(script)
    free.broadcast(script, 5, name="put")
    assert free.run(script) == [5]
