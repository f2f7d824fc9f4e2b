"""Dask on a pool, and polypool.dask on a real cluster of two workers on loopback."""

import contextlib
import os
import shutil
import signal
import time
from pathlib import Path

import dask
import dask.array
import dask.bag
import pytest
from distributed import Client, LocalCluster

import polypool
from polypool.dask import Script

FIXTURES = Path(__file__).parent / "scaling_out"
SQUARES = ["square.js", "square.py", "square.lua"]


@contextlib.contextmanager
def two_workers(folder):
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            scheduler_port=0,
            dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            local_directory=str(folder),
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client(tmp_path_factory):
    with two_workers(tmp_path_factory.mktemp("dask")) as client:
        yield client


def until(condition):
    deadline = time.monotonic() + 30
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def test_pool_is_a_dask_scheduler():
    total = dask.array.arange(1000, chunks=100).sum()
    with polypool.Pool(2) as pool:
        result, pid = dask.compute(total, dask.delayed(os.getpid)(), scheduler=pool)
        assert result == 499500
        assert pid in pool.stats()["pids"]


def test_script_runs_without_a_cluster():
    bag = dask.bag.from_sequence(range(6), npartitions=2).map(Script(FIXTURES / "square.lua"))
    assert bag.compute(scheduler="threads") == [0, 1, 4, 9, 16, 25]


@pytest.mark.parametrize("name", SQUARES)
def test_cluster_maps_a_script_that_only_the_client_had(client, tmp_path, name):
    square = Script(shutil.copy(FIXTURES / name, tmp_path))
    (tmp_path / name).unlink()
    assert client.gather(client.map(square, range(20))) == [n * n for n in range(20)]


def test_each_dask_worker_keeps_one_warm_interpreter(client):
    pid = Script(FIXTURES / "square.js", name="pid")
    pids = [
        {client.submit(pid, workers=[worker], pure=False).result() for _ in range(5)}
        for worker in client.nthreads()
    ]
    assert [len(own) for own in pids] == [1, 1]
    assert pids[0] != pids[1]


def test_files_travel_and_an_edit_takes_effect(client, tmp_path):
    (tmp_path / "tasks").mkdir()
    script = tmp_path / "tasks" / "scale é.js"
    script.write_text("module.exports = (n) => n * require('../factor.json');")
    futures = []
    for factor in (2, 3):
        (tmp_path / "factor.json").write_text(str(factor))
        futures.append(client.submit(Script(script, files=["../factor.json"]), 10))
    assert client.gather(futures) == [20, 30]


def test_errors_reach_the_client(client):
    with pytest.raises(ValueError, match="no ink"):
        client.submit(Script(FIXTURES / "jobs.py", name="fail"), "no ink").result()
    with pytest.raises(polypool.PoolError, match=r"square\.lua:1: attempt to mul") as failure:
        client.submit(Script(FIXTURES / "square.lua"), "text").result()
    assert failure.value.code == "TP_SCRIPT_ERROR"
    with pytest.raises(TimeoutError) as failure:
        client.submit(Script(FIXTURES / "jobs.py", name="hang", timeout=0.1)).result()
    assert failure.value.code == "TP_TIMEOUT"


def test_bad_files_fail_in_the_client():
    with pytest.raises(FileNotFoundError, match=r"absent\.js"):
        Script(FIXTURES / "square.js", files=["absent.js"])
    with pytest.raises(TypeError, match="list of paths"):
        Script(FIXTURES / "square.js", files="jobs.js")


def test_map_survives_a_killed_worker(tmp_path):
    def started():
        return dict(map(int, file.name.split("-")[1:]) for file in tmp_path.glob("started-*"))

    with two_workers(tmp_path / "dask") as client:
        victim = min(client.run(os.getpid).values())
        args = [{"folder": str(tmp_path), "n": n} for n in range(12)]
        futures = client.map(Script(FIXTURES / "gated.js"), args)
        its_interpreter = until(lambda: started().get(victim))
        os.kill(victim, signal.SIGKILL)
        until(lambda: not is_running(its_interpreter))
        (tmp_path / "open").touch()
        results = client.gather(futures)
    assert [result["square"] for result in results] == [n * n for n in range(12)]
    assert victim not in {result["host"] for result in results}
