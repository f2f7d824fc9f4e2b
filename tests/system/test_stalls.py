"""No worker, key or stream holds up a pool."""

import itertools
import os
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from hosts import FOLDER, LIBRARY_HOSTS, Host
from processes import stopped
from support import JS, LUA, each_language, eventually, fails, wait_for_exit

STALLS_PY, STALLS_JS = (FOLDER.parent / "scripts" / f"stalls.{end}" for end in ("py", "js"))
ENDLESS = 1 << 30

# ---- Workers ----


@each_language
def test_tasks_go_round_a_stopped_worker(new_pool, script):
    pool = new_pool(4)
    stuck = pool.run(script, name="pid")
    with stopped(stuck):
        assert stuck not in {pool.run(script, name="pid", timeout=30) for _ in range(20)}
        assert list(pool.map(script, range(2000))) == list(range(2000))


@pytest.mark.parametrize("options", [{}, {"key": "same"}], ids=["plain", "keyed"])
def test_the_only_worker_is_replaced_if_it_stays_deaf(new_pool, options):
    pool = new_pool(1)
    stuck = pool.run(LUA, name="pid", **options)
    with stopped(stuck):
        assert pool.run(LUA, name="pid", **options) != stuck
        wait_for_exit(stuck)


def test_a_worker_that_wakes_runs_nothing_that_went_elsewhere(new_pool):
    pool = new_pool(2)
    stuck = pool.run(LUA, name="pid")
    with stopped(stuck):
        assert sorted(pool.options(name="count").map(LUA, [None] * 500)) == list(range(1, 501))
    assert {pool.run(LUA, name="count") for _ in range(3)} <= {1, 2, 3, 501, 502, 503}


def test_tasks_go_round_a_timer_that_blocks(new_pool, gate):
    pool = new_pool(4)
    stuck = pool.run(STALLS_JS, gate.path, name="block_in_a_timer")
    gate.reached()
    assert stuck not in {pool.run(STALLS_JS) for _ in range(20)}


def test_tasks_go_round_a_worker_that_closed_its_descriptors(new_pool, gate):
    pool = new_pool(4)
    deaf = pool.run(STALLS_PY, gate.path, name="close_descriptors")
    gate.open()
    eventually(lambda: os.path.exists(gate.path + ".closed") or deaf not in pool.stats()["pids"])
    for _ in range(20):
        assert pool.run(STALLS_PY, retries=1) > 0


def test_closing_does_not_wait_for_a_stopped_worker_for_ever(new_private_pool):
    pool = new_private_pool(1)
    stuck = pool.run(LUA, name="pid")
    with stopped(stuck):
        pool.shutdown()
        wait_for_exit(stuck)


@pytest.mark.parametrize("host", LIBRARY_HOSTS)
@pytest.mark.parametrize("shared", ["", "test"], ids=["private", "shared"])
def test_a_worker_that_called_exec_goes_with_its_host(spawn, runtime_dir, host, shared, gate):
    host = Host(spawn, host, env=os.environ | {"POLYPOOL_SHARED": shared})
    worker = host.run(STALLS_PY, "main")
    host.send(STALLS_PY, "become", gate.path)
    gate.reached()
    host.process.kill()
    wait_for_exit(worker)
    gate.abandoned()


def test_a_forked_child_can_ask_whether_it_was_cancelled(new_pool):
    assert new_pool(1).run(STALLS_PY, name="fork_and_look") == 10


@pytest.mark.parametrize("cause", ["tasks", "keys", "map", "pre_create"])
def test_workers_start_side_by_side(new_pool, tmp_path, cause):
    """Each waits, before it joins the pool, until all have been started."""
    (tmp_path / "started").mkdir()
    launcher = tmp_path / "lua"
    launcher.write_text("""#!/bin/sh
        touch "$STARTED/$$"
        until [ "$(ls "$STARTED" | wc -l)" -ge 4 ]; do sleep 0.01; done
        exec lua5.4 "$@"
    """)
    launcher.chmod(0o755)
    runtime = {"command": str(launcher), "environment": {"STARTED": str(tmp_path / "started")}}
    pool = new_pool(4, runtimes={"lua": runtime}, pre_create=cause == "pre_create" and ["lua"])
    if cause == "pre_create":
        pool.ready()
    elif cause == "map":
        assert list(pool.map(LUA, range(4))) == [0, 1, 2, 3]
    else:
        keys = [{"key": n} if cause == "keys" else {} for n in range(4)]
        futures = [pool.options(**key).submit(LUA, 1) for key in keys]
        assert [future.result() for future in futures] == [1] * 4
    assert len(pool.stats()["pids"]) == 4


# ---- Keys ----


