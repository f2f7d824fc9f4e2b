"""One pool for many processes. tests/python runs the pool's own rules on it too."""

import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import threading
from pathlib import Path

import pytest

import polypool
from hosts import LIBRARY_HOSTS, Host
from support import LUA, PYTHON, ROOT, TASKS, eventually, fails, wait_for_exit


@pytest.fixture(autouse=True)
def folder(runtime_dir, monkeypatch):
    monkeypatch.setenv("POLYPOOL_SHARED", "test")
    return Path(runtime_dir) / "polypool"


@pytest.fixture
def client(new_private_pool):
    return lambda *args, **options: new_private_pool(*args, shared="test", **options)


def stats():
    done = subprocess.run(["polypool", "stats", "--json"], capture_output=True)
    return json.loads(done.stdout) if done.returncode == 0 else None


@pytest.fixture
def serve(spawn):
    def start(*flags):
        server = spawn("polypool", "serve", *flags)
        eventually(stats)
        return server

    return start


def test_four_hosts_share_two_slots_and_the_same_workers(spawn, serve, gates):
    serve("--core-workers", "2")
    hosts = [Host(spawn, name) for name in LIBRARY_HOSTS]
    for script in TASKS.values():
        held = [gates() for _ in hosts]
        for host, gate in zip(hosts[:2], held, strict=False):
            host.send(script, "hold", gate.path), gate.reached()
        for host, gate in zip(hosts[2:], held[2:], strict=True):
            host.send(script, "hold", gate.path)
        eventually(lambda: stats()["queued"] == 2)
        assert stats()["running"] == 2
        held[0].open(), held[1].open()
        held[2].reached(), held[3].reached()
        held[2].open(), held[3].open()
        pids = [host.value() for host in hosts]
        assert set(pids[:2]) == set(pids[2:]) and pids[0] != pids[1]
    assert sorted(stats()["clients"]) == sorted(host.process.pid for host in hosts)


def test_twenty_clients_at_once_get_one_detached_server(spawn):
    hosts = [Host(spawn, "c") for _ in range(20)]
    for host in hosts:
        host.send(LUA, "pid")
    assert {host.value() for host in hosts} <= set(stats()["pids"])
    server = stats()["server"]
    assert len(stats()["clients"]) == 20
    assert os.getsid(server) == server and os.readlink(f"/proc/{server}/cwd") == "/"
    for host in hosts:
        assert host.process.communicate() == ("", "")  # the server holds none of their pipes
    assert "workers      lua" in subprocess.check_output(["polypool", "stats"], text=True)
    subprocess.run(["polypool", "stop"], check=True)
    assert stats() is None
    wait_for_exit(server)


def test_a_server_exits_after_its_last_client(serve, client, folder):
    server = serve("--linger", "2")
    client().shutdown()
    assert server.wait() == 0 and not (folder / "test.sock").exists()


def test_sigterm_drains(serve, client, gate, spawn):
    server, pool = serve("--core-workers", "1"), client()
    assert "has a server already" in spawn("polypool", "serve").communicate()[1]
    futures = [pool.options(name="hold").submit(LUA, gate.path), pool.submit(LUA, 1)]
    gate.reached()
    assert pool.stats()["queued"] == 1
    server.terminate()
    eventually(lambda: pool.options(queue_timeout=0).submit(LUA).exception().code == "TP_CLOSED")
    gate.open()
    assert futures[1].result() == 1 and server.wait() == 0


def test_a_client_that_asks_for_another_size_is_warned(client, spawn):
    client(1), client(1), client()
    with pytest.warns(RuntimeWarning, match="1 core workers"):
        client(3)
    node = spawn("node", "-e", "new (require('polypool').Pool)({ shared: 'test', coreWorkers: 3 })")
    lua = spawn("lua5.4", "-e", "require('polypool').new { shared = 'test', core_workers = 3 }")
    assert all("other settings" in host.communicate()[1] for host in (node, lua))


def test_a_script_runs_in_its_submitters_surroundings(spawn, serve, tmp_path):
    serve("--core-workers", "1")
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    (tmp_path / "prefix.py").write_text("import sys\ndef main(_): return sys.prefix")
    first = Host(spawn, "c", env=os.environ | {"WHO": "first", "NODE_APP_INSTANCE": "1"})
    twin = Host(spawn, "lua", env=os.environ | {"WHO": "first", "NODE_APP_INSTANCE": "2"})
    other = Host(spawn, "c", env=os.environ | {"VIRTUAL_ENV": str(tmp_path / "env")}, cwd=tmp_path)
    assert [host.run(PYTHON, "count") for host in (first, twin, other)] == [1, 2, 1]
    assert [host.run(PYTHON, "env", "WHO") for host in (first, other)] == ["first", None]
    assert first.run(PYTHON, "env", "NODE_APP_INSTANCE") is None
    assert other.run(PYTHON, "cwd") == str(tmp_path)
    assert other.run("prefix.py", "main") == str(tmp_path / "env")


def test_the_variables_to_ignore_are_settable_and_idle_workers_bounded(client, monkeypatch):
    for number in range(12):
        monkeypatch.setenv("INDEX", str(number))
        assert client(1, ignore_env=["INDEX"]).run(LUA, name="count") == number + 1
        assert client(1).run(LUA, name="count") == 1
    eventually(lambda: stats()["workers"]["lua"] <= 8)


