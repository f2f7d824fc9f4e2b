"""A function in a shared library as a task."""

import os
import shutil
import signal
import subprocess
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from hosts import BUILT, Host, each_host
from support import ROOT, eventually, fails

LIBRARY = BUILT / "libnative_tasks.so"


def command(*arguments):
    done = subprocess.run(["polypool", "run", LIBRARY, *arguments], capture_output=True, text=True)
    return done.stdout, done.stderr


@each_host
def test_each_host_calls_it(spawn, host):
    value = {"a": [1, 2.5, "é", True]}
    assert Host(spawn, host).run(LIBRARY, "polypool_main", value) == value


def test_values(new_pool):
    pool = new_pool(worker_data=[7])
    assert pool.run(LIBRARY, name="nothing") is None
    assert pool.run(LIBRARY, name="setup_data") == [7]
    assert list(pool.map(LIBRARY, range(3000))) == list(range(3000))
    assert pool.run(LIBRARY, {"a": b"x", "b": [np.zeros((2, 3), "float32")]}) == {
        "a": {"$buffer": 0},
        "b": [{"$buffer": 1, "type": "float32", "shape": [2, 3]}],
    }
    for data in [b"", b"\0\xff", os.urandom(3 << 20)]:
        assert pool.run(LIBRARY, [b"first", data], name="last_buffer") == data
    for padding in range(8):
        assert pool.run(LIBRARY, ["x" * padding, np.arange(4.0)], name="sum") == 6


def test_shared_values(new_pool):
    pool = new_pool(core_workers=1)
    maps = Path(f"/proc/{pool.run(LIBRARY, name='pid'):.0f}/maps")
    before = maps.read_text().count("memfd")
    with pool.share({"name": "n", "numbers": np.arange(4.0)}) as table:
        assert pool.run(LIBRARY, {"table": table})["table"]["name"] == "n"
        assert [pool.run(LIBRARY, table, name="sum") for _ in range(2)] == [6, 6]
        assert maps.read_text().count("memfd") > before
    eventually(lambda: maps.read_text().count("memfd") == before)
    with pool.share(np.arange(4.0), writable=True) as out:
        assert [pool.run(LIBRARY, [out], name="sum") for _ in range(2)] == [6, 12]
        assert list(out.value) == [0, 4, 8, 12]


@pytest.mark.parametrize(
    "name, arg, code, message",
    [
        ("fail", None, "TP_SCRIPT_ERROR", "first"),
        ("throws", None, "TP_SCRIPT_ERROR", "thrown"),
        ("numbers", 1, "TP_SCRIPT_ERROR", "not submitted as a stream"),
        ("bad_json", None, "TP_BAD_VALUE", "result is not valid JSON"),
        ("too_much", None, "TP_BAD_VALUE", "1000"),
        ("nothing", {"a": [float("nan")]}, "TP_BAD_VALUE", r"arg.a\[0\]: JSON cannot hold NaN"),
        ("absent", None, "TP_LOAD_FAILED", 'exports no function "absent"'),
        ("exit", None, "TP_LOAD_FAILED", 'exports no function "exit"'),
        ("not_a_function", None, "TP_LOAD_FAILED", "exports no function"),
    ],
)
def test_a_failure_spares_the_worker(new_private_pool, name, arg, code, message):
    pool = new_private_pool(core_workers=1, max_value_size=1000)
    worker = pool.run(LIBRARY, name="pid")
    with fails(code, message):
        pool.run(LIBRARY, arg, name=name)
    assert pool.run(LIBRARY, name="pid") == worker


def test_crashes_and_timeouts(new_pool):
    pool = new_pool(core_workers=1)
    with fails("TP_WORKER_DIED") as caught:
        pool.run(LIBRARY, name="segfault")
    assert caught.value.signal == signal.SIGSEGV
    with fails("TP_TIMEOUT"):
        pool.run(LIBRARY, name="endless", timeout=0.02, grace=0)
    worker = pool.run(LIBRARY, name="pid")
    with fails("TP_TIMEOUT"):
        pool.run(LIBRARY, name="until_cancelled", timeout=0.02, grace=30)
    assert pool.run(LIBRARY, name="pid") == worker