@pytest.mark.parametrize("burst", ["same", "new"])
def test_keys_from_a_quiet_time_spread_in_a_burst(new_pool, gates, burst):
    pool = new_pool(4, pre_create=["lua"])
    pool.ready()
    for key in range(16):
        pool.run(LUA, key=key)
    keys = range(16) if burst == "same" else range(100, 116)
    held = [gates() for _ in keys]
    futures = [
        pool.options(name="hold", key=key).submit(LUA, gate.path)
        for key, gate in zip(keys, held, strict=True)
    ]
    eventually(lambda: pool.stats()["running"] == 4)
    for gate in held:
        gate.open()
    shares = sorted(Counter(future.result() for future in futures).values())
    # A new key goes to whichever worker is free first.
    assert shares == [4, 4, 4, 4] if burst == "same" else len(shares) == 4


@pytest.mark.parametrize("keys", [2, 10, 200])
@pytest.mark.parametrize("own_key", [{}, {"key": "urgent"}], ids=["plain", "keyed"])
def test_a_priority_task_goes_before_keyed_ones(new_pool, gates, keys, own_key):
    pool, held = new_pool(2), [gates(), gates()]
    for key in range(keys):
        pool.run(LUA, key=key)
    for gate in held:
        pool.options(name="hold").submit(LUA, gate.path)
        gate.reached()
    keyed = [pool.options(name="count", key=n % keys).submit(LUA) for n in range(200)]
    urgent = pool.options(name="count", priority=100, **own_key).submit(LUA)
    eventually(lambda: pool.stats()["queued"] == 201)
    held[0].open()
    assert urgent.result() == 1
    held[1].open()
    for key in range(keys):
        turns = [future.result() for future in keyed[key::keys]]
        assert turns == sorted(turns)


# ---- Streams ----


@each_language
def test_closing_ends_a_stream_that_nobody_reads(new_pool, script):
    pool = new_pool(1)
    items = pool.stream(script, ENDLESS, name="numbers")
    assert next(items) == 1
    pool.shutdown()
    with fails("TP_CANCELLED"):
        list(items)


def test_an_exception_leaves_a_pool_with_a_half_read_stream(new_pool):
    with pytest.raises(KeyError), new_pool(1) as pool:
        items = pool.stream(LUA, ENDLESS, name="numbers")
        next(items)
        raise KeyError


@pytest.mark.parametrize(
    "command",
    [
        [
            "node",
            "-e",
            """const pool = new (require('polypool').Pool)();
            const items = pool.stream(process.argv[1], 2 ** 30, { name: 'numbers' });
            items.next().then(() => pool.close()).then(() => console.log('closed'))""",
            JS,
        ],
        [
            "lua5.4",
            "-e",
            """local pool = require("polypool").new()
            pool:stream(os.getenv "SCRIPT", 1 << 30, { name = "numbers" })()
            print(pool:close() and "closed")""",
        ],
    ],
    ids=["node", "lua"],
)
def test_other_hosts_close_with_a_half_read_stream(spawn, command):
    host = spawn(*command, env=os.environ | {"SCRIPT": str(LUA)})
    assert host.communicate() == ("closed\n", "")


def test_a_consumer_that_still_reads_gets_every_item_of_a_closing_pool(new_pool):
    pool = new_pool(1)
    items = pool.stream(LUA, 500, name="numbers")
    assert next(items) == 1
    with ThreadPoolExecutor(1) as thread:
        closing = thread.submit(pool.shutdown)
        eventually(lambda: is_closed(pool))
        assert list(itertools.islice(items, 499)) == list(range(2, 501))
        with fails("TP_SCRIPT_ERROR", "out of numbers"):
            next(items)
        closing.result()


def is_closed(pool):
    try:
        pool.submit(LUA)
    except RuntimeError:
        return True
    return False


@each_language
def test_run_inside_a_loop_over_a_stream_on_one_slot(new_pool, script):
    pool = new_pool(1)
    items = itertools.islice(pool.stream(script, ENDLESS, name="numbers"), 60)
    assert [pool.run(script, item) for item in items] == list(range(1, 61))


def test_streams_and_maps_nest_on_one_slot(new_pool):
    pool = new_pool(1)

    def numbers():
        return itertools.islice(pool.stream(LUA, ENDLESS, name="numbers"), 20)

    for outer, left, right in zip(range(1, 21), numbers(), numbers(), strict=True):
        assert outer == left == right
        assert list(pool.map(LUA, numbers())) == list(range(1, 21))


def test_a_stopped_client_with_open_streams_starves_nobody(spawn, new_private_pool, runtime_dir):
    pool = new_private_pool(2, shared="test")
    source = """if True:
        import polypool, sys
        pool = polypool.Pool(shared="test")
        streams = [pool.stream(sys.argv[1], 1 << 30, name="numbers") for _ in range(2)]
        print(*map(next, streams), flush=True)
        input()"""
    client = spawn(sys.executable, "-c", source, LUA)
    assert client.stdout.readline() == "1 1\n"
    with stopped(client.pid):
        assert list(pool.map(LUA, range(1000))) == list(range(1000))
