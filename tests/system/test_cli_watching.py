"""What the command shows of a pool, and what it does to a shared one."""

import json
import os
import pty
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import LUA, eventually

LOGGED = Path(__file__).parent / "scripts" / "logged.py"


def cli(*arguments):
    return subprocess.check_output(["polypool", *arguments], text=True)


def status_of(*arguments):
    done = subprocess.run(["polypool", *arguments], capture_output=True, text=True)
    return done.returncode, done.stderr


@pytest.fixture
def shared(runtime_dir, monkeypatch):
    monkeypatch.setenv("POLYPOOL_SHARED", "watched")


def test_reload(shared, tmp_path):
    script = tmp_path / "version.lua"
    script.write_text("return function() return 1 end")
    assert cli("run", script, "-j1") == "1\n"
    (before,) = json.loads(cli("stats", "--json"))["pids"]
    assert cli("reload") == ""
    eventually(lambda: before not in json.loads(cli("stats", "--json"))["pids"])
    assert json.loads(cli("stats", "--json"))["worker_exits"] == {"reload": 1}


def test_reload_reports_code_that_does_not_load(shared, spawn, tmp_path):
    script = tmp_path / "version.lua"
    script.write_text("return function() return 1 end")
    client = spawn("polypool", "map", script, "--preload", script, "-j1")

    def version():
        print("null", file=client.stdin, flush=True)
        return int(client.stdout.readline())

    assert version() == 1
    script.write_text("error 'broken deploy'")
    status, errors = status_of("reload")
    assert status == 1 and "broken deploy" in errors and version() == 1
    script.write_text("return function() return 2 end")
    cli("reload")
    assert version() == 2


@pytest.mark.parametrize("command", [["reload"], ["top"], ["stats", "--prometheus"]], ids=str)
def test_no_server(shared, command):
    status, errors = status_of(*command)
    assert status == 1 and "TP_DISCONNECTED" in errors


def test_broadcast(shared):
    assert status_of("run", LUA, "--broadcast", "-j1") == (
        0,
        "polypool: no live worker could run it\n",
    )
    worker = cli("run", LUA, "--name", "pid", "-j1")
    assert cli("run", LUA, "--name", "pid", "--broadcast") == worker


def test_a_replay_outlives_its_command_and_a_reload(shared, tmp_path):
    script = tmp_path / "setting.lua"
    script.write_text(
        "local kept\nreturn { set = function(x) kept = x end, main = function() return kept end }"
    )
    assert cli("run", script, "-j1") == "null\n"
    cli("run", script, "7", "--name", "set", "--broadcast", "--replay")
    cli("reload")
    assert cli("run", script) == "7\n"


def test_each_option_of_users_has_a_flag_and_plumbing_has_none():
    def flags(command):
        return set(re.findall(r"--([a-z-]+)", cli("help", command)))

    of_tasks = {"worker-limit", "context", "trace", "env", "exec-argv", "drain-on-sigterm"}
    of_starting = {"start-method", "start-timeout", "preload-modules", "min-workers"}
    assert of_tasks | of_starting <= flags("run") & flags("map")
    assert {"broadcast", "replay"} <= flags("run") - flags("map")
    assert not {"output", "logs", "alias", "isolation"} & (flags("run") | flags("map"))


def test_prometheus(shared, tmp_path):
    odd = tmp_path / 'a "quoted\\ \n name.lua'
    odd.symlink_to(LUA)
    cli("run", odd, "-j1")
    cli("run", LUA, "1", "--name", "picky")
    status_of("run", LUA, "3", "--name", "picky")
    status_of("run", LUA, "3", "--name", "exit")
    text = cli("stats", "--prometheus")
    checked = subprocess.run(
        ["promtool", "check", "metrics"], input=text, text=True, capture_output=True
    )
    assert (checked.returncode, checked.stdout, checked.stderr) == (0, "", "")
    samples = dict(re.findall(r"^polypool_(.*) (\S+)$", text.replace('pool="watched",', ""), re.M))
    picky = f'{{script="{LUA}",function="picky"}}'
    assert samples['tasks_total{status="TP_OK"}'] == "2"
    assert samples['tasks_total{status="TP_TIMEOUT"}'] == "0"
    assert samples['worker_exits_total{reason="crash"}'] == "1"
    assert (
        samples["script_completed_total" + picky] == samples["script_failed_total" + picky] == "1"
    )
    assert 0 < float(samples["script_run_seconds_total" + picky]) < 60
    assert re.search(r"^tasks.lua:picky +1 +1 ", cli("stats"), re.M)


def test_top(shared, spawn, gate):
    client = spawn("polypool", "map", LUA, "--lines", "--name", "hold", "-j1", "--window", "3")
    print(gate.path, LUA, LUA, sep="\n", file=client.stdin, flush=True)
    gate.reached()
    eventually(lambda: "queued 2  running 1  completed 0" in cli("top", "-n1"))
    (worker,) = json.loads(cli("stats", "--json"))["pids"]
    frame = cli("top", "-n1")
    assert re.search(rf"^\d+ +{worker} +lua +busy +\S+ +0 +tasks.lua:hold$", frame, re.M)
    assert re.search(rf"^{client.pid} +3$", frame, re.M) and "\033" not in frame

    terminal, other_end = pty.openpty()
    spawn("polypool", "top", "--delay", "20ms", stdout=other_end)
    shown = os.read(terminal, 4096)
    gate.open()
    while not re.search(rb"\033\[H.*completed 3 \([\d.]+/s\).* idle ", shown, re.S):
        shown += os.read(terminal, 4096)
    os.close(terminal)
    os.close(other_end)


@pytest.mark.parametrize("flags", [[], ["--shared", "map"]], ids=["private", "shared"])
def test_map_groups_what_tasks_print(runtime_dir, spawn, gates, tmp_path, flags):
    first, second = gates(), gates()
    process = spawn("polypool", "map", LOGGED, "--group", "-j2", "--env", "LOG=/dev/null", *flags)
    for n, gate in enumerate([first, second]):
        print(json.dumps({"n": n, "says": "ab"[n], "gate": gate.path}), file=process.stdin)
    process.stdin.flush()
    first.reached()
    second.open()
    assert sorted(process.stderr.readline() for _ in range(2)) == ["[2] b 1\n", "[2] b 2\n"]
    first.open()
    output, errors = process.communicate()
    assert (output, sorted(errors.splitlines())) == ("0\n10\n", ["[1] a 1", "[1] a 2"])


def test_map_groups_quick_tasks_too():
    tasks = "".join(json.dumps({"n": n, "says": n}) + "\n" for n in range(1, 501))
    command = ["polypool", "map", LOGGED, "--group", "--env", "LOG=/dev/null"]
    errors = subprocess.run(command, input=tasks, capture_output=True, text=True).stderr
    lines = errors.splitlines()
    groups = sorted(sorted(pair) for pair in zip(lines[::2], lines[1::2], strict=True))
    assert groups == sorted([f"[{n}] {n} 1", f"[{n}] {n} 2"] for n in range(1, 501))


def test_the_command_and_the_bindings_agree_on_where_the_library_is(tmp_path):
    library, include = cli("config", "--library").strip(), cli("config", "--include").strip()
    assert Path(library).is_file() and Path(include, "polypool_native.h").is_file()
    for command in [
        [sys.executable, "-c", "from polypool.paths import *; print(library, include)"],
        ["node", "-p", "Object.values(require('polypool/paths')).join(' ')"],
    ]:
        # In the checkout, Node would take the unbuilt sources for the package.
        assert subprocess.check_output(command, text=True, cwd=tmp_path) == f"{library} {include}\n"
