"""Both hosts with every language."""

import subprocess
import sys

import pytest

from hosts import FOLDER as HOSTS
from hosts import Host
from support import TASKS
from windows.common import FOLDER, ODD_NAME, each_host, each_script, output_of

UTF8 = {"encoding": "utf-8"}


@pytest.fixture(autouse=True)
def python_hosts_read_utf8(monkeypatch):
    monkeypatch.setenv("PYTHONUTF8", "1")


@each_host
def test_results_and_failures(spawn, host):
    host = Host(spawn, host, **UTF8)
    for script in TASKS.values():
        assert host.run(script, "add", {"a": 2, "b": 3}) == 5
        for path, name, arg, code, message in [
            (script, "fail", ODD_NAME, "TP_SCRIPT_ERROR", ODD_NAME),
            (script, "absent", None, "TP_LOAD_FAILED", f"cannot load {script}"),
            (f"absent{script.suffix}", "add", None, "TP_LOAD_FAILED", f"absent{script.suffix}"),
            (script, "unsendable", None, "TP_BAD_VALUE", "result.items["),
            (script, "exit", 3, "TP_WORKER_DIED", "exited with code 3"),
        ]:
            outcome = host.send(path, name, arg).outcome()
            assert outcome[0] == code and message in outcome[1], outcome
        assert host.run(script, "add", {"a": 1, "b": 1}) == 2
    assert host.process.communicate() == ("", "")
    assert host.process.returncode == 0


@each_host
@each_script
def test_a_killed_worker_costs_one_task_and_a_killed_host_leaves_no_orphan(
    spawn, host, script, gates
):
    host = Host(spawn, host, **UTF8)
    first, second, third = gates(), gates(), gates()
    host.send(script, "wait", first.path)
    first.visitor().kill()
    assert host.outcome()[0] == "TP_WORKER_DIED"

    host.send(script, "wait", second.path)
    worker = second.visitor()
    second.open()
    assert host.value() == "released"

    host.send(script, "subprocess", third.path)
    grandchild = third.visitor()
    assert worker.is_running() and grandchild.pid != worker.pid
    host.process.kill()
    worker.wait()
    grandchild.wait()


@each_script
def test_what_a_script_prints_reaches_the_hosts_streams(spawn, script):
    host = Host(spawn, "node", **UTF8).send(script, "say", ODD_NAME)
    printed, errors = host.process.communicate()
    assert (printed.splitlines()[0], errors) == (ODD_NAME, ODD_NAME + "\n")


@pytest.mark.parametrize("command", [["node", "share.js"], [sys.executable, "share.py"]])
@pytest.mark.parametrize("suffix", ["js", "py", "lua"])
def test_shared_values(command, suffix):
    script = HOSTS.parent / "scripts" / f"shares.{suffix}"
    lines = output_of(*command, script, "5555555", cwd=HOSTS, input="\n").splitlines()
    assert lines[:3] == ["7 table 5555555 1 2", "8 table 5555555 1 2", "41" + " 1" * 99]
    assert "closed" in lines[3]


def test_the_node_host():
    output_of("node", FOLDER / "node_host.js")


@pytest.mark.parametrize("handles", [False, True])
def test_ctrl_c_interrupts_the_host_and_passes_its_workers_by(spawn, gate, handles):
    program = FOLDER / "programs" / "ctrl_c.py"
    # A console of its own, which is all that its Ctrl-C reaches.
    host = spawn(
        sys.executable, program, gate.path, str(handles), creationflags=subprocess.CREATE_NO_WINDOW
    )
    worker = gate.visitor()
    print(file=host.stdin, flush=True)
    if handles:
        assert host.stdout.readline() == "interrupted\n"
        gate.open()
        assert host.communicate() == ("released\n", "")
    else:
        assert "KeyboardInterrupt" in host.stderr.read()
        worker.wait()
