"""No client, and no fault of the server, holds up a shared pool or runs the wrong code."""

import fcntl
import os
import shutil
import signal
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

import pytest

from hosts import FOLDER, Host
from processes import server_stats, status_of, stopped
from support import JS, LUA, eventually, fails, wait_for_exit

STALLS = FOLDER.parent / "scripts" / "stalls.py"


@pytest.fixture(autouse=True)
def folder(runtime_dir, monkeypatch):
    monkeypatch.setenv("POLYPOOL_SHARED", "test")
    return Path(runtime_dir) / "polypool"


@pytest.fixture
def client(new_private_pool):
    return lambda *args, **options: new_private_pool(*args, shared="test", **options)


# ---- Clients ----


def test_a_client_with_many_keyed_tasks_delays_another_by_one_slot(client, gates):
    flooder, other, held = client(2), client(2), [gates(), gates()]
    for key in range(10):
        flooder.run(LUA, key=key)
    for gate in held:
        flooder.options(name="hold").submit(LUA, gate.path)
        gate.reached()
    flood = [flooder.options(name="count", key=n % 10).submit(LUA) for n in range(400)]
    single = other.options(name="count").submit(LUA)
    eventually(lambda: server_stats()["queued"] == 401)
    held[0].open()
    assert single.result() == 1
    held[1].open()
    assert all(future.result() for future in flood)


@pytest.mark.parametrize(
    "target",
    ["util.who", "lambda: util.who()", "functools.partial(util.who)"],
    ids=["imported", "lambda", "partial"],
)
def test_two_programs_each_run_their_own_module(client, tmp_path, target):
    client(1)
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / "util.py").write_text(f"def who(): return {name!r}")
        (tmp_path / name / "main.py").write_text(
            f"import functools, polypool, util\n"
            f"print(polypool.global_pool().submit({target}).result())"
        )
    for name in "abab":
        command = [sys.executable, f"{name}/main.py"]
        assert subprocess.check_output(command, cwd=tmp_path, text=True) == name + "\n"


@pytest.mark.parametrize(
    "suffix, task, util",
    [
        ("py", "import util\ndef main(_): return util.who", "who = '{}'"),
        ("lua", "local who = require 'util' return function() return who end", "return '{}'"),
        ("js", "module.exports = () => require('./util.js')", "module.exports = '{}'"),
    ],
    ids=["py", "lua", "js"],
)
def test_two_clients_scripts_each_get_their_own_neighbour(client, tmp_path, suffix, task, util):
    for name in "ab":
        (tmp_path / name).mkdir()
        (tmp_path / name / f"task.{suffix}").write_text(task)
        (tmp_path / name / f"util.{suffix}").write_text(util.format(name))
    pools = {name: client(1) for name in "ab"}
    assert [pools[name].run(tmp_path / name / f"task.{suffix}") for name in "abab"] == list("abab")


def test_files_get_their_clients_umask(spawn, client, tmp_path):
    client(1)
    for mask in (0o022, 0o077, 0o022):
        Host(spawn, "c", umask=mask).run(STALLS, "create", str(tmp_path / "file"))
        assert (tmp_path / "file").stat().st_mode & 0o777 == 0o666 & ~mask
        (tmp_path / "file").unlink()


def test_a_directory_that_was_made_again_is_the_new_one(spawn, client, tmp_path):
    client(1)
    for _ in range(2):
        (tmp_path / "work").mkdir()
        Host(spawn, "c", cwd=tmp_path / "work").run(STALLS, "create", "file")
        assert (tmp_path / "work" / "file").exists()
        shutil.rmtree(tmp_path / "work")


def take_turns(client, monkeypatch, clients):
    """How many of them find their worker warm in the third round."""
    pools = []
    for number in range(clients):
        monkeypatch.setenv("INDEX", str(number))
        pools.append(client(2))
    rounds = [[pool.run(LUA, name="pid") for pool in pools] for _ in range(3)]
    return len(set(rounds[1]) & set(rounds[2]))


def test_twelve_clients_that_differ_each_keep_a_warm_worker(client, monkeypatch):
    assert take_turns(client, monkeypatch, 12) == 12


def test_beyond_the_budget_most_still_do(client, monkeypatch):
    assert take_turns(client, monkeypatch, 20) >= 10
    eventually(lambda: server_stats()["workers"]["lua"] <= 16)


