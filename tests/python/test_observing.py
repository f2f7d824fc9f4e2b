"""Output, context, events, statistics and traces."""

import asyncio
import contextvars
import gc
import json
import os
import queue
import signal
import subprocess
import sys
import threading

import pytest

import polypool
from polypool import current_task
from support import LUA, PYTHON, eventually, fails, wait_for_exit


async def listed(items):
    return [item async for item in items]


def once(function):
    def generator(arg):
        yield function(arg)

    return generator


each_call = pytest.mark.parametrize(
    "call",
    [
        lambda pool, task, arg: pool.run(task, arg),
        lambda pool, task, arg: pool.submit(task, arg).result(),
        lambda pool, task, arg: next(pool.map(task, [arg])),
        lambda pool, task, arg: next(pool.stream(once(task), arg)),
        lambda pool, task, arg: asyncio.run(pool.arun(task, arg)),
        lambda pool, task, arg: asyncio.run(listed(pool.amap(task, [arg])))[0],
        lambda pool, task, arg: asyncio.run(listed(pool.astream(once(task), arg)))[0],
        lambda pool, task, arg: (pool.ready(), pool.broadcast(task, arg))[1][0],
    ],
    ids=["run", "submit", "map", "stream", "arun", "amap", "astream", "broadcast"],
)


@each_call
def test_output_and_context_go_with_each_kind_of_call(new_private_pool, call):
    def task(word):
        print(word)
        return current_task().context

    lines = []
    pool = new_private_pool(1, pre_create=True, on_output=lines.append, context=lambda: {"a": 1})
    assert call(pool.options(context={"b": 2}), task, "é") == {"a": 1, "b": 2}
    # Only its result, and not an item of a stream, is sure to follow a task's output.
    assert lines in ([("é", "stdout", {"a": 1, "b": 2})], [])
    assert lines or "once" in call.__code__.co_names


def test_output_includes_native_code_and_subprocesses(new_pool, capfd):
    def task():
        print("python")
        os.write(1, b"native \xff\n")
        subprocess.run(["echo", "child"])
        sys.stderr.write("no end")

    lines = []
    new_pool(1).run(task, on_output=lines.append)
    assert [str(line) for line in lines if line.stream == "stdout"] == [
        "python",
        "native \ufffd",
        "child",
    ]
    assert [line.text for line in lines if line.stream == "stderr"] == ["no end"]
    assert capfd.readouterr() == ("", "")


def test_a_crashed_task_has_its_last_lines(new_pool):
    def task():
        print("last words")
        os.kill(os.getpid(), signal.SIGKILL)

    lines = []
    with fails("TP_WORKER_DIED") as caught:
        new_pool(1).run(task, on_output=lines.append, retries=1)
    assert [line.text for line in lines] == ["last words"] * 2
    error = caught.value
    assert (error.script, error.function, error.tries) == (__file__, task.__qualname__, 2)
    assert f"worker {error.worker} with pid {error.pid}," in str(error)


def test_the_lines_of_overlapping_tasks_stay_apart(new_pool, tmp_path):
    script = tmp_path / "talk.py"
    script.write_text("""if True:
        import asyncio, sys
        print("loading")
        both = asyncio.Barrier(2)
        async def main(name):
            print(name, end=" ")
            await both.wait()
            await asyncio.to_thread(print, "again")
            sys.stderr.write(name)
        def plain(name): print(name)
    """)
    lines = []
    pool = new_pool(1, concurrency=2, on_output=lines.append)
    for future in [pool.options(context={"of": name}).submit(script, name) for name in "ab"]:
        future.result()
    for _ in range(2):
        pool.run(script, "c", name="plain", context={"of": "c"})
    assert sorted((line.context["of"], line.stream, line.text) for line in lines) == [
        ("a", "stderr", "a"),
        ("a", "stdout", "a again"),
        ("a", "stdout", "loading"),
        ("b", "stderr", "b"),
        ("b", "stdout", "b again"),
        *[("c", "stdout", "c")] * 2,
    ]


def test_a_map_that_nobody_reads_still_gives_its_output(new_pool):
    lines = []
    with new_pool(2, on_output=lines.append) as pool:
        pool.map(print, range(5000))
    assert sorted(int(line.text) for line in lines) == list(range(5000))


def test_what_on_output_raises_fails_the_call(new_private_pool):
    pool = new_private_pool(1, on_output=lambda line: 1 / 0)
    for call in (pool.run, lambda *task: pool.submit(*task).result(), lambda *m: [*pool.map(*m)]):
        with pytest.raises(ZeroDivisionError):
            call(print, "a")
    assert pool.run(print, "a", on_output=None) is None


def test_the_pools_context_is_read_at_each_submit(new_pool):
    request = contextvars.ContextVar("request", default=None)
    pool = new_pool(1, context=request.get)

    def read(_=None):
        return current_task().context

    assert pool.run(read) == {}
    request.set({"id": 1, "user": "a"})
    first = pool.submit(read)
    request.set({"id": 2, "user": "a"})
    assert pool.run(read, context={"user": "b"}) == {"id": 2, "user": "b"}
    assert list(pool.map(read, range(300))) == [{"id": 2, "user": "a"}] * 300
    assert first.result() == {"id": 1, "user": "a"}


