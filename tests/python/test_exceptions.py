"""No exception and no interrupt breaks the pool."""

import asyncio
import dataclasses
import inspect
import itertools
import os
import signal
import sys
import threading
import time
import traceback
from concurrent.futures import wait
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path

import pytest

import polypool
from support import LUA, PYTHON, eventually, fails, wait_for_exit


@pytest.fixture(scope="module")
def pool():
    with polypool.Pool(1) as pool:
        yield pool


def awkward_exceptions():
    """Local, so that they travel by value. Each says "true" in its message."""

    def refuse(*args):
        raise RuntimeError("refused")

    class BuildsItsMessage(Exception):
        def __init__(self, word="true"):
            super().__init__(f"it is {word}")

    class OwnOSError(OSError):
        def __init__(self, name="true", *_):
            super().__init__(2, f"no {name}", name)

    @dataclasses.dataclass(frozen=True)
    class Frozen(Exception):
        word: str = "true"

        def __str__(self):
            return self.word

    class KeywordsOnly(Exception):
        def __init__(self, *, word="true"):
            super().__init__(word)

    def overriding(**attributes):
        kind = type("Overriding", (Exception,), attributes)
        return lambda: kind("true")

    # How to make it, and whether it keeps its type.
    return {
        "builds its message": (BuildsItsMessage, True),
        "OSError": (OwnOSError, True),
        "frozen": (Frozen, True),
        "keywords only": (KeywordsOnly, False),
        "false": (overriding(__bool__=lambda _: False), True),
        "no setattr": (overriding(__setattr__=refuse), True),
        "no cause": (overriding(__cause__=property(refuse, refuse)), True),
        "no notes": (overriding(__notes__=property(refuse)), True),
        "no eq": (overriding(__eq__=refuse, __hash__=None), True),
        "reduces to a number": (overriding(__reduce__=lambda _: (int, ())), True),
        "reduces to exit": (overriding(__reduce__=lambda _: (sys.exit, ())), False),
        "no reduce": (overriding(__reduce__=refuse), False),
    }


@pytest.mark.parametrize("case", awkward_exceptions())
def test_the_caller_gets_the_true_message_and_the_worker_lives(pool, case):
    make, keeps_its_type = awkward_exceptions()[case]

    def throw(*_):
        raise make()

    worker = pool.run(os.getpid)
    for call in (pool.run, lambda f: pool.submit(f).result(), lambda f: list(pool.map(f, [0]))):
        error = None
        try:
            call(throw)
        except Exception as caught:
            error = caught
        if keeps_its_type:
            assert (type(error), str(error)) == (type(make()), str(make()))
        else:
            assert error.code == "TP_SCRIPT_ERROR" and str(error).endswith(": true")
    assert pool.run(os.getpid) == worker


@pytest.mark.parametrize("kind", [SystemExit, KeyboardInterrupt])
def test_nothing_kills_the_collector(pool, kind, monkeypatch, gate):
    def throw(*_):
        raise kind

    class Trap:
        def __reduce__(self):
            return throw, ()

    monkeypatch.setattr(sys, "excepthook", throw)
    assert pool.submit(Trap).exception().code == "TP_BAD_VALUE"
    reporting = pool.options(name="report", on_progress=throw).submit(PYTHON, 1)
    assert type(reporting.exception()) is kind
    pool.options(name="hold").submit(LUA, gate.path).add_done_callback(throw)
    gate.open()
    assert pool.submit(abs, -1).result() == 1


def test_stop_iteration_through_arun(pool):
    with pytest.raises(RuntimeError, match="StopIteration"):
        asyncio.run(pool.arun(next, iter(())))


def interrupted_at(instruction, action):
    """Raises KeyboardInterrupt at that instruction of the binding. False if there are fewer."""
    steps, home = itertools.count(), os.path.dirname(polypool.__file__)

    def trace(frame, event, _):
        if not frame.f_code.co_filename.startswith(home) or frame.f_code.co_name == "__del__":
            return None
        frame.f_trace_opcodes = True
        if event == "opcode" and next(steps) == instruction:
            raise KeyboardInterrupt
        return trace

    sys.settrace(trace)
    try:
        action()
    except KeyboardInterrupt:
        pass
    finally:
        sys.settrace(None)
    return next(steps) > instruction


@pytest.mark.parametrize("call", ["submit", "map"])
def test_an_interrupt_anywhere_in_a_call_leaves_nothing_pending(program, call):
    output = program(f"""import itertools
{inspect.getsource(interrupted_at)}
with polypool.Pool(1) as pool:
    submit, map = lambda: pool.submit(abs, -1), lambda: pool.map(abs, [-1, 1j])
    for instruction in itertools.count():
        {call}()
        if not interrupted_at(instruction, {call}):
            break
    print(instruction > 100, pool.submit(abs, -2).result())
""")
    assert output == ["True", "2"]