def test_a_stream_that_is_left_early(new_pool):
    pool = new_pool(core_workers=1, grace=30)
    worker = pool.run(LIBRARY, name="pid")
    assert list(islice(pool.stream(LIBRARY, 10**9, name="numbers"), 40)) == list(range(1, 41))
    assert pool.run(LIBRARY, name="pid") == worker


def test_hooks_progress_context_and_output():
    assert command("2", "--name", "numbers", "--stream", "--progress") == (
        "1\n2\n",
        '"working"\n' * 2,
    )
    preloaded = command("--worker-data", '"farewell"', "--preload", LIBRARY, "-j1")
    assert preloaded == ("null\n", "farewell\n")
    assert "TP_LOAD_FAILED" in (said := command("--worker-data", '"refuse"')[1])
    assert "setup refused" in said
    assert command("--name", "segfault")[1].startswith("last words\n")
    assert command("--name", "context")[0] == "{}\n"
    assert command("--name", "context", "--context", '{"a":1}')[0] == '{"a":1}\n'
    assert float(command("--name", "id")[0]) > 0


def test_broadcasts_reloads_and_output(new_pool):
    pool = new_pool(core_workers=2, preload=[LIBRARY])
    pool.ready()
    before = set(pool.broadcast(LIBRARY, name="pid"))
    assert pool.broadcast(LIBRARY, "replayed", name="polypool_setup", replay=True) == [None, None]
    pool.reload()
    assert pool.run(LIBRARY, name="setup_data") == "replayed"
    assert pool.run(LIBRARY, name="pid") not in before
    lines = []
    with fails("TP_WORKER_DIED"):
        pool.run(LIBRARY, name="segfault", on_output=lines.append)
    assert [(line.stream, line.text) for line in lines] == [("stdout", "last words")]


def test_a_file_that_is_no_library(new_private_pool, tmp_path):
    (tmp_path / "notes.so").write_text("text " * 100)
    with fails("TP_LOAD_FAILED", "notes.so: invalid ELF header"):
        new_private_pool().run(tmp_path / "notes.so")


def test_a_new_client_of_a_shared_pool_gets_a_rebuilt_dependency(runtime_dir, tmp_path):
    (tmp_path / "work.c").write_text(
        "#include <polypool_native.h>\nextern const char* version;\n"
        "void polypool_main(tp_call* call) { call->return_json(call, version); }"
    )
    cc = ["cc", "-shared", "-fPIC", "-I", ROOT / "capi", "-Wl,-rpath,$ORIGIN"]
    for version in "12":
        (tmp_path / "version.c").write_text(f'const char* version = "{version}";')
        subprocess.run([*cc, "version.c", "-o", "libversion.so"], cwd=tmp_path, check=True)
        if version == "1":
            link = [*cc, "work.c", "-L.", "-lversion", "-o", "work.so"]
            subprocess.run(link, cwd=tmp_path, check=True)
        run = ["polypool", "run", tmp_path / "work.so", "--shared", "deploy"]
        assert subprocess.check_output(run, text=True).strip() == version


@pytest.mark.timeout(300)
def test_the_go_example_runs_the_c_example(tmp_path):
    library = shutil.copy(BUILT / "libexample_native.so", tmp_path / "libimage.so")
    environment = os.environ | {"GOCACHE": str(ROOT / "build" / "go"), "CGO_ENABLED": "1"}
    printed = subprocess.check_output(
        ["go", "run", ".", library], cwd=ROOT / "examples" / "go", env=environment, text=True
    )
    assert printed == "[255 245 235] has brightness 245\n"