@pytest.mark.parametrize(
    "submit", ["[tasks.submit(script, arg) for _ in range(250)]", "tasks.map(script, [arg] * 250)"]
)
def test_the_tasks_of_a_client_that_stops_reading_wait(spawn, client, gate, tmp_path, submit):
    pool, log = client(1), tmp_path / "log"
    pool.options(name="hold").submit(LUA, gate.path)
    gate.reached()
    source = f"""if True:
        import polypool, sys
        script, arg = sys.argv[1], {{"count": 4, "log": sys.argv[2]}}
        tasks = polypool.global_pool().options(name="megabytes")
        results = {submit}
        input()
        print(sum(len(each if type(each) is bytes else each.result()) >> 20 for each in results))"""
    reader = spawn(sys.executable, "-c", source, STALLS, log)
    eventually(lambda: server_stats()["queued"] == 250)
    with stopped(reader.pid):
        gate.open()
        eventually(log.exists)
        # Clients take turns, so all 250 would be through by the end of these.
        for _ in range(300):
            pool.run(STALLS)
        assert log.stat().st_size < 32
        assert int(status_of(server_stats()["server"], "VmHWM")) < 128 << 10
    assert reader.communicate("\n") == ("1000\n", "")


# ---- The server ----


def test_deadlines_hold_while_the_server_is_stopped(client, gate):
    pool = client(1)
    running = pool.options(name="hold", timeout=1).submit(LUA, gate.path)
    gate.reached()
    with stopped(pool.stats()["server"]):
        waiting = pool.options(queue_timeout=0.1).submit(LUA)
        assert [each.exception().code for each in (running, waiting)] == ["TP_TIMEOUT"] * 2
        with fails("TP_TIMEOUT"):
            pool.run(LUA, timeout=0.1)
    assert pool.run(LUA, 1) == 1


@pytest.mark.parametrize("policy", ["abort", "wait", "caller_run"])
def test_node_never_blocks_on_a_stopped_server(spawn, policy):
    source = """
        const [script, discardPolicy] = process.argv.slice(1);
        const pool = new (require('polypool').Pool)({ shared: 'test', maxWork: 4, discardPolicy });
        pool.run(script, 'warm').then(console.log);
        process.stdin.once('data', () => {
          pool.run(script, 'x'.repeat(1 << 20)).then((text) => console.log(text.length));
          setTimeout(console.log, 50, 'the loop turns');
        });"""
    host = spawn("node", "-e", source, JS, policy)
    assert host.stdout.readline() == "warm\n"
    with stopped(server_stats()["server"]):
        print(file=host.stdin, flush=True)
        assert host.stdout.readline() == "the loop turns\n"
    assert host.communicate() == (f"{1 << 20}\n", "")


@pytest.mark.parametrize("lost", ["socket", "directory"])
def test_the_name_recovers_from_deletion(client, folder, lost):
    first = client(1)
    server = first.stats()["server"]
    if lost == "socket":
        (folder / "test.sock").unlink()
    else:
        shutil.rmtree(folder)
    assert client(1).run(LUA, 1) == 1 and first.run(LUA, 2) == 2
    serving = server_stats()["server"]
    first.shutdown()
    subprocess.run(["polypool", "stop"], check=True)
    wait_for_exit(serving)
    if serving != server:
        os.kill(server, signal.SIGTERM)


@pytest.mark.parametrize("lost", ["socket", "directory"])
def test_stop_finds_a_server_whose_socket_was_deleted(spawn, folder, lost):
    server = spawn("polypool", "serve")
    eventually(server_stats)
    if lost == "socket":
        (folder / "test.sock").unlink()
    else:
        shutil.rmtree(folder)
    eventually(server_stats)
    subprocess.run(["polypool", "stop"], check=True)
    assert server.wait() == 0


def test_a_server_never_unlinks_anothers_socket(spawn, folder):
    server = spawn("polypool", "serve")
    eventually(server_stats)
    paths = list(folder.glob("*.sock"))
    with stopped(server.pid):
        for path in paths:
            path.unlink()
            with socket.socket(socket.AF_UNIX) as another:
                another.bind(str(path))
        server.terminate()
    assert server.wait() == 0
    assert paths and all(path.is_socket() for path in paths)


def test_a_client_leaves_another_releases_server_alone_and_gets_its_own(client, folder):
    folder.mkdir(0o700)
    with socket.socket(socket.AF_UNIX) as listener, open(folder / "test.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        listener.bind(str(folder / "test.sock"))
        listener.listen()
        inode = (folder / "test.sock").stat().st_ino

        def greet():
            while True:
                try:
                    with listener.accept()[0] as connection:
                        connection.sendall(connection.recv(8)[:4] + struct.pack("I", 999))
                except ConnectionError:
                    continue
                except OSError:
                    return

        threading.Thread(target=greet, daemon=True).start()
        assert [client(1).run(LUA, name="count") for _ in range(2)] == [1, 2]
        server = server_stats()["server"]
        subprocess.run(["polypool", "stop"], check=True)
        wait_for_exit(server)
        assert (folder / "test.sock").stat().st_ino == inode
        listener.shutdown(socket.SHUT_RDWR)


def test_the_log_stays_bounded(client, folder):
    pool = client(1)
    pool.run(STALLS, 40, name="print_megabytes")
    eventually(lambda: sum(file.stat().st_size for file in folder.glob("*.log*")) <= 16 << 20)
    pool.run(LUA, 1, name="chatter")
    assert Path(server_stats()["log"]).read_bytes().endswith(b"no newline")
