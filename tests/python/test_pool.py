"""The pool's rules on real workers: each language, in a private pool and a shared one."""

import os
import signal
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

import pytest

from support import JS, LUA, PYTHON, TASKS, each_language, eventually, fails, wait_for_exit


def hold(pool, gate, script=LUA, name="hold", **options):
    future = pool.options(name=name, **options).submit(script, gate.path)
    gate.reached()
    return future


@each_language
def test_a_script_loads_once_and_keeps_its_state(new_pool, script):
    pool = new_pool(1)
    assert [pool.run(script, name="count") for _ in range(3)] == [1, 2, 3]


@each_language
def test_a_death_fails_only_the_started_task(new_pool, script, gate):
    pool = new_pool(1)
    hold(pool, gate, script)
    names = [("exit", 3), ("add", {"a": 1, "b": 2}), ("segfault", None), ("add", {"a": 2, "b": 2})]
    exited, three, crashed, four = [
        pool.options(name=name).submit(script, arg) for name, arg in names
    ]
    gate.open()
    assert (three.result(), four.result()) == (3, 4)
    assert isinstance(exited.exception(), BrokenExecutor)
    assert (exited.exception().exit_code, crashed.exception().signal) == (3, signal.SIGSEGV)


@each_language
def test_retries_are_only_for_a_death(new_pool, script, tmp_path):
    pool = new_pool(1, retries=1)
    assert pool.run(script, str(tmp_path / "marker"), name="exit_once") == "second try"
    worker = pool.run(script, name="pid")
    with pytest.raises(Exception, match="once"):
        pool.run(script, "once", name="fail")
    assert pool.run(script, name="pid") == worker
    assert pool.stats()["failed"] == {"TP_SCRIPT_ERROR": 1}


@each_language
def test_a_task_that_heeds_its_flag_keeps_its_worker(new_pool, script, gate):
    pool = new_pool(1, grace=None)
    worker = pool.run(script, name="pid")
    future = hold(pool, gate, script, "until_cancelled")
    assert future.abort()
    assert future.exception().code == "TP_CANCELLED"
    assert pool.run(script, name="pid") == worker


@each_language
@pytest.mark.parametrize("name", ["endless", "hold", "subprocess"])
def test_a_task_that_does_not_is_killed_with_its_children(new_pool, script, name, gate):
    pool = new_pool(1, grace=0.01)
    worker = pool.run(script, name="pid")
    assert hold(pool, gate, script, name).abort()
    gate.abandoned()
    assert pool.run(script, name="pid") != worker


@each_language
def test_timeout_stops_a_task(new_pool, script, gate):
    pool = new_pool(1, grace=0)
    with fails("TP_TIMEOUT") as caught:
        pool.run(script, gate.path, name="hold", timeout=0.02)
    assert isinstance(caught.value, TimeoutError)
    assert pool.run(script, 1) == 1


def test_waiting_counts_against_the_queue_timeout_alone(new_pool, gate):
    pool = new_pool(1)
    hold(pool, gate)
    patient = pool.options(timeout=0.5).submit(LUA, 1)
    with fails("TP_TIMEOUT", "queue timeout"):
        pool.run(LUA, queue_timeout=0.6)
    gate.open()
    assert patient.result() == 1


@pytest.mark.parametrize("script", [JS, PYTHON], ids=["js", "python"])
def test_async_tasks_share_a_worker_and_its_death(new_pool, script, gates):
    pool = new_pool(1, concurrency=3, grace=0)
    first, second, third = gates(), gates(), gates()
    slow, quick = hold(pool, first, script, "hold_async"), hold(pool, second, script, "hold_async")
    second.open()
    assert quick.result() == pool.run(script, name="pid")
    hold(pool, third, script, "endless").abort()
    assert slow.exception().code == "TP_WORKER_DIED"
    assert "to stop another task" in str(slow.exception())


def test_the_budget_holds_across_languages_and_restarts_nothing(new_pool, gates):
    pool = new_pool(2)
    first, second = gates(), gates()
    hold(pool, first, JS), hold(pool, second, PYTHON)
    third = pool.submit(LUA, 1)
    assert (pool.stats()["running"], pool.stats()["queued"], third.running()) == (2, 1, False)
    first.open(), second.open()
    futures = [
        pool.options(name="pid").submit(script) for _ in range(50) for script in TASKS.values()
    ]
    assert len({future.result() for future in futures}) <= 6


def test_it_grows_under_load_and_shrinks_to_nothing(new_pool, gates):
    pool = new_pool(core_workers=1, max_workers=3, expand_at=1, max_idle_time=0.02)
    held = [gates() for _ in range(3)]
    futures = [hold(pool, gate) for gate in held]
    assert pool.stats()["workers"] == {"lua": 3}
    for gate, future in zip(held, futures, strict=True):
        gate.open()
        wait_for_exit(future.result())
    eventually(lambda: pool.stats()["workers"] == {})
    assert pool.stats()["slots"] == 1
    assert pool.run(LUA, 1) == 1


def test_single_keeps_order_across_languages(new_pool):
    pool, finished = new_pool(preset="single"), []
    for number, script in enumerate([JS, LUA, PYTHON] * 10):
        pool.submit(script, number).add_done_callback(
            lambda future: finished.append(future.result())
        )
    pool.shutdown()
    assert finished == list(range(30))


