"""A worker is like its host, and the binding suits the host that it is in."""

import os
import pickle
import pty
import subprocess
import sys
import termios

import pytest

import polypool
from support import PYTHON, fails


def test_exec_argv_and_env_override_and_add(program):
    output = program("""
        def look(): return sys.flags.optimize, len(sys.warnoptions), os.environ.get("ADDED")
        print(*polypool.Pool(1).run(look))
        print(*polypool.Pool(1, exec_argv=["-O"], env={"ADDED": "yes"}).run(look))
    """)
    assert output == ["0", "1", "None", "1", "0", "yes"]


def test_a_program_that_embeds_python_is_not_started_as_a_worker(spawn, tmp_path):
    embedder = tmp_path / "uwsgi"
    embedder.write_text("#!/bin/sh\nexit 1\n")
    embedder.chmod(0o755)
    source = """if True:
        import sys
        sys.executable = sys.argv[1]
        import polypool
        print(polypool.run(eval, "__import__('sys').prefix"))"""
    host = spawn(sys.executable, "-c", source, embedder, env=os.environ | {"PATH": ""})
    assert host.communicate() == (f"{sys.prefix}\n", "")


@pytest.mark.parametrize(
    "pretence, cause",
    [("sys.version_info = (3, 10, 0)", "3.11 or later"), ("sys.abiflags = 't'", "free-threaded")],
)
def test_an_unsupported_python_is_told_why(spawn, pretence, cause):
    assert (
        cause
        in spawn(sys.executable, "-c", f"import sys; {pretence}; import polypool").communicate()[1]
    )


def test_greenlets_run_while_others_wait(spawn, gates):
    source = """if True:
        from gevent import monkey; monkey.patch_all()
        import gevent, os, polypool, sys
        script, *gates = sys.argv[1:]
        with polypool.Pool(3).options(name="hold") as pool:
            calls = pool.run, lambda *a: pool.submit(*a).result(), lambda f, x: [*pool.map(f, [x])]
            waiting = [gevent.spawn(call, script, gate) for call, gate in zip(calls, gates)]
            for _ in range(300):  # each turn would take as long as a wait in the library
                gevent.sleep(0.0001)
            print("turning", flush=True)
            print(all(greenlet.get() for greenlet in waiting))"""
    held = [gates() for _ in range(3)]
    host = spawn(sys.executable, "-c", source, PYTHON, *(gate.path for gate in held))
    assert host.stdout.readline() == "turning\n"
    for gate in held:
        gate.open()
    assert host.communicate() == ("True\n", "")


def test_a_terminal_never_stops_a_task(spawn):
    source = """if True:
        import fcntl, getpass, polypool, termios
        fcntl.ioctl(0, termios.TIOCSCTTY, 0)
        polypool.run(print, "printed")
        print(type(polypool.global_pool().submit(getpass.getpass).exception()).__name__)"""
    ours, theirs = pty.openpty()
    settings = termios.tcgetattr(theirs)
    settings[3] |= termios.TOSTOP
    termios.tcsetattr(theirs, termios.TCSANOW, settings)
    host = spawn(sys.executable, "-c", source, stdin=theirs, stdout=theirs, start_new_session=True)
    assert host.wait() == 0
    os.close(theirs)
    with open(ours) as terminal:
        assert [terminal.readline(), terminal.readline()] == ["printed\n", "EOFError\n"]


def test_output_is_flushed_before_each_result(program):
    output = program("""
        import io
        def say(word): print(word, end=" ")
        def wrap(): sys.stdout = io.TextIOWrapper(open(1, "wb", closefd=False))
        with polypool.Pool(1) as pool:
            for word in "abcdef":
                pool.run(say, word)
                print("-", flush=True)
                if word == "c": pool.run(wrap)
    """)
    assert "".join(output) == "a-b-c-d-e-f-"


def test_long_lines_never_tear(program):
    output = program("""
        with polypool.Pool(2) as pool:
            list(pool.map(print, [letter * 20_000 for letter in "ab" * 100]))
    """)
    assert sorted(output) == ["a" * 20_000] * 100 + ["b" * 20_000] * 100


def test_scripts_from_many_directories_keep_their_own_packages(new_private_pool, tmp_path):
    pool = new_private_pool(1)
    for number in range(400):
        package = tmp_path / str(number) / "package"
        package.mkdir(parents=True)
        (package / "__init__.py").touch()
        (package / "part.py").write_text(f"number = {number}")
        script = package.with_name("script.py")
        script.write_text("from package.part import number\ndef main(_): return number")
        assert pool.run(script) == number


def test_the_caller_runs_a_task_as_a_worker_would(new_pool, gate):
    pool, seen, items = new_pool(1, max_work=1, discard_policy="caller_run"), [], [1]
    pool.options(name="hold").submit(PYTHON, gate.path)
    gate.reached()
    assert pool.run(lambda mine: (mine.append(os.getpid()), mine)[1], items) == [1, os.getpid()]
    assert items == [1]
    assert pool.options(name="report", on_progress=seen.append).submit(PYTHON, 2).done()
    assert seen == [1, 2]
    with pytest.raises(ValueError, match="boom"):
        pool.run(PYTHON, "boom", name="fail")
    with pool.share({"a": 1, "b": 2}) as shared:
        assert pool.run(PYTHON, shared, name="add") == 3
    assert list(pool.map(lambda _: os.getpid(), range(3))) == [os.getpid()] * 3


@pytest.mark.parametrize(
    "option, value",
    [
        ("priority", 1.5),
        ("priority", 1 << 40),
        ("timeout", -1),
        ("timeout", "1"),
        ("retries", 101),
        ("key", []),
    ],
)
def test_a_wrong_task_option_is_named_in_pythons_spelling(new_private_pool, option, value):
    with fails("TP_INVALID", f"^{option} must"):
        new_private_pool(1).run(abs, 1, **{option: value})


def test_released_pickles_still_load():
    assert pickle.loads(b"cpolypool._batches\nOutcome\n.") is polypool.Outcome
    for name in ("PoolTimeout", "WorkerDied", "TaskCancelled", "Invalid", "PoolClosed", "Pool"):
        found = pickle.loads(b"cpolypool._errors\n%sError\n." % name.encode())
        assert issubclass(found, polypool.PoolError)


def test_a_worker_runs_a_script_without_cloudpickle():
    bare = {**os.environ, "PYTHONPATH": ""}
    command = ["polypool", "run", "--exec-argv=-S", PYTHON, "7"]
    assert subprocess.check_output(command, env=bare, text=True).strip() == "7"


def test_the_global_pool_tears_down_at_exit(program, tmp_path):
    program(
        """
        polypool.configure(worker_data={"farewell": "farewell"})
        polypool.run(sys.argv[1])
        """,
        PYTHON,
    )
    assert (tmp_path / "farewell").read_text() == "python\n"