@pytest.mark.parametrize(
    "context, cause",
    [
        ([1], "must be a dict"),
        ({"a": {"b": object()}}, r"context\.a\.b"),
        ({"a": "x" * 40_000}, "at most"),
    ],
)
def test_a_wrong_context_is_refused(new_private_pool, context, cause):
    with fails("TP_INVALID", cause):
        new_private_pool(1).run(abs, 1, context=context)
    with fails("TP_INVALID", cause):
        new_private_pool(1, context=lambda: context).run(abs, 1)


@pytest.mark.parametrize("option", ["context", "on_output", "forward_logs"])
def test_a_wrong_pool_option_is_named(option):
    with fails("TP_INVALID", f"^{option} must"):
        polypool.Pool(**{option: {"a": 1}})


def test_task_events(new_pool):
    def whoami(_=None):
        return current_task().id, os.getpid()

    events, pool = [], new_pool(1)
    stop = pool.on("task", events.append)
    answers = [pool.run(whoami), *pool.map(whoami, range(200))]
    pool.options(name="fail").submit(LUA, "no").exception()
    stop()
    pool.run(whoami)
    pool.shutdown()
    *good, bad = events
    assert [(event.id, event.pid) for event in good] == answers
    assert len(set(answers)) == 201
    assert {(event.script, event.name, event.status, event.tries) for event in good} == {
        (__file__, whoami.__qualname__, "TP_OK", 1)
    }
    assert 0 < good[0].run < good[0].wait < 60
    assert (bad.script, bad.name, bad.status) == (str(LUA), "fail", "TP_SCRIPT_ERROR")


def test_worker_events(new_pool):
    events, pool = queue.SimpleQueue(), new_pool(1)
    pool.on("worker_start", events.put)
    pool.on("worker_exit", events.put)
    pid = pool.run(os.getpid)
    start = events.get()
    assert (type(start), start.pid, start.language) == (polypool.WorkerStart, pid, "python")
    os.kill(pid, signal.SIGKILL)
    exit = events.get()
    assert (exit.worker, exit.reason, exit.tasks) == (start.worker, "crash", 1)
    assert (exit.exit_code, exit.signal) == (None, signal.SIGKILL)
    assert pool.stats()["worker_exits"]["crash"] == 1
    with fails("TP_INVALID", "worker_exit"):
        pool.on("workerExit", print)


def test_listeners_have_heard_all_once_the_pool_is_closed(new_private_pool, capfd):
    exits, pool = [], new_private_pool(1)
    pool.on("worker_exit", lambda event: 1 / 0)
    pool.on("worker_exit", exits.append)
    pool.run(LUA)
    pool.shutdown()
    assert [event.reason for event in exits] == ["closed"]
    assert "ZeroDivisionError" in capfd.readouterr().err


def test_listening_does_not_keep_a_pool_alive():
    before, pool = set(threading.enumerate()), polypool.Pool(1)
    pool.on("task", id)
    pid = pool.run(LUA, name="pid")
    del pool
    gc.collect()
    wait_for_exit(pid)
    eventually(lambda: set(threading.enumerate()) <= before)


def test_listeners_last_through_a_fork_and_until_exit(program):
    output = program("""
        polypool.global_pool().on("task", lambda event: print(event.name, flush=True))
        if os.fork() == 0:
            polypool.run(abs, 1)
            sys.exit()
        os.wait()
        polypool.run(len, "")
    """)
    assert output == ["abs", "len"]


def test_statistics_name_each_function_and_can_be_read_in_intervals(new_pool):
    def counts(stats):
        return {one["name"]: one["completed"] for one in stats["scripts"] if one["completed"]}

    pool = new_pool(1)
    list(pool.map(abs, range(5)))
    assert counts(pool.stats(interval=True)) == {"abs": 5}
    pool.run(PYTHON, name="pid")
    assert counts(pool.stats(interval=True)) == {"pid": 1}
    assert counts(pool.stats()) == {"abs": 5, "pid": 1}


def test_trace(new_private_pool, tmp_path):
    with new_private_pool(1, trace=tmp_path / "trace.json") as pool:
        list(pool.map(abs, range(3)))
    trace = json.loads((tmp_path / "trace.json").read_text())
    events = trace["traceEvents"] if isinstance(trace, dict) else trace
    assert any("abs" in event["name"] for event in events)


def test_a_forked_child_leaves_its_parents_trace_alone(program, tmp_path):
    output = program(f"""
        import json, os, sys, polypool
        polypool.configure(trace={str(tmp_path / "trace.json")!r})
        polypool.run(abs, 1)
        if os.fork() == 0:
            os.remove({str(tmp_path / "trace.json")!r})
            print(polypool.run(len, ""))
            sys.exit()
        os.wait()
    """)
    assert output == ["0"]
    assert not (tmp_path / "trace.json").exists()
