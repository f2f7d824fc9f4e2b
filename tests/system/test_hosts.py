"""Every host with every language."""

import os
import signal
import socket
import sys

import pytest

from hosts import BUILT, LIBRARY_HOSTS, Host, each_host
from support import LUA, each_language, wait_for_exit


@each_host
@each_language
def test_results_and_failures(spawn, host, script):
    host = Host(spawn, host)
    assert host.run(script, "add", {"a": 2, "b": 3}) == 5
    for path, name, arg, code, message in [
        (script, "fail", "boom é", "TP_SCRIPT_ERROR", "boom é"),
        (script, "absent", None, "TP_LOAD_FAILED", f"cannot load {script}"),
        (f"absent{script.suffix}", "add", None, "TP_LOAD_FAILED", f"{os.getcwd()}/absent"),
        (script, "unsendable", None, "TP_BAD_VALUE", "result.items["),
        (script, "exit", 3, "TP_WORKER_DIED", "exited with code 3"),
        (script, "segfault", None, "TP_WORKER_DIED", "SIGSEGV"),
    ]:
        outcome = host.send(path, name, arg).outcome()
        assert outcome[0] == code and message in outcome[1], outcome
    assert host.run(script, "add", {"a": 1, "b": 1}) == 2
    assert host.process.communicate() == ("", "")
    assert host.process.returncode == 0


@each_language
def test_nothing_that_a_script_prints_is_lost_on_a_full_non_blocking_socket(spawn, script):
    ours, theirs = socket.socketpair()
    with ours, ours.makefile() as output:
        with theirs:
            theirs.setblocking(False)
            theirs.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
            source = "import polypool, sys; sys.exit(polypool.run(sys.argv[1], 5000, name='chatter') != '')"
            host = spawn(sys.executable, "-c", source, script, stdout=theirs)
        assert output.read() == ("x" * 99 + "\n") * 5000
    assert (host.stderr.read(), host.wait()) == ("no newline", 0)


@pytest.mark.parametrize("host", LIBRARY_HOSTS)
@each_language
def test_nothing_outlives_a_host_that_is_killed(spawn, host, script, gate):
    host = Host(spawn, host)
    worker = host.run(script, "pid")
    host.send(script, "subprocess", gate.path)
    gate.reached()
    host.process.kill()
    wait_for_exit(worker)
    gate.abandoned()


@pytest.mark.parametrize("host", ["python", "lua", "cli"])
def test_ctrl_c_interrupts_a_wait(spawn, host, gate):
    host = Host(spawn, host, process_group=0)
    host.send(LUA, "hold", gate.path)
    gate.reached()
    os.killpg(host.process.pid, signal.SIGINT)
    assert host.process.wait() != 0
    gate.abandoned()


@each_language
def test_ctrl_c_does_not_reach_workers(spawn, script, gate):
    source = """if True:
        import polypool, signal, sys
        signal.signal(signal.SIGINT, lambda *_: print("interrupted", flush=True))
        print(polypool.run(sys.argv[1], sys.argv[2], name="hold") > 0)"""
    host = spawn(sys.executable, "-c", source, script, gate.path, process_group=0)
    gate.reached()
    os.killpg(host.pid, signal.SIGINT)
    assert host.stdout.readline() == "interrupted\n"
    gate.open()
    assert host.communicate() == ("True\n", "")


def test_two_bindings_in_one_process_share_the_global_pool(spawn):
    source = """if True:
        import ctypes, polypool, sys
        lua = ctypes.CDLL(sys.argv[1], ctypes.RTLD_GLOBAL)
        polypool.configure(core_workers=1)
        futures = [polypool.global_pool().submit(sys.argv[2], -n) for n in range(200)]
        print(lua.run_lua(b'''
            local sum = 0
            for n = 1, 100 do sum = sum + require("polypool").run(..., n) end
            return sum''', sys.argv[2].encode()))
        print(sum(future.result() for future in futures))
        stats = polypool.global_pool().stats()
        print(stats["completed"], len(stats["pids"]))"""
    host = spawn(sys.executable, "-c", source, BUILT / "system" / "libembedded_lua.so", LUA)
    assert host.communicate() == ("5050\n-19900\n300 1\n", "")