def test_a_new_client_gets_the_edited_script(client, tmp_path):
    script = tmp_path / "version.lua"
    for version in (1, 2, 3):
        script.write_text(f"return function() return {version} end")
        assert client(1).run(script) == version


def test_what_scripts_print_goes_to_the_log(client):
    client().run(LUA, 1, name="chatter")
    assert Path(stats()["log"]).read_text() == "x" * 99 + "\nno newline"


def test_a_flood_holds_up_nobody(client, gate):
    flooder, other = client(1), client(1)
    flooder.options(name="hold").submit(LUA, gate.path)
    gate.reached()
    flood = flooder.options(name="count").map(LUA, [None] * 100_000)
    eventually(lambda: flooder.stats()["queued"] == 100_000)
    single = other.options(name="count").submit(LUA)
    eventually(lambda: stats()["queued"] == 100_001)
    gate.open()
    assert single.result() == 1
    assert sum(1 for _ in flood) == 100_000


def test_a_client_that_stops_reading_or_dies_harms_nobody(spawn, client, gate):
    pool = client(2)
    source = """if True:
        import os, polypool, signal, sys
        pool = polypool.global_pool()
        pool.options(name="hold").submit(sys.argv[1], sys.argv[2])
        unread = pool.map(sys.argv[1], [bytes(20_000)] * 2000)
        os.kill(os.getpid(), signal.SIGSTOP)"""
    stuck = spawn(sys.executable, "-c", source, LUA, gate.path)
    os.waitpid(stuck.pid, os.WUNTRACED)
    gate.reached()
    assert list(pool.map(LUA, range(1000))) == list(range(1000))
    stuck.kill()
    gate.abandoned()


def test_nested_tasks_borrow_the_one_slot_up_to_eight_deep(client, tmp_path):
    script = tmp_path / "nest.lua"
    script.write_text("""return function(arg)
        if arg.levels == 0 then return "bottom" end
        return require("polypool").run(arg.script, { script = arg.script, levels = arg.levels - 1 })
    end""")
    pool = client(1)
    assert pool.run(script, {"script": str(script), "levels": 8}) == "bottom"
    with fails("TP_SCRIPT_ERROR", "nest only 8 deep"):
        pool.run(script, {"script": str(script), "levels": 9})


def test_when_the_server_dies_tasks_end_and_the_next_reconnects(client, gate, folder):
    pool = client(1)
    futures = [pool.options(name="hold").submit(LUA, gate.path), pool.submit(LUA)]
    gate.reached()
    os.kill(pool.stats()["server"], signal.SIGKILL)
    assert [future.exception().code for future in futures] == ["TP_DISCONNECTED"] * 2
    gate.abandoned()
    assert (folder / "test.sock").exists()
    assert pool.run(LUA, 1) == 1


def test_a_forked_client_reconnects(spawn):
    source = """if True:
        import os, polypool, sys
        pool = polypool.Pool(1, shared="test")
        print(pool.run(sys.argv[1], name="count"), flush=True)
        if os.fork():
            os.wait()
        print(pool.options(name="count").submit(sys.argv[1]).result())"""
    assert spawn(sys.executable, "-W", "ignore", "-c", source, LUA).communicate() == (
        "1\n2\n3\n",
        "",
    )


@pytest.mark.parametrize("name", ["", "../out", "a/b", ".hidden", "-flag", "x" * 49])
def test_a_name_cannot_leave_the_directory(name):
    with fails("TP_INVALID", "name must be"):
        polypool.Pool(shared=name)


def test_a_directory_that_others_can_reach_is_refused(folder, tmp_path):
    folder.mkdir(0o755)
    folder.chmod(0o755)
    with fails("TP_INVALID", "mode must be 0700"):
        polypool.Pool(shared="test")
    folder.rmdir()
    folder.symlink_to(tmp_path)
    with fails("TP_INVALID", "not a directory"):
        polypool.Pool(shared="test")
    folder.unlink()
    folder.mkdir(0o700)
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    subprocess.run([*as_root, "chown", "65534", folder], check=True)
    with fails("TP_INVALID", "another user owns it"):
        polypool.Pool(shared="test")
    folder.rmdir()


def test_a_protocol_mismatch_names_both_versions(folder):
    folder.mkdir(0o700)
    layout = (ROOT / "core/channel/layout.hpp").read_text()
    (version,) = re.findall(r"kProtocolVersion = (\d+)", layout)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / f"test@{version}.sock"))
        listener.listen()

        def greet():
            with listener.accept()[0] as connection:
                connection.sendall(connection.recv(8)[:4] + struct.pack("I", 999))

        threading.Thread(target=greet, daemon=True).start()
        with fails("TP_DISCONNECTED", r"protocol 999 and this client \d+"):
            polypool.Pool(shared="test")


def test_a_malformed_greeting_drops_that_client_only(client, folder):
    pool = client()
    with socket.socket(socket.AF_UNIX) as stranger:
        stranger.connect(str(folder / "test.sock"))
        stranger.sendall(b"nonsense")
        assert stranger.recv(8) == b""
    assert pool.run(LUA, 1) == 1
