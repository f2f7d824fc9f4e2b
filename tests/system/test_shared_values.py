"""Shared values from every host to every language, and where their memory goes."""

import os
import signal
import sys

import pytest

from hosts import BUILT, FOLDER
from processes import children_of, memory_file_sizes, server_stats
from support import eventually, fails, wait_for_exit

HOSTS = {
    "c": [BUILT / "c_share_host"],
    "node": ["node", FOLDER / "share.js"],
    "python": [sys.executable, FOLDER / "share.py"],
    "lua": ["lua5.4", FOLDER / "share.lua"],
}
# No other memory file has about this size.
SIZE = 5_555_555

each_script = pytest.mark.parametrize(
    "script",
    [FOLDER.parent / "scripts" / f"shares.{suffix}" for suffix in ("js", "py", "lua")],
    ids=lambda path: path.suffix[1:],
)


def holders(pids):
    def holds(pid):
        return any(SIZE <= size < SIZE + 65536 for size in memory_file_sizes(pid))

    return set(filter(holds, pids))


def processes_of(pool):
    stats = pool.stats()
    return {os.getpid(), *stats["pids"], stats.get("server", os.getpid())}


@pytest.fixture(params=["private", "shared"])
def start_host(request, spawn, runtime_dir, monkeypatch):
    """Gives a host that has used its shared values, and the other processes of its pool."""
    is_shared = request.param == "shared"
    if is_shared:
        monkeypatch.setenv("POLYPOOL_SHARED", "test")

    def start(name, script):
        host = spawn(*HOSTS[name], script, str(SIZE))
        seen = [host.stdout.readline().strip() for _ in range(3)]
        expected = [f"7 table {SIZE} 1 2", f"8 table {SIZE} 1 2", "41" + " 1" * 99]
        assert seen == expected, host.communicate()[1]
        if not is_shared:
            return host, children_of(host.pid)
        stats = server_stats()
        return host, [stats["server"], *stats["pids"]]

    return start


@pytest.mark.parametrize("name", HOSTS)
@each_script
def test_read_written_and_closed(start_host, name, script):
    host, others = start_host(name, script)
    assert host.pid in holders([host.pid]) and holders(others)
    print(file=host.stdin, flush=True)
    assert "closed" in host.stdout.readline()
    eventually(lambda: not holders([host.pid, *others]))
    assert host.communicate() == ("", "") and host.returncode == 0


@pytest.mark.parametrize(
    "name, script",
    [("c", "shares.py"), ("node", "shares.lua"), ("python", "shares.js"), ("lua", "shares.js")],
)
def test_a_killed_host_leaves_nothing(start_host, name, script):
    host, others = start_host(name, FOLDER.parent / "scripts" / script)
    assert holders(others)
    host.kill()
    eventually(lambda: not holders(others))


@each_script
def test_a_task_keeps_the_value_through_a_close_and_a_killed_worker(new_pool, script, gate):
    pool = new_pool(1)
    with pool.share(b"\7" * SIZE) as shared:
        arg = {"bytes": shared, "gate": gate.path}
        future = pool.options(name="hold", retries=1).submit(script, arg)
    gate.reached()
    assert pool.stats()["shared_values"] == 1 and pool.stats()["shared_bytes"] >= SIZE
    os.kill(*pool.stats()["pids"], signal.SIGKILL)
    gate.abandoned()
    gate.close()
    gate.open()
    assert future.result() == 7
    eventually(lambda: not holders(processes_of(pool)))
    eventually(lambda: (pool.stats()["shared_values"], pool.stats()["shared_bytes"]) == (0, 0))


@each_script
def test_tasks_that_are_stopped_or_never_start_let_go(new_pool, script, gate):
    pool = new_pool(1)
    with pool.share(b"\7" * SIZE) as shared:
        arg = {"bytes": shared, "gate": gate.path}
        futures = [pool.options(name="hold").submit(script, arg) for _ in range(5)]
    gate.reached()
    for future in reversed(futures):
        future.abort()
    eventually(lambda: not holders(processes_of(pool)))


@each_script
def test_a_value_outlives_its_server(new_private_pool, runtime_dir, script):
    pool = new_private_pool(1, shared="test")
    with pool.share({"name": "table", "bytes": b"\1" * SIZE}) as table:

        def describe():
            return pool.options(name="describe").submit(script, {"id": 1, "inside": [table]})

        assert describe().result() == f"1 table {SIZE} 1 1"
        stats = pool.stats()
        os.kill(stats["server"], signal.SIGKILL)
        for pid in (stats["server"], *stats["pids"]):
            wait_for_exit(pid)
        # One task may leave before the client has noticed.
        describe().exception()
        assert describe().result() == f"1 table {SIZE} 1 1"
    eventually(lambda: not holders(processes_of(pool)))


@each_script
def test_max_memory_does_not_count_it(new_pool, script):
    pool = new_pool(1, max_memory=100 << 20)
    with pool.share(bytearray(128 << 20), writable=True) as shared:
        pages = [{"bytes": shared, "index": index} for index in range(0, 128 << 20, 4096)]
        assert sum(1 for _ in pool.options(name="increment").map(script, pages)) == len(pages)
        assert bytes(shared.value[::4096]) == b"\1" * len(pages)


def test_another_pools_value_is_refused(new_pool):
    script = FOLDER.parent / "scripts" / "shares.lua"
    with new_pool(1).share(b"abc") as foreign, fails("TP_INVALID", "another pool"):
        new_pool(1).run(script, {"bytes": foreign}, name="scribble")
