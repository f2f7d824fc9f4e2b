"""A map sends batches, and each item is still a task of its own."""

import json
import os
import random
import signal
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from hosts import FOLDER
from support import TASKS, eventually, wait_for_exit

HOSTS = {
    "node": ["node", FOLDER / "map.js"],
    "python": [sys.executable, FOLDER / "map.py"],
    "lua": ["lua5.4", FOLDER / "map.lua"],
    "cli": ["bash", FOLDER / "map.sh"],
}
JS, PYTHON, LUA = (FOLDER.parent / "scripts" / f"items.{end}" for end in ("js", "py", "lua"))
# Enough for batches to have grown before the first planned fault.
COUNT = 3000

each_script = pytest.mark.parametrize("script", [JS, PYTHON, LUA], ids=["js", "py", "lua"])


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log").touch()
    return tmp_path / "log"


@pytest.fixture(params=["private", "shared"])
def kind(request, runtime_dir, monkeypatch):
    if request.param == "shared":
        monkeypatch.setenv("POLYPOOL_SHARED", "test")


def data_for(log, plan):
    return {"log": str(log), "plan": {f"item {n}": action for n, action in plan.items()}}


def started(log):
    return [int(n) for n in log.read_text().split()]


def check(host, script, log, plan, *, failures, reruns=(), timeout=30, retries=0):
    arguments = [COUNT, json.dumps(data_for(log, plan)), timeout, retries]
    output = subprocess.check_output([*HOSTS[host], script, *map(str, arguments)], text=True)
    assert output.split() == [failures.get(n, str(2 * n)) for n in range(COUNT)]
    assert Counter(started(log)) == Counter([*range(COUNT), *reruns])


@pytest.mark.parametrize("host", HOSTS)
@each_script
def test_a_crash_costs_only_its_item(kind, host, script, log):
    plan = {1500: "die", 1501: "die", 1502: "throw", 2222: "throw", COUNT - 1: "die"}
    codes = {"die": "TP_WORKER_DIED", "throw": "TP_SCRIPT_ERROR"}
    check(host, script, log, plan, failures={n: codes[action] for n, action in plan.items()})


PAIRS = [("node", LUA), ("python", JS), ("lua", PYTHON), ("cli", LUA)]


@pytest.mark.parametrize("host, script", PAIRS, ids=HOSTS)
def test_each_item_has_its_own_retries(kind, host, script, log):
    plan = {1500: "die once", 1501: "die once", 1503: "die", 1504: "die once"}
    check(host, script, log, plan, failures={1503: "TP_WORKER_DIED"}, reruns=plan, retries=1)


@pytest.mark.parametrize("host, script", PAIRS[:2], ids=["node", "python"])
def test_each_item_has_its_own_timeout(kind, host, script, log):
    plan = dict.fromkeys(range(1500, 1524), "dawdle") | {1512: "hang"}
    check(host, script, log, plan, failures={1512: "TP_TIMEOUT"}, timeout=1)


@each_script
def test_no_item_runs_twice_under_kills_from_outside(new_pool, script, log):
    pool = new_pool(2, worker_data=data_for(log, {}))
    count, chance, kills, failed = 30_000, random.Random(1), 0, []
    moments = set(chance.sample(range(count - 5000), 8))
    for position, value, error in pool.options(settle=True).map(script, range(count)):
        if error:
            assert error.code == "TP_WORKER_DIED"
            failed.append(position)
        else:
            assert value == 2 * position
        if position in moments and (pids := pool.stats()["pids"]):
            victim = chance.choice(pids)
            os.kill(victim, signal.SIGKILL)
            wait_for_exit(victim)
            eventually(lambda victim=victim: victim not in pool.stats()["pids"])
            kills += 1
            # Results may be far ahead of this loop, and a pool gives up if no new worker ever works.
            assert pool.run(TASKS["js"].with_suffix(script.suffix), 1, priority=1) == 1
    runs = Counter(started(log))
    assert position == count - 1 and len(failed) <= kills and max(runs.values()) == 1
    assert runs.keys() | failed == set(range(count))
    assert pool.stats()["completed"] == count + kills - len(failed)


@each_script
def test_a_slow_item_strands_none(new_pool, script, log, gate):
    pool = new_pool(2, worker_data=data_for(log, {1500: gate.path}))
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(lambda: list(pool.map(script, range(COUNT))))
        gate.reached()
        try:
            eventually(lambda: len(started(log)) == COUNT)
        finally:
            gate.open()
        assert results.result() == list(range(0, 2 * COUNT, 2))


def test_a_priority_task_waits_for_one_item(new_pool, log, gate):
    pool = new_pool(1, worker_data=data_for(log, {1500: gate.path}))
    results = pool.map(LUA, range(COUNT))
    gate.reached()
    urgent = pool.options(priority=1).submit(LUA, -1)
    eventually(lambda: pool.stats()["queued"] == COUNT - 1500)
    gate.open()
    assert urgent.result() == -2 and len(list(results)) == COUNT
    assert started(log) == [*range(1501), -1, *range(1501, COUNT)]


def test_another_client_waits_for_one_item(new_private_pool, runtime_dir, log, gate):
    data = data_for(log, {1500: gate.path})
    pool, other = (new_private_pool(1, shared="test", worker_data=data) for _ in range(2))
    results = pool.map(LUA, range(COUNT))
    gate.reached()
    single = other.submit(LUA, -1)
    eventually(lambda: other.stats()["queued"] >= 1)
    gate.open()
    assert single.result() == -2 and len(list(results)) == COUNT
    assert started(log).index(-1) == 1501