def test_an_interrupt_anywhere_in_exit_leaves_nothing_pending(new_private_pool):
    for instruction in itertools.count():
        pool = new_private_pool(1)
        futures = [pool.submit(LUA, n) for n in range(3)]
        was_reached = interrupted_at(instruction, lambda: pool.__exit__(None, None, None))  # noqa: B023
        assert not wait(futures).not_done
        pool.shutdown()
        if not was_reached:
            break


@pytest.mark.parametrize(
    "ending",
    [
        "with pool: list(pool.map(*work))",
        "with pool: unread = pool.map(*work)",
        "pool.map(*work); time.sleep(60)",
        "unread = pool.map(*work)",
        "[pool.submit(work[0], gate) for gate in work[1]]",
    ],
)
def test_one_ctrl_c_ends_the_program(spawn, gate, ending):
    start = "import polypool, sys, time; pool = polypool.Pool(1).options(name='hold')"
    source = f"{start}\nwork = sys.argv[1], [sys.argv[2]] * 3\n{ending}"
    host = spawn(sys.executable, "-c", source, LUA, gate.path)
    gate.reached()
    eventually(lambda: is_asleep(host.pid))
    host.send_signal(signal.SIGINT)
    host.wait()
    gate.abandoned()


def is_asleep(pid):
    with open(f"/proc/{pid}/stat") as stat:
        return stat.read().rpartition(") ")[2].startswith("S")


def test_cancelling_futures_while_another_thread_drops_its_maps(new_private_pool):
    for _ in range(20):
        pool = new_private_pool(1)
        maps = [pool.map(LUA, range(2000)) for _ in range(5)]
        for results in maps:
            next(results)
        del results
        dropping = threading.Thread(target=maps.clear)
        dropping.start()
        pool.shutdown(cancel_futures=True)
        dropping.join()
        assert pool.stats()["queued"] == 0


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_signalling_the_workers(new_private_pool, gate, number):
    pool = new_private_pool(1)
    running, queued = pool.options(name="hold").submit(PYTHON, gate.path), pool.submit(abs, 1)
    gate.reached()
    pool.terminate_workers() if number == signal.SIGTERM else pool.kill_workers()
    assert isinstance(running.exception(), BrokenProcessPool) and queued.cancelled()
    assert running.exception().signal == number
    with fails("TP_CLOSED"):
        pool.submit(abs, 1)


def test_a_shared_pools_workers_are_not_ones_to_kill(new_private_pool, runtime_dir):
    mine, theirs = (new_private_pool(1, shared="name") for _ in range(2))
    worker = theirs.run(LUA, name="pid")
    mine.kill_workers()
    assert theirs.run(LUA, name="pid") == worker


@pytest.mark.parametrize("call", ["submit", "map"])
def test_a_stopped_task_cleans_up_before_it_is_killed(new_pool, gate, tmp_path, call):
    def work(path):
        try:
            with open(path) as gate:
                gate.read()
        finally:
            (tmp_path / "cleaned").touch()

    pool = new_pool(1, grace=0.3)
    worker = pool.run(os.getpid)
    if call == "submit":
        future = pool.submit(work, gate.path)
        gate.reached()
        future.abort()
    else:
        results = pool.map(work, [os.devnull, os.devnull, gate.path])
        next(results)
        gate.reached()
        (tmp_path / "cleaned").unlink()
        results.close()
    wait_for_exit(worker)
    assert (tmp_path / "cleaned").exists()
    assert pool.run(abs, -1) == 1


def test_a_coroutine_that_will_not_stop_lets_its_neighbours_finish(new_pool, gates):
    async def stubborn(gate):
        open(gate).close()
        while True:
            try:
                await asyncio.Event().wait()
            except asyncio.CancelledError:
                pass

    pool, first, second = new_pool(1, concurrency=2, grace=0.1), gates(), gates()

    async def neighbour(gate):
        await asyncio.to_thread(Path(gate).read_bytes)
        await asyncio.sleep(0.5)  # well past the grace
        return os.getpid()

    innocent = pool.submit(neighbour, first.path)
    first.reached()
    guilty = pool.submit(stubborn, second.path)
    second.reached()
    guilty.abort()
    first.open()
    wait_for_exit(innocent.result())


@pytest.mark.parametrize(
    "task, code", [((time.sleep, 60), "TP_TIMEOUT"), ((os._exit, 1), "TP_WORKER_DIED")]
)
def test_a_timeout_or_a_crash_shows_its_caller(new_private_pool, task, code):
    pool = new_private_pool(1, grace=0, timeout=0.05 if code == "TP_TIMEOUT" else None)

    def runs_it():
        pool.run(*task)

    def submits_it():
        return pool.submit(*task)

    def report_of(call):
        with fails(code) as caught:
            call()
        return "".join(traceback.format_exception(caught.value))

    assert "in runs_it" in report_of(runs_it)
    line = submits_it.__code__.co_firstlineno + 1
    assert f'"{__file__}", line {line}, in submits_it' in report_of(submits_it().result)
