"""The shared pool."""

import json
import subprocess
from pathlib import Path

import pytest

from hosts import Host
from support import JS, LUA, PYTHON, eventually, fails
from windows.common import SCRIPTS, output_of
from windows.objects import Process


@pytest.fixture(autouse=True)
def shared(runtime_dir, monkeypatch):
    monkeypatch.setenv("POLYPOOL_SHARED", "test")


def stats():
    return json.loads(output_of("polypool", "stats", "--json", "--shared", "test"))


def test_two_hosts_use_the_same_workers_and_the_server_outlives_its_starter(spawn):
    node, python = Host(spawn, "node"), Host(spawn, "python")
    for count, host in enumerate([node, python, node], 1):
        assert [host.run(script, "count") for script in (JS, PYTHON, LUA)] == [count] * 3
    # Its pipes end with it, so the server has inherited none.
    assert node.process.communicate() == ("", "")
    assert python.run(LUA, "count") == 4


def test_a_killed_client_loses_only_its_own_tasks(spawn, gate):
    victim, other = Host(spawn, "python"), Host(spawn, "node")
    victim.send(SCRIPTS["lua"], "wait", gate.path)
    worker = gate.visitor()
    victim.process.kill()
    worker.wait()
    assert other.run(LUA, "add", {"a": 1, "b": 2}) == 3


def test_a_killed_server_takes_its_workers_and_is_replaced(new_private_pool, gate):
    pool = new_private_pool(shared="test")
    future = pool.options(name="wait").submit(SCRIPTS["lua"], gate.path)
    worker = gate.visitor()
    Process(stats()["server"]).kill()
    with fails("TP_DISCONNECTED"):
        future.result()
    worker.wait()
    assert pool.run(LUA, 7) == 7


def test_stop_ends_the_server_and_its_workers(new_private_pool):
    assert new_private_pool(shared="test").run(LUA, 7) == 7
    processes = [Process(pid) for pid in (stats()["server"], *stats()["pids"])]
    output_of("polypool", "stop", "--shared", "test")
    for process in processes:
        process.wait()
    assert subprocess.run(["polypool", "stats", "--shared", "test"]).returncode != 0


@pytest.mark.parametrize(
    ("name", "source"),
    [("answer.js", "module.exports = () => {}"), ("answer.py", "main = lambda _: {}")],
)
def test_a_new_client_gets_the_code_now_on_disk(new_private_pool, tmp_path, name, source):
    for answer in (1, 22):
        (tmp_path / name).write_text(source.format(answer))
        assert new_private_pool(shared="test").run(tmp_path / name, None) == answer


def test_a_server_makes_its_files_again(spawn, runtime_dir):
    host = Host(spawn, "python")
    assert host.run(LUA, "count") == 1
    doors = list(Path(runtime_dir).glob("polypool/*.sock"))
    assert doors
    for door in doors:
        door.unlink()
    eventually(lambda: all(door.exists() for door in doors))
    assert Host(spawn, "node").run(LUA, "count") == 2
