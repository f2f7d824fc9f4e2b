"""One version of the code."""

import operator
import os
import signal
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import fails


@pytest.mark.parametrize("shared", ["", "test"])
def test_callables_follow_importlib_reload(program, runtime_dir, shared):
    output = program(
        """
        import importlib, pathlib, shutil
        sys.dont_write_bytecode = True

        def edit(name, source):
            pathlib.Path(f"{name}.py").write_text(source)
            importlib.invalidate_caches()

        def reload(module):
            shutil.rmtree("__pycache__", ignore_errors=True)
            importlib.reload(module)

        def everywhere(function):
            print(*{pool.run(function, key=key) for key in range(4)})

        edit("helper", "VERSION = 1")
        edit("work", "import helper\\ndef version(): return f'a{helper.VERSION}'")
        import helper, work
        from work import version

        def through_main():
            return version()

        with polypool.Pool(2, shared=sys.argv[1] or None) as pool:
            everywhere(work.version)
            everywhere(through_main)
            pids = sorted(pool.stats()["pids"])
            edit("helper", "VERSION = 2")
            reload(helper)
            everywhere(work.version)
            edit("work", "import helper\\ndef version(): return f'b{helper.VERSION}'")
            reload(work)
            everywhere(work.version)
            from work import version
            everywhere(through_main)
            print(pids == sorted(pool.stats()["pids"]))

            edit("helper", "VERSION = ?")
            try:
                reload(helper)
            except SyntaxError:
                print("cannot reload helper" in str(pool.submit(work.version).exception()))
            edit("helper", "VERSION = 3")
            reload(helper)
            everywhere(work.version)
        """,
        shared,
    )
    assert output == ["a1", "a1", "a2", "b2", "b2", "True", "True", "b3"]


@pytest.fixture
def script(tmp_path, monkeypatch):
    """Its edits keep a file's size, and come within a second: Python's bytecode would miss them."""
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    (tmp_path / "early.py").write_text("version = 1")
    (tmp_path / "late.py").write_text("version = 1")
    (tmp_path / "job.py").write_text(
        "import early\ndef main(_):\n  import late\n  return [early.version, late.version]"
    )
    return tmp_path / "job.py"


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_reload(new_pool, script, start_method):
    pool = new_pool(core_workers=2, preload=[script], start_method=start_method)
    pool.ready()
    assert pool.broadcast(script) == [[1, 1]] * 2
    script.with_name("early.py").write_text("version = ?")
    with fails("TP_LOAD_FAILED", "SyntaxError"):
        pool.reload()
    assert pool.run(script) == [1, 1]
    for name in ("early.py", "late.py"):
        script.with_name(name).write_text("version = 2")
    pool.reload()
    assert list(pool.map(script, range(20))) == [[2, 2]] * 20


def test_a_running_task_outlasts_a_reload(new_pool, gate):
    def hold(path):
        with open(path) as file:
            return file.read(), os.getpid()

    pool = new_pool(core_workers=2)
    running = pool.submit(hold, gate.path)
    gate.reached()
    pool.reload()
    gate.open()
    assert running.result()[1] not in {pool.run(os.getpid, key=key) for key in range(4)}


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_a_new_client_gets_what_a_script_imports_now(
    new_private_pool, runtime_dir, script, start_method
):
    def new_client():
        return new_private_pool(2, shared="test", preload=[script], start_method=start_method)

    old = new_client()
    assert old.run(script) == [1, 1]
    script.with_name("early.py").write_text("version = 2")
    assert new_client().run(script) == [2, 1]
    script.with_name("late.py").write_text("version = 2")
    assert new_client().run(script) == [2, 2]
    assert old.run(script)[0] in (1, 2)


def test_a_new_client_gets_the_current_modules_of_a_callable(program, runtime_dir, tmp_path):
    def deploy_module(version):
        source = f"def version():\n  import zipped\n  return {version}, zipped.version"
        (tmp_path / "work.py").write_text(source)

    def deploy_archive(version):
        with zipfile.ZipFile(tmp_path / "library.zip", "w") as archive:
            archive.writestr("zipped.py", f"version = {version}")

    source = """
        sys.path.append(os.path.abspath("library.zip"))
        import work
        with polypool.Pool(1, shared="test") as pool: print(*pool.run(work.version), pool.run(os.getpid))
    """
    deploy_module(1)
    deploy_archive(1)
    first = program(source)
    assert first[:2] == ["1", "1"] and program(source) == first
    deploy_module(2)
    assert program(source)[:2] == ["2", "1"]
    deploy_archive(2)
    assert program(source)[:2] == ["2", "2"]


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_maps_streams_keys_and_shares_go_on_through_a_reload(new_pool, script, start_method):
    pool = new_pool(core_workers=2, start_method=start_method)
    table = pool.share(list(range(500)))
    stream = pool.stream(range, 5000)
    assert next(stream) == 0
    assert pool.run(script, key="a") == [1, 1]
    results = pool.map(operator.getitem, [table] * 500, range(500), buffersize=20)
    script.with_name("early.py").write_text("version = 2")
    pool.reload()
    assert pool.run(script, key="a") == [2, 1]
    assert (list(results), list(stream)) == (list(range(500)), list(range(1, 5000)))


def test_closing_ends_a_reload(new_pool, script, gate):
    pool = new_pool(1, preload=[script])
    pool.ready()
    script.with_name("early.py").write_text(f"open({gate.path!r}).read()")
    with ThreadPoolExecutor(1) as thread:
        reload = thread.submit(pool.reload)
        gate.reached()
        assert pool.run(script) == [1, 1]
        pool.shutdown(timeout=0)
        assert reload.exception().code in ("TP_CLOSED", "TP_CANCELLED")
    with fails("TP_CLOSED"):
        pool.reload()


@pytest.mark.parametrize("start_method", ["spawn", "forkserver"])
def test_a_new_client_gets_the_current_script_and_preloaded_modules(
    new_private_pool, runtime_dir, script, monkeypatch, start_method
):
    def run_in_a_new_client():
        options = {"start_method": start_method, "preload_modules": ["early"]}
        return new_private_pool(2, shared="test", **options).run(script)

    monkeypatch.syspath_prepend(script.parent)
    assert run_in_a_new_client() == [1, 1]
    script.with_name("early.py").write_text("version = 2")
    assert run_in_a_new_client() == [2, 1]
    script.write_text("def main(_): return 3")
    assert run_in_a_new_client() == 3


@pytest.mark.parametrize("call", ["pool.reload()", "pool.broadcast(exec, stall)"])
def test_ctrl_c_ends_the_wait(spawn, gate, tmp_path, call):
    (tmp_path / "job.py").touch()
    source = f"""if True:
        import pathlib, polypool
        stall = "open({gate.path!r}).read()"
        with polypool.Pool(1, preload=["job.py"], start_method="forkserver") as pool:
            pool.ready()
            pathlib.Path("job.py").write_text(stall)
            {call}"""
    host = spawn(sys.executable, "-c", source, cwd=tmp_path)
    gate.reached()
    host.send_signal(signal.SIGINT)
    assert host.wait() == -signal.SIGINT
    gate.abandoned()
