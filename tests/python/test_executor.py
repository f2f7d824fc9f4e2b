"""Pool as a concurrent.futures.Executor."""

import asyncio
import concurrent.futures as futures
import dataclasses
import os
import pickle
import threading

import pytest

import polypool
from support import JS, LUA, PYTHON, fails


@pytest.fixture
def pool(new_private_pool):
    return new_private_pool(2)


def test_standard_tools_take_its_futures(pool, gate):
    held, quick = pool.options(name="hold").submit(LUA, gate.path), pool.submit(pow, 2, exp=5)
    assert isinstance(pool, futures.Executor) and isinstance(quick, futures.Future)
    assert futures.wait([held, quick], return_when=futures.FIRST_COMPLETED).done == {quick}
    gate.open()
    assert set(futures.as_completed([held, quick])) == {held, quick}
    assert list(pool.map(pow, [2, 3], [5, 2, 9], chunksize=4)) == [quick.result(), 9]


def test_cancel_takes_only_an_unstarted_task(new_pool, gate):
    pool = new_pool(1)
    running, queued, last = (
        pool.options(name="hold").submit(LUA, gate.path),
        pool.submit(LUA),
        pool.submit(LUA),
    )
    gate.reached()
    assert running.running() and not running.cancel()
    assert queued.cancel() and queued.cancelled() and queued.cancel()
    pool.shutdown(wait=False, cancel_futures=True)
    assert futures.wait([queued, last]).done == {queued, last} and last.cancelled()
    gate.open()
    assert running.result() and not running.abort()


def test_asyncio(pool, gate):
    async def main():
        assert await asyncio.get_running_loop().run_in_executor(pool, pow, 2, 3) == 8
        assert await asyncio.gather(
            pool.arun(JS, 1), pool.arun(LUA, {"a": 1, "b": 1}, name="add")
        ) == [1, 2]
        task = asyncio.create_task(pool.arun(LUA, gate.path, name="hold"))
        await asyncio.to_thread(gate.reached)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(main())
    gate.abandoned()


def test_stopping_a_coroutine_cancels_it_and_keeps_its_worker(new_private_pool):
    async def forever():
        polypool.current_task().progress(os.getpid())
        await asyncio.Event().wait()

    pool, started = new_private_pool(1, grace=None), futures.Future()
    future = pool.options(on_progress=started.set_result).submit(forever)
    worker = started.result()
    future.abort()
    assert pool.run(lambda: asyncio.run(asyncio.sleep(0, os.getpid()))) == worker


def test_waiting_releases_the_gil(pool, gate):
    threading.Thread(target=gate.open).start()
    assert pool.run(LUA, gate.path, name="hold")


def test_many_threads_get_their_own_results(pool):
    def work(n):
        return [pool.run(LUA, n), pool.submit(LUA, n).result(), *pool.map(LUA, [n])]

    with futures.ThreadPoolExecutor(8) as threads:
        assert list(threads.map(work, range(500))) == [[n] * 3 for n in range(500)]


def test_closures_and_local_classes(pool):
    @dataclasses.dataclass
    class Point:
        x: int

    offset = 10
    assert pool.run(lambda point: Point(point.x + offset), Point(1)) == Point(11)


def test_main_needs_no_guard_and_shares_what_the_initializer_set(program, tmp_path):
    (tmp_path / "neighbour.py").write_text("def twice(n): return 2 * n")
    output = program("""
        import neighbour
        model, scale = None, 1
        class Refusal(Exception): pass
        def load(name):
            global model
            model = name
        def use(n): return f"{model}:{neighbour.twice(n) * scale}"
        def refuse(): raise Refusal
        with polypool.Pool(1, initializer=load, initargs=("big",), max_tasks_per_child=2) as pool:
            print(*pool.map(use, range(3)), pool.run(neighbour.twice, 4))
            scale = 10
            print(pool.run(use, 1), type(pool.submit(refuse).exception()) is Refusal)
    """)
    assert output == ["big:0", "big:2", "big:4", "8", "big:20", "True"]


def test_a_failing_initializer_fails_tasks(new_private_pool):
    with fails("TP_LOAD_FAILED", "ZeroDivisionError"):
        new_private_pool(1, initializer=lambda: 1 / 0).run(abs, 1)