def test_priority_then_order(new_pool, gate):
    pool = new_pool(1)
    hold(pool, gate)
    futures = [
        pool.options(name="count", priority=priority).submit(LUA) for priority in (0, 1, 0, 2, 1)
    ]
    assert pool.stats()["queued"] == 5
    gate.open()
    assert [future.result() for future in futures] == [4, 2, 5, 1, 3]


def test_short_tasks_pass_a_long_one(new_pool, gate):
    pool = new_pool(2, pre_create=["lua"])
    pool.ready()
    long = pool.options(name="hold").submit(LUA, gate.path)
    assert list(pool.map(LUA, range(500))) == list(range(500))
    assert not long.done()


def test_a_key_keeps_to_one_worker_in_order(new_pool):
    pool = new_pool(2)
    futures = [pool.options(key=f"user{n % 4}", name="pid").submit(LUA) for n in range(80)]
    assert len({(n % 4, future.result()) for n, future in enumerate(futures)}) == 4
    assert list(pool.options(key=7, name="count").map(LUA, range(50))) == list(range(1, 51))


@pytest.fixture
def full_pool(new_pool, gate):
    def make(policy):
        pool = new_pool(1, max_work=2, discard_policy=policy)
        hold(pool, gate)
        return pool, pool.submit(LUA, "older")

    return make


def test_abort_refuses(full_pool):
    pool, _ = full_pool("abort")
    with fails("TP_OVERLOADED", "max_work of 2"):
        pool.submit(LUA)


@pytest.mark.parametrize(
    "policy, outcomes",
    [
        ("not_discard", ["older", "newer"]),
        ("discard", ["older", "TP_DISCARDED"]),
        ("discard_oldest", ["TP_DISCARDED", "newer"]),
    ],
)
def test_policies_that_accept(full_pool, gate, policy, outcomes):
    pool, older = full_pool(policy)
    newer = pool.submit(LUA, "newer")
    gate.open()
    assert [f.exception().code if f.exception() else f.result() for f in (older, newer)] == outcomes


def test_caller_run_runs_python_here(full_pool):
    pool, _ = full_pool("caller_run")
    assert pool.run(PYTHON, name="pid") == pool.submit(os.getpid).result() == os.getpid()


@pytest.mark.parametrize("policy", ["wait", "caller_run"])
def test_submit_waits_for_room(full_pool, gate, policy):
    pool, _ = full_pool(policy)
    with ThreadPoolExecutor() as threads:
        submitting = threads.submit(pool.submit, LUA, "newer")
        eventually(lambda: pool.stats()["queued"] == 2)
        assert not submitting.done()
        gate.open()
        assert submitting.result().result() == "newer"


@pytest.mark.parametrize("wait", ["result", "exception"])
def test_a_callback_is_refused_a_wait_that_could_never_end(new_pool, gate, wait):
    pool, seen = new_pool(2), []

    def follow_up(_):
        seen.append(pool.run(abs, -1))
        with fails("TP_INVALID", "callback cannot wait"):
            getattr(pool.submit(abs, -2), wait)()
        seen.append("refused")

    pool.options(name="hold").submit(PYTHON, gate.path).add_done_callback(follow_up)
    gate.open()
    eventually(lambda: seen == [1, "refused"])
    pool.options(on_output=follow_up).submit(print, "line").result()
    assert seen == [1, "refused"] * 2


def test_closing_drains_then_refuses(new_pool, gate):
    pool = new_pool(1)
    held, queued = hold(pool, gate), pool.submit(LUA, 1)
    pool.shutdown(wait=False)
    with fails("TP_CLOSED"):
        pool.submit(LUA)
    gate.open()
    pool.shutdown()
    assert held.done() and queued.result() == 1


def test_closing_with_a_deadline_cancels(new_pool, gate):
    pool = new_pool(1)
    futures = [hold(pool, gate), pool.submit(LUA, 1)]
    pool.shutdown(timeout=0.01)
    assert [future.exception().code for future in futures] == ["TP_CANCELLED"] * 2
    gate.abandoned()


def test_statistics(new_pool):
    pool = new_pool(1)
    list(pool.options(name="picky", settle=True).map(LUA, range(10)))
    stats = pool.stats()
    assert (stats["completed"], stats["failed"]) == (9, {"TP_SCRIPT_ERROR": 1})
    assert (stats["queued"], stats["running"], stats["workers"]) == (0, 0, {"lua": 1})
    assert 0 < stats["utilization"] <= 1
    assert all(0 < stats[time]["p50"] <= stats[time]["p99"] for time in ("wait", "run"))


@each_language
def test_large_values_cross_and_larger_ones_are_refused(new_pool, script):
    pool = new_pool(2, max_value_size=9 << 20)
    values = [os.urandom(size) for size in (8 << 20, 49 << 10, 3 << 20, 0, 8 << 20)]
    assert list(pool.map(script, values)) == values
    with fails("TP_BAD_VALUE", "max_value_size"):
        pool.run(script, bytes(10 << 20))


def test_shared_parts_arrive_as_copies_until_the_limit(new_pool):
    pool, row, doubling = new_pool(1), ["y" * 99], []
    value = ["x" * (1 << 20), row, {"row": row}, row]
    assert pool.run(LUA, value) == value
    for _ in range(60):
        doubling = [doubling, {"half": doubling}]
    with fails("TP_BAD_VALUE", "max_value_size"):
        pool.run(LUA, doubling)
