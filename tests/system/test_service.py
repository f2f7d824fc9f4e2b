"""The examples of docs/service.md: a real HTTP server under load, watch mode, and tracing."""

import hashlib
import json
import os
import re
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from urllib.error import HTTPError
from urllib.request import ProxyHandler, build_opener

import pytest

from support import ROOT, eventually, wait_for_exit

EXAMPLES = ROOT / "examples"

# The version is in a file that the script imports, which is the harder one to notice.
HANDLER = """
const fs = require('node:fs');
const version = require('./version.js');
module.exports = (url) => {
  const gate = new URL(url, 'http://localhost').searchParams.get('gate');
  if (gate) {
    fs.writeFileSync(`${gate}.pid`, String(process.pid));
    fs.readFileSync(gate);
  }
  return { version, pid: process.pid };
};
"""


def get(url):
    try:
        with build_opener(ProxyHandler({})).open(url) as response:
            return json.load(response)
    except HTTPError as failure:
        with failure:
            return json.load(failure)


def replace(path, text):
    """In one step, as a worker may start at any time."""
    draft = path.with_suffix(".draft")
    draft.write_text(text)
    draft.replace(path)


@dataclass
class Server:
    process: subprocess.Popen
    url: str

    def reload(self):
        self.process.send_signal(signal.SIGHUP)
        return self.process.stdout.readline().strip()


class Load:
    """Clients that never pause. An answer is kept with the least version due when it was asked."""

    def __init__(self, url):
        self.url = url
        self.version = 1
        self.answers = []
        self.is_over = threading.Event()
        self.clients = []

    def ask_until_over(self):
        while not self.is_over.is_set():
            version = self.version
            self.answers.append((version, get(self.url)))

    def go_on(self):
        goal = len(self.answers) + 100
        eventually(lambda: len(self.answers) >= goal or any(one.done() for one in self.clients))

    def failures(self):
        return [answer for _, answer in self.answers if "version" not in answer]

    def stale(self):
        return [(due, answer) for due, answer in self.answers if answer.get("version", due) < due]


@contextmanager
def load_on(server):
    load = Load(server.url)
    with ThreadPoolExecutor(4) as threads:
        load.clients = [threads.submit(load.ask_until_over) for _ in range(4)]
        try:
            load.go_on()
            yield load
            load.go_on()
        finally:
            load.is_over.set()
    for client in load.clients:
        client.result()


@pytest.fixture
def release(tmp_path):
    return lambda version: replace(tmp_path / "version.js", f"module.exports = {version};")


@pytest.fixture
def start_server(tmp_path, runtime_dir, spawn, release):
    shutil.copy(EXAMPLES / "service" / "server.js", tmp_path)
    (tmp_path / "handler.js").write_text(HANDLER)
    release(1)

    def start(**variables):
        command = ["node", tmp_path / "server.js", "0"]
        process = spawn(*command, env={**os.environ, **variables}, stderr=None)
        return Server(process, process.stdout.readline().strip())

    return start


@contextmanager
def held_request(server, gate):
    """Gives the pid of the worker that is running it, and its future answer."""
    with ThreadPoolExecutor(1) as thread:
        answer = thread.submit(get, f"{server.url}/?gate={gate.path}")
        gate.reached()
        try:
            with open(f"{gate.path}.pid") as file:
                pid = int(file.read())
            yield pid, answer
        finally:
            gate.close()


def kill_workers(server, load, gates):
    """One that is in a request for sure, and then whichever answered last. Gives their pids."""
    with held_request(server, gates()) as (busy, answer):
        os.kill(busy, signal.SIGKILL)
        assert answer.result() == {"code": "TP_WORKER_DIED", "pid": busy}
    load.go_on()
    other = get(server.url)["pid"]
    os.kill(other, signal.SIGKILL)
    wait_for_exit(other)
    load.go_on()
    return [busy, other]


def check_only_killed_failed(load, killed):
    assert load.stale() == []
    excused = [{"code": "TP_WORKER_DIED", "pid": pid} for pid in killed]
    for failure in load.failures():
        assert failure in excused
        excused.remove(failure)


@pytest.mark.parametrize("variables", [{}, {"POOL": "web"}], ids=["private", "shared"])
def test_reloads_and_kills_under_load(start_server, release, gates, variables):
    server = start_server(**variables)
    with load_on(server) as load:
        release(2)
        assert server.reload() == "reloaded"
        load.version = 2
        load.go_on()

        release("not JavaScript")
        assert server.reload() == "still on the old code: TP_LOAD_FAILED"
        load.go_on()
        assert load.failures() == []

        release(3)
        assert server.reload() == "reloaded"
        load.version = 3
        killed = kill_workers(server, load, gates)
    check_only_killed_failed(load, killed)
    assert {answer.get("version") for _, answer in load.answers} >= {1, 2, 3}


def test_a_deploy_and_kills_under_load(start_server, release, gates):
    old = start_server(POOL="web")
    with load_on(old) as old_load:
        release(2)
        new = start_server(POOL="web")
        assert get(new.url)["version"] == 2
        with load_on(new) as new_load:
            old_load.go_on()
    assert old_load.failures() == new_load.failures() == []
    assert {answer["version"] for _, answer in new_load.answers} == {2}

    with load_on(new) as load:
        load.version = 2
        old.process.terminate()
        assert old.process.wait() == 0
        killed = kill_workers(new, load, gates)
    check_only_killed_failed(load, killed)


def test_a_request_outlives_sigterm_to_every_process(start_server, gate):
    server = start_server()
    with held_request(server, gate) as (worker, answer):
        os.kill(worker, signal.SIGTERM)
        server.process.terminate()
        gate.open()
        assert answer.result() == {"version": 1, "pid": worker}
    assert server.process.wait() == 0


def test_the_example_as_it_is(spawn):
    url = spawn("node", EXAMPLES / "service" / "server.js", "0").stdout.readline().strip()
    digest = hashlib.scrypt(b"/a", salt=b"example", n=16384, r=8, p=1, dklen=16)
    assert get(f"{url}/a") == {"digest": digest.hex()}


def test_watch_mode(spawn, tmp_path, release):
    release(1)
    (tmp_path / "task.js").write_text("const v = require('./version.js'); module.exports = () => v")
    lines = spawn("node", EXAMPLES / "watch" / "main.mjs", tmp_path / "task.js", stderr=None).stdout
    assert lines.readline() == "1\n"
    release(2)
    assert "2\n" in lines
    release("not JavaScript")
    assert "still on the old code\n" in lines
    assert lines.readline() == "2\n"
    release(3)
    assert "3\n" in lines


def test_a_python_span_is_the_child_of_a_node_span():
    printed = subprocess.check_output(["node", EXAMPLES / "opentelemetry" / "main.js"], text=True)
    requests = re.findall(r"^request (.*): trace (\w{32}), span (\w{16})$", printed, re.M)
    counts = re.findall(r"^count (.*): trace (\w{32}), child of (\w{16})$", printed, re.M)
    assert sorted(counts) == sorted(requests)
    assert len({trace for _, trace, _ in requests}) == 2