def test_an_exception_comes_back_as_itself_with_its_traceback(pool):
    with pytest.raises(ValueError, match="boom") as caught:
        pool.run(PYTHON, "boom", name="fail")
    assert caught.value.detail == 7
    assert 'tasks.py", line' in str(caught.value.__cause__)


def test_one_that_cannot_be_rebuilt_is_a_pool_error(pool):
    class AwkwardError(Exception):
        def __init__(self, first, second):
            super().__init__(first + second)

    def awkward():
        raise AwkwardError("a", "b")

    def locked():
        raise RuntimeError(threading.Lock())

    for function, message in ((awkward, "AwkwardError: ab"), (locked, "RuntimeError")):
        with fails("TP_SCRIPT_ERROR", message):
            pool.run(function)


def test_another_languages_error_is_the_cause_and_pickles(pool):
    with fails("TP_SCRIPT_ERROR") as caught:
        pool.run(JS, "boom", name="fail")
    cause = caught.value.__cause__
    assert (cause.type, cause.message, cause.fields) == ("RangeError", "boom", {"detail": 7})
    assert pickle.loads(pickle.dumps(caught.value)).code == "TP_SCRIPT_ERROR"


def test_pickle_keeps_cycles_and_says_where_it_fails(pool):
    loop = [{1, 2}, (3j,)]
    loop.append(loop)
    echoed = pool.run(PYTHON, loop)
    assert echoed[:2] == loop[:2] and echoed[2] is echoed
    with fails("TP_BAD_VALUE", r"arg\.items\[1\]\.lock"):
        pool.run(PYTHON, {"items": [0, {"lock": threading.Lock()}]})
    with fails("TP_BAD_VALUE", r"args\[0\]"):
        pool.submit(id, threading.Lock()).result()


def test_a_closure_that_holds_a_pool_says_what_to_do(pool):
    with fails("TP_BAD_VALUE", "a pool cannot go to a task"):
        pool.run(lambda: pool.run(abs, -1))


def test_wrong_options_name_themselves():
    with pytest.raises(ValueError, match='did you mean "core_workers"'):
        polypool.Pool(core_worker=1)
    with pytest.raises(ValueError, match="max_workers must be an integer"):
        polypool.Pool(0)


def test_futures_finish_before_exit_and_a_forgotten_pool_does_not_hold_it(program):
    assert program("""
        polypool.Pool(1).submit(pow, 2, 3).add_done_callback(lambda future: print(future.result()))
        kept = polypool.Pool(1)
        kept.run(abs, 1)
    """) == ["8"]


def test_a_forked_child_leaves_its_parents_workers_alone(program):
    output = program("""
        private = polypool.Pool(1)
        polypool.configure(core_workers=1)
        workers = private.submit(os.getpid).result(), polypool.global_pool().submit(os.getpid).result()
        if os.fork() == 0:
            print(polypool.run(os.getppid) == polypool.global_pool().submit(os.getppid).result() == os.getpid())
            try:
                private.run(os.getpid)
            except polypool.PoolError as error:
                print(error.code, "forked" in str(error))
            sys.exit()
        os.wait()
        print(workers == (private.run(os.getpid), polypool.run(os.getpid)))
    """)
    assert output == ["True", "TP_CLOSED", "True", "True"]


def test_the_hosts_signal_handler_and_subprocesses_still_work(program):
    output = program("""
        import signal, subprocess
        signals = []
        signal.signal(signal.SIGCHLD, lambda *_: signals.append(1))
        with polypool.Pool(1) as pool:
            child = subprocess.Popen(["sh", "-c", "read line; exit 7"], stdin=subprocess.PIPE)
            print(pool.submit(os._exit, 3).exception().exit_code)
            signals.clear()
            child.communicate()
            while not signals:
                pass
            print(child.returncode)
    """)
    assert output == ["3", "7"]


def test_ready_includes_the_initializer(new_pool, tmp_path):
    def sign_in(directory):
        (directory / str(os.getpid())).touch()

    pool = new_pool(2, pre_create=True, initializer=sign_in, initargs=[tmp_path])
    pool.ready()
    assert {int(file.name) for file in tmp_path.iterdir()} == set(pool.stats()["pids"]) != set()
    with fails("TP_LOAD_FAILED", "division by zero"):
        new_pool(1, pre_create=True, initializer=lambda: 1 / 0).ready()
